//! Marks what is reachable.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::bitmap::Bitmap;
use crate::generational::references::{Discovery, Trace};
use crate::object::{SLOT_SIZE, Slot, for_each_slot, prefetch, slot_at};
use crate::{ObjRef, Roots, ShapeKind, Tracer, is_immortal};

/// Objects wait in a queue of this length between their prefetch and their scan.
const PREFETCH_DISTANCE: usize = 8;
/// Longer arrays are scanned piece by piece, which keeps the stack short.
const ARRAY_PIECE: usize = 1024 * SLOT_SIZE;

pub(super) struct Marker {
    bitmap: Bitmap,
    discovery: Discovery,
    /// Objects whose first word is marked, and whose fields are still to be followed.
    stack: Vec<ObjRef>,
    elements: Vec<Range<usize>>,
    discovered: Vec<ObjRef>,
}

impl Marker {
    pub(super) fn new(bitmap: Bitmap, discovery: Discovery) -> Self {
        Self { bitmap, discovery, stack: Vec::new(), elements: Vec::new(), discovered: Vec::new() }
    }

    pub(super) fn into_bitmap(self) -> Bitmap {
        self.bitmap
    }

    /// True for null as well.
    pub(super) fn has_reached(&self, bits: u32) -> bool {
        is_immortal(bits) || self.bitmap.is_marked(bits)
    }

    /// Marks an object, leaving its fields for later.
    #[inline(always)]
    pub(super) fn reach(&mut self, bits: u32) {
        if !is_immortal(bits)
            && self.bitmap.mark_start(bits)
            && let Some(object) = ObjRef::from_bits(bits)
        {
            self.stack.push(object);
        }
    }

    fn drain(&mut self) {
        let mut queue = [ObjRef::at(abi::range::HEAP_START as usize); PREFETCH_DISTANCE];
        let (mut entered, mut left) = (0, 0);
        loop {
            while entered - left < PREFETCH_DISTANCE
                && let Some(object) = self.stack.pop()
            {
                prefetch(object.bits());
                queue[entered % PREFETCH_DISTANCE] = object;
                entered += 1;
            }
            if left < entered {
                self.scan(queue[left % PREFETCH_DISTANCE]);
                left += 1;
            } else if let Some(elements) = self.elements.pop() {
                self.scan_elements(elements);
            } else {
                return;
            }
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: ObjRef) {
        let shape = object.shape();
        self.bitmap.mark_extent(object.bits(), shape.size_of(object));
        if shape.unloadable {
            self.reach(shape.mirror.load(Relaxed));
        }
        let fields = match shape.kind {
            ShapeKind::Instance | ShapeKind::PrimitiveArray => shape.references,
            ShapeKind::ReferenceArray => return self.scan_elements(object.elements()),
            _ => {
                let at_risk = |bits| !is_immortal(bits) && !self.bitmap.is_marked(bits);
                self.discovery.strong_fields(object, at_risk, &mut self.discovered)
            }
        };
        shape.for_each_field(fields, |field| self.reach(slot_at(object.offset() + field).load(Relaxed)));
    }

    fn scan_elements(&mut self, elements: Range<usize>) {
        let end = elements.end.min(elements.start + ARRAY_PIECE);
        if end < elements.end {
            self.elements.push(end..elements.end);
        }
        for_each_slot(elements.start..end, |slot| self.reach(slot.load(Relaxed)));
    }
}

impl Tracer for Marker {
    fn is_live(&self, object: ObjRef) -> bool {
        self.has_reached(object.bits())
    }

    fn mark(&mut self, object: ObjRef) {
        self.reach(object.bits());
        self.drain();
    }
}

/// A marker together with the roots that depend on what it marks.
pub(super) struct Marking<'a> {
    pub(super) marker: Marker,
    pub(super) roots: &'a mut dyn Roots,
}

impl Trace for Marking<'_> {
    fn survivor(&self, bits: u32) -> Option<u32> {
        self.marker.has_reached(bits).then_some(bits)
    }

    fn revive(&mut self, slots: &[Slot]) {
        slots.iter().for_each(|slot| self.marker.reach(slot.load(Relaxed)));
        self.marker.drain();
        while self.roots.conditional(&mut self.marker) {}
    }

    fn take_discovered(&mut self) -> Vec<ObjRef> {
        std::mem::take(&mut self.marker.discovered)
    }
}
