//! Notes the metadata that searches by name read, so that a build can put what start-up searches on a few pages.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::space::state;
use super::{Block, Link, Metadata};

#[derive(Default)]
pub(super) struct Trace {
    is_on: AtomicBool,
    read: Mutex<Vec<Block>>,
}

/// Runs `body`, and returns what its searches read, with repeats.
pub fn trace_searches<T>(body: impl FnOnce() -> T) -> (T, Vec<Block>) {
    state().trace.is_on.store(true, Relaxed);
    let result = body();
    state().trace.is_on.store(false, Relaxed);
    (result, std::mem::take(&mut state().trace.read.lock().unwrap()))
}

#[inline]
pub(super) fn note<T: Metadata>(link: Link<T>) -> Link<T> {
    if state().trace.is_on.load(Relaxed) {
        record(link);
    }
    link
}

#[cold]
fn record<T: Metadata>(link: Link<T>) {
    state().trace.read.lock().unwrap().push(Block::of(link));
}
