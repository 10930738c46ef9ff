//! Machine instructions before register allocation.

use std::fmt::Debug;

use compiler::ir::{Constant, State, Type};
use compiler::record::Symbol;
use regalloc::{Allocation, Class, Function, Inst, Register, RegisterSet, Slot, Value};

/// An instruction names a register by this, among the operands that the allocator knows for it.
pub type Index = u8;

/// What an instruction means for the layout of blocks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It emits nothing, or only goes on to the next block.
    Passage,
    /// A branch or a return.
    Exit,
    /// It may not be copied.
    Unique,
    Other,
}

pub trait Instruction: Debug + Send {
    fn role(&self) -> Role;

    /// What a trace calls it, if not by its variant.
    fn name(&self) -> Option<String>;
}

pub struct Program<I> {
    /// Its blocks are in the order of the graph's layout.
    pub function: Function,
    /// By [`regalloc::Inst`].
    pub insts: Vec<I>,
    /// By [`regalloc::Value`].
    pub values: Vec<ValueInfo>,
    /// The constant vectors, with their bytes.
    pub vectors: Vec<(Value, Vec<u8>)>,
    /// The slots that its widest vector takes, or 0.
    pub vector_slots: usize,
    /// Whether any call returns, and so needs an aligned stack.
    pub calls: bool,
    /// Whether such a call has a state with values, and so may return to the deoptimization entry.
    pub deoptimizes_lazily: bool,
}

impl<I> Program<I> {
    pub(crate) fn new() -> Self {
        let (function, insts, values, vectors) = Default::default();
        Self { function, insts, values, vectors, vector_slots: 0, calls: false, deoptimizes_lazily: false }
    }

    pub(crate) fn clear(&mut self) {
        self.function.clear();
        self.insts.clear();
        self.values.clear();
        self.vectors.clear();
        (self.vector_slots, self.calls, self.deoptimizes_lazily) = (0, false, false);
    }

    /// The registers that hold vectors during a call, with the slots that save them. A call that keeps the registers
    /// keeps only what a scalar needs of each.
    pub fn saved_vectors(&self, allocation: &Allocation, inst: Inst) -> Vec<(Register, Slot)> {
        if self.vector_slots == 0 || !self.function.effects(inst).safepoint {
            return Vec::new();
        }
        let registers = allocation.references(inst).registers & RegisterSet::of_class(Class::Float);
        registers.iter().zip((allocation.slot_count()..).step_by(self.vector_slots).map(Slot::new)).collect()
    }

    /// The bytes of its slots: the allocator's, then those that save vectors, and one for deoptimization.
    pub fn slot_bytes(&self, allocation: &Allocation) -> u32 {
        let insts = (0..if self.vector_slots == 0 { 0 } else { self.insts.len() }).map(Inst::new);
        let saved = insts.map(|inst| self.saved_vectors(allocation, inst).len()).max().unwrap_or(0);
        let slots = allocation.slot_count() + saved * self.vector_slots + usize::from(self.deoptimizes_lazily);
        abi::frame::SLOT_SIZE * slots as u32
    }
}

#[derive(Clone, Copy)]
pub struct ValueInfo {
    pub ty: Type,
    pub constant: Option<Known>,
}

#[derive(Clone, Copy)]
pub enum Known {
    Scalar(Constant),
    /// Its position among the program's.
    Vector(usize),
}

#[derive(Clone, Copy, Debug)]
pub enum Base<R> {
    Range,
    Thread,
    Register(R),
}

/// An address. `R` names a register: a value during selection, and an [`Index`] afterwards.
#[derive(Clone, Copy, Debug)]
pub struct Place<R> {
    pub base: Base<R>,
    pub index: Option<R>,
    pub shift: u8,
    pub displacement: i32,
    /// What the linker adds to the displacement.
    pub relocation: Option<Symbol>,
    /// Where a fault at this address throws `NullPointerException`.
    pub null_check: Option<State>,
}

impl<R> Place<R> {
    pub fn at(base: Base<R>, displacement: i32) -> Self {
        Self { base, index: None, shift: 0, displacement, relocation: None, null_check: None }
    }

    pub fn indexed(self, index: R, shift: u8) -> Self {
        Self { index: Some(index), shift, ..self }
    }

    pub fn map<T>(self, mut rename: impl FnMut(R) -> T) -> Place<T> {
        let Self { base, index, shift, displacement, relocation, null_check } = self;
        let base = match base {
            Base::Range => Base::Range,
            Base::Thread => Base::Thread,
            Base::Register(register) => Base::Register(rename(register)),
        };
        Place { base, index: index.map(rename), shift, displacement, relocation, null_check }
    }
}

/// The offset in the thread of the word that carries argument `position`.
pub const fn argument_offset(position: usize) -> i32 {
    abi::ThreadLocal::Arguments.offset() as i32 + 8 * position as i32
}
