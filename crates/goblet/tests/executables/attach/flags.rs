//! `-Xlog`, and the options for a full heap.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use super::assert_contains;
use crate::project::{Project, fail, succeed};

pub(super) fn log_collections(project: &Project) {
    project.write(
        "run/options",
        "-XX:+UseG1GC '-Xlog:gc*,safepoint:file=logs/gc-%p.log:time,tags:filecount=2,filesize=2k'",
    );
    let start = |options| {
        let mut command = project.app();
        command.arg("collects").env("GOBLET_OPTS", options);
        command
    };
    assert_contains(&fail(&mut start("-XX:VMOptionsFile=options")), &["cannot open the log file `logs/gc-%p.log`"]);
    assert_contains(&fail(&mut start("-Xlog:gc=loud")), &["`loud` is not a level"]);

    fs::create_dir(project.path("run/logs")).unwrap();
    let output = start("-XX:VMOptionsFile=options -Xloggc:plain.log -Xlog:gc+init:stderr:none").output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "ready\n");
    assert!(output.stderr.starts_with(b"CPUs: "), "{}", String::from_utf8_lossy(&output.stderr));
    let files: Vec<_> = fs::read_dir(project.path("run/logs")).unwrap().map(|file| file.unwrap().path()).collect();
    assert_eq!(files.len(), 3, "{files:?}");
    let newest: String = files.iter().map(|file| fs::read_to_string(file).unwrap()).collect();
    let lines =
        ["+0000][gc,start ] GC(39) Pause Full (System.gc())\n", "GC(39) Old: ", "GC(39) User=", "At safepoint: "];
    assert_contains(&newest, &lines);
    assert!(!newest.contains("GC(0)"));
    let plain = fs::read_to_string(project.path("run/plain.log")).unwrap();
    assert_eq!(plain.matches("s][info][gc] GC(").count(), 40, "{plain}");
}

pub(super) fn act_on_a_full_heap(project: &Project) {
    let options = "-Xmx16m '-XX:OnOutOfMemoryError=echo once >> noted; kill -0 %p && echo alive >> noted'";
    assert_contains(&succeed(project.app().arg("fills").env("GOBLET_OPTS", options)), &["#   Executing /bin/sh -c"]);
    assert_eq!(fs::read_to_string(project.path("run/noted")).unwrap(), "once\nalive\n");

    let mut without_core = project.in_run_folder("/bin/sh");
    without_core.args(["-c", "ulimit -c 0 && exec ../app fills"]);
    let output =
        without_core.env("GOBLET_OPTS", "-Xmx16m -XX:+CrashOnOutOfMemoryError -XX:ErrorFile=%%crash").output().unwrap();
    assert_eq!(output.status.signal(), Some(libc::SIGABRT));
    assert_eq!(output.stdout, b"ready\nAborting due to java.lang.OutOfMemoryError: Java heap space\n");
    let report = fs::read_to_string(project.path("run/%crash")).unwrap();
    assert_eq!(report.as_bytes(), output.stderr);
    assert_contains(&report, &["cause: OutOfMemory encountered: Java heap space", "\tat Service.main("]);
}
