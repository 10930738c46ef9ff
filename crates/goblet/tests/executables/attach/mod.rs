//! The JDK's own tools find a VM and look into it, and the flags of production do what they do on `java`.

mod flags;
mod remote;
mod tools;

use std::io::{BufRead, BufReader, Lines};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use crate::project::{Project, succeed};

/// A build is most of the time, so all parts share one.
#[test]
fn tools_and_flags_reach_an_executable() {
    let project = compiled();
    succeed(&mut project.build(&["-q", "-Dcolour=teal", "-cp", "service", "Service"]));
    tools::look_into(&project, project.app());
    tools::find_a_single_thread(&project);
    tools::refuse_what_is_malformed(&project);
    tools::refuse_when_turned_off(&project);
    tools::refuse_other_users(&project);
    remote::ask_for_a_password_and_tls(&project);
    flags::log_collections(&project);
    flags::act_on_a_full_heap(&project);
}

#[test]
fn tools_reach_goblet_run_and_run_on_it() {
    let project = compiled();
    let run =
        |arguments: &[&str]| project.goblet(&[&["run", "-Dcolour=teal", "-cp", "service:client"], arguments].concat());
    let service = Running::start(run(&["Service"]).arg("deadlocks"));
    assert_contains(&service.jcmd(&project, "Thread.print"), &["Found 1 deadlock."]);
    let on_goblet =
        succeed(&mut run(&["-Xshare:off", "-m", "jdk.jcmd/sun.tools.jcmd.JCmd", &service.id(), "VM.command_line"]));
    assert_contains(&on_goblet, &["java_command: Service deadlocks\n"]);
    let itself = succeed(&mut run(&["-Djdk.attach.allowAttachSelf", "Client", "attaches-itself"]));
    assert_eq!(itself, "true\nteal\nClient attaches-itself\nAgentLoadException\n");
}

fn compiled() -> Project {
    let (project, sources) = (Project::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/executables/attach"));
    for (folder, source) in [("service", "Service.java"), ("client", "Client.java")] {
        succeed(tool(&project, "javac").args(["-d", folder]).arg(sources.join(source)));
    }
    project
}

/// A tool of the JDK that spends little on itself.
fn tool(project: &Project, name: &str) -> Command {
    let mut command = project.tool(name);
    let prefix = if name == "java" { "" } else { "-J" };
    command.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"].map(|option| format!("{prefix}{option}")));
    command
}

#[track_caller]
fn assert_contains(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in\n{text}"));
}

/// Only a hang takes this long.
#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// `Service`, which is ended with this.
pub(crate) struct Running {
    child: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Running {
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut running = Self { child, output };
        running.read_until("ready");
        running
    }

    fn read_until(&mut self, start: &str) {
        assert!(self.output.any(|line| line.unwrap().starts_with(start)), "it ended before `{start}`");
    }

    fn id(&self) -> String {
        self.child.id().to_string()
    }

    pub(crate) fn jcmd(&self, project: &Project, script: &str) -> String {
        succeed(tool(project, "jcmd").args([&self.id(), script]))
    }

    fn socket(&self) -> PathBuf {
        format!("/tmp/.java_pid{}", self.id()).into()
    }

    /// The file that `jps` finds it by.
    fn listing(&self) -> PathBuf {
        let user = succeed(Command::new("/bin/sh").args(["-c", "id -un 2>/dev/null || true"]));
        format!("/tmp/hsperfdata_{}/{}", user.trim(), self.id()).into()
    }

    fn signal(&self, name: &str) {
        succeed(Command::new("/bin/sh").args(["-c", &format!("kill -{name} {}", self.id())]));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.signal("TERM");
            _ = self.child.wait();
        }
    }
}
