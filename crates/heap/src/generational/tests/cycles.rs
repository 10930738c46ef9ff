//! What a concurrent cycle frees, what it must not, and how it keeps its pauses short.

use super::world::{Class, LAYOUT, LEFT, RIGHT, World, load, store};
use crate::generational::cycle::Step;
use crate::{Cause, Collector, Config, KB, MB, ObjRef, Phase};

/// Makes a root that holds an array of `count` new objects. Returns its index.
fn table(world: &mut World, count: u32, new: impl Fn(&mut World) -> ObjRef) -> usize {
    let array = world.allocate(Class::Objects, count);
    let root = world.hold(array);
    for index in 0..count {
        let object = new(world);
        store(world.root(root), 12 + 4 * index, object.bits());
    }
    root
}

fn element(world: &World, root: usize, index: u32) -> Option<ObjRef> {
    ObjRef::from_bits(load(world.root(root), 12 + 4 * index))
}

/// A weak reference to a new object that has no other. Returns the reference.
fn doomed(world: &mut World, class: Class) -> ObjRef {
    let reference = world.allocate(class, 0);
    world.hold(reference);
    let referent = world.allocate(Class::Empty, 0);
    let reference = ObjRef::from_bits(world.slots.strong.pop().unwrap()).unwrap();
    store(reference, LAYOUT.referent, referent.bits());
    world.hold(referent);
    reference
}

fn run_cycle(world: &mut World) {
    world.collect(Cause::ExplicitCycle);
    world.work_until(Step::Idle);
}

#[test]
fn steady_replacement_needs_no_full_collection() {
    const COUNT: u32 = 24 * 1024;
    let mut world = World::new(Config { young_bytes: Some(2 * MB as u64), ..Config::default() }, 64 * MB);
    let root = table(&mut world, COUNT, |world| world.allocate(Class::Bytes, KB as u32));
    for step in 0..8 * COUNT {
        let entry = world.allocate(Class::Bytes, KB as u32);
        store(world.root(root), 12 + 4 * (step.wrapping_mul(0x9e37_79b9) >> 8).rem_euclid(COUNT), entry.bits());
        world.work();
    }
    world.heap.verify();
    assert!(world.count(Phase::Mixed) > 0 && world.count(Phase::Full) == 0, "{:?}", world.phases);
}

#[test]
fn a_program_that_outruns_the_collector_is_slowed() {
    const COUNT: u32 = 24 * 1024;
    let mut world = World::new(Config { young_bytes: Some(MB as u64), ..Config::default() }, 64 * MB);
    let root = table(&mut world, COUNT, |world| world.allocate(Class::Bytes, KB as u32));
    // The collector works only while the program is made to wait.
    for step in 0..8 * COUNT {
        let entry = world.allocate(Class::Bytes, KB as u32);
        store(world.root(root), 12 + 4 * (step % COUNT), entry.bits());
        if world.delays > 0 {
            return assert_eq!(world.count(Phase::Full), 0);
        }
    }
    panic!("it was never slowed: {:?}", world.phases);
}

#[test]
fn an_object_that_only_a_root_holds_at_the_remark_survives() {
    let mut world = World::restless();
    let length = 5000;
    world.slots.strong.push(0);
    for _ in 0..length {
        let pair = world.allocate(Class::Pair, 0);
        store(pair, RIGHT, std::mem::replace(&mut world.slots.strong[0], pair.bits()));
    }
    world.collect(Cause::Explicit);
    // Only a weak root knows the list when the marking starts.
    world.slots.weak.push(std::mem::take(&mut world.slots.strong[0]));
    world.collect(Cause::ExplicitCycle);
    world.slots.strong[0] = world.slots.weak[0];
    world.work_until(Step::Idle);
    let chain = std::iter::successors(Some(world.root(0)), |&pair| ObjRef::from_bits(load(pair, RIGHT)));
    assert_eq!(chain.count(), length);
}

#[test]
fn a_pause_that_runs_out_of_time_leaves_no_part_of_a_survivor_to_the_marker() {
    let config = Config { pause_millis: Some(1), young_bytes: Some(32 * MB as u64), ..Config::default() };
    let mut world = World::new(config, 128 * MB);
    for _ in 0..8 {
        for _ in 0..40 {
            let array = world.allocate(Class::Objects, 4000);
            world.hold(array);
        }
        run_cycle(&mut world);
        world.heap.verify();
    }
}

#[test]
fn a_dirty_card_does_not_keep_a_referent() {
    let mut world = World::restless();
    let reference = doomed(&mut world, Class::Weak);
    let neighbour = world.allocate(Class::Pair, 0);
    let [reference, neighbour] = [reference, neighbour].map(|object| world.hold(object));
    world.collect(Cause::Explicit);
    world.slots.strong[0] = 0;
    world.collect(Cause::ExplicitCycle);
    while world.step() == Step::Marking {
        store(world.root(neighbour), LEFT, world.root(neighbour).bits());
        world.work();
    }
    assert_eq!(load(world.root(reference), LAYOUT.referent), 0);
}

#[test]
fn a_remark_leaves_references_beyond_its_limit_to_the_next_cycles() {
    const COUNT: u32 = 40_000;
    let config = Config { pause_millis: Some(1), collect_continuously: true, ..Config::default() };
    let mut world = World::new(config, 64 * MB);
    world.slots.strong.push(0);
    let root = table(&mut world, COUNT, |world| doomed(world, Class::Weak));
    world.collect(Cause::Explicit);
    world.slots.strong.truncate(root + 1);
    let remaining = |world: &World| {
        (0..COUNT).filter(|&index| load(element(world, root, index).unwrap(), LAYOUT.referent) != 0).count()
    };
    world.collect(Cause::ExplicitCycle);
    world.work_until(Step::Freeing);
    assert_eq!(remaining(&world), COUNT as usize - 16 * 1024);
    world.work_until(Step::Idle);
    (0..2).for_each(|_| run_cycle(&mut world));
    assert_eq!(remaining(&world), 0);
    world.heap.verify();
}

#[test]
fn references_to_one_object_are_cleared_together_however_many() {
    const COUNT: u32 = 40_000;
    let config = Config { pause_millis: Some(1), collect_continuously: true, ..Config::default() };
    let mut world = World::new(config, 64 * MB);
    let referent = world.allocate(Class::Empty, 0);
    world.hold(referent);
    let root = table(&mut world, COUNT, |world| {
        let reference = world.allocate(Class::Weak, 0);
        store(reference, LAYOUT.referent, world.slots.strong[0]);
        reference
    });
    world.collect(Cause::Explicit);
    world.slots.strong[0] = 0;
    let after_cycles = [(); 4].map(|()| {
        run_cycle(&mut world);
        (0..COUNT).filter(|&index| load(element(&world, root, index).unwrap(), LAYOUT.referent) != 0).count() as u32
    });
    assert_eq!(after_cycles, [COUNT, COUNT, 0, 0]);
}

#[test]
fn a_pause_with_too_many_dirty_cards_waits_for_refinement() {
    const COUNT: u32 = 8 * MB as u32;
    let mut world = World::new(Config { pause_millis: Some(1), verify: true, ..Config::default() }, 256 * MB);
    let array = world.allocate(Class::Objects, COUNT);
    let root = world.hold(array);
    world.collect(Cause::Explicit);
    (0..COUNT).step_by(128).for_each(|index| store(world.root(root), 12 + 4 * index, world.root(root).bits()));
    let young = world.allocate(Class::Bytes, 3);
    store(world.root(root), 12 + 4 * 1001, young.bits());

    assert!(world.collect(Cause::Allocation(8)).has_work && world.count(Phase::Young) == 0);
    while world.work().is_none() {}
    assert_eq!(world.count(Phase::Young), 1);
    assert_eq!(element(&world, root, 1001).unwrap().array_length(), 3);
}

#[test]
fn a_region_that_everything_points_at_is_not_evacuated() {
    const COUNT: u32 = 8 * MB as u32;
    let config = Config { pause_millis: Some(1), verify: true, collect_continuously: true, ..Config::default() };
    let mut world = World::new(config, 256 * MB);
    let [array, popular] = [(Class::Objects, COUNT), (Class::Empty, 0)].map(|(class, length)| {
        let object = world.allocate(class, length);
        world.hold(object)
    });
    (0..COUNT).step_by(128).for_each(|index| store(world.root(array), 12 + 4 * index, world.root(popular).bits()));
    world.collect(Cause::Explicit);
    let before = world.root(popular);
    run_cycle(&mut world);
    assert_eq!((world.root(popular), element(&world, array, 128)), (before, Some(before)));
}

#[test]
#[should_panic(expected = "which is no object")]
fn the_verifier_finds_what_a_marking_has_missed() {
    let mut world = World::restless();
    let [holder, hidden] = [(); 2].map(|()| world.allocate(Class::Pair, 0).bits());
    world.slots.strong = vec![holder, hidden];
    world.collect(Cause::Explicit);
    let hidden = world.slots.strong.pop().unwrap();
    world.collect(Cause::ExplicitCycle);
    (0..2).for_each(|_| _ = world.work());
    world.root(0).field(LEFT).store(hidden, std::sync::atomic::Ordering::Relaxed);
    world.work_until(Step::Idle);
}

#[test]
#[should_panic(expected = "which the card does not remember")]
fn the_verifier_finds_a_slot_that_is_not_remembered() {
    let mut world = World::restless();
    let object = world.allocate(Class::Pair, 0);
    world.hold(object);
    world.collect(Cause::Explicit);
    world.collect(Cause::ExplicitCycle);
    world.work_until(Step::Evacuating);
    world.image[0].field(LEFT).store(world.root(0).bits(), std::sync::atomic::Ordering::Relaxed);
    world.heap.verify();
}
