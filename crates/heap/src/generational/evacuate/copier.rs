//! One thread's copying loop. It goes depth first, so an object lands next to what it points at.
#![expect(unsafe_code, reason = "copies objects")]

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use abi::object::COLLECTOR_BITS;

use super::Evacuation;
use super::buffer::{Buffer, OVERRUN};
use crate::generational::blocks::{BlockTable, CANDIDATE, CONDEMNED, OLD, YOUNG, ranks};
use crate::generational::cards::{self, CARD, DIRTY, card};
use crate::generational::pool::{self, Worker, pop_piece, split_range, split_ranges, split_stack};
use crate::generational::regions::LARGE;
use crate::generational::starts::ObjectStarts;
use crate::object::{SLOT_SIZE, Slot, for_each_slot, offset_of_slot, prefetch, slot_at};
use crate::range::at;
use crate::{ObjRef, Purpose, Shape, ShapeKind};

// A header is read as one word: the class below, the status above.
/// Set in the header of an object that has been copied; the status is then the copy. No class has an odd offset.
const FORWARDED: u64 = 1;
const OWN_BITS: u64 = (COLLECTOR_BITS as u64) << 32;
/// The object survives where it is.
const KEPT: u64 = 1 << OWN_BITS.ilog2();
/// The number of collections that the object has survived.
const AGE: u64 = OWN_BITS & !KEPT;
const ONE_AGE: u64 = 1 << AGE.trailing_zeros();
/// A large array of primitives stays young for so many collections, since that costs no copying.
const LARGE_TENURING_AGE: u64 = 6 * ONE_AGE;

/// Longer arrays are scanned piece by piece, which keeps the stack short and lets threads share them.
const ARRAY_PIECE: usize = 256 * SLOT_SIZE;
/// What a piece of an array, a card or a part of the roots counts as, in slots.
const PIECE_STEPS: usize = 8;

/// Objects that were allocated together tend to survive together, so memory this many words to either side of a
/// survivor is prefetched. Following one pointer at a time would wait for each cache line in turn.
const NEIGHBOUR_DISTANCE: u32 = 64;
/// How many runs ahead the first card is prefetched.
const RUN_DISTANCE: usize = 4;

/// What remains to be scanned.
#[derive(Default)]
pub(super) struct Work {
    /// Slots that point at condemned objects.
    pub(super) slots: Vec<Slot>,
    /// Elements of arrays that have been copied.
    pub(super) elements: Vec<Range<usize>>,
    pub(super) cards: Vec<Range<usize>>,
    /// The numbers of parts of the roots.
    pub(super) roots: Range<usize>,
}

impl pool::Work for Work {
    fn is_empty(&self) -> bool {
        self.slots.is_empty() && self.elements.is_empty() && self.cards.is_empty() && self.roots.is_empty()
    }

    fn split(&mut self) -> Self {
        Self {
            slots: split_stack(&mut self.slots),
            elements: split_ranges(&mut self.elements, ARRAY_PIECE),
            cards: split_stack(&mut self.cards),
            roots: split_range(&mut self.roots, 1),
        }
    }
}

pub(super) struct Copier<'a, 'e> {
    evacuation: &'a Evacuation<'e>,
    pub(super) work: Work,
    pub(super) survivors: Buffer,
    pub(super) old: Buffer,
    pub(super) discovered: Vec<ObjRef>,
    pub(super) kept: Vec<ObjRef>,
    /// The bytes copied of objects that had survived before.
    pub(super) aged_bytes: usize,
    // Copies of what the loop needs from `evacuation`, whose cache lines other threads write.
    ranks: BlockTable,
    tenuring_age: u64,
    starts: ObjectStarts,
}

#[inline(always)]
fn header(object: ObjRef) -> &'static AtomicU64 {
    // SAFETY: an object starts with an aligned header.
    unsafe { &*object.address().cast() }
}

/// The reference by which an object with this header is now known, if it has been reached.
#[inline(always)]
fn destination(object: ObjRef, header: u64) -> Option<u32> {
    (header & (FORWARDED | KEPT) != 0)
        .then(|| if header & FORWARDED != 0 { (header >> 32) as u32 } else { object.bits() })
}

/// The same for any reference.
pub(super) fn survivor(bits: u32) -> Option<u32> {
    match ObjRef::from_bits(bits) {
        Some(object) if ranks().of(bits) == CONDEMNED => destination(object, header(object).load(Relaxed)),
        _ => Some(bits),
    }
}

/// Ends the stay of an object that was kept in place, and returns whether it remains young.
pub(super) fn settle(object: ObjRef, is_large: bool) -> bool {
    let before = header(object).load(Relaxed);
    let is_young = is_large && object.shape().kind == ShapeKind::PrimitiveArray && before & AGE < LARGE_TENURING_AGE;
    header(object).store(if is_young { (before & !KEPT) + ONE_AGE } else { before & !OWN_BITS }, Relaxed);
    is_young
}

impl Worker for Copier<'_, '_> {
    type Work = Work;

    fn work(&mut self) -> &mut Work {
        &mut self.work
    }

    fn run<const SHARED: bool>(&mut self, mut steps: usize) {
        while steps > 0 {
            if let Some(slot) = self.work.slots.pop() {
                self.update::<SHARED>(slot);
                steps -= 1;
            } else {
                steps = steps.saturating_sub(self.scan_piece::<SHARED>());
            }
        }
    }
}

impl<'a, 'e> Copier<'a, 'e> {
    pub(super) fn new(evacuation: &'a Evacuation<'e>) -> Self {
        Self {
            evacuation,
            work: Work::default(),
            survivors: Buffer::new(YOUNG),
            old: Buffer::new(OLD),
            discovered: Vec::new(),
            kept: Vec::new(),
            aged_bytes: 0,
            ranks: ranks(),
            tenuring_age: u64::from(evacuation.plan.tenuring_age) * ONE_AGE,
            starts: evacuation.plan.starts,
        }
    }

    /// Nothing has been copied yet.
    pub(super) fn pin(&mut self, object: ObjRef) {
        if survivor(object.bits()).is_none() {
            self.keep(object, header(object).load(Relaxed));
        }
    }

    /// Returns the steps that it took, or all if no work is left.
    #[inline(never)]
    fn scan_piece<const SHARED: bool>(&mut self) -> usize {
        if let Some(elements) = pop_piece(&mut self.work.elements, ARRAY_PIECE) {
            for_each_slot(elements, |slot| self.enqueue(slot));
        } else if let Some(part) = self.work.roots.next() {
            self.evacuation.roots.strong(part, Purpose::Evacuation, &mut |slot| {
                if let Some(object) = ObjRef::from_bits(*slot).filter(|_| self.ranks.of(*slot) == CONDEMNED) {
                    *slot = self.copy::<SHARED>(object);
                }
            });
        } else if let Some(run) = self.work.cards.pop() {
            let starts = self.starts;
            if let Some(later) = self.work.cards.iter().nth_back(RUN_DISTANCE) {
                starts.prefetch(later.start);
            }
            // A card of a condemned region is scanned with the copies.
            if self.ranks.at_offset(run.start) != CONDEMNED {
                cards::lower(&run, self.evacuation.plan.card_floor);
                starts.for_each_object_in(&run, |object| object.for_each_slot_in(&run, |slot| self.enqueue(slot)));
            }
            return PIECE_STEPS * run.len().div_ceil(CARD);
        } else {
            return usize::MAX;
        }
        PIECE_STEPS
    }

    #[inline(always)]
    fn enqueue(&mut self, slot: Slot) {
        let bits = slot.load(Relaxed);
        let rank = self.ranks.of(bits);
        if rank == CONDEMNED {
            prefetch(bits);
            self.work.slots.push(slot);
        } else if rank >= CANDIDATE {
            cards::raise(slot, rank);
        }
    }

    #[inline(always)]
    fn update<const SHARED: bool>(&mut self, slot: Slot) {
        let Some(object) = ObjRef::from_bits(slot.load(Relaxed)) else { return };
        let copy = self.copy::<SHARED>(object);
        slot.store(copy, Relaxed);
        if self.ranks.of(copy) >= YOUNG {
            card(offset_of_slot(slot)).store(DIRTY, Relaxed);
        }
    }

    /// Returns the copy of a condemned object, making it if there is none.
    #[inline(always)]
    fn copy<const SHARED: bool>(&mut self, object: ObjRef) -> u32 {
        let original = header(object).load(Acquire);
        if let Some(copy) = destination(object, original) {
            return copy;
        }
        prefetch(object.bits() - NEIGHBOUR_DISTANCE);
        prefetch(object.bits() + NEIGHBOUR_DISTANCE);
        let shape = Shape::of_class(original as u32);
        let bytes = shape.size_of(object);
        if bytes > LARGE {
            return self.keep(object, original);
        }
        let (age, supply) = (original & AGE, &self.evacuation.supply);
        // An old object has no age, and stays old.
        let is_minor = age < self.tenuring_age && !self.evacuation.is_old(object);
        let in_survivors = if is_minor { self.survivors.allocate(bytes, supply) } else { None };
        let Some(start) = in_survivors.or_else(|| self.old.allocate(bytes, supply)) else {
            return self.keep(object, original);
        };
        let copy = ObjRef::at(start);

        // Other threads need only the copy's address, so the race is settled before anything is written.
        let forwarding = u64::from(copy.bits()) << 32 | FORWARDED;
        if !SHARED {
            header(object).store(forwarding, Relaxed);
        } else if let Err(winner) = header(object).compare_exchange(original, forwarding, AcqRel, Acquire) {
            if in_survivors.is_some() { &mut self.survivors } else { &mut self.old }.undo(bytes);
            return destination(object, winner).expect("only a collector thread writes it");
        }

        // SAFETY: both objects take `bytes`. The buffer allows the overrun, which is never read as data. Mapped
        // memory follows every region, and may be that of the copy.
        unsafe {
            if bytes <= OVERRUN {
                at::<u8>(start).copy_from(object.address(), OVERRUN);
            } else {
                at::<u8>(start).copy_from_nonoverlapping(object.address(), bytes);
            }
        }
        if in_survivors.is_some() {
            header(copy).store(original + ONE_AGE, Relaxed);
        } else {
            header(copy).store(original & !AGE, Relaxed);
            self.starts.record(start..start + bytes);
        }
        self.aged_bytes += if age != 0 { bytes } else { 0 };
        self.scan(copy, shape);
        copy.bits()
    }

    /// Lets an object survive in place, since it is large or pinned, or no block is left for a copy.
    #[cold]
    fn keep(&mut self, object: ObjRef, original: u64) -> u32 {
        if let Err(winner) = header(object).compare_exchange(original, original | KEPT, AcqRel, Acquire) {
            return destination(object, winner).expect("only a collector thread writes it");
        }
        self.kept.push(object);
        self.scan(object, object.shape());
        object.bits()
    }

    #[inline(always)]
    fn scan(&mut self, copy: ObjRef, shape: &Shape) {
        let fields = match shape.kind {
            ShapeKind::Instance | ShapeKind::PrimitiveArray => shape.references,
            ShapeKind::ReferenceArray => return self.scan_array(copy),
            _ => self.strong_fields(copy),
        };
        shape.for_each_field(fields, |field| self.enqueue(slot_at(copy.offset() + field)));
    }

    #[inline(always)]
    fn scan_array(&mut self, array: ObjRef) {
        let elements = array.elements();
        if elements.len() > ARRAY_PIECE {
            self.work.elements.push(elements);
        } else {
            for_each_slot(elements, |slot| self.enqueue(slot));
        }
    }

    #[cold]
    fn strong_fields(&mut self, reference: ObjRef) -> u64 {
        let at_risk = |bits| self.ranks.of(bits) == CONDEMNED;
        self.evacuation.plan.discovery.strong_fields(reference, at_risk, &mut self.discovered)
    }
}
