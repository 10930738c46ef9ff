//! Virtual tables, supertype tables and method selection (JVMS 5.4.5, 5.4.6).

use abi::metadata::class::{DISPLAY, DISPLAY_LENGTH, TABLE_SHIFT};
use classfile::{ClassFile, access};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::constants::Pool;
use super::selection::table_entry;
use crate::meta::{Dispatch, List, MethodFlags, Package, Supertype};
use crate::{Class, Env, Link, Method, Result, Symbol};

/// Which slots of the virtual table the methods of a class file take.
pub(super) struct VtablePlan<'a> {
    inherited: &'a [Link<Method>],
    /// For each slot, the position in the class file of the method that fills it, if it is not inherited.
    slots: Vec<Option<u16>>,
    dispatch: Vec<(Dispatch, u16)>,
    /// The positions of the methods that get [`MethodFlags::NARROWS_ACCESS`].
    narrowing: Vec<usize>,
}

/// In older classes, a method does not override past one that it cannot access. The JVMS has no such exception.
const FIRST_TRANSITIVE_VERSION: u16 = 51;

fn is_virtual(access: u16, name: Symbol) -> bool {
    access & (access::STATIC | access::PRIVATE) == 0 && !name.starts_with(b"<")
}

fn is_inherited_anywhere(access: u16) -> bool {
    access & (access::PUBLIC | access::PROTECTED) != 0
}

impl<'a> VtablePlan<'a> {
    pub(super) fn new(file: &ClassFile, pool: &Pool, package: Link<Package>, superclass: Option<&'a Class>) -> Self {
        let inherited = superclass.map_or(&[][..], |class| class.vtable());
        let mut plan =
            Self { inherited, slots: vec![None; inherited.len()], dispatch: Vec::new(), narrowing: Vec::new() };
        let mut interface_methods = 0;
        for (position, method) in file.methods.iter().enumerate() {
            let (name, descriptor) = (pool.text(method.name_index), pool.text(method.descriptor_index));
            let matches = |other: &Method| other.name == name && other.descriptor == descriptor;
            let reaches = |other: &Method| is_inherited_anywhere(other.access) || other.holder.package == package;
            let dispatch = if !is_virtual(method.access, name) {
                (Dispatch::Direct, 0)
            } else if file.is_interface() {
                interface_methods += 1;
                (Dispatch::Interface, interface_methods - 1)
            } else {
                // A slot is shared only between methods that the same classes override. So a package-private method
                // that overrides a wider one takes a slot of its own as well.
                let mut own = None;
                for (slot, other) in inherited.iter().enumerate().filter(|(_, other)| matches(other)) {
                    let ancestors = || superclass.iter().flat_map(|class| class.ancestry());
                    let history = || ancestors().map_while(|class| class.vtable().get(slot).copied());
                    let is_transitive = file.version.major >= FIRST_TRANSITIVE_VERSION;
                    if reaches(other) || (is_transitive && history().any(|earlier| reaches(&earlier))) {
                        plan.slots[slot] = Some(position as u16);
                        if is_inherited_anywhere(method.access) || !history().any(|it| is_inherited_anywhere(it.access))
                        {
                            own = Some(slot);
                        } else {
                            plan.narrowing.push(position);
                        }
                    }
                }
                if (method.access | file.access) & access::FINAL != 0 {
                    (Dispatch::Direct, 0)
                } else {
                    let slot = own.unwrap_or_else(|| {
                        plan.slots.push(Some(position as u16));
                        plan.slots.len() - 1
                    });
                    (Dispatch::Virtual, slot as u16)
                }
            };
            plan.dispatch.push(dispatch);
        }
        plan
    }

    pub(super) fn length(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn dispatch(&self, position: usize) -> (Dispatch, u16) {
        self.dispatch[position]
    }

    pub(super) fn flags(&self, position: usize) -> MethodFlags {
        if self.narrowing.contains(&position) { MethodFlags::NARROWS_ACCESS } else { MethodFlags::default() }
    }

    pub(super) fn fill(&self, methods: List<Link<Method>>) -> Vec<Link<Method>> {
        let pick = |(slot, own): (usize, &Option<u16>)| {
            own.map_or_else(|| self.inherited[slot], |at| methods[usize::from(at)])
        };
        self.slots.iter().enumerate().map(pick).collect()
    }
}

/// A final method that `class` would override.
pub(super) fn overridden_final(class: Link<Class>) -> Option<Link<Method>> {
    let reaches = |other: &Method| is_inherited_anywhere(other.access) || other.holder.package == class.package;
    let inherited = class.ancestry().skip(1).flat_map(|class| class.methods.values());
    inherited.filter(|it| it.is_final() && is_virtual(it.access, it.name) && reaches(it)).find(|other| {
        class.declared_method(other.name, other.descriptor).is_some_and(|own| is_virtual(own.access, own.name))
    })
}

/// Spreads a class's number over 32 bits. It is a bijection, so no two classes share a hash.
pub(super) fn class_hash(number: u32) -> u32 {
    let mixed = (number + 1).wrapping_mul(0x9e37_79b1);
    (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b)
}

/// For more, it takes too long to find a perfect hash function into the largest table.
pub(super) const MAX_SUPERTYPES: usize = 1500;

/// Whether the supertype table can hold all that a class inherits from `direct`.
pub(super) fn supertypes_fit(direct: impl Iterator<Item = Link<Class>> + Clone) -> bool {
    let inherited = |class: Link<Class>| class.supertypes.values().filter_map(|entry| entry.class).chain([class]);
    direct.clone().map(|class| 1 + class.supertypes.len()).sum::<usize>() <= MAX_SUPERTYPES
        || direct.flat_map(inherited).collect::<FxHashSet<_>>().len() <= MAX_SUPERTYPES
}

/// Fills in the display and the supertype table of a class that is not in its place in metadata yet.
pub(super) fn place_among_types(class: &mut Class) {
    let mut supertypes: Vec<Link<Class>> = Vec::new();
    if let Some(superclass) = class.superclass {
        class.display = superclass.display;
        class.depth = superclass.depth.saturating_add(1);
        supertypes.extend(superclass.ancestry().filter(|class| u32::from(class.depth) >= DISPLAY_LENGTH));
        supertypes.extend(superclass.all_interfaces());
    }
    for interface in class.interfaces.iter().flat_map(|&direct| direct.all_interfaces().chain([direct])) {
        if !supertypes.contains(&interface) {
            supertypes.push(interface);
        }
    }
    let in_display = u32::from(class.depth) < DISPLAY_LENGTH && !class.is_interface();
    // `Object[]` is the one array type that arrays test by their display.
    if in_display && class.component.is_none_or(|component| component.superclass.is_none() && !component.is_primitive())
    {
        class.display[usize::from(class.depth)] = Some(class.this);
        class.check_offset = (DISPLAY + 4 * u32::from(class.depth)) as u16;
    }
    let mut entries: Vec<_> = supertypes
        .iter()
        .map(|&other| {
            (other.hash, Supertype { class: Some(other), methods: interface_methods(class, other, &supertypes) })
        })
        .collect();
    // Compiled code tests a deep class or an interface through the table alone.
    if !in_display && class.component.is_none() {
        entries.push((class.hash, Supertype { class: Some(class.this), methods: List::default() }));
    }
    let hashes: Vec<u32> = entries.iter().map(|&(hash, _)| hash).collect();
    (class.table_multiplier, class.table_mask) = perfect_hash(&hashes);
    let mut table = vec![Supertype::default(); class.table_mask as usize / size_of::<Supertype>() + 1];
    for (hash, entry) in entries {
        table[slot(hash, class.table_multiplier, class.table_mask)] = entry;
    }
    class.supertypes = class.arena.copy(&table);
}

fn slot(hash: u32, multiplier: u32, mask: u32) -> usize {
    (hash.wrapping_mul(multiplier) >> TABLE_SHIFT & mask) as usize / size_of::<Supertype>()
}

/// The multiplier and mask of a small table in which `hashes` do not collide.
fn perfect_hash(hashes: &[u32]) -> (u32, u32) {
    const TRIES: u32 = 64;
    const MAX_SIZE: usize = (1 << (u32::BITS - TABLE_SHIFT)) / size_of::<Supertype>();
    let mut size = hashes.len().next_power_of_two();
    let mut taken = Vec::new();
    let mut attempt = 0;
    loop {
        let mask = ((size - 1) * size_of::<Supertype>()) as u32;
        taken.resize(size, 0);
        for _ in 0..TRIES {
            attempt += 1;
            let multiplier = class_hash(attempt) | 1;
            if hashes
                .iter()
                .all(|&hash| std::mem::replace(&mut taken[slot(hash, multiplier, mask)], attempt) != attempt)
            {
                return (multiplier, mask);
            }
        }
        size = (2 * size).min(MAX_SIZE);
    }
}

/// What `class` selects for each method of `interface`.
fn interface_methods(class: &Class, interface: Link<Class>, supertypes: &[Link<Class>]) -> List<Link<Method>> {
    if !interface.is_interface() || class.is_interface() || (class.is_abstract() && class.component.is_none()) {
        return List::default();
    }
    let declared = interface.methods.iter().filter(|method| method.dispatch == Dispatch::Interface);
    let methods: SmallVec<[_; 16]> = declared.map(|&method| table_entry(class, method, supertypes)).collect();
    let inherited = class.superclass.as_ref().and_then(|class| class.supertype(interface)).map(|entry| entry.methods);
    inherited.filter(|inherited| **inherited == *methods).unwrap_or_else(|| class.arena.copy(&methods))
}

/// The method that a call resolved to `method` runs on an instance of the concrete class `receiver`. `None` if the
/// receiver has no such method.
#[inline]
pub fn selected(receiver: Link<Class>, method: Link<Method>) -> Option<Link<Method>> {
    let index = usize::from(method.dispatch_index);
    match method.dispatch {
        Dispatch::Direct => Some(method),
        Dispatch::Virtual => receiver.vtable().get(index).copied(),
        Dispatch::Interface => receiver.supertype(method.holder)?.methods.get(index).copied(),
    }
}

/// Like [`selected`], but throws.
pub fn select(env: &mut Env, receiver: Link<Class>, method: Link<Method>) -> Result<Link<Method>> {
    selected(receiver, method).ok_or_else(|| super::messages::does_not_implement(env, receiver, method.holder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn supertype_tables_have_no_collisions() {
        for count in [0, 1, 2, 7, 40, 500, MAX_SUPERTYPES as u32 + 1] {
            let hashes: Vec<u32> = (0..count).map(|number| class_hash(number * 13)).collect();
            let (multiplier, mask) = perfect_hash(&hashes);
            let slots: std::collections::BTreeSet<_> =
                hashes.iter().map(|&hash| slot(hash, multiplier, mask)).collect();
            assert_eq!(slots.len(), hashes.len());
        }
    }
}
