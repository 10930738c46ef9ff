//! What an executable gives an attacker to work with.

#![expect(unsafe_code, reason = "restricts a child process")]

use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::project::{Project, succeed};

/// Has the JIT replace some of the image's code, if it may, and then lists its mappings.
const MAPS: &str = r#"
    static long step(long value) { return value * 31 + Long.toString(value).length(); }
    void main(String[] arguments) throws Exception {
        Path maps = Path.of("/proc/self/maps");
        long sum = 0;
        while (arguments.length > 0 && !Files.readString(maps).contains(" r-xs ") || sum == 0) {
            for (int round = 0; round < 3_000_000; round++) sum = step(sum) | 1;
        }
        IO.print(Files.readString(maps));
    }"#;

fn readelf(project: &Project, option: &str) -> String {
    succeed(Command::new("readelf").args([option, "-W"]).arg(project.path("app")))
}

/// As systemd's `MemoryDenyWriteExecute` does.
fn without_new_executable_memory(command: &mut Command) -> &mut Command {
    let refuse = || {
        // SAFETY: it takes only integers.
        let failed =
            unsafe { libc::prctl(libc::PR_SET_MDWE, libc::PR_MDWE_REFUSE_EXEC_GAIN as u64, 0u64, 0u64, 0u64) } != 0;
        if failed { Err(std::io::Error::other("this test needs Linux 6.3")) } else { Ok(()) }
    };
    // SAFETY: the closure makes one system call.
    unsafe { command.pre_exec(refuse) }
}

#[test]
fn no_page_is_writable_and_executable() {
    let project = Project::with_main(MAPS);
    for options in [&[][..], &["--closed-world"], &["--pie"]] {
        succeed(project.build(options).args(["-jar", "app.jar"]));
        assert!(!readelf(&project, "--segments").contains("RWE"));
        let runs = [
            succeed(project.app().arg("compile")),
            succeed(without_new_executable_memory(project.app().arg("compile"))),
            succeed(without_new_executable_memory(project.app().env("GOBLET_OPTS", "-Xint"))),
        ];
        assert!(runs.iter().all(|maps| maps.contains("[stack]") && !maps.contains(" rwx")), "{runs:?}");
        let places = runs.map(|maps| maps.lines().find(|line| line.ends_with("/app")).unwrap().to_owned());
        assert_eq!(places[0] != places[1], options == ["--pie"], "{places:?}");
    }
}

#[test]
fn each_executable_has_a_build_identifier_of_its_own() {
    let project = Project::with_main(MAPS);
    let identifier = |option| {
        succeed(&mut project.build(&["-Xint", option, "-jar", "app.jar"]));
        assert!(readelf(&project, "--segments").contains("NOTE"));
        readelf(&project, "--notes").split_once("Build ID: ").unwrap().1.lines().next().unwrap().to_owned()
    };
    assert_eq!(identifier("-Da=1"), identifier("-Da=1"));
    assert_ne!(identifier("-Da=1"), identifier("-Da=2"));
}
