//! Takes and releases monitors. The lock is two bits in the header and the owner's lock stack; threads that wait are in
//! a side table.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, MutexGuard};

use abi::object::{CONTENDED, LOCK_REENTERED, LOCKED};

use super::Status;
use crate::bindings::virtual_thread;
use crate::isolate::thread::{Event, Thread};
use crate::listener::Wait;
use crate::{Component, Env, Handle, Persistent, Result};

/// Most critical sections are shorter than a trip through the kernel.
const SPINS: usize = 200;

pub(crate) enum Sleeper {
    /// Its `blocked_on` names the object.
    Platform(Arc<Thread>),
    Unmounted {
        thread: Persistent,
        object: Persistent,
    },
}

pub(crate) struct Waiter {
    pub(crate) sleeper: Sleeper,
    /// Whether it is in `Object.wait` and was not notified, rather than waiting for the lock.
    pub(crate) in_wait: bool,
}

impl Waiter {
    pub(crate) fn is_for(&self, object: Handle, in_wait: bool) -> bool {
        self.in_wait == in_wait
            && match &self.sleeper {
                Sleeper::Platform(thread) => thread.blocked_on.load(Relaxed) == object.get().bits(),
                Sleeper::Unmounted { object: wanted, .. } => wanted.is(object),
            }
    }

    fn platform_thread(&self) -> Option<&Thread> {
        if let Sleeper::Platform(thread) = &self.sleeper { Some(thread) } else { None }
    }
}

const QUEUES: usize = 64;

/// The threads of an isolate that wait for a monitor, or in one.
pub(crate) struct Monitors {
    queues: [Mutex<VecDeque<Waiter>>; QUEUES],
    /// The virtual threads that have left a queue, for the library's unblocker thread.
    pub(crate) woken: Mutex<Vec<Persistent>>,
    pub(crate) has_woken: Event,
}

impl Default for Monitors {
    fn default() -> Self {
        Self { queues: [const { Mutex::new(VecDeque::new()) }; _], woken: Mutex::default(), has_woken: Event::new() }
    }
}

impl Component for Monitors {}

/// The waiters for `object`, among others. No thread reaches a safepoint while it holds a queue.
pub(crate) fn queue(env: &Env, object: Handle) -> MutexGuard<'static, VecDeque<Waiter>> {
    env.isolate().state::<Monitors>().queues[env.identity_hash(object) as usize % QUEUES].lock().unwrap()
}

pub(crate) fn position_of(queue: &VecDeque<Waiter>, thread: &Thread) -> Option<usize> {
    queue.iter().map_while(Waiter::platform_thread).position(|other| std::ptr::eq(other, thread))
}

/// Platform threads go before virtual ones. Else a carrier could wait behind a virtual thread that waits for a carrier.
pub(crate) fn join(queue: &mut VecDeque<Waiter>, thread: &Thread, in_wait: bool) {
    let position = queue.iter().map_while(Waiter::platform_thread).count();
    queue.insert(position, Waiter { sleeper: Sleeper::Platform(thread.shared()), in_wait });
}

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
pub(crate) fn contend(env: &Env, object: Handle) -> Option<MutexGuard<'static, VecDeque<Waiter>>> {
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
            join(&mut waiters, thread, false);
            drop(waiters);
            while position_of(&queue(env, object), thread).is_some() {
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
    let next = waiters.iter().position(|waiter| waiter.is_for(object, false)).and_then(|index| waiters.remove(index));
    let more = waiters.iter().any(|waiter| waiter.is_for(object, false));
    target.status().fetch_and(if more { !LOCKED } else { !(LOCKED | CONTENDED) }, Release);
    match next.map(|next| next.sleeper) {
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
    virtual_thread::IS_QUEUED.set(thread.get(env).expect("a strong root"), false);
    let monitors = env.isolate().state::<Monitors>();
    monitors.woken.lock().unwrap().push(thread);
    monitors.has_woken.signal();
}

/// Takes the current virtual thread out of the queue of `object`, if nobody else has.
pub(crate) fn withdraw(env: &mut Env, object: Handle) {
    let current = env.current_thread().expect("a virtual thread is mounted");
    let mut waiters = queue(env, object);
    if virtual_thread::IS_QUEUED.get(env, current) {
        virtual_thread::IS_QUEUED.set(current, false);
        let is_current =
            |waiter: &Waiter| matches!(&waiter.sleeper, Sleeper::Unmounted { thread, .. } if thread.is(current));
        let position = waiters.iter().position(is_current).expect("the thread is queued");
        waiters.remove(position);
    }
}
