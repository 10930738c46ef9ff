//! How a thread passes between Java and C.
//!
//! C code runs in native state, within an [`Excursion`]. When it calls back, the thread finds its innermost excursion,
//! and through that its `Env`. A thread that C started gets an excursion by attaching, and keeps it until it detaches.
#![expect(unsafe_code, reason = "C code stands between an excursion and its callbacks")]

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;

use target::host::c_abi::with_default_float_modes;
use vm::{Class, Env, Global, Handle, Isolate, Link, Persistent, Result, monitor, thread};

use crate::process::adopt_into;

/// C code is entered only with this much left for Java frames. An upcall can throw nothing, so the stack must overflow
/// in the downcall before it, where the program can catch that.
const CALLBACK_STACK: usize = 16 << 10;

/// One stay of a thread in C code.
pub(crate) struct Excursion {
    /// Its scope outlasts the excursion. No type can say so of what C holds, so here handles have `'static`.
    env: *mut Env<'static>,
    /// Whether the thread has no Java frames below, because it attached.
    is_attachment: bool,
    /// The class on whose behalf the C code runs.
    pub(crate) class: Option<Link<Class>>,
    /// The exception that JNI holds pending. Kept out of the thread, so that the runtime never runs with one.
    pub(crate) exception: Option<Persistent>,
    /// The frames that `PushLocalFrame` has covered, each with the handle mark of that call and its `spare_locals`.
    pub(crate) local_frames: Vec<(usize, Vec<Handle<'static>>)>,
    /// Local references of the newest frame that C has deleted, to be used again.
    pub(crate) spare_locals: Vec<Handle<'static>>,
}

thread_local! {
    static CURRENT: Cell<*mut Excursion> = const { Cell::new(ptr::null_mut()) };
}

impl Excursion {
    fn new(env: *mut Env<'static>, class: Option<Link<Class>>, is_attachment: bool) -> Self {
        Self { env, is_attachment, class, exception: None, local_frames: Vec::new(), spare_locals: Vec::new() }
    }
}

/// Runs C code that may call back, and throws the exception that it leaves pending.
pub(crate) fn run_c<T>(env: &mut Env, class: Option<Link<Class>>, code: impl FnOnce() -> T) -> Result<T> {
    env.check_stack_for(CALLBACK_STACK)?;
    vm::crash::prepare_for_native_code();
    let thread = env.thread();
    let mut excursion = Excursion::new(ptr::from_mut(env).cast(), class, false);
    let outer = CURRENT.replace(&mut excursion);
    thread.enter_native();
    let result = code();
    thread.leave_native();
    CURRENT.set(outer);
    match excursion.exception.and_then(|exception| exception.get(env)) {
        Some(exception) => Err(env.throw_object(exception)),
        None => Ok(result),
    }
}

pub(crate) fn is_attached(isolate: &Isolate) -> bool {
    !CURRENT.get().is_null() && ptr::eq(vm::isolate(), isolate)
}

/// The current excursion, for work that stays in native state.
pub(crate) fn with_excursion<T>(body: impl FnOnce(&mut Excursion) -> T) -> T {
    // SAFETY: an excursion outlives the C code in it, which only gets here one call at a time. Java code that `body`
    // calls makes excursions of its own.
    match unsafe { CURRENT.get().as_mut() } {
        Some(excursion) => body(excursion),
        None => vm::fatal("a native library called Java on a thread that it has not attached"),
    }
}

/// Comes back from C onto the heap, for as long as `body` runs.
pub(crate) fn call_back<T>(body: impl FnOnce(&mut Env<'static>, &mut Excursion) -> T) -> T {
    with_excursion(|excursion| {
        // SAFETY: the `Env` is lent to the excursion for as long as that lasts.
        let env = unsafe { &mut *excursion.env };
        env.thread().leave_native();
        let result = with_default_float_modes(|| body(env, excursion));
        env.thread().enter_native();
        result
    })
}

/// Makes a thread that C started a Java thread, until [`detach`] or its end. Says whether that worked. It
/// does not for a thread that another isolate has.
pub(crate) fn attach(
    isolate: &'static Isolate,
    daemon: bool,
    name: Option<&str>,
    group: impl for<'s> FnOnce(&Env<'s>) -> Option<Handle<'s>>,
) -> bool {
    if !CURRENT.get().is_null() {
        return false;
    }
    let mut env = thread::attach_foreign(isolate, daemon);
    let adopt =
        |env: &mut Env| adopt_into(env, group(env).or_else(|| Global::MainThreadGroup.get(env)), name).map(drop);
    if with_default_float_modes(|| env.scope(adopt)).is_err() {
        thread::detach(env);
        return false;
    }
    env.thread().enter_native();
    CURRENT.set(Box::into_raw(Box::new(Excursion::new(Box::into_raw(Box::new(env)), None, true))));
    detach_at_exit(SPARED_ROUNDS);
    true
}

/// As a thread ends, the C library calls the destructors of its keys in up to four rounds. A library may use JNI in its
/// own, so the thread stays attached for the first ones.
const SPARED_ROUNDS: usize = 2;

fn detach_at_exit(spared_rounds: usize) {
    extern "C" fn destructor(value: *mut c_void) {
        match value.addr() - 1 {
            0 => _ = detach(),
            spared_rounds => detach_at_exit(spared_rounds - 1),
        }
    }
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    // SAFETY: the key is writable, and its value is only a number.
    unsafe {
        let mut key = 0;
        let key = KEY.get_or_init(|| (libc::pthread_key_create(&mut key, Some(destructor)) == 0).then_some(key));
        key.inspect(|&key| _ = libc::pthread_setspecific(key, ptr::without_provenance(spared_rounds + 1)));
    }
}

/// Releases the monitors that JNI has entered. Fails if the thread is not attached, or has Java frames.
pub(crate) fn detach() -> bool {
    if CURRENT.get().is_null() || !with_excursion(|excursion| excursion.is_attachment) {
        return false;
    }
    // SAFETY: `attach` made both boxes, and nothing refers to them any longer.
    let (excursion, mut env) = unsafe {
        let excursion = Box::from_raw(CURRENT.replace(ptr::null_mut()));
        let env = *Box::from_raw(excursion.env);
        (excursion, env)
    };
    env.thread().leave_native();
    monitor::exit_all(&mut env);
    let uncaught = excursion.exception.and_then(|exception| exception.get(&env));
    let outcome = uncaught.map_or(Ok(()), |exception| Err(env.throw_object(exception)));
    with_default_float_modes(|| thread::finish(&mut env, outcome));
    thread::detach(env);
    true
}

/// Turns the bits that C left in a register into those of a Java value. C says nothing of those beyond the type's size.
pub(crate) fn from_c(kind: vm::Kind, bits: u64) -> u64 {
    use vm::Kind::*;
    match kind {
        Void => 0,
        Boolean => (bits as u8 != 0).into(),
        Byte => (bits as i8 as u32).into(),
        Char => (bits as u16).into(),
        Short => (bits as i16 as u32).into(),
        Int | Float => (bits as u32).into(),
        Long | Double | Reference => bits,
    }
}

pub(crate) fn is_float(kind: vm::Kind) -> bool {
    matches!(kind, vm::Kind::Float | vm::Kind::Double)
}
