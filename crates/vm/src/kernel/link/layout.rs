//! Gives fields their offsets.

use abi::object::{ALIGNMENT, HEADER_SIZE, REF_SIZE, array_base};
use classfile::ClassFile;
use heap::Shape;

use crate::meta::{Arena, List};
use crate::{Class, Kind, Link, Symbol, bindings};

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub(super) offset: u32,
    pub(super) kind: Kind,
    is_static: bool,
    pub(super) injected: Option<&'static str>,
}

pub(super) struct Fields {
    /// In the order of the class file, then the injected ones.
    pub(super) all: Vec<Slot>,
    pub(super) end: u32,
}

/// Packs the chosen fields from `start` on, largest first, and lets small ones fill the gap that alignment leaves.
/// Returns the end.
fn pack(fields: &mut [Slot], start: u32, chosen: impl Fn(&Slot) -> bool) -> u32 {
    let mut order: Vec<&mut Slot> = fields.iter_mut().filter(|field| chosen(field)).collect();
    order.sort_by_key(|field| (std::cmp::Reverse(field.kind.size()), field.kind != Kind::Reference));
    let mut end = order.first().map_or(start, |largest| start.next_multiple_of(largest.kind.size() as u32));
    // The gap fills downward from its aligned end, so falling sizes stay aligned.
    let mut gap_end = end;
    for field in order {
        let size = field.kind.size() as u32;
        if gap_end - start >= size {
            gap_end -= size;
            field.offset = gap_end;
        } else {
            field.offset = end;
            end += size;
        }
    }
    end
}

impl Fields {
    /// `boot_name` is the class's name if the boot loader defines it.
    pub(super) fn new(file: &ClassFile, boot_name: Option<Symbol>, superclass: Option<Link<Class>>) -> Self {
        let slot = |kind, is_static, injected| Slot { offset: 0, kind, is_static, injected };
        let declared = file.fields.iter().map(|field| slot(Kind::of(field.descriptor), field.is_static(), None));
        let injected = boot_name.into_iter().flat_map(bindings::injected_fields);
        let mut all: Vec<_> = declared.chain(injected.map(|(name, kind)| slot(kind, false, Some(name)))).collect();
        pack(&mut all, array_base(2), |field| field.is_static && field.kind == Kind::Reference);
        pack(&mut all, array_base(3), |field| field.is_static && field.kind != Kind::Reference);
        let end =
            pack(&mut all, superclass.map_or(HEADER_SIZE, |class| class.info.fields_end), |field| !field.is_static);
        Self { all, end }
    }

    /// Tells the collector the size of an instance and where its references are.
    pub(super) fn describe(&self, shape: &mut Shape, arena: Arena, superclass: Option<Link<Class>>) {
        shape.instance_size = self.end.next_multiple_of(ALIGNMENT);
        shape.references = superclass.map_or(0, |class| class.shape.references);
        let mut more = superclass.map_or_else(Vec::new, |class| class.more_references().to_vec());
        for field in self.all.iter().filter(|field| !field.is_static && field.kind == Kind::Reference) {
            match 1u64.checked_shl(field.offset / REF_SIZE) {
                Some(bit) => shape.references |= bit,
                None => more.push(field.offset),
            }
        }
        let List(more) = arena.copy(&more);
        shape.more_references = more.map_or(0, Link::offset);
    }
}

/// The lengths of the `Object[]` and the `long[]` that hold the static fields of `class`.
pub(super) fn static_lengths(class: &Class) -> (usize, usize) {
    let length = |references: bool, shift: u32| {
        let statics =
            class.fields.iter().filter(|field| field.is_static() && (field.kind == Kind::Reference) == references);
        statics.map(|field| ((field.offset - array_base(shift)) >> shift) as usize + 1).max().unwrap_or(0)
    };
    (length(true, 2), length(false, 3))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_fields_fill_the_gap_before_a_long() {
        let kinds = [Kind::Byte, Kind::Long, Kind::Int, Kind::Reference, Kind::Char];
        let mut fields = kinds.map(|kind| Slot { offset: 0, kind, is_static: false, injected: None });
        assert_eq!(pack(&mut fields, 9, |_| true), 28);
        assert_eq!(fields.map(|field| field.offset), [9, 16, 24, 12, 10]);
    }
}
