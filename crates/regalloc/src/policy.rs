//! The strategies, and how one is picked for each trace.

use crate::plan::Context;
use crate::{Block, Effects, RegisterSet};

/// A trace is cold if none of its blocks runs this often for each run of the entry.
const COLD: f32 = 0.02;

/// A way to allocate one trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// For a block with nothing to allocate: registers pass through.
    Trivial,
    /// One backward pass without lookahead, for cold code.
    BottomUp,
    /// A forward scan that splits live ranges by their next uses, for hot code.
    LinearScan,
}

impl Strategy {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Trivial => "trivial",
            Self::BottomUp => "bottom-up",
            Self::LinearScan => "linear scan",
        }
    }
}

/// Picks each trace's strategy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    /// Linear scan for all but the traces that rarely run and do not branch.
    #[default]
    ByFrequency,
    /// Linear scan for loops only: for functions that rarely run.
    LoopsOnly,
    /// This strategy wherever it can be used, and linear scan elsewhere.
    Force(Strategy),
}

impl Policy {
    pub(crate) fn choose(self, cx: Context<'_>, trace: &[Block]) -> Strategy {
        let function = cx.function;
        let is_warm = |block| function.frequency(block) >= COLD * function.frequency(Block::ENTRY);
        let branches = |block| function.successors(block).len() > 1 && function.landing(block).is_none();
        let is_hot = match self {
            Self::Force(strategy @ (Strategy::BottomUp | Strategy::LinearScan)) => return strategy,
            _ if is_trivial(cx, trace) => return Strategy::Trivial,
            Self::Force(Strategy::Trivial) => true,
            // Bottom-up allocation leaves in memory what only a side exit needs, which makes branching code larger.
            Self::ByFrequency => trace.iter().any(|&block| is_warm(block) || branches(block)),
            Self::LoopsOnly => trace.iter().any(|&block| is_warm(block) && cx.cfg.loop_depth(block) > 0),
        };
        if is_hot { Strategy::LinearScan } else { Strategy::BottomUp }
    }
}

/// Whether the trace is one block that needs no register and disturbs no live value.
fn is_trivial(cx: Context<'_>, trace: &[Block]) -> bool {
    let &[block] = trace else { return false };
    let nothing_is_live = cx.liveness.live_in(block).is_empty();
    cx.function.insts(block).all(|inst| {
        cx.function.operands(inst).is_empty() && (nothing_is_live || cx.function.effects(inst) == Effects::NONE)
    })
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The registers that the allocator may pick. It prefers low numbers.
    pub allocatable: RegisterSet,
    pub policy: Policy,
    /// Whether to measure the time of each phase.
    pub timed: bool,
}

impl Options {
    pub const fn new(allocatable: RegisterSet) -> Self {
        Self { allocatable, policy: Policy::ByFrequency, timed: false }
    }
}
