//! Sleeping and waking, on futexes.
#![expect(unsafe_code, reason = "system calls")]

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

/// Sleeps while `word` is `expected`. It may return for no reason.
pub(super) fn futex_wait(word: &AtomicU32, expected: u32, timeout: Option<Duration>) {
    let timeout = timeout.map(|timeout| libc::timespec {
        tv_sec: timeout.as_secs().min(i32::MAX as u64) as libc::time_t,
        tv_nsec: timeout.subsec_nanos().into(),
    });
    let timeout = timeout.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
    // SAFETY: both pointers outlive the call.
    unsafe { libc::syscall(libc::SYS_futex, word, libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG, expected, timeout) };
}

pub(super) fn futex_wake(word: &AtomicU32) {
    // SAFETY: the pointer outlives the call.
    unsafe { libc::syscall(libc::SYS_futex, word, libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG, i32::MAX) };
}

const EMPTY: u32 = 0;
const SIGNALLED: u32 = 1;
const SLEEPING: u32 = 2;

/// A signal that one thread waits for. It is remembered until a wait takes it.
#[derive(Default)]
pub struct Event(AtomicU32);

impl Event {
    pub const fn new() -> Self {
        Self(AtomicU32::new(EMPTY))
    }

    pub fn signal(&self) {
        if self.0.swap(SIGNALLED, Ordering::SeqCst) == SLEEPING {
            futex_wake(&self.0);
        }
    }

    /// Takes the signal if it is there.
    pub fn take(&self) -> bool {
        self.0.swap(EMPTY, Ordering::SeqCst) == SIGNALLED
    }

    /// Returns whether the signal came before the deadline.
    pub fn wait(&self, deadline: Option<Instant>) -> bool {
        while self.0.swap(SLEEPING, Ordering::SeqCst) != SIGNALLED {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if left == Some(Duration::ZERO) {
                return self.take();
            }
            futex_wait(&self.0, SLEEPING, left);
        }
        self.take();
        true
    }
}
