//! Hunts miscompilations: random Java methods must give `java`'s results in each compiled mode.
//!
//! `GOBLET_TEST_SEEDS=1000..11000 cargo test --test random` takes other seeds than the first few. The sources
//! stay under the target folder.

mod generator;
#[expect(dead_code, reason = "shared with tests that need more of it")]
#[path = "../support/mod.rs"]
mod support;

use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use classpath::Jdk;
use support::{goblet, isolated};

/// The seeds that one class holds.
const BATCH: u64 = 150;
const FEW_ROUNDS: &str = "160";
/// Enough for a method to be profiled and compiled before its wild inputs come.
const MANY_ROUNDS: &str = "1000";

fn seeds() -> Range<u64> {
    let text = env::var("GOBLET_TEST_SEEDS").unwrap_or_else(|_| format!("0..{BATCH}"));
    let (from, to) = text.split_once("..").expect("GOBLET_TEST_SEEDS is FROM..TO");
    from.parse().unwrap()..to.parse().unwrap()
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn compare(expected: &str, command: &mut Command) {
    let actual = output(command);
    let wrong: Vec<_> = expected.lines().filter(|&line| !actual.lines().any(|it| it == line)).collect();
    assert!(wrong.is_empty(), "{command:?} does not print {wrong:?}");
}

#[test]
fn random_methods_compute_what_java_does() {
    let (jdk, seeds) = (Jdk::find(None).unwrap(), seeds());
    for start in seeds.clone().step_by(BATCH as usize) {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random/{start}"));
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("Prelude.java"), include_str!("Prelude.java")).unwrap();
        fs::write(folder.join("Random.java"), generator::program(start..seeds.end.min(start + BATCH))).unwrap();
        output(isolated(jdk.tool("javac")).current_dir(&folder).args(["Prelude.java", "Random.java"]));
        let java = |rounds| output(isolated(jdk.tool("java")).arg("-cp").arg(&folder).args(["Random", rounds]));
        let run = |expected: &str, options: &[&str], rounds| {
            let mut command = goblet(&jdk);
            command.args(["run", "-XX:+VerifyCompiler"]).args(options).arg("-cp").arg(&folder).args(["Random", rounds]);
            compare(expected, &mut command);
        };
        let expected = java(FEW_ROUNDS);
        run(&expected, &["-Xcomp", "-XX:CompileOnly=Random"], FEW_ROUNDS);
        run(&expected, &["-Xcomp", "-XX:CompileOnly=Random", "-XX:+FewRegisters"], FEW_ROUNDS);
        let expected = java(MANY_ROUNDS);
        let tiered = ["-Xbatch", "-XX:CompileThreshold=200", "-XX:CompileOnly=Random"];
        run(&expected, &tiered, MANY_ROUNDS);
        run(&expected, &[&tiered[..], &["-XX:+DeoptimizeALot"]].concat(), MANY_ROUNDS);
    }
}
