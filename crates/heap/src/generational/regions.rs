//! Regions: runs of blocks that fill from their start, and are evacuated and freed whole. No object spans two.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use abi::range::HEAP_START;

use super::blocks::{self, BLOCK, NONE, OLD, Rank, ranks, unswept};
use super::cards::{self, CARD, CLEAN};
use super::space::Space;
use super::starts::ObjectStarts;
use crate::object::{WORD, bits_of, offset_of_bits, write_filler};
use crate::range::{self, SideTable};
use crate::{KB, MB, ObjRef, ShapeKind};

/// The size of an ordinary region, where the free blocks allow it.
pub(crate) const REGION: usize = MB;
/// A larger object has a region of its own, and only the last resort moves it.
pub(crate) const LARGE: usize = 256 * KB;

/// `start`, `top` and `end` are offsets.
#[derive(Clone, Copy)]
pub(crate) struct Region {
    pub(crate) start: usize,
    pub(crate) top: usize,
    pub(crate) end: usize,
    pub(crate) is_large: bool,
    /// Whether the blocks beyond the one that `top` is in are known to be zero.
    pub(crate) is_fresh: bool,
}

impl Region {
    /// The least one that holds `filled`, whose start is that of a block.
    pub(crate) fn around(filled: Range<usize>, is_large: bool) -> Self {
        Self {
            start: filled.start,
            top: filled.end,
            end: filled.end.next_multiple_of(BLOCK),
            is_large,
            is_fresh: false,
        }
    }

    pub(crate) fn filled(&self) -> Range<usize> {
        self.start..self.top
    }

    pub(crate) fn blocks(&self) -> Range<usize> {
        self.start..self.end
    }

    /// What it takes of the maximum heap.
    pub(crate) fn charge(&self) -> usize {
        if self.is_large { self.end - self.start } else { self.top - self.start }
    }

    /// The part that a scan of its objects must cover. It has no dead object.
    pub(crate) fn scanned(&self) -> Range<usize> {
        let is_plain = self.is_large && ObjRef::at(self.start).shape().kind == ShapeKind::PrimitiveArray;
        self.start..if is_plain { self.start + WORD } else { self.top }
    }

    /// The bytes that a marking has found in it. Their count starts again.
    pub(crate) fn take_live(&self) -> usize {
        let counters = blocks::counters(SideTable::LiveWords, self.blocks()).filter(|words| words.load(Relaxed) != 0);
        counters.map(|words| offset_of_bits(words.swap(0, Relaxed))).sum()
    }

    /// Fills the rest of its last card, which a scan reads to the end. Returns where that is.
    pub(crate) fn fill_last_card(&self) -> usize {
        let end = self.top.next_multiple_of(CARD);
        if end > self.top {
            write_filler(self.top..end);
        }
        end
    }

    fn touched(&self) -> usize {
        if self.is_fresh { (self.top + CARD).next_multiple_of(BLOCK) } else { self.end }
    }
}

/// Old regions that one pause evacuates.
pub(crate) struct Group {
    pub(crate) rank: Rank,
    pub(crate) live: usize,
    pub(crate) regions: Vec<Region>,
}

/// What is in use.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bytes {
    pub(crate) eden: usize,
    pub(crate) survivors: usize,
    pub(crate) old: usize,
    /// Large objects that are still being zeroed.
    pub(crate) reserved: usize,
    /// The part of all these that counts against eden's capacity.
    pub(crate) budgeted: usize,
    /// What else was allocated since the last pause, being too large for that capacity.
    pub(crate) outsize: usize,
}

impl Bytes {
    pub(crate) fn used(&self) -> usize {
        self.eden + self.survivors + self.old + self.reserved
    }
}

/// Each region is in one of these lists.
pub(crate) struct Regions {
    pub(crate) image: Range<usize>,
    pub(crate) space: Space,
    pub(crate) bytes: Bytes,
    pub(crate) eden: Vec<Region>,
    pub(crate) survivors: Vec<Region>,
    /// Old ones that the next pause promotes into. Their tops are at the start of a card.
    pub(crate) open: Vec<Region>,
    pub(crate) old: Vec<Region>,
    /// By rank, so the last goes first.
    pub(crate) groups: Vec<Group>,
    /// Those in which a marking has found nothing, until the weak tables have forgotten their objects.
    pub(crate) dead: Vec<Region>,
    /// Blocks that a thread is zeroing or giving back, while collections go on.
    pub(crate) lent: Vec<Range<usize>>,
    /// The arrays that were born old since the last pause.
    pub(crate) newborn: Vec<usize>,
    /// Whether freed memory is overwritten.
    poisons: bool,
}

impl Regions {
    pub(crate) fn new(image_bytes: usize, poisons: bool) -> Self {
        let image = HEAP_START as usize..HEAP_START as usize + image_bytes;
        let start = image.end.next_multiple_of(BLOCK);
        assert!(start + 4 * MB < range::span(), "the image heap fills the range");
        range::header().first_mortal.store(bits_of(start), Relaxed);
        Self {
            image,
            space: Space::new(start),
            bytes: Bytes::default(),
            eden: Vec::new(),
            survivors: Vec::new(),
            open: Vec::new(),
            old: Vec::new(),
            groups: Vec::new(),
            dead: Vec::new(),
            lent: Vec::new(),
            newborn: Vec::new(),
            poisons,
        }
    }

    /// The image and every block that was ever used.
    pub(crate) fn extent(&self) -> Range<usize> {
        self.image.start..self.space.frontier
    }

    /// In address order.
    pub(crate) fn all(&self) -> Vec<Region> {
        let lists = [&self.eden, &self.survivors, &self.open, &self.old, &self.dead];
        let mut all: Vec<_> =
            lists.into_iter().chain(self.groups.iter().map(|it| &it.regions)).flatten().copied().collect();
        all.sort_unstable_by_key(|region| region.start);
        all
    }

    /// Empties the lists.
    pub(crate) fn take_all(&mut self) -> Vec<Region> {
        let all = self.all();
        [&mut self.eden, &mut self.survivors, &mut self.open, &mut self.old, &mut self.dead]
            .into_iter()
            .for_each(Vec::clear);
        self.groups.clear();
        self.bytes = Bytes { reserved: self.bytes.reserved, ..Bytes::default() };
        all
    }

    /// An empty ordinary region with room for `least` to `most` bytes, which the caller lists. See [`Space::find`].
    pub(crate) fn claim(&mut self, least: usize, most: usize, spared: usize, rank: Rank) -> Option<Region> {
        let blocks = self.space.find(least, most.max(least).next_multiple_of(BLOCK), spared)?;
        let is_fresh = self.space.claim(&blocks).is_empty();
        if rank == OLD {
            cards::fill(&blocks, CLEAN);
        }
        ranks().set(&blocks, rank);
        Some(Region { start: blocks.start, top: blocks.start, end: blocks.end, is_large: false, is_fresh })
    }

    /// Frees the blocks that a region has not reached.
    pub(crate) fn shrink(&mut self, region: &mut Region) {
        let rest = region.top.next_multiple_of(BLOCK)..region.end;
        self.free_blocks(rest.clone(), region.touched());
        region.end = rest.start;
    }

    /// Lists an old region that gets no more objects.
    pub(crate) fn close(&mut self, mut region: Region) {
        region.fill_last_card();
        self.shrink(&mut region);
        self.old.extend((region.top > region.start).then_some(region));
    }

    /// Makes a region old where it is, with clean cards. Its objects are live.
    pub(crate) fn adopt(&mut self, region: Region, starts: &ObjectStarts) {
        let scanned = region.scanned();
        cards::fill(&if region.is_large { scanned.clone() } else { region.blocks() }, CLEAN);
        starts.record_all(scanned);
        ranks().set(&region.blocks(), OLD);
        self.bytes.old += region.charge();
        self.close(region);
    }

    /// The caller has taken it from its list, and from the count of bytes.
    pub(crate) fn free(&mut self, region: Region) {
        self.poison(region.filled());
        self.free_blocks(region.blocks(), region.touched());
    }

    pub(crate) fn poison(&self, freed: Range<usize>) {
        if self.poisons && !freed.is_empty() {
            range::poison(freed.start, freed.end);
        }
    }

    /// The blocks are zero from `touched` on.
    pub(crate) fn free_blocks(&mut self, blocks: Range<usize>, touched: usize) {
        if !blocks.is_empty() {
            ranks().set(&blocks, NONE);
            if unswept().at_offset(blocks.start) != 0 {
                unswept().set(&blocks, 0);
            }
            self.space.free(blocks, touched);
        }
    }

    /// Takes free blocks for a thread that works on them without the heap's lock. Returns the parts that are not zero.
    pub(crate) fn lend(&mut self, blocks: &Range<usize>) -> Vec<Range<usize>> {
        self.lent.push(blocks.clone());
        self.space.claim(blocks)
    }

    pub(crate) fn take_back(&mut self, blocks: &Range<usize>) {
        self.lent.retain(|lent| lent != blocks);
    }

    /// Gives up evacuating a group.
    pub(crate) fn spare(&mut self, group: Group) {
        group.regions.iter().for_each(|region| ranks().set(&region.blocks(), OLD));
        self.old.extend(group.regions);
    }
}
