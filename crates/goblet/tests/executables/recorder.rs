//! Flight Recorder, in an executable that was built with no thought of it, and under `goblet run`.

use crate::attach::Running;
use crate::project::{HELLO, Project, fail, succeed};

const PROGRAM: &str = include_str!("recorder/Main.java");

fn jfr(project: &Project, arguments: &[&str]) -> String {
    succeed(project.tool("jfr").args(arguments))
}

#[test]
fn an_executable_records() {
    let project = Project::with_main(PROGRAM);
    succeed(&mut project.build(&["-jar", "app.jar"]));
    let expected = succeed(&mut project.java());
    assert_eq!(succeed(&mut project.app()), expected);

    // Event classes alone load nothing of the recorder.
    let loaded = succeed(project.app().arg("wait").env("GOBLET_OPTS", "-Xlog:class+load"));
    assert!(!loaded.contains("jdk.jfr.internal"), "{loaded}");

    let refusal = |options| fail(project.app().env("GOBLET_OPTS", options));
    assert!(refusal("-XX:FlightRecorderOptions:depth=3").contains("there is no option `depth`"));
    assert!(refusal("-XX:StartFlightRecording:duration=soon").contains("cannot apply `-XX:StartFlightRecording"));

    serves_jcmd(&project);
}

fn serves_jcmd(project: &Project) {
    let app = Running::start(project.app().arg("wait"));
    let commands = "JFR.configure stackdepth=7\nJFR.start name=one filename=exit.jfr\nJFR.start name=two settings=none\n\
                    JFR.check\nJFR.dump name=one filename=early.jfr\nJFR.stop name=two\nJFR.stop name=three\n\
                    JFR.view jvm-information\nhelp JFR.dump\n";
    let output = app.jcmd(project, commands);
    let answers = [
        "Stack depth: 7",
        "Recording 2: name=two",
        "Dumped recording \"one\"",
        "Stopped recording \"two\"",
        "Could not stop recording \"three\"",
        "JVM Information",
        "path-to-gc-roots",
    ];
    assert!(answers.iter().all(|answer| output.contains(answer)), "{output}");
    // `SIGTERM` ends it, and the recording is written.
    drop(app);
    let events = jfr(project, &["print", "--events", "jdk.JVMInformation", "run/exit.jfr"]);
    assert!(events.contains("goblet 64-Bit VM"), "{events}");
}

#[test]
fn an_option_records_from_start_to_exit() {
    let project = Project::with_main(PROGRAM);
    let options = ["-XX:StartFlightRecording:filename=all.jfr,disk=false", "-XX:FlightRecorderOptions:stackdepth=2"];
    let output = succeed(&mut project.goblet(&[&["run"], &options[..], &["-jar", "app.jar", "wait"]].concat()));
    assert!(output.contains("[jfr,startup] Started recording 1."), "{output}");
    let summary = jfr(&project, &["summary", "all.jfr"]);
    let count = |name| summary.lines().find_map(|line| line.trim().strip_prefix(name)?.split_whitespace().next());
    assert_eq!([count("test.Count "), count("jdk.JVMInformation ")], [Some("2"), Some("1")], "{summary}");
}

#[test]
fn a_closed_world_says_that_it_cannot_record() {
    let project = Project::with_main(HELLO);
    succeed(&mut project.build(&["--closed-world", "-jar", "app.jar"]));
    let error = fail(project.app().env("GOBLET_OPTS", "-XX:StartFlightRecording"));
    assert!(error.contains("jdk.jfr") && error.contains("--closed-world"), "{error}");
}
