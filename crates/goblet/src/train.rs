//! Gathers the profiles for a build: from files, and by running the program.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use builder::{BuildOptions, Program};
use classpath::Error;
use jit::Training;
use launcher::argfile;

/// The status after SIGTERM, which is how a server is told that its training is over.
const TERMINATED: i32 = 128 + 15;

/// `runs` has the program's arguments for each run, written as in an argument file.
pub(crate) fn gather(options: &BuildOptions, files: &[PathBuf], runs: &[String]) -> classpath::Result<Training> {
    let mut training = Training::default();
    for file in files {
        let hint = "record one by running the program with -XX:RecordProfile=FILE";
        let unreadable = |error| Error::new(format!("cannot read the profile `{}`", file.display()), error, hint);
        let bytes = std::fs::read(file).map_err(|error| unreadable(error.to_string()))?;
        if !training.add(&String::from_utf8_lossy(&bytes)) {
            eprintln!("warning: `{}` is not a profile of this goblet, and is passed over; {hint}", file.display());
        }
    }
    for arguments in runs {
        let failed = |cause: String| {
            let hint = "try the same arguments with `goblet run`";
            Error::new(format!("cannot train with the arguments `{arguments}`"), cause, hint)
        };
        let profile = record(options, arguments).map_err(failed)?;
        if !training.add(&profile) {
            return Err(failed("the run left no profile".to_owned()));
        }
    }
    Ok(training)
}

fn record(options: &BuildOptions, arguments: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    let profile = folder.path().join("profile");
    let mut run = command(options, &profile)?;
    let status = run.args(argfile::split(arguments.as_bytes())).stdout(Stdio::null()).status();
    match status.map_err(|error| error.to_string())? {
        status if status.success() || status.code() == Some(TERMINATED) => {
            std::fs::read_to_string(profile).map_err(|error| error.to_string())
        }
        status => Err(format!("the program ended with {status}")),
    }
}

/// The program waits for each compilation, so that the counts do not depend on the machine's speed.
fn command(options: &BuildOptions, profile: &Path) -> Result<Command, String> {
    let mut record = OsString::from("-XX:RecordProfile=");
    record.push(profile);
    let mut command = Command::new(std::env::current_exe().map_err(|error| error.to_string())?);
    command.args(["run", "--jdk"]).arg(options.host_jdk.home()).args(&options.vm_options);
    command.args(["-Xmixed", "-Xbatch"]).arg(record);
    let mut class_path = options.class_path.clone();
    if !options.replaced_jars.is_empty() {
        let opened = options.open_class_path().map_err(|error| error.cause)?;
        class_path = opened.entries().iter().map(|entry| entry.source.path().to_owned()).collect();
    }
    for (option, paths) in [("-cp", &class_path), ("-p", &options.module_path)] {
        if !paths.is_empty() {
            command.arg(option).arg(std::env::join_paths(paths).map_err(|error| error.to_string())?);
        }
    }
    match &options.program {
        Program::Jar(path) => command.arg("-jar").arg(path),
        Program::Module(name) => command.arg("-m").arg(name),
        Program::Class(name) => command.arg(name),
    };
    Ok(command)
}
