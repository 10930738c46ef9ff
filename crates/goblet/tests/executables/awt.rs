//! Headless AWT. These tests need fontconfig and a font on the machine, as `java` does.

use std::process::Command;

use crate::project::{Project, succeed};

const PROGRAM: &str = include_str!("runtime/Drawing.java");

/// The JDK keeps a list of fonts in the user's home, so each run gets a home of its own.
fn in_home<'a>(command: &'a mut Command, project: &Project, home: &str) -> &'a mut Command {
    // Where `scripts/test` has put the libraries that the machine lacks.
    let libraries = std::env::var_os("GOBLET_TEST_LIBRARIES").unwrap_or_default();
    let option = format!("-Duser.home={}", project.path(home).display());
    command.env("LD_LIBRARY_PATH", libraries).env("JAVA_TOOL_OPTIONS", option)
}

#[test]
fn draws_the_pixels_that_java_draws() {
    let project = Project::with_main(PROGRAM);
    let expected = succeed(in_home(&mut project.java(), &project, "java"));
    let failed: Vec<_> = expected.lines().filter_map(|line| Some(line.split_once(" threw ")?.0)).collect();
    assert_eq!(failed, ["damaged jpeg", "damaged profile"], "is there fontconfig, and a font?\n{expected}");

    let mut run = project.goblet(&["run", "-jar", "app.jar"]);
    assert_eq!(succeed(in_home(&mut run, &project, "cached").env("DISPLAY", "none")), expected);

    succeed(&mut project.build(&["-jar", "app.jar"]));
    assert_eq!(succeed(in_home(&mut project.app(), &project, "built")), expected);

    project.write("fonts.conf", "<fontconfig><dir>/nonexistent</dir><cachedir>cache</cachedir></fontconfig>");
    let [ours, theirs] = [project.app(), project.java()].map(|mut command| {
        let command = in_home(&mut command, &project, "bare").env("FONTCONFIG_FILE", project.path("fonts.conf"));
        let output = command.arg("text").output().unwrap();
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
    });
    assert!(ours[0].starts_with("text threw ") && ours[0] == theirs[0], "{ours:?} {theirs:?}");
    assert_eq!(ours[1].matches("hint: install fontconfig and a font").count(), 1, "{}", ours[1]);
}
