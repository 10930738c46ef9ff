//! The card table. A card outside the young generation holds the highest rank that its slots may point at.
//!
//! So the table is the remembered set of every region. A pause that evacuates the ranks from `r` up scans the cards of
//! at least `r`, and a marking scans those of at least [`TRACED`]. The write barrier sets a card to [`DIRTY`], the rank
//! of the young generation, and whoever scans a card lowers it to what it needs.
//!
//! - While a marking runs, a pause lowers no card below [`TRACED`]. That is how the marker learns of each store.
//! - A card of the image that was ever dirty stays at least [`OLD`], so no collection reads the rest of the image.
//! - The cards of young regions mean nothing.
#![expect(unsafe_code, reason = "reads and writes the card table")]

use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use abi::barrier::CARDS;

use super::blocks::{BLOCK, NONE, OLD, Rank, TRACED, YOUNG, is_immortal, ranks};
use crate::object::{Slot, bits_of, offset_of_slot};
use crate::range::{at, release};

pub(crate) const CARD: usize = 1 << CARDS.shift;
pub(crate) const CLEAN: Rank = NONE;
pub(crate) const DIRTY: Rank = YOUNG;

/// The longest run of cards that is handed out as one piece of work.
const MAX_RUN: usize = 32 * CARD;
const CARDS_PER_WORD: usize = size_of::<u64>();

#[inline]
fn entry(offset: usize) -> usize {
    CARDS.start as usize + (offset >> CARDS.shift)
}

#[inline]
pub(crate) fn card(offset: usize) -> &'static AtomicU8 {
    // SAFETY: the table has an entry for every offset in the range.
    unsafe { &*at(entry(offset)) }
}

#[inline]
pub(crate) fn covering(offsets: &Range<usize>) -> &'static [AtomicU8] {
    // SAFETY: as in `card`.
    unsafe { std::slice::from_raw_parts(at(entry(offsets.start)), offsets.end.div_ceil(CARD) - offsets.start / CARD) }
}

#[inline]
pub(crate) fn fill(offsets: &Range<usize>, value: Rank) {
    covering(offsets).iter().for_each(|card| card.store(value, Relaxed));
}

/// Cleans the cards of blocks that nothing else uses, and gives back the table's pages.
pub(crate) fn discard(blocks: &Range<usize>) {
    release(entry(blocks.start), entry(blocks.end));
}

/// Lowers the cards of a run that is about to be scanned.
#[inline]
pub(crate) fn lower(run: &Range<usize>, floor: Rank) {
    fill(run, if is_immortal(bits_of(run.start)) { floor.max(OLD) } else { floor });
}

/// Notes that `slot` points at `rank`. Other threads may raise the same card, and the program may dirty it.
#[inline(always)]
pub(crate) fn raise(slot: Slot, rank: Rank) {
    let card = card(offset_of_slot(slot));
    if card.load(Relaxed) < rank {
        card.fetch_max(rank, Relaxed);
    }
}

/// No other thread writes these cards.
pub(crate) fn raise_all(offsets: &Range<usize>, rank: Rank) {
    covering(offsets).iter().for_each(|card| card.store(card.load(Relaxed).max(rank), Relaxed));
}

/// Shows a new marking the cards of the image that may point out of it.
pub(crate) fn trace_image(image: &Range<usize>) {
    find(image.clone(), image.end, OLD, |run| raise_all(&run, TRACED));
}

/// Sets the high bit of each byte of `word` that is at least `rank`.
#[inline(always)]
fn at_least(word: u64, rank: Rank) -> u64 {
    const ONES: u64 = u64::MAX / 0xff;
    const HIGH: u64 = 0x80 * ONES;
    let low_reaches = (word & !HIGH) + u64::from(0x80 - (rank & 0x7f)) * ONES;
    HIGH & if rank < 0x80 { low_reaches | word } else { low_reaches & word }
}

/// Visits the runs of cards of at least `rank` in the old regions and the image, as the offsets that they cover. `area`
/// starts at a block.
#[inline]
pub(crate) fn find(area: Range<usize>, image_end: usize, rank: Rank, mut visit: impl FnMut(Range<usize>)) {
    let ranks = ranks();
    for block in area.step_by(BLOCK) {
        let end = if block < image_end { image_end } else { usize::MAX };
        if block >= image_end && !(OLD..YOUNG).contains(&ranks.at_offset(block)) {
            continue;
        }
        // SAFETY: as in `card`. A block's entries are aligned.
        let words: &[AtomicU64; BLOCK / CARD / CARDS_PER_WORD] = unsafe { &*at(entry(block)) };
        if words.iter().fold(0, |all, word| all | word.load(Relaxed)) == 0 {
            continue;
        }
        let mut run = block..block;
        for (index, word) in words.iter().enumerate() {
            let mut due = at_least(word.load(Relaxed).to_le(), rank);
            while due != 0 {
                let start = block + (index * CARDS_PER_WORD + due.trailing_zeros() as usize / 8) * CARD;
                due &= due - 1;
                if start != run.end || run.len() == MAX_RUN {
                    if !run.is_empty() {
                        visit(run);
                    }
                    run = start..start;
                }
                run.end = (start + CARD).min(end);
            }
        }
        if !run.is_empty() {
            visit(run);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_are_compared_each_by_itself() {
        for (value, rank) in (0..=u8::MAX).flat_map(|value| (1..=u8::MAX).map(move |rank| (value, rank))) {
            let bytes = [value, 0xff, value, 0, 0x7f, value, 0x80, value];
            let expected = bytes.map(|byte| if byte >= rank { 0x80 } else { 0 });
            assert_eq!(at_least(u64::from_le_bytes(bytes), rank), u64::from_le_bytes(expected));
        }
    }
}
