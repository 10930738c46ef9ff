//! The compiler's back end: from a lowered graph to a relocatable record.
//!
//! 1. [`fold`] decides which nodes become part of the instruction that uses them.
//! 2. [`select`] turns the others into [`lir`] instructions, and describes their operands to the register allocator.
//! 3. [`emit`] encodes them with the registers and moves that the allocator chose.
//!
//! - A comparison and its consumer are one instruction to the register allocator, so its moves may clobber the flags.
//! - An array element needs the array's address in a register. That address is never kept across a safepoint, so only a
//!   loop without one takes it ahead.
//! - A method whose only calls never return has no aligned frame, often none at all. So the stubs that throw align the
//!   stack.
//! - Vectors need AVX2, so only the JIT and a trained build with `-march=x86-64-v3` make them.
//! - A record holds no address. Symbols are four-byte immediates or displacements, and its data is addressed relative
//!   to the code.
//!
//! This crate is internal to goblet: its API changes without notice.

mod emit;
mod fold;
mod lir;
mod listing;
mod select;
mod traces;

use std::time::{Duration, Instant};

use compiler::ir::Graph;
use compiler::record::Record;
use compiler::vm::ObjectId;
use regalloc::{Allocator, CheckError, Policy, RegisterSet};
use target::{Architecture, Target};

pub use self::listing::listing;
pub use self::traces::Trace;
use asm_x64::encoder::Gpr;

/// A larger frame could reach past the stack's guard before its check.
const MAX_FRAME_SIZE: u32 = 32 << 10;

const ALLOCATABLE: RegisterSet =
    RegisterSet::from_masks(0xffff & !(1 << Gpr::RSP.0 | 1 << Gpr::BASE.0 | 1 << Gpr::THREAD.0), 0xffff);
/// As many as the most demanding instruction needs.
const FEW: RegisterSet = RegisterSet::from_masks(0b110_1111, 0b1111);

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
            target: Target::baseline(Architecture::X64),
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
    #[error("the register allocation is wrong: {0}")]
    Allocation(CheckError),
}

/// The time that a [`Backend`] has spent outside the register allocator, which keeps its own.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    pub selection: Duration,
    pub emission: Duration,
}

/// Generates code for one graph after another, and keeps its memory in between.
#[derive(Default)]
pub struct Backend {
    program: lir::Program,
    allocator: Allocator,
    times: Times,
}

impl Backend {
    /// The record has no dependencies: those are the front end's to add.
    pub fn generate(&mut self, graph: &Graph, options: &Options<'_>) -> Result<Record, Error> {
        let program = &mut self.program;
        timed(options, &mut self.times.selection, || select::run(graph, options, program));

        if options.verify {
            regalloc::validate(&program.function).map_err(Error::Allocation)?;
        }

        let allocatable = if options.few_registers { FEW } else { ALLOCATABLE };
        let settings =
            regalloc::Options { policy: options.policy, timed: options.timed, ..regalloc::Options::new(allocatable) };
        let allocation = self.allocator.allocate(&program.function, &settings);
        if options.verify {
            regalloc::check(&program.function, allocation).map_err(Error::Allocation)?;
        }

        let record = timed(options, &mut self.times.emission, || emit::run(graph, options.target, program, allocation));
        if record.frame_size > MAX_FRAME_SIZE { Err(Error::FrameTooLarge(record.frame_size)) } else { Ok(record) }
    }

    /// Those of the last graph.
    pub fn traces(&self) -> Vec<Trace> {
        traces::traces(&self.program, self.allocator.allocation())
    }

    pub fn times(&self) -> Times {
        self.times
    }

    pub fn allocator(&self) -> &Allocator {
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
