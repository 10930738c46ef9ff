//! Takes invariant checks out of small innermost loops, by peeling off the first iteration.
//!
//! Hoisting cannot move a check that a loop may not reach, or reaches after an effect, nor the loads that depend on it.
//! A copy of the first iteration dominates the loop, so the loop can use its values, and skip each invariant region
//! that it has passed. That needs no speculation: whatever throws or deoptimizes does so where it always did.
//!
//! It assumes what load elimination does (`builder/memory.rs`): a loop that does not synchronize need never see another
//! thread's store to a plain field. `Location::Internal` marks the fields for which the class library needs more.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::iterations::{Iterations, is_worth_copying_without};
use super::{carry, replace_uses, resolve};
use crate::cfg::Cfg;
use crate::ir::{Exit, Graph, Op, Type};
use crate::loops::{self, Invariance};
use crate::vm::Vm;

/// In code that is not known to be hot, a loop is peeled if it loses a node for each so many that it has.
const SIZE_PER_GAIN: usize = 20;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    if !graph.has_cycle() {
        return;
    }
    let (cfg, mut copies) = (Cfg::new(graph), Iterations::default());
    let (mut replacements, mut carried) = (SecondaryMap::new(), Vec::new());
    for it in loops::innermost(&cfg).filter(|it| !it.is_cold(graph) && !it.calls(graph)).collect::<Vec<_>>() {
        let invariance = Invariance::new(graph, &it);
        let fields = if graph.is_hot { carry::find(graph, &it, &invariance) } else { Default::default() };
        let (needed, shed) = if graph.is_hot {
            (1, invariance.values.len() + 2 * invariance.regions.len())
        } else {
            (it.size(graph).div_ceil(SIZE_PER_GAIN), 0)
        };
        if !is_worth_copying_without(graph, &it, shed) || count_gains(graph, &invariance) + fields.len() < needed {
            continue;
        }
        let first = copies.copy(graph, &it.blocks);
        it.entries.iter().for_each(|&from| graph[from].exit.successors_mut()[0] = first.blocks[&it.header]);
        for region in &invariance.regions {
            let args = graph[region.end].params.iter().map(|param| first.values[param]).collect();
            graph[region.start].exit = Exit::Jump(region.end, args);
        }
        for value in invariance.values.iter().filter(|&&value| graph.ty(value) != Type::Void) {
            replacements[*value] = Some(first.values[value]);
        }
        carried.extend(fields.into_iter().map(|load| (it.header, load)));
    }
    if !copies.finish(graph) {
        return;
    }
    replace_uses(graph, |value| resolve(&replacements, value));
    if !carried.is_empty() {
        carry::apply(graph, &carried);
    }
    super::reoptimize(graph, vm);
}

/// The nodes and branches that a peeled iteration makes redundant, without the arithmetic that hoisting has had its
/// chance at.
fn count_gains(graph: &Graph, invariance: &Invariance) -> usize {
    let (mut gained, mut gains) = (EntitySet::new(), invariance.regions.len());
    for &value in &invariance.values {
        let node = &graph[value];
        let is_arithmetic = match node.op {
            Op::Binary(op) => !op.is_division(),
            op => matches!(op, Op::Unary(_) | Op::Compare(_) | Op::Select(_) | Op::Param),
        };
        if !is_arithmetic || node.args.iter().any(|&arg| gained.contains(arg)) {
            gained.insert(value);
            // A null check is free.
            gains += usize::from(node.op != Op::NullCheck);
        }
    }
    gains
}
