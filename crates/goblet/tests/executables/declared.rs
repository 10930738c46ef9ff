//! With no training, a build prepares what a program declares to its framework, and no run can tell.

use crate::project::{Project, succeed};

const MAIN: &str = r#"package app;
    import java.lang.annotation.*;
    @Main.Component public class Main {
        enum Quiet { LOW, HIGH }
        enum Loud { ON; static { System.out.println("Loud is initialized"); } }
        @Retention(RetentionPolicy.RUNTIME) @interface Component { Class<?>[] value() default {}; }
        @Retention(RetentionPolicy.RUNTIME) @interface Option {
            Object NOISE = System.out.printf("Option is initialized%n");
            Quiet level() default Quiet.LOW;
        }
        @Retention(RetentionPolicy.RUNTIME) @interface Switch { Loud value(); }
        static class Flags { @Option(level = Quiet.HIGH) int size; @Option void run() {} }
        static class Switches { @Option @Switch(Loud.ON) int size; }

        public static void main(String[] words) throws Exception {
            System.out.println(new Flags().getClass().getDeclaredField("size").getAnnotation(Option.class));
            System.out.println("Flags are read");
            System.out.println(new Switches().getClass().getDeclaredField("size").getAnnotation(Switch.class));
            for (var word : words) Class.forName(word).getConstructor().newInstance();
        }
    }"#;

const OTHERS: [(&str, &str); 8] = [
    ("app.Scanned", "@Main.Component(lib.Imported.class)"),
    ("app.Plain", ""),
    ("app.Conditional", "@Main.Component({lib.Absent.class, lib.Unwanted.class})"),
    ("lib.Imported", ""),
    ("lib.Indexed", ""),
    ("lib.Registered", ""),
    ("lib.Unwanted", ""),
    ("lib.Absent", ""),
];

const METADATA: &str = r#"{"reflection": [
    {"type": "lib.Registered", "condition": {"typeReached": "lib.Indexed"}, "allPublicConstructors": true},
    {"type": "lib.Unwanted", "condition": {"typeReached": "app.Plain"}, "allPublicConstructors": true}
]}"#;

#[test]
fn indexes_annotations_and_metadata_lead_to_classes() {
    let project = Project::new();
    project.write("Main.java", MAIN);
    let mut javac = project.tool("javac");
    javac.args(["-d", "classes", "Main.java"]);
    for (name, annotation) in OTHERS {
        let (package, class) = name.split_once('.').unwrap();
        let constructor = format!("public {class}() {{ System.out.println(\"{class}\"); }}");
        let source = format!("package {package}; {annotation} public class {class} {{ {constructor} }}");
        project.write(&format!("{class}.java"), &source);
        javac.arg(format!("{class}.java"));
    }
    succeed(&mut javac);
    std::fs::remove_file(project.path("classes/lib/Absent.class")).unwrap();
    project.write("classes/META-INF/framework.factories", "lib.Listener=\\\n  lib.Indexed,lib.Absent\n");
    project.write("classes/META-INF/native-image/lib/reachability-metadata.json", METADATA);
    project.write("classes/META-INF/native-image/bad/reflect-config.json", "[{");
    succeed(project.tool("jar").args(["-c", "-f", "app.jar", "-e", "app.Main", "-C", "classes", "."]));
    assert_eq!(succeed(&mut project.build(&["app.jar"])), "");

    let names = OTHERS.map(|other| other.0);
    assert_eq!(succeed(project.app().args(&names[..7])), succeed(project.java().args(&names[..7])));
    let listing = succeed(&mut project.goblet(&["inspect", "./app", "--classes"]));
    let is_compiled = |name: &&str| {
        let row = listing.lines().find(|row| row.split('\t').next() == Some(name));
        row.is_some_and(|row| row.split('\t').nth(3) != Some("0"))
    };
    let compiled: Vec<_> = names.into_iter().filter(is_compiled).collect();
    assert_eq!(compiled, ["app.Scanned", "lib.Imported", "lib.Indexed", "lib.Registered"]);

    let log = succeed(project.app().env("GOBLET_OPTS", "-Xlog:class+load"));
    let (before, after) = log.split_once("Flags are read").unwrap();
    assert!(!before.contains("$Proxy") && after.contains("$Proxy"), "{log}");
}
