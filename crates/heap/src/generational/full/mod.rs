//! The full collection: marks all that is live, then slides it to the start of the old generation.
//!
//! An object's new place follows from the bitmap alone. So headers keep their locks and hashes, and one pass both
//! updates and moves the objects.
#![expect(unsafe_code, reason = "moves objects")]

mod bitmap;
mod marker;

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use self::bitmap::{Bitmap, Forwarding};
use self::marker::{Marker, Marking};
use crate::generational::cards::{self, CLEAN, DIRTY, REMEMBERED, card};
use crate::generational::references::{self, Discovery, Trace};
use crate::generational::space::Spaces;
use crate::generational::starts::ObjectStarts;
use crate::object::{Slot, offset_of_slot};
use crate::range::at;
use crate::{ObjRef, Roots, is_immortal};

/// Leaves the young generation empty. Returns the head and tail of the newly pending references.
pub(crate) fn collect(
    spaces: &mut Spaces,
    starts: &ObjectStarts,
    discovery: Discovery,
    roots: &mut dyn Roots,
) -> Option<(ObjRef, ObjRef)> {
    let parts = spaces.filled();
    let image_slots = take_image_slots(spaces, starts);

    let mut marker = Marker::new(Bitmap::new(&parts), discovery);
    roots.strong(true, &mut |slot| marker.reach(*slot));
    let mut marking = Marking { marker, roots };
    marking.revive(&image_slots);
    let pending = references::process(&mut marking, discovery.layout);
    let Marking { marker, roots } = marking;
    roots.weak(true, &mut |slot| *slot = if marker.has_reached(*slot) { *slot } else { 0 });

    let forwarding = Forwarding::new(marker.into_bitmap());
    roots.relocate(&mut |slot| *slot = forwarding.forward(*slot));
    image_slots.into_iter().for_each(|slot| forwarding.update(slot));
    let top = parts.iter().fold(spaces.old.start, |top, part| compact(part, top, &forwarding, starts));

    cards::clean(spaces.old.filled());
    spaces.old.truncate(top);
    spaces.old.release_beyond(0);
    spaces.eden.empty();
    spaces.survivor.empty();
    let moved = |reference: ObjRef| ObjRef::from_bits(forwarding.forward(reference.bits()));
    pending.and_then(|(head, tail)| moved(head).zip(moved(tail)))
}

/// The slots of the image heap that point out of it. Only their cards stay remembered.
fn take_image_slots(spaces: &Spaces, starts: &ObjectStarts) -> Vec<Slot> {
    let (mut runs, mut slots) = (Vec::new(), Vec::new());
    cards::take(spaces.image.clone(), DIRTY | REMEMBERED, CLEAN, &mut runs);
    for run in runs {
        starts.for_each_slot_in(&run, |slot| {
            if !is_immortal(slot.load(Relaxed)) {
                card(offset_of_slot(slot)).store(REMEMBERED, Relaxed);
                slots.push(slot);
            }
        });
    }
    slots
}

/// Updates the live objects of `part` and moves them to `top`. Returns where they end.
fn compact(part: &Range<usize>, mut top: usize, forwarding: &Forwarding, starts: &ObjectStarts) -> usize {
    let mut next = part.start;
    while let Some(run) = forwarding.bitmap().next_run(next..part.end) {
        let mut offset = run.start;
        while offset < run.end {
            let object = ObjRef::at(offset);
            let bytes = object.size();
            object.for_each_reference_slot(|slot| forwarding.update(slot));
            let start = top + (offset - run.start);
            starts.record(start..start + bytes);
            offset += bytes;
        }
        if top != run.start {
            // SAFETY: objects move down in address order, so what this overwrites is dead or has moved.
            unsafe { at::<u8>(top).copy_from(at(run.start), run.len()) };
        }
        top += run.len();
        next = run.end;
    }
    top
}
