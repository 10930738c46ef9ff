//! A build reuses the code of the last one wherever compiling would give the same.

use std::fs;

use crate::project::{Project, succeed};

/// Formatting reaches enough of the JDK for a build to keep its code.
const MAIN: &str = r#"public class Main {
        public static void main(String[] words) {
            var shapes = Library.shapes();
            int sum = 0;
            for (var shape : shapes) sum += shape.area() * Library.SCALE[0] + Library.offset();
            System.out.printf("%d %s %d%n", sum, Library.NAME, Library.parse("x"));
            System.out.println(shapes.stream().map(shape -> shape.area() + shape.id).toList());
        }
    }"#;

const LIBRARY: &str = r#"class Library {
        static class Shape { int id = 7; int area() { return 2; } }
        static final int[] SCALE = {3};
        static final String NAME = "first".toUpperCase(java.util.Locale.ROOT);
        static int offset() { return 10; }
        static int parse(String text) {
            try { return Integer.parseInt(text); } catch (IllegalArgumentException bad) { return -1; }
        }
        static java.util.List<Shape> shapes() { return java.util.List.of(new Shape(), new Shape()); }
    }"#;

/// Each breaks something that the code of `Main` has relied on, and most move all that is loaded later.
const CHANGES: [&[(&str, &str)]; 3] = [
    &[("return 10", "return 11"), ("\"first\"", "\"second\"")],
    &[("int id = 7", "long before = 1; int id = 8"), ("IllegalArgumentException", "RuntimeException")],
    &[("new Shape())", "new Shape() { int area() { Runnable r = () -> {}; r.run(); return 5; } })")],
];

#[test]
fn a_rebuild_after_a_change_has_the_bytes_of_a_first_build() {
    let project = Project::new();
    project.write("Main.java", MAIN);
    let build = |library: &str| {
        project.write("Library.java", library);
        succeed(project.tool("javac").args(["-d", "classes", "Main.java", "Library.java"]));
        succeed(project.tool("jar").args(["-c", "-f", "app.jar", "-e", "Main", "-C", "classes", "."]));
        rebuild(&project)
    };
    assert!(!build(LIBRARY).contains("reused"));
    let mut library = LIBRARY.to_owned();
    for replacements in CHANGES {
        library = replacements.iter().fold(library, |text, (old, new)| text.replace(old, new));
        let report = build(&library);
        assert!(report.contains(" reused)"), "{report}");
        assert_eq!(succeed(&mut project.app()), succeed(&mut project.java()));
    }

    let rebuilt = fs::read(project.path("app")).unwrap();
    let entries = fs::read_dir(project.path("cache/goblet")).unwrap().flat_map(|it| fs::read_dir(it.unwrap().path()));
    let mut kept =
        entries.flatten().map(|it| it.unwrap().path()).filter(|it| it.extension().is_some_and(|it| it == "code"));
    fs::write(kept.next().unwrap(), "damaged").unwrap();
    assert!(!rebuild(&project).contains("reused"));
    assert!(fs::read(project.path("app")).unwrap() == rebuilt);
}

/// Returns what the build has printed.
fn rebuild(project: &Project) -> String {
    let built = project.build(&["app.jar"]).env("XDG_CACHE_HOME", project.path("cache")).output().unwrap();
    let report = String::from_utf8(built.stderr).unwrap();
    assert!(built.status.success(), "{report}");
    report
}
