//! `goblet run` starts from a cached image of the JDK, which holds nothing of the run that made it.

use std::fs;
use std::path::PathBuf;

use crate::process::REPORT;
use crate::project::{Project, outcome};

fn images(project: &Project) -> Vec<PathBuf> {
    let folders = fs::read_dir(project.path("cache/goblet")).unwrap().map(|folder| folder.unwrap().path());
    let files = folders.flat_map(|folder| fs::read_dir(folder).unwrap()).map(|file| file.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|extension| extension == "image")).collect()
}

#[test]
fn a_later_run_has_its_own_process_and_class_path() {
    let project = Project::with_main(REPORT);
    assert_eq!(outcome(&mut project.run(&["-jar", "../app.jar"])), outcome(&mut project.java()));
    let made = images(&project);
    assert_eq!(made.len(), 1);

    let elsewhere = |command: &mut std::process::Command| {
        outcome(
            command.current_dir(project.path("classes")).env_remove("LANG").env("JAVA_TOOL_OPTIONS", "-Dcolour=teal"),
        )
    };
    let expected = elsewhere(&mut project.java());
    assert_eq!(elsewhere(&mut project.run(&["Main"])), expected);
    assert_eq!(images(&project), made);

    // Without a cache that can be written, the VM boots.
    assert_eq!(elsewhere(project.run(&["Main"]).env("XDG_CACHE_HOME", project.path("app.jar"))), expected);
}
