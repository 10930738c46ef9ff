//! The encoder's form of each portable operand.

use asm_x64::encoder::{self, Address, Flags, Gpr, Width};

use super::REGISTERS;
use crate::asm::{Access, Cond, Label, Mem, Number, Reg, Size};

impl Reg {
    pub(super) const fn x64(self) -> Gpr {
        Gpr(REGISTERS.number(self))
    }
}

impl Mem {
    pub(super) const fn x64(self) -> Address {
        match self.index {
            None => Address::at(self.base.x64(), self.displacement),
            Some((index, shift)) => Address::indexed(self.base.x64(), index.x64(), shift, self.displacement),
        }
    }
}

impl Label {
    pub(super) const fn x64(self) -> encoder::Label {
        encoder::Label(self.0)
    }
}

impl Size {
    pub(super) fn width(self) -> Width {
        match self {
            Self::S32 => Width::Dword,
            Self::S64 => Width::Qword,
        }
    }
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

impl Number {
    pub(super) fn width(self) -> Width {
        match self {
            Self::Int | Self::Float => Width::Dword,
            Self::Long | Self::Double => Width::Qword,
        }
    }
}
