//! The full collection: marks all that is live and slides it together, in one pause and on all threads.
//!
//! Each *stretch* of adjacent regions is compacted by itself, towards its start. An object's new place follows from the
//! bitmap and a table of destinations. So headers keep their locks and hashes, and one pass both updates and moves.
#![expect(unsafe_code, reason = "moves objects")]

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::bitmap::{Bitmap, ENTRY_WORDS};
use super::blocks::{BLOCK, BlockTable, CONDEMNED, OLD, TRACED, ranks, unswept};
use super::cards::{self, CARD};
use super::marker::{Marking, Progress, Settings, Work, has_reached};
use super::pool::Team;
use super::references::{self, Pending};
use super::regions::{LARGE, REGION, Region, Regions};
use super::starts::ObjectStarts;
use super::sweep;
use crate::object::{Slot, bits_of, offset_of_bits, slot_at};
use crate::range::{SideTable, at};
use crate::{MB, ObjRef, Roots, Tracer};

/// A stretch is one thread's work.
const MAX_STRETCH: usize = 16 * MB;

/// Leaves every object in an old region. If `joins_gaps`, large objects move too, so that the free blocks are in as few
/// pieces as can be. One thread does that.
pub(crate) fn collect(
    regions: &mut Regions,
    team: Team<'_>,
    settings: Settings,
    joins_gaps: bool,
    roots: &mut dyn Roots,
    pending: &mut Pending,
) {
    let (all, heap) = (regions.take_all(), regions.space.start..regions.space.frontier);
    SideTable::Marks.clear(&heap);
    for region in &all {
        region.take_live();
        ranks().set(&region.blocks(), TRACED);
        unswept().set(&region.blocks(), 0);
    }
    mark(&regions.image, Team { gang: team.gang, ..team }, settings, roots, pending);

    let mut pinned = Vec::new();
    roots.pinned(&mut |object| pinned.push(object.offset()));
    pinned.sort_unstable();
    let Layout { stretches, fixed } = Layout::of(regions, all, &pinned, joins_gaps);
    let forwarding = Forwarding { ranks: ranks(), bitmap: Bitmap::get(), table: SideTable::Destinations.offset() };
    let planned = team.gang.map(team.threads, &stretches, |stretch| forwarding.plan(stretch));

    roots.relocate(&mut |slot| *slot = forwarding.forward(*slot));
    pending.relocate(|bits| forwarding.forward(bits));
    let starts = &settings.starts;
    let mut windows = Vec::new();
    cards::find(regions.image.clone(), regions.image.end, OLD, |run| windows.push(run));
    team.gang.map(team.threads, &fixed, |region| make_walkable(region, starts));
    for scanned in fixed.iter().map(Region::scanned) {
        windows.extend(scanned.clone().step_by(REGION).map(|start| start..scanned.end.min(start + REGION)));
    }
    team.gang.map(team.threads, &windows, |window| {
        cards::lower(window, cards::CLEAN);
        starts.for_each_object_in(window, |object| object.for_each_slot_in(window, |slot| forwarding.update(slot)));
    });
    team.gang.map(team.threads, &stretches, |stretch| forwarding.compact(stretch, starts));

    for (stretch, new) in stretches.iter().zip(&planned) {
        let end = new.last().map_or(stretch.blocks.start, |region| region.end);
        let filled = stretch.regions.iter().map(|region| region.start.max(end)..region.top);
        filled.for_each(|freed| regions.poison(freed));
        regions.free_blocks(end..stretch.blocks.end, stretch.blocks.end);
        cards::fill(&(stretch.blocks.start..end), cards::CLEAN);
    }
    for region in planned.into_iter().flatten().chain(fixed) {
        ranks().set(&region.blocks(), OLD);
        regions.bytes.old += region.charge();
        regions.close(region);
    }
    SideTable::Marks.clear(&heap);
    SideTable::Destinations.clear(&heap);
}

fn mark(image: &Range<usize>, team: Team<'_>, settings: Settings, roots: &mut dyn Roots, pending: &mut Pending) {
    let mut work = Work { areas: vec![image.clone()], ..Work::default() };
    // The references that a young collection has just made pending are in no root yet.
    pending.ends.into_iter().for_each(|(head, _)| work.mark(head));
    let mut marking = Marking { progress: &mut Progress::default(), team, settings, roots };
    marking.start(work);
    references::process(&mut marking, settings.discovery.layout, pending);
    let roots = marking.roots;
    let mut forget = |slot: &mut u32| *slot = if has_reached(*slot) { *slot } else { 0 };
    roots.weak(&mut forget);
    roots.unload();
    (0..).take_while(|&table| roots.sweep(table, &mut forget)).for_each(drop);
}

fn make_walkable(region: &Region, starts: &ObjectStarts) {
    if region.is_large {
        starts.record(region.scanned());
    } else {
        cards::fill(&region.blocks(), cards::CLEAN);
        sweep::scrub(region.filled(), region.top, starts, |object, bytes| {
            starts.record(object.offset()..object.offset() + bytes);
        });
    }
    region.fill_last_card();
}

struct Stretch {
    blocks: Range<usize>,
    regions: Vec<Region>,
}

/// What moves, and what does not.
struct Layout {
    stretches: Vec<Stretch>,
    fixed: Vec<Region>,
}

impl Layout {
    /// Ranks the regions to match, and frees the large ones that are dead.
    fn of(regions: &mut Regions, all: Vec<Region>, pinned: &[usize], joins_gaps: bool) -> Self {
        let (mut stretches, mut fixed) = (Vec::<Stretch>::new(), Vec::<Region>::new());
        for region in all {
            let live = region.take_live();
            let is_pinned =
                pinned.get(pinned.partition_point(|&at| at < region.start)).is_some_and(|&at| at < region.end);
            // Moving a region that is full of live objects would gain nothing.
            let is_dense = live >= REGION / 2 && live == region.charge() && region.end - region.top < REGION / 64;
            if region.is_large && live == 0 {
                regions.free(region);
            } else if is_pinned || (!joins_gaps && (region.is_large || is_dense)) {
                fixed.push(region);
            } else {
                ranks().set(&region.blocks(), CONDEMNED);
                let obstacles = regions.lent.iter().map(|lent| lent.end).chain(fixed.last().map(|it| it.end));
                let obstacle = obstacles.filter(|&end| end <= region.start).max().unwrap_or(regions.space.start);
                let start = if joins_gaps { obstacle } else { region.start };
                match stretches.last_mut() {
                    Some(last)
                        if last.blocks.end >= start
                            && last.blocks.start >= obstacle
                            && (joins_gaps || last.blocks.len() < MAX_STRETCH) =>
                    {
                        last.blocks.end = region.end;
                        last.regions.push(region);
                    }
                    _ => stretches.push(Stretch { blocks: start..region.end, regions: vec![region] }),
                }
            }
        }
        stretches.iter().for_each(|stretch| _ = regions.space.claim(&stretch.blocks));
        Self { stretches, fixed }
    }
}

/// Where each live object moves. The objects that start in one card stay together.
struct Forwarding {
    ranks: BlockTable,
    /// It gains the bits of each object's other words in the card where that starts.
    bitmap: Bitmap,
    table: usize,
}

impl Forwarding {
    /// The new reference of the first object that starts in the card of `bits`.
    #[inline(always)]
    fn destination(&self, bits: u32) -> Slot {
        slot_at(self.table + (bits / ENTRY_WORDS) as usize * size_of::<u32>())
    }

    /// Returns the regions that the stretch will hold. No object moves up.
    fn plan(&self, stretch: &Stretch) -> Vec<Region> {
        let mut planned = Vec::new();
        let (mut filled, mut last_card) = (stretch.blocks.start..stretch.blocks.start, 0);
        let mut finish = |filled: &mut Range<usize>, is_large| {
            planned.extend((filled.start < filled.end).then(|| Region::around(filled.clone(), is_large)));
            *filled = filled.end.next_multiple_of(BLOCK)..filled.end.next_multiple_of(BLOCK);
        };
        for region in &stretch.regions {
            self.bitmap.for_each(region.filled(), |object, bytes| {
                if std::mem::replace(&mut last_card, object.offset() / CARD) != last_card {
                    let next = filled.end.next_multiple_of(BLOCK);
                    let is_full = next - filled.start >= REGION && filled.end + bytes + CARD > next;
                    if bytes > LARGE || (is_full && next <= object.offset()) {
                        finish(&mut filled, false);
                    }
                    self.destination(object.bits()).store(bits_of(filled.end), Relaxed);
                }
                let (entry, first) = (self.bitmap.entry(object.bits()), object.bits() % ENTRY_WORDS);
                let words = u64::MAX >> (ENTRY_WORDS - bits_of(bytes.min(CARD)));
                entry.store(entry.load(Relaxed) | words << first, Relaxed);
                filled.end += bytes;
                if bytes > LARGE {
                    finish(&mut filled, true);
                }
            });
        }
        finish(&mut filled, false);
        planned
    }

    #[inline(always)]
    fn forward(&self, bits: u32) -> u32 {
        if self.ranks.of(bits) != CONDEMNED {
            return bits;
        }
        debug_assert!(self.bitmap.is_marked(bits), "{bits:#x} is relocated, but was not marked");
        let before = self.bitmap.entry(bits).load(Relaxed) & ((1 << (bits % ENTRY_WORDS)) - 1);
        self.destination(bits).load(Relaxed) + before.count_ones()
    }

    #[inline(always)]
    fn update(&self, slot: Slot) {
        slot.store(self.forward(slot.load(Relaxed)), Relaxed);
    }

    /// Updates the live objects of a stretch, and moves them.
    fn compact(&self, stretch: &Stretch, starts: &ObjectStarts) {
        let slide = |run: &Range<usize>, to: usize| {
            if to != run.start {
                // SAFETY: objects move down in address order, so what this overwrites is dead or has moved.
                unsafe { at::<u8>(to).copy_from(at(run.start), run.len()) };
            }
        };
        let (mut run, mut run_target) = (0..0, 0);
        for region in &stretch.regions {
            self.bitmap.for_each(region.filled(), |object: ObjRef, bytes| {
                object.for_each_reference_slot(|slot| self.update(slot));
                let target = offset_of_bits(self.forward(object.bits()));
                starts.record(target..target + bytes);
                if object.offset() != run.end || target != run_target + run.len() {
                    slide(&run, run_target);
                    (run.start, run_target) = (object.offset(), target);
                }
                run.end = object.offset() + bytes;
            });
        }
        slide(&run, run_target);
    }
}
