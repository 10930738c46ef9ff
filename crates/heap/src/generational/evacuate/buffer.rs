//! The regions that one thread copies into.

use std::ops::Range;
use std::sync::Mutex;

use crate::KB;
use crate::generational::blocks::{OLD, Rank};
use crate::generational::gang::lock;
use crate::generational::regions::{REGION, Region, Regions};

/// A buffer keeps this much free after each object, so that a small one can be copied as one block of this size.
pub(super) const OVERRUN: usize = 48;
/// The room for survivors goes to threads in pieces of this size.
const SURVIVOR_PIECE: usize = 256 * KB;

/// Where threads get their regions.
pub(super) struct Supply<'a> {
    pub(super) regions: &'a mut Regions,
    pub(super) survivor_room: usize,
}

impl Supply<'_> {
    /// A region that takes `bytes` more, and how far it may be filled.
    fn take(&mut self, bytes: usize, rank: Rank) -> Option<(Region, usize)> {
        let regions = &mut *self.regions;
        if rank == OLD {
            let open = regions.open.pop_if(|region| region.top + bytes <= region.end);
            return open.or_else(|| regions.claim(bytes, REGION, 0, OLD)).map(|region| (region, region.end));
        }
        let piece = SURVIVOR_PIECE.max(bytes).min(self.survivor_room);
        let region = (bytes <= piece).then(|| regions.claim(bytes, piece, 0, rank))??;
        let limit = region.end.min(region.start + piece);
        self.survivor_room -= limit - region.start;
        Some((region, limit))
    }
}

pub(super) struct Buffer {
    top: usize,
    limit: usize,
    rank: Rank,
    is_exhausted: bool,
    /// The present one is the last. Each still has the top that it came with.
    regions: Vec<Region>,
    tops: Vec<usize>,
}

impl Buffer {
    pub(super) fn new(rank: Rank) -> Self {
        Self { top: 0, limit: 0, rank, is_exhausted: false, regions: Vec::new(), tops: Vec::new() }
    }

    /// Returns the offset of `bytes` bytes. If they are at most [`OVERRUN`], that many may be written there.
    #[inline(always)]
    pub(super) fn allocate(&mut self, bytes: usize, supply: &Mutex<Supply<'_>>) -> Option<usize> {
        if self.top + bytes + OVERRUN > self.limit && (self.is_exhausted || !self.refill(bytes, supply)) {
            return None;
        }
        self.top += bytes;
        Some(self.top - bytes)
    }

    #[cold]
    fn refill(&mut self, bytes: usize, supply: &Mutex<Supply<'_>>) -> bool {
        let Some((region, limit)) = lock(supply).take(bytes + OVERRUN, self.rank) else {
            self.is_exhausted = bytes < KB;
            return false;
        };
        self.tops.extend(self.regions.last().map(|_| self.top));
        self.regions.push(region);
        (self.top, self.limit) = (region.top, limit);
        true
    }

    /// Takes back the last allocation, to which nothing was written.
    pub(super) fn undo(&mut self, bytes: usize) {
        self.top -= bytes;
    }

    /// Each region in the order of their use, with the part that was filled.
    pub(super) fn finish(self) -> impl Iterator<Item = (Region, Range<usize>)> {
        let tops = self.tops.into_iter().chain([self.top]);
        self.regions.into_iter().zip(tops).map(|(region, top)| (Region { top, ..region }, region.top..top))
    }
}
