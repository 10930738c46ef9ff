//! Warm speed on widely used libraries, measured as in `peak.rs`. Each has one workload in `bench/libraries/`.

use std::fs;

use crate::peak::{Compiled, Timing, begin_table, print_mean};
use crate::{Bench, Result};

/// A name, a main class, and the timing for as much hot code as the workload has.
type Library = (&'static str, &'static str, Timing);

const SMALL: Timing = Timing { warm_seconds: [6, 3], turn_millis: 150 };
const LARGE: Timing = Timing { warm_seconds: [12, 5], ..SMALL };

const PROFILED: &[Library] = &[
    ("asm", "WarmAsm", LARGE),
    ("bouncy-castle", "WarmBouncyCastle", SMALL),
    ("caffeine", "WarmCaffeine", SMALL),
    ("clojure", "WarmClojure", LARGE),
    ("commons-compress", "WarmCommonsCompress", SMALL),
    ("commons-csv", "WarmCommonsCsv", SMALL),
    ("commons-math", "WarmCommonsMath", SMALL),
    ("fastutil", "WarmFastutil", SMALL),
    ("freemarker", "WarmFreeMarker", LARGE),
    ("groovy", "WarmGroovy", LARGE),
    ("gson", "WarmGson", SMALL),
    ("guava", "WarmGuava", SMALL),
    ("joda-time", "WarmJodaTime", SMALL),
    ("jsoup", "WarmJsoup", LARGE),
    ("jts", "WarmJts", LARGE),
    ("kryo", "WarmKryo", SMALL),
    ("logback", "WarmLogback", SMALL),
    ("protobuf", "WarmProtobuf", LARGE),
    ("re2j", "WarmRe2j", SMALL),
    ("rhino", "WarmRhino", LARGE),
    ("rxjava", "WarmRxJava", SMALL),
    ("snakeyaml", "WarmSnakeYaml", LARGE),
];

/// These stand for the code that goblet has never seen. Do not profile them, or tune for them.
const SET_ASIDE: &[Library] = &[
    ("avro", "WarmAvro", SMALL),
    ("commonmark", "WarmCommonMark", LARGE),
    ("eclipse-collections", "WarmEclipseCollections", SMALL),
    ("ejml", "WarmEjml", SMALL),
    ("jgrapht", "WarmJGraphT", SMALL),
    ("mustache", "WarmMustache", SMALL),
    ("reactor", "WarmReactor", SMALL),
    ("scala", "WarmScala", SMALL),
    ("woodstox", "WarmWoodstox", SMALL),
    ("xz", "WarmXz", SMALL),
];

impl Bench<'_> {
    /// Measures the libraries that have these names, or all of them.
    pub(crate) fn libraries(&self, names: &[String]) -> Result<()> {
        let all = || PROFILED.iter().chain(SET_ASIDE);
        let is_wanted = begin_table(names, &all().map(|library| library.0).collect::<Vec<_>>())?;
        let classes = all().filter(|library| is_wanted(library.0)).map(|library| library.1).chain(["Data"]);
        let sources: Vec<_> = classes.map(|class| format!("libraries/{class}.java")).collect();
        let class_path = self.javac("libraries", Some("libraries/*"), None, &sources)?;
        let mut every_row = Vec::new();
        for (title, libraries) in [("those that were profiled", PROFILED), ("those set aside", SET_ASIDE)] {
            let mut rows = Vec::new();
            for &(name, main, timing) in libraries.iter().filter(|library| is_wanted(library.0)) {
                let program = Compiled { class_path: class_path.clone(), main: main.to_owned(), modules: None, timing };
                rows.push(self.compare(name, &program, &[])?);
                // Each holds all the jars.
                fs::remove_file(self.executable_of(&program))?;
            }
            print_mean(&format!("Geometric mean of {title}"), &rows);
            every_row.append(&mut rows);
        }
        print_mean("Geometric mean of the libraries", &every_row);
        Ok(())
    }
}
