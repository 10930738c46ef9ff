//! What a loop does alike in each iteration, although it cannot be moved in front of it.
//!
//! ```text
//! b1: v1: ref = load ref final object+12 v0         invariant
//!     branch eq v1, null, b3, b2                    an invariant region, up to b3
//! b2: branch eq v1, vthread, b3, exit
//! b3: ...
//! ```
//!
//! It assumes what load elimination does: a loop that does not synchronize need never see another thread's store to a
//! plain field. Whoever relies on a test of such a value must also reuse the value, since a second load may differ.

use cranelift_entity::EntitySet;

use super::Loop;
use crate::ir::{Block, Exit, Graph, Value};

/// The paths from the end of one block to the start of another, both of which each iteration runs. They have no effect,
/// and each iteration takes the same one. The simplest is a guard.
#[derive(Clone, Copy)]
pub(crate) struct Region {
    pub(crate) start: Block,
    pub(crate) end: Block,
}

#[derive(Default)]
pub(crate) struct Invariance {
    /// The nodes and parameters that each iteration runs with the same outcome, operands first.
    pub(crate) values: Vec<Value>,
    pub(crate) regions: Vec<Region>,
    /// Also has those inside regions.
    known: EntitySet<Value>,
}

impl Invariance {
    /// The loop must be innermost.
    pub(crate) fn new(graph: &Graph, of: &Loop) -> Self {
        let mut this = Self::default();
        // The order has the blocks between two of those that always run between them too.
        let mut open = None::<Block>;
        for &block in &of.blocks {
            let (data, always_runs) = (&graph[block], of.always_runs(block));
            if always_runs && let Some(start) = open.take() {
                this.known.extend(data.params.iter().copied());
                this.values.extend(&data.params);
                if matches!(graph[start].exit, Exit::Branch { .. } | Exit::Switch(_)) {
                    this.regions.push(Region { start, end: block });
                }
            } else if open.is_some() {
                this.known.extend(data.params.iter().copied());
            }
            if !always_runs && open.is_none() {
                continue;
            }
            let mut is_uniform = true;
            for &node in &data.nodes {
                let op = graph[node].op;
                if graph[node].args.iter().all(|&arg| this.has(graph, of, arg)) && of.is_repeatable(graph, op) {
                    this.known.insert(node);
                    this.values.extend(always_runs.then_some(node));
                } else {
                    is_uniform &= always_runs;
                }
            }
            let is_decided = match &data.exit {
                Exit::Catch(_) => data.nodes.last().is_some_and(|&node| this.known.contains(node)),
                Exit::Jump(target, _) if *target == of.header => false,
                exit => exit.args().iter().all(|&arg| this.has(graph, of, arg)),
            };
            open = if always_runs { Some(block) } else { open }.filter(|_| is_uniform && is_decided);
        }
        this
    }

    /// Whether a value is the same in each iteration, wherever it is defined.
    pub(crate) fn has(&self, graph: &Graph, of: &Loop, value: Value) -> bool {
        self.known.contains(value) || of.is_invariant(graph, value)
    }
}
