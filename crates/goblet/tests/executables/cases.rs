//! The programs in `cases/` give the same output as executables as on `java`.

use std::fs;
use std::path::Path;

use crate::project::{Project, outcome, succeed};

fn check(name: &str) {
    let (project, cases) = (Project::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/executables/cases"));
    succeed(project.tool("javac").args(["-d", "classes"]).arg(cases.join(format!("{name}.java"))));
    let mut jar = project.tool("jar");
    jar.args(["-c", "-f", "app.jar", "-e", name]);
    let resources = cases.join(format!("{name}.res"));
    let manifest = resources.join("META-INF/MANIFEST.MF");
    if manifest.exists() {
        jar.arg("-m").arg(manifest);
    }
    if resources.exists() {
        jar.arg("-C").arg(resources).arg(".");
    }
    succeed(jar.args(["-C", "classes", "."]));

    let expected = outcome(&mut project.java());
    assert!(!expected.stdout.is_empty());
    succeed(&mut project.build(&["-jar", "app.jar"]));
    fs::remove_file(project.path("app.jar")).unwrap();
    fs::remove_dir_all(project.path("classes")).unwrap();
    assert_eq!(outcome(&mut project.app()), expected);
}

macro_rules! cases {
    ($($test:ident: $name:literal,)*) => {
        $(#[test] fn $test() { check($name) })*
    };
}

cases! {
    computed_names: "ComputedNames",
    exhaustion_caught: "ExhaustionCaught",
    foreign_calls: "ForeignCalls",
    hook_order: "HookOrder",
    isolated_loader: "IsolatedLoader",
    jar_directory: "JarDirectory",
    loopback_https: "LoopbackHttps",
    proxy_order: "ProxyOrder",
    region_bundles: "RegionBundles",
    startup_state: "StartupState",
    thread_beans: "ThreadBeans",
    zone_ids: "ZoneIds",
}
