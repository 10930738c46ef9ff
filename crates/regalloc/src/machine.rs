//! Registers, spill slots and the locations that they make.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// A kind of register. A value stays in one class for its whole life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    General,
    Float,
}

/// A machine register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(u8);

impl Register {
    /// The most that any target has. A client says which of them exist by what it lets the allocator use.
    pub const PER_CLASS: u8 = 32;
    pub const COUNT: usize = 2 * Self::PER_CLASS as usize;

    pub const fn general(number: u8) -> Self {
        assert!(number < Self::PER_CLASS);
        Self(number)
    }

    pub const fn float(number: u8) -> Self {
        assert!(number < Self::PER_CLASS);
        Self(Self::PER_CLASS + number)
    }

    pub const fn class(self) -> Class {
        if self.0 < Self::PER_CLASS { Class::General } else { Class::Float }
    }

    /// The register's number within its class.
    pub const fn number(self) -> u8 {
        self.0 % Self::PER_CLASS
    }

    /// A number below [`COUNT`](Self::COUNT) that tells apart the registers of both classes.
    pub const fn index(self) -> usize {
        self.0 as usize % Self::COUNT
    }
}

impl fmt::Debug for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.class() == Class::General { 'r' } else { 'f' }, self.number())
    }
}

/// A set of registers of both classes. It iterates from the lowest number up.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct RegisterSet(u64);

impl RegisterSet {
    pub const EMPTY: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);

    /// Bit `n` of each mask stands for register `n` of that class.
    pub const fn from_masks(general: u32, float: u32) -> Self {
        Self(general as u64 | (float as u64) << Register::PER_CLASS)
    }

    pub const fn of(register: Register) -> Self {
        Self(1 << register.0)
    }

    pub const fn of_class(class: Class) -> Self {
        match class {
            Class::General => Self::from_masks(u32::MAX, 0),
            Class::Float => Self::from_masks(0, u32::MAX),
        }
    }

    /// The members of one class, with bit `n` standing for register `n`.
    pub const fn mask(self, class: Class) -> u32 {
        match class {
            Class::General => self.0 as u32,
            Class::Float => (self.0 >> Register::PER_CLASS) as u32,
        }
    }

    #[must_use]
    pub const fn with(self, register: Register) -> Self {
        Self(self.0 | 1 << register.0)
    }

    pub const fn contains(self, register: Register) -> bool {
        self.0 & 1 << register.0 != 0
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub const fn first(self) -> Option<Register> {
        if self.0 == 0 { None } else { Some(Register(self.0.trailing_zeros() as u8)) }
    }

    pub const fn insert(&mut self, register: Register) {
        self.0 |= 1 << register.0;
    }

    pub const fn remove(&mut self, register: Register) {
        self.0 &= !(1 << register.0);
    }

    pub fn iter(mut self) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || {
            let register = self.first()?;
            self.0 &= self.0 - 1;
            Some(register)
        })
    }
}

impl BitOr for RegisterSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for RegisterSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for RegisterSet {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl FromIterator<Register> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = Register>>(registers: I) -> Self {
        registers.into_iter().fold(Self::EMPTY, Self::with)
    }
}

impl fmt::Debug for RegisterSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::ALL { f.write_str("all") } else { f.debug_set().entries(self.iter()).finish() }
    }
}

id! {
    /// A spill slot of 8 bytes. Slots count from 0, and the client decides where they sit in the frame.
    Slot, "s"
}

/// Where an operand is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Register(Register),
    Slot(Slot),
    /// Nowhere: the operand is a constant that is only kept alive.
    Constant,
}

impl Location {
    pub const fn register(self) -> Option<Register> {
        match self {
            Self::Register(register) => Some(register),
            Self::Slot(_) | Self::Constant => None,
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Register(register) => register.fmt(f),
            Self::Slot(slot) => slot.fmt(f),
            Self::Constant => f.write_str("const"),
        }
    }
}
