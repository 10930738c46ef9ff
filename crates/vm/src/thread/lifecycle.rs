//! Starts and ends threads.
#![expect(unsafe_code, reason = "`eetop` holds a thread's address")]

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use abi::ThreadLocal::{CarrierThread, CurrentThread};

use super::{Status, Thread, set_status};
use crate::bindings::{thread, thread_holder};
use crate::isolate::thread::membership::{enter, join, leave};
use crate::isolate::thread::{ThreadList, threads};
use crate::{Env, Global, Handle, Isolate, Result, isolate, monitor};

/// The stack below the limit of Java frames, for the runtime and for native libraries.
const RUNTIME_STACK: usize = 512 << 10;
/// The least stack that Java frames get, whatever was asked for.
const MIN_STACK: usize = 128 << 10;

/// Runs `body` on a stack that has room for `java_stack` bytes of Java frames: this one if it is large enough.
pub fn with_stack<T: Send>(java_stack: usize, body: impl FnOnce() -> T + Send) -> T {
    let needed = java_stack.max(MIN_STACK) + RUNTIME_STACK;
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_STACK, &mut limit) };
    // Arguments and the environment may take a quarter of the first stack.
    if needed as u64 <= limit.rlim_cur / 4 * 3 {
        return body();
    }
    std::thread::scope(|scope| match std::thread::Builder::new().stack_size(needed).spawn_scoped(scope, body) {
        Ok(thread) => thread.join().expect("panics abort"),
        Err(error) => crate::fatal(&format!("cannot make a stack of {needed} bytes: {error}; lower -Xss")),
    })
}

/// An OS thread with room for `java_stack` bytes of Java frames.
pub fn os_thread(java_stack: usize) -> std::thread::Builder {
    std::thread::Builder::new().stack_size(java_stack.max(MIN_STACK).saturating_add(RUNTIME_STACK))
}

/// Makes the calling OS thread a thread of the isolate that it has entered. Its Java frames may take `java_stack` bytes
/// below the caller's.
pub fn attach(java_stack: usize, daemon: bool) -> Env<'static> {
    attach_with_limit(crate::isolate(), limit_for(java_stack), daemon)
}

pub(crate) fn attach_main(isolate: &'static Isolate) -> Env<'static> {
    match isolate.config.is_guest {
        true => attach_foreign(isolate, false),
        false => attach_with_limit(isolate, limit_for(isolate.config.stack_size), false),
    }
}

/// Like [`attach`], for a thread that a library has started, with a stack of any size. Java frames may fill it.
pub fn attach_foreign(isolate: &'static Isolate, daemon: bool) -> Env<'static> {
    let limit = stack_bounds().map(|stack| stack.start + RUNTIME_STACK.min(stack.len() / 2));
    attach_with_limit(isolate, limit.unwrap_or_else(|| limit_for(MIN_STACK)), daemon)
}

fn attach_with_limit(isolate: &'static Isolate, limit: usize, daemon: bool) -> Env<'static> {
    // Compiled code relies on these signals. Libraries block all in their threads, and the threads of Java inherit
    // that.
    // SAFETY: an all-zero set is empty, and the last call only reads it.
    unsafe {
        let mut faults = std::mem::zeroed();
        libc::sigaddset(&mut faults, libc::SIGSEGV);
        libc::sigaddset(&mut faults, libc::SIGBUS);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &faults, std::ptr::null_mut());
    }
    join(isolate, limit, daemon)
}

fn limit_for(java_stack: usize) -> usize {
    std::ptr::from_ref(&java_stack).addr() - java_stack.max(MIN_STACK)
}

fn stack_bounds() -> Option<Range<usize>> {
    first_stack().or_else(pthread_stack)
}

/// The stack that the process started on, if this is on it. For that one, the C library would read `/proc/self/maps`.
fn first_stack() -> Option<Range<usize>> {
    /// The kernel leaves at least this much below a stack that has no limit.
    const LARGEST: usize = 128 << 20;
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_STACK, &mut limit) };
    // SAFETY: it takes only an integer. The name of the executable is the topmost thing on that stack.
    let top = unsafe { libc::getauxval(libc::AT_EXECFN) } as usize + libc::PATH_MAX as usize;
    let stack = top.saturating_sub(LARGEST.min(limit.rlim_cur as usize))..top;
    Some(stack).filter(|stack| stack.contains(&(&raw const limit).addr()))
}

fn pthread_stack() -> Option<Range<usize>> {
    let mut attributes = std::mem::MaybeUninit::uninit();
    let (mut lowest, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only once they are initialized.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    Some(lowest.addr()..lowest.addr() + size)
}

/// Undoes [`attach`].
pub fn detach(env: Env) {
    super::alarm::cancel_for(env.thread());
    // Its `java.lang.Thread` is still bound if `finish` has not run.
    leave(env, |env| _ = env.carrier_thread().inspect(|&object| thread::EETOP.set(object, 0)));
}

fn bind(thread: &Thread, object: Handle) {
    thread.set_reference(CurrentThread, object.get().bits());
    thread.set_reference(CarrierThread, object.get().bits());
    thread::EETOP.set(object, std::ptr::from_ref(thread).expose_provenance() as i64);
}

/// Makes `object` the `java.lang.Thread` of the current thread.
pub fn set_thread_object(env: &Env, object: Handle) {
    bind(env.thread(), object);
    threads().set_live(env.thread(), true);
}

/// The same while the constructor of `object` runs. Other threads do not see it yet.
pub fn set_unfinished_thread_object(env: &Env, object: Handle) {
    bind(env.thread(), object);
}

/// The VM thread of a platform thread that is alive.
pub fn find(env: &Env, object: Handle) -> Option<Arc<Thread>> {
    let _list = threads();
    let address = thread::EETOP.get(env, object) as usize;
    // SAFETY: a thread clears `eetop` under the lock, before it leaves the list.
    (address > DEFERRED as usize).then(|| unsafe { &*std::ptr::with_exposed_provenance::<Thread>(address) }.shared())
}

/// The `eetop` of a thread that counts as alive, but starts only with the executable.
const DEFERRED: i64 = 1;

/// `Thread.start0`. A `stack_size` of zero asks for the default. A build only notes the thread, in
/// [`Global::DeferredThreads`].
pub fn start(env: &mut Env, object: Handle, stack_size: usize) -> Result<()> {
    set_status(env, object, Status::Runnable);
    if isolate().config.building {
        let list = env.new_objects(&[Some(object), Global::DeferredThreads.get(env)])?;
        Global::DeferredThreads.set(env, Some(list));
        thread::EETOP.set(object, DEFERRED);
        return Ok(());
    }
    let java_stack = if stack_size == 0 { isolate().config.stack_size } else { stack_size };
    let thread =
        Thread::new(thread::HOLDER.get(env, object).is_some_and(|holder| thread_holder::DAEMON.get(env, holder)), true);
    bind(&thread, object);
    {
        let mut threads = threads();
        threads.add(thread.clone());
        threads.set_live(&thread, true);
    }
    env.isolate().listeners.each(|listener| listener.thread_starting(env, &thread));
    let child = thread.clone();
    if env.isolate().spawn(os_thread(java_stack), move || run(enter(&child, limit_for(java_stack)))).is_err() {
        let mut threads = threads();
        thread::EETOP.set(object, 0);
        threads.all.retain(|other| !Arc::ptr_eq(other, &thread));
        threads.set_live(&thread, false);
        drop(threads);
        set_status(env, object, Status::New);
        let message = "unable to create native thread: possibly out of memory or process/resource limits reached";
        return Err(env.throw("java/lang/OutOfMemoryError", message));
    }
    Ok(())
}

/// Starts the threads that the build noted, unless they run. They only wait for the collector's findings, so an
/// executable needs them no sooner than its first collection, or its first look at the list of threads.
pub fn start_deferred(env: &mut Env) {
    if !isolate().resumed || env.has_exception() || env.isolate().threads.has_started_deferred.swap(true, Relaxed) {
        return;
    }
    env.scope(|env| {
        let nodes = std::iter::successors(Global::DeferredThreads.get(env), |&node| env.element(node, 1));
        let deferred: Vec<Handle> = nodes.filter_map(|node| env.element(node, 0)).collect();
        for &thread in deferred.iter().rev() {
            if let Err(throw) = start(env, thread, 0) {
                env.catch(throw);
                eprintln!(
                    "warning: cannot start the thread \"{}\": the process is at a limit",
                    env.thread_name(thread)
                );
            }
        }
    });
}

fn run(mut env: Env) {
    let object = env.current_thread().expect("the parent set it");
    env.isolate().listeners.each(|listener| listener.thread_started(&mut env));
    let outcome = thread::RUN.call(&mut env, object, &[]);
    finish(&mut env, outcome.map(drop));
    detach(env);
}

/// Gives an exception to the current thread's handler of uncaught ones.
pub fn report_uncaught(env: &mut Env, exception: Handle) {
    if let Some(object) = env.current_thread()
        && let Err(throw) = thread::DISPATCH_UNCAUGHT_EXCEPTION.call(env, object, &[exception.into()])
        && let second = env.catch(throw)
        && !env.isolate().is_terminating()
    {
        let (class, name) = (second.class(), env.thread_name(object));
        eprintln!("\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\"");
    }
}

/// Ends the current `java.lang.Thread`: reports an uncaught exception, and wakes those who join it.
pub fn finish(env: &mut Env, outcome: Result<()>) {
    let uncaught = outcome.err().map(|throw| env.catch(throw));
    let Some(object) = env.current_thread() else { return };
    uncaught.inspect(|&exception| report_uncaught(env, exception));
    _ = thread::EXIT.call(env, object, &[]).map_err(|throw| env.catch(throw));
    env.isolate().listeners.each(|listener| listener.thread_ending(env));
    let is_locked = monitor::enter(env, object).map_err(|termination| env.catch(termination)).is_ok();
    set_status(env, object, Status::Terminated);
    {
        let mut threads = threads();
        thread::EETOP.set(object, 0);
        threads.set_live(env.thread(), false);
    }
    if is_locked {
        monitor::notify(env, object, true).and_then(|()| monitor::exit(env, object)).expect("the monitor is held");
    }
}

/// Blocks until the current thread is the only one that is not a daemon, or the isolate is being torn down.
pub fn wait_for_non_daemons(env: &mut Env) {
    let (this, isolate) = (env.thread(), env.isolate());
    env.blocking(|| {
        let keeps_alive = |thread: &Arc<Thread>| !thread.daemon && !std::ptr::eq(&**thread, this);
        let must_wait = |threads: &mut ThreadList| !isolate.is_terminating() && threads.all.iter().any(keeps_alive);
        drop(isolate.threads.ended.wait_while(threads(), must_wait));
    });
}
