//! Reference objects, and roots that depend on other objects.

use std::sync::atomic::Ordering::Relaxed;

use super::world::{Class, LAYOUT, LEFT, World, load, store};
use crate::generational::cycle::Step;
use crate::{Cause, Collection, ObjRef};

const YOUNG: Cause = Cause::Allocation(8);

fn refer(world: &mut World, class: Class, referent: ObjRef) -> usize {
    let reference = world.allocate(class, 0);
    store(reference, LAYOUT.referent, referent.bits());
    world.hold(reference)
}

fn referent(world: &World, root: usize) -> u32 {
    load(world.root(root), LAYOUT.referent)
}

/// The roots of the pending references, in order. Unlinks them as the library does.
fn pending(world: &World, collection: Collection) -> Vec<usize> {
    let mut roots = Vec::new();
    let mut next = collection.pending.map(|(head, _)| head);
    while let Some(reference) = next {
        roots.push(world.slots.strong.iter().position(|&bits| bits == reference.bits()).unwrap());
        next = ObjRef::from_bits(load(reference, LAYOUT.discovered));
        assert_eq!(next.is_none(), reference == collection.pending.unwrap().1);
        store(reference, LAYOUT.discovered, 0);
    }
    roots.sort_unstable();
    roots
}

#[test]
fn weak_and_phantom_references_lose_only_dead_referents() {
    for cause in [YOUNG, Cause::Explicit] {
        let mut world = World::verified();
        let (dead, live, immortal) = (world.allocate(Class::Pair, 0), world.allocate(Class::Pair, 0), world.image[0]);
        let cleared = [Class::Weak, Class::Phantom].map(|class| refer(&mut world, class, dead));
        let kept = [Class::Weak, Class::Phantom].map(|class| refer(&mut world, class, live));
        let to_image = refer(&mut world, Class::Weak, immortal);
        let live = world.hold(live);
        for round in 0..8 {
            let collection = world.collect(cause);
            assert_eq!(pending(&world, collection), if round == 0 { &cleared[..] } else { &[] });
            assert_eq!(cleared.map(|root| referent(&world, root)), [0; 2]);
            assert_eq!(kept.map(|root| referent(&world, root)), [world.root(live).bits(); 2]);
            assert_eq!(referent(&world, to_image), immortal.bits());
        }
    }
}

#[test]
fn finalization_comes_after_weak_and_before_phantom_references() {
    for cause in [YOUNG, Cause::Explicit] {
        let mut world = World::verified();
        let (object, part) = (world.allocate(Class::Pair, 0), world.allocate(Class::Empty, 0));
        store(object, LEFT, part.bits());
        let weak = refer(&mut world, Class::Weak, part);
        let finals = [object, part].map(|object| refer(&mut world, Class::Final, object));
        let phantom = refer(&mut world, Class::Phantom, part);

        let collection = world.collect(cause);
        assert_eq!(pending(&world, collection), [weak, finals[0], finals[1]]);
        assert_eq!(load(world.root(finals[0]), LAYOUT.next), world.root(finals[0]).bits());
        assert_eq!(world.collect(cause).pending, None);
        let object = ObjRef::from_bits(referent(&world, finals[0])).unwrap();
        assert_eq!([referent(&world, finals[1]), referent(&world, phantom)], [load(object, LEFT); 2]);

        finals.iter().for_each(|&root| store(world.root(root), LAYOUT.referent, 0));
        let collection = world.collect(Cause::Explicit);
        assert_eq!(pending(&world, collection), [phantom]);
    }
}

#[test]
fn a_cycle_keeps_that_order_too() {
    let mut world = World::restless();
    let (object, part) = (world.allocate(Class::Pair, 0), world.allocate(Class::Empty, 0));
    store(object, LEFT, part.bits());
    let [weak, last, phantom] = [(Class::Weak, part), (Class::Final, object), (Class::Phantom, part)]
        .map(|(class, referent)| refer(&mut world, class, referent));
    let held = world.hold(object);
    world.collect(Cause::Explicit);
    world.slots.strong[held] = 0;
    for expected in [vec![weak, last], vec![phantom]] {
        world.collect(Cause::ExplicitCycle);
        let pauses = world.work_until(Step::Freeing);
        assert_eq!(pauses.into_iter().flat_map(|pause| pending(&world, pause)).collect::<Vec<_>>(), expected);
        world.work_until(Step::Idle);
        store(world.root(last), LAYOUT.referent, 0);
    }
}

#[test]
fn soft_references_last_until_they_are_stale_or_memory_runs_out() {
    let mut world = World::verified();
    let [fresh, stale] = [(); 2].map(|()| {
        let object = world.allocate(Class::Empty, 0);
        refer(&mut world, Class::Soft, object)
    });
    // A timestamp 2^32 ms before the clock's start.
    world.root(stale).field(LAYOUT.timestamp + 4).store(u32::MAX, Relaxed);
    for (cause, expected) in [(YOUNG, vec![]), (Cause::Explicit, vec![stale]), (Cause::LastResort(8), vec![fresh])] {
        let collection = world.collect(cause);
        assert_eq!(pending(&world, collection), expected);
    }
}

#[test]
fn an_instance_keeps_its_class_and_what_depends_on_that() {
    let mut world = World::verified();
    let [mirror, loader, statics] = [(); 3].map(|()| world.allocate(Class::Empty, 0).bits());
    Class::Unloadable.shape().mirror.store(mirror, Relaxed);
    world.slots.dependents = vec![[loader, statics], [mirror, loader]];
    let instance = world.allocate(Class::Unloadable, 0);
    let finalizer = refer(&mut world, Class::Final, instance);

    world.collect(Cause::Explicit);
    assert!(world.slots.dependents.iter().flatten().all(|&bits| bits != 0));
    assert_eq!(Class::Unloadable.shape().mirror.load(Relaxed), world.slots.dependents[1][0]);

    store(world.root(finalizer), LAYOUT.referent, 0);
    world.collect(Cause::Explicit);
    assert_eq!(world.slots.dependents, [[0; 2]; 2]);
}
