//! The mark bitmap, with a bit for each word of the heap. It is zero wherever no marking or sweep is under way.
#![expect(unsafe_code, reason = "reads and writes a side table")]

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, fence};

use super::blocks::unswept;
use super::cards::CARD;
use crate::ObjRef;
use crate::object::{WORD, bits_of, walk};
use crate::range::{self, SideTable, at};

/// The words of the heap that one entry covers: a card.
pub(crate) const ENTRY_WORDS: u32 = u64::BITS;

#[derive(Clone, Copy)]
pub(crate) struct Bitmap(&'static [AtomicU64]);

impl Bitmap {
    #[inline]
    pub(crate) fn get() -> Self {
        // SAFETY: the table has an entry for each card of the range.
        Self(unsafe { std::slice::from_raw_parts(at(SideTable::Marks.offset()), range::span() / CARD) })
    }

    #[inline(always)]
    pub(crate) fn entry(self, bits: u32) -> &'static AtomicU64 {
        &self.0[(bits / ENTRY_WORDS) as usize]
    }

    #[inline(always)]
    pub(crate) fn is_marked(self, bits: u32) -> bool {
        self.entry(bits).load(Relaxed) >> (bits % ENTRY_WORDS) & 1 != 0
    }

    /// Marks an object's first word, and returns whether it was unmarked. `SHARED` says that other threads mark too.
    #[inline(always)]
    pub(crate) fn mark<const SHARED: bool>(self, bits: u32) -> bool {
        let (entry, bit) = (self.entry(bits), 1 << (bits % ENTRY_WORDS));
        let before = entry.load(Relaxed);
        if before & bit != 0 {
            false
        } else if SHARED {
            entry.fetch_or(bit, SeqCst) & bit == 0
        } else {
            entry.store(before | bit, Relaxed);
            true
        }
    }

    /// The first marked offset in `offsets`.
    #[inline]
    pub(crate) fn next(self, offsets: Range<usize>) -> Option<usize> {
        let mut wanted = u64::MAX << (bits_of(offsets.start) % ENTRY_WORDS);
        for index in offsets.start / CARD..offsets.end.div_ceil(CARD) {
            let found = self.0[index].load(Relaxed) & wanted;
            if found != 0 {
                return Some(index * CARD + found.trailing_zeros() as usize * WORD).filter(|&at| at < offsets.end);
            }
            wanted = u64::MAX;
        }
        None
    }

    /// Visits the marked objects that start in `offsets`, each with its size.
    #[inline(always)]
    pub(crate) fn for_each(self, mut offsets: Range<usize>, mut visit: impl FnMut(ObjRef, usize)) {
        while let Some(offset) = self.next(offsets.clone()) {
            let (object, bytes) = (ObjRef::at(offset), ObjRef::at(offset).size());
            visit(object, bytes);
            offsets.start = offset + bytes;
        }
    }
}

/// Visits the objects that start in `offsets`, a part of one region, but not those that a marking has found dead.
#[inline(always)]
pub(crate) fn walk_undead(offsets: Range<usize>, mut visit: impl FnMut(ObjRef)) {
    if unswept().at_offset(offsets.start) == 0 {
        walk(offsets, visit);
    } else {
        Bitmap::get().for_each(offsets, |object, _| visit(object));
    }
}

/// Whether the last marking has found the object dead. Only a weak table that is yet to be swept can hold such a one.
#[inline]
pub(crate) fn is_dead(object: ObjRef) -> bool {
    let is_unswept = || unswept().at_offset(object.offset()) != 0;
    is_unswept() && !Bitmap::get().is_marked(object.bits()) && {
        // The region may have been swept meanwhile, which clears its marks last.
        fence(Acquire);
        is_unswept()
    }
}
