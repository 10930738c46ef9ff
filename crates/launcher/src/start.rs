//! Runs the program of a built executable.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};

use classpath::{Error, JImage, Result};

use crate::isolates::{self, EXTENSIONS};
use crate::java_command::boot_failure;
use crate::map::Mapped;
use crate::program::{Program, damaged, no_memory, resume};
use crate::second_vm;
use crate::settings::{State, VmOptions};

/// Makes sure of the standard streams, and has panics reported as crashes. Then, if this executable holds a program,
/// runs it with the process's command `line` and never returns.
pub fn start(line: impl FnOnce() -> Vec<OsString>) {
    if let Err(error) = jdk::sys::fill_standard_streams() {
        let cause = format!("a standard stream is closed, and nothing can take its place: {error}");
        vm::fatal(&Error::new("cannot start", cause, "redirect it to `/dev/null` instead").to_string())
    }
    vm::crash::report_panics(crate::RUNTIME_MARK);
    let Some(image) = Mapped::own() else { return };
    let mut words = line().into_iter();
    let name = words.next().unwrap_or_default();
    let Err(error) = Program::open(image).and_then(|program| run(program, &name, words.collect()));
    vm::fatal(&error.to_string())
}

fn run(mut program: Program, name: &OsStr, mut arguments: Vec<OsString>) -> Result<Infallible> {
    let classes = program.classes()?;
    if program.image.has_debug_info() {
        program.image.make_way_for_range().map_err(no_memory)?;
    }
    if program.image.is_shared {
        isolates::allow(program.clone());
    }
    let Program { image, settings, archive, open_files } = program;
    if jdk::sys::second_vm::is_named_by(name) {
        return second_vm::run(archive, classes, arguments, boot_and_run);
    }
    let VmOptions { jdk: mut options, mut compiler } = settings.options_at_start(&mut arguments)?;
    if settings.state == State::WithAgent || tools::watches_from_start(&options) {
        match settings.state {
            State::Ordinary | State::WithAgent => {
                settings.limit_modules(&mut options);
                second_vm::keep_folder_rules(&mut options);
                return boot_and_run(options, compiler, classes, &settings.entry, &arguments);
            }
            State::Hosted => {}
            State::Closed => {
                let (cause, hint) = ("this executable was built with `--closed-world`", "build it without that option");
                return Err(Error::new("cannot start an agent or a debugger", cause, hint));
            }
        }
    }
    jdk::sys::embedded::inherit(open_files);
    // The JIT would replace the code that has the breakpoints, with code that the debugger knows nothing of.
    if image.has_debug_info() && is_traced() {
        compiler.mode = jit::Mode::Interpreted;
    }
    let base = image.has_debug_info().then_some(image_format::elf::RANGE_BASE as usize);
    let range = heap::AddressRange::reserve_at(base, options.max_heap).map_err(no_memory)?;
    let (layout, main) = image.move_into_range(&range, &mut options.heap, &compiler).map_err(no_memory)?;
    let main = main.ok_or_else(damaged)?;
    vm::thread::with_stack(options.stack_size, || {
        let mut env = resume(range, jdk::configure(options, classes, EXTENSIONS), layout)?;
        prepare(&mut env, compiler);
        jdk::run_main(&mut env, main, &arguments)
    })
}

/// Runs a program with no image, as `java` does.
pub fn boot_and_run(
    options: jdk::Options,
    compiler: jit::Settings,
    classes: JImage,
    entry: &jdk::Entry,
    arguments: &[OsString],
) -> Result<Infallible> {
    let Err(error) = jdk::run(options, classes, EXTENSIONS, entry, arguments, |env| prepare(env, compiler));
    Err(boot_failure(&error))
}

/// Whether a debugger is attached to this process.
fn is_traced() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().filter_map(|line| line.strip_prefix("TracerPid:")).any(|tracer| tracer.trim() != "0")
}

/// Turns compilation on, and starts the tools that the options name.
pub(crate) fn prepare(env: &mut vm::Env, settings: jit::Settings) {
    // A profile is written at exit, which a signal would bypass without the dispatcher.
    if settings.record_profile.is_some() {
        jdk::start_signal_dispatcher();
    }
    jit::start(env, settings);
    tools::start(env);
}
