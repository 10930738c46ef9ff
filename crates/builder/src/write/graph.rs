//! Finds the metadata and the objects that belong in an image.
//!
//! Referents count as reachable. The build has just collected, so those that are left are either strongly reachable or
//! cached behind soft references, which are worth keeping.

use std::ops::{Index, IndexMut};

use abi::object::{ALIGNMENT, REF_SHIFT};
use abi::range::METADATA_START;
use heap::ObjRef;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use vm::meta::{Arena, Block, Building, SymbolIndex, all_symbols};
use vm::{Class, Symbol};

use crate::nodes::Node;

pub(super) struct Graph {
    /// By package, and otherwise in the order of their allocation, which keeps a class's parts together.
    pub(super) blocks: Vec<Block>,
    /// The offset where the highest ends.
    end: u32,
    /// Those of the blocks that are symbols.
    pub(super) symbols: Vec<Symbol>,
    /// Depth first from the blocks, which keeps an object near its owner.
    pub(super) objects: Vec<ObjRef>,
}

impl Graph {
    pub(super) fn reachable_from(roots: impl Iterator<Item = Node>) -> Self {
        let roots: Vec<Node> = roots.collect();
        let mut blocks = reachable_blocks(&roots);
        blocks.par_sort_unstable_by_key(|block| block.offset);
        let end = blocks.last().map_or(METADATA_START, |last| last.offset + last.size);
        let blocks = by_package(&blocks);
        let (mut objects, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), Vec::new());
        let owners = blocks.iter().map(|&block| Node::Block(block));
        for owner in owners.chain(roots) {
            pending.push(owner);
            while let Some(node) = pending.pop() {
                match node {
                    Node::Object(object) if !seen.insert(object) => continue,
                    Node::Object(object) => objects.push(object),
                    Node::Block(_) => {}
                }
                let first = pending.len();
                node.successors(|next| pending.extend(matches!(next, Node::Object(_)).then_some(next)));
                pending[first..].reverse();
            }
        }
        let mut graph = Self { blocks, end, symbols: Vec::new(), objects };
        let mut is_present = BlockMap::<bool>::new(&graph);
        graph.blocks.iter().for_each(|&block| is_present[block] = true);
        graph.symbols.extend(all_symbols().filter(|symbol| is_present.get(symbol.link().offset())));
        graph.symbols.sort_unstable_by_key(|symbol| symbol.link().offset());
        graph
    }

    /// Gives the world an index of just the symbols that the image has.
    pub(super) fn index_symbols(&mut self) {
        let index = Arena::PERMANENT.add(SymbolIndex::of(&self.symbols));
        vm::world().meta.image_symbols.set(index);
        Node::Block(Block::of(index)).successors(|part| self.blocks.extend(part.block()));
        self.blocks.push(Block::of(index));
        self.end = index.offset() + Block::of(index).size;
    }
}

/// A value for each block of a graph.
pub(super) struct BlockMap<T>(Vec<T>);

fn word(offset: u32) -> usize {
    ((offset - METADATA_START) / ALIGNMENT) as usize
}

impl<T: Copy + Default> BlockMap<T> {
    pub(super) fn new(graph: &Graph) -> Self {
        Self(vec![T::default(); word(graph.end) + 1])
    }

    /// The value of the block at `offset`, or the default if there is none.
    pub(super) fn get(&self, offset: u32) -> T {
        self.0.get(word(offset)).copied().unwrap_or_default()
    }
}

impl<T> Index<Block> for BlockMap<T> {
    type Output = T;

    fn index(&self, block: Block) -> &T {
        &self.0[word(block.offset)]
    }
}

impl<T> IndexMut<Block> for BlockMap<T> {
    fn index_mut(&mut self, block: Block) -> &mut T {
        &mut self.0[word(block.offset)]
    }
}

/// A run uses some packages much, and others not at all. In `blocks`, the parts of a class follow it.
fn by_package(blocks: &[Block]) -> Vec<Block> {
    let mut classes: Vec<_> = blocks.chunk_by(|_, next| !next.is::<Class>()).collect();
    classes.sort_by_cached_key(|parts| parts[0].downcast::<Class>().map(|it| it.package.name.kept_by(Building::get())));
    classes.concat()
}

fn reachable_blocks(roots: &[Node]) -> Vec<Block> {
    // Metadata and objects share one range and one alignment, so one bit for each word tells what was seen.
    let mut seen: Vec<u64> = Vec::new();
    let mut is_new = |node: &Node| {
        let word = match node {
            Node::Block(block) => block.offset >> REF_SHIFT,
            Node::Object(object) => object.bits(),
        } as usize;
        if seen.len() <= word / 64 {
            seen.resize(word / 64 + 1, 0);
        }
        let bit = 1 << (word % 64);
        let old = seen[word / 64];
        seen[word / 64] |= bit;
        old & bit == 0
    };
    let mut pending: Vec<Node> = roots.iter().copied().filter(&mut is_new).collect();
    let mut blocks = Vec::new();
    while let Some(node) = pending.pop() {
        if let Node::Block(block) = node {
            blocks.push(block);
        }
        node.successors(|next| pending.extend(Some(next).filter(&mut is_new)));
    }
    blocks
}
