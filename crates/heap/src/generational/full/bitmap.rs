//! A bit for each live word of the heap, and the new addresses that follow from counting the bits.
#![expect(unsafe_code, reason = "reads and writes the side tables")]

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use crate::generational::cards::CARD;
use crate::object::{Slot, WORD, bits_of};
use crate::range::{self, PAGE, SideTable, at, release};

/// The words of the heap that one entry covers: a card.
const BLOCK: usize = u64::BITS as usize;

/// One collection's use of a side table, which is zero before and after.
struct Table<T: 'static> {
    entries: &'static mut [T],
    offset: usize,
    parts: [Range<usize>; 3],
}

impl<T> Table<T> {
    fn new(table: SideTable, parts: &[Range<usize>; 3]) -> Self {
        let offset = table.offset();
        // SAFETY: the table has an integer for each card. One collection runs at a time, and takes each table once.
        let entries = unsafe { std::slice::from_raw_parts_mut(at(offset), range::span() / CARD) };
        Self { entries, offset, parts: parts.clone() }
    }
}

impl<T> Drop for Table<T> {
    fn drop(&mut self) {
        for blocks in self.parts.iter().map(blocks) {
            let (start, end) = (self.offset + blocks.start * size_of::<T>(), self.offset + blocks.end * size_of::<T>());
            release(start, if end - start > PAGE { end.next_multiple_of(PAGE) } else { end });
        }
    }
}

fn blocks(part: &Range<usize>) -> Range<usize> {
    part.start / CARD..part.end.div_ceil(CARD)
}

pub(super) struct Bitmap(Table<u64>);

impl Bitmap {
    /// `parts` are what the heap holds, in address order.
    pub(super) fn new(parts: &[Range<usize>; 3]) -> Self {
        Self(Table::new(SideTable::Marks, parts))
    }

    #[inline(always)]
    pub(super) fn is_marked(&self, bits: u32) -> bool {
        self.0.entries[bits as usize / BLOCK] >> (bits as usize % BLOCK) & 1 != 0
    }

    /// Marks an object's first word, and returns whether it was unmarked.
    #[inline(always)]
    pub(super) fn mark_start(&mut self, bits: u32) -> bool {
        let (entry, bit) = (&mut self.0.entries[bits as usize / BLOCK], 1 << (bits as usize % BLOCK));
        let before = *entry;
        *entry = before | bit;
        before & bit == 0
    }

    /// Marks all words of an object.
    #[inline(always)]
    pub(super) fn mark_extent(&mut self, bits: u32, bytes: usize) {
        let (first, last) = (bits as usize, bits as usize + bytes / WORD - 1);
        let (from_first, to_last) = (u64::MAX << (first % BLOCK), u64::MAX >> (BLOCK - 1 - last % BLOCK));
        let entries = &mut *self.0.entries;
        if first / BLOCK == last / BLOCK {
            entries[first / BLOCK] |= from_first & to_last;
        } else {
            entries[first / BLOCK] |= from_first;
            entries[first / BLOCK + 1..last / BLOCK].fill(u64::MAX);
            entries[last / BLOCK] |= to_last;
        }
    }

    /// The first offset in `offsets` whose bit is `marked`.
    #[inline]
    fn find(&self, offsets: Range<usize>, marked: bool) -> Option<usize> {
        let flip = if marked { 0 } else { u64::MAX };
        let mut wanted = u64::MAX << (offsets.start / WORD % BLOCK);
        for block in blocks(&offsets) {
            let found = (self.0.entries[block] ^ flip) & wanted;
            if found != 0 {
                return Some(block * CARD + found.trailing_zeros() as usize * WORD).filter(|&at| at < offsets.end);
            }
            wanted = u64::MAX;
        }
        None
    }

    /// The first stretch of adjacent live objects in `offsets`.
    #[inline]
    pub(super) fn next_run(&self, offsets: Range<usize>) -> Option<Range<usize>> {
        let start = self.find(offsets.clone(), true)?;
        Some(start..self.find(start..offsets.end, false).unwrap_or(offsets.end))
    }
}

/// Where each live object moves.
pub(super) struct Forwarding {
    bitmap: Bitmap,
    destinations: Table<u32>,
    /// No reference below this one changes.
    first_moved: u32,
}

impl Forwarding {
    pub(super) fn new(bitmap: Bitmap) -> Self {
        let parts = &bitmap.0.parts;
        let old = &parts[0];
        let destinations = Table::new(SideTable::Destinations, parts);
        let mut next = bits_of(old.start);
        for block in parts.iter().flat_map(blocks).filter(|&block| bitmap.0.entries[block] != 0) {
            destinations.entries[block] = next;
            next += bitmap.0.entries[block].count_ones();
        }
        let first_moved = bits_of(bitmap.find(old.clone(), false).unwrap_or(old.end));
        Self { bitmap, destinations, first_moved }
    }

    pub(super) fn bitmap(&self) -> &Bitmap {
        &self.bitmap
    }

    #[inline(always)]
    pub(super) fn forward(&self, bits: u32) -> u32 {
        if bits < self.first_moved {
            return bits;
        }
        debug_assert!(self.bitmap.is_marked(bits), "{bits:#x} is relocated, but was not marked");
        let (block, bit) = (bits as usize / BLOCK, bits as usize % BLOCK);
        self.destinations.entries[block] + (self.bitmap.0.entries[block] & ((1 << bit) - 1)).count_ones()
    }

    #[inline(always)]
    pub(super) fn update(&self, slot: Slot) {
        slot.store(self.forward(slot.load(Relaxed)), Relaxed);
    }
}
