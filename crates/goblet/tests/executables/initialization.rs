//! Classes are initialized by the build only where the program cannot tell, or where the options say so.

use std::fs;

use crate::project::{Project, fail, succeed};

#[test]
fn early_initialization_is_invisible() {
    let source = include_str!("initialization/Main.java");
    let project = Project::with_main(source);
    succeed(&mut project.build(&["-Xint", "--no-early-initialization", "-jar", "app.jar"]));
    assert_eq!(succeed(&mut project.app()), succeed(&mut project.java()));
    initializes_as_named(&project, source);
}

#[test]
fn nothing_that_is_taken_on_trust_goes_stale() {
    let (project, source) = (Project::new(), include_str!("initialization/Trust.java"));
    project.write("Main.java", source);
    succeed(project.tool("javac").args([EXPORT, "-d", "classes", "Main.java"]));
    succeed(project.tool("jar").args(["-c", "-f", "app.jar", "-e", "Main", "-C", "classes", "."]));
    initializes_as_named(&project, source);
}

#[test]
fn what_reflection_changes_is_not_taken_for_constant() {
    let source = include_str!("initialization/Reflective.java");
    initializes_as_named(&Project::with_main(source), source);
}

#[test]
fn a_class_that_the_build_missed_is_looked_for_again() {
    let project = Project::with_main(
        r#"class Probe { static boolean found; static { try { found = Class.forName("Plugin") != null; } catch (Exception e) {} } }
        public class Main { public static void main(String[] args) { System.out.print(Probe.found); } }"#,
    );
    project.write("manifest", "Class-Path: plugins/\n");
    project.write("plugins/empty", "");
    succeed(project.tool("jar").args(["-u", "-f", "app.jar", "-m", "manifest"]));
    succeed(&mut project.build(&["-Xint", "-jar", "app.jar"]));
    project.write("Plugin.java", "class Plugin {}");
    succeed(project.tool("javac").args(["-d", "plugins", "Plugin.java"]));
    assert_eq!(succeed(&mut project.app()), "true");
}

const EXPORT: &str = "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED";

/// The executable prints what `java` does, with more access than its build had. The build has initialized each class
/// named Early…, and none named Late….
fn initializes_as_named(project: &Project, source: &str) {
    succeed(&mut project.build(&["-Xint", "--initialization-report=report", "-jar", "app.jar"]));
    let access = format!("{EXPORT} --add-opens=java.base/java.lang=ALL-UNNAMED --enable-native-access=ALL-UNNAMED");
    let [app, java] = [project.app(), project.java()].map(|mut it| succeed(it.env("JAVA_TOOL_OPTIONS", &access)));
    assert_eq!(app, java);

    let report = fs::read_to_string(project.path("report")).unwrap();
    let words: Vec<_> = source.split_whitespace().collect();
    let declared = words.windows(2).filter(|pair| ["class", "enum"].contains(&pair[0])).map(|pair| pair[1]);
    for name in declared.filter(|name| name.starts_with("Early") || name.starts_with("Late")) {
        let line = report.lines().find(|line| line.starts_with(&format!("Main${name}:"))).expect(name);
        assert_eq!(line.ends_with("at build time"), name.starts_with("Early"), "{line}");
    }
}

#[test]
fn the_lists_overrule_the_transaction() {
    let project = Project::with_main(
        r#"class Token { static final String VALUE = "" + Pure.VALUE + new java.io.File("app.jar").exists(); }
        class Pure { static final Object VALUE = 1; }
        class Broken { static final int VALUE = Integer.parseInt("no number"); }
        public class Main { public static void main(String[] args) { System.out.print(Token.VALUE); } }"#,
    );
    let build = |options: &[&str]| project.build(&[&["-Xint", "-jar", "app.jar"], options].concat());
    succeed(&mut build(&["--initialize-at-build-time=Token"]));
    assert_eq!(succeed(&mut project.app()), "1true");

    succeed(&mut build(&["--initialize-at-run-time=Pure", "--initialization-report=report"]));
    assert_eq!(succeed(&mut project.app()), "1false");
    let report = fs::read_to_string(project.path("report")).unwrap();
    assert!(report.contains("Token: at run time, since it needs Pure\n"), "{report}");

    let error = fail(&mut build(&["--initialize-at-build-time=Broken"]));
    assert!(error.contains("cannot initialize `Broken` at build time") && error.contains("no number"), "{error}");
    let error = fail(&mut build(&["--initialize-at-build-time=Token", "--initialize-at-run-time=Pure"]));
    assert!(error.contains("cannot initialize `Pure` at run time"), "{error}");
}
