//! The maximum heap, large and pinned objects, suspension, concurrent allocation and the verifier.

use std::sync::atomic::Ordering::Relaxed;

use super::world::{Class, LEFT, RIGHT, World, load, store};
use crate::generational::cycle::Step;
use crate::generational::is_young;
use crate::{Allocation, Cause, Collector, Config, KB, MB, ObjRef, Phase, Tlab, is_immortal};

#[test]
fn live_data_can_fill_the_maximum_heap() {
    let mut world = World::new(Config::default(), 16 * MB);
    world.slots.strong.push(0);
    let mut live = 0;
    while let Some(pair) = world.try_allocate(Class::Bytes, 50).and_then(|_| world.try_allocate(Class::Pair, 0)) {
        store(pair, RIGHT, world.slots.strong[0]);
        world.slots.strong[0] = pair.bits();
        live += pair.size();
    }
    assert!((16 * MB - KB..=16 * MB).contains(&live), "{live}");
    assert!(world.heap.statistics().full_collections.count < 60);

    world.slots.strong.clear();
    assert!(world.try_allocate(Class::Bytes, 16 * MB as u32).is_none());
    assert!(matches!(world.heap.allocate(&mut world.tlab, usize::MAX, true), Allocation::Refused));
    for _ in 0..3 {
        world.allocate(Class::Bytes, 15 * MB as u32).field(12).store(1, Relaxed);
    }
    let statistics = world.heap.statistics();
    assert!(statistics.used <= statistics.committed && statistics.committed <= statistics.max);
}

#[test]
fn a_suspended_heap_moves_nothing_and_knows_what_is_new() {
    let mut world = World::new(Config { young_bytes: Some(256 * KB as u64), ..Config::default() }, 16 * MB);
    for cause in [Cause::Explicit, Cause::Allocation(8), Cause::Allocation(8)] {
        world.collect(cause);
        let object = world.allocate(Class::Pair, 0);
        world.hold(object);
    }
    let before = world.slots.strong.clone();
    world.tlab = Tlab::default();
    let watermark = world.heap.suspend_collection();
    for length in 0..2000 {
        let object = world.allocate(Class::Objects, length);
        assert!(watermark.is_newer(object));
    }
    world.collect(Cause::Explicit);
    assert_eq!(world.slots.strong, before);
    assert!((0..3).map(|root| world.root(root)).chain(world.image.clone()).all(|object| !watermark.is_newer(object)));
    world.heap.resume();
    world.heap.verify();
    assert!(world.collect(Cause::Explicit).full);
    assert_eq!(world.heap.statistics().used, 3 * 24);
    assert!(world.slots.strong.iter().all(|&bits| !is_young(bits) && !is_immortal(bits)));
}

#[test]
fn a_pinned_object_stays_where_it_is_and_holds_little_else() {
    for cause in [Cause::Allocation(8), Cause::Explicit, Cause::ExplicitCycle] {
        let mut world = World::restless();
        for length in [7, 100 * KB, 300 * KB, 9] {
            (0..500).for_each(|_| _ = world.allocate(Class::Bytes, 100));
            let array = world.allocate(Class::Bytes, length as u32);
            array.field(12).store(length as u32, Relaxed);
            let root = world.hold(array);
            world.slots.pinned.push(root);
        }
        let before = world.slots.strong.clone();
        for _ in 0..3 {
            world.collect(cause);
            world.work_until(Step::Idle);
            assert_eq!(world.slots.strong, before);
        }
        assert!(world.heap.statistics().used < 800 * KB as u64);
        world.slots.pinned.clear();
        world.collect(Cause::Explicit);
        assert_ne!(world.slots.strong, before);
        assert!((0..4).map(|root| world.root(root)).all(|array| array.field(12).load(Relaxed) == array.array_length()));
    }
}

#[test]
fn a_large_array_that_dies_young_needs_no_marking() {
    let mut world = World::verified();
    let first = world.allocate(Class::Bytes, 1);
    let root = world.hold(first);
    for _ in 0..40 {
        world.slots.strong[root] = world.allocate(Class::Bytes, 5 * MB as u32).bits();
    }
    assert!(world.phases.len() > 3 && world.phases.iter().all(|&phase| phase == Phase::Young), "{:?}", world.phases);
}

/// Takes all the addresses but `left` bytes.
fn exhaust_addresses(world: &World, left: usize) {
    let regions = &mut world.heap.state().regions;
    regions.lend(&(regions.space.frontier + left..crate::range::span()));
}

#[test]
fn what_cannot_be_copied_stays_in_place() {
    let mut world = World::verified();
    world.slots.strong.push(0);
    for _ in 0..100_000 {
        let pair = world.allocate(Class::Pair, 0);
        store(pair, RIGHT, std::mem::replace(&mut world.slots.strong[0], pair.bits()));
    }
    exhaust_addresses(&world, 256 * KB);
    assert!(!world.collect(Cause::Cycle).full);
    let chain = std::iter::successors(Some(world.root(0)), |&pair| ObjRef::from_bits(load(pair, RIGHT)));
    assert_eq!(chain.count(), 100_000);
}

#[test]
fn the_last_resort_moves_large_objects_together() {
    let mut world = World::verified();
    for index in 0..20 {
        let array = world.allocate(if index % 4 == 0 { Class::Objects } else { Class::Bytes }, 300 * KB as u32);
        let pair = world.allocate(Class::Pair, 0);
        store(pair, LEFT, array.bits());
        world.hold(pair);
    }
    world.collect(Cause::Explicit);
    exhaust_addresses(&world, 0);
    world.slots.strong = world.slots.strong.iter().copied().step_by(3).collect();
    world.allocate(Class::Bytes, 6 * MB as u32);
    let arrays = (0..7).map(|root| ObjRef::from_bits(load(world.root(root), LEFT)).unwrap());
    assert!(arrays.map(ObjRef::array_length).eq([300 * KB as u32; 7]));
}

#[test]
fn threads_get_disjoint_memory() {
    let world = World::verified();
    let (heap, base) = (&world.heap, crate::base());
    let fill = || {
        let _entered = crate::range::Entered::at(base);
        let mut tlab = Tlab::default();
        let allocate = |step: usize| match heap.allocate(&mut tlab, 8 << (step % 12), true) {
            Allocation::Ready(object) => Some((object.offset(), 8 << (step % 12))),
            _ => None,
        };
        (0..).map_while(allocate).collect::<Vec<(usize, usize)>>()
    };
    let mut blocks =
        std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(fill)).map(|t| t.join().unwrap())).concat();
    blocks.sort_unstable();
    assert!(blocks.len() > 1000 && blocks.windows(2).all(|pair| pair[0].0 + pair[0].1 <= pair[1].0));
}

#[test]
#[should_panic(expected = "the card is not dirty")]
fn the_verifier_finds_a_missing_barrier() {
    let mut world = World::verified();
    let young = world.allocate(Class::Empty, 0);
    world.image[0].field(LEFT).store(young.bits(), Relaxed);
    world.heap.verify();
}

#[test]
#[should_panic(expected = "which is no object")]
fn the_verifier_finds_a_stale_reference() {
    let mut world = World::verified();
    let stale = world.allocate(Class::Empty, 0);
    world.collect(Cause::Allocation(8));
    store(world.image[0], LEFT, stale.bits());
    world.heap.verify();
}
