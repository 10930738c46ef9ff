//! Hunts miscompilations: random Java methods must give `java`'s results in each compiled mode.
//!
//! `GOBLET_TEST_SEEDS=1000..11000 cargo test --test random` takes other seeds than the first few. The sources
//! stay under the target folder.

mod generator;
#[path = "../support/mod.rs"]
mod support;

use std::ops::Range;
use std::path::Path;
use std::{env, fs};

use classpath::Jdk;
use libtest_mimic::Failed;
use support::{goblet, isolated, run};

/// The seeds that one class holds.
const BATCH: u64 = 150;
/// Enough for a method to be profiled and compiled before its wild inputs come.
const ROUNDS: &str = "1000";

const MODES: &[&[&str]] = &[
    &["-Xcomp"],
    &["-Xcomp", "-XX:+FewRegisters"],
    &["-Xbatch", "-XX:CompileThreshold=200"],
    &["-Xbatch", "-XX:CompileThreshold=200", "-XX:+DeoptimizeALot"],
];

fn seeds() -> Range<u64> {
    let text = env::var("GOBLET_TEST_SEEDS").unwrap_or_else(|_| format!("0..{BATCH}"));
    let (from, to) = text.split_once("..").expect("GOBLET_TEST_SEEDS is FROM..TO");
    from.parse().unwrap()..to.parse().unwrap()
}

#[test]
fn random_methods_compute_what_java_does() -> Result<(), Failed> {
    let (jdk, seeds) = (Jdk::find(None)?, seeds());
    for start in seeds.clone().step_by(BATCH as usize) {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random/{start}"));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("Prelude.java"), include_str!("Prelude.java"))?;
        fs::write(folder.join("Random.java"), generator::program(start..seeds.end.min(start + BATCH)))?;
        let sources = ["Prelude.java", "Random.java"].map(|name| folder.join(name));
        run(isolated(jdk.tool("javac")).args(sources))?.succeeded()?;
        let java = run(isolated(jdk.tool("java")).arg("-cp").arg(&folder).args(["Random", ROUNDS]))?;
        let expected = java.succeeded()?.transcript();
        for options in MODES {
            let mut command = goblet(&jdk);
            command.args(["run", "-XX:+VerifyCompiler", "-XX:CompileOnly=Random"]).args(*options);
            run(command.arg("-cp").arg(&folder).args(["Random", ROUNDS]))?.matches(&expected)?;
        }
    }
    Ok(())
}
