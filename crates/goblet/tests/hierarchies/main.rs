//! Hunts faults of linking: the uses of random class hierarchies must end as on `java`, with the same messages.
//!
//! `GOBLET_TEST_SEEDS=0..20000 scripts/test --test hierarchies` takes other seeds than the first few. A line of output
//! starts with its seed, and `hierarchies.txt` under the target folder describes the classes.

#[path = "../support/seeds.rs"]
mod seeds;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use classpath::Jdk;
use libtest_mimic::Failed;
use seeds::{THRIFTY, seeds};
use support::{built, goblet, isolated, run};

const DEFAULT_SEEDS: u64 = 300;
/// The seeds that share one VM in each mode.
const PER_PROCESS: u64 = 4000;
/// So many of them also go into an executable. Its main method has room for 500.
const PER_EXECUTABLE: u64 = 100;

const MODES: &[&[&str]] = &[&["-Xcomp"], &["-Xbatch", "-XX:CompileThreshold=2"]];

/// Generated hierarchies, and what `java` makes of them.
struct Batch {
    folder: PathBuf,
    /// Those of `Runner`.
    arguments: Vec<PathBuf>,
    expected: String,
}

impl Batch {
    fn new(jdk: &Jdk, seeds: Range<u64>, on_class_path: bool) -> Result<Self, Failed> {
        let place = on_class_path.then_some("class-path");
        let name = format!("hierarchies/{}-{}", place.unwrap_or("loaders"), seeds.start);
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        let sources = ["Generator", "Hierarchy", "Runner", "Shape"]
            .map(|name| format!("{}/tests/hierarchies/{name}.java", env!("CARGO_MANIFEST_DIR")));
        let options = THRIFTY.map(|option| format!("-J{option}"));
        run(isolated(jdk.tool("javac")).args(options).arg("-d").arg(&folder).args(sources))?.succeeded()?;
        let java = |main: &str| {
            let mut command = isolated(jdk.tool("java"));
            command.args(THRIFTY).arg("-cp").arg(&folder).arg(main);
            command
        };
        let range = [seeds.start, seeds.end].map(|seed| seed.to_string());
        run(java("Generator").args(range).arg(&folder).args(place))?.succeeded()?;
        let arguments: Vec<_> = [folder.join("hierarchies.bin")].into_iter().chain(place.map(PathBuf::from)).collect();
        let expected = run(java("Runner").args(&arguments))?.ran_as_intended(0)?.transcript();
        Ok(Self { folder, arguments, expected })
    }
}

fn chunks(seeds: Range<u64>, length: u64) -> impl Iterator<Item = Range<u64>> {
    seeds.clone().step_by(length as usize).map(move |start| start..seeds.end.min(start + length))
}

#[test]
fn hierarchies_link_as_on_java() -> Result<(), Failed> {
    let jdk = Jdk::find(None)?;
    for seeds in chunks(seeds(DEFAULT_SEEDS), PER_PROCESS) {
        let batch = Batch::new(&jdk, seeds, false)?;
        let check = |options: &[&str]| {
            let mut command = goblet(&jdk, "run");
            command.args(options).arg("-cp").arg(&batch.folder).arg("Runner").args(&batch.arguments);
            run(&mut command)?.matches(&batch.expected)
        };
        check(&["-Xint"])?;
        for options in MODES {
            check(&[options, &["-XX:+VerifyCompiler", "-XX:CompileOnly=gen/"][..]].concat())?;
        }
    }
    Ok(())
}

#[test]
fn hierarchies_in_an_executable_link_as_on_java() -> Result<(), Failed> {
    let jdk = Jdk::find(None)?;
    for seeds in chunks(seeds(DEFAULT_SEEDS), PER_PROCESS) {
        let batch = Batch::new(&jdk, seeds.start..seeds.end.min(seeds.start + PER_EXECUTABLE), true)?;
        let output = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let executable = output.path().join("hierarchies");
        run(goblet(&jdk, "build").arg("-o").arg(&executable).arg("-cp").arg(&batch.folder).arg("Launcher"))?
            .succeeded()?;
        run(built(&executable).args(&batch.arguments))?.matches(&batch.expected)?;
    }
    Ok(())
}
