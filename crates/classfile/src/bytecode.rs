//! Decodes bytecode into instructions whose short, long and `wide` forms are folded into one.

use std::fmt;

use crate::Kind;
use crate::opcode::*;

/// A bytecode index: the offset of an instruction in its method's code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Bci(pub u16);

impl Bci {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Bci {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One instruction. A bare `u16` is a constant index. Branch targets are absolute, and lie inside the code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction<'a> {
    Nop,
    Null,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    /// `ldc` and `ldc_w`: a constant of one slot.
    Ldc(u16),
    /// `ldc2_w`: a constant of two slots.
    Ldc2(u16),
    Load {
        kind: Kind,
        local: u16,
    },
    Store {
        kind: Kind,
        local: u16,
    },
    Increment {
        local: u16,
        by: i16,
    },
    /// `Byte` stands for `boolean` arrays too.
    ArrayLoad(Kind),
    ArrayStore(Kind),
    Shuffle(Shuffle),
    Binary(BinaryOp, Kind),
    Negate(Kind),
    /// `to` is `Byte`, `Char` or `Short` for the narrowings of an `int`.
    Convert {
        from: Kind,
        to: Kind,
    },
    /// Pushes -1, 0 or 1. `unordered` is the result for a NaN, and 0 for `lcmp`.
    Compare {
        kind: Kind,
        unordered: i8,
    },
    /// Compares an `int` with zero.
    If(Condition, Bci),
    /// Compares two of `int`.
    IfInts(Condition, Bci),
    /// Compares two references, by `Equal` or `NotEqual`.
    IfReferences(Condition, Bci),
    /// Compares a reference with null, by `Equal` or `NotEqual`.
    IfNull(Condition, Bci),
    Goto(Bci),
    Jsr(Bci),
    Ret {
        local: u16,
    },
    Switch(Switch<'a>),
    Return(Kind),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(InvokeKind, u16),
    /// `site` is zero in a class file. The VM numbers the call sites there, in its own copy of the code.
    InvokeDynamic {
        constant: u16,
        site: u16,
    },
    New(u16),
    /// `newarray`, with the kind of the elements.
    NewPrimitiveArray(Kind),
    /// `anewarray`, with the class of the elements.
    NewReferenceArray(u16),
    /// `multianewarray`, with the class of the array.
    NewMultiArray {
        class: u16,
        dimensions: u8,
    },
    ArrayLength,
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

impl Instruction<'_> {
    /// Whether the next instruction can run straight after this one. After a `jsr` it is reached by a `ret`.
    pub fn falls_through(&self) -> bool {
        use Instruction::*;
        !matches!(self, Goto(_) | Jsr(_) | Ret { .. } | Switch(_) | Return(_) | Throw)
    }

    /// The index of the constant that the instruction names.
    pub fn constant(&self) -> Option<u16> {
        use Instruction::*;
        match *self {
            Ldc(index) | Ldc2(index) | Invoke(_, index) | InvokeDynamic { constant: index, .. } => Some(index),
            GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) => Some(index),
            New(index) | NewReferenceArray(index) | NewMultiArray { class: index, .. } => Some(index),
            CheckCast(index) | InstanceOf(index) => Some(index),
            _ => None,
        }
    }

    /// Every target that the instruction names, with repeats. A switch's default comes last.
    pub fn targets(&self) -> impl Iterator<Item = Bci> {
        use Instruction::*;
        let (switch, last) = match *self {
            If(_, to) | IfInts(_, to) | IfReferences(_, to) | IfNull(_, to) | Goto(to) | Jsr(to) => (None, Some(to)),
            Switch(switch) => (Some(switch), Some(switch.default)),
            _ => (None, None),
        };
        switch.into_iter().flat_map(|switch| switch.cases()).map(|(_, target)| target).chain(last)
    }
}

/// The instructions that rearrange stack slots whatever they hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
}

impl Shuffle {
    /// How many slots are popped, and which of them are then pushed. The deepest popped slot is number 0.
    pub const fn effect(self) -> (usize, &'static [usize]) {
        match self {
            Shuffle::Pop => (1, &[]),
            Shuffle::Pop2 => (2, &[]),
            Shuffle::Dup => (1, &[0, 0]),
            Shuffle::DupX1 => (2, &[1, 0, 1]),
            Shuffle::DupX2 => (3, &[2, 0, 1, 2]),
            Shuffle::Dup2 => (2, &[0, 1, 0, 1]),
            Shuffle::Dup2X1 => (3, &[1, 2, 0, 1, 2]),
            Shuffle::Dup2X2 => (4, &[2, 3, 0, 1, 2, 3]),
            Shuffle::Swap => (2, &[1, 0]),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

impl BinaryOp {
    /// The right operand of a shift is an `int`, whatever the left one is.
    pub const fn is_shift(self) -> bool {
        matches!(self, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Equal,
    NotEqual,
    Less,
    GreaterOrEqual,
    Greater,
    LessOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
}

/// A `tableswitch` or a `lookupswitch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch<'a> {
    pub default: Bci,
    /// The first key of a `tableswitch`, whose keys are consecutive.
    pub low: Option<i32>,
    at: Bci,
    /// Offsets for a `tableswitch`, otherwise keys and offsets in turn.
    words: &'a [[u8; 4]],
}

impl<'a> Switch<'a> {
    /// Each key with its target. In verified code the keys ascend.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = (i32, Bci)> + Clone + use<'a> {
        let Switch { low, at, .. } = *self;
        self.offsets().enumerate().map(move |(number, (first, offset))| {
            (low.map_or(first, |low| low + number as i32), Bci(at.0.wrapping_add(offset as u16)))
        })
    }

    /// The first word and the offset of each case.
    fn offsets(&self) -> impl ExactSizeIterator<Item = (i32, i32)> + Clone + use<'a> {
        let width = if self.low.is_some() { 1 } else { 2 };
        self.words
            .chunks_exact(width)
            .map(move |case| (i32::from_be_bytes(case[0]), i32::from_be_bytes(case[width - 1])))
    }
}

/// Bytes that are no instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("Bad instruction")]
    BadInstruction,
    #[error("Bad wide instruction")]
    BadWide,
    #[error("Illegal newarray instruction")]
    BadArrayType,
    #[error("Illegal target of jump or branch")]
    BadTarget,
}

/// Decodes the instruction at `bci`, and says where the next one starts.
#[inline]
pub fn decode(code: &[u8], bci: Bci) -> Result<(Instruction<'_>, Bci), DecodeError> {
    let code = &code[..code.len().min(u16::MAX.into())];
    let mut decoder = Decoder { code, at: bci, next: bci.index() };
    let instruction = decoder.instruction()?;
    Ok((instruction, Bci(decoder.next as u16)))
}

/// Every instruction in order, with its index. Ends after the first error.
pub fn instructions(code: &[u8]) -> impl Iterator<Item = Result<(Bci, Instruction<'_>), DecodeError>> {
    let mut next = Some(Bci(0));
    std::iter::from_fn(move || {
        let bci = next.take().filter(|bci| bci.index() < code.len())?;
        Some(decode(code, bci).map(|(instruction, after)| {
            next = Some(after);
            (bci, instruction)
        }))
    })
}

/// The order in which the instruction set lists the typed forms of an operation.
const KINDS: [Kind; 8] =
    [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference, Kind::Byte, Kind::Char, Kind::Short];

const CONDITIONS: [Condition; 6] = {
    use Condition::*;
    [Equal, NotEqual, Less, GreaterOrEqual, Greater, LessOrEqual]
};

const SHUFFLES: [Shuffle; 9] = {
    use Shuffle::*;
    [Pop, Pop2, Dup, DupX1, DupX2, Dup2, Dup2X1, Dup2X2, Swap]
};

struct Decoder<'a> {
    code: &'a [u8],
    at: Bci,
    next: usize,
}

impl<'a> Decoder<'a> {
    #[inline]
    fn instruction(&mut self) -> Result<Instruction<'a>, DecodeError> {
        use BinaryOp::*;
        use Instruction::*;
        let opcode = self.u8()?;
        let since = |first: u8| usize::from(opcode - first);
        Ok(match opcode {
            NOP => Nop,
            ACONST_NULL => Null,
            ICONST_M1..=ICONST_5 => Int(since(ICONST_M1) as i32 - 1),
            LCONST_0 | LCONST_1 => Long(since(LCONST_0) as i64),
            FCONST_0..=FCONST_2 => Float(since(FCONST_0) as f32),
            DCONST_0 | DCONST_1 => Double(since(DCONST_0) as f64),
            BIPUSH => Int(self.u8()?.cast_signed().into()),
            SIPUSH => Int(self.u16()?.cast_signed().into()),
            LDC => Ldc(self.u8()?.into()),
            LDC_W => Ldc(self.u16()?),
            LDC2_W => Ldc2(self.u16()?),
            ILOAD..=ALOAD => Load { kind: KINDS[since(ILOAD)], local: self.u8()?.into() },
            ILOAD_0..=ALOAD_3 => Load { kind: KINDS[since(ILOAD_0) / 4], local: since(ILOAD_0) as u16 % 4 },
            IALOAD..=SALOAD => ArrayLoad(KINDS[since(IALOAD)]),
            ISTORE..=ASTORE => Store { kind: KINDS[since(ISTORE)], local: self.u8()?.into() },
            ISTORE_0..=ASTORE_3 => Store { kind: KINDS[since(ISTORE_0) / 4], local: since(ISTORE_0) as u16 % 4 },
            IASTORE..=SASTORE => ArrayStore(KINDS[since(IASTORE)]),
            POP..=SWAP => Shuffle(SHUFFLES[since(POP)]),
            IADD..=DREM => Binary([Add, Sub, Mul, Div, Rem][since(IADD) / 4], KINDS[since(IADD) % 4]),
            INEG..=DNEG => Negate(KINDS[since(INEG)]),
            ISHL..=LXOR => Binary([Shl, Shr, Ushr, And, Or, Xor][since(ISHL) / 2], KINDS[since(ISHL) % 2]),
            IINC => Increment { local: self.u8()?.into(), by: self.u8()?.cast_signed().into() },
            I2L..=D2F => {
                // Each of the four kinds converts to the three others.
                let (from, other) = (since(I2L) / 3, since(I2L) % 3);
                Convert { from: KINDS[from], to: KINDS[other + usize::from(other >= from)] }
            }
            I2B..=I2S => Convert { from: Kind::Int, to: [Kind::Byte, Kind::Char, Kind::Short][since(I2B)] },
            LCMP => Compare { kind: Kind::Long, unordered: 0 },
            FCMPL | FCMPG => Compare { kind: Kind::Float, unordered: [-1, 1][since(FCMPL)] },
            DCMPL | DCMPG => Compare { kind: Kind::Double, unordered: [-1, 1][since(DCMPL)] },
            IFEQ..=IFLE => If(CONDITIONS[since(IFEQ)], self.near_target()?),
            IF_ICMPEQ..=IF_ICMPLE => IfInts(CONDITIONS[since(IF_ICMPEQ)], self.near_target()?),
            IF_ACMPEQ | IF_ACMPNE => IfReferences(CONDITIONS[since(IF_ACMPEQ)], self.near_target()?),
            IFNULL | IFNONNULL => IfNull(CONDITIONS[since(IFNULL)], self.near_target()?),
            GOTO => Goto(self.near_target()?),
            GOTO_W => Goto(self.far_target()?),
            JSR => Jsr(self.near_target()?),
            JSR_W => Jsr(self.far_target()?),
            RET => Ret { local: self.u8()?.into() },
            TABLESWITCH | LOOKUPSWITCH => Switch(self.switch(opcode)?),
            IRETURN..=ARETURN => Return(KINDS[since(IRETURN)]),
            RETURN => Return(Kind::Void),
            GETSTATIC => GetStatic(self.u16()?),
            PUTSTATIC => PutStatic(self.u16()?),
            GETFIELD => GetField(self.u16()?),
            PUTFIELD => PutField(self.u16()?),
            INVOKEVIRTUAL => Invoke(InvokeKind::Virtual, self.u16()?),
            INVOKESPECIAL => Invoke(InvokeKind::Special, self.u16()?),
            INVOKESTATIC => Invoke(InvokeKind::Static, self.u16()?),
            INVOKEINTERFACE => {
                let (method, _count_and_zero) = (self.u16()?, self.u16()?);
                Invoke(InvokeKind::Interface, method)
            }
            INVOKEDYNAMIC => InvokeDynamic { constant: self.u16()?, site: self.u16()? },
            NEW => New(self.u16()?),
            NEWARRAY => NewPrimitiveArray(Kind::from_array_type(self.u8()?).ok_or(DecodeError::BadArrayType)?),
            ANEWARRAY => NewReferenceArray(self.u16()?),
            MULTIANEWARRAY => NewMultiArray { class: self.u16()?, dimensions: self.u8()? },
            ARRAYLENGTH => ArrayLength,
            ATHROW => Throw,
            CHECKCAST => CheckCast(self.u16()?),
            INSTANCEOF => InstanceOf(self.u16()?),
            MONITORENTER => MonitorEnter,
            MONITOREXIT => MonitorExit,
            WIDE => self.wide()?,
            _ => return Err(DecodeError::BadInstruction),
        })
    }

    fn wide(&mut self) -> Result<Instruction<'a>, DecodeError> {
        let (opcode, local) = (self.u8()?, self.u16()?);
        Ok(match opcode {
            ILOAD..=ALOAD => Instruction::Load { kind: KINDS[usize::from(opcode - ILOAD)], local },
            ISTORE..=ASTORE => Instruction::Store { kind: KINDS[usize::from(opcode - ISTORE)], local },
            IINC => Instruction::Increment { local, by: self.u16()?.cast_signed() },
            RET => Instruction::Ret { local },
            _ => return Err(DecodeError::BadWide),
        })
    }

    fn switch(&mut self, opcode: u8) -> Result<Switch<'a>, DecodeError> {
        self.next = self.next.next_multiple_of(4);
        let default = self.far_target()?;
        let (low, count) = if opcode == TABLESWITCH {
            let (low, high) = (self.i32()?, self.i32()?);
            (Some(low), if low <= high { i64::from(high) - i64::from(low) + 1 } else { -1 })
        } else {
            (None, 2 * i64::from(self.i32()?))
        };
        let words = usize::try_from(count).ok().and_then(|count| self.code[self.next..].as_chunks().0.get(..count));
        let switch = Switch { default, low, at: self.at, words: words.ok_or(DecodeError::BadInstruction)? };
        self.next += size_of_val(switch.words);
        switch.offsets().try_for_each(|(_, offset)| self.target(offset).map(drop))?;
        Ok(switch)
    }

    fn near_target(&mut self) -> Result<Bci, DecodeError> {
        let offset = self.u16()?.cast_signed();
        self.target(offset.into())
    }

    fn far_target(&mut self) -> Result<Bci, DecodeError> {
        let offset = self.i32()?;
        self.target(offset)
    }

    fn target(&self, offset: i32) -> Result<Bci, DecodeError> {
        let target = self.at.index().checked_add_signed(offset as isize).filter(|&target| target < self.code.len());
        target.map(|target| Bci(target as u16)).ok_or(DecodeError::BadTarget)
    }

    #[inline]
    fn bytes<const N: usize>(&mut self) -> Result<[u8; N], DecodeError> {
        let bytes = self.code.get(self.next..).and_then(<[u8]>::first_chunk).ok_or(DecodeError::BadInstruction)?;
        self.next += N;
        Ok(*bytes)
    }

    fn u8(&mut self) -> Result<u8, DecodeError> {
        self.bytes().map(u8::from_be_bytes)
    }

    fn u16(&mut self) -> Result<u16, DecodeError> {
        self.bytes().map(u16::from_be_bytes)
    }

    fn i32(&mut self) -> Result<i32, DecodeError> {
        self.bytes().map(i32::from_be_bytes)
    }
}
