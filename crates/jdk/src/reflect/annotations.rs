//! Gives the library the bytes of annotations, whose constants it asks a class for later.
//!
//! A reflective object may outlast a redefinition of its class, so an index must never change its meaning. The
//! constants that later versions name are numbered on from the end of the first one's.

use std::sync::Mutex;

use classfile::renumber::{self, Contents};
use rustc_hash::FxHashMap;
use vm::meta::{Constant, List};
use vm::{Class, Component, Env, Handle, Link, LinkTable, Result, isolate};

#[derive(Default)]
struct Added(LinkTable<Mutex<FxHashMap<Link<Class>, Vec<Constant>>>>);

impl Component for Added {}

/// The constant at an index from [`raw`] that lies beyond the class's own.
pub(super) fn added_constant(class: Link<Class>, index: usize) -> Option<Constant> {
    let added = isolate().existing_state::<Added>()?.0.lock().unwrap();
    added.get(&class)?.get(index.checked_sub(class.constant_count())?).copied()
}

fn is_same(left: Constant, right: Constant) -> bool {
    match (left, right) {
        (Constant::Utf8(left), Constant::Utf8(right)) => left == right,
        (Constant::Integer(left), Constant::Integer(right)) => left == right,
        (Constant::Long(left), Constant::Long(right)) => left == right,
        (Constant::Float(left), Constant::Float(right)) => left.to_bits() == right.to_bits(),
        (Constant::Double(left), Constant::Double(right)) => left.to_bits() == right.to_bits(),
        _ => false,
    }
}

/// An attribute of `version` or one of its members. Null if it has no bytes.
pub(crate) fn raw<'s>(
    env: &mut Env<'s>,
    version: Link<Class>,
    contents: Contents,
    bytes: List<u8>,
) -> Result<Option<Handle<'s>>> {
    if bytes.is_empty() || version == version.this {
        return (!bytes.is_empty()).then(|| env.new_primitive_array(&bytes)).transpose();
    }
    let mut copy = bytes.to_vec();
    renumber::attribute(contents, &mut copy, |index| {
        let (constant, mut all) = (version.constant(index), isolate().state::<Added>().0.lock().unwrap());
        let added = all.entry(version.this).or_default();
        let position = added.iter().position(|&other| is_same(constant, other)).unwrap_or_else(|| {
            added.push(constant);
            added.len() - 1
        });
        // The library reports an index of nothing.
        u16::try_from(version.this.constant_count() + position).unwrap_or(0)
    });
    env.new_primitive_array(&copy).map(Some)
}
