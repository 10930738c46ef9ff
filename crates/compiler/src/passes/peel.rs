//! Takes invariant checks out of small innermost loops, by peeling off the first iteration.
//!
//! Hoisting cannot move a check that a loop may not reach, or reaches after an effect, nor the loads that depend on it.
//! A copy of the first iteration dominates the loop, so the next `optimize` finds them redundant. That needs no
//! speculation: whatever throws or deoptimizes does so where it always did.
//!
//! It assumes what load elimination does (`builder/memory.rs`): a loop that does not synchronize need never see another
//! thread's store to a plain field. `Location::Internal` marks the fields for which the class library needs more.

use cranelift_entity::EntitySet;

use super::iterations::{Iterations, is_worth_copying};
use crate::cfg::Cfg;
use crate::ir::{Exit, Graph, Op};
use crate::loops::{self, Loop};
use crate::vm::Vm;

/// In code that is not known to be hot, a loop is peeled if it loses a node for each so many that it has.
const SIZE_PER_GAIN: usize = 20;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    if !graph.has_cycle() {
        return;
    }
    let (cfg, mut copies) = (Cfg::new(graph), Iterations::default());
    for it in loops::innermost(&cfg) {
        let needed = if graph.is_hot { 1 } else { it.size(graph).div_ceil(SIZE_PER_GAIN) };
        if is_worth_copying(graph, &it) && count_gains(graph, &it) >= needed {
            let first = copies.copy(graph, &it.blocks).blocks[&it.header];
            it.entries.iter().for_each(|&from| graph[from].exit.successors_mut()[0] = first);
        }
    }
    if copies.finish(graph) {
        super::reoptimize(graph, vm);
    }
}

/// The nodes and branches that a peeled iteration makes redundant, without the arithmetic that hoisting has had its
/// chance at.
fn count_gains(graph: &Graph, of: &Loop) -> usize {
    let (mut redundant, mut gained, mut gains) = (EntitySet::new(), EntitySet::new(), 0);
    for &block in of.blocks.iter().filter(|&&block| of.always_runs(block)) {
        for &value in &graph[block].nodes {
            let node = &graph[value];
            if node.args.iter().all(|&arg| redundant.contains(arg) || of.is_invariant(graph, arg))
                && of.is_repeatable(graph, node.op)
            {
                redundant.insert(value);
                let is_arithmetic = match node.op {
                    Op::Binary(op) => !op.is_division(),
                    op => matches!(op, Op::Unary(_) | Op::Compare(_) | Op::Select(_)),
                };
                if !is_arithmetic || node.args.iter().any(|&arg| gained.contains(arg)) {
                    gained.insert(value);
                    // A null check is free.
                    gains += usize::from(node.op != Op::NullCheck);
                }
            }
        }
        // A guard. The builder remembers the order of integers and references.
        if let Exit::Branch { condition, args, targets, .. } = graph[block].exit
            && condition.is_order()
            && !graph.ty(args[0]).is_floating()
            && targets.iter().any(|&target| !of.contains(target))
        {
            gains += usize::from(args.iter().all(|&arg| redundant.contains(arg) || of.is_invariant(graph, arg)));
        }
    }
    gains
}
