//! How a thread passes between Java and C.
//!
//! C code runs in native state, within an [`Excursion`], which has what JNI keeps for it. The thread points to its
//! innermost one. A stub's call gets its excursion only when C first uses JNI. A thread that C started gets one by
//! attaching, and keeps it until it detaches.
#![expect(unsafe_code, reason = "C code stands between an excursion and its callbacks")]

use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use abi::ThreadLocal;
use target::host::c_abi::DefaultFloatModes;
use vm::excursion::{self, CALLBACK_STACK, NONE, UNUSED};
use vm::thread::Thread;
use vm::{Class, Env, Handle, Isolate, Link, Persistent, Result};

/// One stay of a thread in C code.
pub(crate) struct Excursion {
    /// Where its local references begin. No type can say how long C holds those, so here handles have `'static`.
    mark: usize,
    /// The class on whose behalf the C code runs.
    pub(crate) class: Option<Link<Class>>,
    /// The exception that JNI holds pending. Kept out of the thread, so that the runtime never runs with one.
    pub(crate) exception: Option<Persistent>,
    /// The frames that `PushLocalFrame` has covered, each with the handle mark of that call and its `spare_locals`.
    pub(crate) local_frames: Vec<(usize, Vec<Handle<'static>>)>,
    /// Local references of the newest frame that C has deleted, to be used again.
    pub(crate) spare_locals: Vec<Handle<'static>>,
}

impl Excursion {
    fn new(env: &Env, class: Option<Link<Class>>) -> Self {
        let mark = env.thread().handles().mark();
        Self { mark, class, exception: None, local_frames: Vec::new(), spare_locals: Vec::new() }
    }

    /// Makes it the innermost, until a caller of [`Self::take`] frees it.
    fn lend(self, env: &Env) {
        replace_innermost(env, Box::into_raw(Box::new(self)).expose_provenance() as u64);
    }

    /// # Safety
    /// [`Self::lend`] has made `innermost`, which is not used again.
    unsafe fn take(innermost: u64) -> Box<Self> {
        // SAFETY: by the contract.
        unsafe { Box::from_raw(ptr::with_exposed_provenance_mut(innermost as usize)) }
    }

    fn throw_pending(&self, env: &Env) -> Result<()> {
        self.exception.as_ref().and_then(|exception| exception.get(env)).map_or(Ok(()), |it| Err(env.throw_object(it)))
    }
}

fn innermost(env: &Env) -> u64 {
    env.thread().word(ThreadLocal::Excursion).load(Relaxed)
}

fn replace_innermost(env: &Env, excursion: u64) -> u64 {
    let outer = innermost(env);
    env.thread().word(ThreadLocal::Excursion).store(excursion, Relaxed);
    outer
}

/// The calling thread, if Java has called C on it or if it has attached.
#[inline]
pub(crate) fn attached() -> Option<Env<'static>> {
    // SAFETY: each other `Env` of the thread is lent to the C code, which cannot detach while it is in a callback.
    unsafe { Env::of_current_thread() }.filter(|env| innermost(env) != NONE)
}

pub(crate) fn is_attached(isolate: &Isolate) -> bool {
    attached().is_some_and(|env| ptr::eq(env.isolate(), isolate))
}

/// Runs C code that may call back, and throws the exception that it leaves pending.
pub(crate) fn run_c<T>(env: &mut Env, class: Option<Link<Class>>, code: impl FnOnce() -> T) -> Result<T> {
    env.check_stack_for(CALLBACK_STACK)?;
    excursion::prepare(env.thread());
    let mut excursion = Excursion::new(env, class);
    let outer = replace_innermost(env, (&raw mut excursion).expose_provenance() as u64);
    let result = env.blocking(code);
    replace_innermost(env, outer);
    excursion.throw_pending(env).map(|()| result)
}

/// Frees the excursion of a stub's call with its local references. It throws the exception that C has left pending, and
/// otherwise reads the result before that.
pub(crate) fn end_excursion<T>(env: &mut Env, excursion: u64, result: impl FnOnce(&mut Env) -> T) -> Result<T> {
    if excursion == UNUSED {
        return Ok(env.scope(result));
    }
    // SAFETY: in a stub's call only `in_excursion` replaces that value.
    let excursion = unsafe { Excursion::take(excursion) };
    let outcome = excursion.throw_pending(env).map(|()| result(env));
    // SAFETY: JNI forbids C to keep a local reference.
    unsafe { env.thread().handles().release(excursion.mark) };
    outcome
}

#[inline]
fn in_excursion<T>(body: impl FnOnce(&mut Env<'static>, &mut Excursion) -> T) -> T {
    #[cold]
    fn begin(env: &Env) {
        let native = env.thread().activations().next().expect("a stub has called C").method;
        let is_downcall = native.flags.has(vm::meta::MethodFlags::LINKER);
        Excursion::new(env, (!is_downcall).then_some(native.holder)).lend(env);
    }
    let Some(mut env) = attached() else {
        vm::fatal("a native library called Java on a thread that it has not attached")
    };
    if innermost(&env) == UNUSED {
        begin(&env);
    }
    // SAFETY: an excursion outlives the C code in it, which only gets here one call at a time. Java code that `body`
    // calls makes excursions of its own.
    let excursion = unsafe { &mut *ptr::with_exposed_provenance_mut(innermost(&env) as usize) };
    body(&mut env, excursion)
}

/// The current excursion, for work that stays in native state.
pub(crate) fn with_excursion<T>(body: impl FnOnce(&mut Excursion) -> T) -> T {
    in_excursion(|_, excursion| body(excursion))
}

/// Comes back from C onto the heap, for as long as `body` runs.
#[inline]
fn return_to_heap<T>(env: &mut Env<'static>, body: impl FnOnce(&mut Env<'static>) -> T) -> T {
    let excursion = replace_innermost(env, NONE);
    env.thread().leave_native();
    let modes = DefaultFloatModes::enter();
    let result = body(env);
    drop(modes);
    env.thread().enter_native();
    replace_innermost(env, excursion);
    result
}

/// The same for a function of JNI.
#[inline]
pub(crate) fn call_back<T>(body: impl FnOnce(&mut Env<'static>, &mut Excursion) -> T) -> T {
    in_excursion(|env, excursion| return_to_heap(env, |env| body(env, excursion)))
}

/// Runs `body` on the heap of `thread`, from C code that any isolate or none has called.
///
/// # Safety
/// `thread` is the calling OS thread's, and is in native state.
#[inline]
pub unsafe fn call_in<T>(thread: &'static Thread, body: impl FnOnce(&mut Env) -> T) -> T {
    // SAFETY: by the contract.
    unsafe { thread.visit(|env| return_to_heap(env, |env| env.scope(body))) }
}

/// Takes a thread that has attached, and has no Java frames, to C. Returns its innermost excursion while it is there.
pub(super) fn begin_attachment(env: &Env) -> u64 {
    env.thread().enter_native();
    Excursion::new(env, None).lend(env);
    innermost(env)
}

/// Undoes that, and throws what JNI holds pending.
///
/// # Safety
/// The excursion of the attachment is the innermost.
pub(super) unsafe fn end_attachment(env: &Env) -> Result<()> {
    // SAFETY: by the contract.
    let excursion = unsafe { Excursion::take(replace_innermost(env, NONE)) };
    env.thread().leave_native();
    excursion.throw_pending(env)
}

/// Turns the bits that C left in a register into those of a Java value. C says nothing of those beyond the type's size.
#[inline]
pub fn from_c(kind: vm::Kind, bits: u64) -> u64 {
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
