//! Blocks, the unit in which the heap's addresses are handed out, and their ranks.
//!
//! A block's rank says how soon the collector will deal with the objects in it. So one load classifies a reference.
#![expect(unsafe_code, reason = "reads and writes the tables of blocks")]

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32};

use abi::barrier::{CARDS, DIRTY_CARD};
use abi::object::REF_SHIFT;
use abi::range::HEAP_START;

use crate::object::{bits_of, slot_at};
use crate::range::{self, SideTable, at};

pub(crate) const BLOCK: usize = 64 << 10;
const BITS_PER_BLOCK: u32 = BLOCK as u32 >> REF_SHIFT;
const BLOCKS: usize = (u32::MAX / BITS_PER_BLOCK) as usize + 1;

// No slot lies below the heap, so the start of the card table is free for these two tables.
const RANKS: usize = CARDS.start as usize;
const UNSWEPT: usize = RANKS + BLOCKS;
const _: () = assert!(2 * BLOCKS <= (HEAP_START >> CARDS.shift) as usize);

pub(crate) type Rank = u8;
/// Null, the image, and blocks that hold nothing.
pub(crate) const NONE: Rank = 0;
/// Old, and taken to be live.
pub(crate) const OLD: Rank = 1;
/// The present marking decides what is live here.
pub(crate) const TRACED: Rank = 2;
/// Old, and to be evacuated. Each rank from here up to [`YOUNG`] is one group of regions, and the highest goes first.
pub(crate) const CANDIDATE: Rank = 3;
pub(crate) const YOUNG: Rank = DIRTY_CARD;
/// The present pause moves its objects.
pub(crate) const CONDEMNED: Rank = YOUNG + 1;

/// A byte for each block of the current range.
#[derive(Clone, Copy)]
pub(crate) struct BlockTable(&'static [AtomicU8; BLOCKS]);

#[inline(always)]
pub(crate) fn ranks() -> BlockTable {
    BlockTable::at(RANKS)
}

/// Not zero where dead objects remain after a marking. Their classes may be gone, so only the bitmap finds the others.
#[inline(always)]
pub(crate) fn unswept() -> BlockTable {
    BlockTable::at(UNSWEPT)
}

impl BlockTable {
    #[inline(always)]
    fn at(offset: usize) -> Self {
        // SAFETY: the table is in the range, which stays mapped while it is entered.
        Self(unsafe { &*at(offset) })
    }

    #[inline(always)]
    pub(crate) fn of(self, bits: u32) -> u8 {
        self.0[(bits / BITS_PER_BLOCK) as usize].load(Relaxed)
    }

    /// Whoever sees the value also sees what was written before it was set.
    #[inline]
    pub(crate) fn at_offset(self, offset: usize) -> u8 {
        self.0[offset / BLOCK].load(Acquire)
    }

    pub(crate) fn set(self, offsets: &Range<usize>, value: u8) {
        self.0[offsets.start / BLOCK..offsets.end / BLOCK].iter().for_each(|entry| entry.store(value, Release));
    }
}

/// The entry of a table that has a `u32` for each block.
#[inline]
pub(crate) fn counter(table: SideTable, bits: u32) -> &'static AtomicU32 {
    slot_at(table.offset() + (bits / BITS_PER_BLOCK) as usize * size_of::<u32>())
}

pub(crate) fn counters(table: SideTable, offsets: Range<usize>) -> impl Iterator<Item = &'static AtomicU32> {
    offsets.step_by(BLOCK).map(move |block| counter(table, bits_of(block)))
}

#[inline]
pub(crate) fn is_young(bits: u32) -> bool {
    ranks().of(bits) >= YOUNG
}

/// Whether the reference never changes: it is in the image heap, or null.
#[inline]
pub fn is_immortal(bits: u32) -> bool {
    bits < range::header().first_mortal.load(Relaxed)
}
