//! A native library works as it does on `java`.

use std::path::Path;
use std::process::Command;

use crate::project::{Project, succeed};

/// A project whose `app.jar` has the class and its library, which is also in the folder `classes`.
fn project_with(class: &str) -> Project {
    let (project, sources) = (Project::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/executables/jni"));
    let library = class.to_lowercase();
    succeed(project.tool("javac").args(["-d", "classes"]).arg(sources.join(format!("{class}.java"))));
    // Rust links with `cc`, so whoever runs the tests has it.
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-pthread", "-o"]).arg(project.path(&format!("classes/lib{library}.so")));
    for headers in ["include", "include/linux"] {
        cc.arg("-I").arg(project.jdk.home().join(headers));
    }
    succeed(cc.arg(sources.join(format!("{library}.c"))));
    succeed(project.tool("jar").args(["-c", "-f", "app.jar", "-e", class, "-C", "classes", "."]));
    project
}

#[test]
fn a_library_can_use_every_part_of_jni() {
    let project = project_with("Natives");
    let expected = succeed(&mut project.java());
    assert_eq!(succeed(&mut project.goblet(&["run", "-Xint", "-jar", "app.jar"])), expected);
    succeed(&mut project.build(&["-jar", "app.jar"]));
    assert_eq!(succeed(&mut project.app()), expected);
}

#[test]
fn the_vm_does_its_duties_to_a_library() {
    let project = project_with("Duties");
    let libraries = project.path("classes");
    let expected = succeed(project.java().arg(&libraries));
    for mode in [&["-Xint"][..], &["-Xcomp", "-XX:CompileOnly=Duties"]] {
        let mut run = project.goblet(&[&["run"], mode, &["-jar", "app.jar"]].concat());
        assert_eq!(succeed(run.arg(&libraries).arg("with upcalls")), expected, "{mode:?}");
    }
}
