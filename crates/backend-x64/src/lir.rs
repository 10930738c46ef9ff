//! The instructions of x86-64 before register allocation.

use asm_x64::encoder::{Alu, BitCount, Flags, Length, Packed, Rounding, Scalar, Shift, Unary, Vex, Width};
use backend::Role;
pub(super) use backend::{Base, Index, Known, Place, argument_offset};
use compiler::ir::{self, Constant, Lanewise, State, Storage, Type};
use compiler::record::Symbol;
use regalloc::Block;

pub(super) type Program = backend::Program<Inst>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Immediate {
    Known(i32),
    Relocated(Symbol),
}

impl Immediate {
    /// The constant's bits as an immediate of an instruction that has the constant's width.
    pub(super) fn of(constant: Constant) -> Option<Self> {
        Some(match constant {
            Constant::Int(value) => Self::Known(value),
            Constant::Float(bits) => Self::Known(bits as i32),
            Constant::Long(value) => Self::Known(value.try_into().ok()?),
            Constant::Double(bits) => Self::Known((bits as i64).try_into().ok()?),
            Constant::Null => Self::Known(0),
            Constant::Object(object) => Self::Relocated(Symbol::Object(object)),
            Constant::Class(class) => Self::Relocated(Symbol::Class(class)),
            Constant::Method(method) => Self::Relocated(Symbol::Method(method)),
            Constant::Mask(..) => return None,
            Constant::Virtual(_) => unreachable!("only states name virtual objects"),
            Constant::ClassHash(class) => Self::Relocated(Symbol::ClassHash(class)),
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Source<R> {
    /// In a register or, if its operand allows, a slot.
    Value(R),
    Immediate(Immediate),
    Memory(Place<R>),
    /// The bits of a floating-point constant, read from the end of the code.
    Literal(u64),
}

/// What the last byte of an instruction with a VEX prefix holds.
#[derive(Clone, Copy, Debug)]
pub(super) enum Tail<R> {
    Nothing,
    Immediate(u8),
    Register(R),
}

impl<R> Tail<R> {
    pub(super) fn map<T>(self, rename: impl FnOnce(R) -> T) -> Tail<T> {
        match self {
            Self::Nothing => Tail::Nothing,
            Self::Immediate(byte) => Tail::Immediate(byte),
            Self::Register(register) => Tail::Register(rename(register)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Compare {
    Integers,
    Bits,
    /// `Eq` and `Ne` must then look at the parity flag too.
    Floats,
    /// Computes this in a temporary, for its flags.
    Result(Combine, Index),
}

/// A comparison, and the flags that mean it holds. At most one side is in memory, and only `right` is immediate.
#[derive(Clone, Copy, Debug)]
pub(super) struct Test {
    pub(super) compare: Compare,
    pub(super) width: Width,
    pub(super) left: Source<Index>,
    pub(super) right: Source<Index>,
    pub(super) holds: Flags,
}

/// The operations that overwrite their left operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Combine {
    Alu(Alu),
    Multiply,
    Scalar(Scalar),
    Packed(Packed),
    /// Java's minimum or maximum. The right operand is in a register.
    Extreme(Scalar),
}

/// The operations from a register, a slot or memory to a register.
#[derive(Clone, Copy, Debug)]
pub(super) enum Transform {
    /// Nothing, if both are one register.
    Copy,
    /// To the instruction's width.
    Load(Storage),
    SignExtend(Width),
    MultiplyBy(i32),
    Count(BitCount),
    Sqrt,
    Round(Rounding),
    ChangePrecision,
    FromInteger(Width),
    /// From this precision. The source is a register.
    ToInteger(Width),
    /// The count is in this operand's register.
    Shift(Shift, Index),
    BitsToFloat,
    /// The source is a register.
    BitsFromFloat,
}

/// The operations on one register.
#[derive(Clone, Copy, Debug)]
pub(super) enum Modify {
    Unary(Unary),
    /// By `cl`, if there is no count.
    Shift(Shift, Option<u8>),
    ReverseBytes,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Atomic {
    /// The expected value is in `rax`, and the value found ends up there.
    CompareAndExchange,
    /// The same, but this operand says whether it stored.
    CompareAndSet(Index),
    Exchange,
    FetchAdd,
}

/// What is left to do with a call's result.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fetch {
    Nothing,
    FloatFromRax(Width),
    FromThread(Width),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Inst {
    /// Calls the address in `rax`, and leaves vectors as they are.
    CallC,
    /// Emits nothing: it is there for its operands.
    Marker,
    /// `dst` is the register of `left` or, if the operation commutes, perhaps that of `right`.
    Combine {
        op: Combine,
        width: Width,
        dst: Index,
        left: Index,
        right: Source<Index>,
    },
    Transform {
        op: Transform,
        width: Width,
        dst: Index,
        src: Source<Index>,
    },
    Modify {
        op: Modify,
        width: Width,
        dst: Index,
    },
    /// `lea`, or a shorter instruction if the registers allow.
    Sum {
        width: Width,
        dst: Index,
        terms: Place<Index>,
    },
    /// An instruction on `rax` and `rdx`. `guarded` is for a signed divisor that may be -1.
    Widening {
        op: Unary,
        width: Width,
        src: Index,
        guarded: bool,
    },
    /// The operands are in the order of the encoding.
    Vex {
        op: Vex,
        first: Index,
        second: Option<Index>,
        last: Source<Index>,
        tail: Tail<Index>,
    },
    /// Nothing, if both are one register.
    CopyVector {
        length: Length,
        dst: Index,
        src: Index,
    },
    /// `pending` is a temporary.
    Gather {
        lane: Storage,
        length: Length,
        dst: Index,
        start: Index,
        indices: Index,
        mask: Index,
        pending: Index,
    },
    Set {
        test: Test,
        dst: Index,
    },
    /// `dst` is the register of one of the choices.
    Select {
        test: Test,
        width: Width,
        dst: Index,
        if_true: Index,
        if_false: Index,
    },

    Store {
        storage: Storage,
        dst: Place<Index>,
        src: Source<Index>,
    },
    Update {
        op: Alu,
        width: Width,
        dst: Place<Index>,
        src: Source<Index>,
    },
    /// A load for nothing but its fault.
    Touch(Place<Index>),
    Prefetch(Place<Index>),
    Atomic {
        op: Atomic,
        width: Width,
        cell: Place<Index>,
        src: Index,
    },
    Fence,
    Pause,
    /// The start of a source line.
    Line(State),

    /// Without a symbol, it calls the method in `rax` through its entry cell.
    Call {
        callee: Option<Symbol>,
        node: ir::Value,
        fetch: Fetch,
    },
    Poll {
        call: abi::RuntimeCall,
        node: ir::Value,
    },

    Jump(Block),
    Branch {
        test: Test,
        targets: [Block; 2],
    },
    /// The cases are those of this block of the graph. The operands are the key and two temporaries.
    Switch(ir::Block),
    Return,
    Trap,
}

impl backend::Instruction for Inst {
    fn role(&self) -> Role {
        match self {
            Self::Marker | Self::Jump(_) => Role::Passage,
            Self::Branch { .. } | Self::Return => Role::Exit,
            Self::Call { .. } | Self::Line(_) => Role::Unique,
            _ => Role::Other,
        }
    }

    fn name(&self) -> Option<String> {
        match self {
            Self::Combine { op, .. } => Some(format!("{op:?}")),
            Self::Transform { op, .. } => Some(format!("{op:?}")),
            Self::Modify { op, .. } => Some(format!("{op:?}")),
            _ => None,
        }
    }
}

pub(super) const fn width_of(ty: Type) -> Width {
    if ty.is_wide() { Width::Qword } else { Width::Dword }
}

pub(super) const fn storage_width(storage: Storage) -> Width {
    [Width::Byte, Width::Word, Width::Dword, Width::Qword][storage.shift() as usize]
}

/// The part of a register that holds a vector, or a scalar of floating point.
pub(super) const fn length_of(ty: Type) -> Length {
    if ty.size() > 16 { Length::Ymm } else { Length::Xmm }
}

/// The one instruction for an operation on two vectors, if there is one.
pub(super) fn lanewise_instruction(op: Lanewise, lane: Storage) -> Option<Vex> {
    use Lanewise::*;
    // By the size of a lane, from the smallest of its kind.
    let forms: &[Vex] = match (op, lane.ty().is_floating()) {
        (And, _) => return Some(Vex::VPAND),
        (Or, _) => return Some(Vex::VPOR),
        (Xor, _) => return Some(Vex::VPXOR),
        (Add, true) => &[Vex::VADDPS, Vex::VADDPD],
        (Sub, true) => &[Vex::VSUBPS, Vex::VSUBPD],
        (Mul, true) => &[Vex::VMULPS, Vex::VMULPD],
        (Div, true) => &[Vex::VDIVPS, Vex::VDIVPD],
        (Add, false) => &[Vex::VPADDB, Vex::VPADDW, Vex::VPADDD, Vex::VPADDQ],
        (Sub, false) => &[Vex::VPSUBB, Vex::VPSUBW, Vex::VPSUBD, Vex::VPSUBQ],
        (Mul, false) if lane == Storage::I16 => return Some(Vex::VPMULLW),
        (Mul, false) if lane == Storage::I32 => return Some(Vex::VPMULLD),
        (Min, false) => &[Vex::VPMINSB, Vex::VPMINSW, Vex::VPMINSD],
        (Max, false) => &[Vex::VPMAXSB, Vex::VPMAXSW, Vex::VPMAXSD],
        (UMin, _) => &[Vex::VPMINUB, Vex::VPMINUW, Vex::VPMINUD],
        (UMax, _) => &[Vex::VPMAXUB, Vex::VPMAXUW, Vex::VPMAXUD],
        (SaturatingAdd, _) => &[Vex::VPADDSB, Vex::VPADDSW],
        (SaturatingSub, _) => &[Vex::VPSUBSB, Vex::VPSUBSW],
        (USaturatingAdd, _) => &[Vex::VPADDUSB, Vex::VPADDUSW],
        (USaturatingSub, _) => &[Vex::VPSUBUSB, Vex::VPSUBUSW],
        _ => &[],
    };
    forms.get(usize::from(lane.shift()) - if lane.ty().is_floating() { 2 } else { 0 }).copied()
}
