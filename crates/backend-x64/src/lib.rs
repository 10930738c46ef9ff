//! The compiler's back end for x86-64. The crate `backend` has the way that it takes.
//!
//! 1. [`fold`] decides which nodes become part of the instruction that uses them.
//! 2. [`select`] turns the others into [`lir`] instructions.
//! 3. [`emit`] encodes them.
//!
//! - A method whose only calls never return has no aligned frame, often none at all. So the stubs that throw align the
//!   stack.
//! - Vectors need AVX2, so only the JIT and a trained build with `-march=x86-64-v3` make them.
//! - Symbols are immediates or displacements.
//!
//! This crate is internal to goblet: its API changes without notice.

mod emit;
mod fold;
mod lir;
mod listing;
mod select;

use asm_x64::encoder::Gpr;
use backend::{Error, Machine, Namer, Selection};
use compiler::ir::Graph;
use compiler::record::Record;
use regalloc::{Allocation, Class, Register, RegisterSet};
use target::Target;

pub fn new() -> Box<dyn backend::Backend> {
    backend::new::<X64>()
}

struct X64;

impl Machine for X64 {
    type Inst = lir::Inst;

    const ALLOCATABLE: RegisterSet =
        RegisterSet::from_masks(0xffff & !(1 << Gpr::RSP.0 | 1 << Gpr::BASE.0 | 1 << Gpr::THREAD.0), 0xffff);
    const FEW: RegisterSet = RegisterSet::from_masks(0b110_1111, 0b1111);

    fn select(selection: Selection<'_, lir::Inst>) {
        select::run(selection);
    }

    fn emit(graph: &Graph, target: Target, program: &lir::Program, allocation: &Allocation) -> Result<Record, Error> {
        Ok(emit::run(graph, target, program, allocation))
    }

    fn listing(record: &Record, name: Namer<'_>) -> String {
        listing::listing(record, name)
    }

    fn register_name(register: Register) -> String {
        const NAMED: [&str; 8] = ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"];
        match (register.class(), register.number()) {
            (Class::General, number @ 0..8) => NAMED[usize::from(number)].to_owned(),
            (Class::General, number) => format!("r{number}"),
            (Class::Float, number) => format!("xmm{number}"),
        }
    }
}
