//! Truffle languages under goblet. `lab/` checks what partial evaluation leaves and how compiled code behaves.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use classpath::Jdk;

const OPTIONS: [&str; 2] = ["--enable-native-access=ALL-UNNAMED", "--sun-misc-unsafe-memory-access=allow"];

static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::find(None).unwrap());

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn scratch() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR"))
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap_or_else(|_| panic!("no {}: run `scripts/test`", folder.display()));
    let paths = entries.map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

fn jars(name: &str) -> Vec<PathBuf> {
    let mut jars = files(&scratch().join("../inputs").join(name));
    jars.retain(|path| path.extension().is_some_and(|it| it == "jar"));
    jars
}

fn joined(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> OsString {
    std::env::join_paths(paths.into_iter().map(|path| path.as_ref().to_owned())).unwrap()
}

/// The tests and the example language, compiled with Truffle's annotation processor.
static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let classes = scratch().join("truffle-classes");
    _ = fs::remove_dir_all(&classes);
    let mut javac = Command::new(JDK.tool("javac"));
    // The processor claims no annotation, and its bytecode interpreters name `ThreadDeath`.
    javac.args(["-J-XX:TieredStopAtLevel=1", "-Xlint:all,-processing,-removal", "-Werror", "-d"]).arg(&classes);
    // The lab uses `sun.misc.Unsafe`, as languages do.
    javac.arg("-XDignore.symbol.file");
    javac.arg("-cp").arg(joined(jars("truffle"))).arg("-processorpath").arg(joined(jars("truffle-dsl")));
    let folders = ["crates/goblet/tests/truffle/lab", "crates/goblet/tests/truffle/programs", "examples/sip/src"];
    let sources = folders.map(|folder| files(&checkout().join(folder)));
    succeed(javac.args(sources.concat()));
    classes
});

fn class_path() -> OsString {
    joined([CLASSES.clone()].into_iter().chain(jars("truffle")))
}

fn goblet(verb: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_goblet"));
    command.arg(verb).args(OPTIONS).env("JAVA_HOME", JDK.home()).env("XDG_CACHE_HOME", scratch().join("cache"));
    command
}

/// The status, standard output and standard error.
fn run(command: &mut Command) -> (Option<i32>, String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    (status.code(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

#[track_caller]
fn succeed(command: &mut Command) -> (String, String) {
    let (status, stdout, stderr) = run(command);
    assert_eq!(status, Some(0), "{command:?}\n{stdout}{stderr}");
    (stdout, stderr)
}

fn program(name: &str) -> PathBuf {
    checkout().join("examples/sip/programs").join(name)
}

const TRACE: [&str; 2] = ["-Dpolyglot.engine.TraceCompilation=true", "-Dpolyglot.engine.BackgroundCompilation=false"];

#[test]
fn the_lab_passes() {
    let (names, _) =
        succeed(goblet("run").args(["-XX:+VerifyCompiler", "-Xmx200m", "-cp"]).arg(class_path()).arg("lab.Lab"));
    let sources = files(&checkout().join("crates/goblet/tests/truffle/lab"));
    let tests =
        sources.iter().map(|path| fs::read_to_string(path).unwrap().matches("\n    public static void").count());
    assert_eq!(names.lines().count() + 1, tests.sum(), "each public method but `main` runs");
}

#[test]
fn an_executable_compiles_guest_code_and_does_what_java_does() {
    let folder = tempfile::tempdir().unwrap();
    let sip = folder.path().join("sip");
    succeed(goblet("build").arg("-o").arg(&sip).arg("-cp").arg(class_path()).arg("sip.Main"));
    let programs = ["tour.sip", "redefine.sip", "failure.sip"].map(program);
    let mut java = Command::new(JDK.tool("java"));
    java.args(OPTIONS).args(["-Dpolyglot.engine.WarnInterpreterOnly=false", "-cp"]).arg(class_path()).arg("sip.Main");
    let expected = run(java.args(&programs));
    assert_eq!(run(Command::new(&sip).env_clear().args(&programs)), expected);

    let immediately = [&TRACE[..], &["-Dpolyglot.engine.CompileImmediately=true"]].concat().join(" ");
    let (status, stdout, log) = run(Command::new(&sip).env_clear().env("GOBLET_OPTS", immediately).args(&programs));
    assert_eq!((status, stdout), (expected.0, expected.1));
    assert!(log.contains(&expected.2) && log.contains("opt done") && !log.contains("opt failed"), "{log}");
}

#[test]
fn truffle_may_be_on_the_module_path() {
    let mut command = goblet("run");
    command.args(TRACE).arg("-p").arg(joined(jars("truffle"))).args(["--add-modules", "org.graalvm.truffle", "-cp"]);
    let (_, log) = succeed(command.arg(&*CLASSES).arg("sip.Main").arg(program("redefine.sip")));
    assert!(log.contains("count <OSR>"), "{log}");
}

const AT_ONCE: &str = "-Dpolyglot.engine.BackgroundCompilation=false";

/// The class path of `Plain` with some jars. The languages' services would need the release that they were made for.
fn plain_with(folder: &Path, jars: impl IntoIterator<Item = PathBuf>) -> OsString {
    fs::copy(CLASSES.join("Plain.class"), folder.join("Plain.class")).unwrap();
    joined([folder.to_owned()].into_iter().chain(jars))
}

#[test]
fn every_release_compiles() {
    let folder = tempfile::tempdir().unwrap();
    for release in ["24.2.2", "25.0.0", "25.0.4", "25.1.3", "25.5.5.0.3"] {
        let path = plain_with(folder.path(), jars(&format!("truffle-{release}")));
        let printed = succeed(goblet("run").args([AT_ONCE, "-cp"]).arg(path).arg("Plain"));
        assert_eq!(printed, ("goblet true\n".into(), String::new()), "{release}");
    }
}

#[test]
fn handlers_are_part_of_their_interpreters_loop() {
    let (folder, jars) = (tempfile::tempdir().unwrap(), jars("truffle-25.1.3"));
    let mut javac = Command::new(JDK.tool("javac"));
    javac.args(["-Xlint:all", "-Werror", "-d"]).arg(folder.path()).arg("-cp").arg(joined(&jars));
    succeed(javac.arg(checkout().join("crates/goblet/tests/truffle/newer/Handlers.java")));
    let path = joined([folder.path().to_owned()].into_iter().chain(jars));
    let printed = succeed(goblet("run").args([AT_ONCE, "-XX:+VerifyCompiler", "-cp"]).arg(path).arg("Handlers"));
    assert_eq!(printed, ("846 true\n".into(), String::new()));
}

#[test]
fn a_release_that_does_not_fit_is_interpreted_with_one_warning() {
    let folder = tempfile::tempdir().unwrap();
    let path = plain_with(folder.path(), jars("truffle-24.1.2"));
    let quiet = "-Dpolyglot.engine.WarnInterpreterOnly=false";
    let (stdout, stderr) = succeed(goblet("run").args([quiet, "-cp"]).arg(path).arg("Plain"));
    assert_eq!((&*stdout, stderr.lines().count()), ("Interpreted false\n", 1), "{stderr}");
    assert!(stderr.contains("goblet's runtime does not fit this release (java.lang.NoSuchMethodError"), "{stderr}");
}

#[test]
fn truffle_may_be_in_a_loader_of_the_program() {
    let [folder, host] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    fs::copy(CLASSES.join("Plugins.class"), host.path().join("Plugins.class")).unwrap();
    // Two loaders cannot share one file of a native library, so they have different releases.
    let paths = ["truffle", "truffle-25.1.3"].map(|name| plain_with(folder.path(), jars(name)));
    let expected = "goblet true\n".repeat(2);
    assert_eq!(succeed(goblet("run").args([AT_ONCE, "-cp"]).arg(host.path()).arg("Plugins").args(&paths)).0, expected);

    let executable = folder.path().join("plugins");
    succeed(goblet("build").arg("-o").arg(&executable).args([AT_ONCE, "-cp"]).arg(host.path()).arg("Plugins"));
    assert_eq!(succeed(Command::new(&executable).env_clear().args(&paths)).0, expected);
}

#[test]
fn a_build_can_initialize_a_context() {
    let folder = tempfile::tempdir().unwrap();
    let executable = folder.path().join("early");
    let build = |languages: &str| {
        let mut command = goblet("build");
        command.arg(format!("-Dpolyglot.image-build-time.PreinitializeContexts={languages}")).env("WHERE", "build");
        run(command.arg("-o").arg(&executable).args([AT_ONCE, "-cp"]).arg(class_path()).arg("Early"))
    };
    let (status, _, stderr) = build("early,late");
    assert!(status == Some(1) && stderr.contains("no language has the id `late`"), "{stderr}");
    let (status, _, stderr) = build("early");
    assert_eq!(status, Some(0), "{stderr}");
    let printed = succeed(Command::new(&executable).env_clear().env("WHERE", "run"));
    assert_eq!(printed, ("true true run\nfalse true run\ntrue\n".into(), String::new()));
}
