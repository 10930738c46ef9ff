//! Evacuation: copies what is live in the young generation and in some old regions, and frees those.
//!
//! A young object goes to a survivor region or, when it is old enough, to an old one. An object that cannot move is
//! *kept*: the blocks around it become a region of their own.

mod buffer;
mod copier;

use std::ops::Range;
use std::sync::Mutex;

use self::buffer::{Buffer, Supply};
use self::copier::{Copier, Work};
use super::blocks::{BLOCK, CONDEMNED, Rank, YOUNG, ranks};
use super::cards::{self, CLEAN, DIRTY};
use super::pool::Team;
use super::references::{self, Discovery, Pending, Trace};
use super::regions::{Bytes, Region, Regions};
use super::starts::ObjectStarts;
use crate::object::{Slot, write_filler};
use crate::{KB, ObjRef, Roots};

/// An old region with less room than this is closed.
const MIN_OPEN_ROOM: usize = 4 * KB;

pub(crate) struct Plan {
    pub(crate) starts: ObjectStarts,
    pub(crate) discovery: Discovery,
    pub(crate) tenuring_age: u32,
    pub(crate) survivor_capacity: usize,
    /// How many groups of old regions are evacuated too.
    pub(crate) groups: usize,
    /// The least that is left in a card that was scanned, or that covers a promoted object.
    pub(crate) card_floor: Rank,
}

#[derive(Default)]
pub(crate) struct Outcome {
    /// The bytes copied to survivor regions, and to old ones.
    pub(crate) survivors: usize,
    pub(crate) promoted: usize,
    /// The bytes that the survivor regions held, and how many of them survived again.
    pub(crate) aged_before: usize,
    pub(crate) aged_after: usize,
}

/// What the threads of one pause share.
struct Evacuation<'a> {
    plan: &'a Plan,
    roots: &'a dyn Roots,
    supply: Mutex<Supply<'a>>,
    /// A bit for each condemned block that is old, from the start of the range. It may be shorter.
    old_blocks: Vec<u64>,
}

/// What one thread has done.
struct Findings {
    survivors: Buffer,
    old: Buffer,
    kept: Vec<ObjRef>,
    aged_bytes: usize,
}

impl Evacuation<'_> {
    fn copy(&self, team: Team<'_>, cards: Vec<Range<usize>>, pending: &mut Pending) -> Vec<Findings> {
        let mut leader = Copier::new(self);
        self.roots.pinned(&mut |object| leader.pin(object));
        leader.work = Work { cards, roots: 0..self.roots.parts(), ..leader.work };
        let mut copying = Copying { evacuation: self, team, leader, helpers: Vec::new() };
        copying.revive(&[]);
        references::process(&mut copying, self.plan.discovery.layout, pending);
        let copiers = std::iter::once(copying.leader).chain(copying.helpers);
        copiers
            .map(|Copier { survivors, old, kept, aged_bytes, .. }| Findings { survivors, old, kept, aged_bytes })
            .collect()
    }

    #[inline(always)]
    fn is_old(&self, object: ObjRef) -> bool {
        let block = object.offset() / BLOCK;
        self.old_blocks.get(block / 64).is_some_and(|word| word >> (block % 64) & 1 != 0)
    }
}

/// `cards` are the runs that may point at what is evacuated.
pub(crate) fn collect(
    regions: &mut Regions,
    team: Team<'_>,
    plan: &Plan,
    cards: Vec<Range<usize>>,
    roots: &mut dyn Roots,
    pending: &mut Pending,
) -> Outcome {
    let aged_before = regions.survivors.iter().filter(|region| !region.is_large).map(Region::charge).sum();
    let (condemned, old_blocks) = condemn(regions, plan.groups);
    let supply = Mutex::new(Supply { regions, survivor_room: plan.survivor_capacity });
    let results = Evacuation { plan, roots, supply, old_blocks }.copy(team, cards, pending);
    roots.weak(&mut |slot| *slot = copier::survivor(*slot).unwrap_or(0));

    let (mut outcome, mut all_kept) = (Outcome { aged_before, ..Outcome::default() }, Vec::new());
    for Findings { survivors, old, kept, aged_bytes } in results {
        for (mut region, filled) in survivors.finish() {
            outcome.survivors += filled.len();
            regions.bytes.survivors += filled.len();
            regions.shrink(&mut region);
            regions.survivors.extend((!filled.is_empty()).then_some(region));
        }
        for (region, filled) in old.finish() {
            outcome.promoted += filled.len();
            list_promoted(regions, region, filled, plan.card_floor);
        }
        outcome.aged_after += aged_bytes;
        all_kept.extend(kept);
    }
    all_kept.sort_unstable();
    for region in condemned {
        let [first, end] = [region.start, region.end].map(|at| all_kept.partition_point(|it| it.offset() < at));
        match &all_kept[first..end] {
            [] => regions.free(region),
            kept => retain(regions, region, kept, &plan.starts),
        }
    }
    outcome
}

/// Takes the regions to evacuate from their lists. Also returns [`Evacuation::old_blocks`].
fn condemn(regions: &mut Regions, groups: usize) -> (Vec<Region>, Vec<u64>) {
    let first = regions.groups.len() - groups;
    let mut condemned: Vec<_> = regions.groups.drain(first..).flat_map(|group| group.regions).collect();
    let mut old_blocks = vec![0; if groups > 0 { regions.space.frontier / BLOCK / 64 + 1 } else { 0 }];
    for block in condemned.iter().flat_map(|region| region.start / BLOCK..region.end / BLOCK) {
        old_blocks[block / 64] |= 1 << (block % 64);
    }
    let old = regions.bytes.old - condemned.iter().map(Region::charge).sum::<usize>();
    regions.bytes = Bytes { old, reserved: regions.bytes.reserved, ..Bytes::default() };
    condemned.append(&mut regions.eden);
    condemned.append(&mut regions.survivors);
    condemned.iter().for_each(|region| ranks().set(&region.blocks(), CONDEMNED));
    (condemned, old_blocks)
}

fn list_promoted(regions: &mut Regions, mut region: Region, filled: Range<usize>, card_floor: Rank) {
    if card_floor != CLEAN && !filled.is_empty() {
        cards::raise_all(&filled, card_floor);
    }
    let stays_open = region.end - region.top >= MIN_OPEN_ROOM && region.top > region.start;
    if stays_open {
        // One thread may then scan the last card while another promotes.
        region.top = region.fill_last_card();
        regions.open.push(region);
    } else {
        regions.close(region);
    }
    regions.bytes.old += region.top - filled.start;
}

/// Makes a region of the blocks from the first of the objects that were `kept` to the last, and frees the others.
fn retain(regions: &mut Regions, region: Region, kept: &[ObjRef], starts: &ObjectStarts) {
    let start = kept[0].offset() / BLOCK * BLOCK;
    let (mut top, mut is_young) = (start, false);
    for &object in kept {
        is_young = copier::settle(object, region.is_large);
        if top < object.offset() {
            write_filler(top..object.offset());
        }
        top = object.offset() + object.size();
    }
    regions.free(Region { top: start, end: start, ..region });
    let rest = Region { start, top, is_fresh: false, ..region };
    if is_young {
        ranks().set(&rest.blocks(), YOUNG);
        regions.bytes.survivors += rest.charge();
        regions.survivors.push(rest);
    } else {
        regions.adopt(rest, starts);
        cards::fill(&rest.scanned(), DIRTY);
    }
}

struct Copying<'a, 'e, 't> {
    evacuation: &'a Evacuation<'e>,
    team: Team<'t>,
    leader: Copier<'a, 'e>,
    helpers: Vec<Copier<'a, 'e>>,
}

impl Trace for Copying<'_, '_, '_> {
    fn survivor(&self, bits: u32) -> Option<u32> {
        copier::survivor(bits)
    }

    fn revive(&mut self, slots: &[Slot]) -> bool {
        let evacuation = self.evacuation;
        self.leader.work.slots.extend(slots);
        for mut helper in self.team.share(&mut self.leader, &mut Vec::new(), || Copier::new(evacuation)) {
            self.leader.discovered.append(&mut helper.discovered);
            self.helpers.push(helper);
        }
        true
    }

    fn discovered(&mut self) -> &mut Vec<ObjRef> {
        &mut self.leader.discovered
    }
}
