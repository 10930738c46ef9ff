//! An executable takes its process as `java` would.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};

use crate::project::{Project, fail, outcome, succeed};

pub(crate) const REPORT: &str = r#"
    void main(String[] args) throws Exception {
        System.out.println(List.of(args) + " é€ " + System.out.charset() + " " + Charset.defaultCharset());
        for (String name : "user.dir user.home user.name user.language user.country os.version file.encoding native.encoding sun.jnu.encoding stderr.encoding java.io.tmpdir colour jdk.module.limitmods".split(" "))
            System.out.println(name + "=" + System.getProperty(name));
        System.out.println(new File("a").getAbsolutePath() + " " + Path.of("b").toAbsolutePath() + " " + Files.exists(Path.of("here")));
        System.out.println(Locale.getDefault() + " " + String.format("%,.1f", 1234.5) + " " + "i".toUpperCase() + " " + ZoneId.systemDefault());
        System.out.println(System.getenv("CASE_TOKEN") + " " + Runtime.getRuntime().availableProcessors() + " " + Thread.currentThread().getName());
        var queue = new ReferenceQueue<Object>();
        var weak = new WeakReference<>(new Object(), queue);
        System.gc();
        System.out.println(queue.remove() == weak);
        System.exit(args.length);
    }"#;

#[test]
fn properties_locale_and_directory_are_those_of_the_run() {
    let project = Project::with_main(REPORT);
    succeed(project.build(&["-jar", "app.jar"]).env("LANG", "C.UTF-8").env("TZ", "Europe/Paris"));
    project.write("run/here", "");
    fs::create_dir(project.path("run/naïve")).unwrap();
    let moved = format!("-Duser.dir={}", project.path("classes").display());
    let settings: [&dyn Fn(&mut Command) -> &mut Command; 5] = [
        &|command| command.args(["-Xmx1m", "--help", "naïve", ""]),
        &|command| command.env_remove("LANG").env("TZ", "America/Lima"),
        &|command| command.current_dir(project.path("run/naïve")),
        &|command| {
            command.env(
                "JAVA_TOOL_OPTIONS",
                "-Dcolour='dark teal' -Duser.language=tr -Duser.country=TR -Dfile.encoding=UTF-16",
            )
        },
        &|command| command.env("JAVA_TOOL_OPTIONS", &moved),
    ];
    for setting in settings {
        assert_eq!(outcome(setting(&mut project.app())), outcome(setting(&mut project.java())));
    }
}

#[test]
fn options_are_baked_in_or_come_from_the_environment() {
    let source =
        r#"void main() { IO.println(System.getProperty("colour") + " " + (Runtime.getRuntime().maxMemory() >> 20)); }"#;
    let project = Project::with_main(source);
    succeed(&mut project.build(&["-Dcolour=red", "-Xmx48m", "-jar", "app.jar"]));
    assert_eq!(succeed(project.app().env("JAVA_TOOL_OPTIONS", "-Dcolour=green -XX:+UseZGC")), "red 48\n");
    assert_eq!(succeed(project.app().env("GOBLET_OPTS", "-Dcolour=blue -Xmx64m -Xss64m")), "blue 64\n");
    let error = fail(project.app().env("GOBLET_OPTS", "-Djava.system.class.loader=Other"));
    assert!(error.starts_with("error: cannot change the property `java.system.class.loader` at start"), "{error}");
    let error = fail(project.app().env("GOBLET_OPTS", "-ea:java.util..."));
    assert!(error.starts_with("error: cannot change the JDK's assertions at start"), "{error}");
}

#[test]
fn assertions_and_the_compiler_can_be_switched_at_start() {
    let project = Project::with_main("void main() { boolean on = false; assert on = true; IO.println(on); }");
    succeed(&mut project.build(&["-Xint", "-jar", "app.jar"]));
    assert_eq!(succeed(&mut project.app()), "false\n");
    assert_eq!(succeed(project.app().env("JAVA_TOOL_OPTIONS", "-ea")), "true\n");
    let eager = "-Xmixed -Xbatch -XX:CompileThreshold=1 -XX:+PrintCompilation";
    assert!(!project.app().env("GOBLET_OPTS", eager).output().unwrap().stderr.is_empty());
    succeed(&mut project.build(&["-ea", "-jar", "app.jar"]));
    assert_eq!(succeed(&mut project.app()), "true\n");
    assert_eq!(succeed(project.app().env("GOBLET_OPTS", "-da:Main")), "false\n");
}

#[test]
fn a_long_frame_moves_from_the_image_to_new_code_with_its_locals() {
    let project = Project::with_main(
        r#"void main() throws Exception {
            long rounds = 1L << 40, deadline = System.nanoTime() + 60_000_000_000L;
            double real = 0.5;
            float small = -1;
            int negative = -7;
            String text = "constant";
            int[] counts = new int[100_000];
            for (; System.in.available() == 0 && System.nanoTime() < deadline; rounds++, real++, small = -small, negative--) {
                for (int index = 0; index < counts.length; index++) counts[index]++;
            }
            int n = counts[7];
            IO.println(List.of(rounds - n, real - n, n % 2 == 0 ? small : -small, negative + n, text));
        }"#,
    );
    succeed(&mut project.build(&["-jar", "app.jar"]));
    let mut app = project.app();
    app.env("GOBLET_OPTS", "-XX:+PrintCompilation").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut process = app.spawn().unwrap();
    let mut log = BufReader::new(process.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(log.any(|line| line.contains("Main.main()V [from")));
    process.stdin.take().unwrap().write_all(b"end").unwrap();
    log.for_each(drop);
    assert_eq!(process.wait_with_output().unwrap().stdout, b"[1099511627776, 0.5, -1.0, -7, constant]\n");
}

#[test]
fn a_signal_ends_it_as_it_ends_java() {
    let project = Project::with_main(
        r#"void main(String[] args) throws Exception {
            if (args.length > 0) Runtime.getRuntime().addShutdownHook(new Thread(() -> IO.println("hook")));
            IO.println("ready");
            Thread.sleep(60_000);
        }"#,
    );
    succeed(&mut project.build(&["-jar", "app.jar"]));
    for (arguments, expected) in [(&[][..], ""), (&["with a hook"], "hook\n")] {
        let mut child = project.app().args(arguments).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, mut rest) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        output.read_line(&mut String::new()).unwrap();
        succeed(Command::new("/bin/sh").args(["-c", &format!("kill -TERM {}", child.id())]));
        output.read_to_string(&mut rest).unwrap();
        assert_eq!((child.wait().unwrap().code(), rest.as_str()), (Some(143), expected));
    }
}

#[test]
fn a_thread_dump_shows_a_deadlock() {
    let project = Project::with_main(
        r#"void main() throws Exception {
            var lock = new ReentrantLock();
            var other = Thread.ofPlatform().name("other").unstarted(() -> { lock.lock(); synchronized (this) {} });
            var main = Thread.currentThread();
            Thread.ofPlatform().start(() -> {
                while (!lock.hasQueuedThread(main) || main.getState() != Thread.State.WAITING) Thread.yield();
                IO.println("stuck");
            });
            synchronized (this) {
                other.start();
                while (!lock.isLocked() || other.getState() != Thread.State.BLOCKED) Thread.yield();
                lock.lock();
            }
        }"#,
    );
    let mut child = project.goblet(&["run", "-jar", "app.jar"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().as_deref(), Some("stuck"));
    succeed(Command::new("/bin/sh").args(["-c", &format!("kill -QUIT {}", child.id())]));
    let dump = lines.take_while(|line| line != "  which is held by \"main\"").collect::<Vec<_>>().join("\n");
    child.kill().and_then(|()| child.wait()).unwrap();
    for part in ["\tat Main.main(Main.java:12)", "State: BLOCKED (on object monitor)", "which is held by \"other\""] {
        assert!(dump.contains(part), "no {part:?} in\n{dump}");
    }
}

#[test]
fn obeys_the_options_that_containers_set() {
    let project = Project::with_main(
        "void main() { IO.println(Runtime.getRuntime().availableProcessors()); IO.println(new long[1 << 28]); }",
    );
    let line = ["-XX:ActiveProcessorCount=7", "-XX:+ExitOnOutOfMemoryError", "-Xmx64m", "-jar", "app.jar"];
    let ended = outcome(&mut project.goblet(&[&["run"], &line[..]].concat()));
    assert_eq!(ended, outcome(project.tool("java").args(line)));
    assert_eq!(ended.status, Some(3));
}
