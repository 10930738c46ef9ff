//! For each card of the image heap and the old generation, the object that covers its first byte.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use abi::range::HEAP_START;

use super::bitmap::walk_undead;
use super::cards::CARD;
use crate::ObjRef;
use crate::object::{bits_of, offset_of_bits, prefetch_at, slot_at, walk_with_fillers};
use crate::range::SideTable;

const ENTRY_SIZE: usize = size_of::<u32>();

/// Makes [`Config::image_object_starts`](crate::Config::image_object_starts). Gaps between objects must be zero.
#[derive(Default)]
pub struct ObjectStartsBuilder {
    entries: Vec<u32>,
}

impl ObjectStartsBuilder {
    pub fn new() -> Self {
        Self::default()
    }

    /// Records the object with the reference `bits`, which takes `bytes` bytes. Objects may come in any order.
    pub fn record(&mut self, bits: u32, bytes: usize) {
        let start = offset_of_bits(bits) - HEAP_START as usize;
        self.cover(start + bytes);
        self.entries[start.div_ceil(CARD)..(start + bytes).div_ceil(CARD)].fill(bits);
    }

    pub fn finish(mut self, image_heap_bytes: u32) -> Vec<u8> {
        self.cover(image_heap_bytes as usize);
        self.entries.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    /// A card that starts in a gap names its own first byte.
    fn cover(&mut self, bytes: usize) {
        let cards = self.entries.len()..bytes.div_ceil(CARD);
        self.entries.extend(cards.map(|card| bits_of(HEAP_START as usize + card * CARD)));
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ObjectStarts {
    image: &'static [[u8; ENTRY_SIZE]],
    table: usize,
}

impl ObjectStarts {
    pub(crate) fn new(image: &'static [u8]) -> Self {
        Self { image: image.as_chunks().0, table: SideTable::Starts.offset() }
    }

    /// Records an object or filler of the old generation.
    #[inline(always)]
    pub(crate) fn record(&self, object: Range<usize>) {
        let mut card = object.start.div_ceil(CARD);
        while card * CARD < object.end {
            slot_at(self.table + card * ENTRY_SIZE).store(bits_of(object.start), Relaxed);
            card += 1;
        }
    }

    /// The start of the object that covers the first byte of the card of `offset`.
    #[inline]
    pub(crate) fn covering(&self, offset: usize) -> usize {
        offset_of_bits(match self.image.get((offset - HEAP_START as usize) / CARD) {
            Some(entry) => u32::from_le_bytes(*entry),
            None => slot_at(self.table + offset / CARD * ENTRY_SIZE).load(Relaxed),
        })
    }

    /// Records each object and filler that starts in `offsets`.
    pub(crate) fn record_all(&self, offsets: Range<usize>) {
        walk_with_fillers(offsets.clone(), |part| self.record(part.start..part.end.min(offsets.end)));
    }

    /// Starts loading what a scan of the card at `offset` reads first.
    #[inline]
    pub(crate) fn prefetch(&self, offset: usize) {
        prefetch_at(self.table + offset / CARD * ENTRY_SIZE);
        (offset..offset + CARD).step_by(64).for_each(prefetch_at);
    }

    /// Visits the objects that reach into a run of cards, but not those that a marking has found dead.
    #[inline(always)]
    pub(crate) fn for_each_object_in(&self, run: &Range<usize>, visit: impl FnMut(ObjRef)) {
        walk_undead(self.covering(run.start)..run.end, visit);
    }
}
