//! What a thread's `java.lang.Thread` shows of it: its state and its interrupt.

use std::sync::atomic::{Ordering, fence};

use abi::ThreadLocal::CarrierThread;

use crate::bindings::{thread, thread_holder};
use crate::isolate::thread::Thread;
use crate::{Env, Handle};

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
