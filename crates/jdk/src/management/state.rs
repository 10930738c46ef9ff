//! What the beans of one isolate have been told, and what they remember.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64};

use vm::Persistent;

#[derive(Default)]
pub(super) struct Beans {
    /// The collectors' beans, while they have listeners.
    pub(super) notifying: Mutex<[Option<Persistent>; super::memory::COLLECTORS]>,
    pub(super) has_notification_thread: AtomicBool,
    /// The usage thresholds and the collection usage thresholds, each by pool. Zero turns one off.
    pub(super) thresholds: [[AtomicU64; 5]; 2],
    pub(super) monitors_contention: AtomicBool,
    /// The used and the total processor time at the last question about each subject's load.
    pub(super) last_loads: Mutex<BTreeMap<Subject, (f64, f64)>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Subject {
    Machine,
    Processor(i32),
    Process,
}

impl vm::Component for Beans {}

pub(super) fn beans() -> &'static Beans {
    vm::isolate().state()
}
