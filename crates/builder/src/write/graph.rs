//! Finds the metadata and the objects that belong in an image.
//!
//! Referents count as reachable. The build has just collected, so those that are left are either strongly reachable or
//! cached behind soft references, which are worth keeping.

use abi::object::REF_SHIFT;
use heap::ObjRef;
use rustc_hash::FxHashSet;
use vm::meta::Block;

use crate::nodes::Node;

pub(super) struct Graph {
    /// In the order of their allocation, which keeps the parts of a class together.
    pub(super) blocks: Vec<Block>,
    /// Depth first from the blocks, which keeps an object near its owner.
    pub(super) objects: Vec<ObjRef>,
}

impl Graph {
    pub(super) fn reachable_from(roots: impl Iterator<Item = Node>) -> Self {
        let roots: Vec<Node> = roots.collect();
        let mut blocks = reachable_blocks(&roots);
        blocks.sort_unstable_by_key(|block| block.offset);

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
        Self { blocks, objects }
    }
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
