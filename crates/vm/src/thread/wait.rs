//! Parking, sleeping and interrupts.

use std::sync::atomic::{AtomicU64, Ordering, fence};
use std::time::{Duration, Instant};

use abi::ThreadLocal::CarrierThread;
use heap::Collector;

use super::{Thread, find};
use crate::bindings::{thread, thread_holder};
use crate::{Env, Handle, Result};

/// The JVMTI state bits that `Thread.getState` decodes.
#[derive(Clone, Copy, Debug)]
pub enum Status {
    New = 0,
    Terminated = 0x2,
    Runnable = 0x5,
    Sleeping = 0xe1,
    Waiting = 0x191,
    TimedWaiting = 0x1a1,
    Parked = 0x291,
    TimedParked = 0x2a1,
    Blocked = 0x401,
}

pub fn set_status(env: &Env, thread: Handle, status: Status) {
    if let Some(holder) = thread::HOLDER.get(env, thread) {
        thread_holder::THREAD_STATUS.set(holder, status as i32);
    }
}

/// A thread's waits of one kind. Others read them while it is stopped.
#[derive(Default)]
pub struct Waits {
    count: AtomicU64,
    /// The nanoseconds of those that have ended.
    total: AtomicU64,
    /// The heap's age when the present one began, or zero.
    since: AtomicU64,
}

impl Waits {
    fn now() -> u64 {
        crate::vm().heap.age().as_nanos() as u64
    }

    pub fn count(&self) -> u64 {
        self.count.load(Ordering::Relaxed)
    }

    pub fn time(&self) -> Duration {
        let since = self.since.load(Ordering::Relaxed);
        Duration::from_nanos(self.total.load(Ordering::Relaxed) + if since == 0 { 0 } else { Self::now() - since })
    }

    pub fn reset_time(&self) {
        self.total.store(0, Ordering::Relaxed);
        if self.since.load(Ordering::Relaxed) != 0 {
            self.since.store(Self::now(), Ordering::Relaxed);
        }
    }

    /// One thread at a time changes these, so it takes no atomic addition.
    pub(crate) fn count_one(&self) {
        self.count.store(self.count() + 1, Ordering::Relaxed);
    }

    fn begin(&self) {
        self.count_one();
        self.since.store(Self::now(), Ordering::Relaxed);
    }

    fn end(&self) {
        self.total.store(self.time().as_nanos() as u64, Ordering::Relaxed);
        self.since.store(0, Ordering::Relaxed);
    }
}

impl Thread {
    /// Ends the thread's present wait, and begins the one that `status` stands for. The caller is the thread itself, or
    /// has found it in the queue of a monitor.
    pub(crate) fn show(&self, env: &Env, status: Status) {
        self.blocked.end();
        self.waited.end();
        match status {
            Status::Runnable => {}
            Status::Blocked => self.blocked.begin(),
            _ => self.waited.begin(),
        }
        env.nullable(self.reference(CarrierThread)).inspect(|&thread| set_status(env, thread, status));
    }
}

/// Runs `body` while the current platform thread shows `status`.
fn with_status<T>(env: &mut Env, status: Status, body: impl FnOnce(&mut Env) -> T) -> T {
    env.thread().show(env, status);
    let result = body(env);
    env.thread().show(env, Status::Runnable);
    result
}

/// Whether the current platform thread is interrupted.
pub fn is_interrupted(env: &Env) -> bool {
    env.carrier_thread().is_some_and(|thread| thread::INTERRUPTED.get(env, thread))
}

/// Clears the interrupt of the current platform thread, and returns whether there was one.
pub(crate) fn take_interrupt(env: &Env) -> bool {
    let interrupted = env.carrier_thread().filter(|&thread| thread::INTERRUPTED.get(env, thread));
    interrupted.inspect(|&thread| thread::INTERRUPTED.set(thread, false));
    fence(Ordering::SeqCst);
    interrupted.is_some()
}

/// Wakes `thread`, whose `interrupted` field Java has set.
pub fn interrupt(env: &Env, thread: Handle) {
    if let Some(thread) = find(env, thread) {
        thread.wakeup.signal();
        thread.permit.signal();
    }
}

/// `LockSupport.park`.
pub fn park(env: &mut Env, timeout: Option<Duration>) -> Result<()> {
    let permit = &env.thread().permit;
    if !permit.take() && !is_interrupted(env) {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let status = if timeout.is_some() { Status::TimedParked } else { Status::Parked };
        with_status(env, status, |env| env.wait_for(permit, deadline))?;
    } else {
        env.thread().waited.count_one();
    }
    Ok(())
}

pub fn unpark(env: &Env, thread: Handle) {
    if let Some(thread) = find(env, thread) {
        thread.permit.signal();
    }
}

/// `Thread.sleep`.
pub fn sleep(env: &mut Env, duration: Duration) -> Result<()> {
    let (wakeup, deadline) = (&env.thread().wakeup, Instant::now().checked_add(duration));
    with_status(env, Status::Sleeping, |env| {
        while !is_interrupted(env) && env.wait_for(wakeup, deadline)? {}
        Ok(())
    })?;
    if take_interrupt(env) { Err(env.throw("java/lang/InterruptedException", "sleep interrupted")) } else { Ok(()) }
}
