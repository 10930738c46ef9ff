//! What the compiler's back ends share on the way from a lowered graph to a relocatable record.
//!
//! A back end is a [`Machine`]. Its selection turns nodes into instructions of its own, with the help of a
//! [`Selection`], and describes their operands to the register allocator. Its emission encodes them with the registers
//! and moves that the allocator chose, in the order of a [`Flow`], and tells a [`Recorder`] what the VM must know.
//!
//! - A comparison and its consumer are one instruction to the register allocator, so its moves may clobber the flags.
//! - The address of an object is never kept across a safepoint, so only a loop without one takes it ahead.
//! - A record holds no address. A symbol is four bytes, and data is addressed relative to the code.
//!
//! This crate is internal to goblet: its API changes without notice.

mod flow;
pub mod nodes;
mod program;
mod recorder;
mod selection;
pub mod switch;
mod traces;

use std::time::{Duration, Instant};

use compiler::ir::Graph;
use compiler::record::{Record, Symbol};
use compiler::vm::ObjectId;
use regalloc::{Allocation, Allocator, CheckError, Policy, Register, RegisterSet};
use target::Target;

pub use self::flow::Flow;
pub use self::program::{Base, Index, Instruction, Known, Place, Program, Role, ValueInfo, argument_offset};
pub use self::recorder::{Recorder, Safepoint, annotate};
pub use self::selection::Selection;
pub use self::traces::Trace;

/// A larger frame could reach past the stack's guard before its check.
const MAX_FRAME_SIZE: u32 = 32 << 10;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub target: Target,
    pub policy: Policy,
    /// Leaves the allocator so few registers that it must spill everywhere.
    pub few_registers: bool,
    /// Proves the allocation correct.
    pub verify: bool,
    /// Measures the time of each phase.
    pub timed: bool,
    /// Whether an object never moves and lies in the first 2 GB of the range, so that a displacement reaches it.
    pub is_fixed: &'a dyn Fn(ObjectId) -> bool,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            target: Target::HOST,
            policy: Policy::default(),
            few_registers: false,
            verify: false,
            timed: false,
            is_fixed: &|_| false,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("its frame would take {0} bytes")]
    FrameTooLarge(u32),
    #[error("its branches would not reach across its code")]
    CodeTooLarge,
    #[error("the register allocation is wrong: {0}")]
    Allocation(CheckError),
}

/// The time that a [`Backend`] has spent outside the register allocator, which keeps its own.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    pub selection: Duration,
    pub emission: Duration,
}

/// Describes a symbol in a listing.
pub type Namer<'a> = &'a dyn Fn(Symbol) -> String;

/// What is particular to an instruction set.
pub trait Machine {
    type Inst: Instruction;

    const ALLOCATABLE: RegisterSet;
    /// As many as the most demanding instruction needs.
    const FEW: RegisterSet;

    fn select(selection: Selection<'_, Self::Inst>);
    fn emit(
        graph: &Graph,
        target: Target,
        program: &Program<Self::Inst>,
        allocation: &Allocation,
    ) -> Result<Record, Error>;
    fn listing(record: &Record, name: Namer<'_>) -> String;
    fn register_name(register: Register) -> String;
}

/// Generates code for one graph after another, and keeps its memory in between.
pub trait Backend: Send {
    /// The record has no dependencies: those are the front end's to add.
    fn generate(&mut self, graph: &Graph, options: &Options<'_>) -> Result<Record, Error>;
    /// One line for each instruction, with its relocations and its stack map.
    fn listing(&self, record: &Record, name: Namer<'_>) -> String;
    /// Those of the last graph.
    fn traces(&self) -> Vec<Trace>;
    fn times(&self) -> Times;
    fn allocator(&self) -> &Allocator;
}

pub fn new<M: Machine + 'static>() -> Box<dyn Backend> {
    Box::new(Generator::<M> { program: Program::new(), allocator: Allocator::default(), times: Times::default() })
}

struct Generator<M: Machine> {
    program: Program<M::Inst>,
    allocator: Allocator,
    times: Times,
}

impl<M: Machine> Backend for Generator<M> {
    fn generate(&mut self, graph: &Graph, options: &Options<'_>) -> Result<Record, Error> {
        let program = &mut self.program;
        timed(options, &mut self.times.selection, || M::select(Selection::new(graph, options, program)));

        if options.verify {
            regalloc::validate(&program.function).map_err(Error::Allocation)?;
        }

        let allocatable = if options.few_registers { M::FEW } else { M::ALLOCATABLE };
        let settings =
            regalloc::Options { policy: options.policy, timed: options.timed, ..regalloc::Options::new(allocatable) };
        let allocation = self.allocator.allocate(&program.function, &settings);
        if options.verify {
            regalloc::check(&program.function, allocation).map_err(Error::Allocation)?;
        }

        let record = timed(options, &mut self.times.emission, || M::emit(graph, options.target, program, allocation))?;
        if record.frame_size > MAX_FRAME_SIZE { Err(Error::FrameTooLarge(record.frame_size)) } else { Ok(record) }
    }

    fn listing(&self, record: &Record, name: Namer<'_>) -> String {
        M::listing(record, name)
    }

    fn traces(&self) -> Vec<Trace> {
        traces::traces::<M>(&self.program, self.allocator.allocation())
    }

    fn times(&self) -> Times {
        self.times
    }

    fn allocator(&self) -> &Allocator {
        &self.allocator
    }
}

fn timed<T>(options: &Options<'_>, total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = options.timed.then(Instant::now);
    let result = work();
    if let Some(start) = start {
        *total += start.elapsed();
    }
    result
}
