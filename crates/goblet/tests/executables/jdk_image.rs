//! `goblet run` starts from a cached image of the JDK, which holds nothing of the run that made it.

use std::fs;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use crate::process::REPORT;
use crate::project::{HELLO, Project, outcome, succeed};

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

#[test]
fn a_damaged_image_is_made_again() {
    let project = Project::with_main(HELLO);
    let run = || assert_eq!(succeed(&mut project.run(&["-jar", "../app.jar"])), "Hello, world\n");
    run();
    let [image] = &images(&project)[..] else { panic!("one run makes one image") };
    let whole = fs::read(image).unwrap();

    // Neither the size nor the time of modification gives it away.
    let file = fs::File::options().write(true).open(image).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    file.write_all_at(&[!whole[whole.len() / 2]], whole.len() as u64 / 2).unwrap();
    file.set_modified(modified).unwrap();
    run();
    assert!(fs::read(image).unwrap() == whole);
}
