//! `java.lang.ref`: which referents to clear, and the list of references that the library is told of.
//!
//! A trace sets aside each active reference that it meets without following the referent. [`process`] then decides
//! them from strongest to weakest, in the same way for both kinds of collection.

use std::sync::atomic::Ordering::Relaxed;

use abi::object::REF_SIZE;

use super::cards::{DIRTY, card};
use crate::object::{Slot, offset_of_slot};
use crate::{ObjRef, ReferenceLayout, ShapeKind, is_young};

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

    /// Makes the objects in `slots` live, with all that they reach, and updates the slots.
    fn revive(&mut self, slots: &[Slot]);

    /// The references set aside since the last call.
    fn take_discovered(&mut self) -> Vec<ObjRef>;
}

/// Clears or updates the referents that `trace` set aside. Returns the head and tail of the newly pending references.
pub(crate) fn process(trace: &mut impl Trace, layout: Option<ReferenceLayout>) -> Option<(ObjRef, ObjRef)> {
    let layout = layout?;
    let mut pending = Vec::new();
    let mut phantoms = Vec::new();
    loop {
        let mut finalizable = Vec::new();
        for reference in trace.take_discovered() {
            let referent = reference.field(layout.referent);
            match reference.shape().kind {
                ShapeKind::PhantomReference => phantoms.push(reference),
                _ if update(trace, referent) => {}
                ShapeKind::FinalReference => {
                    store(reference.field(layout.next), reference.bits());
                    finalizable.push(referent);
                    pending.push(reference);
                }
                _ => {
                    store(referent, 0);
                    pending.push(reference);
                }
            }
        }
        if finalizable.is_empty() {
            break;
        }
        // What finalizers can reach may include more references.
        trace.revive(&finalizable);
    }
    for reference in phantoms {
        let referent = reference.field(layout.referent);
        if !update(trace, referent) {
            store(referent, 0);
            pending.push(reference);
        }
    }
    for pair in pending.windows(2) {
        store(pair[0].field(layout.discovered), pair[1].bits());
    }
    Some((*pending.first()?, *pending.last()?))
}

/// Updates `referent` if its object survived.
fn update(trace: &impl Trace, referent: Slot) -> bool {
    trace.survivor(referent.load(Relaxed)).map(|bits| store(referent, bits)).is_some()
}

fn store(slot: Slot, bits: u32) {
    slot.store(bits, Relaxed);
    if is_young(bits) {
        card(offset_of_slot(slot)).store(DIRTY, Relaxed);
    }
}
