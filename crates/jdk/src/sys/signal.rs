//! Waking a thread that waits in a system call.

#![expect(unsafe_code, reason = "installs a signal handler")]

use std::sync::Once;

use super::call::{self, Plain};
use super::{Errno, SysResult};

/// The kernel's id of a thread. Unlike a `pthread_t` it is harmless to use after the thread has ended.
#[derive(Clone, Copy)]
pub(crate) struct ThreadId(pub(crate) i32);

impl ThreadId {
    pub(crate) fn current() -> Self {
        thread_local! {
            // Channels ask before each blocking operation, so the answer is kept.
            static CURRENT: ThreadId = ThreadId(call::gettid().expect("it cannot fail"));
        }
        CURRENT.with(|id| *id)
    }

    /// Makes the system call that the thread is in fail with `EINTR`.
    pub(crate) fn interrupt(self) -> SysResult<()> {
        extern "C" fn ignore(_: i32) {}
        static HANDLER: Once = Once::new();

        // The signal that `java` uses, so native libraries already leave it alone.
        let signal = libc::SIGRTMAX() - 2;
        HANDLER.call_once(|| {
            let action = libc::sigaction { sa_sigaction: ignore as extern "C" fn(i32) as usize, ..Plain::zeroed() };
            // SAFETY: the handler does nothing.
            unsafe { libc::sigaction(signal, &action, std::ptr::null_mut()) };
        });
        // SAFETY: takes only integers, and the signal has a handler.
        match unsafe { libc::syscall(libc::SYS_tgkill, std::process::id(), self.0, signal) } {
            0 => Ok(()),
            _ => Some(Errno::last()).filter(|errno| errno.0 != libc::ESRCH).map_or(Ok(()), Err),
        }
    }
}
