//! Each kind of bad input ends the build with status 1 and a message, and leaves an earlier executable as it was.

use std::fs;
use std::process::Command;

use crate::project::{HELLO, Project, fail, succeed};

/// Checks that the message names the file, gives the cause and has a remedy.
#[track_caller]
fn refuses(project: &Project, command: &mut Command, file: &str, cause: &str) {
    project.write("app", "the earlier executable");
    let message = fail(command);
    let line = |start: &str| message.lines().find(|line| line.starts_with(start)).unwrap_or_default();
    assert!(line("error: ").contains(file), "{message}");
    assert!(line("  cause: ").contains(cause), "{message}");
    assert!(line("  hint: ").len() > "  hint: ".len(), "{message}");
    assert_eq!(fs::read_to_string(project.path("app")).unwrap(), "the earlier executable");
}

#[test]
fn bad_jars() {
    let project = Project::with_main(HELLO);
    refuses(&project, &mut project.build(&["-jar", "absent.jar"]), "absent.jar", "");

    let jar = fs::read(project.path("app.jar")).unwrap();
    fs::write(project.path("cut.jar"), &jar[..jar.len() / 2]).unwrap();
    refuses(&project, &mut project.build(&["cut.jar"]), "cut.jar", "");
    refuses(&project, &mut project.build(&["-cp", "cut.jar", "Main"]), "cut.jar", "");

    succeed(project.tool("jar").args(["-c", "-f", "library.jar", "-C", "classes", "."]));
    refuses(&project, &mut project.build(&["-jar", "library.jar"]), "library.jar", "Main-Class");

    succeed(project.tool("jar").args(["-c", "-f", "wrong.jar", "-e", "com.example.Absent", "-C", "classes", "."]));
    refuses(&project, &mut project.build(&["-jar", "wrong.jar"]), "wrong.jar", "no such class");
}

#[test]
fn bad_classes() {
    let project = Project::with_main(HELLO);
    refuses(&project, &mut project.build(&["-cp", "classes", "Absent"]), "Absent", "no such class");

    let path = project.path("classes/Main.class");
    let mut class = fs::read(&path).unwrap();
    fs::write(&path, &class[..class.len() - 9]).unwrap();
    refuses(&project, &mut project.build(&["-cp", "classes", "Main"]), "Main", "ClassFormatError");

    // The low byte of the major version.
    class[7] = 99;
    fs::write(&path, class).unwrap();
    refuses(&project, &mut project.build(&["-cp", "classes", "Main"]), "Main", "99.0");
}

#[test]
fn bad_sources() {
    let project = Project::new();
    refuses(&project, &mut project.build(&["Absent.java"]), "Absent.java", "No such file");
    project.write("Broken.java", "void main() { int = }");
    refuses(&project, &mut project.build(&["Broken.java"]), "Broken.java", "javac");
    project.write("Library.java", "class Library {}");
    refuses(&project, &mut project.build(&["Library.java"]), "Library.java", "no `main` method");
}

#[test]
fn another_jdk() {
    let project = Project::with_main(HELLO);
    project.write("old-jdk/release", "JAVA_VERSION=\"17.0.15\"\n");
    project.write("old-jdk/lib/modules", "");
    refuses(&project, &mut project.build(&["--jdk", "old-jdk", "app.jar"]), "old-jdk", "17");
}

#[test]
fn unwritable_outputs() {
    let project = Project::with_main(HELLO);
    for (output, cause) in [("absent/app", "does not exist"), ("classes", "is a folder"), ("app.jar", "would replace")]
    {
        refuses(&project, &mut project.goblet(&["build", "-o", output, "app.jar"]), output, cause);
    }
}

#[test]
fn bad_command_lines() {
    let project = Project::new();
    refuses(&project, &mut project.build(&[]), "what to build", "names no jar");
    refuses(&project, &mut project.build(&["-Xmx1.5g", "app.jar"]), "command line", "-Xmx1.5g");
    refuses(&project, &mut project.goblet(&["run", "-cp"]), "command line", "`-cp` needs a value");
    refuses(&project, &mut project.goblet(&["run", "--frobnicate", "Main"]), "command line", "--frobnicate");
    refuses(&project, &mut project.goblet(&["run", "@absent"]), "absent", "No such file");
}
