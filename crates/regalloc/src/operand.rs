//! What an instruction asks of its operands.
//!
//! An instruction happens in three steps:
//!
//! 1. It reads its *early* uses, and may write its temporaries and *early* definitions.
//! 2. Its clobbered registers are lost. At a safepoint, the collector may move objects.
//! 3. It reads its *late* uses, and writes its *late* definitions.
//!
//! So an early use may share a register with a late definition or with a clobber, and these are the defaults. A late
//! use, an early definition and a temporary share with nothing, and get no clobbered register unless they are fixed.

use crate::{Class, Register, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Use,
    LateUse,
    Def,
    EarlyDef,
    /// A scratch register of this class.
    Temp(Class),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    Register,
    Fixed(Register),
    /// For uses: a register or a slot. A constant gets a register.
    Any,
    /// For late uses: wherever the value is, which may be [`Location::Constant`](crate::Location::Constant).
    KeepAlive,
    /// For late definitions: the register of the operand with this index, which is an early [`Register`] use. The
    /// allocator copies that input first if it lives on.
    ///
    /// [`Register`]: Constraint::Register
    Reuse(u8),
    /// [`Reuse`](Constraint::Reuse) of either input, for commutative operations. The first is an early `Register` use,
    /// and the second an early `Register` or `Any` use. The client compares locations to see which one was taken.
    ReuseEither(u8, u8),
    /// For late definitions: any register, but best that of the operand with this index. This is how a copy coalesces:
    /// the client emits nothing when both locations are the same.
    Prefer(u8),
}

/// A value that an instruction reads or writes, or a scratch register that it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub(crate) value: Value,
    pub(crate) role: Role,
    pub(crate) constraint: Constraint,
}

impl Operand {
    /// An early use, in a register.
    pub const fn input(value: Value) -> Self {
        Self { value, role: Role::Use, constraint: Constraint::Register }
    }

    /// A late definition, in a register.
    pub const fn output(value: Value) -> Self {
        Self { value, role: Role::Def, constraint: Constraint::Register }
    }

    pub const fn temp(class: Class) -> Self {
        Self { value: Value::NONE, role: Role::Temp(class), constraint: Constraint::Register }
    }

    /// A value of a frame state. It needs no register, and its location is valid after a collection.
    pub const fn keep_alive(value: Value) -> Self {
        Self { value, role: Role::LateUse, constraint: Constraint::KeepAlive }
    }

    /// Makes an input late.
    #[must_use]
    pub const fn late(self) -> Self {
        assert!(self.is_use());
        Self { role: Role::LateUse, ..self }
    }

    /// Makes an output early.
    #[must_use]
    pub const fn early(self) -> Self {
        assert!(self.is_def());
        Self { role: Role::EarlyDef, ..self }
    }

    #[must_use]
    pub const fn fixed(self, register: Register) -> Self {
        Self { constraint: Constraint::Fixed(register), ..self }
    }

    /// See [`Constraint::Any`].
    #[must_use]
    pub const fn any(self) -> Self {
        Self { constraint: Constraint::Any, ..self }
    }

    /// See [`Constraint::Reuse`].
    #[must_use]
    pub const fn reuse(self, input: u8) -> Self {
        Self { constraint: Constraint::Reuse(input), ..self }
    }

    /// See [`Constraint::ReuseEither`].
    #[must_use]
    pub const fn reuse_either(self, first: u8, second: u8) -> Self {
        Self { constraint: Constraint::ReuseEither(first, second), ..self }
    }

    /// See [`Constraint::Prefer`].
    #[must_use]
    pub const fn prefer(self, input: u8) -> Self {
        Self { constraint: Constraint::Prefer(input), ..self }
    }

    /// The value, unless this is a temporary.
    pub const fn value(self) -> Option<Value> {
        if matches!(self.role, Role::Temp(_)) { None } else { Some(self.value) }
    }

    pub const fn role(self) -> Role {
        self.role
    }

    pub const fn constraint(self) -> Constraint {
        self.constraint
    }

    pub const fn is_use(self) -> bool {
        matches!(self.role, Role::Use | Role::LateUse)
    }

    pub(crate) const fn is_late(self) -> bool {
        matches!(self.role, Role::LateUse | Role::Def)
    }

    pub(crate) const fn fixed_register(self) -> Option<Register> {
        if let Constraint::Fixed(register) = self.constraint { Some(register) } else { None }
    }

    pub const fn is_def(self) -> bool {
        matches!(self.role, Role::Def | Role::EarlyDef)
    }
}
