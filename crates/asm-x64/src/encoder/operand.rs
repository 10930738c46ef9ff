//! Registers, addresses and the other things that an instruction names.

use super::Label;

/// A general register, by its number in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpr(pub u8);

impl Gpr {
    pub const RAX: Self = Self(0);
    pub const RCX: Self = Self(1);
    pub const RDX: Self = Self(2);
    pub const RBX: Self = Self(3);
    pub const RSP: Self = Self(4);
    pub const RBP: Self = Self(5);
    pub const RSI: Self = Self(6);
    pub const RDI: Self = Self(7);
    pub const R8: Self = Self(8);
    pub const R9: Self = Self(9);
    pub const R10: Self = Self(10);
    pub const R11: Self = Self(11);
    pub const R12: Self = Self(12);
    pub const R13: Self = Self(13);
    pub const R14: Self = Self(14);
    pub const R15: Self = Self(15);

    /// The base of the address range.
    pub const BASE: Self = Self::R14;
    /// The current VM thread.
    pub const THREAD: Self = Self::R15;
    pub const ARGUMENTS: [Self; abi::REGISTER_ARGUMENTS] =
        [Self::RDI, Self::RSI, Self::RDX, Self::RCX, Self::R8, Self::R9];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Xmm(pub u8);

/// The size of an integer operand. For floating point, `Dword` is `float` and `Qword` is `double`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    Byte,
    Word,
    Dword,
    Qword,
}

impl Width {
    pub const fn bits(self) -> u8 {
        8 << self as u8
    }
}

/// `base + (index << shift) + displacement`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: Option<Gpr>,
    pub index: Option<Gpr>,
    pub shift: u8,
    pub displacement: i32,
    /// The displacement takes four bytes whatever its value, so that a linker can add to it.
    pub relocated: bool,
}

impl Address {
    pub const fn at(base: Gpr, displacement: i32) -> Self {
        Self { base: Some(base), index: None, shift: 0, displacement, relocated: false }
    }

    pub const fn indexed(base: Gpr, index: Gpr, shift: u32, displacement: i32) -> Self {
        Self { base: Some(base), index: Some(index), shift: shift as u8, displacement, relocated: false }
    }
}

/// The operand that may be in a register or in memory. The instruction decides which kind of register it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rm {
    Register(u8),
    Memory(Address),
    /// The bytes at a label, addressed relative to the instruction.
    Label(Label),
}

impl Rm {
    /// The numbers of the index and of the base or register, whose top bits go in a prefix.
    pub(super) fn registers(self) -> (u8, u8) {
        match self {
            Self::Register(number) => (0, number),
            Self::Memory(address) => (address.index.map_or(0, |gpr| gpr.0), address.base.map_or(0, |gpr| gpr.0)),
            Self::Label(_) => (0, 0),
        }
    }
}

impl From<Gpr> for Rm {
    fn from(register: Gpr) -> Self {
        Self::Register(register.0)
    }
}

impl From<Xmm> for Rm {
    fn from(register: Xmm) -> Self {
        Self::Register(register.0)
    }
}

impl From<Address> for Rm {
    fn from(address: Address) -> Self {
        Self::Memory(address)
    }
}

impl From<Label> for Rm {
    fn from(label: Label) -> Self {
        Self::Label(label)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    Known(i32),
    /// Four zero bytes at the end of the instruction, for a linker to fill.
    Relocated,
}

impl From<i32> for Immediate {
    fn from(value: i32) -> Self {
        Self::Known(value)
    }
}

/// A condition on the flags, in the order of its encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flags {
    Overflow,
    NoOverflow,
    Below,
    AboveEq,
    Eq,
    Ne,
    BelowEq,
    Above,
    Sign,
    NoSign,
    Parity,
    NoParity,
    Lt,
    Ge,
    Le,
    Gt,
}

impl Flags {
    pub const fn negate(self) -> Self {
        use Flags::*;
        [NoOverflow, Overflow, AboveEq, Below, Ne, Eq, Above, BelowEq, NoSign, Sign, NoParity, Parity, Ge, Lt, Gt, Le]
            [self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    SubBorrow = 3,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Rol = 0,
    Ror = 1,
    Shl = 4,
    Shr = 5,
    Sar = 7,
}

/// The instructions with one explicit operand. The last four also use `rax` and `rdx`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Not = 2,
    Neg = 3,
    Mul = 4,
    Imul = 5,
    Div = 6,
    Idiv = 7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitCount {
    Popcnt,
    Lzcnt,
    Tzcnt,
    Bsf,
    Bsr,
}

/// Floating-point instructions on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Load = 0x10,
    Sqrt = 0x51,
    Add = 0x58,
    Mul = 0x59,
    /// From the given width to the other one.
    Convert = 0x5a,
    Sub = 0x5c,
    Min = 0x5d,
    Div = 0x5e,
    Max = 0x5f,
}

/// Instructions on all bits of a vector register. Their memory operand must be aligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packed {
    Move = 0x28,
    And = 0x54,
    Or = 0x56,
    Xor = 0x57,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest = 0,
    Down = 1,
    Up = 2,
}
