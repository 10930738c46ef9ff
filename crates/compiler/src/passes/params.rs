//! Removes the parameters that always get the same value, and gives those of loops their stamps.
//!
//! ```text
//! b1(v1: int, v2: int):                 b1(v1: int[0 2147483647]):
//!   ... v1 < n ...              =>        ...
//!   jump b1(add v1 1, v2)                 jump b1(add v1 1)
//! ```
//!
//! It assumes that a sum whose stamp is not the full range cannot overflow.

use cranelift_entity::SecondaryMap;

use super::resolve;
use crate::cfg::Cfg;
use crate::ir::{Block, Exit, Graph, Stamp, Value};
use crate::loops::Basic;
use crate::types;
use crate::vm::Vm;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    // The builder makes no needless parameter for forward edges.
    if !graph.has_cycle() {
        return;
    }
    let cfg = Cfg::new(graph);
    remove_redundant(graph, &cfg);
    for &block in &cfg.order[1..] {
        for index in 0..graph[block].params.len() {
            let param = graph[block].params[index];
            let stamps = incoming(graph, &cfg, block, index).filter(|&it| it != param).map(|it| graph[it].stamp);
            let merged = stamps.reduce(|a, b| types::union(vm, a, b)).unwrap_or_default();
            let range = Basic::find(graph, &cfg, block, index).and_then(|basic| basic.range(graph, &cfg));
            let stamp = range.map_or(merged, Stamp::Integer);
            graph[param].stamp = types::intersection(vm, graph[param].stamp, stamp);
        }
    }
}

fn incoming(graph: &Graph, cfg: &Cfg, block: Block, index: usize) -> impl Iterator<Item = Value> {
    cfg.predecessors(block).iter().map(move |&from| graph[from].exit.args()[index])
}

fn remove_redundant(graph: &mut Graph, cfg: &Cfg) {
    let mut aliases = SecondaryMap::<Value, Option<Value>>::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order[1..] {
            for (index, &param) in graph[block].params.iter().enumerate() {
                let only = {
                    let mut others =
                        incoming(graph, cfg, block, index).map(|it| resolve(&aliases, it)).filter(|&it| it != param);
                    others.next().filter(|&first| aliases[param].is_none() && others.all(|it| it == first))
                };
                if only.is_some() {
                    (aliases[param], changed) = (only, true);
                }
            }
        }
    }
    retain(graph, |param| aliases[param].is_none());
    super::replace_uses(graph, |value| resolve(&aliases, value));
}

/// Keeps only some parameters, and their arguments. Those of the entry all stay.
pub(super) fn retain(graph: &mut Graph, keep: impl Fn(Value) -> bool) {
    for &block in &graph.layout {
        if let Exit::Jump(target, _) = graph.blocks[block].exit
            && !graph.blocks[target].params.iter().all(|&param| keep(param))
        {
            let params = graph.blocks[target].params.iter().zip(graph.blocks[block].exit.args());
            graph.blocks[block].exit = Exit::Jump(target, params.filter(|it| keep(*it.0)).map(|it| *it.1).collect());
        }
    }
    for &block in &graph.layout[1..] {
        graph.blocks[block].params.retain(|param| keep(*param));
    }
}
