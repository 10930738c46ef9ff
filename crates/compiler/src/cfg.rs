//! The shape of a graph: order, predecessors, dominators, loops and frequencies.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

use crate::ir::{Block, Exit, Graph};

/// The probability of a path that throws or calls the runtime for help.
pub const RARELY: f32 = 1e-4;

/// How often a loop is taken to run for each time that it is entered.
pub const LOOP_TRIPS: f32 = 8.0;
/// ... and at most, whatever a profile says.
pub const MAX_LOOP_TRIPS: f32 = 64.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

/// A node of the forest of loops. `crate::loops` analyzes what is in one.
#[derive(Debug)]
pub struct NaturalLoop {
    pub header: Block,
    pub parent: Option<LoopId>,
    pub is_innermost: bool,
}

#[derive(Clone, Default)]
struct Info {
    predecessors: SmallVec<[Block; 2]>,
    /// One more than the position in `order`, or 0 if the block is unreachable.
    rank: u32,
    dominator: Option<Block>,
    /// The block's position in a preorder of the dominator tree, and the size of its subtree.
    preorder: u32,
    subtree: u32,
    innermost_loop: Option<LoopId>,
}

pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    /// The natural loops. An inner loop comes before its parent.
    pub loops: PrimaryMap<LoopId, NaturalLoop>,
    /// Whether some cycle has two entries, and so is not in `loops`.
    pub is_irreducible: bool,
    info: SecondaryMap<Block, Info>,
}

impl Cfg {
    pub fn new(graph: &Graph) -> Self {
        Self::from_successors(graph.blocks.len(), |block| graph[block].exit.successors())
    }

    /// Analyzes any graph of `count` blocks whose entry is [`Graph::ENTRY`] and has no predecessor.
    pub(crate) fn from_successors<'a>(count: usize, successors: impl Fn(Block) -> &'a [Block]) -> Self {
        let mut info = SecondaryMap::<Block, Info>::new();
        info.resize(count);
        let order = reverse_postorder(count, &successors);
        for (position, &block) in order.iter().enumerate() {
            info[block].rank = position as u32 + 1;
            for &successor in successors(block) {
                info[successor].predecessors.push(block);
            }
        }
        let mut cfg = Self { order, loops: PrimaryMap::new(), is_irreducible: false, info };
        cfg.improve_dominators();
        cfg.number_dominator_tree();
        cfg.is_irreducible = cfg.order.iter().any(|&block| cfg.back_edges(block).any(|it| !cfg.dominates(block, it)));
        if cfg.is_irreducible {
            while cfg.improve_dominators() {}
            cfg.number_dominator_tree();
        }
        cfg.find_loops();
        cfg
    }

    /// In the order of `order`, so back edges come last.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.info[block].predecessors
    }

    /// The predecessors that do not come before the block. Every cycle has such an edge.
    pub fn back_edges(&self, block: Block) -> impl Iterator<Item = Block> {
        self.predecessors(block).iter().copied().filter(move |&from| self.is_back_edge(from, block))
    }

    /// The predecessors that come before the block, and its back edges.
    pub fn entries_and_latches(&self, block: Block) -> (&[Block], &[Block]) {
        let predecessors = self.predecessors(block);
        predecessors.split_at(predecessors.partition_point(|&from| !self.is_back_edge(from, block)))
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.info[from].rank >= self.info[to].rank
    }

    /// The position of a reachable block in `order`.
    pub fn position(&self, block: Block) -> usize {
        self.info[block].rank as usize - 1
    }

    pub fn dominator(&self, block: Block) -> Option<Block> {
        self.info[block].dominator
    }

    /// A block dominates itself.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.info[b].preorder.wrapping_sub(self.info[a].preorder) < self.info[a].subtree
    }

    /// The loops around a block, innermost first.
    pub fn loops_of(&self, block: Block) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.info[block].innermost_loop, |&id| self.loops[id].parent)
    }

    pub fn loop_headed_by(&self, block: Block) -> Option<LoopId> {
        self.info[block].innermost_loop.filter(|&id| self.loops[id].header == block)
    }

    pub fn is_in_loop(&self, block: Block, id: LoopId) -> bool {
        self.loops_of(block).any(|it| it == id)
    }

    /// One round of Cooper, Harvey and Kennedy's iteration. A reducible graph needs only one.
    fn improve_dominators(&mut self) -> bool {
        let mut changed = false;
        for &block in &self.order[1..] {
            let info = &self.info;
            let common = |mut a: Block, mut b: Block| {
                while a != b {
                    let later = if info[a].rank > info[b].rank { &mut a } else { &mut b };
                    *later = info[*later].dominator.unwrap_or(Graph::ENTRY);
                }
                a
            };
            let predecessors = info[block].predecessors.iter().copied();
            let dominator =
                predecessors.filter(|&it| it == Graph::ENTRY || info[it].dominator.is_some()).reduce(common);
            changed |= std::mem::replace(&mut self.info[block].dominator, dominator) != dominator;
        }
        changed
    }

    fn number_dominator_tree(&mut self) {
        for &block in &self.order {
            self.info[block].subtree = 1;
        }
        for &block in self.order.iter().rev() {
            if let Some(dominator) = self.info[block].dominator {
                self.info[dominator].subtree += self.info[block].subtree;
            }
        }
        // For each block, how much of its subtree's interval its children have taken so far.
        let mut taken = vec![0; self.order.len()];
        for &block in &self.order {
            if let Some(dominator) = self.info[block].dominator {
                let taken = &mut taken[self.position(dominator)];
                self.info[block].preorder = self.info[dominator].preorder + 1 + *taken;
                *taken += self.info[block].subtree;
            }
        }
    }

    fn find_loops(&mut self) {
        let mut work = Vec::new();
        for &header in self.order.iter().rev() {
            work.extend(self.back_edges(header).filter(|&from| self.dominates(header, from)));
            if work.is_empty() {
                continue;
            }
            let id = self.loops.push(NaturalLoop { header, parent: None, is_innermost: true });
            self.info[header].innermost_loop = Some(id);
            while let Some(block) = work.pop() {
                match self.loops_of(block).last() {
                    None => {
                        self.info[block].innermost_loop = Some(id);
                        work.extend(self.predecessors(block));
                    }
                    Some(inner) if inner != id => {
                        self.loops[inner].parent = Some(id);
                        self.loops[id].is_innermost = false;
                        work.extend(self.predecessors(self.loops[inner].header));
                    }
                    Some(_) => {}
                }
            }
        }
    }

    /// Sets each block's frequency from the probabilities of the edges.
    ///
    /// A loop runs [`LOOP_TRIPS`] times, unless its back edges are rare, and its exits share what entered it.
    pub fn estimate_frequencies(&self, graph: &mut Graph) {
        // First each loop on its own, innermost first, with a header of frequency 1. That gives the factor by which
        // its exits must be scaled to sum to 1, and how often it repeats.
        let mut members: SecondaryMap<LoopId, Vec<Block>> = SecondaryMap::new();
        for &block in &self.order {
            self.loops_of(block).for_each(|id| members[id].push(block));
        }
        let mut scales = SecondaryMap::with_default(LoopScale { trips: 1.0, exits: 1.0 });
        for id in self.loops.keys() {
            let (repeated, left) = self.propagate(graph, &members[id], Some(id), &scales);
            // A loop that only rare paths leave does not make them common.
            let left = left.max(1.0 / MAX_LOOP_TRIPS);
            let trips = if repeated < 0.05 { 1.0 } else { (1.0 / left).max(LOOP_TRIPS) };
            scales[id] = LoopScale { trips, exits: 1.0 / (left * trips) };
        }
        self.propagate(graph, &self.order, None, &scales);
    }

    /// Spreads frequency 1 from the first of `blocks`. Returns what comes back to it and what leaves `region`.
    fn propagate(
        &self,
        graph: &mut Graph,
        blocks: &[Block],
        region: Option<LoopId>,
        scales: &SecondaryMap<LoopId, LoopScale>,
    ) -> (f32, f32) {
        blocks.iter().for_each(|&block| graph[block].frequency = 0.0);
        graph[blocks[0]].frequency = 1.0;
        let (mut repeated, mut left) = (0.0, 0.0);
        for &block in blocks {
            let trips = self.loop_headed_by(block).map_or(1.0, |id| scales[id].trips);
            let frequency = (graph[block].frequency * trips).clamp(1e-12, 1e12);
            graph[block].frequency = frequency;
            for index in 0..graph[block].exit.successors().len() {
                let successor = graph[block].exit.successors()[index];
                let exited = self.loops_of(block).take_while(|&id| !self.is_in_loop(successor, id));
                let scale: f32 = exited.map(|id| scales[id].exits).product();
                let flow = frequency * edge_probability(&graph[block].exit, index) * scale;
                if successor == blocks[0] {
                    repeated += flow;
                } else if region.is_some_and(|id| !self.is_in_loop(successor, id)) {
                    left += flow;
                } else if !self.is_back_edge(block, successor) {
                    graph[successor].frequency += flow;
                }
            }
        }
        (repeated, left)
    }
}

#[derive(Clone, Copy)]
struct LoopScale {
    trips: f32,
    exits: f32,
}

/// The probability that an exit goes to its successor number `index`.
pub fn edge_probability(exit: &Exit, index: usize) -> f32 {
    match exit {
        Exit::Branch { probability, .. } => [*probability, 1.0 - probability][index],
        Exit::Catch(_) => [1.0, RARELY][index],
        Exit::Switch(switch) => switch.probabilities[index],
        _ => 1.0,
    }
}

/// Lists the reachable blocks in the graph's layout, in reverse postorder.
pub(crate) fn list_blocks(graph: &mut Graph) {
    graph.layout = reverse_postorder(graph.blocks.len(), |block| graph[block].exit.successors());
}

fn reverse_postorder<'a>(count: usize, successors: impl Fn(Block) -> &'a [Block]) -> Vec<Block> {
    let mut order = Vec::with_capacity(count);
    let mut seen = cranelift_entity::EntitySet::with_capacity(count);
    let mut stack = vec![(Graph::ENTRY, successors(Graph::ENTRY))];
    while let Some((block, rest)) = stack.last_mut() {
        // Last successor first, so that the first one follows its block in the result.
        match rest.split_off_last() {
            Some(&next) if seen.insert(next) => stack.push((next, successors(next))),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::parse;

    #[test]
    fn nested_loops_multiply_and_their_exits_do_not() {
        let graph = parse(
            "b0(v0: int):\n jump b1
             b1:\n branch eq v0, 0, b2, b6
             b2:\n jump b3
             b3:\n branch eq v0, 1, b4, b5
             b4:\n jump b3
             b5:\n jump b1
             b6:\n return",
        )
        .unwrap();
        let frequencies: Vec<_> = graph.layout.iter().map(|&block| graph[block].frequency).collect();
        assert_eq!(frequencies, [1.0, 8.0, 4.0, 32.0, 16.0, 4.0, 1.0]);
        let cfg = Cfg::new(&graph);
        assert_eq!(cfg.loops_of(graph.layout[4]).count(), 2);
        assert!(!cfg.is_irreducible);
    }

    #[test]
    fn a_cycle_with_two_entries_is_no_loop() {
        let graph = parse(
            "b0(v0: int):\n branch eq v0, 0, b1, b2
             b1:\n jump b3
             b2:\n jump b4
             b3:\n jump b4
             b4:\n jump b3",
        )
        .unwrap();
        let cfg = Cfg::new(&graph);
        assert!(cfg.is_irreducible && cfg.loops.is_empty());
        assert_eq!([3, 4].map(|index| cfg.dominator(graph.layout[index])), [Some(Graph::ENTRY); 2]);
    }
}
