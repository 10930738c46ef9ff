//! Parking, sleeping and interrupts.

use std::time::{Duration, Instant};

use super::find;
use crate::sync::{Status, is_interrupted, take_interrupt};
use crate::{Env, Handle, Result};

/// Runs `body` while the current platform thread shows `status`.
fn with_status<T>(env: &mut Env, status: Status, body: impl FnOnce(&mut Env) -> T) -> T {
    env.thread().show(env, status);
    let result = body(env);
    env.thread().show(env, Status::Runnable);
    result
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
