//! Estimates frequencies and orders the blocks: likely successors fall through, loops are contiguous, and rare paths
//! come last.
//!
//! Only speed depends on the frequencies.

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use crate::cfg::{Cfg, RARELY, edge_probability};
use crate::ir::{Block, Graph};
use crate::vm::Vm;

/// One of two edges with a lower probability leads out of line.
const OUT_OF_LINE: f32 = 0.005;
/// A block that runs less often is only there to deoptimize or throw, or has never run.
const NEVER: f32 = 10.0 * RARELY;

pub(super) fn run(graph: &mut Graph, _: &dyn Vm) {
    if graph.layout.len() == 1 {
        return;
    }
    let cfg = Cfg::new(graph);
    cfg.estimate_frequencies(graph);
    let mut layout =
        Layout { graph, cfg: &cfg, order: Vec::new(), placed: EntitySet::new(), waiting: SecondaryMap::new() };
    // A path that is out of line may have a long loop, so it is laid out as well as the main one.
    for &block in &cfg.order {
        if !layout.placed.contains(block) && graph[block].frequency >= NEVER {
            layout.place_from(block);
        }
    }
    let Layout { mut order, placed, .. } = layout;
    order.extend(cfg.order.iter().filter(|&&block| !placed.contains(block)));
    graph.layout = order;
}

struct Layout<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    order: Vec<Block>,
    placed: EntitySet<Block>,
    /// A block is placed once all the hot edges to it have been.
    waiting: SecondaryMap<Block, u32>,
}

impl Layout<'_> {
    /// The likely successors that are yet to be placed, with their probabilities.
    fn hot_edges(&self, block: Block) -> SmallVec<[(Block, f32); 2]> {
        let exit = &self.graph[block].exit;
        let threshold = 2.0 * OUT_OF_LINE / exit.successors().len() as f32;
        let edges = exit.successors().iter().enumerate().map(|(index, &to)| (to, edge_probability(exit, index)));
        let is_open = |to| !self.placed.contains(to) && !self.cfg.is_back_edge(block, to);
        edges.filter(|&(to, probability)| probability >= threshold && is_open(to)).collect()
    }

    /// Places all that hot edges reach from a block.
    fn place_from(&mut self, first: Block) {
        let mut ready = vec![(first, 1.0)];
        while let Some((block, _)) = ready.pop() {
            for edge @ (to, _) in self.hot_edges(block) {
                self.waiting[to] += 1;
                ready.extend((self.waiting[to] == 1).then_some(edge));
            }
        }
        ready.push((first, 1.0));
        while !ready.is_empty() {
            let in_loop = |id| ready.iter().rposition(|it| self.cfg.is_in_loop(it.0, id));
            let next = self.order.last().and_then(|&last| self.cfg.loops_of(last).find_map(in_loop));
            let (block, _) = ready.remove(next.unwrap_or(ready.len() - 1));
            self.order.push(block);
            self.placed.insert(block);
            let older = ready.len();
            for edge @ (to, _) in self.hot_edges(block) {
                self.waiting[to] -= 1;
                ready.extend((self.waiting[to] == 0).then_some(edge));
            }
            // Stable, so that of two equal sides the second follows. That is the order of the source.
            ready[older..].sort_by(|a, b| a.1.total_cmp(&b.1));
        }
    }
}
