//! Lets a virtual thread leave its carrier while it waits for a monitor, or in one.
//!
//! The thread joins the monitor's queue and freezes. Whoever wakes it hands it to the library's unblocker thread. It
//! may also run again for no reason, so it always leaves the queue first, and then repeats the call that it was in.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI32, fence};
use std::time::Duration;

use super::{finish_wait, holds_lock};
use crate::bindings::virtual_thread;
use crate::continuation::{Freezer, Suspension};
use crate::sync::is_interrupted;
use crate::sync::lock::{Woken, acquire, contend, release, spin_for, try_acquire};
use crate::sync::queue::{Line, Sleeper, queue};
use crate::{Env, Handle, Persistent, Result, continuation};

/// The library's values of `state`.
const RUNNING: i32 = 2;
const BLOCKING: i32 = 12;
const BLOCKED: i32 = 13;
const WAITING: i32 = 15;
const WAIT: i32 = 16;
const TIMED_WAITING: i32 = 17;
const TIMED_WAIT: i32 = 18;

/// The virtual thread that runs here, and its continuation, unless it is on its way on or off the carrier.
fn running<'s>(env: &Env<'s>) -> Option<(Handle<'s>, Handle<'s>)> {
    let thread = env.current_thread().filter(|&thread| Some(thread) != env.carrier_thread())?;
    let own = continuation::current(env).filter(|&inner| virtual_thread::CONT.get(env, thread) == Some(inner))?;
    (virtual_thread::STATE.get(env, thread) == RUNNING).then_some((thread, own))
}

/// A thread that is pinned, or finds no room in the heap, waits on its carrier instead.
fn prepare<'s>(env: &mut Env<'s>, suspension: Suspension) -> Option<(Handle<'s>, Freezer<'s>)> {
    let (thread, continuation) = running(env)?;
    let freezer = Freezer::prepare(env, continuation, suspension).map_err(|throw| env.catch(throw));
    Some((thread, freezer.ok()?.ok()?))
}

fn sleeper(thread: Handle, object: Handle) -> Sleeper {
    Sleeper::Unmounted { thread: Persistent::new(thread), object: Persistent::new(object) }
}

/// Takes the lock and returns true, or freezes the thread until it may be free.
pub(super) fn acquire_or_unmount(env: &mut Env, object: Handle, suspension: Suspension) -> Result<bool> {
    if spin_for(env, object) {
        return Ok(true);
    }
    let Some((thread, freezer)) = prepare(env, suspension) else {
        acquire(env, object)?;
        return Ok(true);
    };
    loop {
        if let Some(mut waiters) = contend(env, object) {
            waiters.join(env, sleeper(thread, object), Line::Entering);
            drop(waiters);
            virtual_thread::STATE.set(thread, BLOCKING);
            freezer.freeze(env, object);
            return Ok(false);
        }
        if try_acquire(object) {
            return Ok(true);
        }
    }
}

/// Begins or goes on with `Object.wait`, unless the thread must do that on its carrier.
pub(super) fn wait(env: &mut Env, object: Handle, timeout: Option<Duration>) -> Option<Result<()>> {
    let (thread, _) = running(env)?;
    if virtual_thread::IS_IN_WAIT.get(env, thread) {
        let acquired = if try_acquire(object) { Ok(true) } else { acquire_or_unmount(env, object, Suspension::Wait) };
        if !matches!(acquired, Ok(true)) {
            return Some(acquired.map(drop));
        }
        let notified = virtual_thread::NOTIFIED.get(env, thread);
        virtual_thread::IS_IN_WAIT.set(thread, false);
        virtual_thread::NOTIFIED.set(thread, false);
        return Some(finish_wait(env, notified));
    }
    if !holds_lock(env, object) || is_interrupted(env) {
        return None;
    }
    let (_, freezer) = prepare(env, Suspension::Wait)?;
    virtual_thread::IS_IN_WAIT.set(thread, true);
    virtual_thread::TIMEOUT.set(thread, timeout.map_or(0, |timeout| timeout.as_millis() as i64));
    virtual_thread::STATE.set(thread, if timeout.is_some() { TIMED_WAITING } else { WAITING });
    queue(env, object).join(env, sleeper(thread, object), Line::Waiting);
    release(env, object);
    freezer.freeze(env, object);
    Some(Ok(()))
}

/// Shows a notified thread as blocked. One that is still leaving its carrier sees to that itself. The queue is locked.
#[expect(unsafe_code, reason = "the library changes the state atomically too")]
pub(super) fn notify(env: &mut Env, thread: &Persistent) {
    let thread = thread.get(env).expect("a strong root");
    virtual_thread::NOTIFIED.set(thread, true);
    fence(SeqCst);
    let address = thread.get().address().wrapping_add(virtual_thread::STATE.offset() as usize);
    // SAFETY: the field is an aligned `int`, and nothing here reaches a safepoint.
    let state = unsafe { AtomicI32::from_ptr(address.cast()) };
    let _ = state.fetch_update(SeqCst, Relaxed, |state| matches!(state, WAIT | TIMED_WAIT).then_some(BLOCKED));
}

/// `VirtualThread.takeVirtualThreadListToUnblock`, which only the unblocker calls.
pub fn take_woken<'s>(env: &mut Env<'s>) -> Result<Option<Handle<'s>>> {
    let Woken { threads, has_any } = env.isolate().state();
    env.wait_for(has_any, None)?;
    let woken = std::mem::take(&mut *threads.lock().unwrap());
    Ok(woken.iter().rev().filter_map(|thread| thread.get(env)).fold(None, |rest, thread| {
        if virtual_thread::ON_WAITING_LIST.get(env, thread) {
            return rest;
        }
        virtual_thread::ON_WAITING_LIST.set(thread, true);
        virtual_thread::NEXT.set(thread, rest);
        Some(thread)
    }))
}
