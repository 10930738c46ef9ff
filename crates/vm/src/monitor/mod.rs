//! Monitors as Java sees them: `monitorenter` and `monitorexit`, `wait` and `notify`. `sync/lock.rs` has the lock
//! itself.

mod unmounted;
mod unstructured;

use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::{Duration, Instant};

use abi::object::{CONTENDED, LOCK_REENTERED, LOCKED};

use crate::continuation::Suspension;
use crate::listener::Wait;
use crate::sync::lock::{acquire, block_for, enter_by, release, try_exit};
use crate::sync::queue::{Line, Sleeper, queue};
use crate::sync::{Status, is_interrupted, take_interrupt};
use crate::{Env, Handle, Result};

pub use crate::sync::lock::{enter, holds_lock};
pub use unmounted::take_woken;
pub(crate) use unstructured::LOCK_UNSTRUCTURED;
pub use unstructured::{enter_unstructured, exit_all, exit_unstructured};

pub(crate) const ILLEGAL_STATE: &str = "java/lang/IllegalMonitorStateException";

/// Like [`enter`], for the call that generated code makes. A virtual thread may unmount in it.
pub(crate) fn enter_from_java(env: &mut Env, object: Handle) -> Result<()> {
    enter_by(env, object, |env| unmounted::acquire_or_unmount(env, object, Suspension::MonitorEnter))
}

pub fn exit(env: &mut Env, object: Handle) -> Result<()> {
    if try_exit(env, object) { Ok(()) } else { Err(not_owner(env)) }
}

/// Exits a monitor that is among the newest `count` entries of the lock stack.
pub(crate) fn exit_among_newest(env: &mut Env, object: Handle, count: usize) -> Result<()> {
    let is_held = env.thread().locks().iter().rev().take(count).any(|&entry| entry as u32 == object.get().bits());
    if is_held { exit(env, object) } else { Err(not_owner(env)) }
}

/// Exits the monitors of the newest `count` entries of the lock stack.
pub fn exit_newest(env: &mut Env, count: usize) {
    for _ in 0..count {
        let newest = env.thread().locks().last().and_then(|&entry| env.nullable(entry as u32));
        exit(env, newest.expect("an entry")).expect("the monitor is held");
    }
}

/// Takes the monitors that compiled code has elided. `monitors` are those of a frame, oldest first, each with whether
/// it was elided. The others are the newest entries of the lock stack. No other thread can know an elided one's object.
pub fn relock(env: &Env, monitors: &[(Handle, bool)]) {
    let thread = env.thread();
    thread.drop_locks(monitors.iter().filter(|(_, is_elided)| !is_elided).count());
    for &(object, _) in monitors {
        let reentered = if holds_lock(env, object) { LOCK_REENTERED } else { 0 };
        object.get().status().fetch_or(LOCKED, Acquire);
        thread.push_lock(u64::from(object.get().bits()) | reentered);
    }
}

fn not_owner(env: &mut Env) -> crate::Throw {
    env.throw(ILLEGAL_STATE, "current thread is not owner")
}

/// `Object.wait`. The thread's lock stack stays as it is, since nothing runs on it until the lock is back.
pub fn wait(env: &mut Env, object: Handle, timeout: Option<Duration>) -> Result<()> {
    if let Some(result) = unmounted::wait(env, object, timeout) {
        return result;
    }
    if !holds_lock(env, object) {
        return Err(not_owner(env));
    }
    let thread = env.thread();
    if is_interrupted(env) {
        thread.waited.count_one();
        return finish_wait(env, false);
    }
    let since = env.begin_wait();
    thread.blocked_on.store(object.get().bits(), Relaxed);
    thread.show(env, if timeout.is_some() { Status::TimedWaiting } else { Status::Waiting });
    queue(env, object).join(env, Sleeper::Platform(thread.shared()), Line::Waiting);
    release(env, object);
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    while thread.is_queued() && !is_interrupted(env) && env.wait_for(&thread.wakeup, deadline)? {}
    let mut waiters = queue(env, object);
    let notified = !thread.is_queued() || waiters.leave(env, thread.ticket.load(Relaxed)).1 == Line::Entering;
    drop(waiters);
    if notified {
        block_for(env, object)?;
    } else {
        thread.show(env, Status::Runnable);
        acquire(env, object)?;
    }
    env.report_wait(Wait::InMonitor { object, timeout, timed_out: !notified && !is_interrupted(env) }, since);
    finish_wait(env, notified)
}

fn finish_wait(env: &mut Env, notified: bool) -> Result<()> {
    // A thread that was both notified and interrupted returns, so that the notification is not lost (JLS 17.2.4).
    if !notified && take_interrupt(env) { Err(env.throw_bare("java/lang/InterruptedException")) } else { Ok(()) }
}

/// `Object.notify` and `notifyAll`. The waiters move to the queue for the lock, and are blocked until it is free.
pub fn notify(env: &mut Env, object: Handle, all: bool) -> Result<()> {
    if !holds_lock(env, object) {
        return Err(not_owner(env));
    }
    // Whoever waits has given the object a hash.
    if object.get().status().load(Relaxed) >> abi::object::HASH_SHIFT != 0 {
        let mut waiters = queue(env, object);
        let show = |env: &mut Env, sleeper: &Sleeper| match sleeper {
            Sleeper::Platform(thread) => {
                env.isolate().listeners.each(|listener| listener.waking(env, thread, true));
                thread.show(env, Status::Blocked);
            }
            Sleeper::Unmounted { thread, .. } => unmounted::notify(env, thread),
        };
        while env.scope(|env| waiters.notify(env, show)) {
            object.get().status().fetch_or(CONTENDED, Relaxed);
            if !all {
                break;
            }
        }
    }
    Ok(())
}
