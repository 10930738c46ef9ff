//! The operands of the portable assembler.

use crate::encoder::{Address, Flags, Gpr, Width};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(pub(super) Gpr);

impl Reg {
    /// The base of the address range.
    pub const BASE: Self = Self(Gpr::BASE);
    /// The current VM thread.
    pub const THREAD: Self = Self(Gpr::THREAD);
    pub const SP: Self = Self(Gpr::RSP);
    /// A call's result. It also names the callee of a call through an entry cell.
    pub const RESULT: Self = Self(Gpr::RAX);
    /// The arguments of Java calls and of C calls.
    pub const ARG: [Self; abi::REGISTER_ARGUMENTS] = {
        let [a, b, c, d, e, f] = Gpr::ARGUMENTS;
        [Self(a), Self(b), Self(c), Self(d), Self(e), Self(f)]
    };
    pub const TEMP: [Self; 1] = [Self(Gpr::R10)];
    /// These survive C calls.
    pub const KEPT: [Self; 4] = [Self(Gpr::RBX), Self(Gpr::RBP), Self(Gpr::R12), Self(Gpr::R13)];

    /// In the order in which [`super::Assembler::save_kept`] pushes them.
    pub const SAVED_FOR_C: [Self; 6] = {
        let [a, b, c, d, e, f] = super::CALLEE_SAVED;
        [Self(a), Self(b), Self(c), Self(d), Self(e), Self(f)]
    };

    /// The number by which debuggers know this register. The psABI orders the first eight differently.
    pub const fn dwarf_number(self) -> u16 {
        if self.0.0 < 8 { [0, 2, 1, 3, 7, 6, 4, 5][self.0.0 as usize] } else { self.0.0 as u16 }
    }

    /// The number by which stack maps know this register.
    pub const fn number(self) -> u32 {
        self.0.0 as u32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mem(pub(super) Address);

impl Mem {
    pub const fn at(base: Reg, displacement: i32) -> Self {
        Self(Address::at(base.0, displacement))
    }

    /// `base + (index << shift) + displacement`, where `shift` is at most 3 and `index` is not the stack pointer.
    pub const fn indexed(base: Reg, index: Reg, shift: u32, displacement: i32) -> Self {
        Self(Address::indexed(base.0, index.0, shift, displacement))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Src {
    Reg(Reg),
    /// Sign-extended to the size of the operation.
    Imm(i32),
    Mem(Mem),
}

impl From<Reg> for Src {
    fn from(register: Reg) -> Self {
        Self::Reg(register)
    }
}

impl From<i32> for Src {
    fn from(value: i32) -> Self {
        Self::Imm(value)
    }
}

impl From<Mem> for Src {
    fn from(memory: Mem) -> Self {
        Self::Mem(memory)
    }
}

/// Results of 32 bits are zero-extended. In floating point, the sizes mean `float` and `double`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    S32,
    S64,
}

impl Size {
    pub(super) fn width(self) -> Width {
        match self {
            Self::S32 => Width::Dword,
            Self::S64 => Width::Qword,
        }
    }
}

/// Signed loads extend to 32 bits and leave the upper half zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    I8,
    U8,
    I16,
    U16,
    U32,
    U64,
}

impl Access {
    pub(super) fn width(self) -> Width {
        match self {
            Self::I8 | Self::U8 => Width::Byte,
            Self::I16 | Self::U16 => Width::Word,
            Self::U32 => Width::Dword,
            Self::U64 => Width::Qword,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cond {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Below,
    BelowEq,
    Above,
    AboveEq,
}

impl Cond {
    pub(super) fn flags(self) -> Flags {
        match self {
            Self::Eq => Flags::Eq,
            Self::Ne => Flags::Ne,
            Self::Lt => Flags::Lt,
            Self::Le => Flags::Le,
            Self::Gt => Flags::Gt,
            Self::Ge => Flags::Ge,
            Self::Below => Flags::Below,
            Self::BelowEq => Flags::BelowEq,
            Self::Above => Flags::Above,
            Self::AboveEq => Flags::AboveEq,
        }
    }
}

/// With Java's meaning: shift counts are masked and `MIN / -1` is `MIN`. A divisor must not be zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Sar,
    Div,
    Rem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Int,
    Long,
    Float,
    Double,
}

impl Number {
    pub(super) fn width(self) -> Width {
        match self {
            Self::Int | Self::Float => Width::Dword,
            Self::Long | Self::Double => Width::Qword,
        }
    }
}
