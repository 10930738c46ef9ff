//! Gives an edge its own copy of a small merge, if what it brings decides the test at the merge's end.
//!
//! ```text
//! b1: jump b3(null)                                b1: jump b4
//! b2: jump b3(v0)                          =>      b2: branch eq v0, null, b4, b5
//! b3(v1: ref): branch eq v1, null, b4, b5          b5: ... v0 ...
//! b5: ... v1 ...
//! ```
//!
//! That joins an inlined method's returns to what its caller does with each: a null that stands for nothing, the sign of
//! a comparison, the number of a pattern. The other edges then often know more, and their objects may not escape.
//!
//! It assumes that the stamp of an edge's argument holds on that edge. The copy keeps every check and access of the
//! merge.

use smallvec::SmallVec;

use super::iterations::Iterations;
use crate::builder::{Builder, CLASS_OF};
use crate::cfg::{Cfg, RARELY};
use crate::ir::{Block, Condition, Constant, Exit, Graph, Op, Value, Values};
use crate::vm::Vm;

const MAX_NODES: usize = 6;
/// Each costs a walk over the blocks in which the merge's values are live.
const MAX_MERGES: usize = 200;
/// The least part of its flow that a way out of the merge is taken to keep, since frequencies need not add up.
const LEAST_KEPT: f32 = 0.02;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    if !graph.layout[1..].iter().any(|&block| is_candidate(graph, block)) {
        return;
    }
    let cfg = Cfg::new(graph);
    if cfg.is_irreducible {
        return;
    }
    // All is decided first, because copying moves the jumps.
    let merges =
        cfg.order[1..].iter().copied().filter(|&it| is_candidate(graph, it) && cfg.loop_headed_by(it).is_none());
    let decided = |merge: Block| -> SmallVec<[_; 4]> {
        cfg.predecessors(merge).iter().filter_map(|&from| Some((from, outcome(graph, from, merge)?))).collect()
    };
    let plans: Vec<_> = merges.map(|it| (it, decided(it))).filter(|plan| !plan.1.is_empty()).take(MAX_MERGES).collect();
    let mut copies = Iterations::default();
    for (merge, edges) in plans {
        let mut copy_for = vec![None; graph[merge].exit.successors().len()];
        for &(from, way) in &edges {
            let copy = *copy_for[way].get_or_insert_with(|| {
                let copy = copies.copy(graph, &[merge]).blocks[&merge];
                graph[copy].exit = Exit::Jump(graph[copy].exit.successors()[way], Values::new());
                copy
            });
            graph[from].exit.successors_mut()[0] = copy;
        }
        discount(graph, merge, &edges);
    }
    if copies.finish(graph) {
        super::params::run(graph, vm);
    }
}

fn is_candidate(graph: &Graph, block: Block) -> bool {
    let data = &graph[block];
    let is_plain = |op: Op| op.is_pure() || op.is_check() || matches!(op, Op::Load(_) | Op::Store(_));
    !data.params.is_empty()
        && matches!(data.exit, Exit::Branch { .. } | Exit::Switch(_))
        && data.nodes.len() <= MAX_NODES
        && data.nodes.iter().all(|&node| is_plain(graph[node].op))
}

/// The number of the successor that `merge` goes to when it is entered from `from`.
fn outcome(graph: &Graph, from: Block, merge: Block) -> Option<usize> {
    let brought = |value: Value| Some(graph[from].exit.args()[graph[merge].params.iter().position(|&it| it == value)?]);
    let holds = match graph[merge].exit {
        Exit::Switch(ref switch) => {
            let key = graph.as_integer(brought(switch.value)?)?;
            return Some(switch.cases.iter().find(|case| i64::from(case.0) == key).map_or(0, |case| case.1 as usize));
        }
        Exit::Branch { condition, args: [a, b], .. } if graph[a].op == Op::Load(CLASS_OF) => {
            let class = Some(graph[brought(graph[a].args[0])?].stamp.reference()).filter(|it| it.exact)?.class?;
            let Constant::Class(expected) = graph.as_constant(b)? else { return None };
            (class == expected) == (condition == Condition::Eq)
        }
        Exit::Branch { condition, args: [a, b], .. } => {
            graph.as_constant(b)?;
            Builder::decide_by_stamps(graph, condition, brought(a)?, b)?
        }
        _ => return None,
    };
    Some(usize::from(!holds))
}

/// Takes the edges that no longer pass a branch out of its probability.
fn discount(graph: &mut Graph, merge: Block, edges: &[(Block, usize)]) {
    let total = graph[merge].frequency;
    let gone = [0, 1].map(|way| edges.iter().filter(|it| it.1 == way).map(|it| graph[it.0].frequency).sum::<f32>());
    if let Exit::Branch { probability, .. } = &mut graph[merge].exit {
        let flows = [*probability * total, (1.0 - *probability) * total];
        let [holds, fails] = [0, 1].map(|way| (flows[way] - gone[way]).max(LEAST_KEPT * flows[way]));
        if holds > 0.0 && fails > 0.0 {
            *probability = (holds / (holds + fails)).clamp(RARELY, 1.0 - RARELY);
        }
    }
}
