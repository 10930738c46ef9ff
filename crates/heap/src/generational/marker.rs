//! Marks what is reachable in the [`TRACED`] regions, in a pause or while the program runs.
//!
//! It also scans cards, which it lowers to what they need. With no such region that is all it does: *refinement*.

use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::fence;

use super::bitmap::Bitmap;
use super::blocks::{self, BLOCK, BlockTable, CANDIDATE, Rank, TRACED, is_young, ranks};
use super::cards::{self, CARD, CLEAN};
use super::pool::{self, Team, Worker, pop_piece, split_range, split_ranges, split_stack};
use super::references::{Discovery, Trace};
use super::starts::ObjectStarts;
use crate::object::{SLOT_SIZE, Slot, bits_of, for_each_slot, offset_of_bits, offset_of_slot, prefetch, slot_at, walk};
use crate::range::SideTable;
use crate::{ObjRef, Purpose, Roots, ShapeKind, Tracer};

/// Objects wait in a queue of this length between their prefetch and their scan.
const PREFETCH_DISTANCE: usize = 8;
/// Longer arrays are scanned piece by piece, which keeps the stack short.
const ARRAY_PIECE: usize = 256 * SLOT_SIZE;
/// What a card or a part of the roots counts as, in objects.
const PIECE_STEPS: usize = 8;

#[derive(Default)]
pub(crate) struct Work {
    /// Marked objects whose fields are still to be followed.
    pub(crate) objects: Vec<ObjRef>,
    pub(crate) elements: Vec<Range<usize>>,
    /// Blocks whose cards are to be searched.
    pub(crate) areas: Vec<Range<usize>>,
    /// References that were discovered before, and whose referents may have been marked since.
    pub(crate) doubtful: Vec<ObjRef>,
    /// References whose referents are to be marked.
    pub(crate) spared: Vec<ObjRef>,
    /// The numbers of parts of the roots, and the survivor regions.
    pub(crate) roots: Range<usize>,
    pub(crate) survivors: Vec<Range<usize>>,
}

impl pool::Work for Work {
    fn is_empty(&self) -> bool {
        self.objects.is_empty()
            && self.elements.is_empty()
            && self.doubtful.is_empty()
            && self.spared.is_empty()
            && !self.has_seeds()
    }

    fn split(&mut self) -> Self {
        Self {
            objects: split_stack(&mut self.objects),
            elements: split_ranges(&mut self.elements, ARRAY_PIECE),
            areas: split_ranges(&mut self.areas, BLOCK),
            doubtful: split_stack(&mut self.doubtful),
            spared: split_stack(&mut self.spared),
            roots: split_range(&mut self.roots, 1),
            survivors: split_stack(&mut self.survivors),
        }
    }
}

impl Work {
    /// Drops what is good for one pause only. The next marks from the roots and the survivors again.
    pub(crate) fn forget_young(&mut self) {
        (self.roots, self.survivors) = Default::default();
        self.elements.retain(|elements| !is_young(bits_of(elements.start)));
        self.doubtful.retain(|reference| !is_young(reference.bits()));
        self.spared.retain(|reference| !is_young(reference.bits()));
    }

    fn has_seeds(&self) -> bool {
        !self.roots.is_empty() || !self.survivors.is_empty() || !self.areas.is_empty()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub(crate) starts: ObjectStarts,
    pub(crate) image_end: usize,
    pub(crate) discovery: Discovery,
    /// The least card that is scanned.
    pub(crate) card_rank: Rank,
    /// [`TRACED`] for a refinement beside a marking, which marks nothing and leaves the cards to that. Else [`CLEAN`].
    pub(crate) card_floor: Rank,
}

/// What is left of a marking between two turns.
#[derive(Default)]
pub(crate) struct Progress {
    pub(crate) backlog: Vec<Work>,
    pub(crate) discovered: Vec<ObjRef>,
    pub(crate) cards_scanned: usize,
}

impl Progress {
    /// Works until nothing is left, which it returns, or until the team must stop.
    pub(crate) fn advance(&mut self, team: &mut Team<'_>, settings: &Settings, roots: Option<&dyn Roots>) -> bool {
        let new = || Marker::new(settings, roots);
        let mut leader = new();
        let helpers = team.share(&mut leader, &mut self.backlog, new);
        for mut marker in helpers.into_iter().chain([leader]) {
            marker.count_from::<false>(0);
            self.discovered.append(&mut marker.discovered);
            self.cards_scanned += marker.cards_scanned;
        }
        self.backlog.is_empty()
    }
}

/// Whether the marking has reached the object, or need not. True for null as well.
#[inline]
pub(crate) fn has_reached(bits: u32) -> bool {
    ranks().of(bits) != TRACED || Bitmap::get().is_marked(bits)
}

struct Marker<'a> {
    settings: &'a Settings,
    roots: Option<&'a dyn Roots>,
    work: Work,
    ranks: BlockTable,
    bitmap: Bitmap,
    discovered: Vec<ObjRef>,
    cards_scanned: usize,
    /// An object of the block that was last marked in, and the words that are yet to be added to its count.
    counted: u32,
    words: u32,
}

impl Worker for Marker<'_> {
    type Work = Work;

    fn work(&mut self) -> &mut Work {
        &mut self.work
    }

    fn run<const SHARED: bool>(&mut self, mut steps: usize) {
        // Seeds come first, so that a pause which runs out of time has at least found them.
        while steps > 0 {
            let done = if self.work.objects.is_empty() || self.work.has_seeds() {
                self.scan_piece::<SHARED>()
            } else {
                self.scan_objects::<SHARED>(steps)
            };
            steps = steps.saturating_sub(done);
        }
    }
}

impl<'a> Marker<'a> {
    fn new(settings: &'a Settings, roots: Option<&'a dyn Roots>) -> Self {
        let (ranks, bitmap, discovered) = (ranks(), Bitmap::get(), Vec::new());
        Self {
            settings,
            roots,
            work: Work::default(),
            ranks,
            bitmap,
            discovered,
            cards_scanned: 0,
            counted: 0,
            words: 0,
        }
    }

    /// Marks an object, leaving its fields for later.
    #[inline(always)]
    fn reach<const SHARED: bool>(&mut self, bits: u32) {
        if self.ranks.of(bits) == TRACED && self.bitmap.mark::<SHARED>(bits) {
            self.work.objects.extend(ObjRef::from_bits(bits));
        }
    }

    /// Returns how many it scanned.
    fn scan_objects<const SHARED: bool>(&mut self, most: usize) -> usize {
        let mut queue = [ObjRef::at(abi::range::HEAP_START as usize); PREFETCH_DISTANCE];
        let (mut entered, mut left) = (0, 0);
        loop {
            while entered - left < PREFETCH_DISTANCE
                && entered < most
                && let Some(object) = self.work.objects.pop()
            {
                prefetch(object.bits());
                queue[entered % PREFETCH_DISTANCE] = object;
                entered += 1;
            }
            if left == entered {
                return left;
            }
            let object = queue[left % PREFETCH_DISTANCE];
            left += 1;
            if object.offset() / BLOCK != offset_of_bits(self.counted) / BLOCK {
                self.count_from::<SHARED>(object.bits());
            }
            self.words += bits_of(object.size());
            self.scan::<SHARED>(object);
        }
    }

    #[inline]
    fn count_from<const SHARED: bool>(&mut self, object: u32) {
        let words = std::mem::take(&mut self.words);
        let live = blocks::counter(SideTable::LiveWords, std::mem::replace(&mut self.counted, object));
        match words {
            0 => {}
            _ if SHARED => _ = live.fetch_add(words, Relaxed),
            _ => live.store(live.load(Relaxed) + words, Relaxed),
        }
    }

    #[inline(always)]
    fn scan<const SHARED: bool>(&mut self, object: ObjRef) {
        let shape = object.shape();
        if shape.unloadable {
            self.reach::<SHARED>(shape.mirror.load(Relaxed));
        }
        let fields = match shape.kind {
            ShapeKind::Instance | ShapeKind::PrimitiveArray => shape.references,
            ShapeKind::ReferenceArray => {
                let elements = object.elements();
                if elements.len() > ARRAY_PIECE {
                    return self.work.elements.push(elements);
                }
                return for_each_slot(elements, |slot| self.reach::<SHARED>(slot.load(Relaxed)));
            }
            _ => self.strong_fields(object),
        };
        shape.for_each_field(fields, |field| self.reach::<SHARED>(slot_at(object.offset() + field).load(Relaxed)));
    }

    fn strong_fields(&mut self, reference: ObjRef) -> u64 {
        self.settings.discovery.strong_fields(reference, |bits| !has_reached(bits), &mut self.discovered)
    }

    /// Returns the steps that it took, or all if no work is left.
    #[inline(never)]
    fn scan_piece<const SHARED: bool>(&mut self) -> usize {
        if let Some(part) = self.work.roots.next() {
            let roots = self.roots.expect("the world is stopped");
            roots.strong(part, Purpose::Marking, &mut |slot| self.reach::<SHARED>(*slot));
            PIECE_STEPS
        } else if let Some(region) = self.work.survivors.pop() {
            walk(region.clone(), |object| self.scan::<SHARED>(object));
            region.len() / CARD * PIECE_STEPS
        } else if let Some(block) = pop_piece(&mut self.work.areas, BLOCK) {
            let before = self.cards_scanned;
            let Settings { image_end, card_rank, .. } = *self.settings;
            cards::find(block, image_end, card_rank, |run| self.scan_cards::<SHARED>(run));
            1 + (self.cards_scanned - before) * PIECE_STEPS
        } else if let Some(elements) = pop_piece(&mut self.work.elements, ARRAY_PIECE) {
            debug_assert!(self.roots.is_some() || !is_young(bits_of(elements.start)), "a pause may have moved it");
            for_each_slot(elements, |slot| self.reach::<SHARED>(slot.load(Relaxed)));
            2 * PIECE_STEPS
        } else if let Some(reference) = self.work.doubtful.pop() {
            self.scan::<SHARED>(reference);
            1
        } else if let Some((reference, layout)) = self.work.spared.pop().zip(self.settings.discovery.layout) {
            self.reach::<SHARED>(reference.field(layout.referent).load(Relaxed));
            1
        } else {
            usize::MAX
        }
    }

    /// The program stores a reference before it dirties the card, and this lowers the card before it reads the slots.
    /// So either the scan sees the store, or the card stays dirty.
    fn scan_cards<const SHARED: bool>(&mut self, run: Range<usize>) {
        self.cards_scanned += run.len().div_ceil(CARD);
        cards::lower(&run, self.settings.card_floor);
        fence(SeqCst);
        self.settings.starts.for_each_object_in(&run, |object| {
            // One that is not marked yet is scanned whole if it ever is.
            let (shape, is_live) = (object.shape(), self.settings.card_floor == CLEAN && has_reached(object.bits()));
            if is_live && shape.unloadable {
                self.reach::<SHARED>(shape.mirror.load(Relaxed));
            }
            let is_reference = !matches!(shape.kind, ShapeKind::Instance) && !shape.kind.is_array();
            let weak_fields = if is_live && is_reference { shape.references ^ self.strong_fields(object) } else { 0 };
            let referent = (weak_fields != 0).then(|| object.offset() + weak_fields.ilog2() as usize * SLOT_SIZE);
            object.for_each_slot_in(
                &run,
                #[inline(always)]
                |slot| {
                    let bits = slot.load(Relaxed);
                    match self.ranks.of(bits) {
                        TRACED if is_live && referent != Some(offset_of_slot(slot)) => self.reach::<SHARED>(bits),
                        rank @ CANDIDATE.. => cards::raise(slot, rank),
                        _ => {}
                    }
                },
            );
        });
    }
}

/// A marking in a pause, together with the roots that depend on what it marks.
pub(crate) struct Marking<'a> {
    pub(crate) progress: &'a mut Progress,
    pub(crate) team: Team<'a>,
    pub(crate) settings: Settings,
    pub(crate) roots: &'a mut dyn Roots,
}

impl Tracer for Work {
    fn is_live(&self, object: ObjRef) -> bool {
        has_reached(object.bits())
    }

    fn mark(&mut self, object: ObjRef) {
        if ranks().of(object.bits()) == TRACED && Bitmap::get().mark::<false>(object.bits()) {
            self.objects.push(object);
        }
    }
}

impl Marking<'_> {
    /// Marks from the roots and from `work`, and returns whether it has finished.
    pub(crate) fn start(&mut self, mut work: Work) -> bool {
        self.roots.start_marking(&mut work);
        self.trace(Work { roots: 0..self.roots.parts(), ..work })
    }

    fn trace(&mut self, mut work: Work) -> bool {
        self.roots.conditional(&mut work);
        loop {
            self.progress.backlog.push(std::mem::take(&mut work));
            if !self.progress.advance(&mut self.team, &self.settings, Some(self.roots)) {
                return false;
            }
            if !self.roots.conditional(&mut work) {
                return true;
            }
        }
    }
}

impl Trace for Marking<'_> {
    fn survivor(&self, bits: u32) -> Option<u32> {
        has_reached(bits).then_some(bits)
    }

    fn revive(&mut self, slots: &[Slot]) -> bool {
        let mut work = Work::default();
        slots.iter().filter_map(|slot| ObjRef::from_bits(slot.load(Relaxed))).for_each(|object| work.mark(object));
        self.trace(work)
    }

    fn discovered(&mut self) -> &mut Vec<ObjRef> {
        &mut self.progress.discovered
    }
}
