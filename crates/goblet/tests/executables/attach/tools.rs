//! `jps`, `jstack`, `jmap`, `jinfo`, `jcmd` and the API of attach.

use std::fs::{self, Permissions};
use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::{Running, assert_contains, tool, wait_until};
use crate::project::{Project, fail, succeed};

pub(super) fn look_into(project: &Project, mut command: Command) {
    let mut service = Running::start(command.arg("deadlocks").env("GOBLET_OPTS", "-Xmx64m"));
    let (id, listing) = (service.id(), service.listing());
    let ask = |name, options: &[&str]| succeed(tool(project, name).args(options).arg(&id));
    wait_until(|| listing.exists());
    assert_contains(&succeed(tool(project, "jps").arg("-mv")), &[&format!("{id} Service deadlocks -Dcolour=teal")]);
    assert!(!service.socket().exists(), "nothing has asked it to listen");

    let dump = ask("jstack", &["-l"]);
    let line_after = |start: &str| dump.lines().skip_while(|line| !line.starts_with(start)).nth(1).unwrap();
    let held = line_after("\tat Service.pay(").strip_prefix("\t- locked ").expect(&dump);
    assert!(held.ends_with("> (a Service$Ledger)"), "{dump}");
    assert_eq!(line_after("\tat Service.audit("), format!("\t- waiting to lock {held}"));
    let (_, lock) =
        dump.lines().find_map(|it| it.split_once("to wait for  ").filter(|_| it.contains("Reent"))).unwrap();
    assert_contains(&dump, &[&format!("synchronizers:\n\t- {lock}\n"), "held by \"payer\"", "Found 1 deadlock."]);

    let histogram = ask("jmap", &["-histo:live"]);
    let ledgers = histogram.lines().find(|line| line.ends_with(" Service$Ledger")).expect(&histogram);
    assert_eq!(ledgers.split_whitespace().nth(1), Some("1"));
    assert_contains(&ask("jmap", &["-dump:live,file=run/first.hprof"]), &["Heap dump file created"]);
    assert!(fs::read(project.path("run/first.hprof")).unwrap().starts_with(b"JAVA PROFILE 1.0.2"));
    assert_eq!(ask("jinfo", &["-flag", "MaxHeapSize"]), "-XX:MaxHeapSize=67108864\n");

    let commands = [
        ("help", "\nGC.run\n"),
        ("help GC.heap_dump", "Syntax : GC.heap_dump [options] <filename>"),
        ("VM.version", "\nJDK 25"),
        ("VM.uptime", " s\n"),
        ("VM.command_line", "java_command: Service deadlocks\n"),
        ("VM.system_properties", "\ncolour=teal\n"),
        ("VM.set_flag HeapDumpOnOutOfMemoryError true\nVM.flags", "-XX:+HeapDumpOnOutOfMemoryError "),
        ("VM.set_flag MaxHeapSize 1", "only 'writeable' flags can be set"),
        ("VM.classloader_stats", "<boot class loader>"),
        ("VM.log output=late.log what=gc\nGC.run\nGC.heap_info", ", max 65536K\n"),
        ("GC.class_histogram -all", "java.lang.String (java.base@25"),
        ("GC.finalizer_info", "No instances waiting"),
        ("GC.heap_dump first.hprof", "Unable to create first.hprof: File exists"),
        ("GC.heap_dump -gz=1 -overwrite first.hprof", "Heap dump file created"),
        ("Thread.dump_to_file -format=json threads-%p.json", "Created "),
        ("ManagementAgent.status", "Agent: disabled"),
    ];
    let answers = service.jcmd(project, &commands.map(|(command, _)| command).join("\n"));
    assert_contains(&answers, &commands.map(|(_, answer)| answer));
    let read = |name: &str| fs::read(project.path("run").join(name)).unwrap();
    assert!(read("first.hprof").starts_with(b"\x1f\x8b"));
    assert_contains(&String::from_utf8(read("late.log")).unwrap(), &["Pause Full"]);
    assert_contains(&String::from_utf8(read(&format!("threads-{id}.json"))).unwrap(), &["\"idler\"", "Service$Ledger"]);

    assert_eq!(
        succeed(tool(project, "java").args(["-cp", "client", "Client", "attaches", &id])),
        "true\nteal\nService deadlocks\nAgentLoadException\nNo available recordings.\nmissing []\ntrue\ntrue\n\
         RuntimeMBeanException\nReflectionException\n\
         VM option: HeapDumpPath value: elsewhere  origin: MANAGEMENT (read-write)\n"
    );

    // As a program that cleans `/tmp` would.
    fs::remove_file(service.socket()).unwrap();
    assert_contains(&service.jcmd(project, "VM.uptime"), &[" s\n"]);
    drop(service.child.stdin.take());
    assert!(service.child.wait().unwrap().success());
    assert!(!service.socket().exists() && !listing.exists());
}

pub(super) fn find_a_single_thread(project: &Project) {
    for habit in ["reads", "sleeps", "spins"] {
        let mut service = Running::start(project.app().arg(habit));
        let listing = service.listing();
        wait_until(|| listing.exists());
        service.signal("TERM");
        service.child.wait().unwrap();
        assert!(!listing.exists(), "it is still listed after it {habit}");
    }
}

fn listening(project: &Project) -> Running {
    Running::start(project.app().arg("reads").env("GOBLET_OPTS", "-XX:+StartAttachListener"))
}

/// In `request`, a bar stands for a zero byte.
fn send(service: &Running, request: &str) -> String {
    let (mut socket, mut answer) = (UnixStream::connect(service.socket()).unwrap(), String::new());
    socket.write_all(request.replace('|', "\0").as_bytes()).and_then(|()| socket.shutdown(Shutdown::Write)).unwrap();
    socket.read_to_string(&mut answer).unwrap();
    answer
}

pub(super) fn refuse_what_is_malformed(project: &Project) {
    let service = listening(project);
    let requests = [
        ("", "-1\nthe request is cut short"),
        ("7|jcmd||||", "101\n"),
        ("2|99999999|jcmd|", "-1\nthe request is cut short, or is larger"),
        ("1|dance||||", "-1\nOperation dance not recognized!"),
        ("1|dumpheap||||", "-1\nNo dump file"),
        ("1|jcmd|Thread.dance|||", "-1\njava.lang.IllegalArgumentException: Unknown diagnostic command"),
        ("1|jcmd|GC.heap_dump -gz=12 a|||", "-1\njava.lang.IllegalArgumentException: Compression level"),
        ("1|jcmd|VM.log what=gcc|||", "-1\njava.lang.IllegalArgumentException: `gcc` is not a log tag"),
        ("1|jcmd|VM.version|||", "0\ngoblet "),
    ];
    for (request, start) in requests {
        let answer = send(&service, request);
        assert!(answer.starts_with(start), "`{request}` got {answer}");
    }
}

/// The service takes the signal for a request of a thread dump.
fn assert_does_not_listen(project: &Project, service: &mut Running, owner: Option<u32>) {
    let request = project.path(&format!("run/.attach_pid{}", service.id()));
    fs::write(&request, "").and_then(|()| chown(&request, owner, None)).unwrap();
    service.signal("QUIT");
    service.read_until("Full thread dump");
    assert!(!service.socket().exists());
}

pub(super) fn refuse_when_turned_off(project: &Project) {
    let start = |options| Running::start(project.app().arg("sleeps").env("GOBLET_OPTS", options));
    let mut service = start("-XX:+DisableAttachMechanism -XX:+StartAttachListener");
    let listing = service.listing();
    wait_until(|| listing.exists());
    assert_contains(&fail(tool(project, "jstack").arg(service.id())), &["does not support the attach mechanism"]);
    assert_does_not_listen(project, &mut service, None);

    let service = start("-XX:-UsePerfData");
    assert_contains(&service.jcmd(project, "VM.flags"), &["-XX:-UsePerfData"]);
    assert!(!service.listing().exists());
}

pub(super) fn refuse_other_users(project: &Project) {
    const NOBODY: u32 = 65534;
    let service = listening(project);
    let status = service.socket().metadata().unwrap();
    assert_eq!(status.mode() & 0o777, 0o600);
    // Only root can act as another user. The rule itself has a test beside it.
    if status.uid() == 0 {
        fs::set_permissions(project.path(""), Permissions::from_mode(0o755)).unwrap();
        fs::set_permissions(service.socket(), Permissions::from_mode(0o666)).unwrap();
        let knock = |user| succeed(project.app().arg("knocks").arg(service.socket()).uid(user).gid(0));
        assert_eq!([knock(NOBODY), knock(0)], ["ready\nrefused\n", "ready\nserved\n"]);
        assert_does_not_listen(project, &mut Running::start(project.app().arg("deadlocks")), Some(NOBODY));
    }
}
