//! `java.lang.ref`: which referents to clear, and the list of references that the library is told of.
//!
//! A trace sets aside each active reference that it meets without following the referent. [`process`] then decides
//! them from strongest to weakest, in the same way for an evacuation and a marking.

use std::sync::atomic::Ordering::Relaxed;

use abi::object::REF_SIZE;

use super::blocks::{CANDIDATE, ranks};
use super::cards;
use crate::object::{Slot, prefetch};
use crate::{ObjRef, ReferenceLayout, ShapeKind};

/// How many references ahead of the one that is being decided are prefetched.
const PREFETCH_DISTANCE: usize = 8;

/// Decides which referents a trace does not follow.
#[derive(Clone, Copy)]
pub(crate) struct Discovery {
    /// Without a layout, every referent is strong.
    pub(crate) layout: Option<ReferenceLayout>,
    /// A soft reference that was last used before this time on the soft clock is as good as weak.
    pub(crate) soft_deadline: i64,
}

impl Discovery {
    /// The fields of `reference` to follow, as a mask. If that leaves out the referent, `found` gains the reference.
    /// `at_risk` says whether this collection could free a referent.
    pub(crate) fn strong_fields(
        &self,
        reference: ObjRef,
        at_risk: impl FnOnce(u32) -> bool,
        found: &mut Vec<ObjRef>,
    ) -> u64 {
        let shape = reference.shape();
        let Some(layout) = self.layout else { return shape.references };
        let read = |field| reference.field(field).load(Relaxed);
        let is_weak = match shape.kind {
            ShapeKind::SoftReference => {
                let last_use = i64::from(read(layout.timestamp + 4)) << 32 | i64::from(read(layout.timestamp));
                last_use < self.soft_deadline
            }
            // Once notified, a final reference holds its referent for the finalizer.
            ShapeKind::FinalReference => read(layout.next) == 0,
            _ => true,
        };
        if is_weak && at_risk(read(layout.referent)) {
            found.push(reference);
            shape.references & !(1 << (layout.referent / REF_SIZE))
        } else {
            shape.references
        }
    }
}

/// A trace that has followed all strong references.
pub(crate) trait Trace {
    /// The reference by which the object is now known, if the trace reached it.
    fn survivor(&self, bits: u32) -> Option<u32>;

    /// Makes the objects in `slots` live, with all that they reach, and updates the slots. Returns false if it has run
    /// out of time.
    fn revive(&mut self, slots: &[Slot]) -> bool;

    /// The references that were set aside. One may be there twice, or may have been cleared since.
    fn discovered(&mut self) -> &mut Vec<ObjRef>;
}

/// The references that have become pending, linked through `discovered`.
#[derive(Default)]
pub(crate) struct Pending {
    pub(crate) ends: Option<(ObjRef, ObjRef)>,
    pub(crate) count: usize,
}

impl Pending {
    fn push(&mut self, reference: ObjRef, layout: &ReferenceLayout) {
        if let Some((head, _)) = self.ends {
            store(reference.field(layout.discovered), head.bits());
        }
        self.ends = Some((reference, self.ends.map_or(reference, |(_, tail)| tail)));
        self.count += 1;
    }

    pub(crate) fn relocate(&mut self, forward: impl Fn(u32) -> u32) {
        let moved = |reference: ObjRef| ObjRef::from_bits(forward(reference.bits()));
        self.ends = self.ends.and_then(|(head, tail)| moved(head).zip(moved(tail)));
    }
}

/// Clears or updates the referents that `trace` set aside. Returns false if reviving what finalizers need has run out
/// of time. The phantom references are then set aside again, and the trace must go on.
pub(crate) fn process(trace: &mut impl Trace, layout: Option<ReferenceLayout>, pending: &mut Pending) -> bool {
    let Some(layout) = layout else { return true };
    let mut phantoms = Vec::new();
    loop {
        let mut finalizable = Vec::new();
        for reference in prefetched(&std::mem::take(trace.discovered())) {
            let referent = reference.field(layout.referent);
            match reference.shape().kind {
                ShapeKind::PhantomReference => phantoms.push(reference),
                ShapeKind::FinalReference if reference.field(layout.next).load(Relaxed) != 0 => {}
                _ if update(trace, referent) => {}
                ShapeKind::FinalReference => {
                    store(reference.field(layout.next), reference.bits());
                    finalizable.push(referent);
                    pending.push(reference, &layout);
                }
                _ => {
                    store(referent, 0);
                    pending.push(reference, &layout);
                }
            }
        }
        if finalizable.is_empty() {
            break;
        }
        // What finalizers can reach may include more references.
        if !trace.revive(&finalizable) {
            trace.discovered().append(&mut phantoms);
            return false;
        }
    }
    for reference in prefetched(&phantoms) {
        let referent = reference.field(layout.referent);
        if !update(trace, referent) {
            store(referent, 0);
            pending.push(reference, &layout);
        }
    }
    true
}

fn prefetched(references: &[ObjRef]) -> impl Iterator<Item = ObjRef> {
    references.iter().enumerate().map(|(index, &reference)| {
        references.get(index + PREFETCH_DISTANCE).inspect(|later| prefetch(later.bits()));
        reference
    })
}

/// Updates `referent` if its object survived.
fn update(trace: &impl Trace, referent: Slot) -> bool {
    trace.survivor(referent.load(Relaxed)).map(|bits| store(referent, bits)).is_some()
}

fn store(slot: Slot, bits: u32) {
    slot.store(bits, Relaxed);
    if let rank @ CANDIDATE.. = ranks().of(bits) {
        cards::raise(slot, rank);
    }
}
