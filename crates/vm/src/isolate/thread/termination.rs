//! Waits that end when the isolate is torn down, and the exception that then unwinds each thread.
#![expect(unsafe_code, reason = "another thread signals the awaited event")]

use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::{Event, Thread};
use crate::{Env, Result};

impl Thread {
    /// Whether it is in [`Env::wait_for`].
    pub fn is_waiting(&self) -> bool {
        !self.awaited.load(Relaxed).is_null()
    }

    /// Ends the thread's present [`Env::wait_for`].
    pub(super) fn wake(&self) {
        // SAFETY: the event is a static, or a part of the isolate or of this thread.
        unsafe { self.awaited.load(Relaxed).as_ref() }.inspect(|event| event.signal());
    }
}

impl Env<'_> {
    /// Throws if the isolate is being torn down. No Java handler catches that exception.
    #[inline]
    pub fn check_termination(&self) -> Result<()> {
        let Some(exception) = self.isolate().termination.get() else { return Ok(()) };
        // Rust code may catch the exception and call Java again.
        self.thread().request_poll();
        Err(self.throw_object(exception.get(self).expect("a strong root")))
    }

    /// Waits in native state, and returns whether the signal came before the deadline. It throws only if the isolate is
    /// being torn down. `event` is a static, or a part of the isolate or of this thread.
    pub fn wait_for(&mut self, event: &'static Event, deadline: Option<Instant>) -> Result<bool> {
        let awaited = &self.thread().awaited;
        awaited.store(ptr::from_ref(event).cast_mut(), Relaxed);
        let is_signalled = self.blocking(|| event.wait(deadline));
        awaited.store(ptr::null_mut(), Relaxed);
        self.check_termination().map(|()| is_signalled)
    }
}
