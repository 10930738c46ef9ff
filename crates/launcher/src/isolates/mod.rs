//! Starts further isolates from the program's image, for C and for `org.graalvm.nativeimage.Isolates`.
//!
//! C and Java hold an isolate and a thread by their addresses, and answer for not using one that has ended.

#![expect(unsafe_code, reason = "takes isolates and threads by their addresses")]

pub mod c_api;
mod entry_points;

use std::ptr;
use std::sync::OnceLock;

use classpath::{Error, Result};
use jdk::attachment::{self, Stay, Verdict};
use target::host::c_abi::with_default_float_modes;
use vm::thread::Thread;
use vm::{Env, Handle, Isolate, Natives, natives};

pub use self::entry_points::enter;
use crate::map::Mapped;
use crate::program::{Program, damaged, no_memory, resume};
use crate::settings::VmOptions;

/// What a VM that runs a program has besides the class library.
pub const EXTENSIONS: vm::Extensions = vm::Extensions {
    tiering: Some(&jit::Jit),
    transformer: Some(&tools::Tools),
    jdk_natives: tools::NATIVES,
    natives: &[truffle::NATIVES, jdk::NATIVE_IMAGE_NATIVES, NATIVES, entry_points::NATIVES],
    opened_classes: truffle::OPENED_CLASSES,
};

static PROGRAM: OnceLock<Result<(Program, Kind)>> = OnceLock::new();

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Executable,
    Library,
}

/// Lets an executable make isolates.
pub(crate) fn allow(program: Program) {
    PROGRAM.get_or_init(|| Ok((program, Kind::Executable)));
}

fn are_allowed() -> bool {
    PROGRAM.get().is_some()
}

/// A library does nothing until its first call comes here.
fn opened() -> Result<&'static (Program, Kind)> {
    let open = || {
        let image = Mapped::own().ok_or_else(damaged)?;
        image.iter().for_each(|image| jdk::sys::process::become_library(image.file.into()));
        vm::crash::report_panics(crate::RUNTIME_MARK);
        let program = Program::open(image)?;
        jdk::sys::embedded::inherit(program.open_files);
        Ok((program, Kind::Library))
    };
    PROGRAM.get_or_init(open).as_ref().map_err(Error::clone)
}

fn program() -> Result<&'static Program> {
    opened().map(|(program, _)| program)
}

/// What an isolate is asked to be.
#[derive(Default)]
struct Request {
    /// Options of `java`.
    options: Vec<String>,
    /// The most bytes for its heap, unless it is zero.
    reserved_size: u64,
}

/// Makes an isolate whose main thread is the calling one. Returns that, and the program's main method.
fn create(request: Request, stay: Stay) -> Result<(&'static Thread, jdk::Main)> {
    let (program, kind) = opened()?;
    let is_library = *kind == Kind::Library;
    let VmOptions { jdk: mut options, compiler } = program.settings.options_of_guest(request.options, is_library)?;
    if tools::watches_from_start(&options) && is_library {
        let cause = "an agent or a debugger must see the JDK boot, and an isolate starts from the image";
        return Err(Error::new("cannot start", cause, "leave the option out"));
    }
    let limit = Some(request.reserved_size).filter(|&size| size != 0);
    options.max_heap = options.max_heap.into_iter().chain(limit).min();
    let range = heap::AddressRange::reserve_as_guest(options.max_heap).map_err(no_memory)?;
    let (layout, main) = program.image.move_into_range(&range, &mut options.heap, &compiler).map_err(no_memory)?;
    let (main, config) = (main.ok_or_else(damaged)?, jdk::configure(options, program.classes()?, EXTENSIONS));
    with_default_float_modes(|| {
        let mut env = resume(range, config, layout)?;
        jit::start(&env, compiler);
        // Those that an executable's build names belong to its first isolate.
        if is_library {
            tools::start(&mut env);
        }
        Ok((attachment::release(env, stay), main))
    })
}

fn address<T>(target: Option<&T>) -> usize {
    target.map_or(0, |target| ptr::from_ref(target).expose_provenance())
}

/// # Safety
/// `address` is zero, or that of an isolate or a thread which has not ended.
unsafe fn at<T>(address: usize) -> Option<&'static T> {
    // SAFETY: by the contract.
    unsafe { ptr::with_exposed_provenance::<T>(address).as_ref() }
}

/// As GraalVM does, this waits for the other threads that have asked to be attached.
fn tear_down(thread: usize) -> Verdict {
    attachment::tear_down(ptr::with_exposed_provenance(thread), Some(Stay::Asked), |_| ())
}

const NATIVES: &[Natives] = &[natives!(
    "goblet/nativeimage/c/Vm",
    [
        ("attach", "(J)J", |env: &mut Env, it| in_isolate(env, it, |isolate| attachment::attach(isolate, Stay::Asked))),
        ("createIsolate", "([Ljava/lang/String;J)J", create_for_java),
        ("currentThread", "()J", |env: &mut Env| jdk::refuse_in_build(env)
            .map(|()| address(Some(env.thread())) as i64)),
        ("detach", "(J)V", |env: &mut Env, it| end(env, it, |it| attachment::detach(ptr::with_exposed_provenance(it)))),
        ("isolateOf", "(J)J", isolate_of),
        ("tearDown", "(J)V", |env: &mut Env, thread| end(env, thread, tear_down)),
        ("threadIn", "(J)J", |env: &mut Env, isolate| in_isolate(env, isolate, Isolate::own_thread)),
    ]
)];

const FAILURE: &str = "java/lang/IllegalStateException";

fn create_for_java(env: &mut Env, options: Handle, reserved_size: i64) -> vm::Result<i64> {
    jdk::refuse_in_build(env)?;
    if !are_allowed() {
        return Err(env.throw(FAILURE, "only an executable or a library can make isolates; use `goblet build`"));
    }
    let options = (0..options.length()).filter_map(|index| Some(env.string(env.element(options, index)?))).collect();
    let created = env.blocking(|| create(Request { options, reserved_size: reserved_size as u64 }, Stay::Asked));
    created.map(|(thread, _)| address(Some(thread)) as i64).map_err(|error| env.throw(FAILURE, error))
}

fn in_isolate(env: &mut Env, isolate: i64, find: fn(&'static Isolate) -> Option<&'static Thread>) -> i64 {
    // SAFETY: see the module.
    env.blocking(|| address(unsafe { at(isolate as usize) }.and_then(find)) as i64)
}

fn isolate_of(_: &mut Env, thread: i64) -> i64 {
    // SAFETY: see the module.
    address(unsafe { at::<Thread>(thread as usize) }.map(|thread| thread.isolate)) as i64
}

fn end(env: &mut Env, thread: i64, how: fn(usize) -> Verdict) -> vm::Result<()> {
    env.blocking(|| how(thread as usize)).map_err(|refusal| env.throw(FAILURE, refusal))
}
