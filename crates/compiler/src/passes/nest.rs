//! Splits a loop in two, one inside the other, if a variable changes only on back edges that are seldom taken.
//!
//! ```text
//! b1(i, j): ...                          b4(i): jump b1(0)
//! b2: jump b1(i, j + 1)          =>      b1(j): ...
//! b3: jump b1(i + 1, 0)                  b2: jump b1(j + 1)
//!                                        b3: jump b4(i + 1)
//! ```
//!
//! Nested loops look like that from an entry at the inner one. Split, that has its invariants and its counter again.
//!
//! The outer loop gets a copy of the poll, if that is the header's first node. Its state then names only what the outer
//! header has too.

use crate::cfg::{self, Cfg};
use crate::ir::{Block, Exit, Graph, Op, Values};
use crate::vm::Vm;

/// The share of a loop's repetitions below which a back edge belongs to the outer loop.
const SELDOM: f32 = 0.2;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    if !graph.has_cycle() {
        return;
    }
    let cfg = Cfg::new(graph);
    let headers = cfg.loops.values().map(|it| it.header).filter(|_| !cfg.is_irreducible);
    let plans: Vec<_> = headers.filter_map(|header| Some((header, outer_edges(graph, &cfg, header)?))).collect();
    if !plans.is_empty() {
        plans.into_iter().for_each(|(header, edges)| add_outer_header(graph, header, &edges));
        cfg::list_blocks(graph);
        super::params::run(graph, vm);
    }
}

/// The entries and the rare back edges, if the others have more invariants without them.
fn outer_edges(graph: &Graph, cfg: &Cfg, header: Block) -> Option<Vec<Block>> {
    if graph[header].nodes.iter().skip(1).any(|&node| graph[node].op == Op::Poll) {
        return None;
    }
    let total: f32 = cfg.back_edges(header).map(|from| graph[from].frequency).sum();
    let is_inner = |&from: &Block| cfg.is_back_edge(from, header) && graph[from].frequency >= SELDOM * total;
    let (inner, outer): (Vec<_>, Vec<_>) = cfg.predecessors(header).iter().copied().partition(is_inner);
    let keeps = |from: Block, index: usize| graph[from].exit.args()[index] == graph[header].params[index];
    let gains = |index: usize| {
        inner.iter().all(|&from| keeps(from, index)) && !cfg.back_edges(header).all(|from| keeps(from, index))
    };
    (!inner.is_empty() && (0..graph[header].params.len()).any(gains)).then_some(outer)
}

fn add_outer_header(graph: &mut Graph, header: Block, edges: &[Block]) {
    let (outer, params) = (graph.add_block(), graph[header].params.clone());
    let args: Values =
        params.iter().map(|&param| graph.add_param(outer, graph.ty(param), graph[param].stamp)).collect();
    // The inner loop may lose its own.
    if let Some(&poll) = graph[header].nodes.first().filter(|&&node| graph[node].op == Op::Poll) {
        let copy = graph.append(outer, graph[poll].clone());
        graph.map_inputs(copy, |input| params.iter().position(|&it| it == input).map_or(input, |index| args[index]));
    }
    graph[outer].exit = Exit::Jump(header, args);
    graph[outer].frequency = edges.iter().map(|&from| graph[from].frequency).sum();
    edges.iter().for_each(|&from| graph[from].exit.successors_mut()[0] = outer);
}
