//! Seeded random mutations of an object graph, compared with a model that never moves.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;

use abi::object::{HASH_SHIFT, LOCKED};

use super::world::{Class, World, load, store};
use crate::{Cause, Collector, Config, KB, MB, ObjRef, Phase, load_weak_root};

const ROOTS: usize = 64;

struct Node {
    class: Class,
    length: u32,
    /// The number of the node in each reference field that was ever stored to.
    edges: HashMap<u32, u32>,
}

/// An object's hash is the number of its node. Number 0 is null.
struct Model {
    world: World,
    nodes: Vec<Node>,
    strong: Vec<u32>,
    weak: Vec<u32>,
    table: Vec<u32>,
    seed: u64,
}

fn number(bits: u32) -> u32 {
    ObjRef::from_bits(bits).map_or(0, |object| object.status().load(Relaxed) >> HASH_SHIFT)
}

fn fields(object: ObjRef) -> Vec<u32> {
    let mut fields = Vec::new();
    object.for_each_reference_slot(|slot| fields.push((slot.as_ptr().addr() - object.address().addr()) as u32));
    fields
}

fn payload(node: &Node) -> impl Iterator<Item = u32> + use<> {
    let words = if node.class == Class::Bytes { node.length / 4 } else { u32::from(node.class == Class::Pair) };
    (0..words).map(|word| 12 + 4 * word)
}

impl Model {
    fn new(config: Config, max: usize, seed: u64) -> Self {
        let mut world = World::new(config, max);
        world.slots.strong = vec![0; ROOTS];
        world.slots.weak = vec![0; ROOTS];
        world.slots.table = vec![0; ROOTS];
        let null = Node { class: Class::Empty, length: 0, edges: HashMap::new() };
        let [strong, weak, table] = [(); 3].map(|()| vec![0; ROOTS]);
        let mut model = Self { world, nodes: vec![null], strong, weak, table, seed };
        let classes = [Class::Pair, Class::Objects, Class::Wide, Class::Objects];
        for (object, class) in model.world.image.clone().into_iter().zip(classes) {
            model.adopt(object, class, 0);
        }
        model
    }

    fn below(&mut self, bound: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.seed >> 33) as usize % bound
    }

    fn adopt(&mut self, object: ObjRef, class: Class, length: u32) {
        let node = Node { class, length, edges: HashMap::new() };
        let number = self.nodes.len() as u32;
        object.status().store(number << HASH_SHIFT | number & LOCKED, Relaxed);
        payload(&node).for_each(|field| object.field(field).store(!number ^ field, Relaxed));
        self.nodes.push(node);
    }

    fn create(&mut self) -> ObjRef {
        let (class, length) = match self.below(1000) {
            0 if self.below(8) == 0 => (Class::Objects, self.below(200 * KB)),
            0 => (Class::Bytes, self.below(400 * KB)),
            1..4 => (Class::Objects, self.below(5000)),
            4..20 => (Class::Wide, 0),
            20..100 => (Class::Empty, 0),
            100..200 => (Class::Bytes, self.below(100)),
            200..400 => (Class::Objects, self.below(12)),
            _ => (Class::Pair, 0),
        };
        let object = self.world.allocate(class, length as u32);
        self.adopt(object, class, length as u32);
        object
    }

    fn any_field(&mut self, object: ObjRef) -> Option<u32> {
        if object.class_offset() == Class::Objects.offset() {
            let length = object.array_length() as usize;
            return (length > 0).then(|| 12 + 4 * self.below(length) as u32);
        }
        let fields = fields(object);
        (!fields.is_empty()).then(|| fields[self.below(fields.len())])
    }

    /// The end of a short random walk from a root or the image.
    fn any_object(&mut self) -> ObjRef {
        let (root, immortal) = (self.below(ROOTS + 16), self.below(4));
        let start = self.world.slots.strong.get(root).and_then(|&bits| ObjRef::from_bits(bits));
        let mut object = start.unwrap_or(self.world.image[immortal]);
        for _ in 0..self.below(8) {
            object = self.any_field(object).and_then(|field| ObjRef::from_bits(load(object, field))).unwrap_or(object);
        }
        object
    }

    fn link(&mut self, from: ObjRef, to: u32) {
        if let Some(field) = self.any_field(from) {
            self.set_field(from, field, to);
        }
    }

    fn set_field(&mut self, from: ObjRef, field: u32, to: u32) {
        store(from, field, to);
        self.nodes[number(from.bits()) as usize].edges.insert(field, number(to));
    }

    fn set_root(&mut self, root: usize, bits: u32) {
        (self.world.slots.strong[root], self.strong[root]) = (bits, number(bits));
    }

    fn step(&mut self) {
        let root = self.below(ROOTS);
        let new = self.create();
        let (first, second) = (self.any_object(), self.any_object());
        self.link(new, first.bits());
        match self.below(13) {
            0..3 => {
                self.link(new, self.world.slots.strong[root]);
                self.set_root(root, new.bits());
            }
            3..6 => self.link(second, new.bits()),
            6 => self.link(first, second.bits()),
            7 => self.link(first, 0),
            8 => (self.world.slots.weak[root], self.weak[root]) = (new.bits(), number(new.bits())),
            9 => (self.world.slots.table[root], self.table[root]) = (first.bits(), number(first.bits())),
            10 => {
                // What only a weak slot still holds becomes strongly reachable again.
                let bits =
                    if root.is_multiple_of(2) { self.world.slots.table[root] } else { self.world.slots.weak[root] };
                self.link(second, load_weak_root(bits).map_or(0, ObjRef::bits));
            }
            11 => {
                // A marking that has passed `second`, but not `first`, can learn of this only from the card.
                if let Some(field) = self.any_field(first) {
                    let moved = load(first, field);
                    self.set_field(first, field, 0);
                    self.link(second, moved);
                }
            }
            _ => (self.world.slots.weak[root], self.weak[root]) = (first.bits(), number(first.bits())),
        }
    }

    /// Compares the reachable graph with the model, and returns where each reachable node is.
    fn compare(&self) -> HashMap<u32, u32> {
        let mut places = HashMap::from([(0, 0)]);
        let mut stack: Vec<_> = self.world.slots.strong.iter().copied().zip(self.strong.iter().copied()).collect();
        stack.extend(self.world.image.iter().map(|object| object.bits()).zip(1..));
        while let Some((bits, expected)) = stack.pop() {
            assert_eq!(number(bits), expected);
            if let Some(place) = places.insert(expected, bits) {
                assert_eq!(place, bits, "node {expected} has two copies");
                continue;
            }
            let (object, node) = (ObjRef::from_bits(bits).unwrap(), &self.nodes[expected as usize]);
            assert_eq!(object.class_offset(), node.class.offset());
            assert_eq!(object.status().load(Relaxed) & LOCKED, expected & LOCKED);
            assert!(payload(node).all(|field| load(object, field) == !expected ^ field));
            let edge = |field| (load(object, field), node.edges.get(&field).copied().unwrap_or(0));
            stack.extend(fields(object).into_iter().map(edge));
        }
        for (&bits, expected) in
            self.world.slots.weak.iter().zip(&self.weak).chain(self.world.slots.table.iter().zip(&self.table))
        {
            let bits = load_weak_root(bits).map_or(0, ObjRef::bits);
            match places.get(expected) {
                Some(&place) => assert_eq!(bits, place),
                None => assert!(bits == 0 || number(bits) == *expected),
            }
        }
        places
    }

    /// After a full collection the heap holds the reachable objects and no others.
    fn compare_exactly(&mut self) {
        assert!(self.world.collect(Cause::Explicit).full);
        let places = self.compare();
        let mut objects = 0;
        self.world.heap.for_each_object(|_| objects += 1);
        assert_eq!(objects, places.len() - 1);
        assert!(self.world.slots.weak.iter().all(|&bits| places.contains_key(&number(bits))));
    }

    fn run(&mut self, rounds: usize, steps: usize) {
        for round in 0..rounds {
            (0..steps).for_each(|_| self.step());
            self.compare();
            if round % 4 == 3 {
                self.compare_exactly();
            }
        }
    }
}

#[test]
fn random_graphs_survive() {
    for seed in 0..6 {
        let config = Config { verify: true, young_bytes: Some((64 * KB as u64) << (seed % 3)), ..Config::default() };
        let mut model = Model::new(config, 16 * MB, seed);
        model.run(8, 3000);
        assert!(model.world.heap.statistics().young_collections.count > 5);
    }
}

/// The program's steps and the collector's take turns at random.
#[test]
fn random_graphs_survive_cycles() {
    for seed in 0..4 {
        let young_bytes = Some((128 * KB as u64) << (seed % 2));
        let config =
            Config { verify: true, verify_interval: 3, collect_continuously: true, young_bytes, ..Config::default() };
        let mut model = Model::new(config, 64 * MB, seed);
        for round in 0..24 {
            for _ in 0..2000 {
                model.step();
                if model.below(2 << (round % 4)) == 0 {
                    model.world.work();
                }
            }
            model.compare();
            if round % 10 == 9 {
                model.compare_exactly();
            }
        }
        assert!(model.world.count(Phase::Remark) > 10 && model.world.count(Phase::Mixed) > 10);
    }
}

#[test]
fn random_graphs_survive_a_collection_at_every_allocation() {
    let mut model = Model::new(Config { collect_always: true, ..Config::default() }, 16 * MB, 7);
    model.run(8, 1500);
    model.world.heap.verify();
    let statistics = model.world.heap.statistics();
    assert!(statistics.young_collections.count + statistics.full_collections.count >= 8 * 1500);
}

#[test]
fn dense_graphs_survive_parallel_copying() {
    const COUNT: u32 = 40_000;
    let config = Config { verify: true, workers: Some(4), young_bytes: Some(32 * MB as u64), ..Config::default() };
    let mut model = Model::new(config, 256 * MB, 11);
    for root in 0..6 {
        let table = model.world.allocate(Class::Objects, COUNT);
        model.adopt(table, Class::Objects, COUNT);
        model.set_root(root % 3, table.bits());
        let objects: Vec<_> = (0..COUNT).map(|_| model.create()).collect();
        for &object in &objects {
            model.link(table, object.bits());
            for _ in 0..3 {
                let target = objects[model.below(objects.len())];
                model.link(object, target.bits());
            }
        }
        assert!(!model.world.collect(Cause::Allocation(8)).full || root > 3);
        model.compare();
    }
    model.compare_exactly();
}

#[test]
fn a_deterministic_heap_repeats_itself() {
    let run = || {
        let mut model = Model::new(Config { deterministic: true, ..Config::default() }, 6 * MB, 3);
        model.run(3, 20_000);
        (model.compare(), model.world.slots.weak.clone())
    };
    assert!(run() == run());
}
