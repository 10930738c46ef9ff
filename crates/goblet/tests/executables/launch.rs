//! The ways to name a program, and the switches that show what the VM does.

use crate::project::{Project, succeed};

const ECHO: &str = r#"void main(String[] words) { IO.println(System.getProperty("p") + List.of(words)); }"#;

#[test]
fn runs_a_jar_with_options_from_a_file_and_the_environment() {
    let project = Project::with_main(ECHO);
    project.write("options", "-Dp=\"two words\"\r\n-jar app.jar\r\n");
    assert_eq!(succeed(&mut project.goblet(&["run", "@options", "-Xmx", "@kept"])), "two words[-Xmx, @kept]\n");
    assert_eq!(succeed(project.goblet(&["run", "-cp", "classes", "Main"]).env("GOBLET_OPTS", "-Dp=1")), "1[]\n");
}

#[test]
fn runs_and_builds_a_source_tree_saved_on_windows() {
    let project = Project::new();
    project.write(
        "src/a/b/Start.java",
        "package a.b;\r\nclass Start {\r\n  void main() { IO.println(a.Other.TEXT); }\r\n}\r\n",
    );
    project.write(
        "src/a/Other.java",
        "package a;\r\npublic class Other { public static String TEXT = \"caf\u{e9}\"; }\r\n",
    );
    assert_eq!(succeed(project.goblet(&["run", "src/a/b/Start.java"]).env("LC_ALL", "C.UTF-8")), "caf\u{e9}\n");
    succeed(&mut project.build(&["src/a/b/Start.java"]));
    assert_eq!(succeed(&mut project.app()), "caf\u{e9}\n");
}

#[test]
fn traces_an_exception_through_interpreted_and_compiled_frames() {
    let project = Project::with_main(
        "void thrower() { throw new IllegalStateException(\"traced\"); }
         void main() { try { thrower(); } catch (IllegalStateException expected) {} }",
    );
    let log = succeed(&mut project.goblet(&[
        "run",
        "-Xcomp",
        "-XX:CompileOnly=Main.thrower",
        "-Xlog:exceptions::tags",
        "-jar",
        "app.jar",
    ]));
    assert_eq!(
        log.lines().filter(|line| line.contains("traced")).collect::<Vec<_>>(),
        [
            "[exceptions] java.lang.IllegalStateException: traced unwinds compiled Main.thrower(Main.java:1)",
            "[exceptions] java.lang.IllegalStateException: traced lands in interpreted Main.main(Main.java:2)",
        ]
    );
}

#[test]
fn answers_the_launchers_queries_as_java_does() {
    let project = Project::new();
    let sorted = |text: String| text.lines().map(str::to_owned).collect::<std::collections::BTreeSet<_>>();
    for query in [&["--list-modules"][..], &["-XX:+UseSerialGC", "-d", "java.sql"]] {
        let answer = succeed(&mut project.goblet(&[&["run"], query].concat()));
        assert_eq!(sorted(answer), sorted(succeed(project.tool("java").args(query))));
    }
    let version = succeed(&mut project.goblet(&["run", "--version"]));
    assert_eq!(version.lines().next(), succeed(project.tool("java").arg("--version")).lines().next());
}

#[test]
fn an_executable_on_the_class_path_stays_out_of_the_next() {
    let project = Project::with_main(ECHO);
    let build = || {
        succeed(&mut project.goblet(&["build", "-o", "classes/app", "-cp", "classes", "Main"]));
        std::fs::read(project.path("classes/app")).unwrap()
    };
    assert!(build() == build());
}
