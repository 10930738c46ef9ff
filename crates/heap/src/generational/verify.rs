//! The heap verifier. It checks dead objects too, since a card scan cannot tell them from live ones, unless a marking
//! has found them dead. Those count as no objects, so it also finds each live object that a marking has missed.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use abi::range::{METADATA_END, METADATA_START};

use super::bitmap::walk_undead;
use super::blocks::{BLOCK, CANDIDATE, CONDEMNED, NONE, OLD, YOUNG, is_young, ranks};
use super::cards::{self, CARD, card};
use super::regions::{Region, Regions};
use super::starts::ObjectStarts;
use crate::object::{WORD, offset_of_bits, offset_of_slot};
use crate::{ObjRef, Purpose, Roots, ShapeKind, is_immortal};

/// The objects of the heap, as a bit for each word.
struct Census {
    start: usize,
    starts: Vec<u64>,
}

impl Census {
    fn add(&mut self, part: &Range<usize>, when: &str) {
        walk_undead(part.clone(), |object| {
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
            let offset = object.offset() - self.start;
            self.starts[offset / CARD] |= 1 << (offset % CARD / WORD);
        });
    }

    /// True for null as well.
    fn contains(&self, bits: u32) -> bool {
        let offset = offset_of_bits(bits).wrapping_sub(self.start);
        bits == 0 || self.starts.get(offset / CARD).is_some_and(|word| word >> (offset % CARD / WORD) & 1 != 0)
    }
}

fn fail(when: &str, object: ObjRef, fault: &str) -> ! {
    panic!("the heap is corrupt {when}: object {:#x} of class {:#x} {fault}", object.bits(), object.class_offset());
}

/// `remembers_groups` says that the cards are complete for the candidates too.
pub(crate) fn check(
    regions: &Regions,
    starts: &ObjectStarts,
    remembers_groups: bool,
    roots: Option<&dyn Roots>,
    when: &str,
) {
    let all = regions.all();
    check_regions(regions, &all, when);
    let parts: Vec<_> = std::iter::once(regions.image.clone()).chain(all.iter().map(Region::filled)).collect();
    let extent = regions.extent();
    let mut census = Census { start: extent.start, starts: vec![0; extent.len() / CARD] };
    parts.iter().for_each(|part| census.add(part, when));

    let least_remembered = if remembers_groups { CANDIDATE } else { YOUNG };
    let check_object = |object: ObjRef| {
        let (shape, has_cards) = (object.shape(), !is_young(object.bits()));
        let scanned = if shape.kind == ShapeKind::PrimitiveArray { WORD } else { object.size() };
        let mut cards = (object.offset().next_multiple_of(CARD)..object.offset() + scanned).step_by(CARD);
        if has_cards && cards.any(|card| starts.covering(card) != object.offset()) {
            fail(when, object, "is missing from the object starts");
        }
        if shape.unloadable && !census.contains(shape.mirror.load(Relaxed)) {
            fail(when, object, "has a class whose mirror is no object");
        }
        object.for_each_reference_slot(|slot| {
            let bits = slot.load(Relaxed);
            let (rank, card) = (ranks().of(bits), card(offset_of_slot(slot)).load(Relaxed));
            let fault = if !census.contains(bits) {
                "which is no object"
            } else if has_cards && rank >= least_remembered && card < rank {
                if rank == YOUNG {
                    "which is young, but the card is not dirty"
                } else {
                    "which the card does not remember"
                }
            } else if is_immortal(object.bits()) && !is_immortal(bits) && card < OLD {
                "which is outside the image, but the card is clean"
            } else {
                return;
            };
            let field = offset_of_slot(slot) - object.offset();
            fail(when, object, &format!("holds {bits:#x} at offset {field}, {fault}"));
        });
    };
    parts.into_iter().for_each(|part| walk_undead(part, check_object));

    for (roots, part) in roots.into_iter().flat_map(|roots| (0..roots.parts()).map(move |part| (roots, part))) {
        roots.strong(part, Purpose::Marking, &mut |&mut bits| {
            assert!(census.contains(bits), "the heap is corrupt {when}: a root holds {bits:#x}, which is no object");
        });
    }
}

fn check_regions(regions: &Regions, all: &[Region], when: &str) {
    let charged: usize = all.iter().map(Region::charge).sum();
    assert_eq!(charged, regions.bytes.used() - regions.bytes.reserved, "the heap's size is miscounted {when}");
    let mut end = regions.space.start;
    for region in all {
        let rank = ranks().at_offset(region.start);
        let have = |blocks: Range<usize>, rank| blocks.step_by(BLOCK).all(|block| ranks().at_offset(block) == rank);
        let beyond_top = region.top.next_multiple_of(CARD)..region.end;
        let is_sound = end <= region.start
            && have(end..region.start, NONE)
            && have(region.blocks(), rank)
            && !matches!(rank, NONE | CONDEMNED)
            && (rank == YOUNG || cards::covering(&beyond_top).iter().all(|card| card.load(Relaxed) == NONE));
        assert!(is_sound, "the heap is corrupt {when}: the region at {:#x} of rank {rank}", region.start);
        end = region.end;
    }
}
