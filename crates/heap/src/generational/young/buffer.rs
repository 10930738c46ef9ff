//! The memory that survivors are copied into. Each thread claims it in chunks.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::KB;
use crate::generational::starts::ObjectStarts;
use crate::object::write_filler;
use crate::range::zero;

const CHUNK: usize = 64 * KB;
/// A thread gives up the rest of its buffer only for an object smaller than this, which bounds the waste.
const MAX_WASTE: usize = KB;
/// A buffer keeps this much free after each object, so that a small one can be copied as one block of this size.
pub(super) const OVERRUN: usize = 48;

/// The free part of a space.
pub(super) struct Destination {
    top: AtomicUsize,
    end: usize,
    /// Present for the old generation, whose cards must lead to fillers too.
    starts: Option<ObjectStarts>,
}

impl Destination {
    pub(super) fn new(free: Range<usize>, starts: Option<ObjectStarts>) -> Self {
        Self { top: AtomicUsize::new(free.start), end: free.end, starts }
    }

    pub(super) fn top(&self) -> usize {
        self.top.load(SeqCst)
    }

    /// Claims `bytes` more at `top`, if nothing was claimed after that.
    fn extend(&self, top: usize, bytes: usize) -> bool {
        top + bytes <= self.end && self.top.compare_exchange(top, top + bytes, SeqCst, SeqCst).is_ok()
    }

    fn claim(&self, bytes: usize) -> Option<usize> {
        self.top.fetch_update(SeqCst, SeqCst, |top| Some(top + bytes).filter(|&top| top <= self.end)).ok()
    }

    /// Takes back memory that holds no object, or else leaves a filler there.
    fn give_back(&self, unused: Range<usize>) {
        if unused.is_empty() {
            return;
        }
        zero(unused.start, unused.end.min(unused.start + OVERRUN));
        if self.top.compare_exchange(unused.end, unused.start, SeqCst, SeqCst).is_err() {
            write_filler(unused.clone());
            if let Some(starts) = self.starts {
                starts.record(unused);
            }
        }
    }
}

/// One thread's part of a destination.
pub(super) struct Buffer<'a> {
    destination: &'a Destination,
    top: usize,
    end: usize,
    exhausted: bool,
}

impl<'a> Buffer<'a> {
    pub(super) fn new(destination: &'a Destination) -> Self {
        Self { destination, top: 0, end: 0, exhausted: false }
    }

    /// Returns the offset of `bytes` bytes. If they are at most [`OVERRUN`], that many may be written there.
    #[inline(always)]
    pub(super) fn allocate(&mut self, bytes: usize) -> Option<usize> {
        let start = self.top;
        if start + bytes + OVERRUN <= self.end {
            self.top += bytes;
            Some(start)
        } else if self.exhausted {
            None
        } else {
            self.refill(bytes)
        }
    }

    #[cold]
    fn refill(&mut self, bytes: usize) -> Option<usize> {
        let destination = self.destination;
        let chunk = CHUNK.min(destination.end - destination.top()).max(bytes + OVERRUN);
        // A thread that works alone always extends its buffer, and so leaves no gaps.
        if destination.extend(self.end, chunk) {
            self.end += chunk;
        } else if bytes >= MAX_WASTE && self.end != 0 {
            return destination.claim(bytes);
        } else {
            self.retire();
            let Some(start) = destination.claim(chunk) else {
                self.exhausted = bytes < MAX_WASTE;
                return None;
            };
            (self.top, self.end) = (start, start + chunk);
        }
        self.top += bytes;
        Some(self.top - bytes)
    }

    /// Takes back the last allocation, to which nothing was written.
    #[cold]
    pub(super) fn undo(&mut self, allocation: Range<usize>) {
        if allocation.end == self.top {
            self.top = allocation.start;
        } else {
            self.destination.give_back(allocation);
        }
    }

    pub(super) fn retire(&mut self) {
        self.destination.give_back(self.top..self.end);
        (self.top, self.end) = (0, 0);
    }
}
