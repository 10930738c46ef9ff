//! What the options ask for when the heap or the metadata is full, in `java`'s order and with its words.

use std::io::{Write, stdout};
use std::process::Command;
use std::sync::Mutex;

use vm::Env;

use crate::lang::system::exit;
use crate::options::{options, with_process_id};

#[derive(Default)]
struct HasRunOut(Mutex<bool>);

impl vm::Component for HasRunOut {}

/// `space` is the message of the error. Only the first error leads to anything.
pub(super) fn when_full(env: &mut Env, space: &str) {
    let HasRunOut(has_run_out) = env.isolate().state();
    // The next thread to get here might end the process, so it waits until the dump is whole and the commands have run.
    let mut has_run_out = env.blocking(|| has_run_out.lock().unwrap());
    if std::mem::replace(&mut *has_run_out, true) {
        return;
    }
    crate::os::heap_dump::dump_full_heap(env, space);
    env.blocking(|| run_commands(space));
    if options().switch("CrashOnOutOfMemoryError") == Some(true) {
        _ = writeln!(stdout(), "Aborting due to java.lang.OutOfMemoryError: {space}");
        let hint = "`-XX:+CrashOnOutOfMemoryError` asks for this. Give the program more memory, or look for a leak";
        vm::crash::on_request(&format!("OutOfMemory encountered: {space}"), hint)
    }
    if options().exit_when_full {
        _ = writeln!(stdout(), "Terminating due to java.lang.OutOfMemoryError: {space}");
        exit(env, 3)
    }
}

/// The option can be repeated, and semicolons separate its commands.
fn run_commands(space: &str) {
    let script = options().values("OnOutOfMemoryError").collect::<Vec<_>>().join("\n");
    if script.is_empty() {
        return;
    }
    _ = writeln!(stdout(), "#\n# java.lang.OutOfMemoryError: {space}\n# -XX:OnOutOfMemoryError=\"{script}\"");
    for command in script.split([';', '\n']).map(str::trim).filter(|command| !command.is_empty()).map(with_process_id) {
        _ = writeln!(stdout(), "#   Executing /bin/sh -c \"{command}\"...");
        if let Err(error) = Command::new("/bin/sh").args(["-c", &command]).status() {
            eprintln!("warning: cannot run `{command}`: {error}");
        }
    }
}
