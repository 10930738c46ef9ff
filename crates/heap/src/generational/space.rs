//! The spaces of the heap, in address order: image, old, survivor 0, eden, survivor 1.
//!
//! With this order one comparison tells whether a reference is immortal, young, or in the part that a young collection
//! empties (eden and the survivor space on one side of it).

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use abi::range::HEAP_START;

use crate::object::bits_of;
use crate::range::{self, HUGE_PAGE};
use crate::{GB, MB};

/// Copying claims old space in chunks, so it can reach a little past what it fills.
const OLD_SLACK: usize = 2 * MB;
const MAX_SURVIVOR: usize = GB / 2;
const EDEN_PER_SURVIVOR: usize = 4;

/// Whether a young collection may move the object. False for null.
#[inline]
pub fn is_young(bits: u32) -> bool {
    bits >= range::header().young_start.load(Relaxed)
}

/// Whether the reference never changes: it is in the image heap, or null.
#[inline]
pub fn is_immortal(bits: u32) -> bool {
    bits < range::header().old_start.load(Relaxed)
}

fn survivor_reservation(room: usize) -> usize {
    (room / 32).next_multiple_of(HUGE_PAGE).min(MAX_SURVIVOR)
}

/// The largest maximum heap that `room` bytes of addresses allow. The old generation must be able to hold all of it.
pub(crate) fn old_capacity(room: usize) -> usize {
    room.saturating_sub(survivor_reservation(room) * (EDEN_PER_SURVIVOR + 2) + OLD_SLACK)
}

/// Enough addresses for a maximum heap of `bytes`.
pub(crate) fn room_for(bytes: usize) -> usize {
    (bytes + bytes / 4 + 24 * MB).next_multiple_of(HUGE_PAGE)
}

/// A stretch of the range that fills from its start. All fields are offsets.
#[derive(Clone, Copy)]
pub(crate) struct Space {
    pub(crate) start: usize,
    pub(crate) top: usize,
    pub(crate) end: usize,
    /// Memory past both this and `top` is zero, and costs nothing.
    pub(crate) touched: usize,
}

impl Space {
    fn new(start: usize, bytes: usize) -> Self {
        Self { start, top: start, end: start + bytes, touched: start }
    }

    pub(crate) fn used(&self) -> usize {
        self.top - self.start
    }

    pub(crate) fn reserved(&self) -> usize {
        self.end - self.start
    }

    pub(crate) fn filled(&self) -> Range<usize> {
        self.start..self.top
    }

    /// Frees everything from `top` on.
    pub(crate) fn truncate(&mut self, top: usize) {
        self.touched = self.touched.max(self.top);
        self.top = top;
    }

    pub(crate) fn empty(&mut self) {
        self.truncate(self.start);
    }

    /// Gives back the free memory past the first `keep` bytes.
    pub(crate) fn release_beyond(&mut self, keep: usize) {
        let start = self.top.max(self.start + keep);
        if start < self.touched {
            range::release(start, self.touched.next_multiple_of(HUGE_PAGE).min(self.end));
            self.touched = start;
        }
    }
}

pub(crate) struct Spaces {
    pub(crate) image: Range<usize>,
    /// Its free memory is always zero.
    pub(crate) old: Space,
    pub(crate) eden: Space,
    /// The survivor space that holds objects.
    pub(crate) survivor: Space,
    /// The empty survivor space.
    pub(crate) spare: Space,
    huge_pages: bool,
}

impl Spaces {
    pub(crate) fn new(image_bytes: usize) -> Self {
        let image = HEAP_START as usize..HEAP_START as usize + image_bytes;
        let old_start = image.end.next_multiple_of(HUGE_PAGE);
        let room = range::span().saturating_sub(old_start);
        assert!(old_capacity(room) > 0, "the image heap fills the range");
        let old = Space::new(old_start, old_capacity(room) + OLD_SLACK);
        let survivor = Space::new(old.end, survivor_reservation(room));
        let eden = Space::new(survivor.end, survivor.reserved() * EDEN_PER_SURVIVOR);
        let spare = Space::new(eden.end, survivor.reserved());
        range::header().old_start.store(bits_of(old.start), Relaxed);
        range::header().young_start.store(bits_of(old.end), Relaxed);
        Self { image, old, eden, survivor, spare, huge_pages: false }
    }

    pub(crate) fn largest_heap(&self) -> usize {
        self.old.reserved() - OLD_SLACK
    }

    pub(crate) fn young_used(&self) -> usize {
        self.eden.used() + self.survivor.used()
    }

    pub(crate) fn used(&self) -> usize {
        self.old.used() + self.young_used()
    }

    /// What the run-time heap holds, in address order.
    pub(crate) fn filled(&self) -> [Range<usize>; 3] {
        let mut parts = [self.old.filled(), self.survivor.filled(), self.eden.filled()];
        parts.sort_by_key(|part| part.start);
        parts
    }

    /// One fault for a huge page costs far less than 512 for small ones. The start of each space keeps small pages,
    /// so a program that hardly uses a space does not pay 2 MB for it.
    pub(crate) fn use_huge_pages(&mut self) {
        if !std::mem::replace(&mut self.huge_pages, true) {
            for space in [&self.old, &self.eden, &self.survivor, &self.spare] {
                range::prefer_huge_pages(space.start + HUGE_PAGE, space.end);
            }
        }
    }
}
