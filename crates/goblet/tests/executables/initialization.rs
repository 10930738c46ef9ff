//! Classes are initialized by the build only where the program cannot tell, or where the options say so.

use std::fs;

use crate::project::{Project, fail, outcome, succeed};

#[test]
fn early_initialization_is_invisible() {
    let source = include_str!("initialization/Main.java");
    let project = Project::with_main(source);
    let expected = outcome(&mut project.java());
    assert_eq!(expected.status, Some(0));
    for options in [&["--no-early-initialization"], &["--initialization-report=report"]] {
        succeed(project.build(&["-Xint", "-jar", "app.jar"]).args(options));
        assert_eq!(outcome(&mut project.app()), expected, "{options:?}");
    }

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
