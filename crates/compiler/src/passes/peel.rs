//! Loop-invariant motion, by peeling the first iteration off small innermost loops.
//!
//! The copy dominates the loop, so the next `optimize` finds the loop's invariant loads and checks redundant. Unlike
//! hoisting, this needs no speculation: whatever throws does so where it always did.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::ssa::Variable;
use crate::builder::Effect;
use crate::cfg::{self, Cfg};
use crate::ir::{Block, BlockData, Exit, Graph, Op, Value, Values};
use crate::vm::Vm;

/// The most nodes that a loop may have for each invariant one, and in all.
const NODES_PER_INVARIANT: usize = 25;
const MAX_NODES: usize = 150;

/// A value of a peeled loop, with its copy.
#[derive(Clone, Copy)]
struct Twin {
    header: Block,
    definitions: [(Block, Value); 2],
}

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    if !graph.has_cycle() {
        return;
    }
    let cfg = Cfg::new(graph);
    let mut twins = FxHashMap::default();
    // The header of the peeled loop that a block, or its original, is in.
    let mut owners = SecondaryMap::new();
    for (id, it) in cfg.loops.iter().filter(|it| it.1.is_innermost && !cfg.is_irreducible) {
        let rest = cfg.order[cfg.position(it.header)..].iter().copied();
        let body: Vec<_> = rest.filter(|&block| cfg.is_in_loop(block, id)).collect();
        if is_worth_peeling(graph, &cfg, &body) {
            peel(graph, &cfg, &body, &mut twins, &mut owners);
        }
    }
    if owners.values().any(Option::is_some) {
        cfg::list_blocks(graph);
        merge_twins(graph, &twins, &owners);
        super::reoptimize(graph, vm);
    }
}

fn is_worth_peeling(graph: &Graph, cfg: &Cfg, body: &[Block]) -> bool {
    let nodes = || body.iter().flat_map(|&block| &graph[block].nodes);
    let size = nodes().count() + body.len();
    if size > MAX_NODES || graph[body[0]].frequency < 0.5 {
        return false;
    }
    let effects: Vec<_> = nodes().map(|&node| Effect::of(graph[node].op)).filter(|&it| it != Effect::Nothing).collect();
    let mut varying = EntitySet::new();
    let mut invariants = 0;
    for &block in body {
        varying.extend(graph[block].params.iter().copied());
        let always_runs = cfg.back_edges(body[0]).all(|latch| cfg.dominates(block, latch));
        for &value in &graph[block].nodes {
            let node = &graph[value];
            let is_repeatable = match node.op {
                Op::Load(access) if !node.op.is_pure() => {
                    access.location.is_remembered() && !effects.iter().any(|effect| effect.may_write(access))
                }
                op => op.is_pure() || op.is_check(),
            };
            if always_runs && is_repeatable && !node.args.iter().any(|&arg| varying.contains(arg)) {
                // A null check is free.
                invariants += usize::from(node.op != Op::NullCheck);
            } else {
                varying.insert(value);
            }
        }
    }
    // Across a call nothing stays in a register, and reloading from the stack gains nothing.
    let calls = |&block: &Block| {
        graph[block].frequency > 0.2 * graph[body[0]].frequency
            && graph[block].nodes.iter().any(|&node| matches!(graph[node].op, Op::Call(_) | Op::CallIndirect))
    };
    size <= invariants * NODES_PER_INVARIANT && !body.iter().any(calls)
}

fn peel(
    graph: &mut Graph,
    cfg: &Cfg,
    body: &[Block],
    twins: &mut FxHashMap<Value, Twin>,
    owners: &mut SecondaryMap<Block, Option<Block>>,
) {
    let header = body[0];
    let blocks: FxHashMap<_, _> = body.iter().map(|&block| (block, graph.add_block())).collect();
    let mut values = FxHashMap::default();
    for &block in body {
        let copy = blocks[&block];
        (owners[block], owners[copy]) = (Some(header), Some(header));
        for index in 0..graph[block].exit.successors().len() {
            if !blocks.contains_key(&graph[block].exit.successors()[index]) {
                split_exit(graph, block, index);
            }
        }
        let mut data = graph[block].clone();
        data.nodes.retain(|&node| graph[node].op != Op::Poll);
        for value in data.params.iter_mut().chain(&mut data.nodes) {
            let twin = graph.nodes.push(graph[*value].clone());
            graph.map_inputs(twin, |input| values.get(&input).copied().unwrap_or(input));
            twins.insert(*value, Twin { header, definitions: [(block, *value), (copy, twin)] });
            values.insert(std::mem::replace(value, twin), twin);
        }
        data.exit.args_mut().iter_mut().for_each(|arg| *arg = values.get(arg).copied().unwrap_or(*arg));
        for target in data.exit.successors_mut().iter_mut().filter(|target| **target != header) {
            *target = blocks.get(target).copied().unwrap_or_else(|| copy_exit(graph, *target));
        }
        graph[copy] = data;
    }
    for &from in cfg.predecessors(header).iter().filter(|&&from| !cfg.is_back_edge(from, header)) {
        graph[from].exit.successors_mut()[0] = blocks[&header];
    }
}

/// Makes the target of an edge out of the loop do nothing but jump on, to a block at which its copy can join it.
fn split_exit(graph: &mut Graph, block: Block, index: usize) {
    let (exit, merge) = (graph[block].exit.successors()[index], graph.add_block());
    let mut args = Values::new();
    if let Some(&caught) = graph[exit].nodes.first().filter(|&&first| graph[first].op == Op::CaughtException) {
        graph[exit].nodes.remove(0);
        args.push(graph.append(merge, graph[caught].clone()));
        graph[caught].op = Op::Param;
        graph[exit].params.push(caught);
    }
    graph[merge].exit = Exit::Jump(exit, args);
    graph[block].exit.successors_mut()[index] = merge;
}

fn copy_exit(graph: &mut Graph, exit: Block) -> Block {
    let copy = graph.add_block();
    let BlockData { nodes, exit, .. } = graph[exit].clone();
    let args = nodes.iter().map(|&caught| graph.append(copy, graph[caught].clone())).collect();
    graph[copy].exit = Exit::Jump(exit.successors()[0], args);
    copy
}

/// Gives each use after a loop whichever of a value and its copy was computed last.
fn merge_twins(graph: &mut Graph, twins: &FxHashMap<Value, Twin>, owners: &SecondaryMap<Block, Option<Block>>) {
    let cfg = Cfg::new(graph);
    let mut uses = Vec::new();
    for &block in &cfg.order {
        let mut note = |value: Value| {
            if twins.get(&value).is_some_and(|twin| owners[block] != Some(twin.header)) {
                uses.push((block, value, graph[block].exit.args().len()));
            }
        };
        graph[block].nodes.iter().for_each(|&node| graph.for_each_input(node, &mut note));
        graph[block].exit.args().iter().copied().for_each(note);
    }
    uses.dedup();
    let mut variables = FxHashMap::default();
    for (block, value, arguments) in uses {
        let variable =
            variables.entry(value).or_insert_with(|| Variable::new(graph.ty(value), twins[&value].definitions));
        let merged = variable.at_start(graph, &cfg, block);
        let replace = |input| if input == value { merged } else { input };
        for index in 0..graph[block].nodes.len() {
            graph.map_inputs(graph[block].nodes[index], replace);
        }
        graph[block].exit.args_mut()[..arguments].iter_mut().for_each(|arg| *arg = replace(*arg));
    }
}
