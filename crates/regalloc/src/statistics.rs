//! Time and move counts, phase by phase.

use std::fmt;
use std::ops::AddAssign;
use std::time::Duration;

use crate::{Allocation, Edit, Function, Strategy};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    ControlFlow,
    Liveness,
    Traces,
    Allocate(Strategy),
    Edges,
    Stores,
    Slots,
    Output,
}

impl Phase {
    pub const ALL: [Self; 10] = [
        Self::ControlFlow,
        Self::Liveness,
        Self::Traces,
        Self::Allocate(Strategy::Trivial),
        Self::Allocate(Strategy::BottomUp),
        Self::Allocate(Strategy::LinearScan),
        Self::Edges,
        Self::Stores,
        Self::Slots,
        Self::Output,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::ControlFlow => "control flow",
            Self::Liveness => "liveness",
            Self::Traces => "traces",
            Self::Allocate(strategy) => strategy.name(),
            Self::Edges => "edges",
            Self::Stores => "stores",
            Self::Slots => "slots",
            Self::Output => "output",
        }
    }

    const fn index(self) -> usize {
        match self {
            Self::ControlFlow => 0,
            Self::Liveness => 1,
            Self::Traces => 2,
            Self::Allocate(strategy) => 3 + strategy as usize,
            Self::Edges => 6,
            Self::Stores => 7,
            Self::Slots => 8,
            Self::Output => 9,
        }
    }
}

/// Edits by kind. A copy from slot to slot is a reload and a spill.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EditCounts {
    pub moves: u64,
    pub spills: u64,
    pub reloads: u64,
    pub constants: u64,
}

impl EditCounts {
    pub fn of(edits: &[Edit]) -> Self {
        let mut counts = Self::default();
        for edit in edits {
            match *edit {
                Edit::Move { from, to, .. } => counts.count(false, from.register().is_some(), to.register().is_some()),
                Edit::Swap(..) => counts.count(false, true, true),
                Edit::Materialize { to, .. } => counts.count(true, false, to.register().is_some()),
            }
        }
        counts
    }

    pub(crate) fn count(&mut self, is_constant: bool, from_register: bool, to_register: bool) {
        self.moves += u64::from(from_register && to_register);
        self.spills += u64::from(!to_register);
        self.reloads += u64::from(!from_register && !is_constant);
        self.constants += u64::from(is_constant);
    }
}

impl AddAssign for EditCounts {
    fn add_assign(&mut self, other: Self) {
        self.moves += other.moves;
        self.spills += other.spills;
        self.reloads += other.reloads;
        self.constants += other.constants;
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PhaseTotals {
    /// Zero unless [`Options::timed`](crate::Options::timed) is set.
    pub time: Duration,
    /// The edits that the phase asked for. Later phases may find some of them needless.
    pub edits: EditCounts,
    /// For a strategy, how many traces it allocated.
    pub traces: u64,
    pub blocks: u64,
}

/// Prints as a table.
#[derive(Clone, Debug, Default)]
pub struct Statistics {
    pub functions: u64,
    pub instructions: u64,
    pub slots: u64,
    /// The edits in the output.
    pub edits: EditCounts,
    phases: [PhaseTotals; Phase::ALL.len()],
}

impl Statistics {
    pub fn phase(&self, phase: Phase) -> &PhaseTotals {
        &self.phases[phase.index()]
    }

    pub(crate) fn phase_mut(&mut self, phase: Phase) -> &mut PhaseTotals {
        &mut self.phases[phase.index()]
    }

    pub(crate) fn count_trace(&mut self, strategy: Strategy, blocks: usize) {
        let totals = self.phase_mut(Phase::Allocate(strategy));
        totals.traces += 1;
        totals.blocks += blocks as u64;
    }

    pub(crate) fn count_function(&mut self, function: &Function, allocation: &Allocation) {
        self.functions += 1;
        self.instructions += function.inst_count() as u64;
        self.slots += allocation.slot_count() as u64;
        self.edits += EditCounts::of(&allocation.edits);
    }
}

impl AddAssign<&Self> for Statistics {
    fn add_assign(&mut self, other: &Self) {
        self.functions += other.functions;
        self.instructions += other.instructions;
        self.slots += other.slots;
        self.edits += other.edits;
        for (own, other) in self.phases.iter_mut().zip(&other.phases) {
            own.time += other.time;
            own.edits += other.edits;
            own.traces += other.traces;
            own.blocks += other.blocks;
        }
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} functions, {} instructions, {} slots", self.functions, self.instructions, self.slots)?;
        write!(f, "{:12}", "phase")?;
        for heading in ["ms", "traces", "blocks", "moves", "spills", "reloads", "constants"] {
            write!(f, "{heading:>10}")?;
        }
        let total = PhaseTotals {
            time: self.phases.iter().map(|phase| phase.time).sum(),
            edits: self.edits,
            traces: self.phases.iter().map(|phase| phase.traces).sum(),
            blocks: self.phases.iter().map(|phase| phase.blocks).sum(),
        };
        for (name, row) in Phase::ALL.iter().map(|phase| phase.name()).zip(self.phases).chain([("result", total)]) {
            write!(f, "\n{name:12}{:10.1}", row.time.as_secs_f64() * 1e3)?;
            let EditCounts { moves, spills, reloads, constants } = row.edits;
            for count in [row.traces, row.blocks, moves, spills, reloads, constants] {
                write!(f, "{count:10}")?;
            }
        }
        writeln!(f)
    }
}
