//! The heap verifier. It checks every object, dead ones too, because a card scan cannot tell them from live ones.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use abi::range::{METADATA_END, METADATA_START};

use super::cards::{CARD, CLEAN, DIRTY, card};
use super::space::Spaces;
use super::starts::ObjectStarts;
use crate::object::{WORD, offset_of_bits, offset_of_slot, walk};
use crate::{ObjRef, is_immortal, is_young};

/// The objects of one part of the heap, as a bit for each word.
struct Census {
    part: Range<usize>,
    starts: Vec<u64>,
}

impl Census {
    fn take(part: Range<usize>, when: &str) -> Self {
        let mut starts = vec![0; part.len().div_ceil(CARD)];
        walk(part.clone(), |object| {
            let class = object.class_offset();
            if !(METADATA_START..METADATA_END).contains(&class) || !class.is_multiple_of(8) {
                fail(when, object, "has no class");
            }
            if (object.shape().instance_size == 0) != object.shape().kind.is_array() {
                fail(when, object, "has a class whose size does not suit its kind");
            }
            if !object.size().is_multiple_of(WORD) || object.offset() + object.size() > part.end {
                fail(when, object, "has an impossible size");
            }
            let offset = object.offset() - part.start;
            starts[offset / CARD] |= 1 << (offset % CARD / WORD);
        });
        Self { part, starts }
    }

    fn contains(&self, offset: usize) -> bool {
        self.part.contains(&offset) && self.starts[(offset - self.part.start) / CARD] >> (offset % CARD / WORD) & 1 != 0
    }
}

fn fail(when: &str, object: ObjRef, fault: &str) -> ! {
    panic!("the heap is corrupt {when}: object {:#x} of class {:#x} {fault}", object.bits(), object.class_offset());
}

pub(crate) fn check(spaces: &Spaces, starts: &ObjectStarts, when: &str) {
    let parts = std::iter::once(spaces.image.clone()).chain(spaces.filled());
    let censuses: Vec<_> = parts.map(|part| Census::take(part, when)).collect();
    let check_object = |object: ObjRef| {
        let has_cards = !is_young(object.bits());
        let mut cards = (object.offset().next_multiple_of(CARD)..object.offset() + object.size()).step_by(CARD);
        if has_cards && cards.any(|card| starts.covering(card) != object.offset()) {
            fail(when, object, "is missing from the object starts");
        }
        object.for_each_reference_slot(|slot| {
            let bits = slot.load(Relaxed);
            let state = card(offset_of_slot(slot)).load(Relaxed);
            let fault = if bits != 0 && !censuses.iter().any(|census| census.contains(offset_of_bits(bits))) {
                "which is no object"
            } else if has_cards && is_young(bits) && state != DIRTY {
                "which is young, but the card is not dirty"
            } else if is_immortal(object.bits()) && !is_immortal(bits) && state == CLEAN {
                "which is outside the image, but the card is clean"
            } else {
                return;
            };
            let field = offset_of_slot(slot) - object.offset();
            fail(when, object, &format!("holds {bits:#x} at offset {field}, {fault}"));
        });
    };
    censuses.iter().for_each(|census| walk(census.part.clone(), check_object));
}
