//! The one analysis of loops. Hoisting, peeling, unswitching, unrolling, range-check elimination, vectors, strip mining
//! and polls all ask it.
//!
//! | Question | Answer |
//! |---|---|
//! | How do loops nest? | [`Cfg::loops`] |
//! | Which blocks, entries, latches and exits has a loop? What is invariant in it? | [`Loop`] |
//! | Which of its own values and branches are the same in each iteration? | [`Invariance`] |
//! | Which values step by a constant? | [`Basic`] and [`Induction`] in `induction.rs` |
//! | Which checks and exits bound such a value? What is the constant trip count? | [`Test`] in `trips.rs` |
//! | How many iterations may run without a poll? | [`Loop::strip_length`] |
//! | What is the trip count at run time? | [`Preheader`], which writes the code for it |
//!
//! - **Iterations are counted, and values may wrap.** In iteration `k` an induction variable is `first + k * stride`,
//!   modulo 2^32 or 2^64. Java's arithmetic keeps that true through an overflow, so no fact here assumes that there is
//!   none, and `long`s need no wider type.
//! - **Nothing is kept between passes, and nothing is computed before it is asked for.** A [`Loop`] stays valid while a
//!   pass changes other loops or puts code in front of this one.
//! - **An irreducible graph has no loops here.**

mod induction;
mod invariance;
mod preheader;
mod trips;

use std::cell::OnceCell;

use cranelift_entity::EntitySet;

pub(crate) use induction::{Basic, Induction, Inductions};
pub(crate) use invariance::Invariance;
pub(crate) use preheader::Preheader;
pub(crate) use trips::{Guard, Test};

use crate::builder::Effect;
use crate::cfg::{Cfg, LoopId, edge_probability};
use crate::ir::{Access, Block, Graph, Op, Value};

/// The share of the iterations above which a block is on a common path.
const COMMON: f32 = 0.2;

/// The iterations and the nodes that may run between two polls. That takes about half a millisecond if each iteration
/// misses the caches, or if each node takes several cycles.
const MAX_STRIP_LENGTH: usize = 1 << 12;
const MAX_STRIP_SIZE: usize = 1 << 18;

/// All loops, inner ones first.
pub(crate) fn all(cfg: &Cfg) -> impl Iterator<Item = Loop<'_>> {
    cfg.loops.keys().filter(|_| !cfg.is_irreducible).map(|id| Loop::new(cfg, id))
}

pub(crate) fn innermost(cfg: &Cfg) -> impl Iterator<Item = Loop<'_>> {
    cfg.loops.keys().filter(|&id| cfg.loops[id].is_innermost && !cfg.is_irreducible).map(|id| Loop::new(cfg, id))
}

/// A natural loop, with the loops inside it.
pub(crate) struct Loop<'a> {
    pub(crate) header: Block,
    /// In reverse postorder, so the header is first and a definition comes before its uses.
    pub(crate) blocks: Vec<Block>,
    /// The blocks that jump to the header from outside the loop, and from inside it.
    pub(crate) entries: &'a [Block],
    pub(crate) latches: &'a [Block],
    cfg: &'a Cfg,
    id: LoopId,
    definitions: OnceCell<EntitySet<Value>>,
    effects: OnceCell<Vec<Effect>>,
}

impl<'a> Loop<'a> {
    pub(crate) fn new(cfg: &'a Cfg, id: LoopId) -> Self {
        let header = cfg.loops[id].header;
        let (mut blocks, mut position) = (Vec::new(), cfg.position(header));
        // The order ends the loop at a latch, which may be that of an inner loop.
        let mut last = position;
        while position <= last {
            let block = cfg.order[position];
            if cfg.is_in_loop(block, id) {
                blocks.push(block);
                last = cfg.back_edges(block).map(|latch| cfg.position(latch)).fold(last, usize::max);
            }
            position += 1;
        }
        let (entries, latches) = cfg.entries_and_latches(header);
        Self { header, blocks, entries, latches, cfg, id, definitions: OnceCell::new(), effects: OnceCell::new() }
    }

    pub(crate) fn is_innermost(&self) -> bool {
        self.cfg.loops[self.id].is_innermost
    }

    pub(crate) fn contains(&self, block: Block) -> bool {
        self.cfg.is_in_loop(block, self.id)
    }

    /// The entry, if there is just one. Code at its end runs once before the loop.
    pub(crate) fn only_entry(&self) -> Option<Block> {
        if let &[entry] = self.entries { Some(entry) } else { None }
    }

    pub(crate) fn only_latch(&self) -> Option<Block> {
        if let &[latch] = self.latches { Some(latch) } else { None }
    }

    /// The poll, if it is the first node. Its state then names only the header's parameters and values from outside the
    /// loop, and so describes the frame between any two iterations.
    pub(crate) fn leading_poll(&self, graph: &Graph) -> Option<Value> {
        graph[self.header].nodes.first().copied().filter(|&node| graph[node].op == Op::Poll)
    }

    /// The edges out of the loop: each a block, and the position of a successor.
    pub(crate) fn exits(&self, graph: &Graph) -> impl Iterator<Item = (Block, usize)> {
        self.blocks.iter().flat_map(move |&block| {
            let successors = graph[block].exit.successors().iter().enumerate();
            successors.filter(|it| !self.contains(*it.1)).map(move |it| (block, it.0))
        })
    }

    /// Whether each iteration that goes on to another runs the block.
    pub(crate) fn always_runs(&self, block: Block) -> bool {
        self.latches.iter().all(|&latch| self.cfg.dominates(block, latch))
    }

    /// How often a block is expected to run in one iteration.
    pub(crate) fn share(&self, graph: &Graph, block: Block) -> f32 {
        graph[block].frequency / graph[self.header].frequency
    }

    /// The blocks on the loop's common paths.
    pub(crate) fn common_blocks(&self, graph: &Graph) -> impl Iterator<Item = Block> {
        self.blocks.iter().copied().filter(|&block| self.share(graph, block) > COMMON)
    }

    /// The probability that an iteration is the last.
    pub(crate) fn exit_probability(&self, graph: &Graph) -> f32 {
        self.exits(graph)
            .map(|(from, index)| self.share(graph, from) * edge_probability(&graph[from].exit, index))
            .sum()
    }

    /// Whether most calls of the method are expected not to run even one iteration.
    pub(crate) fn is_cold(&self, graph: &Graph) -> bool {
        graph[self.header].frequency < 0.5
    }

    pub(crate) fn nodes(&self, graph: &Graph) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|&block| &graph[block].nodes).copied()
    }

    /// The number of nodes and exits.
    pub(crate) fn size(&self, graph: &Graph) -> usize {
        self.blocks.iter().map(|&block| graph[block].nodes.len() + 1).sum()
    }

    /// Whether the loop calls a method on a common path. Nothing then stays in a register, and the loop's own cost is
    /// small.
    pub(crate) fn calls(&self, graph: &Graph) -> bool {
        let mut nodes = self.common_blocks(graph).flat_map(|block| &graph[block].nodes);
        nodes.any(|&node| matches!(graph[node].op, Op::Call(_) | Op::CallIndirect))
    }

    /// How many iterations of an innermost loop may run without a poll. It is a power of two.
    ///
    /// There is none for a loop that calls or allocates on any path, since its size then says nothing of its time.
    /// Also, a collection can stop a frame at an allocation, where the frame cannot deoptimize. If its code is
    /// invalidated meanwhile, the frame must reach a poll before it repeats.
    pub(crate) fn strip_length(&self, graph: &Graph) -> Option<u64> {
        let is_quick = |op: Op| match op {
            Op::CallRuntime(_) => false,
            _ => matches!(op, Op::Poll | Op::StoreCheck) || !op.passes_safepoint(),
        };
        let length = (MAX_STRIP_SIZE / self.size(graph)).clamp(1, MAX_STRIP_LENGTH);
        self.nodes(graph).all(|node| is_quick(graph[node].op)).then_some(1 << length.ilog2())
    }

    /// Whether an innermost loop is certain to end within [one strip](Self::strip_length), and so needs no poll.
    pub(crate) fn is_short(&self, graph: &Graph) -> bool {
        let trips = self.basics(graph).filter_map(|counter| counter.max_trips(graph)).min();
        trips.is_some_and(|trips| self.strip_length(graph).is_some_and(|length| trips <= length))
    }

    /// Whether a value is defined outside the loop.
    pub(crate) fn is_invariant(&self, graph: &Graph, value: Value) -> bool {
        let definitions = self.definitions.get_or_init(|| {
            let mut definitions = EntitySet::with_capacity(graph.nodes.len());
            for data in self.blocks.iter().map(|&block| &graph[block]) {
                definitions.extend(data.params.iter().chain(&data.nodes).copied());
            }
            definitions
        });
        !definitions.contains(value)
    }

    /// What the loop may do to fields and elements, without repeats.
    pub(crate) fn effects(&self, graph: &Graph) -> &[Effect] {
        self.effects.get_or_init(|| {
            let mut effects = Vec::new();
            for effect in self.nodes(graph).map(|node| Effect::of(graph[node].op)) {
                if effect != Effect::Nothing && !effects.contains(&effect) {
                    effects.push(effect);
                }
            }
            effects
        })
    }

    /// Whether two iterations may read different values at one address. That is so of every load that must see another
    /// thread's stores.
    pub(crate) fn may_change(&self, graph: &Graph, access: Access) -> bool {
        !access.is_remembered() || self.effects(graph).iter().any(|effect| effect.may_write(access))
    }

    /// Whether an operation has the same outcome in each iteration, given the same operands.
    pub(crate) fn is_repeatable(&self, graph: &Graph, op: Op) -> bool {
        match op {
            Op::Load(access) if !op.is_pure() => !self.may_change(graph, access),
            _ => op.is_pure() || op.is_check(),
        }
    }

    /// Those of the header's parameters that are basic induction variables.
    pub(crate) fn basics(&self, graph: &Graph) -> impl Iterator<Item = Basic> {
        (0..graph[self.header].params.len()).filter_map(|index| Basic::find(graph, self.cfg, self.header, index))
    }
}
