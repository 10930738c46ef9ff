//! A temporary folder in which a test compiles, builds and runs a program.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use classpath::Jdk;
use tempfile::TempDir;

pub(crate) const HELLO: &str = r#"void main() { System.out.println("Hello, world"); }"#;

pub(crate) struct Project {
    folder: TempDir,
    pub(crate) jdk: Jdk,
}

/// What a run shows of itself, apart from its standard error.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Outcome {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
}

/// Standard error is passed on, for a failing test to show.
pub(crate) fn outcome(command: &mut Command) -> Outcome {
    let Output { status, stdout, stderr } = command.stdin(Stdio::null()).output().unwrap();
    eprint!("{}", String::from_utf8_lossy(&stderr));
    Outcome { status: status.code(), stdout: String::from_utf8_lossy(&stdout).into_owned() }
}

/// Returns the standard output.
#[track_caller]
pub(crate) fn succeed(command: &mut Command) -> String {
    let Outcome { status, stdout } = outcome(command);
    assert_eq!(status, Some(0), "{command:?}\n{stdout}");
    stdout
}

/// Returns the standard error.
#[track_caller]
pub(crate) fn fail(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{command:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// The kernel treats a file as privileged if it changes the process's group. Root can give a file to any group, and
/// another user to one of theirs.
pub(crate) fn make_privileged(executable: &Path) {
    let groups = succeed(Command::new("id").arg("-G"));
    let other = groups.split_whitespace().nth(1).map_or(65534, |group| group.parse().unwrap());
    std::os::unix::fs::chown(executable, None, Some(other)).expect("this test needs root or a second group");
    fs::set_permissions(executable, fs::Permissions::from_mode(0o2755)).unwrap();
}

impl Project {
    pub(crate) fn new() -> Self {
        let project = Self { folder: tempfile::tempdir().unwrap(), jdk: Jdk::find(None).unwrap() };
        fs::create_dir(project.path("run")).unwrap();
        project
    }

    /// A project with `app.jar`, whose main class `Main` has this source.
    pub(crate) fn with_main(source: &str) -> Self {
        let project = Self::new();
        project.write("Main.java", source);
        succeed(project.tool("javac").args(["-d", "classes", "Main.java"]));
        succeed(project.tool("jar").args(["-c", "-f", "app.jar", "-e", "Main", "-C", "classes", "."]));
        project
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub(crate) fn write(&self, relative: &str, contents: &str) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), contents).unwrap();
    }

    /// A tool of the JDK, at the top of the project.
    pub(crate) fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(self.jdk.tool(name));
        command.current_dir(self.folder.path());
        command
    }

    /// `goblet build -o app`.
    pub(crate) fn build(&self, arguments: &[&str]) -> Command {
        self.goblet(&[&["build", "-o", "app"], arguments].concat())
    }

    /// `goblet`, with a cache that the tests share.
    pub(crate) fn goblet(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_goblet"));
        command.current_dir(self.folder.path()).args(arguments);
        command.env("JAVA_HOME", self.jdk.home()).env("CASE_TOKEN", "build-time");
        command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command
    }

    /// `goblet run`, in the folder `run`, with a cache of its own.
    pub(crate) fn run(&self, arguments: &[&str]) -> Command {
        let mut command = self.in_run_folder(env!("CARGO_BIN_EXE_goblet"));
        command.arg("run").args(arguments).env("JAVA_HOME", self.jdk.home()).env("XDG_CACHE_HOME", self.path("cache"));
        command
    }

    /// A command in the folder `run`, whose environment leads to no JDK and no cache.
    pub(crate) fn in_run_folder(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("run")).env_clear().env("LANG", "C.UTF-8").env("CASE_TOKEN", "run-time");
        command
    }

    pub(crate) fn app(&self) -> Command {
        self.in_run_folder(self.path("app"))
    }

    /// `java -jar app.jar`, run as the executable is.
    pub(crate) fn java(&self) -> Command {
        let mut command = self.in_run_folder(self.jdk.tool("java"));
        command.arg("-jar").arg(self.path("app.jar"));
        command
    }
}
