//! A crash names its cause and the Java stack, and ends the process by its signal.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use libc::{SIGABRT, SIGSEGV};

use crate::project::{Project, succeed};

#[test]
fn a_crash_is_reported_with_the_java_stack() {
    let (project, sources) = (Project::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/executables/crash"));
    let library = project.path("libcrashes.so");
    succeed(project.tool("javac").args(["-d", "classes"]).arg(sources.join("Crashes.java")));
    succeed(Command::new("cc").args(["-shared", "-fPIC", "-o"]).arg(&library).arg(sources.join("crashes.c")));
    succeed(&mut project.build(&["-cp", "classes", "Crashes"]));

    let cases: [(&str, i32, &[&str]); 5] = [
        ("write", SIGSEGV, &["0x18 (SIGSEGV) in Java_Crashes_write + ", "Crashes.write(Native Method)", ".java:20)"]),
        ("abort", SIGABRT, &["an abort", "Crashes.abort(Native Method)", "at Java_Crashes_abort + "]),
        ("recurse", SIGSEGV, &["a stack overflow (SIGSEGV) in Java_Crashes_recurse", "Crashes.recurse(Native"]),
        ("unsafe", SIGSEGV, &["a bad access to 0x28", "\tat Crashes.crash("]),
        ("panic", SIGABRT, &["a panic at crates/vm/src/", "Throwable.getStackTrace(", "Crashes.java:28)"]),
    ];
    for (how, signal, texts) in cases {
        let mut without_core = project.in_run_folder("/bin/sh");
        let output = without_core.args(["-c", r#"ulimit -c 0 && exec ../app "$@""#, "sh", how]).arg(&library).output();
        let (status, report) = output.map(|it| (it.status, String::from_utf8(it.stderr).unwrap())).unwrap();
        assert_eq!(status.signal(), Some(signal), "{report}");
        let always = [") crashed\n", "Please report it", "the thread \"doomed\"", "\tat Crashes.main(Crashes.java"];
        texts.iter().chain(&always).for_each(|text| assert!(report.contains(text), "no `{text}` in\n{report}"));
    }
}
