//! Gives each block of metadata and each object its place in the image.
//!
//! A page costs a fault when a run first reads it and a copy when a run first writes it. So what start-up uses lies
//! together, followed by what training used in its order, and what may change lies apart from what cannot:
//!
//! ```text
//! metadata: read-only | others | trained, backwards | start-up || start-up | trained | others | writable || compressed
//! heap:               | start-up | its strings | trained | their strings | other objects | strings |
//! ```

use std::cmp::Reverse;

use abi::object::{ALIGNMENT, REF_SHIFT};
use abi::range::{HEAP_START, METADATA_END, METADATA_START};
use classpath::{Error, Result};
use heap::ObjRef;
use image_format::packed::Form;
use rustc_hash::{FxHashMap, FxHashSet};
use vm::meta::Block;
use vm::{Class, Known};

use super::graph::{BlockMap, Graph};
use super::startup::Touched;
use crate::nodes::{Node, references};
use crate::options::Packing;

/// Compiled code reaches objects by 32-bit displacements.
const MAX_HEAP_SIZE: usize = (i32::MAX as u32 - HEAP_START) as usize;

pub(super) struct Layout {
    /// The new offset of each block.
    blocks: BlockMap<u32>,
    objects: FxHashMap<ObjRef, u32>,
    pub(super) writable_start: u32,
    pub(super) packed_start: u32,
    /// Each block from there on: its offset from there, its size and its form.
    pub(super) packed_blocks: Vec<(u32, u32, Form)>,
    pub(super) metadata_end: u32,
    pub(super) heap_size: u32,
}

/// The links in an array lead anywhere, but those in records lead to parts that follow one another.
fn form(block: Block) -> Form {
    match block.elements {
        Some((stride, is_plain)) => Form { stride, is_array: true, has_columns: is_plain },
        None => Form { stride: block.size.try_into().unwrap_or(0), is_array: false, has_columns: !block.is::<Class>() },
    }
}

/// When a run first touches something.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank(u32);

impl Rank {
    const START: Self = Self(0);
    const NEVER: Self = Self(u32::MAX);
}

impl Layout {
    pub(super) fn new(
        graph: &Graph,
        touched: &Touched,
        cold: &[Block],
        packing: Packing,
        page_size: u32,
    ) -> Result<Self> {
        let (mut early_blocks, mut early_objects) = (FxHashMap::default(), FxHashMap::default());
        let at_start = touched.by_every_run.iter().map(|node| (node, Rank::START));
        for (node, rank) in at_start.chain(touched.by_training.iter().zip((1..).map(Rank))) {
            match *node {
                Node::Block(block) => early_blocks.entry(block.offset).or_insert(rank),
                Node::Object(object) => early_objects.entry(object).or_insert(rank),
            };
        }
        let (objects, writable_start, packed_start, packed_blocks, metadata_end, heap_size) = Default::default();
        let mut layout = Self {
            blocks: BlockMap::new(graph),
            objects,
            writable_start,
            packed_start,
            packed_blocks,
            metadata_end,
            heap_size,
        };
        layout.place_blocks(graph, &early_blocks, cold, packing, page_size);
        let heap_size = layout.place_objects(&graph.objects, &early_objects).next_multiple_of(page_size as usize);
        if heap_size > MAX_HEAP_SIZE || layout.metadata_end > METADATA_END {
            let sizes = (heap_size >> 20, layout.metadata_end >> 20);
            let cause = format!("it would hold {} MB of objects and {} MB of classes", sizes.0, sizes.1);
            return Err(Error::new("the image is too large", cause, "initialize fewer classes at build time"));
        }
        layout.heap_size = heap_size as u32;
        Ok(layout)
    }

    fn place_blocks(
        &mut self,
        graph: &Graph,
        early: &FxHashMap<u32, Rank>,
        cold: &[Block],
        packing: Packing,
        page_size: u32,
    ) {
        let mut is_cold = BlockMap::<bool>::new(graph);
        cold.iter().for_each(|&block| is_cold[block] = true);
        let [mut read_only, mut writable, mut warm] = [const { Vec::new() }; 3];
        for &block in graph.blocks.iter().filter(|&&block| !is_cold[block]) {
            let rank = early.get(&block.offset).copied().unwrap_or(Rank::NEVER);
            match block.writable {
                _ if packing == Packing::Most && rank != Rank::START => warm.push((rank, block)),
                false => read_only.push((rank, block)),
                true => writable.push((rank, block)),
            }
        }
        read_only.sort_by_key(|&(rank, _)| Reverse(rank));
        [&mut writable, &mut warm].into_iter().for_each(|group| group.sort_by_key(|&(rank, _)| rank));

        let mut place = |start: u32, blocks: &mut dyn Iterator<Item = Block>| {
            let start = start.next_multiple_of(page_size);
            let take = |next, block: Block| {
                self.blocks[block] = next;
                next + block.size.next_multiple_of(ALIGNMENT)
            };
            (start, blocks.fold(start, take))
        };
        let [mut read_only, mut writable, warm] = [read_only, writable, warm].map(|it| it.into_iter().map(|it| it.1));
        let packed = warm.chain(cold.iter().copied());
        let (_, end) = place(METADATA_START, &mut read_only);
        let (writable_start, end) = place(end, &mut writable);
        let (packed_start, metadata_end) = place(end, &mut packed.clone());
        self.packed_blocks = packed.map(|block| (self.blocks[block] - packed_start, block.size, form(block))).collect();
        (self.writable_start, self.packed_start, self.metadata_end) = (writable_start, packed_start, metadata_end);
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
        let placed = self.blocks.get(offset);
        assert_ne!(placed, 0, "the block at {offset:#x} is not in the image");
        placed
    }

    /// The reference to the copy of `object`.
    pub(super) fn object(&self, object: ObjRef) -> u32 {
        self.objects[&object]
    }
}
