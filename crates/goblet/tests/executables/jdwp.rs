//! The debugger, with the JDK's JDI and `jdb` as its clients. `jdwp/Driver.java` has the long session.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use crate::project::{Project, fail, succeed};

const DEBUGGEE: &str = include_str!("jdwp/Main.java");
const SERVER: &str = "-agentlib:jdwp=transport=dt_socket,server=y";
const HANDSHAKE: &[u8] = b"JDWP-Handshake";
const QUICK: &str = "-J-XX:TieredStopAtLevel=1";

const COUNTER: &str = r#"public class Main {
    public static void main(String[] arguments) throws Exception {
        int count = 41;
        System.out.println("count " + count);
        System.in.read();
    }
}"#;

#[test]
fn a_session_goes_as_on_java() {
    let project = Project::new();
    project.write("Main.java", DEBUGGEE);
    project.write("Driver.java", include_str!("jdwp/Driver.java"));
    project.write("swapped/Main.java", &DEBUGGEE.replace("first version", "second version"));
    project.write("added/Main.java", &DEBUGGEE.replace("boolean released;", "boolean released; void more() {}"));
    for sources in ["-d classes Main.java", "-d driver Driver.java", "swapped/Main.java", "added/Main.java"] {
        succeed(project.tool("javac").args([QUICK, "-g"]).args(sources.split(' ')));
    }
    succeed(&mut project.build(&["-cp", "classes", "Main"]));
    let session = |debuggee: &[&str]| {
        let mut driver = project.tool("java");
        driver.args([&QUICK[2..], "-cp", "driver", "Driver"]).args(debuggee).env("JAVA_HOME", project.jdk.home());
        let output = driver.env("XDG_CACHE_HOME", project.path("cache")).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(output.status.success(), "{debuggee:?}\n{stdout}\n{stderr}");
        // A thread shows as blocked before its event is sent, so that event may follow those of other threads.
        let mut lines: Vec<_> = stdout.lines().collect();
        lines.sort_by_key(|line| line.starts_with("contending "));
        (lines.join("\n"), stderr)
    };
    // HotSpot's compiled loops do not notice a field that a debugger has set.
    let (expected, _) = session(&[project.jdk.tool("java").to_str().unwrap(), "-Xint", "{}", "-cp", "classes", "Main"]);
    assert!(expected.contains("30000: second version"), "{expected}");

    // The program's methods are compiled by the time that the debugger gets to them.
    let options = "{} -Xbatch -XX:CompileOnly=Main -XX:+VerifyCompiler -XX:+PrintCompilation -cp classes Main";
    let (seen, log) =
        session(&Vec::from_iter([env!("CARGO_BIN_EXE_goblet"), "run"].into_iter().chain(options.split(' '))));
    assert_eq!(seen, expected);
    for optimized in ["Main.hot(I)V: ", "Main.divide([II)I: ", "Main.parse(I)I: ", "Main$Point.touch()V: "] {
        assert!(log.contains(optimized), "{optimized}\n{log}");
    }
    assert_eq!(session(&["env", "GOBLET_OPTS={}", "./app"]).0, expected);
}

/// A process whose output is read as it comes. It is ended with the test.
struct Running(Child, BufReader<ChildStdout>);

impl Running {
    fn new(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        Self(child, output)
    }

    /// The rest of the next line that has `text`.
    #[track_caller]
    fn after(&mut self, text: &str) -> String {
        let mut lines = self.1.by_ref().lines().map(Result::unwrap);
        lines.find_map(|line| Some(line.split_once(text)?.1.to_owned())).unwrap_or_else(|| panic!("no `{text}`"))
    }

    fn port(&mut self) -> u16 {
        self.after("Listening for transport dt_socket at address: ").parse().unwrap()
    }

    fn tell(&mut self, line: &str) -> &mut Self {
        writeln!(self.0.stdin.as_ref().unwrap(), "{line}").unwrap();
        self
    }

    /// Lets the program end, and returns its standard error.
    fn finish(mut self) -> String {
        assert_eq!(self.tell("").0.wait().unwrap().code(), Some(0));
        std::io::read_to_string(self.0.stderr.take().unwrap()).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn counter() -> Project {
    let project = Project::new();
    project.write("run/Main.java", COUNTER);
    succeed(project.tool("javac").args([QUICK, "-g", "run/Main.java"]));
    project
}

#[test]
fn jdb_stops_steps_and_evaluates() {
    let project = counter();
    let mut program = Running::new(&mut project.run(&["-Xrunjdwp:transport=dt_socket,server=y", "Main"]));
    let address = format!("127.0.0.1:{}", program.port());
    let mut jdb = Running::new(project.tool("jdb").args([QUICK, "-attach", &address]));
    jdb.after("VM Started");
    jdb.tell("stop in Main.main").after("Deferring breakpoint");
    assert_eq!(jdb.tell("cont").after("Main.main(), "), "line=3 bci=0");
    assert_eq!(jdb.tell("next").after("Main.main(), "), "line=4 bci=3");
    assert_eq!(jdb.tell("print java.lang.Integer.toHexString(count)").after(" = "), "\"29\"");
    jdb.tell("set count = count + 1").after(" = 42");
    jdb.tell("cont");
    assert_eq!(program.after("count "), "42");
    program.finish();
    jdb.after("The application exited");
}

fn connect(port: u16, greeting: &[u8]) -> TcpStream {
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    stream.write_all(greeting).unwrap();
    stream
}

/// Whether the VM closes the connection with nothing more to say.
fn is_closed(mut stream: TcpStream) -> bool {
    stream.read(&mut [0]).map_or_else(|error| error.kind() == std::io::ErrorKind::ConnectionReset, |count| count == 0)
}

struct Session(TcpStream);

impl Session {
    fn new(port: u16) -> Self {
        let mut stream = connect(port, HANDSHAKE);
        stream.read_exact(&mut [0; HANDSHAKE.len()]).unwrap();
        Self(stream)
    }

    /// The error and the data of the reply.
    fn ask(&mut self, set: u8, command: u8, data: &[u8]) -> (u16, Vec<u8>) {
        let length = (11 + data.len() as u32).to_be_bytes();
        self.0.write_all(&[&length, &[0, 0, set, command, 0, set, command][..], data].concat()).unwrap();
        let mut header = [0; 11];
        self.0.read_exact(&mut header).unwrap();
        assert_eq!(header[4..9], [0, 0, set, command, 0x80]);
        let mut data = vec![0; u32::from_be_bytes(header.as_chunks().0[0]) as usize - header.len()];
        self.0.read_exact(&mut data).unwrap();
        (u16::from_be_bytes([header[9], header[10]]), data)
    }
}

#[test]
fn bad_packets_get_errors_and_the_port_stays_on_loopback() {
    let project = counter();
    let mut program = Running::new(&mut project.run(&[&format!("{SERVER},suspend=n,address=0"), "Main"]));
    let port = program.port();
    program.after("count ");
    let sockets = fs::read_to_string(format!("/proc/{}/net/tcp", program.0.id())).unwrap();
    assert!(sockets.contains(&format!(" 0100007F:{port:04X} 00000000:0000 0A ")), "{sockets}");
    assert!(is_closed(connect(port, b"GET / HTTP/1.0")));

    let mut session = Session::new(port);
    let second = TcpStream::connect((Ipv4Addr::LOCALHOST, port));
    assert_eq!(second.unwrap_err().kind(), std::io::ErrorKind::ConnectionRefused);
    let string = session.ask(1, 11, b"\0\0\0\x01s").1;
    assert_eq!(session.ask(2, 1, &string).0, 21, "a string is no class");
    assert_eq!(session.ask(11, 1, &string).0, 10, "nor a thread");
    assert_eq!(session.ask(13, 1, &string).0, 508, "nor an array");
    assert_eq!(session.ask(10, 1, &[0x7f; 8]).0, 20, "an identifier that was never given out");
    assert_eq!(session.ask(1, 11, b"\x7f\xff\xff\xffs").0, 113, "a string that is cut short");
    assert_eq!(session.ask(99, 1, &[]).0, 99, "a command that does not exist");
    let (class, thread) = (session.ask(9, 1, &string).1[1..].to_vec(), session.ask(1, 4, &[]).1[4..12].to_vec());
    session.ask(1, 8, &[]);
    // Every command gets an answer, whatever follows the identifier that it begins with. Those left out end something.
    let commands = (1..=18).flat_map(|set| (1..=22).map(move |command| (set, command)));
    for (set, command) in commands.filter(|name| !matches!(name, (1, 6 | 9 | 10) | (11, 3 | 11))) {
        for first in [&[][..], &string, &class, &thread] {
            for rest in [&[][..], &[0xff; 40], &[0x7f; 40]] {
                session.ask(set, command, &[first, rest].concat());
            }
        }
    }
    session.0.write_all(&[0, 0, 0, 3, 0, 0, 0, 1, 0, 1, 1]).unwrap();
    assert!(is_closed(session.0), "a length below that of a header ends the session");

    // The end of a session resumes the program, and the next one works.
    assert_eq!(program.port(), port);
    assert_eq!(Session::new(port).ask(1, 7, &[]), (0, [0, 0, 0, 8].repeat(5)));
    assert_eq!(program.finish(), "Debugger failed to attach: the peer did not send JDWP's handshake\n");
}

#[test]
fn what_cannot_be_served_is_refused() {
    let project = counter();
    let mut program = Running::new(&mut project.run(&[&format!("{SERVER},suspend=n,allow=192.0.2.0/24"), "Main"]));
    let port = program.port();
    assert!(is_closed(connect(port, HANDSHAKE)) && is_closed(connect(port, HANDSHAKE)));
    assert!(program.finish().starts_with("Debugger failed to attach: `allow` does not list 127.0.0.1\n"));

    let taken = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let address = format!("{SERVER},address={}", taken.local_addr().unwrap().port());
    for (options, cause) in [
        (address.as_str(), "cannot listen at 127.0.0.1:"),
        (&format!("{SERVER},timeout=1"), "no debugger has attached within its `timeout`"),
        (&format!("{SERVER},suspend=maybe"), "`suspend=maybe` needs `y` or `n`"),
        (&format!("{SERVER},onuncaught=y"), "goblet does not have the option `onuncaught`"),
        (&format!("{SERVER} {SERVER}"), "it is named twice"),
        ("-agentlib:jdwp=transport=dt_shmem", "the only transport is `dt_socket`"),
        ("-agentlib:jdwp=transport=dt_socket", "without `server=y`, it needs the `address`"),
    ] {
        let error = fail(project.run(&Vec::from_iter(options.split(' '))).arg("Main"));
        assert!(error.starts_with(&format!("error: cannot start the debugger\n  cause: {cause}")), "{error}");
    }
}
