//! Counts and times a thread's waits, for the management beans.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use heap::Collector;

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
        crate::isolate().heap.age().as_nanos() as u64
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

    pub(crate) fn begin(&self) {
        self.count_one();
        self.since.store(Self::now(), Ordering::Relaxed);
    }

    pub(crate) fn end(&self) {
        self.total.store(self.time().as_nanos() as u64, Ordering::Relaxed);
        self.since.store(0, Ordering::Relaxed);
    }
}
