//! Gives fields their offsets.

use std::collections::BTreeSet;

use abi::object::{ALIGNMENT, HEADER_SIZE, REF_SIZE, array_base};
use classfile::{Annotations, ClassFile, annotation};
use heap::Shape;

use crate::meta::{Arena, List};
use crate::{Class, Kind, Link, Symbol, bindings};

/// What keeps `@Contended` fields apart from all others: two cache lines, since processors fetch them in pairs.
const PADDING: u32 = 128;

/// Fields that share cache lines: the constant that names them or, for one that has no name, its position.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Named(u16),
    Alone(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub(super) offset: u32,
    pub(super) kind: Kind,
    is_static: bool,
    group: Option<Group>,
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

/// The group that `@Contended` gives the item at `position`, if it has that annotation.
fn contended(file: &ClassFile, annotations: Annotations<'_>, position: usize) -> Option<Group> {
    let text = |index| file.constants.utf8(index).unwrap_or_default();
    let mut all = annotation::with_constants(annotations.declaration?);
    let (_, elements) = all.find(|&(name, _)| text(name) == b"Ljdk/internal/vm/annotation/Contended;")?;
    let name = elements.first().map(|&(_, name)| name).filter(|&name| !text(name).is_empty());
    Some(name.map_or(Group::Alone(position), Group::Named))
}

/// Packs the instance fields from `start` on, with padding around each group and around a class that `is_contended`.
/// Returns the end.
fn pack_instance(fields: &mut [Slot], start: u32, is_contended: bool) -> u32 {
    let groups: BTreeSet<_> = fields.iter().filter(|field| !field.is_static).filter_map(|field| field.group).collect();
    let mut pack_group = |start, group| pack(fields, start, |field| !field.is_static && field.group == group);
    let end = pack_group(start + PADDING * u32::from(is_contended), None);
    let end = groups.iter().fold(end, |end, &group| pack_group(end + PADDING, Some(group)));
    end + PADDING * u32::from(is_contended || !groups.is_empty())
}

impl Fields {
    /// `boot_name` is the class's name if the boot loader defines it.
    pub(super) fn new(file: &ClassFile, boot_name: Option<Symbol>, superclass: Option<Link<Class>>) -> Self {
        let slot = |kind, is_static, injected| Slot { offset: 0, kind, is_static, group: None, injected };
        // As on `java`, only the JDK's own classes may ask for padding.
        let group = |annotations, position| boot_name.and_then(|_| contended(file, annotations, position));
        let declared = file.fields.iter().enumerate().map(|(position, field)| Slot {
            group: group(field.annotations, position),
            ..slot(Kind::of(field.descriptor), field.is_static(), None)
        });
        let injected = boot_name.into_iter().flat_map(bindings::injected_fields);
        let mut all: Vec<_> = declared.chain(injected.map(|(name, kind)| slot(kind, false, Some(name)))).collect();
        pack(&mut all, array_base(2), |field| field.is_static && field.kind == Kind::Reference);
        pack(&mut all, array_base(3), |field| field.is_static && field.kind != Kind::Reference);
        let start = superclass.map_or(HEADER_SIZE, |class| class.info.fields_end);
        let end = pack_instance(&mut all, start, group(file.annotations, 0).is_some());
        Self { all, end }
    }

    /// The fields of a new version of `class`, which stay where they are whatever their annotations say now.
    pub(super) fn of_version(file: &ClassFile, class: Link<Class>) -> Self {
        let mut all = Self::new(file, class.loader.is_boot().then_some(class.name), class.superclass).all;
        all.iter_mut().zip(class.fields.iter()).for_each(|(slot, field)| slot.offset = field.offset);
        Self { all, end: class.info.fields_end }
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
        let mut fields = kinds.map(|kind| Slot { offset: 0, kind, is_static: false, group: None, injected: None });
        assert_eq!(pack(&mut fields, 9, |_| true), 28);
        assert_eq!(fields.map(|field| field.offset), [9, 16, 24, 12, 10]);
    }

    #[test]
    fn contended_fields_share_no_cache_line_with_others() {
        let groups = [Some(Group::Named(7)), None, Some(Group::Alone(2)), Some(Group::Named(7))];
        let mut fields =
            groups.map(|group| Slot { offset: 0, kind: Kind::Int, is_static: false, group, injected: None });
        assert_eq!(pack_instance(&mut fields, 8, false), 408);
        assert_eq!(fields.map(|field| field.offset), [140, 8, 276, 144]);
        assert_eq!((pack_instance(&mut fields[1..2], 8, true), fields[1].offset), (268, 136));
    }
}
