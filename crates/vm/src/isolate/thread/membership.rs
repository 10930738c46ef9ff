//! How an OS thread gets onto its isolate's list of threads, and off it.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use abi::ThreadLocal::{PollLimit, StackLimit};

use super::{Thread, threads};
use crate::{Entered, Env, Isolate};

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

    /// Takes the OS thread back to the isolate that it was in before it attached, if any. The VM thread, which is in
    /// native state, stays listed and *rests*. So one OS thread can be attached to several isolates.
    pub fn rest(self) -> &'static Thread {
        let thread = self.thread();
        CURRENT.set(thread.outer.take());
        thread.entered.set(thread.entered.take().map(|entered| Entered { _range: None, ..entered }));
        thread
    }
}

impl Thread {
    /// Undoes [`Env::rest`].
    ///
    /// # Safety
    /// The thread rests, and nothing visits it. It runs Java only on the OS thread that attached.
    pub unsafe fn end_rest(&'static self) -> Env<'static> {
        let _range = Some(self.isolate.range.enter());
        self.entered.set(self.entered.take().map(|entered| Entered { _range, ..entered }));
        self.outer.set(CURRENT.replace(Some(self)));
        Env::new(self)
    }

    /// Makes this the current thread while `body` runs, whether it rests or is further up the stack.
    ///
    /// # Safety
    /// It is the calling OS thread's, and is in native state.
    #[inline]
    pub unsafe fn visit<T>(&'static self, body: impl FnOnce(&mut Env<'static>) -> T) -> T {
        let (_entered, outer) = (self.isolate.range.enter(), CURRENT.replace(Some(self)));
        let result = body(&mut Env::new(self));
        CURRENT.set(outer);
        result
    }

    /// Whether it belongs to the calling OS thread.
    #[inline]
    pub fn is_own(&self) -> bool {
        // SAFETY: `pthread_self` has no requirements.
        self.os_thread.load(Relaxed) == unsafe { libc::pthread_self() }
    }
}

impl Isolate {
    /// The calling OS thread's VM thread in this isolate. It stays valid until that detaches.
    pub fn own_thread(&'static self) -> Option<&'static Thread> {
        CURRENT.get().filter(|thread| std::ptr::eq(thread.isolate, self)).or_else(|| {
            let _entered = self.range.enter();
            // SAFETY: the list keeps a thread alive until `leave`.
            threads().all.iter().find(|thread| thread.is_own()).map(|thread| unsafe { &*Arc::as_ptr(thread) })
        })
    }
}

/// Lists the calling thread. Its Java frames may reach down to `limit`.
pub(crate) fn join(isolate: &'static Isolate, limit: usize, daemon: bool) -> Env<'static> {
    let entered = isolate.enter();
    let thread = Thread::new(daemon, false);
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
