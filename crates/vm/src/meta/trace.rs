//! Notes the metadata that searches by name read, so that a build can put what start-up searches on a few pages.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Block, Link, Metadata};

static ON: AtomicBool = AtomicBool::new(false);
static READ: Mutex<Vec<Block>> = Mutex::new(Vec::new());

/// Runs `body`, and returns what its searches read, with repeats.
pub fn trace_searches<T>(body: impl FnOnce() -> T) -> (T, Vec<Block>) {
    ON.store(true, Relaxed);
    let result = body();
    ON.store(false, Relaxed);
    (result, std::mem::take(&mut READ.lock().unwrap()))
}

#[inline]
pub(super) fn note<T: Metadata>(link: Link<T>) -> Link<T> {
    if ON.load(Relaxed) {
        record(link);
    }
    link
}

#[cold]
fn record<T: Metadata>(link: Link<T>) {
    READ.lock().unwrap().push(Block::of(link));
}
