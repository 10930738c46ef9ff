//! The blocks that no region has.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::range::{self, HUGE_PAGE};
use crate::{GB, MB};

/// The largest maximum heap that `room` bytes of addresses allow. The rest is for copies and for gaps.
pub(crate) fn capacity(room: usize) -> usize {
    (room - (room / 6).min(3 * GB)) / MB * MB
}

/// Enough addresses for a maximum heap of `bytes`.
pub(crate) fn room_for(bytes: usize) -> usize {
    (bytes + bytes / 4 + 24 * MB).next_multiple_of(HUGE_PAGE)
}

/// A set of offsets, as the end of each stretch by its start. No two stretches touch.
#[derive(Default)]
struct Extents {
    ends: BTreeMap<usize, usize>,
    bytes: usize,
}

impl Extents {
    /// None of `new` is in the set.
    fn insert(&mut self, new: Range<usize>) {
        if new.is_empty() {
            return;
        }
        self.bytes += new.len();
        let end = self.ends.remove(&new.end).unwrap_or(new.end);
        match self.ends.range_mut(..new.start).next_back() {
            Some((_, before)) if *before == new.start => *before = end,
            _ => _ = self.ends.insert(new.start, end),
        }
    }

    /// Returns the parts that were in the set.
    fn remove(&mut self, gone: &Range<usize>) -> Vec<Range<usize>> {
        let mut parts = Vec::new();
        while let Some((&start, &end)) = self.ends.range(..gone.end).next_back().filter(|(_, end)| **end > gone.start) {
            if end > gone.end {
                self.ends.insert(gone.end, end);
            }
            _ = if start < gone.start { self.ends.insert(start, gone.start) } else { self.ends.remove(&start) };
            let part = start.max(gone.start)..end.min(gone.end);
            self.bytes -= part.len();
            parts.push(part);
        }
        parts
    }

    fn first_fit(&self, bytes: usize) -> Option<Range<usize>> {
        self.ends.iter().map(|(&start, &end)| start..end).find(|extent| extent.len() >= bytes)
    }
}

/// All offsets are multiples of a block.
pub(crate) struct Space {
    pub(crate) start: usize,
    /// No block from here on was ever claimed.
    pub(crate) frontier: usize,
    free: Extents,
    /// The free blocks that have been written to, and the others, which are zero and cost nothing.
    warm: Extents,
    cold: Extents,
    huge_pages: bool,
}

impl Space {
    pub(crate) fn new(start: usize) -> Self {
        let [free, warm, cold] = Default::default();
        let mut space = Self { start, frontier: start, free, warm, cold, huge_pages: false };
        space.free(start..range::span(), 0);
        space
    }

    pub(crate) fn warm_bytes(&self) -> usize {
        self.warm.bytes
    }

    /// At least `least` and at most `most` free bytes in one piece, as low as possible. They are warm, if that leaves
    /// `spared` bytes of warm memory.
    pub(crate) fn find(&self, least: usize, most: usize, spared: usize) -> Option<Range<usize>> {
        let preferred = if self.warm.bytes > spared { &self.warm } else { &self.cold };
        let extent = preferred.first_fit(least).or_else(|| self.free.first_fit(least))?;
        Some(extent.start..extent.end.min(extent.start + most))
    }

    /// Takes what is free of `blocks`, and returns the parts that are not zero.
    pub(crate) fn claim(&mut self, blocks: &Range<usize>) -> Vec<Range<usize>> {
        self.frontier = self.frontier.max(blocks.end);
        // One fault for a huge page costs far less than 512 for small ones. A program that hardly allocates has none.
        if self.frontier - self.start > HUGE_PAGE && !std::mem::replace(&mut self.huge_pages, true) {
            range::prefer_huge_pages((self.start + HUGE_PAGE).next_multiple_of(HUGE_PAGE), range::span());
        }
        self.free.remove(blocks);
        self.cold.remove(blocks);
        self.warm.remove(blocks)
    }

    /// The blocks are zero from `touched` on.
    pub(crate) fn free(&mut self, blocks: Range<usize>, touched: usize) {
        let touched = touched.clamp(blocks.start, blocks.end);
        self.warm.insert(blocks.start..touched);
        self.cold.insert(touched..blocks.end);
        self.free.insert(blocks);
    }

    /// Up to `most` bytes at the top of the warm memory.
    pub(crate) fn last_warm(&self, most: usize) -> Option<Range<usize>> {
        self.warm.ends.last_key_value().map(|(&start, &end)| start.max(end.saturating_sub(most))..end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extents_join_and_split() {
        let mut set = Extents::default();
        [0..2, 6..8, 2..3, 5..6, 10..12].into_iter().for_each(|part| set.insert(part));
        assert_eq!((set.first_fit(3), set.first_fit(4), set.bytes), (Some(0..3), None, 8));
        assert_eq!(set.remove(&(1..11)), [10..11, 5..8, 1..3]);
        set.insert(1..11);
        assert_eq!(set.remove(&(4..5)).pop(), Some(4..5));
        assert_eq!((set.first_fit(4), set.first_fit(5), set.bytes), (Some(0..4), Some(5..12), 11));
    }
}
