//! The compiler's back end for AArch64. The crate `backend` has the way that it takes.
//!
//! 1. [`fold`] decides which nodes become part of the instruction that uses them.
//! 2. [`select`] turns the others into [`lir`] instructions, most of which are encoded but for their registers.
//! 3. [`emit`] fills those in, and joins neighbouring loads and stores into pairs.
//!
//! - A method without slots or handlers, whose only calls never return, has no frame. It makes the smallest before
//!   such a call, and the handler of a fault does so for a null check.
//! - A symbol other than a callee is a word behind the code, which an instruction loads. So the collector changes
//!   only data, and needs no flush.
//! - `asm_a64`'s `atomic.rs` has the instructions for each memory order.
//!
//! This crate is internal to goblet: its API changes without notice.

mod emit;
mod fold;
mod lir;
mod listing;
mod select;

use asm_a64::reg;
use backend::{Error, Machine, Namer, Selection};
use compiler::ir::Graph;
use compiler::record::Record;
use regalloc::{Allocation, Class, Register, RegisterSet};
use target::Target;

pub fn new() -> Box<dyn backend::Backend> {
    backend::new::<A64>()
}

struct A64;

impl Machine for A64 {
    type Inst = lir::Inst;

    const ALLOCATABLE: RegisterSet = RegisterSet::from_masks(reg::GENERAL, reg::FLOAT);
    const FEW: RegisterSet = RegisterSet::from_masks(0b11_1111, 0b1111);

    fn select(selection: Selection<'_, lir::Inst>) {
        select::run(selection);
    }

    fn emit(graph: &Graph, target: Target, program: &lir::Program, allocation: &Allocation) -> Result<Record, Error> {
        // A test of one bit has a short reach, so a method that is too long for it does without.
        let attempt = |tests_bits| emit::run(graph, target, program, allocation, tests_bits);
        attempt(true).or_else(|_| attempt(false)).map_err(|_| Error::CodeTooLarge)
    }

    fn listing(record: &Record, name: Namer<'_>) -> String {
        listing::listing(record, name)
    }

    fn register_name(register: Register) -> String {
        format!("{}{}", if register.class() == Class::General { 'x' } else { 'v' }, register.number())
    }
}
