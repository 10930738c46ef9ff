//! Warm speed on the parts of the JDK that HotSpot speeds up by hand, measured as in `peak.rs`.

use std::path::Path;

use crate::peak::{Program, Timing, begin_table, print_mean};
use crate::{Bench, Result};

const SERVICES: Program = Program {
    name: "services",
    sources: &["Services.java"],
    jars: None,
    modules: None,
    timing: Timing { warm_seconds: [3, 3], turn_millis: 150 },
};

/// For workloads that are one short loop.
const BRIEF: Timing = Timing { warm_seconds: [1, 1], turn_millis: 50 };

/// Each title has a mean of its own.
const GROUPS: &[(&str, &[Program])] = &[
    (
        "the JDK's services",
        &[
            SERVICES,
            Program {
                name: "vectors",
                sources: &["Vectors.java"],
                modules: Some("jdk.incubator.vector"),
                timing: Timing { warm_seconds: [2, 2], ..BRIEF },
                ..SERVICES
            },
        ],
    ),
    (
        "the other intrinsics",
        &[Program { name: "intrinsics", sources: &["Intrinsics.java", "Services.java"], timing: BRIEF, ..SERVICES }],
    ),
    ("the cliffs", &[Program { name: "cliffs", sources: &["Cliffs.java"], ..SERVICES }]),
];

impl Bench<'_> {
    /// Measures the workloads that have these names, or all of them.
    pub(crate) fn jdk_services(&self, names: &[String]) -> Result<()> {
        let list = |programs: &[Program]| programs.iter().map(|it| self.list(it)).collect::<Result<Vec<_>>>();
        let groups = GROUPS.iter().map(|(_, programs)| list(programs)).collect::<Result<Vec<_>>>()?;
        let known: Vec<_> = groups.iter().flatten().flat_map(|(listed, _)| listed.lines()).collect();
        let is_wanted = begin_table(names, &known)?;
        for ((title, _), programs) in GROUPS.iter().zip(&groups) {
            let mut rows = Vec::new();
            for (listed, program) in programs {
                for name in listed.lines().filter(|name| is_wanted(name)) {
                    rows.push(self.compare(name, program, &[Path::new(name)])?);
                }
            }
            print_mean(&format!("Geometric mean of {title}"), &rows);
        }
        Ok(())
    }
}
