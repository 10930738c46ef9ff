//! `java.lang.Thread`.
#![expect(unsafe_code, reason = "the identifier counter is an array element, and names go to the kernel")]

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use abi::ThreadLocal::{CurrentThread, ScopedValueCache};
use vm::bindings::{self, thread_holder};
use vm::frame::Activation;
use vm::meta::MethodFlags;
use vm::thread::{self, Thread};
use vm::{Env, Global, Handle, Known, Natives, Result, monitor, natives, nothing};

use super::throwable::new_stack_trace;

pub(crate) const NATIVES: Natives = natives!(
    "java/lang/Thread",
    [
        ("clearInterruptEvent", "()V", nothing),
        ("currentCarrierThread", "()Ljava/lang/Thread;", |env: &mut Env<'s>| env.carrier_thread()),
        ("currentThread", "()Ljava/lang/Thread;", |env: &mut Env<'s>| env.current_thread()),
        ("dumpThreads", "([Ljava/lang/Thread;)[[Ljava/lang/StackTraceElement;", dump_threads),
        ("ensureMaterializedForStackWalk", "(Ljava/lang/Object;)V", nothing),
        ("getStackTrace0", "()Ljava/lang/Object;", stack_trace),
        ("getThreads", "()[Ljava/lang/Thread;", get_threads),
        ("holdsLock", "(Ljava/lang/Object;)Z", |env: &mut Env, object| monitor::holds_lock(env, object)),
        ("interrupt0", "()V", |env: &mut Env, this| thread::interrupt(env, this)),
        ("registerNatives", "()V", nothing),
        ("scopedValueCache", "()[Ljava/lang/Object;", scoped_value_cache),
        ("setCurrentThread", "(Ljava/lang/Thread;)V", set_current_thread),
        ("setNativeName", "(Ljava/lang/String;)V", set_native_name),
        // Linux lets only the superuser raise a priority, so `java` leaves them alone too.
        ("setPriority0", "(I)V", nothing),
        ("setScopedValueCache", "([Ljava/lang/Object;)V", |env: &mut Env, cache| env
            .set_local(ScopedValueCache, cache)),
        ("sleepNanos0", "(J)V", sleep),
        ("start0", "()V", start),
        ("yield0", "()V", |env: &mut Env| env.blocking(std::thread::yield_now)),
    ]
);

/// The library counts at an address outside the heap, which an image could not keep. This counts in the heap.
pub(crate) const IDENTIFIERS: Natives = natives!(
    "java/lang/Thread$ThreadIdentifiers",
    [("<clinit>", "()V", start_identifiers), ("next", "()J", next_identifier),]
);

/// The identifier that the library gives the main thread.
const PRIMORDIAL_TID: i64 = 3;

fn start_identifiers(env: &mut Env) -> Result<()> {
    let counter = env.new_primitive_array(&[PRIMORDIAL_TID + 1])?;
    Global::ThreadIdentifiers.set(env, Some(counter));
    Ok(())
}

fn next_identifier(env: &mut Env) -> i64 {
    let counter = Global::ThreadIdentifiers.get(env).expect("the class is initialized");
    // SAFETY: the array holds one `long`, and nothing here reaches a safepoint.
    unsafe { AtomicI64::from_ptr(counter.data().cast()) }.fetch_add(1, Ordering::Relaxed)
}

fn start(env: &mut Env, this: Handle) -> Result<()> {
    crate::process::signal::start_dispatcher();
    let stack_size =
        bindings::thread::HOLDER.get(env, this).map_or(0, |holder| thread_holder::STACK_SIZE.get(env, holder));
    thread::start(env, this, usize::try_from(stack_size).unwrap_or(0))
}

fn sleep(env: &mut Env, nanos: i64) -> Result<()> {
    let Ok(nanos) = u64::try_from(nanos) else {
        return Err(env.throw("java/lang/IllegalArgumentException", "nanosecond timeout value out of range"));
    };
    crate::process::signal::start_dispatcher();
    thread::sleep(env, Duration::from_nanos(nanos))
}

fn scoped_value_cache<'s>(env: &mut Env<'s>) -> Option<Handle<'s>> {
    env.nullable(env.thread().reference(ScopedValueCache))
}

fn set_current_thread(env: &mut Env, _carrier: Handle, thread: Handle) {
    env.set_local(CurrentThread, Some(thread));
}

/// The library calls this for the current thread only.
fn set_native_name(env: &mut Env, this: Handle, name: Handle) {
    // The first thread's name is the name of the process.
    if Global::MainThread.get(env) != Some(this) {
        let name: Vec<u8> = env.string(name).bytes().chain([0]).collect();
        // SAFETY: the name is terminated, and the kernel copies as much of it as fits.
        unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
    }
}

fn get_threads<'s>(env: &mut Env<'s>) -> Result<Handle<'s>> {
    thread::start_deferred(env);
    let alive: Vec<Handle> = thread::all_threads().iter().filter_map(|thread| thread.live_object(env)).collect();
    env.new_object_array(Known::Thread.class(), &alive)
}

/// The visible frames of each of `objects` that is alive and on an OS thread, all taken at one moment.
fn stacks(env: &mut Env, objects: &[Handle]) -> Vec<Option<Vec<Activation>>> {
    thread::stop_the_world(env, |env, threads| {
        let stack = |&object: &Handle| {
            // The library asks again for a virtual thread that is on its way on or off the carrier.
            let carries =
                |it: &&Arc<Thread>| it.reference(CurrentThread) == object.get().bits() && it.runs_virtual_thread();
            let all: Box<dyn Iterator<Item = Activation>> = match thread::find(env, object) {
                Some(thread) => Box::new(thread.carrier_activations()),
                None if bindings::thread::HOLDER.get(env, object).is_none() => {
                    Box::new(threads.iter().find(carries)?.activations())
                }
                None => return None,
            };
            let visible = all.filter(|frame| !frame.method.flags.has(MethodFlags::HIDDEN));
            let frames: Vec<_> = visible.take(vm::backtrace::MAX_DEPTH).collect();
            // The frames may return before they are read, and their classes must stay loaded.
            frames.iter().for_each(|frame| _ = env.mirror(frame.method.holder));
            Some(frames)
        };
        objects.iter().map(stack).collect()
    })
}

fn stack_trace<'s>(env: &mut Env<'s>, this: Handle) -> Result<Option<Handle<'s>>> {
    stacks(env, &[this]).remove(0).map(|frames| new_stack_trace(env, &frames)).transpose()
}

fn dump_threads<'s>(env: &mut Env<'s>, threads: Handle) -> Result<Handle<'s>> {
    let objects: Vec<Handle> = (0..threads.length()).filter_map(|index| env.element(threads, index)).collect();
    let traces = stacks(env, &objects).into_iter().map(|frames| new_stack_trace(env, &frames.unwrap_or_default()));
    let traces = traces.collect::<Result<Vec<_>>>()?;
    let trace_class = env.boot_class("[Ljava/lang/StackTraceElement;")?;
    env.new_object_array(trace_class, &traces)
}
