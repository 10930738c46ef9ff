//! Passes that rearrange branches in place.
//!
//! They assume only what stamps say. A select computes both of its arms, so an arm may neither throw nor touch memory.

use cranelift_entity::EntitySet;

use crate::builder::Builder;
use crate::cfg::{self, Cfg, MAX_LOOP_TRIPS, RARELY, edge_probability};
use crate::ir::{Binary, Block, BlockData, Exit, Graph, Node, Op, Stamp, Unary, Value, Values};
use crate::loops;
use crate::vm::Vm;

/// The parameter and the constant that a block does nothing but compare.
fn tested_param(graph: &Graph, block: Block) -> Option<(Value, Value)> {
    let data = &graph[block];
    match (&data.params[..], &data.exit) {
        (&[param], &Exit::Branch { args: [a, b], .. })
            if a == param && data.nodes.is_empty() && block != Graph::ENTRY =>
        {
            graph.as_constant(b).map(|_| (a, b))
        }
        _ => None,
    }
}

/// Leads an edge past a branch that its argument decides. That undoes the 1 or 0 of an inlined predicate.
///
/// ```text
/// b1: jump b3(1)                                  b1: jump b4
/// b3(v0: int): branch ne v0, 0, b4, b5     =>
/// ```
pub(super) fn thread_jumps(graph: &mut Graph, _: &dyn Vm) {
    if !graph.layout.iter().any(|&block| tested_param(graph, block).is_some()) {
        return;
    }
    let (cfg, uses) = (Cfg::new(graph), super::count_uses(graph));
    for &block in &cfg.order {
        let Some((param, constant)) = tested_param(graph, block) else { continue };
        let Exit::Branch { condition, targets, .. } = graph[block].exit else { continue };
        if uses[param] > 1 || cfg.back_edges(block).next().is_some() {
            continue;
        }
        for &from in cfg.predecessors(block) {
            let Some(holds) = Builder::decide_by_stamps(graph, condition, graph[from].exit.args()[0], constant) else {
                continue;
            };
            let side = usize::from(!holds);
            graph[from].exit = Exit::Jump(targets[side], Values::new());
            // The target becomes a merge, so the branch needs a block of its own on the way there.
            if graph[block].exit.successors()[side] == targets[side] {
                let between = graph.add_block();
                graph[between].exit = Exit::Jump(targets[side], Values::new());
                graph[block].exit.successors_mut()[side] = between;
            }
        }
    }
    cfg::list_blocks(graph);
}

/// Turns a branch that only chooses a value into a select, unless it is well predicted.
pub(super) fn form_selects(graph: &mut Graph, _: &dyn Vm) {
    let mut changed = false;
    for position in (0..graph.layout.len()).rev() {
        let block = graph.layout[position];
        let Exit::Branch { condition, args: [a, b], targets, probability } = graph[block].exit else { continue };
        let [holds, fails] = targets.map(|target| &graph[target]);
        let (Exit::Jump(merge, first), Exit::Jump(other, second)) = (&holds.exit, &fails.exit) else { continue };
        let is_cheap = |arm: &BlockData| match arm.nodes[..] {
            [node] => graph.is_hot && is_one_instruction(&graph[node]),
            _ => arm.nodes.is_empty(),
        };
        if merge != other || !is_cheap(holds) || !is_cheap(fails) {
            continue;
        }
        let mut differing = (0..first.len()).filter(|&index| first[index] != second[index]);
        let (chosen, is_only) = (differing.next(), differing.next().is_none());
        let (merge, mut args) = (*merge, first.clone());
        if let Some(index) = chosen {
            let (ty, choices) = (graph.ty(args[index]), [args[index], second[index]]);
            if !is_only
                || ty.is_floating_or_vector()
                || !(0.1..=0.9).contains(&probability)
                || may_be_new(graph, choices)
            {
                continue;
            }
            for node in [&holds.nodes[..], &fails.nodes[..]].concat() {
                // Its stamp relied on the branch.
                graph[node].stamp = Stamp::Any;
                graph[block].nodes.push(node);
            }
            args[index] = graph.append(block, Node::new(Op::Select(condition), ty, &[a, b, choices[0], choices[1]]));
        }
        graph[block].exit = Exit::Jump(merge, args);
        changed = true;
    }
    if changed {
        cfg::list_blocks(graph);
    }
}

fn is_one_instruction(node: &Node) -> bool {
    use Binary::{Add, And, Or, Sub, Xor};
    node.ty.is_integer() && matches!(node.op, Op::Binary(Add | Sub | And | Or | Xor) | Op::Unary(Unary::Neg))
}

/// Escape analysis follows a new object through a merge, but not through a select.
fn may_be_new(graph: &Graph, choices: [Value; 2]) -> bool {
    let is_merged_or_new = |&choice: &Value| matches!(graph[choice].op, Op::Param | Op::New(_) | Op::BoxVector(_));
    let is_exact = |&choice: &Value| matches!(graph[choice].stamp.reference(), it if it.exact && it.non_null);
    graph.is_hot && choices.iter().all(is_exact) && choices.iter().any(is_merged_or_new)
}

/// Makes a branch rare if every path from it throws, which inlining and threading may have brought to light.
pub(super) fn mark_rare_paths(graph: &mut Graph, _: &dyn Vm) {
    let mut doomed = EntitySet::with_capacity(graph.blocks.len());
    for &block in graph.layout.iter().rev() {
        let is_doomed = match &mut graph.blocks[block].exit {
            Exit::Return(_) => false,
            Exit::Catch([normal, _]) => doomed.contains(*normal),
            Exit::Branch { targets, probability, .. } => {
                let [holds, fails] = targets.map(|target| doomed.contains(target));
                if holds != fails {
                    *probability = if holds { RARELY } else { 1.0 - RARELY };
                }
                holds && fails
            }
            exit => exit.successors().iter().all(|&successor| doomed.contains(successor)),
        };
        if is_doomed {
            doomed.insert(block);
        }
    }
    if graph.is_hot && graph.has_cycle() {
        keep_exits_common(graph, &doomed);
    }
}

/// However long a loop runs, what follows it is not rare. The parser sees to that for the branches of the loop's own
/// method, but after threading the exit may be one of an inlined `hasNext`.
fn keep_exits_common(graph: &mut Graph, doomed: &EntitySet<Block>) {
    let cfg = Cfg::new(graph);
    cfg.estimate_frequencies(graph);
    for it in loops::all(&cfg) {
        let is_normal = |&(block, side): &(Block, usize)| matches!(graph[block].exit, Exit::Branch { targets, .. } if !doomed.contains(targets[side]));
        let exits: Vec<_> = it.exits(graph).filter(is_normal).collect();
        let share =
            |&(block, side): &(Block, usize)| it.share(graph, block) * edge_probability(&graph[block].exit, side);
        let factor = 1.0 / (MAX_LOOP_TRIPS * exits.iter().map(share).sum::<f32>());
        for (block, side) in exits.into_iter().filter(|_| factor > 1.0) {
            let before = edge_probability(&graph[block].exit, side);
            let leaving = (before * factor).min(0.5).max(before);
            if let Exit::Branch { probability, .. } = &mut graph[block].exit {
                *probability = [leaving, 1.0 - leaving][side];
            }
        }
    }
}
