//! `--closed-world` keeps what the analysis, training and metadata name, and a run says what else it asked for.

use crate::project::{Project, fail, succeed};

/// Each argument names a class or a resource, which no analysis can see.
const MAIN: &str = r#"
    record Point(int x, int y) {}

    static class Deleted {}
    static class Orphan extends Deleted {}
    static class Damaged {}

    void main(String[] words) throws Exception {
        // Classes that cannot be loaded fail as they do on `java`.
        for (Runnable use : List.<Runnable>of(() -> new Orphan(), () -> new Damaged())) {
            try {
                use.run();
            } catch (LinkageError error) {
                IO.println(error.getClass());
            }
        }
        var points = IntStream.range(0, 3).mapToObj(n -> new Point(n, n * n)).toList();
        var task = new FutureTask<>(() -> "%s %.2f".formatted(points, Math.PI));
        new Thread(task).start();
        IO.println(task.get() + " " + (getClass().getResource("constant.txt") != null));
        for (var word : words) {
            if (word.endsWith(".txt")) {
                var stream = getClass().getResourceAsStream(word);
                IO.println(stream == null ? null : new String(stream.readAllBytes()));
            } else {
                IO.println(Class.forName("plugins." + word).getConstructor().newInstance());
            }
        }
    }"#;

#[test]
fn a_closed_world_has_what_was_named_and_reports_a_miss() {
    let project = Project::new();
    project.write("Main.java", MAIN);
    for name in ["Listed", "Trained", "Absent"] {
        let body = "public String toString() { return java.util.UUID.nameUUIDFromBytes(new byte[1]).toString(); }";
        project.write(&format!("{name}.java"), &format!("package plugins; public class {name} {{ {body} }}"));
    }
    for name in ["constant", "data/listed", "trained", "absent"] {
        project.write(&format!("classes/{name}.txt"), name);
    }
    project.write("classes/META-INF/native-image/a/b/reflect-config.json", r#"[{"name": "plugins.Listed"}]"#);
    project.write("metadata/reachability-metadata.json", r#"{"resources": [{"glob": "data/*"}]}"#);
    succeed(project.tool("javac").args(["-d", "classes", "Main.java", "Listed.java", "Trained.java", "Absent.java"]));
    std::fs::remove_file(project.path("classes/Main$Deleted.class")).unwrap();
    project.write("classes/Main$Damaged.class", "no class");
    succeed(project.tool("jar").args(["-c", "-f", "app.jar", "-e", "Main", "-C", "classes", "."]));
    let options = ["--closed-world", "--metadata", "metadata", "--train", "Trained trained.txt"];
    succeed(project.build(&options).args(["-XX:CompileOnly=Main", "app.jar"]));

    let named = ["Listed", "Trained", "data/listed.txt", "trained.txt"];
    let output = project.app().args(named).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert_eq!(String::from_utf8_lossy(&output.stdout), succeed(project.java().args(named)));

    let missed = fail(project.app().args(["absent.txt", "Absent"]));
    for text in ["the resource `absent.txt` is not in", r#"{"type": "plugins.Absent"}"#, "ClassNotFoundException"] {
        assert!(missed.contains(text), "{missed}");
    }

    let refusal = fail(project.app().env("GOBLET_OPTS", "-Dcom.sun.management.jmxremote"));
    assert!(refusal.contains("the module jdk.management.agent, which `--closed-world` left out"), "{refusal}");

    project.write("metadata/resource-config.json", "{");
    assert!(fail(project.build(&options[..3]).arg("app.jar")).contains("is not valid JSON"));
}
