//! Runs a command under a time limit, and compares what it did with what `java` did.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use classpath::Jdk;
use libtest_mimic::Failed;

/// Only a hang takes this long.
const TIME_LIMIT: Duration = Duration::from_secs(300);

/// How many lines of standard error a failure shows.
const ERROR_LINES: usize = 40;

/// A command that sees nothing of this process's environment.
pub(crate) fn isolated(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    command.env_clear().env("LANG", "C.UTF-8");
    command
}

/// `scripts/aarch64 test` sets this to the folder that has its JDK, its system root and qemu.
pub(crate) fn emulation() -> Option<PathBuf> {
    std::env::var_os("GOBLET_TEST_AARCH64").map(PathBuf::from)
}

/// A command for an executable that goblet has built.
pub(crate) fn built(executable: impl AsRef<Path>) -> Command {
    let Some(folder) = emulation() else { return isolated(executable) };
    let mut command = isolated(folder.join("qemu-aarch64"));
    command.arg("-L").arg(folder.join("sysroot")).arg(executable.as_ref());
    command
}

/// A verb of the goblet under test, with a cache of the tests' own. `GOBLET` names another one, such as a release
/// build. Under emulation, it builds here for AArch64, and the goblet for that machine does all else.
pub(crate) fn goblet(jdk: &Jdk, verb: &str) -> Command {
    let (mut command, home) = match emulation() {
        Some(folder) if verb != "build" => {
            (built(folder.join("../aarch64-unknown-linux-gnu/release/goblet")), folder.join("jdk"))
        }
        _ => (
            isolated(std::env::var_os("GOBLET").unwrap_or_else(|| env!("CARGO_BIN_EXE_goblet").into())),
            jdk.home().into(),
        ),
    };
    command
        .env("JAVA_HOME", home)
        .env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"))
        .arg(verb);
    if let Some(folder) = emulation().filter(|_| verb == "build") {
        command.args(["--target", "aarch64-linux", "--target-jdk"]).arg(folder.join("jdk"));
    }
    command
}

pub(crate) struct Outcome {
    command: String,
    status: ExitStatus,
    stdout: String,
    stderr: String,
}

/// Runs the command in an empty folder, with no input.
pub(crate) fn run(command: &mut Command) -> Result<Outcome, Failed> {
    let description = format!("{command:?}");
    let folder = tempfile::tempdir()?;
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.current_dir(folder.path()).stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut child = command.spawn().map_err(|error| format!("cannot start {description}: {error}"))?;
    let deadline = Instant::now() + TIME_LIMIT;
    while child.try_wait()?.is_none() {
        if Instant::now() > deadline {
            child.kill()?;
        }
        thread::sleep(Duration::from_millis(10));
    }
    let outcome = Outcome { command: description, status: child.wait()?, stdout: text(stdout)?, stderr: text(stderr)? };
    if Instant::now() > deadline {
        return Err(outcome.failure(&format!("no end after {TIME_LIMIT:?} and {:?}", outcome.stdout.lines().last())));
    }
    Ok(outcome)
}

fn text(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

impl Outcome {
    pub(crate) fn succeeded(self) -> Result<Self, Failed> {
        if self.status.success() { Ok(self) } else { Err(self.failure("the command failed")) }
    }

    /// Fails unless this run of `java` can be the judge: it ended with `status`, printed something, and lost no thread to
    /// an exception. Otherwise a goblet that failed in the same way would pass.
    pub(crate) fn ran_as_intended(self, status: i32) -> Result<Self, Failed> {
        if self.status.code() == Some(status) && !self.stdout.is_empty() && !self.stderr.contains("Exception in thread")
        {
            return Ok(self);
        }
        Err(self.failure(&format!("on java, it must print something, end with status {status} and lose no thread")))
    }

    /// Standard output, and a last line with the exit status.
    pub(crate) fn transcript(&self) -> String {
        format!("{}\n[{}]", self.stdout, self.status)
    }

    /// Fails with the first line that differs from `java`'s [transcript](Self::transcript).
    pub(crate) fn matches(&self, expected: &str) -> Result<(), Failed> {
        let actual = self.transcript();
        if actual == expected {
            return Ok(());
        }
        let same = actual.split('\n').zip(expected.split('\n')).take_while(|(a, b)| a == b).count();
        let line = |text: &str| text.split('\n').nth(same).unwrap_or("[nothing]").chars().take(600).collect::<String>();
        Err(self.failure(&format!(
            "line {} differs\n  java:   {}\n  goblet: {}",
            same + 1,
            line(expected),
            line(&actual)
        )))
    }

    fn failure(&self, reason: &str) -> Failed {
        let stderr: Vec<_> = self.stderr.lines().take(ERROR_LINES).collect();
        format!("{reason}\n{}\n{}\n{}", self.command, self.status, stderr.join("\n")).into()
    }
}
