//! Loop unswitching: a loop that branches on an invariant gets a copy for each outcome.
//!
//! ```text
//! for (...) { if (c) A; else B; }      =>      if (c) for (...) A; else for (...) B;
//! ```
//!
//! What was conditional then runs in each iteration, and the other side's effects are gone. So hoisting and peeling get
//! another turn, which may bring the operands of the next such branch out of the loop.
//!
//! It assumes only that the branch's operands are values from outside the loop. A comparison cannot fail, so it may run
//! in front of a loop that never reaches it.

use super::iterations::{Iterations, is_worth_copying};
use crate::cfg::Cfg;
use crate::ir::{Block, Condition, Exit, Graph, Value, Values};
use crate::loops::{self, Loop};
use crate::vm::Vm;

/// Each may double the copies of a loop.
const MAX_ROUNDS: usize = 3;
/// The size of all the copies in one graph.
const MAX_GROWTH: usize = 500;
/// A loop that is left more readily than this hardly repeats its branch.
const MAX_EXIT_PROBABILITY: f32 = 0.2;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    let mut room = MAX_GROWTH;
    for _ in 0..MAX_ROUNDS {
        if !graph.has_cycle() || !unswitch_innermost(graph, &mut room) {
            return;
        }
        super::reoptimize(graph, vm);
        super::hoist::run(graph, vm);
        super::peel::run(graph, vm);
    }
}

fn unswitch_innermost(graph: &mut Graph, room: &mut usize) -> bool {
    let (cfg, mut copies) = (Cfg::new(graph), Iterations::default());
    let mut hottest_first: Vec<_> = loops::innermost(&cfg).collect();
    hottest_first.sort_by(|a, b| graph[b.header].frequency.total_cmp(&graph[a.header].frequency));
    for it in hottest_first {
        if is_worth_copying(graph, &it)
            && it.exit_probability(graph) <= MAX_EXIT_PROBABILITY
            && let Some((entry, branch)) = it.only_entry().zip(choose_branch(graph, &it))
            && let Some(left) = room.checked_sub(it.size(graph))
        {
            *room = left;
            split(graph, &it, entry, branch, &mut copies);
        }
    }
    copies.finish(graph)
}

fn test_of(graph: &Graph, block: Block) -> Option<(Condition, [Value; 2])> {
    if let Exit::Branch { condition, args, .. } = graph[block].exit { Some((condition, args)) } else { None }
}

/// The block with the most frequent branch that tests invariants, and stays in the loop either way.
fn choose_branch(graph: &Graph, of: &Loop) -> Option<Block> {
    let is_invariant = |&block: &Block| {
        test_of(graph, block).is_some_and(|(_, args)| args.iter().all(|&arg| of.is_invariant(graph, arg)))
            && graph[block].exit.successors().iter().all(|&target| of.contains(target))
    };
    of.common_blocks(graph).filter(is_invariant).min_by(|&a, &b| graph[b].frequency.total_cmp(&graph[a].frequency))
}

/// The loop itself is for the case that the condition holds.
fn split(graph: &mut Graph, of: &Loop, entry: Block, branch: Block, copies: &mut Iterations) {
    let copy = copies.copy_polling_if(true, graph, &of.blocks).blocks;
    of.latches.iter().for_each(|latch| graph[copy[latch]].exit.successors_mut()[0] = copy[&of.header]);
    let (mut choice, args) = (graph[branch].exit.clone(), Values::from_slice(graph[entry].exit.args()));
    for (target, header) in choice.successors_mut().iter_mut().zip([of.header, copy[&of.header]]) {
        *target = graph.add_block();
        graph[*target].exit = Exit::Jump(header, args.clone());
    }
    graph[entry].exit = choice;
    let test = test_of(graph, branch);
    for &block in &of.blocks {
        if test_of(graph, block) == test {
            for (side, block) in [block, copy[&block]].into_iter().enumerate() {
                graph[block].exit = Exit::Jump(graph[block].exit.successors()[side], Values::new());
            }
        }
    }
}
