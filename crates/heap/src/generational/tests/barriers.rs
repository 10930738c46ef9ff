//! Each way in which Rust code stores a reference keeps a young object alive from an old one.
#![expect(unsafe_code, reason = "stores as the VM does")]

use super::world::{Class, World};
use crate::generational::is_young;
use crate::{Cause, KB, Load, ObjRef, ReferenceSlot, ReferenceSlots, copy_contents};

/// Enough to span several cards.
const COUNT: usize = 300;

fn elements(array: ObjRef) -> ReferenceSlots<'static> {
    // SAFETY: the tests' arrays have at least so many elements, and none is used across a collection.
    unsafe { ReferenceSlots::at(array.address().add(12), COUNT) }
}

fn element(array: ObjRef, index: usize) -> ReferenceSlot<'static> {
    // SAFETY: as in `elements`.
    unsafe { ReferenceSlot::at(array.address().add(12 + 4 * index)) }
}

#[test]
fn every_kind_of_store_is_remembered() {
    // Each copies the elements of a young array to an old one.
    let copies: [fn(ObjRef, ObjRef); 4] = [
        |from, to| (0..COUNT).for_each(|index| element(to, index).store(element(from, index).load(Load::Strong))),
        |from, to| {
            for (index, value) in elements(from).iter().enumerate() {
                assert_eq!(element(to, index).compare_and_exchange(None, value), None);
            }
        },
        |from, to| assert_eq!(elements(to).fill_from(elements(from).iter()), COUNT),
        |from, to| elements(to).copy_from(elements(from)),
    ];
    for copy in copies {
        let mut world = World::verified();
        let old = world.allocate(Class::Objects, COUNT as u32);
        let old = world.hold(old);
        world.collect(Cause::Explicit);
        let young = world.allocate(Class::Objects, COUNT as u32);
        (0..COUNT).for_each(|index| element(young, index).store(Some(world.allocate(Class::Bytes, index as u32))));
        copy(young, world.root(old));
        assert!(!world.collect(Cause::Allocation(8)).full);
        assert!(elements(world.root(old)).iter().map(|it| it.unwrap().array_length() as usize).eq(0..COUNT));
    }
}

#[test]
fn a_clone_that_is_born_old_is_remembered() {
    let mut world = World::verified();
    let length = 1200 * KB as u32;
    let [original, copy] = [(); 2].map(|()| world.allocate(Class::Objects, length));
    assert!(!is_young(copy.bits()));
    let last = length as usize - 1;
    element(original, last).store(Some(world.allocate(Class::Bytes, 7)));
    // SAFETY: the two are alike, and nothing has been collected.
    unsafe { copy_contents(original, copy) };
    let copy = world.hold(copy);
    world.collect(Cause::Allocation(8));
    assert_eq!(element(world.root(copy), last).load(Load::Strong).unwrap().array_length(), 7);
}
