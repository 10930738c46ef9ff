//! The build's VM as one graph, whose nodes are its blocks of metadata and its objects.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use heap::ObjRef;
use rustc_hash::FxHashMap;
use vm::bindings::metadata_link;
use vm::meta::{Block, Visitor};
use vm::{Class, Kind, Link};

#[derive(Clone, Copy)]
pub(crate) enum Node {
    Block(Block),
    Object(ObjRef),
}

impl Node {
    pub(crate) fn object(self) -> Option<ObjRef> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    pub(crate) fn block(self) -> Option<Block> {
        if let Self::Block(block) = self { Some(block) } else { None }
    }

    /// Calls `found` with what the node links or refers to.
    pub(crate) fn successors(self, mut found: impl FnMut(Node)) {
        struct Collect<F>(F);

        impl<F: FnMut(Node)> Visitor for Collect<F> {
            fn link(&mut self, _: u32, target: Block) {
                self.0(Node::Block(target));
            }

            fn object(&mut self, _: u32, object: ObjRef) {
                self.0(Node::Object(object));
            }
        }

        match self {
            Self::Block(block) => block.visit(&mut Collect(found)),
            Self::Object(object) => {
                found(Self::Block(Block::of(Class::of(object))));
                references(object, |_, target| found(Self::Object(target)));
                metadata_link(object).into_iter().for_each(|(_, target)| found(Self::Block(target)));
            }
        }
    }
}

/// Calls `found` with each slot of `object` that is not null, and what it holds.
pub(crate) fn references(object: ObjRef, mut found: impl FnMut(&AtomicU32, ObjRef)) {
    object.for_each_reference_slot(|slot| {
        if let Some(target) = ObjRef::from_bits(slot.load(Relaxed)) {
            found(slot, target);
        }
    });
}

pub(crate) fn slot_offset(object: ObjRef, slot: &AtomicU32) -> u32 {
    (slot.as_ptr().addr() - object.address().addr()) as u32
}

/// Where a search came from.
#[derive(Clone, Copy)]
enum Origin {
    Statics(Link<Class>),
    Slot(ObjRef, u32),
}

/// The shortest way to `target` from a static field of `classes`, one step a line, and the class of that field. The
/// program's own fields are preferred, since those are the ones that a user can do something about.
pub(crate) fn path_from(classes: &[Link<Class>], target: ObjRef) -> (Option<Link<Class>>, String) {
    let classes = || classes.iter().copied();
    let origins =
        search(classes().filter(|class| !class.loader.is_boot()), target).or_else(|| search(classes(), target));
    let Some(origins) = origins else { return (None, " through the VM's own roots".to_owned()) };
    let (mut steps, mut owner, mut object) = (Vec::new(), None, target);
    while let Origin::Slot(holder, offset) = origins[&object] {
        let (class, is_static) = match origins[&holder] {
            Origin::Statics(class) => (*owner.insert(class), true),
            Origin::Slot(..) => (Class::of(holder), false),
        };
        let mut fields = class.ancestry().flat_map(|class| class.fields.values());
        let field = fields.find(|it| it.is_static() == is_static && it.kind == Kind::Reference && it.offset == offset);
        steps.push(match field {
            Some(field) => format!("\n    {}field {field}", if is_static { "static " } else { "" }),
            None => {
                format!("\n    element {} of an array", (offset - abi::object::array_base(2)) / abi::object::REF_SIZE)
            }
        });
        object = holder;
    }
    (owner, steps.into_iter().rev().collect())
}

fn search(classes: impl Iterator<Item = Link<Class>>, target: ObjRef) -> Option<FxHashMap<ObjRef, Origin>> {
    let statics: Vec<_> =
        classes.filter_map(|class| Some((class.static_references.get()?, Origin::Statics(class)))).collect();
    let mut pending: VecDeque<ObjRef> = statics.iter().map(|&(array, _)| array).collect();
    let mut origins: FxHashMap<_, _> = statics.into_iter().collect();
    while !origins.contains_key(&target) {
        let object = pending.pop_front()?;
        references(object, |slot, next| {
            if let Entry::Vacant(entry) = origins.entry(next) {
                entry.insert(Origin::Slot(object, slot_offset(object, slot)));
                pending.push_back(next);
            }
        });
    }
    Some(origins)
}
