//! The body of a loop that runs on vectors.
//!
//! A whole loop is one node, [`Op::VectorLoop`](super::Op::VectorLoop), so no vector is ever a value of the graph. No
//! other pass, no stack map and no spill slot has to know of them.

use target::Target;

use super::{Binary, Storage, Unary};

/// Names one of a kernel's steps, by position. It is an earlier one.
pub type StepId = u8;
/// Names one of the node's operands, by position.
pub type OperandId = u8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// What each lane holds. A narrow lane has the low bits of an `int`.
    pub lane: Storage,
    pub steps: Vec<Step>,
    /// The node's value: all lanes of a step in all iterations, combined with an operand.
    pub reduction: Option<(Lanewise, StepId, OperandId)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The operand in each lane.
    Broadcast(OperandId),
    /// Consecutive elements, extended to the lane. The operand is the address of the first iteration's.
    Load(Storage, OperandId),
    Store(OperandId, StepId),
    /// On lanes of this storage, which has the size of the kernel's.
    Combine(Lanewise, Storage, StepId, StepId),
    /// Between `int` and `float`, to this one.
    Convert(Storage, StepId),
    Shift(Binary, StepId, u8),
    /// `Neg`, `Abs` or `Sqrt`, on lanes as in `Combine`.
    Unary(Unary, Storage, StepId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanewise {
    Add,
    Sub,
    Mul,
    Div,
    And,
    Or,
    Xor,
    Min,
    Max,
}

impl Kernel {
    /// Each step has a register of its own, and a back end needs three more.
    pub const fn max_steps(target: Target) -> usize {
        target.registers().float as usize - 3
    }

    /// So has each operand. Three registers are reserved, and the loop needs up to four more.
    pub const fn max_operands(target: Target) -> usize {
        target.registers().general as usize - 7
    }

    /// The address and the value of the kernel's store, if that is all that it does. Such a kernel takes any count from
    /// one vector on, since it may compute an element twice. No iteration may read what an earlier one has stored.
    pub fn only_store(&self) -> Option<(OperandId, StepId)> {
        let stores = self.steps.iter().filter(|step| matches!(step, Step::Store(..))).count();
        match self.steps.last()? {
            &Step::Store(address, value) if stores == 1 && self.reduction.is_none() => Some((address, value)),
            _ => None,
        }
    }
}

impl Lanewise {
    pub const fn of(op: Binary) -> Option<Self> {
        Some(match op {
            Binary::Add => Self::Add,
            Binary::Sub => Self::Sub,
            Binary::Mul => Self::Mul,
            Binary::Div => Self::Div,
            Binary::And => Self::And,
            Binary::Or => Self::Or,
            Binary::Xor => Self::Xor,
            _ => return None,
        })
    }

    /// Whether a back end must provide the operation.
    pub const fn exists_for(self, lane: Storage) -> bool {
        match self {
            Self::Add | Self::Sub => true,
            Self::And | Self::Or | Self::Xor => lane.ty().is_integer(),
            Self::Mul => !matches!(lane, Storage::I8 | Storage::U8 | Storage::I64),
            Self::Div => lane.ty().is_floating(),
            Self::Min | Self::Max => matches!(lane, Storage::I32),
        }
    }
}
