//! Builds with profiles, which may change only speed.

use std::fs;

use crate::project::{Project, fail, succeed};

const SHAPES: &str = r#"
    void main(String[] words) {
        int kind = Integer.parseInt(words[0]);
        IntUnaryOperator step = kind == 0 ? n -> n * 3 : n -> n ^ 5;
        long sum = 0;
        for (int n = 0; n < 3_000_000; n++) sum += add(step, n, kind);
        IO.println(sum);
    }

    int add(IntUnaryOperator step, int n, int kind) {
        return switch (kind) { case 0 -> step.applyAsInt(n); case 1 -> -step.applyAsInt(n); default -> n; };
    }"#;

#[test]
fn a_trained_executable_also_does_what_training_never_saw() {
    let project = Project::with_main(SHAPES);
    succeed(&mut project.goblet(&[
        "run",
        "-Xshare:off",
        "-Xbatch",
        "-XX:RecordProfile=recorded",
        "-jar",
        "app.jar",
        "0",
    ]));
    let recorded = fs::read_to_string(project.path("recorded")).unwrap();
    assert!(recorded.contains("\nmethod\tMain\tadd\t") && recorded.contains("\t0\tMain$$Lambda+"), "{recorded}");

    // Each branch and switch in this one has a way too many.
    let lines = recorded.lines().map(|line| format!("{line}{}\n", if line.starts_with("ways") { "\t9" } else { "" }));
    project.write("damaged", &lines.collect::<String>());
    project.write("future", "goblet-profile\t999\n");
    succeed(&mut project.build(&["--train", "0", "--profile", "damaged", "--profile", "future", "app.jar"]));
    for kind in ["0", "1", "2"] {
        assert_eq!(succeed(project.app().arg(kind)), succeed(project.java().arg(kind)));
    }
}

#[test]
fn a_missing_profile_or_a_failed_run_stops_the_build() {
    let project = Project::with_main(SHAPES);
    assert!(fail(&mut project.build(&["--profile", "absent", "app.jar"])).contains("cannot read the profile `absent`"));
    assert!(fail(&mut project.build(&["--train", "-x", "app.jar"])).contains("cannot train with the arguments `-x`"));
    assert!(!project.path("app").exists());
}
