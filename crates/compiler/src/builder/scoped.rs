//! The dominator tree of a graph under construction, and lists whose entries hold below a block.

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, Graph};

pub(super) struct Dominators {
    /// Each block's parent and depth.
    tree: SecondaryMap<Block, (Block, u32)>,
    /// The dominators of the block in focus, by depth.
    path: Vec<Block>,
}

impl Dominators {
    pub(super) fn with_capacity(blocks: usize) -> Self {
        let (mut tree, mut path) = (SecondaryMap::with_default((Graph::ENTRY, 0)), Vec::with_capacity(blocks));
        tree.resize(blocks);
        path.push(Graph::ENTRY);
        Self { tree, path }
    }

    pub(super) fn add(&mut self, block: Block, parent: Block) {
        self.tree[block] = (parent, self.tree[parent].1 + 1);
    }

    pub(super) fn focus(&mut self, mut block: Block) {
        self.path.resize(self.tree[block].1 as usize + 1, Graph::ENTRY);
        while !self.dominates_focus(block) {
            let (parent, depth) = self.tree[block];
            self.path[depth as usize] = block;
            block = parent;
        }
    }

    pub(super) fn dominates_focus(&self, block: Block) -> bool {
        self.path.get(self.tree[block].1 as usize) == Some(&block)
    }

    pub(super) fn common(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let deeper = if self.tree[a].1 > self.tree[b].1 { &mut a } else { &mut b };
            *deeper = self.tree[*deeper].0;
        }
        a
    }
}

/// The newest entry of one list in [`ScopedLists`]. The default is the empty list.
#[derive(Clone, Copy, Default)]
pub(super) struct Head(u32);

pub(super) struct ScopedLists<T> {
    entries: Vec<(Block, T, Head)>,
}

impl<T: Copy> ScopedLists<T> {
    /// Older entries are given up, which keeps the time linear in methods with thousands of branches.
    const SEARCH_LIMIT: usize = 24;

    pub(super) fn with_capacity(entries: usize) -> Self {
        Self { entries: Vec::with_capacity(entries) }
    }

    pub(super) fn push(&mut self, head: &mut Head, block: Block, item: T) {
        self.entries.push((block, item, *head));
        *head = Head(self.entries.len() as u32);
    }

    /// The newest entry that holds in the block in focus.
    pub(super) fn find(&self, mut head: Head, dominators: &Dominators) -> Option<T> {
        for _ in 0..Self::SEARCH_LIMIT {
            let (block, item, older) = &self.entries[head.0.checked_sub(1)? as usize];
            if dominators.dominates_focus(*block) {
                return Some(*item);
            }
            head = *older;
        }
        None
    }
}
