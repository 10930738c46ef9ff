//! A benchmark shaped like a compiler: it grows 80 MB of trees, rewrites some, and makes 1.5 GB of garbage meanwhile.
//!
//! `cargo run --release -p goblet-heap --example churn [WORKERS]`
#![expect(unsafe_code, reason = "plays the part of generated code")]

use std::time::Instant;

use abi::range::METADATA_START;
use goblet_heap::{Cause, Collector, Config, Heap, ObjRef, ReferenceSlot, Roots, Shape, Tlab, Tracer, range};

/// Node classes have 24, 32, 40 and 48 bytes, and references at these offsets.
const CLASSES: u32 = 4;
const CHILDREN: [usize; 2] = [8, 12];
const LIVE_TREES: usize = 36_000;
const REWRITES: usize = 14_000;
const GARBAGE_TREES: usize = 13;
const DEPTH: u32 = 5;

struct Stack(Vec<u32>);

impl Roots for Stack {
    fn strong(&mut self, _full: bool, visit: &mut dyn FnMut(&mut u32)) {
        self.0.iter_mut().for_each(visit);
    }

    fn conditional(&mut self, _tracer: &mut dyn Tracer) -> bool {
        false
    }

    fn weak(&mut self, _full: bool, _visit: &mut dyn FnMut(&mut u32)) {}

    fn relocate(&mut self, visit: &mut dyn FnMut(&mut u32)) {
        self.0.iter_mut().for_each(visit);
    }
}

struct Mutator {
    heap: Heap,
    tlab: Tlab,
    stack: Stack,
    seed: u32,
}

fn class_offset(class: u32) -> u32 {
    METADATA_START + 64 * class
}

fn instance_size(class: u32) -> u32 {
    24 + 8 * class
}

fn store(object: ObjRef, field: usize, bits: u32) {
    let slot = object.address().wrapping_add(field);
    // SAFETY: every node has the field.
    unsafe { ReferenceSlot::at(slot) }.store(ObjRef::from_bits(bits));
}

impl Mutator {
    fn below(&mut self, bound: usize) -> usize {
        self.seed = self.seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (self.seed as usize * bound) >> 32
    }

    fn node(&mut self) -> ObjRef {
        let class = self.below(CLASSES as usize) as u32;
        let bytes = instance_size(class) as usize;
        loop {
            if let Some(node) = self.heap.allocate(&mut self.tlab, bytes) {
                // SAFETY: the memory was just allocated.
                unsafe { node.address().cast::<u32>().write(class_offset(class)) };
                return node;
            }
            self.tlab = Tlab::default();
            self.heap.collect(Cause::Allocation(bytes), &mut self.stack);
        }
    }

    fn pop(&mut self) -> u32 {
        self.stack.0.pop().expect("a tree was pushed")
    }

    fn push_tree(&mut self, depth: u32) {
        let children = if depth == 0 { &[][..] } else { &CHILDREN };
        children.iter().for_each(|_| self.push_tree(depth - 1));
        let node = self.node();
        children.iter().for_each(|&field| store(node, field, self.pop()));
        self.stack.0.push(node.bits());
    }
}

fn main() {
    let started = Instant::now();
    let reserved = range::AddressRange::reserve(None).expect("the range fits");
    let _entered = reserved.enter();
    for class in 0..CLASSES {
        let shape = Shape { instance_size: instance_size(class), references: 0b11100, ..Shape::default() };
        // SAFETY: nothing else uses the metadata part.
        unsafe { range::address(class_offset(class)).cast::<Shape>().write(shape) };
    }
    let workers = std::env::args().nth(1).map(|count| count.parse().expect("the argument is a number of threads"));
    let log = logging::Log::default();
    log.set_verbose(logging::Tags::Gc, true);
    let heap = Heap::new(&reserved, Config { workers, ..Config::default() }, log.into());
    let mut mutator = Mutator { heap, tlab: Tlab::default(), stack: Stack(Vec::new()), seed: 1 };
    for step in 0..LIVE_TREES + REWRITES {
        for _ in 0..GARBAGE_TREES {
            mutator.push_tree(DEPTH);
            mutator.pop();
        }
        mutator.push_tree(DEPTH);
        if step >= LIVE_TREES {
            let (parent, tree) = (mutator.below(LIVE_TREES), mutator.pop());
            store(ObjRef::from_bits(mutator.stack.0[parent]).expect("a tree"), CHILDREN[0], tree);
        }
    }
    let statistics = mutator.heap.statistics();
    println!("{} MB in {:.0?}", statistics.allocated >> 20, started.elapsed());
    println!("young: {:.1?}\nfull: {:.1?}", statistics.young_collections, statistics.full_collections);
}
