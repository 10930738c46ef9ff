//! The card table, which says where older objects may point at younger ones. The write barrier dirties it.
#![expect(unsafe_code, reason = "reads and writes the card table")]

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use abi::barrier::{CARDS, DIRTY_CARD};

use crate::range::{at, zero};

pub(crate) const CARD: usize = 1 << CARDS.shift;
pub(crate) const CLEAN: u8 = 0;
pub(crate) const DIRTY: u8 = DIRTY_CARD;
/// A card of the image heap that may point into the old generation. Only full collections scan it.
pub(crate) const REMEMBERED: u8 = 2;

/// The cards that one test passes over. The compiler vectorizes it.
const GROUP: usize = 64;
/// The longest run of cards that is handed out as one piece of work.
const MAX_RUN: usize = 32 * CARD;

#[inline]
fn entry(offset: usize) -> usize {
    CARDS.start as usize + (offset >> CARDS.shift)
}

#[inline]
pub(crate) fn card(offset: usize) -> &'static AtomicU8 {
    // SAFETY: the table has an entry for every offset in the range.
    unsafe { &*at(entry(offset)) }
}

pub(crate) fn dirty(offsets: Range<usize>) {
    (offsets.start / CARD..offsets.end.div_ceil(CARD)).for_each(|index| card(index * CARD).store(DIRTY, Relaxed));
}

pub(crate) fn clean(offsets: Range<usize>) {
    zero(entry(offsets.start), entry(offsets.end.next_multiple_of(CARD)));
}

/// Finds the cards of `space` that have a bit of `wanted`, sets them to `replacement` and appends the offsets that
/// they cover to `runs`. The world is stopped, and `space` starts a group of cards.
pub(crate) fn take(space: Range<usize>, wanted: u8, replacement: u8, runs: &mut Vec<Range<usize>>) {
    // SAFETY: the entries are in the table, and no other thread runs.
    let groups: &mut [[u8; GROUP]] =
        unsafe { std::slice::from_raw_parts_mut(at(entry(space.start)), space.len().div_ceil(GROUP * CARD)) };
    for (group_index, group) in groups.iter_mut().enumerate() {
        let words = group.as_chunks::<8>().0.iter().fold(0, |all, word| all | u64::from_ne_bytes(*word));
        if words & u64::from_ne_bytes([wanted; 8]) == 0 {
            continue;
        }
        for (index, card) in group.iter_mut().enumerate().filter(|(_, card)| **card & wanted != 0) {
            *card = replacement;
            let start = space.start + (group_index * GROUP + index) * CARD;
            let end = (start + CARD).min(space.end);
            match runs.last_mut() {
                _ if start >= end => {}
                Some(run) if run.end == start && start != space.start && run.len() < MAX_RUN => run.end = end,
                _ => runs.push(start..end),
            }
        }
    }
}
