//! Runs the program of a built executable.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};

use classpath::{Archive, Error, JImage, Result};
use image_format::MODULES_FILE;
use target::{Processor, Target};

use crate::java_command::boot_failure;
use crate::map::Mapped;
use crate::second_vm;
use crate::settings::{Settings, State, VmOptions};

/// Makes sure of the standard streams, and has panics reported as crashes. Then, if this executable holds a program,
/// runs it with the process's arguments and never returns.
pub fn start() {
    if let Err(error) = jdk::sys::fill_standard_streams() {
        let cause = format!("a standard stream is closed, and nothing can take its place: {error}");
        vm::fatal(&Error::new("cannot start", cause, "redirect it to `/dev/null` instead").to_string())
    }
    vm::crash::report_panics(crate::RUNTIME_MARK);
    let Some(image) = Mapped::own() else { return };
    let cut_short = |_| Error::new("cannot start", "this executable is truncated: its file is cut short", GET_IT_AGAIN);
    let mut words = std::env::args_os();
    let name = words.next().unwrap_or_default();
    let Err(error) = image.map_err(cut_short).and_then(|image| run(image, &name, words.collect()));
    vm::fatal(&error.to_string())
}

const GET_IT_AGAIN: &str = "download or build it again";

fn damaged() -> Error {
    Error::new("cannot start", "this executable is damaged", GET_IT_AGAIN)
}

pub(crate) fn no_memory(error: impl ToString) -> Error {
    Error::new("cannot start", error.to_string(), "allow the process more memory, or ask for less with `-Xmx`")
}

fn run(mut image: Mapped, name: &OsStr, mut arguments: Vec<OsString>) -> Result<Infallible> {
    if !image.target().runs_here() {
        let (Processor { name, extensions, .. }, oldest) = (image.target().processor(), Target::HOST.processor().name);
        let cause = format!("this executable is for {name}, and this processor lacks {extensions}");
        return Err(Error::new("cannot start", cause, format!("build it again with `-march={oldest}`")));
    }
    let mut words = image.words();
    let open_files = words.next().ok_or_else(damaged)?;
    let mut settings = Settings::from_words(words).ok_or_else(damaged)?;
    settings.install();
    let archive = jdk::sys::embedded::mount(Archive::new(image.archive()).ok_or_else(damaged)?);
    let classes = JImage::embedded(archive.file(MODULES_FILE).ok_or_else(damaged)?);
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
    if image.has_debug_info() {
        image.make_way_for_range().map_err(no_memory)?;
        // The JIT would replace the code that has the breakpoints, with code that the debugger knows nothing of.
        if is_traced() {
            compiler.mode = jit::Mode::Interpreted;
        }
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

/// What a VM that runs a program has besides the class library.
pub const EXTENSIONS: vm::Extensions = vm::Extensions {
    tiering: Some(&jit::Jit),
    transformer: Some(&tools::Tools),
    jdk_natives: tools::NATIVES,
    natives: truffle::NATIVES,
    opened_classes: truffle::OPENED_CLASSES,
};

/// Turns compilation on, and starts the tools that the options name.
pub(crate) fn prepare(env: &mut vm::Env, settings: jit::Settings) {
    // A profile is written at exit, which a signal would bypass without the dispatcher.
    if settings.record_profile.is_some() {
        jdk::start_signal_dispatcher();
    }
    jit::start(env, settings);
    tools::start(env);
}

pub(crate) fn resume(
    range: heap::AddressRange,
    config: vm::Config,
    layout: vm::ImageLayout,
) -> Result<vm::Env<'static>> {
    let mut env = vm::resume(range, config, layout);
    match jdk::resume::resume(&mut env) {
        Ok(()) => Ok(env),
        Err(throw) => {
            let hint = "check the working directory, the locale and the VM options";
            Err(Error::new("cannot start", env.describe(env.catch(throw)), hint))
        }
    }
}
