//! Removes the polls that are not needed to reach a safepoint soon or to catch a stack overflow: the one at the entry
//! of a method that calls nothing, those of loops that have turned out never to repeat, and those of innermost loops
//! that count an `int`, or a `long` over a short range.
//!
//! It assumes that such a loop ends, since its counter cannot wrap, and that the stack below the limit has room for one
//! frame that calls nothing.

use crate::cfg::{Cfg, LoopId};
use crate::ir::{Block, Graph, Op, Type};
use crate::loops::{self, Loop};
use crate::vm::Vm;

/// A loop that counts a `long` keeps its poll if it may repeat more often than this.
const MAX_LONG_TRIPS: u64 = 1 << 16;

pub(super) fn run(graph: &mut Graph, _: &dyn Vm) {
    let mut ops = graph.layout.iter().flat_map(|&block| &graph[block].nodes).map(|&node| graph[node].op);
    if !ops.any(|op| matches!(op, Op::Call(_) | Op::CallIndirect)) {
        remove(graph, Graph::ENTRY, Op::EntryPoll);
    }
    if !graph.has_cycle() {
        return graph.layout.clone().into_iter().for_each(|block| remove(graph, block, Op::Poll));
    }
    let cfg = Cfg::new(graph);
    for &block in cfg.order.iter().filter(|&&block| !cfg.is_irreducible && cfg.loop_headed_by(block).is_none()) {
        let polls = |id: LoopId| graph[cfg.loops[id].header].nodes.iter().any(|&node| graph[node].op == Op::Poll);
        if cfg.loops_of(block).next().is_none_or(polls) {
            remove(graph, block, Op::Poll);
        }
    }
    for it in loops::innermost(&cfg) {
        if ends_soon(graph, &it) && !is_needed_to_deoptimize(graph, &it) {
            remove(graph, it.header, Op::Poll);
        }
    }
}

/// Whether the loop must poll however soon it ends. A collection can stop a frame at an allocation, where the frame
/// cannot deoptimize. If its code is invalidated meanwhile, the frame must reach a poll before it repeats.
pub(super) fn is_needed_to_deoptimize(graph: &Graph, it: &Loop) -> bool {
    graph.can_be_invalidated
        && graph[it.header].nodes.iter().any(|&node| graph[node].op == Op::Poll)
        && it.nodes(graph).any(|node| matches!(graph[node].op, Op::New(_) | Op::NewArray | Op::Box(_)))
}

fn ends_soon(graph: &Graph, it: &Loop) -> bool {
    it.basics(graph).any(|counter| {
        counter.max_trips(graph).is_some_and(|trips| graph.ty(counter.param) == Type::Int || trips <= MAX_LONG_TRIPS)
    })
}

fn remove(graph: &mut Graph, block: Block, op: Op) {
    graph.blocks[block].nodes.retain(|&node| graph.nodes[node].op != op);
}
