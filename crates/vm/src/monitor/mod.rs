//! Monitors. The lock is two bits in the header and the owner's lock stack; threads that wait are in a side table.

mod unmounted;
mod unstructured;

use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use abi::object::{CONTENDED, LOCK_REENTERED, LOCKED};

pub use unmounted::take_woken;
pub(crate) use unmounted::withdraw;
pub(crate) use unstructured::LOCK_UNSTRUCTURED;
pub use unstructured::{enter_unstructured, exit_all, exit_unstructured};

use crate::continuation::Suspension;
use crate::thread::{Event, Status, Thread, is_interrupted, take_interrupt};
use crate::{Component, Env, Handle, Persistent, Result};

pub(crate) const ILLEGAL_STATE: &str = "java/lang/IllegalMonitorStateException";

/// Most critical sections are shorter than a trip through the kernel.
const SPINS: usize = 200;

enum Sleeper {
    /// Its `blocked_on` names the object.
    Platform(Arc<Thread>),
    Unmounted {
        thread: Persistent,
        object: Persistent,
    },
}

struct Waiter {
    sleeper: Sleeper,
    /// Whether it is in `Object.wait` and was not notified, rather than waiting for the lock.
    in_wait: bool,
}

impl Waiter {
    fn is_for(&self, object: Handle, in_wait: bool) -> bool {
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
struct Monitors {
    queues: [Mutex<VecDeque<Waiter>>; QUEUES],
    /// The virtual threads that have left a queue, for the library's unblocker thread.
    woken: Mutex<Vec<Persistent>>,
    has_woken: Event,
}

impl Default for Monitors {
    fn default() -> Self {
        Self { queues: [const { Mutex::new(VecDeque::new()) }; _], woken: Mutex::default(), has_woken: Event::new() }
    }
}

impl Component for Monitors {}

/// The waiters for `object`, among others. No thread reaches a safepoint while it holds a queue.
fn queue(env: &Env, object: Handle) -> MutexGuard<'static, VecDeque<Waiter>> {
    env.isolate().state::<Monitors>().queues[env.identity_hash(object) as usize % QUEUES].lock().unwrap()
}

fn position_of(queue: &VecDeque<Waiter>, thread: &Thread) -> Option<usize> {
    queue.iter().map_while(Waiter::platform_thread).position(|other| std::ptr::eq(other, thread))
}

/// Platform threads go before virtual ones. Else a carrier could wait behind a virtual thread that waits for a carrier.
fn join(queue: &mut VecDeque<Waiter>, thread: &Thread, in_wait: bool) {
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

/// Like [`enter`], for the call that generated code makes. A virtual thread may unmount in it.
pub(crate) fn enter_from_java(env: &mut Env, object: Handle) -> Result<()> {
    enter_by(env, object, |env| unmounted::acquire_or_unmount(env, object, Suspension::MonitorEnter))
}

/// `acquire` returns whether it has taken the lock.
fn enter_by(env: &mut Env, object: Handle, acquire: impl FnOnce(&mut Env) -> Result<bool>) -> Result<()> {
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
fn spin_for(object: Handle) -> bool {
    (0..SPINS).any(|_| {
        std::hint::spin_loop();
        try_acquire(object)
    })
}

/// Makes the owner look into the queue when it releases the lock, and returns the queue, unless the lock is free.
fn contend(env: &Env, object: Handle) -> Option<MutexGuard<'static, VecDeque<Waiter>>> {
    let waiters = queue(env, object);
    let while_locked = |status: u32| (status & LOCKED != 0).then_some(status | CONTENDED);
    object.get().status().fetch_update(Relaxed, Relaxed, while_locked).ok().map(|_| waiters)
}

/// Takes the lock once it is free.
fn acquire(env: &mut Env, object: Handle) -> Result<()> {
    if spin_for(object) {
        env.thread().blocked_on.store(0, Relaxed);
        return Ok(());
    }
    env.scope(|env| {
        env.thread().blocked_on.store(object.get().bits(), Relaxed);
        env.thread().show(env, Status::Blocked);
        block_for(env, object)
    })
}

/// The same, for a thread that shows as blocked on `object`.
fn block_for(env: &mut Env, object: Handle) -> Result<()> {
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

pub fn exit(env: &mut Env, object: Handle) -> Result<()> {
    match env.thread().remove_lock(object.get().bits()) {
        None => return Err(not_owner(env)),
        Some(entry) if entry & LOCK_REENTERED == 0 => release(env, object),
        Some(_) => {}
    }
    Ok(())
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

/// Takes the monitors that compiled code has elided. `monitors` are those of a frame, oldest first, each with whether it
/// was elided. The others are the newest entries of the lock stack. No other thread can know an elided one's object.
pub fn relock(env: &Env, monitors: &[(Handle, bool)]) {
    let thread = env.thread();
    thread.drop_locks(monitors.iter().filter(|(_, is_elided)| !is_elided).count());
    for &(object, _) in monitors {
        let reentered = if holds_lock(env, object) { LOCK_REENTERED } else { 0 };
        object.get().status().fetch_or(LOCKED, Acquire);
        thread.push_lock(u64::from(object.get().bits()) | reentered);
    }
}

fn release(env: &Env, object: Handle) {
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
            thread.wakeup.signal();
        }
        Some(Sleeper::Unmounted { thread, .. }) => unmounted::wake(env, thread),
        None => {}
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
    thread.blocked_on.store(object.get().bits(), Relaxed);
    thread.show(env, if timeout.is_some() { Status::TimedWaiting } else { Status::Waiting });
    join(&mut queue(env, object), thread, true);
    release(env, object);
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let is_queued = |env: &Env| position_of(&queue(env, object), thread).is_some();
    while is_queued(env) && !is_interrupted(env) && env.wait_for(&thread.wakeup, deadline)? {}
    let mut waiters = queue(env, object);
    let left = position_of(&waiters, thread).and_then(|index| waiters.remove(index));
    drop(waiters);
    let notified = left.is_none_or(|waiter| !waiter.in_wait);
    if notified {
        block_for(env, object)?;
    } else {
        thread.show(env, Status::Runnable);
        acquire(env, object)?;
    }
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
        for waiter in
            waiters.iter_mut().filter(|waiter| waiter.is_for(object, true)).take(if all { usize::MAX } else { 1 })
        {
            waiter.in_wait = false;
            env.scope(|env| match &waiter.sleeper {
                Sleeper::Platform(thread) => thread.show(env, Status::Blocked),
                Sleeper::Unmounted { thread, .. } => unmounted::notify(env, thread),
            });
            object.get().status().fetch_or(CONTENDED, Relaxed);
        }
    }
    Ok(())
}
