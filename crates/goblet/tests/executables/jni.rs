//! A native library that is unpacked from a jar works as it does on `java`.

use std::path::Path;
use std::process::Command;

use crate::project::{Project, succeed};

#[test]
fn a_library_can_use_every_part_of_jni() {
    let (project, sources) = (Project::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/executables/jni"));
    succeed(project.tool("javac").args(["-d", "classes"]).arg(sources.join("Natives.java")));
    // Rust links with `cc`, so whoever runs the tests has it.
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-pthread", "-o"]).arg(project.path("classes/libnatives.so"));
    for headers in ["include", "include/linux"] {
        cc.arg("-I").arg(project.jdk.home().join(headers));
    }
    succeed(cc.arg(sources.join("natives.c")));
    succeed(project.tool("jar").args(["-c", "-f", "app.jar", "-e", "Natives", "-C", "classes", "."]));

    let expected = succeed(&mut project.java());
    assert_eq!(succeed(&mut project.goblet(&["run", "-Xint", "-jar", "app.jar"])), expected);
    succeed(&mut project.build(&["-jar", "app.jar"]));
    assert_eq!(succeed(&mut project.app()), expected);
}
