//! The allocator's output: a location for each operand, edits between instructions, and reference maps.

use crate::function::Span;
use crate::{Block, Function, Inst, Location, Register, RegisterSet, Slot, Strategy, Value};

/// Code that the client emits between two instructions. It has no scratch register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Copies `value`. Registers are of its class. Both ends are slots only when no register is free.
    Move { value: Value, from: Location, to: Location },
    /// Exchanges the whole contents of two registers of one class.
    Swap(Register, Register),
    /// Makes a constant. `to` is a slot only for a block parameter that lives in one, when no register is free.
    Materialize { value: Value, to: Location },
}

/// Every place that holds a live reference during a safepoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReferenceMap<'a> {
    /// Never includes a clobbered register. Those for floating point are the ones that hold a live vector.
    pub registers: RegisterSet,
    /// In ascending order.
    pub slots: &'a [Slot],
}

/// The result of allocating one [`Function`].
#[derive(Clone, Default)]
pub struct Allocation {
    /// By operand.
    pub(crate) locations: Vec<Location>,
    pub(crate) edits: Vec<Edit>,
    /// By instruction.
    pub(crate) insts: Vec<InstAllocation>,
    pub(crate) reference_slots: Vec<Slot>,
    pub(crate) slot_count: usize,
    /// Blocks, trace by trace.
    pub(crate) blocks: Vec<Block>,
    pub(crate) traces: Vec<(Span, Strategy)>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct InstAllocation {
    pub(crate) edits: Span,
    pub(crate) reference_registers: RegisterSet,
    pub(crate) reference_slots: Span,
}

impl Allocation {
    /// The location of each of the instruction's operands, in their order.
    pub fn locations(&self, function: &Function, inst: Inst) -> &[Location] {
        &self.locations[function.operand_range(inst)]
    }

    /// What to emit ahead of the instruction, in order, after the label if it starts a block.
    pub fn edits_before(&self, inst: Inst) -> &[Edit] {
        &self.edits[self.insts[inst.index()].edits.range()]
    }

    /// The reference map of a safepoint.
    pub fn references(&self, inst: Inst) -> ReferenceMap<'_> {
        let data = &self.insts[inst.index()];
        ReferenceMap { registers: data.reference_registers, slots: &self.reference_slots[data.reference_slots.range()] }
    }

    /// How many slots the frame needs.
    pub fn slot_count(&self) -> usize {
        self.slot_count
    }

    /// The traces in the order they were allocated: the entry's first, then the hottest that branches off an earlier
    /// one. They hold each reachable block once.
    pub fn traces(&self) -> impl Iterator<Item = (&[Block], Strategy)> {
        self.traces.iter().map(|&(blocks, strategy)| (&self.blocks[blocks.range()], strategy))
    }
}
