//! Estimates frequencies and orders the blocks: likely successors fall through, loops are contiguous, and rare paths
//! come last.
//!
//! Only speed depends on the frequencies.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::cfg::{Cfg, edge_probability};
use crate::ir::{Block, Graph};
use crate::vm::Vm;

/// One of two edges with a lower probability leads out of line.
const OUT_OF_LINE: f32 = 0.005;

pub(super) fn run(graph: &mut Graph, _: &dyn Vm) {
    if graph.layout.len() == 1 {
        return;
    }
    let cfg = Cfg::new(graph);
    cfg.estimate_frequencies(graph);
    let hot_edges = |block: Block| {
        let exit = &graph[block].exit;
        let threshold = 2.0 * OUT_OF_LINE / exit.successors().len() as f32;
        let edges = exit.successors().iter().enumerate().map(move |(index, &to)| (to, edge_probability(exit, index)));
        let cfg = &cfg;
        edges.filter(move |&(to, probability)| probability >= threshold && !cfg.is_back_edge(block, to))
    };
    // A block is placed once all the hot edges to it have been.
    let mut waiting = SecondaryMap::<Block, u32>::new();
    for &block in &cfg.order {
        if block == Graph::ENTRY || waiting[block] > 0 {
            hot_edges(block).for_each(|(to, _)| waiting[to] += 1);
        }
    }
    let mut layout = Vec::with_capacity(cfg.order.len());
    let mut placed = EntitySet::with_capacity(graph.blocks.len());
    let mut ready = vec![(Graph::ENTRY, 1.0)];
    while !ready.is_empty() {
        let in_loop = |id| ready.iter().rposition(|it| cfg.is_in_loop(it.0, id));
        let next = layout.last().and_then(|&last| cfg.loops_of(last).find_map(in_loop));
        let (block, _) = ready.remove(next.unwrap_or(ready.len() - 1));
        layout.push(block);
        placed.insert(block);
        let older = ready.len();
        ready.extend(hot_edges(block).filter(|&(to, _)| {
            waiting[to] -= 1;
            waiting[to] == 0
        }));
        // Stable, so that of two equal sides the second follows. That is the order of the source.
        ready[older..].sort_by(|a, b| a.1.total_cmp(&b.1));
    }
    layout.extend(cfg.order.iter().filter(|&&block| !placed.contains(block)));
    graph.layout = layout;
}
