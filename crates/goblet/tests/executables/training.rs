//! Builds with profiles, which may change only speed.

use std::fs;

use crate::project::{Project, fail, outcome, succeed};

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
    succeed(&mut project.goblet(&["run", "-Xbatch", "-XX:RecordProfile=recorded", "-jar", "app.jar", "0"]));
    let recorded = fs::read_to_string(project.path("recorded")).unwrap();
    assert!(recorded.contains("\nmethod\tMain\tadd\t") && recorded.contains("\t0\tMain$$Lambda+"), "{recorded}");

    // Each branch and switch in this one has a way too many.
    let lines = recorded.lines().map(|line| format!("{line}{}\n", if line.starts_with("ways") { "\t9" } else { "" }));
    project.write("damaged", &lines.collect::<String>());
    project.write("future", "goblet-profile\t999\n");
    let options = ["-march=native", "--train", "0", "--profile", "damaged", "--profile", "future", "app.jar"];
    succeed(&mut project.build(&options));
    for kind in ["0", "1", "2"] {
        assert_eq!(succeed(project.app().arg(kind)), succeed(project.java().arg(kind)));
    }
}

/// Each file has the program's own lines of what a release recorded for `SHAPES`.
#[test]
fn the_profiles_of_releases_still_count() {
    let (project, stored) = (Project::with_main(SHAPES), include_str!("profiles/version-2.profile"));
    let build = |profile: &str| {
        project.write("stored", profile);
        succeed(&mut project.build(&[ONLY_MAIN, "--profile", "stored", "app.jar"]));
        assert_eq!(succeed(project.app().arg("0")), "13499995500000\n");
        fs::read(project.app().get_program()).unwrap()
    };
    let whole = build(stored);
    for kind in ["ways", "receivers"] {
        let without: String = stored.split_inclusive('\n').filter(|line| !line.starts_with(kind)).collect();
        assert!(build(&without) != whole, "the lines of {kind} had no effect");
    }
}

#[test]
fn a_profile_names_the_method_that_many_classes_share() {
    let project = Project::with_main(
        "static class Base { int size() { return 1; } }
        void main() {
            Base[] all = {new Base() {}, new Base() {}, new Base() {}, new Base() {}, new Base() {}};
            int sum = 0;
            for (int n = 0; n < 500; n++) sum += size(all[n % 5]);
            IO.println(sum);
        }
        int size(Base base) { int size = base.size(); return size * size + size; }",
    );
    succeed(&mut project.goblet(&["run", "-Xbatch", "-XX:RecordProfile=recorded", "-jar", "app.jar"]));
    let recorded = fs::read_to_string(project.path("recorded")).unwrap();
    assert!(recorded.contains("\nselected\t1\tMain$Base\tsize\t()I\t"), "{recorded}");
}

/// Keeps a build short.
const ONLY_MAIN: &str = "-XX:CompileOnly=Main";

/// It finds a class by a name that no analysis can see, and runs until it is told to end.
const SERVER: &str = r#"
    public static class Plugin implements Runnable {
        public void run() { IO.println("plugged in"); }
    }

    void main(String[] words) throws Exception {
        ((Runnable) Class.forName("Main$" + words[0]).getConstructor().newInstance()).run();
        if (words.length > 1) {
            new ProcessBuilder("/bin/sh", "-c", "kill " + ProcessHandle.current().pid()).start();
            Thread.sleep(60_000);
        }
    }"#;

#[test]
fn an_executable_records_a_profile_on_sigterm_and_the_next_build_loads_nothing_at_run_time() {
    let project = Project::with_main(SERVER);
    succeed(&mut project.build(&[ONLY_MAIN, "app.jar"]));
    let loads = || succeed(project.app().arg("Plugin").env("GOBLET_OPTS", "-Xlog:class+load")).contains("Main$Plugin");
    assert!(loads());
    let ended = outcome(project.app().args(["Plugin", "serve"]).env("GOBLET_OPTS", "-XX:RecordProfile=../recorded"));
    assert_eq!(ended.status, Some(143));
    assert!(fs::read_to_string(project.path("recorded")).unwrap().contains("\nmethod\tMain\tmain\t"));

    let build = || {
        succeed(&mut project.build(&[ONLY_MAIN, "--profile", "recorded", "app.jar"]));
        fs::read(project.path("app")).unwrap()
    };
    assert!(build() == build(), "one profile gave two executables");
    assert!(!loads());
}

#[test]
fn a_missing_profile_a_failed_run_or_an_unknown_processor_stops_the_build() {
    let project = Project::with_main(SHAPES);
    assert!(fail(&mut project.build(&["--profile", "absent", "app.jar"])).contains("cannot read the profile `absent`"));
    assert!(fail(&mut project.build(&["--train", "-x", "app.jar"])).contains("cannot train with the arguments `-x`"));
    assert!(fail(&mut project.build(&["-march=z80", "app.jar"])).contains("choose `x86-64-v2`"));
    assert!(!project.path("app").exists());
}
