//! The real `gdb` on an executable that was built with `-g`.

use std::process::Command;

use crate::project::{Project, succeed};

/// The tests below name its lines.
const PROGRAM: &str = r#"public class Main {
    int[] cells;

    static int square(int value) {
        int product = value * value;
        return product;
    }

    static int sum(int count) {
        int total = 0;
        for (int i = 0; i < count; i++) {
            total += square(i);
        }
        return total;
    }

    static int size(Main main, int depth) {
        return depth == 0 ? main.cells.length : size(main, depth - 1);
    }

    static class Late {
        static final int SIZE = size(new Main(), Integer.getInteger("depth", 1));
    }

    public static void main(String[] arguments) {
        int total = 0;
        for (int round = 0; round < 20_000; round++) {
            total += sum(arguments.length + 100);
        }
        try {
            total += Late.SIZE;
        } catch (ExceptionInInitializerError expected) {
            System.out.println(total + " " + expected.getCause().getClass());
        }
    }
}"#;

const OUTPUT: &str = "-2022934592 class java.lang.NullPointerException\n";

fn gdb(project: &Project, commands: &[&str]) -> String {
    let mut gdb = Command::new("gdb");
    gdb.args(["-batch", "-nx"]).args(commands.iter().flat_map(|command| ["-ex", command])).arg(project.path("app"));
    succeed(gdb.current_dir(project.path("")))
}

/// The frames of all backtraces as `name place`, without those of the runtime.
fn frames(session: &str) -> Vec<String> {
    let frame = |line: &str| {
        let (head, place) = line.strip_prefix('#')?.split_once(" ()")?;
        let name = head.split_once(" in ").or(head.split_once(' '))?.1.trim();
        let is_java = place.contains(".java") || name.starts_with('[');
        is_java.then(|| format!("{name}{}", place.replace(" at ", " ")))
    };
    session.lines().filter_map(frame).collect()
}

#[test]
fn gdb_stops_at_java_lines_and_names_the_frames() {
    let project = Project::with_main(PROGRAM);
    succeed(&mut project.build(&["-g", "-jar", "app.jar"]));
    assert_eq!(succeed(&mut project.app()), OUTPUT);

    // A line that only computes, in a method that is inlined in a loop.
    let session = gdb(&project, &["break Main.java:5", "run", "backtrace", "up", "info frame", "down", "info frame"]);
    let expected = ["Main.square Main.java:5", "Main.sum Main.java:12", "Main.main Main.java:28", "[call into Java]"];
    assert_eq!(frames(&session)[..4], expected, "{session}");
    assert!(session.contains("int product = value * value;") && session.contains("inlined into frame"), "{session}");
    assert!(session.contains(" in main ()"), "the backtrace ends early: {session}");

    let session = gdb(&project, &["tbreak Main.java:10", "run", "next", "next", "step", "next", "backtrace 1"]);
    assert_eq!(frames(&session), ["Main.square Main.java:6"], "{session}");

    // Through the interpreter and the runtime. Then a null check fails, which must not stop the program.
    let commands = ["tbreak Main.size", "run", "backtrace", "continue"];
    let session = gdb(&project, &commands);
    let expected = ["Main.size Main.java:18", "[interpreter]", "[call into Java]", "[InitializeClass]"];
    assert_eq!(frames(&session)[..5], [&expected[..], &["Main.main Main.java:31"]].concat(), "{session}");
    assert!(session.contains(OUTPUT) && session.contains("exited normally"), "{session}");
}
