//! The strategies, and how one is picked for each trace.

use crate::RegisterSet;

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

/// Picks each trace's strategy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    /// Linear scan for all but the traces that rarely run.
    #[default]
    ByFrequency,
    /// Linear scan for loops only: for functions that rarely run.
    LoopsOnly,
    /// This strategy wherever it can be used, and linear scan elsewhere.
    Force(Strategy),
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
