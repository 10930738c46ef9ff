//! The shape of the control-flow graph: predecessors, dominators and loops.

use crate::function::Span;
use crate::{Block, Function, reset};

const UNREACHED: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Node {
    predecessors: Span,
    /// The block's index in the postorder.
    postorder: u32,
    dominator: Option<Block>,
    /// The block's subtree, in a preorder of the dominator tree.
    subtree: Span,
    /// The header of the innermost loop that holds the block. For a header, that of the loop around its own.
    enclosing: Option<Block>,
    is_header: bool,
    depth: u32,
    mark: u32,
}

const BLANK: Node = Node {
    predecessors: Span { start: 0, end: 0 },
    postorder: UNREACHED,
    dominator: None,
    subtree: Span { start: 0, end: 0 },
    enclosing: None,
    is_header: false,
    depth: 0,
    mark: 0,
};

/// Facts about the reachable blocks. Only natural loops count as loops: an irreducible one is a set of merges.
#[derive(Default)]
pub(crate) struct Cfg {
    nodes: Vec<Node>,
    predecessors: Vec<Block>,
    postorder: Vec<Block>,
    walk: Vec<(Block, usize)>,
    pending: Vec<Block>,
}

impl Cfg {
    pub(crate) fn compute(&mut self, function: &Function) {
        reset(&mut self.nodes, function.block_count(), BLANK);
        self.order(function);
        let has_cycle = self.link_predecessors(function);
        self.find_dominators(has_cycle);
        self.number_dominator_tree();
        if has_cycle {
            self.find_loops();
        }
    }

    pub(crate) fn postorder(&self) -> &[Block] {
        &self.postorder
    }

    pub(crate) fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[self.node(block).predecessors.range()]
    }

    pub(crate) fn dominator(&self, block: Block) -> Option<Block> {
        self.node(block).dominator.filter(|_| block != Block::ENTRY)
    }

    /// Every block dominates itself.
    pub(crate) fn dominates(&self, above: Block, below: Block) -> bool {
        self.node(above).subtree.range().contains(&(self.preorder(below) as usize))
    }

    /// A rank that puts each block ahead of those that it dominates.
    pub(crate) fn preorder(&self, block: Block) -> u32 {
        self.node(block).subtree.start
    }

    pub(crate) fn is_loop_header(&self, block: Block) -> bool {
        self.node(block).is_header
    }

    pub(crate) fn loop_depth(&self, block: Block) -> u32 {
        self.node(block).depth
    }

    /// The header of the innermost loop around the block, not counting a loop that the block heads.
    pub(crate) fn enclosing_loop(&self, block: Block) -> Option<Block> {
        self.node(block).enclosing
    }

    /// Whether no register reaches the block: it is the entry, or an exception lands there.
    pub(crate) fn starts_empty(&self, function: &Function, block: Block) -> bool {
        self.predecessors(block).first().is_none_or(|&predecessor| function.landing(predecessor) == Some(block))
    }

    fn node(&self, block: Block) -> &Node {
        &self.nodes[block.index()]
    }

    fn order(&mut self, function: &Function) {
        self.postorder.clear();
        self.nodes[Block::ENTRY.index()].postorder = 0;
        self.walk.push((Block::ENTRY, 0));
        while let Some((block, next)) = self.walk.last_mut() {
            if let Some(&successor) = function.successors(*block).get(*next) {
                *next += 1;
                let node = &mut self.nodes[successor.index()];
                node.predecessors.end += 1;
                if node.postorder == UNREACHED {
                    node.postorder = 0;
                    self.walk.push((successor, 0));
                }
            } else {
                self.nodes[block.index()].postorder = self.postorder.len() as u32;
                self.postorder.push(*block);
                self.walk.pop();
            }
        }
    }

    /// Turns the edge counts that [`order`](Self::order) left into lists. Returns whether there is a cycle.
    fn link_predecessors(&mut self, function: &Function) -> bool {
        let mut total = 0;
        for node in &mut self.nodes {
            let count = node.predecessors.end;
            node.predecessors = Span { start: total, end: total };
            total += count;
        }
        reset(&mut self.predecessors, total as usize, Block::ENTRY);
        let mut has_cycle = false;
        for (rank, &block) in self.postorder.iter().enumerate().rev() {
            for successor in function.successors(block) {
                let node = &mut self.nodes[successor.index()];
                self.predecessors[node.predecessors.end as usize] = block;
                node.predecessors.end += 1;
                has_cycle |= node.postorder as usize >= rank;
            }
        }
        has_cycle
    }

    /// The iteration of Cooper, Harvey and Kennedy.
    fn find_dominators(&mut self, has_cycle: bool) {
        self.nodes[Block::ENTRY.index()].dominator = Some(Block::ENTRY);
        let mut mark = 0;
        loop {
            let mut changed = false;
            for rank in (0..self.postorder.len() - 1).rev() {
                let block = self.postorder[rank];
                mark += 1;
                let mut dominator = None;
                for edge in self.node(block).predecessors.range() {
                    let predecessor = self.predecessors[edge];
                    if self.node(predecessor).dominator.is_some() {
                        dominator = Some(dominator.map_or(predecessor, |known| self.meet(known, predecessor, mark)));
                    }
                }
                changed |= std::mem::replace(&mut self.nodes[block.index()].dominator, dominator) != dominator;
            }
            if !(changed && has_cycle) {
                return;
            }
        }
    }

    /// The nearest common dominator. Blocks with `mark` are known to be under `known`, which keeps a handler with
    /// thousands of predecessors from climbing the same chain for each.
    fn meet(&mut self, mut known: Block, mut other: Block, mark: u32) -> Block {
        while known != other && self.node(other).mark != mark {
            let lower = if self.node(known).postorder < self.node(other).postorder { &mut known } else { &mut other };
            let node = &mut self.nodes[lower.index()];
            node.mark = mark;
            *lower = node.dominator.expect("a visited block has a dominator");
        }
        known
    }

    fn number_dominator_tree(&mut self) {
        // First each subtree's place within its parent's, with `end` as its size so far.
        for rank in 0..self.postorder.len() {
            let block = self.postorder[rank];
            let size = self.node(block).subtree.end + 1;
            let mut start = 0;
            if let Some(parent) = self.dominator(block) {
                let taken = &mut self.nodes[parent.index()].subtree.end;
                start = *taken + 1;
                *taken += size;
            }
            self.nodes[block.index()].subtree = Span { start, end: start + size };
        }
        for &block in self.postorder.iter().rev() {
            let base = self.dominator(block).map_or(0, |parent| self.preorder(parent));
            let subtree = &mut self.nodes[block.index()].subtree;
            *subtree = Span { start: base + subtree.start, end: base + subtree.end };
        }
    }

    fn find_loops(&mut self) {
        let mut pending = std::mem::take(&mut self.pending);
        // Inner headers come first in the postorder.
        for rank in 0..self.postorder.len() {
            let header = self.postorder[rank];
            pending.extend(self.predecessors(header).iter().filter(|&&latch| self.dominates(header, latch)));
            self.nodes[header.index()].is_header = !pending.is_empty();
            while let Some(mut block) = pending.pop() {
                while let Some(outer) = self.enclosing_loop(block) {
                    block = outer;
                }
                if block != header {
                    self.nodes[block.index()].enclosing = Some(header);
                    pending.extend(self.predecessors(block));
                }
            }
        }
        self.pending = pending;
        for &block in self.postorder.iter().rev() {
            let outer = self.enclosing_loop(block).map_or(0, |header| self.loop_depth(header));
            let node = &mut self.nodes[block.index()];
            node.depth = outer + u32::from(node.is_header);
        }
    }
}
