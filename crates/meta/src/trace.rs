//! Notes the metadata that searches by name read, so that a build can put what start-up searches on a few pages.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::space::state;
use crate::{Block, Link, Metadata};

#[derive(Default)]
pub(crate) struct Trace {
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

/// Notes that a search has read `link`.
#[inline]
pub fn note<T: Metadata>(link: Link<T>) -> Link<T> {
    if state().trace.is_on.load(Relaxed) {
        record(link);
    }
    link
}

#[cold]
fn record<T: Metadata>(link: Link<T>) {
    state().trace.read.lock().unwrap().push(Block::of(link));
}
