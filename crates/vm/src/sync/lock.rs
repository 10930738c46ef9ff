//! Takes and releases monitors. The lock is two bits in the header and the owner's lock stack; threads that wait are in
//! `queue.rs`.

use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use abi::object::{CONTENDED, LOCK_REENTERED, LOCKED};

use super::Status;
use super::queue::{Line, Queue, Sleeper, queue};
use crate::bindings::virtual_thread;
use crate::isolate::thread::Event;
use crate::listener::Wait;
use crate::{Component, Env, Handle, Persistent, Result};

/// Most critical sections are shorter than a trip through the kernel.
const SPINS: usize = 200;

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

fn try_acquire(object: Handle) -> bool {
    let object = object.get();
    object.status().load(Relaxed) & LOCKED == 0 && object.status().fetch_or(LOCKED, Acquire) & LOCKED == 0
}

/// Takes the lock if it comes free soon.
pub(crate) fn spin_for(object: Handle) -> bool {
    (0..SPINS).any(|_| {
        std::hint::spin_loop();
        try_acquire(object)
    })
}

/// Makes the owner look into the queue when it releases the lock, and returns the queue, unless the lock is free.
pub(crate) fn contend<'a>(env: &Env, object: Handle<'a>) -> Option<Queue<'a>> {
    let waiters = queue(env, object);
    let while_locked = |status: u32| (status & LOCKED != 0).then_some(status | CONTENDED);
    object.get().status().fetch_update(Relaxed, Relaxed, while_locked).ok().map(|_| waiters)
}

/// Takes the lock once it is free.
pub(crate) fn acquire(env: &mut Env, object: Handle) -> Result<()> {
    if spin_for(object) {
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
    while !spin_for(object) {
        if let Some(mut waiters) = contend(env, object) {
            waiters.join(env, Sleeper::Platform(thread.shared()), Line::Entering);
            drop(waiters);
            while thread.is_queued() {
                env.wait_for(&thread.wakeup, None)?;
            }
        }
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
    let more = waiters.first(Line::Entering).is_some();
    target.status().fetch_and(if more { !LOCKED } else { !(LOCKED | CONTENDED) }, Release);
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
