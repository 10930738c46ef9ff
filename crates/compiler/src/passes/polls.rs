//! Removes the polls that are not needed to reach a safepoint soon or to catch a stack overflow: the one at the entry
//! of a method that calls nothing, those of loops that have turned out never to repeat, and those of innermost loops
//! that are [short](Loop::is_short). Every other loop keeps its poll. `strips.rs` takes it out of the hottest ones.
//!
//! It assumes that a counter stays within its stamp, and that the stack below the limit has room for one frame that
//! calls nothing.

use crate::cfg::{Cfg, LoopId};
use crate::ir::{Block, Graph, Op};
use crate::loops::Loop;
use crate::vm::Vm;

pub(super) fn run(graph: &mut Graph, _: &dyn Vm) {
    let mut ops = graph.layout.iter().flat_map(|&block| &graph[block].nodes).map(|&node| graph[node].op);
    if !ops.any(|op| matches!(op, Op::Call(_) | Op::CallIndirect)) {
        remove(graph, Graph::ENTRY, Op::EntryPoll);
    }
    if !graph.has_cycle() {
        return graph.layout.clone().into_iter().for_each(|block| remove(graph, block, Op::Poll));
    }
    let cfg = Cfg::new(graph);
    if cfg.is_irreducible {
        return;
    }
    let polls =
        |graph: &Graph, id: LoopId| graph[cfg.loops[id].header].nodes.iter().any(|&node| graph[node].op == Op::Poll);
    for &block in cfg.order.iter().filter(|&&block| cfg.loop_headed_by(block).is_none()) {
        if cfg.loops_of(block).next().is_none_or(|id| polls(graph, id)) {
            remove(graph, block, Op::Poll);
        }
    }
    for (id, it) in cfg.loops.iter().filter(|it| it.1.is_innermost) {
        // A loop around it whose header does not poll may rely on this one's.
        if it.parent.is_none_or(|parent| polls(graph, parent)) && Loop::new(&cfg, id).is_short(graph) {
            remove(graph, it.header, Op::Poll);
        }
    }
}

fn remove(graph: &mut Graph, block: Block, op: Op) {
    graph.blocks[block].nodes.retain(|&node| graph.nodes[node].op != op);
}
