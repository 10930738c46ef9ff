//! One thread's copying loop. It goes depth first, so an object lands next to what it points at.
#![expect(unsafe_code, reason = "copies objects")]

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use abi::object::COLLECTOR_BITS;

use super::Evacuation;
use super::buffer::{Buffer, OVERRUN};
use crate::generational::cards::{DIRTY, card};
use crate::generational::references::Trace;
use crate::generational::starts::ObjectStarts;
use crate::object::{SLOT_SIZE, Slot, bits_of, for_each_slot, offset_of_slot, prefetch, slot_at};
use crate::range::at;
use crate::{ObjRef, Shape, ShapeKind};

// A header is read as one word: the class below, the status above.
/// Set in the header of an object that has been copied; the status is then the copy. No class has an odd offset.
const FORWARDED: u64 = 1;
/// The number of collections that the object has survived.
const AGE: u64 = (COLLECTOR_BITS as u64) << 32;
const ONE_AGE: u64 = 1 << AGE.trailing_zeros();

/// Longer arrays are scanned piece by piece, which keeps the stack short and lets threads share them.
const ARRAY_PIECE: usize = 256 * SLOT_SIZE;
/// What a piece of an array or a run of cards counts as, in slots.
const PIECE_STEPS: usize = 32;

/// Objects that were allocated together tend to survive together, so memory this many words to either side of a
/// survivor is prefetched. Following one pointer at a time would wait for each cache line in turn.
const NEIGHBOUR_DISTANCE: u32 = 64;

/// What remains to be scanned.
#[derive(Default)]
pub(super) struct Work {
    /// Slots that point at condemned objects.
    slots: Vec<Slot>,
    /// Elements of arrays that have been copied.
    elements: Vec<Range<usize>>,
    pub(super) cards: Vec<Range<usize>>,
}

impl Work {
    pub(super) fn is_empty(&self) -> bool {
        self.slots.is_empty() && self.elements.is_empty() && self.cards.is_empty()
    }

    /// Gives away about half. The oldest slots are nearest the roots, so most hangs from them.
    pub(super) fn split(&mut self) -> Self {
        let mut half = Self {
            slots: self.slots.drain(..self.slots.len() / 2).collect(),
            elements: Vec::new(),
            cards: self.cards.split_off(self.cards.len() / 2),
        };
        for elements in self.elements.iter_mut().filter(|elements| elements.len() > ARRAY_PIECE) {
            let middle = elements.start + elements.len() / 2 / SLOT_SIZE * SLOT_SIZE;
            half.elements.push(middle..elements.end);
            elements.end = middle;
        }
        half
    }
}

/// What a thread learned, besides its copies.
#[derive(Default)]
pub(super) struct Findings {
    discovered: Vec<ObjRef>,
    /// The bytes copied out of the survivor space.
    pub(super) aged_bytes: usize,
}

pub(super) struct Copier<'a> {
    pub(super) evacuation: &'a Evacuation<'a>,
    pub(super) work: Work,
    findings: Findings,
    survivor: Buffer<'a>,
    old: Buffer<'a>,
    // Copies of what the loop needs from `evacuation`, whose cache lines other threads write.
    first_condemned: u32,
    condemned_count: u32,
    young_start: usize,
    tenuring_age: u64,
    starts: ObjectStarts,
}

#[inline(always)]
fn header(object: ObjRef) -> &'static AtomicU64 {
    // SAFETY: an object starts with an aligned header.
    unsafe { &*object.address().cast() }
}

#[inline(always)]
fn forwardee(header: u64) -> Option<u32> {
    (header & FORWARDED != 0).then_some((header >> 32) as u32)
}

impl<'a> Copier<'a> {
    pub(super) fn new(evacuation: &'a Evacuation<'a>, work: Work) -> Self {
        Self {
            evacuation,
            work,
            findings: Findings::default(),
            survivor: Buffer::new(&evacuation.survivor),
            old: Buffer::new(&evacuation.old),
            first_condemned: evacuation.condemned.start,
            condemned_count: evacuation.condemned.len() as u32,
            young_start: evacuation.young_start,
            tenuring_age: u64::from(evacuation.plan.tenuring_age) * ONE_AGE,
            starts: evacuation.plan.starts,
        }
    }

    #[inline(always)]
    fn is_condemned(&self, bits: u32) -> bool {
        bits.wrapping_sub(self.first_condemned) < self.condemned_count
    }

    /// Returns the new value of a root, leaving the object's fields for later.
    pub(super) fn copy_root(&mut self, bits: u32) -> u32 {
        match ObjRef::from_bits(bits) {
            Some(object) if self.is_condemned(bits) => self.copy::<false>(object),
            _ => bits,
        }
    }

    /// Does about `steps` steps of work, and returns whether none is left. `SHARED` says that other threads copy too.
    pub(super) fn run<const SHARED: bool>(&mut self, mut steps: usize) -> bool {
        while steps > 0 {
            if let Some(slot) = self.work.slots.pop() {
                self.update::<SHARED>(slot);
                steps -= 1;
            } else if self.scan_piece() {
                steps = steps.saturating_sub(PIECE_STEPS);
            } else {
                break;
            }
        }
        self.work.is_empty()
    }

    pub(super) fn finish(&mut self) {
        self.run::<false>(usize::MAX);
    }

    pub(super) fn retire(mut self) -> Findings {
        self.survivor.retire();
        self.old.retire();
        self.findings
    }

    pub(super) fn absorb(&mut self, findings: Findings) {
        self.findings.discovered.extend(findings.discovered);
        self.findings.aged_bytes += findings.aged_bytes;
    }

    #[inline(never)]
    fn scan_piece(&mut self) -> bool {
        if let Some(elements) = self.work.elements.pop() {
            let end = elements.end.min(elements.start + ARRAY_PIECE);
            if end < elements.end {
                self.work.elements.push(end..elements.end);
            }
            for_each_slot(elements.start..end, |slot| self.enqueue(slot));
        } else if let Some(run) = self.work.cards.pop() {
            let starts = self.starts;
            starts.for_each_slot_in(&run, |slot| self.enqueue(slot));
        } else {
            return false;
        }
        true
    }

    #[inline(always)]
    fn enqueue(&mut self, slot: Slot) {
        let bits = slot.load(Relaxed);
        if self.is_condemned(bits) {
            prefetch(bits);
            self.work.slots.push(slot);
        }
    }

    #[inline(always)]
    fn update<const SHARED: bool>(&mut self, slot: Slot) {
        let Some(object) = ObjRef::from_bits(slot.load(Relaxed)) else { return };
        let copy = self.copy::<SHARED>(object);
        slot.store(copy, Relaxed);
        let offset = offset_of_slot(slot);
        if (copy >= bits_of(self.young_start)) & (offset < self.young_start) {
            card(offset).store(DIRTY, Relaxed);
        }
    }

    /// Returns the copy of a condemned object, making it if there is none.
    #[inline(always)]
    fn copy<const SHARED: bool>(&mut self, object: ObjRef) -> u32 {
        let original = header(object).load(Relaxed);
        if let Some(copy) = forwardee(original) {
            return copy;
        }
        prefetch(object.bits() - NEIGHBOUR_DISTANCE);
        prefetch(object.bits() + NEIGHBOUR_DISTANCE);
        let shape = Shape::of_class(original as u32);
        let bytes = shape.size_of(object);
        let age = original & AGE;
        let in_survivor = if age < self.tenuring_age { self.survivor.allocate(bytes) } else { None };
        let start = match in_survivor {
            Some(start) => start,
            None => self.old.allocate(bytes).expect("the old generation has room for the whole heap"),
        };
        let copy = ObjRef::at(start);

        // Other threads need only the copy's address, so the race is settled before anything is written.
        let forwarding = u64::from(copy.bits()) << 32 | FORWARDED;
        if !SHARED {
            header(object).store(forwarding, Relaxed);
        } else if let Err(winner) = header(object).compare_exchange(original, forwarding, Relaxed, Relaxed) {
            let buffer = if in_survivor.is_some() { &mut self.survivor } else { &mut self.old };
            buffer.undo(start..start + bytes);
            return (winner >> 32) as u32;
        }

        // SAFETY: both objects take `bytes`. The buffer allows the overrun, which is never read as data, and mapped
        // memory follows every space.
        unsafe {
            if bytes <= OVERRUN {
                at::<u8>(start).copy_from_nonoverlapping(object.address(), OVERRUN);
            } else {
                at::<u8>(start).copy_from_nonoverlapping(object.address(), bytes);
            }
        }
        if in_survivor.is_some() {
            header(copy).store(original + ONE_AGE, Relaxed);
        } else {
            header(copy).store(original & !AGE, Relaxed);
            self.starts.record(start..start + bytes);
        }
        self.findings.aged_bytes += if age != 0 { bytes } else { 0 };
        self.scan(copy, shape);
        copy.bits()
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
        let Evacuation { plan, condemned, .. } = self.evacuation;
        plan.discovery.strong_fields(reference, |bits| condemned.contains(&bits), &mut self.findings.discovered)
    }
}

impl Trace for Copier<'_> {
    fn survivor(&self, bits: u32) -> Option<u32> {
        match ObjRef::from_bits(bits) {
            Some(object) if self.is_condemned(bits) => forwardee(header(object).load(Relaxed)),
            _ => Some(bits),
        }
    }

    fn revive(&mut self, slots: &[Slot]) {
        self.work.slots.extend(slots);
        self.finish();
    }

    fn take_discovered(&mut self) -> Vec<ObjRef> {
        std::mem::take(&mut self.findings.discovered)
    }
}
