//! How an OS thread gets onto its isolate's list of threads, and off it.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use abi::ThreadLocal::{PollLimit, StackLimit};

use super::{Thread, threads};
use crate::{Env, Isolate};

thread_local! {
    static CURRENT: Cell<Option<&'static Thread>> = const { Cell::new(None) };
}

impl Env<'static> {
    /// An `Env` for the calling thread, if that is attached. It is for code that C calls.
    ///
    /// # Safety
    /// As for [`Env::alias`], with each other `Env` of the thread. It is not used once the thread has detached.
    #[inline]
    pub unsafe fn of_current_thread() -> Option<Self> {
        CURRENT.get().map(Env::new)
    }
}

/// Lists the calling thread. Its Java frames may reach down to `limit`.
pub(crate) fn join(isolate: &'static Isolate, limit: usize, daemon: bool) -> Env<'static> {
    let entered = isolate.enter();
    let thread = Thread::new(daemon);
    thread.entered.set(Some(entered));
    threads().add(thread.clone());
    enter(&thread, limit)
}

/// Makes the calling thread the one that was listed as `thread`.
pub(crate) fn enter(thread: &Arc<Thread>, limit: usize) -> Env<'static> {
    thread.word(StackLimit).store(limit as u64, Relaxed);
    // SAFETY: `pthread_self` has no requirements.
    thread.os_thread.store(unsafe { libc::pthread_self() }, Relaxed);
    // SAFETY: nor has `gettid`.
    thread.os_id.store(unsafe { libc::syscall(libc::SYS_gettid) } as u32, Relaxed);
    thread.word(PollLimit).store(u64::MAX, Relaxed);
    thread.leave_native();
    // SAFETY: the list keeps the thread alive until `leave`, which takes the `Env`.
    let thread = unsafe { &*Arc::as_ptr(thread) };
    thread.outer.set(CURRENT.replace(Some(thread)));
    Env::new(thread)
}

/// Undoes those. `last` runs while the list is locked.
pub(crate) fn leave(env: Env, last: impl FnOnce(&Env)) {
    let thread = env.thread().shared();
    let mut threads = threads();
    last(&env);
    threads.set_live(&thread, false);
    threads.all.retain(|other| !Arc::ptr_eq(other, &thread));
    drop(threads);
    CURRENT.set(thread.outer.take());
    thread.enter_native();
    thread.isolate.threads.ended.notify_all();
    drop(thread.entered.take());
}
