//! Gives each block of metadata and each object its place in the image.
//!
//! A page costs a fault when a run first reads it and a copy when a run first writes it. So what start-up uses lies
//! together, followed by what training used in its order, and what may change lies apart from what cannot:
//!
//! ```text
//! metadata: read-only | others | trained, backwards | start-up || start-up | trained | others | writable
//! heap:               | start-up | its strings | trained | their strings | other objects | strings |
//! ```

use std::cmp::Reverse;

use abi::object::{ALIGNMENT, REF_SHIFT};
use abi::range::{HEAP_START, METADATA_END, METADATA_START};
use classpath::{Error, Result};
use heap::ObjRef;
use rustc_hash::{FxHashMap, FxHashSet};
use vm::meta::Block;
use vm::{Class, Known};

use super::graph::Graph;
use super::startup::Touched;
use crate::nodes::{Node, references};

/// Compiled code reaches objects by 32-bit displacements.
const MAX_HEAP_SIZE: usize = (i32::MAX as u32 - HEAP_START) as usize;

pub(super) struct Layout {
    /// The new offset of each block, by the word at which it starts in the build's VM.
    blocks: Vec<u32>,
    objects: FxHashMap<ObjRef, u32>,
    pub(super) writable_start: u32,
    pub(super) metadata_end: u32,
    pub(super) heap_size: u32,
}

fn word(offset: u32) -> usize {
    ((offset - METADATA_START) / ALIGNMENT) as usize
}

/// When a run first touches something.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank(u32);

impl Rank {
    const START: Self = Self(0);
    const NEVER: Self = Self(u32::MAX);
}

impl Layout {
    pub(super) fn new(graph: &Graph, touched: &Touched, page_size: u32) -> Result<Self> {
        let (mut early_blocks, mut early_objects) = (FxHashMap::default(), FxHashMap::default());
        let at_start = touched.by_every_run.iter().map(|node| (node, Rank::START));
        for (node, rank) in at_start.chain(touched.by_training.iter().zip((1..).map(Rank))) {
            match *node {
                Node::Block(block) => early_blocks.entry(block.offset).or_insert(rank),
                Node::Object(object) => early_objects.entry(object).or_insert(rank),
            };
        }
        let words = graph.blocks.last().map_or(0, |last| word(last.offset) + 1);
        let mut layout = Self {
            blocks: vec![0; words],
            objects: FxHashMap::default(),
            writable_start: 0,
            metadata_end: 0,
            heap_size: 0,
        };
        layout.place_blocks(&graph.blocks, &early_blocks, page_size);
        let heap_size = layout.place_objects(&graph.objects, &early_objects).next_multiple_of(page_size as usize);
        if heap_size > MAX_HEAP_SIZE || layout.metadata_end > METADATA_END {
            let sizes = (heap_size >> 20, layout.metadata_end >> 20);
            let cause = format!("it would hold {} MB of objects and {} MB of classes", sizes.0, sizes.1);
            return Err(Error::new("the image is too large", cause, "initialize fewer classes at build time"));
        }
        layout.heap_size = heap_size as u32;
        Ok(layout)
    }

    fn place_blocks(&mut self, blocks: &[Block], early: &FxHashMap<u32, Rank>, page_size: u32) {
        let mut groups: [Vec<Block>; 4] = Default::default();
        for &block in blocks {
            let group = match (block.writable, early.contains_key(&block.offset)) {
                (false, false) => 0,
                (false, true) => 1,
                (true, true) => 2,
                (true, false) => 3,
            };
            groups[group].push(block);
        }
        groups[1].sort_by_cached_key(|block| Reverse(early[&block.offset]));
        groups[2].sort_by_cached_key(|block| early[&block.offset]);
        let mut next = METADATA_START;
        for (index, group) in groups.iter().enumerate() {
            if index == 2 {
                next = next.next_multiple_of(page_size);
                self.writable_start = next;
            }
            for block in group {
                self.blocks[word(block.offset)] = next;
                next += block.size.next_multiple_of(ALIGNMENT);
            }
        }
        self.metadata_end = next;
    }

    /// Returns the size of the heap.
    fn place_objects(&mut self, objects: &[ObjRef], early: &FxHashMap<ObjRef, Rank>) -> usize {
        let mut text = FxHashSet::default();
        for &string in objects.iter().filter(|&&object| Class::of(object) == Known::String.class()) {
            text.insert(string);
            references(string, |_, value| _ = text.insert(value));
        }
        let mut ordered = objects.to_vec();
        ordered.sort_by_cached_key(|object| {
            let rank = early.get(object).copied().unwrap_or(Rank::NEVER);
            (rank != Rank::START, rank == Rank::NEVER, text.contains(object), rank)
        });
        self.objects.reserve(ordered.len());
        let mut size = 0;
        for object in ordered {
            self.objects.insert(object, ((HEAP_START as usize + size) >> REF_SHIFT) as u32);
            size += object.size();
        }
        size
    }

    /// The offset in the image of the block at `offset` in the build's VM.
    pub(super) fn block(&self, offset: u32) -> u32 {
        let placed = self.blocks[word(offset)];
        assert_ne!(placed, 0, "the block at {offset:#x} is not in the image");
        placed
    }

    /// The reference to the copy of `object`.
    pub(super) fn object(&self, object: ObjRef) -> u32 {
        self.objects[&object]
    }
}
