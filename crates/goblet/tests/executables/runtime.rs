//! What the VM does that the programs of `tests/programs` cannot show, because it takes options or signals.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::project::{Project, succeed};

#[test]
fn frees_names_and_code() {
    let project = Project::with_main(include_str!("runtime/Reclaiming.java"));
    let line = ["run", "-Xshare:off", "-Xbatch", "-XX:CompileThreshold=200", "-XX:CompileOnly=Main", "-jar", "app.jar"];
    let expected =
        "a speculation lets its class go: true\nmetadata and code are flat: true true\nthe frozen frame gives 40\n";
    assert_eq!(succeed(&mut project.goblet(&line)), expected);
}

#[test]
fn several_threads_compile_at_once() {
    for (name, source) in [
        ("Bulk", include_str!("../programs/Bulk.java")),
        ("Invalidation", include_str!("../programs/Invalidation.java")),
    ] {
        let project = Project::with_main(&source.replace(name, "Main"));
        let run = |options: &[&str]| succeed(project.goblet(&["run"]).args(options).args(["-jar", "app.jar"]));
        let eager = ["-Xshare:off", "-XX:CICompilerCount=4", "-XX:CompileThreshold=20", "-XX:+DeoptimizeALot"];
        assert_eq!(run(&eager), run(&["-XX:CICompilerCount=1"]), "{name}");
    }
}

/// `tests/programs.rs` compares what the program prints. This shows that it does meet optimized code.
#[test]
fn running_code_is_deoptimized_when_what_it_depends_on_changes() {
    let project = Project::with_main(&include_str!("../programs/Invalidation.java").replace("Invalidation", "Main"));
    let options =
        ["-Xshare:off", "-Xbatch", "-XX:CompileThreshold=200", "-XX:+PrintCompilation", "-XX:CompileOnly=Main"];
    let output = project.goblet(&["run"]).args(options).args(["-jar", "app.jar"]).output().unwrap();
    let (stdout, log) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(stdout.starts_with("the loop ends with 0\nparked: 202\n"), "{stdout}{log}");
    let invalidated: Vec<_> =
        log.lines().filter(|line| line.ends_with("something that it depends on changes")).collect();
    for method in
        ["Spinning.spin", "Parked.sum", "Results.mix", "Throwing.attempt", "Blocked.inBlock", "Blocked.inMethod"]
            .into_iter()
            .chain(["Allocating.churn", "Initializing.pick", "OnlySubtype.length", "Sites.spin"])
    {
        assert!(invalidated.iter().any(|line| line.contains(method)), "{method} was not invalidated:\n{log}");
    }
}

#[test]
fn serves_the_corners_of_the_library() {
    let project = Project::with_main(include_str!("runtime/Corners.java"));
    let opens =
        ["java.lang", "jdk.internal.reflect"].map(|package| format!("--add-opens=java.base/{package}=ALL-UNNAMED"));
    let line = [&opens[0], &opens[1], "-XX:+DisableExplicitGC", "-Xmn64m", "--show-version", "-Xrs", "-jar", "app.jar"];
    let ours = succeed(project.goblet(&["run", "-Xshare:off"]).args(line));
    let theirs = succeed(project.tool("java").args(line));
    // The third line of the version names the VM.
    let comparable = |text: &str| {
        text.lines().enumerate().filter(|line| line.0 != 2).map(|line| line.1.to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(comparable(&ours), comparable(&theirs));
}

#[test]
fn a_moved_allocation_that_fails_leaves_no_lock_behind() {
    let project = Project::with_main(include_str!("runtime/FullHeap.java"));
    let line = ["run", "-Xmx16m", "-Xbatch", "-XX:CompileThreshold=200", "-XX:CompileOnly=Main", "-jar", "app.jar"];
    assert_eq!(succeed(&mut project.goblet(&line)), "monitor held: false\nfinally skipped: false\n");
}

#[test]
fn an_initializer_that_fills_the_heap_is_remembered_for_it() {
    let project = Project::with_main(include_str!("runtime/GreedyInitializer.java"));
    let cause = succeed(&mut project.goblet(&["run", "-Xmx16m", "-jar", "app.jar"]));
    assert!(cause.contains("OutOfMemoryError: Java heap space"), "{cause}");
}

#[test]
fn loops_under_monitors_move_to_compiled_code() {
    let project = Project::with_main(
        r#"synchronized long inMethod() {
            long sum = 0;
            for (int i = 0; i < 50_000; i++) sum += i;
            return sum;
        }
        long inBlocks(Object[] locks) {
            long sum = 0;
            for (Object lock : locks) {
                try {
                    synchronized (lock) { synchronized (this) { for (int i = 50_000; ; i--) sum += 1000 / i; } }
                } catch (ArithmeticException e) {
                    sum += Thread.holdsLock(lock) || Thread.holdsLock(this) ? 1 : 0;
                }
            }
            return sum;
        }
        long inSecondHandler(int[] none) {
            long sum = 0;
            synchronized (this) {
                try {
                    sum = none[0];
                } catch (NullPointerException e) {
                    sum = 1;
                } catch (IndexOutOfBoundsException e) {
                    for (int i = 0; i < 50_000; i++) sum += i;
                }
            }
            return sum;
        }
        void main() { inSecondHandler(new int[0]); IO.println(inMethod() + " " + inBlocks(new Object[] {"a", "b", this}) + " " + Thread.holdsLock(this)); }"#,
    );
    let line =
        ["run", "-Xbatch", "-XX:+VerifyCompiler", "-XX:+PrintCompilation", "-XX:CompileOnly=Main", "-jar", "app.jar"];
    let output = project.goblet(&line).output().unwrap();
    let (stdout, log) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert_eq!(stdout, "1249975000 21207 false\n", "{log}");
    for method in ["inMethod", "inBlocks", "inSecondHandler"] {
        assert!(
            log.lines().any(|line| line.contains(method) && line.contains("[from") && line.contains("bytes")),
            "{log}"
        );
    }
}

#[test]
fn dumps_its_only_thread_whether_that_runs_or_waits() {
    let project = Project::with_main(
        r#"void main(String[] args) throws Exception {
            IO.println("ready");
            switch (args[0]) {
                case "reads" -> System.in.read();
                case "sleeps" -> Thread.sleep(600_000);
                default -> { while (true) Thread.onSpinWait(); }
            }
        }"#,
    );
    for habit in ["reads", "sleeps", "spins"] {
        let mut command = project.goblet(&["run", "-jar", "app.jar", habit]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(lines.next().as_deref(), Some("ready"));
        // A signal that comes just before a wait has no effect until the next one.
        let signals = format!("while kill -QUIT {} 2>/dev/null; do sleep 0.1; done", child.id());
        let mut sender = Command::new("/bin/sh").args(["-c", &signals]).spawn().unwrap();
        let is_dumped = lines.any(|line| line.starts_with("\tat Main.main("));
        child.kill().and_then(|()| child.wait()).and_then(|_| sender.wait()).unwrap();
        assert!(is_dumped, "no dump while it {habit}");
    }
}
