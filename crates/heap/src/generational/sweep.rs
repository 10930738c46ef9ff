//! What follows a concurrent marking: choosing the regions to evacuate, and one pass over the old generation.
//!
//! The pass turns dead objects into fillers, and raises each card to the highest group that it points at.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::bitmap::Bitmap;
use super::blocks::{CANDIDATE, OLD, Rank, TRACED, YOUNG, ranks, unswept};
use super::cards::{self, CARD};
use super::pool::{self, Worker, pop_piece, split_ranges, split_stack};
use super::regions::{Group, Region, Regions};
use super::starts::ObjectStarts;
use crate::object::{Slot, write_filler};
use crate::range::SideTable;
use crate::{KB, MB, ObjRef};

const PIECE: usize = 32 * KB;
const PIECE_STEPS: usize = 256;
const MAX_GROUPS: usize = (YOUNG - CANDIDATE) as usize;
/// A region with less garbage than this part of it is never worth evacuating.
const LEAST_GARBAGE: usize = 10;

/// What to evacuate.
pub(crate) struct Wishes {
    /// The garbage that may stay in regions that are mostly live.
    pub(crate) tolerated: usize,
    /// The live bytes that one pause can copy.
    pub(crate) group_bytes: usize,
    /// Whether to take regions even if they have no garbage.
    pub(crate) takes_all: bool,
}

#[derive(Default)]
pub(crate) struct Work {
    /// Regions with dead objects, each with the offset up to which it is swept.
    regions: Vec<(Region, usize)>,
    /// Parts with none, whose cards are yet to be raised.
    windows: Vec<Range<usize>>,
}

/// Ranks the regions once marking is over. `wishes` gets the bytes that were marked. Returns the pass that must follow.
pub(crate) fn select(regions: &mut Regions, wishes: impl FnOnce(usize) -> Wishes) -> Work {
    let (mut work, mut marked, mut partly_live) = (Work::default(), 0, Vec::new());
    work.windows.extend(regions.open.iter().map(Region::filled));
    for region in std::mem::take(&mut regions.old) {
        if ranks().at_offset(region.start) != TRACED {
            work.windows.push(region.scanned());
            regions.old.push(region);
            continue;
        }
        let live = region.take_live();
        marked += live;
        ranks().set(&region.blocks(), OLD);
        if live > 0 && region.is_large {
            Bitmap::get().entry(ObjRef::at(region.start).bits()).store(0, Relaxed);
            work.windows.push(region.scanned());
            regions.old.push(region);
            continue;
        }
        unswept().set(&region.blocks(), 1);
        if live == 0 {
            regions.dead.push(region);
        } else {
            work.regions.push((region, region.start));
            partly_live.push((region, live));
        }
    }
    form_groups(regions, partly_live, &wishes(marked));
    if regions.groups.is_empty() {
        work.windows.clear();
    } else {
        cards::find(regions.image.clone(), regions.image.end, OLD, |run| work.windows.push(run));
    }
    work
}

/// Takes the emptiest regions first, since they free the most for what they cost.
fn form_groups(regions: &mut Regions, mut partly_live: Vec<(Region, usize)>, wishes: &Wishes) {
    partly_live.sort_by_cached_key(|(region, live)| live * KB / region.blocks().len());
    let mut garbage: usize = partly_live.iter().map(|(region, live)| region.blocks().len() - live).sum();
    let (mut count, mut total) = (0, 0);
    for &(ref region, live) in &partly_live {
        let (size, own) = (region.blocks().len(), region.blocks().len() - live);
        let is_worthwhile = own >= size / 2 || (garbage > wishes.tolerated && own >= size / LEAST_GARBAGE);
        if !(is_worthwhile || wishes.takes_all) || total >= MAX_GROUPS * wishes.group_bytes {
            break;
        }
        (count, total, garbage) = (count + 1, total + live, garbage - own);
    }
    let gain: usize = partly_live[..count].iter().map(|(region, live)| region.blocks().len() - live).sum();
    if gain < (regions.bytes.old / 64).max(MB) && !wishes.takes_all {
        count = 0;
    }
    regions.old.extend(partly_live.drain(count..).map(|(region, _)| region));

    // Small groups let each pause take as many as it has time for.
    let group_bytes = (total / MAX_GROUPS + 1).max(wishes.group_bytes / 8);
    for (region, live) in partly_live.into_iter().rev() {
        if regions.groups.last().is_none_or(|group| group.live >= group_bytes) {
            regions.groups.push(Group { rank: CANDIDATE + regions.groups.len() as Rank, live: 0, regions: Vec::new() });
        }
        let group = regions.groups.last_mut().expect("there is one");
        ranks().set(&region.blocks(), group.rank);
        group.live += live;
        group.regions.push(region);
    }
}

/// Visits the marked objects that start in `part` of a region, and makes fillers of what lies before each, and before
/// the next one or `top`. Returns where that next one is.
#[inline(always)]
pub(crate) fn scrub(
    part: Range<usize>,
    top: usize,
    starts: &ObjectStarts,
    mut visit: impl FnMut(ObjRef, usize),
) -> usize {
    let (bitmap, mut offset) = (Bitmap::get(), part.start);
    loop {
        let next = bitmap.next(offset..top).unwrap_or(top).max(offset);
        if next > offset {
            write_filler(offset..next);
            starts.record(offset..next);
        }
        if next >= part.end {
            return next;
        }
        let (object, bytes) = (ObjRef::at(next), ObjRef::at(next).size());
        visit(object, bytes);
        offset = next + bytes;
    }
}

impl pool::Work for Work {
    fn is_empty(&self) -> bool {
        self.regions.is_empty() && self.windows.is_empty()
    }

    fn split(&mut self) -> Self {
        Self { regions: split_stack(&mut self.regions), windows: split_ranges(&mut self.windows, CARD) }
    }
}

pub(crate) struct Sweeper {
    pub(crate) work: Work,
    pub(crate) starts: ObjectStarts,
    pub(crate) has_groups: bool,
}

impl Worker for Sweeper {
    type Work = Work;

    fn work(&mut self) -> &mut Work {
        &mut self.work
    }

    fn run<const SHARED: bool>(&mut self, steps: usize) {
        let ranks = ranks();
        let remember = |slot: Slot| {
            if let rank @ CANDIDATE.. = ranks.of(slot.load(Relaxed)) {
                cards::raise(slot, rank);
            }
        };
        for _ in 0..steps.div_ceil(PIECE_STEPS) {
            if let Some(window) = pop_piece(&mut self.work.windows, PIECE) {
                self.starts.for_each_object_in(&window, |object| object.for_each_slot_in(&window, remember));
            } else if let Some((region, swept)) = self.work.regions.pop() {
                let next = scrub(swept..region.top.min(swept + PIECE), region.top, &self.starts, |object, _| {
                    if self.has_groups {
                        object.for_each_reference_slot(remember);
                    }
                });
                if next < region.top {
                    self.work.regions.push((region, next));
                } else {
                    unswept().set(&region.blocks(), 0);
                    SideTable::Marks.clear(&region.blocks());
                }
            }
        }
    }
}
