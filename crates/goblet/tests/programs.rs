//! Runs each `programs/NAME.java` under `java` and under goblet in each mode, and compares output and exit status.
//!
//! A test is named `MODE::NAME` or `MODE+STRESS::NAME`, so `cargo test --test programs compiled::` picks a mode. A
//! program is one top-level class. It starts in an empty folder. Its first lines may ask for stress runs and for a
//! module, give the exit status that it must have on `java` if that is not 0, and name an option without which `java`
//! is no good judge:
//!
//! ```text
//! // stress: collect few-registers
//! // module: jdk.incubator.vector
//! // status: 42
//! // java: -XX:TieredStopAtLevel=1
//! ```
//!
//! Class files and `java`'s results are kept under the target folder, keyed by the source and the JDK.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use classpath::Jdk;
use libtest_mimic::{Arguments, Failed, Trial};
use support::{Outcome, built, goblet, isolated, run};
use tempfile::TempDir;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Interpreted,
    Compiled,
    /// Code moves between the interpreter and both compiled tiers all the time.
    Tiered,
    Built,
}

const MODES: [(&str, Mode); 4] = [
    ("interpreted", Mode::Interpreted),
    ("compiled", Mode::Compiled),
    ("tiered", Mode::Tiered),
    ("built", Mode::Built),
];

/// A switch that makes a rare path common.
struct Stress {
    name: &'static str,
    options: &'static str,
    modes: &'static [Mode],
}

const STRESSES: &[Stress] = &[
    Stress { name: "collect", options: "-XX:+CollectAlways", modes: &[Mode::Interpreted, Mode::Compiled, Mode::Built] },
    Stress {
        name: "cycles",
        options: "-XX:+CollectContinuously -XX:+VerifyHeap -XX:VerifyGCInterval=7",
        modes: &[Mode::Compiled, Mode::Built],
    },
    Stress { name: "deoptimize", options: "-XX:+DeoptimizeALot", modes: &[Mode::Built] },
    Stress { name: "few-registers", options: "-XX:+FewRegisters", modes: &[Mode::Compiled] },
    // Speculation follows the profile, so that it fails when the program changes its ways and not before.
    Stress { name: "speculate", options: "-XX:-DeoptimizeALot", modes: &[Mode::Tiered] },
];

struct Program {
    name: String,
    source: PathBuf,
    stresses: Vec<&'static Stress>,
    status: i32,
    java_option: Option<String>,
    /// The option that adds its module.
    module: Option<String>,
    /// Holds this program's class files and no others.
    classes: PathBuf,
    jdk: Jdk,
    /// The folder of the executable, which is built once for all runs.
    built: OnceLock<Result<TempDir, Failed>>,
}

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let trials = match programs() {
        Ok(programs) => programs.into_iter().flat_map(trials).collect(),
        Err(failure) => vec![Trial::test("set_up", || Err(failure))],
    };
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn trials(program: Program) -> Vec<Trial> {
    let program = Arc::new(program);
    let mut trials = Vec::new();
    for (mode_name, mode) in MODES {
        let stresses = program.stresses.iter().filter(|stress| stress.modes.contains(&mode));
        for stress in [None].into_iter().chain(stresses.copied().map(Some)) {
            let suffix = stress.map(|stress| format!("+{}", stress.name)).unwrap_or_default();
            let name = format!("{mode_name}{suffix}::{}", program.name);
            let program = Arc::clone(&program);
            let test = move || program.run(mode, stress.map(|stress| stress.options))?.matches(&program.expected()?);
            trials.push(Trial::test(name, test));
        }
    }
    trials
}

/// Finds the programs, and compiles those that changed.
fn programs() -> Result<Vec<Program>, Failed> {
    let jdk = Jdk::find(None)?;
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs");
    fs::create_dir_all(&cache)?;
    let mut programs = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs"))? {
        let source = entry?.path();
        if source.extension().is_some_and(|extension| extension == "java") {
            programs.push(Program::read(source, &jdk, &cache)?);
        }
    }
    programs.sort_by(|a, b| a.name.cmp(&b.name));
    let changed: Vec<_> = programs.iter().filter(|program| !program.classes.exists()).collect();
    if !changed.is_empty() {
        compile(&changed, &jdk, &cache)?;
    }
    Ok(programs)
}

/// One `javac` compiles them all, because it takes longer to start than to compile a program.
fn compile(programs: &[&Program], jdk: &Jdk, cache: &Path) -> Result<(), Failed> {
    let output = tempfile::tempdir_in(cache)?;
    let modules = programs.iter().flat_map(|program| &program.module);
    let sources = programs.iter().map(|program| &program.source);
    run(isolated(jdk.tool("javac")).arg("-d").arg(output.path()).args(modules).args(sources))?.succeeded()?;
    for class in fs::read_dir(output.path())?.collect::<Result<Vec<_>, _>>()? {
        let file = class.file_name().to_string_lossy().into_owned();
        let folder = output.path().join(file.split(['$', '.']).next().unwrap_or_default());
        fs::create_dir_all(&folder)?;
        fs::rename(class.path(), folder.join(file))?;
    }
    for program in programs {
        let moved = fs::rename(output.path().join(&program.name), &program.classes);
        // Another run of the tests may have been first.
        if !program.classes.exists() {
            moved?;
        }
    }
    Ok(())
}

impl Program {
    fn read(source: PathBuf, jdk: &Jdk, cache: &Path) -> Result<Self, Failed> {
        let name = source.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let text = fs::read_to_string(&source)?;
        let setting = |key| text.lines().map_while(|line| line.strip_prefix("// ")).find_map(|it| it.strip_prefix(key));
        let status = setting("status: ").map_or(Ok(0), str::parse)?;
        let stresses = setting("stress: ").unwrap_or_default().split_whitespace().map(|word| {
            let stress = STRESSES.iter().find(|stress| stress.name == word);
            stress.ok_or_else(|| format!("{name}.java asks for the unknown stress `{word}`"))
        });
        let stresses = stresses.collect::<Result<_, _>>()?;
        let key = blake3::hash(format!("{jdk:?}{text}").as_bytes()).to_hex();
        Ok(Self {
            classes: cache.join(format!("{name}-{key:.12}")),
            name,
            source,
            stresses,
            status,
            java_option: setting("java: ").map(str::to_owned),
            module: setting("module: ").map(|module| format!("--add-modules={module}")),
            jdk: jdk.clone(),
            built: OnceLock::new(),
        })
    }

    /// What the program does under `java`.
    fn expected(&self) -> Result<String, Failed> {
        let path = self.classes.with_extension("transcript");
        if let Ok(transcript) = fs::read_to_string(&path) {
            return Ok(transcript);
        }
        let outcome = run(isolated(self.jdk.tool("java"))
            .args(&self.java_option)
            .args(&self.module)
            .arg("-cp")
            .arg(&self.classes)
            .arg(&self.name))?;
        let transcript = outcome.ran_as_intended(self.status)?.transcript();
        let file = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR"))?;
        fs::write(&file, &transcript)?;
        file.persist(path)?;
        Ok(transcript)
    }

    fn run(&self, mode: Mode, stress: Option<&str>) -> Result<Outcome, Failed> {
        let options: &[&str] = match mode {
            Mode::Interpreted => &["-Xint"],
            Mode::Compiled => &["-Xcomp", "-XX:+VerifyCompiler"],
            Mode::Tiered => &["-Xbatch", "-XX:CompileThreshold=200", "-XX:+DeoptimizeALot", "-XX:+VerifyCompiler"],
            Mode::Built => return self.run_executable(stress),
        };
        let stress = stress.unwrap_or_default().split_whitespace();
        run(goblet(&self.jdk, "run")
            .args(options)
            .args(stress)
            .args(&self.module)
            .arg("-cp")
            .arg(&self.classes)
            .arg(&self.name))
    }

    fn run_executable(&self, stress: Option<&str>) -> Result<Outcome, Failed> {
        let folder = self.built.get_or_init(|| self.build()).as_ref().map_err(Failed::clone)?;
        run(built(folder.path().join(&self.name)).envs(stress.map(|option| ("GOBLET_OPTS", option))))
    }

    fn build(&self) -> Result<TempDir, Failed> {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let mut build = goblet(&self.jdk, "build");
        build
            .arg("-o")
            .arg(folder.path().join(&self.name))
            .args(&self.module)
            .arg("-cp")
            .arg(&self.classes)
            .arg(&self.name);
        run(&mut build)?.succeeded()?;
        Ok(folder)
    }
}
