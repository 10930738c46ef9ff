//! Loop-invariant motion, by peeling the first iteration off small innermost loops.
//!
//! The copy dominates the loop, so the next `optimize` finds the loop's invariant loads and checks redundant. Unlike
//! hoisting, this needs no speculation: whatever throws does so where it always did.
//!
//! It assumes what load elimination does (`builder/memory.rs`): a loop that does not synchronize need never see another
//! thread's store to a plain field. `Location::Internal` marks the fields for which the class library needs more.

use cranelift_entity::EntitySet;

use super::iterations::{self, Iterations};
use crate::builder::Effect;
use crate::cfg::Cfg;
use crate::ir::{Block, Graph, Op};
use crate::vm::Vm;

const MAX_SIZE: usize = 150;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    peel(graph, vm, 20);
}

pub(super) fn run_eagerly(graph: &mut Graph, vm: &dyn Vm) {
    peel(graph, vm, 75);
}

/// Peels the loops that have an invariant node for each so many others.
fn peel(graph: &mut Graph, vm: &dyn Vm, size_per_invariant: usize) {
    if !graph.has_cycle() {
        return;
    }
    let (cfg, mut copies) = (Cfg::new(graph), Iterations::default());
    for body in iterations::innermost_loops(&cfg) {
        let (header, size) = (body[0], iterations::size(graph, &body));
        if size <= MAX_SIZE
            && graph[header].frequency >= 0.5
            && !iterations::calls(graph, &body)
            && size <= count_invariants(graph, &cfg, &body) * size_per_invariant
        {
            let first = copies.copy(graph, &body).blocks[&header];
            for &from in cfg.predecessors(header).iter().filter(|&&from| !cfg.is_back_edge(from, header)) {
                graph[from].exit.successors_mut()[0] = first;
            }
        }
    }
    if copies.finish(graph) {
        super::reoptimize(graph, vm);
    }
}

fn count_invariants(graph: &Graph, cfg: &Cfg, body: &[Block]) -> usize {
    let nodes = || body.iter().flat_map(|&block| &graph[block].nodes);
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
                    access.is_remembered() && !effects.iter().any(|effect| effect.may_write(access))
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
    invariants
}
