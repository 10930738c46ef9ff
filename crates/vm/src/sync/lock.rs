//! Takes and releases monitors. The lock is two bits in the header and the owner's lock stack; threads that wait are in
//! `queue.rs`.
//!
//! `CONTENDED` makes the owner wake a waiter when it releases the lock. A platform thread that is woken so is the
//! *successor*. The bit is clear until it has run, so that others lock and unlock at full speed meanwhile and wake
//! nobody else. The successor sets it again, whether it takes the lock or goes back to sleep. A virtual thread may not
//! get a carrier for long, so it is no successor.

use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use abi::object::{CONTENDED, LOCK_REENTERED, LOCKED};

use super::Status;
use super::queue::{Line, Queue, Sleeper, queue};
use crate::bindings::virtual_thread;
use crate::isolate::thread::Event;
use crate::listener::Wait;
use crate::{Component, Env, Handle, Persistent, Result};

/// Most critical sections are shorter than a trip through the kernel.
const SPIN_TIME: Duration = Duration::from_micros(12);
/// The least and the most time between a spinning thread's looks at the lock.
const BACKOFF: [Duration; 2] = [Duration::from_nanos(40), Duration::from_micros(5)];
/// About what it takes to pass a lock to another processor and back.
const ROUND_TRIP: Duration = Duration::from_nanos(500);

/// The virtual threads that have left a queue, for the library's unblocker thread.
#[derive(Default)]
pub(crate) struct Woken {
    pub(crate) threads: Mutex<Vec<Persistent>>,
    pub(crate) has_any: Event,
}

impl Component for Woken {}

pub fn holds_lock(env: &Env, object: Handle) -> bool {
    env.thread().locks().iter().rev().any(|&entry| entry as u32 == object.get().bits())
}

/// Like all that waits, it throws if the isolate is torn down meanwhile.
pub fn enter(env: &mut Env, object: Handle) -> Result<()> {
    enter_by(env, object, |env| acquire(env, object).map(|()| true))
}

/// Returns whether the thread held the monitor.
pub(crate) fn try_exit(env: &Env, object: Handle) -> bool {
    let entry = env.thread().remove_lock(object.get().bits());
    if entry.is_some_and(|entry| entry & LOCK_REENTERED == 0) {
        release(env, object);
    }
    entry.is_some()
}

/// `acquire` returns whether it has taken the lock.
pub(crate) fn enter_by(env: &mut Env, object: Handle, acquire: impl FnOnce(&mut Env) -> Result<bool>) -> Result<()> {
    let was_free = try_acquire(object);
    let reentered = !was_free && holds_lock(env, object);
    if was_free || reentered || acquire(env)? {
        env.thread().push_lock(u64::from(object.get().bits()) | if reentered { LOCK_REENTERED } else { 0 });
    }
    Ok(())
}

pub(crate) fn try_acquire(object: Handle) -> bool {
    let object = object.get();
    object.status().load(Relaxed) & LOCKED == 0 && object.status().fetch_or(LOCKED, Acquire) & LOCKED == 0
}

/// Takes a lock that was held a moment ago, if it comes free soon.
///
/// Each look takes the cache line from the owner. So a thread that collides again and again backs off exponentially,
/// and the threads then hold the lock in long turns.
pub(crate) fn spin_for(env: &Env, object: Handle) -> bool {
    let (start, [least, most], last_spin) = (Instant::now(), BACKOFF, &env.thread().last_spin);
    let backoff = match last_spin.get() {
        Some((end, backoff)) if start - end < 2 * backoff + ROUND_TRIP => most.min(2 * backoff),
        Some((_, backoff)) => least.max(backoff / 4),
        None => least,
    };
    let mut next_look = start + backoff;
    loop {
        std::hint::spin_loop();
        let now = Instant::now();
        if now >= next_look {
            let is_taken = try_acquire(object);
            if is_taken || now - start > SPIN_TIME {
                last_spin.set(Some((now, backoff)));
                return is_taken;
            }
            next_look = now + (backoff / 4).max((now - start) / 8);
        }
    }
}

/// Makes the owner look into the queue when it releases the lock, and returns the queue, unless the lock is free.
pub(crate) fn contend<'a>(env: &Env, object: Handle<'a>) -> Option<Queue<'a>> {
    let waiters = queue(env, object);
    let while_locked = |status: u32| (status & LOCKED != 0).then_some(status | CONTENDED);
    object.get().status().fetch_update(Relaxed, Relaxed, while_locked).ok().map(|_| waiters)
}

/// Takes the lock once it is free.
pub(crate) fn acquire(env: &mut Env, object: Handle) -> Result<()> {
    if spin_for(env, object) {
        env.thread().blocked_on.store(0, Relaxed);
        return Ok(());
    }
    env.scope(|env| {
        let since = env.begin_wait();
        env.thread().blocked_on.store(object.get().bits(), Relaxed);
        env.thread().show(env, Status::Blocked);
        block_for(env, object).map(|()| env.report_wait(Wait::Enter(object), since))
    })
}

/// The same, for a thread that shows as blocked on `object`.
pub(crate) fn block_for(env: &mut Env, object: Handle) -> Result<()> {
    let thread = env.thread();
    while !try_acquire(object) && !spin_for(env, object) {
        if let Some(mut waiters) = contend(env, object) {
            waiters.join(env, Sleeper::Platform(thread.shared()), Line::Entering);
            drop(waiters);
            while thread.is_queued() {
                env.wait_for(&thread.wakeup, None)?;
            }
        }
    }
    // The thread may have been the successor.
    if queue(env, object).first(Line::Entering).is_some() {
        object.get().status().fetch_or(CONTENDED, Relaxed);
    }
    thread.blocked_on.store(0, Relaxed);
    thread.show(env, Status::Runnable);
    Ok(())
}

pub(crate) fn release(env: &Env, object: Handle) {
    let target = object.get();
    let unless_contended = |status: u32| (status & CONTENDED == 0).then_some(status & !LOCKED);
    if target.status().fetch_update(Release, Relaxed, unless_contended).is_ok() {
        return;
    }
    let mut waiters = queue(env, object);
    let next = waiters.first(Line::Entering).map(|ticket| waiters.leave(env, ticket).0);
    let wakes_more = !matches!(next, Some(Sleeper::Platform(_))) && waiters.first(Line::Entering).is_some();
    target.status().fetch_and(if wakes_more { !LOCKED } else { !(LOCKED | CONTENDED) }, Release);
    match next {
        Some(Sleeper::Platform(thread)) => {
            drop(waiters);
            env.isolate().listeners.each(|listener| listener.waking(env, &thread, false));
            thread.wakeup.signal();
        }
        Some(Sleeper::Unmounted { thread, .. }) => wake(env, thread),
        None => {}
    }
}

/// Hands on a thread that was taken out of a queue, which is still locked.
fn wake(env: &Env, thread: Persistent) {
    let woken = env.isolate().state::<Woken>();
    woken.threads.lock().unwrap().push(thread);
    woken.has_any.signal();
}

/// Takes the current virtual thread out of the queue of `object`, if nobody else has.
pub(crate) fn withdraw(env: &mut Env, object: Handle) {
    let current = env.current_thread().expect("a virtual thread is mounted");
    let mut waiters = queue(env, object);
    if let ticket @ 1.. = virtual_thread::TICKET.get(env, current) {
        waiters.leave(env, ticket.cast_unsigned());
    }
}
