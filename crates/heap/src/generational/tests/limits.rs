//! The maximum heap, suspension, concurrent allocation and the verifier.

use std::sync::atomic::Ordering::Relaxed;

use super::world::{Class, LEFT, RIGHT, World, store};
use crate::{Cause, Collector, Config, KB, MB, Tlab, is_immortal, is_young};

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
    assert!(world.heap.allocate(&mut world.tlab, usize::MAX).is_none());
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
fn threads_get_disjoint_memory() {
    let world = World::verified();
    let heap = &world.heap;
    let fill = || {
        let mut tlab = Tlab::default();
        let allocate = |step: usize| Some((heap.allocate(&mut tlab, 8 << (step % 12))?.offset(), 8 << (step % 12)));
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
