//! Hunts miscompilations: random Java methods must give `java`'s results in each compiled mode.
//!
//! `GOBLET_TEST_SEEDS=0..10000 cargo test --release --test random` takes other seeds than the first few. The
//! sources stay under the target folder.

mod generator;
#[path = "../support/mod.rs"]
mod support;

use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use classpath::Jdk;
use libtest_mimic::Failed;
use support::{goblet, isolated, run};

/// The seeds that one class holds.
const PER_CLASS: u64 = 150;
/// The seeds that share one `javac`, and one VM in each mode.
const PER_PROCESS: u64 = 1000;
/// `javac` does not run long enough to repay its optimizing compiler.
const THRIFTY: [&str; 2] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];
/// HotSpot's compilers have faults too: with them, JDK 25.0.3 disagrees with its own interpreter on a generated method.
const ORACLE: [&str; 2] = ["-Xint", "-XX:+UseSerialGC"];
/// Enough for a method to be profiled and compiled before its wild inputs come.
const ROUNDS: &str = "1000";

const MODES: &[&[&str]] = &[
    &["-Xcomp"],
    &["-Xcomp", "-XX:+FewRegisters"],
    &["-Xbatch", "-XX:CompileThreshold=200"],
    &["-Xbatch", "-XX:CompileThreshold=200", "-XX:+DeoptimizeALot"],
];

fn seeds() -> Range<u64> {
    let text = env::var("GOBLET_TEST_SEEDS").unwrap_or_else(|_| format!("0..{PER_CLASS}"));
    let (from, to) = text.split_once("..").expect("GOBLET_TEST_SEEDS is FROM..TO");
    from.parse().unwrap()..to.parse().unwrap()
}

/// Writes and compiles the classes for `seeds`, and returns their names.
fn compile(jdk: &Jdk, seeds: Range<u64>, folder: &Path) -> Result<Vec<String>, Failed> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join("Prelude.java"), include_str!("Prelude.java"))?;
    let mut names = Vec::new();
    for start in seeds.clone().step_by(PER_CLASS as usize) {
        let name = format!("Random{start}");
        fs::write(
            folder.join(format!("{name}.java")),
            generator::class(&name, start..seeds.end.min(start + PER_CLASS)),
        )?;
        names.push(name);
    }
    let sources = names.iter().map(String::as_str).chain(["Prelude"]).map(|name| folder.join(format!("{name}.java")));
    run(isolated(jdk.tool("javac")).args(THRIFTY.map(|option| format!("-J{option}"))).args(sources))?.succeeded()?;
    Ok(names)
}

#[test]
fn random_methods_compute_what_java_does() -> Result<(), Failed> {
    let (jdk, seeds) = (Jdk::find(None)?, seeds());
    for start in seeds.clone().step_by(PER_PROCESS as usize) {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random/{start}"));
        let classes = compile(&jdk, start..seeds.end.min(start + PER_PROCESS), &folder)?;
        let check =
            |command: &mut Command| run(command.arg("-cp").arg(&folder).args(["Prelude", ROUNDS]).args(&classes));
        let expected = check(isolated(jdk.tool("java")).args(ORACLE))?.succeeded()?.transcript();
        for options in MODES {
            let mut command = goblet(&jdk);
            check(command.args(["run", "-XX:+VerifyCompiler", "-XX:CompileOnly=Random"]).args(*options))?
                .matches(&expected)?;
        }
    }
    Ok(())
}
