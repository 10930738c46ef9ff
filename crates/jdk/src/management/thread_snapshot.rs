//! `jdk.internal.vm.ThreadSnapshot`, behind `HotSpotDiagnosticMXBean.dumpThreads`. It covers virtual threads too.

use abi::ThreadLocal::CurrentThread;
use vm::bindings::{self, enum_constant, stack_trace_element, thread_lock, thread_snapshot, virtual_thread};
use vm::stack_dump::StackDump;
use vm::thread::{self, Status, stop_the_world};
use vm::{Env, Handle, Natives, Result, natives};

use crate::lang::throwable::new_stack_trace;
use crate::reflect::new_array_of;

type Object<'s> = Option<Handle<'s>>;

const CLASS: &str = "jdk/internal/vm/ThreadSnapshot";
const VIRTUAL_THREAD: &str = "java/lang/VirtualThread";

pub(super) const NATIVES: Natives =
    natives!(CLASS, [("create", "(Ljava/lang/Thread;)Ljdk/internal/vm/ThreadSnapshot;", create),]);

/// By the ordinal of `Thread.State`. A thread that is not alive has no snapshot.
const STATUSES: [Option<Status>; 6] =
    [None, Some(Status::Runnable), Some(Status::Blocked), Some(Status::Waiting), Some(Status::TimedWaiting), None];

/// The library's `BlockerLockType`.
enum Blocker {
    Parked,
    Entering,
    Waiting,
}

/// With the monitor that the thread waits for or in. A virtual thread that has yet to run has none.
fn stack_of<'s>(env: &mut Env<'s>, object: Handle) -> Option<(StackDump<'s>, Object<'s>)> {
    stop_the_world(env, |env, threads| {
        if !virtual_thread::CLASS.is(object.class()) {
            let thread = thread::find(env, object)?;
            return Some((StackDump::of_carrier(env, &thread, usize::MAX), thread.blocked_on(env)));
        }
        StackDump::of_frozen(env, virtual_thread::CONT.get(env, object)?).or_else(|| {
            let carrier = threads.iter().find(|thread| thread.reference(CurrentThread) == object.get().bits())?;
            Some((StackDump::of_mounted(env, carrier), carrier.blocked_on(env)))
        })
    })
}

fn create<'s>(env: &mut Env<'s>, thread: Handle) -> Result<Object<'s>> {
    let (stack, monitor) = stack_of(env, thread).unwrap_or_default();
    let name = bindings::thread::GET_NAME.call(env, thread, &[])?.object();
    let state = bindings::thread::THREAD_STATE.call(env, thread, &[])?.object().expect("every thread has one");
    let Some(status) = STATUSES[enum_constant::ORDINAL.get(env, state) as usize] else { return Ok(None) };

    let snapshot = thread_snapshot::NEW.construct(env, &[])?;
    thread_snapshot::NAME.set(snapshot, name);
    thread_snapshot::THREAD_STATUS.set(snapshot, status as i32);
    let trace = new_stack_trace(env, &stack.frames)?;
    // Decides which loaders and versions the elements print. The library does that itself for its other traces.
    stack_trace_element::OF.call(env, &[trace.into()])?;
    thread_snapshot::STACK_TRACE.set(snapshot, trace);
    let component = thread_lock::CLASS.load(env)?;
    let locks = new_array_of(env, component, &stack.monitors, |env, held| {
        let lock = thread_lock::NEW.construct(env, &[])?;
        thread_lock::DEPTH.set(lock, held.depth.map_or(-1, |depth| depth as i32));
        thread_lock::OBJ.set(lock, held.object);
        Ok(lock)
    })?;
    thread_snapshot::LOCKS.set(snapshot, locks);
    if thread.class().name == VIRTUAL_THREAD {
        thread_snapshot::CARRIER_THREAD.set(snapshot, virtual_thread::CARRIER_THREAD.get(env, thread));
    }
    let (kind, blocker) = match monitor {
        None => (Blocker::Parked, bindings::thread::PARK_BLOCKER.get(env, thread)),
        monitor if matches!(status, Status::Blocked) => (Blocker::Entering, monitor),
        monitor => (Blocker::Waiting, monitor),
    };
    thread_snapshot::BLOCKER_TYPE_ORDINAL.set(snapshot, kind as i32);
    thread_snapshot::BLOCKER_OBJECT.set(snapshot, blocker);
    Ok(Some(snapshot))
}
