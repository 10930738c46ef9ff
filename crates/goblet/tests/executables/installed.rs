//! An executable is a JDK with the program installed in its folder.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;

use crate::project::{Project, fail, make_privileged, outcome, succeed};

/// Compiles `installed/Main.java` into `classes`, and the classes that it looks for into `other`.
fn project() -> Project {
    let project = Project::new();
    project.write("Main.java", include_str!("installed/Main.java"));
    let other = "class Part {} class Extra {} class Other { void main() { IO.println(Part.class.getResource(\"Part.class\")); } }";
    project.write("Other.java", other);
    succeed(project.tool("javac").args(["-J-XX:TieredStopAtLevel=1", "-d", "other", "Main.java", "Other.java"]));
    fs::create_dir(project.path("classes")).unwrap();
    fs::rename(project.path("other/Main.class"), project.path("classes/Main.class")).unwrap();
    project
}

/// Moves one class into a jar.
fn write_jar(project: &Project, path: &str, manifest: &str, class: &str) {
    let name = class.rsplit('/').next().unwrap();
    let entries = [("META-INF/MANIFEST.MF", manifest.into()), (name, fs::read(project.path(class)).unwrap())];
    project.write(path, "");
    fs::write(project.path(path), classpath::write_jar(entries)).unwrap();
    fs::remove_file(project.path(class)).unwrap();
}

#[test]
fn the_program_finds_its_jars_in_the_executables_folder_and_so_does_a_second_vm() {
    let project = project();
    let manifest = "Main-Class: Main\nClass-Path: ../lib/part.jar ext/extra.jar absent/\n";
    write_jar(&project, "tool/bin/app.jar", manifest, "classes/Main.class");
    write_jar(&project, "tool/lib/part.jar", "", "other/Part.class");
    write_jar(&project, "tool/bin/ext/extra.jar", "", "other/Extra.class");
    project.write("tool/bin/app.conf", "settings");
    symlink("../tool", project.path("run/link")).unwrap();
    let expected = ["files", "parent"].map(|task| {
        let mut java = project.in_run_folder(project.jdk.tool("java"));
        (task, succeed(java.arg("-jar").arg(project.path("tool/bin/app.jar")).arg(task)))
    });

    succeed(&mut project.build(&["-Xint", "-Dp=baked", "-jar", "tool/bin/app.jar"]));
    fs::remove_dir_all(project.path("tool")).unwrap();
    project.write("tool/bin/app.conf", "settings");
    let app = project.path("tool/bin/app");
    fs::rename(project.path("app"), &app).unwrap();
    for (task, expected) in expected {
        assert!(!expected.contains("Exception"), "{expected}");
        assert_eq!(succeed(project.in_run_folder(&app).env("HOME", project.path("")).arg(task)), expected);
    }

    // `sudo` leaves the name to its user, but not the environment.
    let as_java = || {
        let mut command = project.in_run_folder(&app);
        command.arg0("/.//.//app").args(["--add-modules", "jdk.jshell", "-cp", "../other", "Other"]);
        command
    };
    assert!(fail(&mut as_java()).contains("GOBLET_SECOND_VM did not reach it"));
    assert!(fail(as_java().env("GOBLET_SECOND_VM", "1")).contains("build it with `--add-modules jdk.jshell`"));

    make_privileged(&app);
    assert!(fail(as_java().env("GOBLET_SECOND_VM", "1")).contains("set-user-ID"));
    let shown = outcome(project.in_run_folder(&app).arg("files")).stdout;
    assert!(shown.starts_with("[file:/.goblet/installed/app.jar, "), "{shown}");
    assert!(shown.contains("\n/.goblet/lib/part.jar "), "{shown}");
    assert!(!shown.contains("settings") && !shown.contains(project.path("tool").to_str().unwrap()), "{shown}");
}

#[test]
fn a_folder_shows_there_too_and_a_change_makes_its_file_real() {
    let project = project();
    project.write("classes/notes/a", "a");
    project.write("classes/notes/b", "b");
    succeed(&mut project.build(&["-Xint", "-cp", "classes", "Main"]));
    let mut java = project.in_run_folder(project.jdk.tool("java"));
    let expected = succeed(java.arg("-cp").arg(project.path("classes")).args(["Main", "folder"]));
    fs::remove_dir_all(project.path("classes")).unwrap();
    assert_eq!(succeed(project.app().arg("folder")), expected);
    assert_eq!(fs::read_to_string(project.path("classes/notes/a")).unwrap(), "a+");
}
