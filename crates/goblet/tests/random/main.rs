//! Hunts miscompilations: random Java methods must give `java`'s results in each compiled mode, in an executable and
//! through Truffle's partial evaluation.
//!
//! `GOBLET_TEST_SEEDS=0..10000 scripts/test --release --test random` takes other seeds than the first few. The sources
//! of a batch that fails stay under the target folder.

mod generator;
#[path = "../support/seeds.rs"]
mod seeds;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use classpath::Jdk;
use libtest_mimic::Failed;
use seeds::{THRIFTY, seeds};
use support::{built, goblet, isolated, run};

/// The seeds that one class holds.
const PER_CLASS: u64 = 150;
/// The seeds that share one `javac`, and one VM in each mode.
const PER_PROCESS: u64 = 1000;
/// HotSpot's compilers have faults too: with them, JDK 25.0.3 disagrees with its own interpreter on a generated method.
const ORACLE: [&str; 2] = ["-Xint", "-XX:+UseSerialGC"];
/// Enough for a method to be profiled and compiled before its wild inputs come.
const ROUNDS: u32 = 400;

/// With so small a young generation, collections meet the code at all of its allocations.
const COLLECT_OFTEN: &str = "-Xmn256k";

const MODES: &[&[&str]] = &[
    &["-Xcomp"],
    &["-Xcomp", "-XX:+FewRegisters", COLLECT_OFTEN],
    &["-Xbatch", "-XX:CompileThreshold=200", COLLECT_OFTEN],
    &["-Xbatch", "-XX:CompileThreshold=200", "-XX:+DeoptimizeALot"],
];

const TRUFFLE: &[&str] = &[
    "--enable-native-access=ALL-UNNAMED",
    "--sun-misc-unsafe-memory-access=allow",
    "-Dpolyglot.engine.BackgroundCompilation=false",
    "-Dpolyglot.engine.SingleTierCompilationThreshold=50",
    "-Dpolyglot.engine.CompilationFailureAction=ExitVM",
    "-XX:+DeoptimizeALot",
    COLLECT_OFTEN,
];

/// The folder, and the jars that `scripts/test` fetches.
fn with_truffle(folder: &Path) -> String {
    format!("{}:{}/../inputs/truffle/*", folder.display(), env!("CARGO_TARGET_TMPDIR"))
}

/// Writes and compiles the classes for `seeds`.
fn compile(jdk: &Jdk, seeds: Range<u64>, folder: &Path) -> Result<(), Failed> {
    let starts = seeds.clone().step_by(PER_CLASS as usize);
    let names: Vec<_> = starts.clone().map(|start| format!("Random{start}")).collect();
    let class = |(start, name): (u64, _)| generator::class(name, start..seeds.end.min(start + PER_CLASS));
    let generated = names.iter().map(String::as_str).zip(starts.zip(names.iter().map(String::as_str)).map(class));
    let fixed = [
        ("Main", generator::main_class(&names, ROUNDS)),
        ("Prelude", include_str!("Prelude.java").to_owned()),
        ("Guest", include_str!("Guest.java").to_owned()),
    ];
    let mut javac = isolated(jdk.tool("javac"));
    javac.args(THRIFTY.map(|option| format!("-J{option}"))).args(["-cp", &with_truffle(folder)]);
    for (name, source) in generated.chain(fixed) {
        let path = folder.join(format!("{name}.java"));
        fs::write(&path, source)?;
        javac.arg(path);
    }
    run(&mut javac)?.succeeded().map(drop)
}

fn check(jdk: &Jdk, folder: &Path, with_jit: bool) -> Result<(), Failed> {
    let check = |command: &mut Command| run(command.arg("-cp").arg(folder).arg("Main"));
    let expected = check(isolated(jdk.tool("java")).args(ORACLE))?.ran_as_intended(0)?.transcript();
    let verified = |verb| {
        let mut command = goblet(jdk, verb);
        command.arg("-XX:+VerifyCompiler");
        command
    };
    let executable = folder.join("executable");
    check(verified("build").arg("-o").arg(&executable))?.succeeded()?;
    run(&mut built(executable))?.matches(&expected)?;
    if !with_jit {
        return Ok(());
    }
    for options in MODES {
        check(verified("run").arg("-XX:CompileOnly=Random").args(*options))?.matches(&expected)?;
    }
    let of_guest: String = expected.split_inclusive('\n').filter(|line| !line.starts_with("identical boxes")).collect();
    run(verified("run").args(TRUFFLE).args(["-cp", &with_truffle(folder), "Guest"]))?.matches(&of_guest)
}

#[test]
fn random_methods_compute_what_java_does() -> Result<(), Failed> {
    let (jdk, seeds) = (Jdk::find(None)?, seeds(PER_CLASS));
    for start in seeds.clone().step_by(PER_PROCESS as usize) {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random/{start}"));
        _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder)?;
        compile(&jdk, start..seeds.end.min(start + PER_PROCESS), &folder)?;
        // An emulated compiler is too slow for many.
        check(&jdk, &folder, support::emulation().is_none() || seeds.end - seeds.start <= PER_CLASS)?;
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}
