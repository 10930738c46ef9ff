//! Machine instructions before register allocation.
//!
//! An instruction names a register by its [`Index`] among the operands that the allocator knows for it. A comparison
//! and its consumer are one instruction, so the allocator's moves may clobber the flags.

use compiler::ir::{self, Constant, State, Storage, Type};
use compiler::record::Symbol;
use regalloc::{Block, Function};

use asm_x64::encoder::{Alu, BitCount, Flags, Gpr, Packed, Rounding, Scalar, Shift, Unary, Width};

pub(super) type Index = u8;

#[derive(Default)]
pub(super) struct Program {
    /// Its blocks are in the order of the graph's layout.
    pub(super) function: Function,
    /// By [`regalloc::Inst`].
    pub(super) insts: Vec<Inst>,
    /// By [`regalloc::Value`].
    pub(super) values: Vec<ValueInfo>,
    /// Whether any call returns, and so needs an aligned stack.
    pub(super) calls: bool,
    /// Whether such a call has a state with values, and so may return to the deoptimization entry.
    pub(super) deoptimizes_lazily: bool,
}

#[derive(Clone, Copy)]
pub(super) struct ValueInfo {
    pub(super) ty: Type,
    pub(super) constant: Option<Constant>,
}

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
            Constant::Virtual(_) => unreachable!("only states name virtual objects"),
            Constant::ClassHash(class) => Self::Relocated(Symbol::ClassHash(class)),
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Base<R> {
    Reserved(Gpr),
    Register(R),
}

/// An address. `R` names a register: a value during selection, and an [`Index`] afterwards.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place<R> {
    pub(super) base: Base<R>,
    pub(super) index: Option<R>,
    pub(super) shift: u8,
    pub(super) displacement: i32,
    /// What the linker adds to the displacement.
    pub(super) relocation: Option<Symbol>,
    /// Where a fault at this address throws `NullPointerException`.
    pub(super) null_check: Option<State>,
}

impl<R> Place<R> {
    pub(super) fn at(base: Base<R>, displacement: i32) -> Self {
        Self { base, index: None, shift: 0, displacement, relocation: None, null_check: None }
    }

    pub(super) fn indexed(self, index: R, shift: u8) -> Self {
        Self { index: Some(index), shift, ..self }
    }

    pub(super) fn map<T>(self, mut rename: impl FnMut(R) -> T) -> Place<T> {
        let Self { base, index, shift, displacement, relocation, null_check } = self;
        let base = match base {
            Base::Reserved(gpr) => Base::Reserved(gpr),
            Base::Register(register) => Base::Register(rename(register)),
        };
        Place { base, index: index.map(rename), shift, displacement, relocation, null_check }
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

#[derive(Clone, Copy, Debug)]
pub(super) enum Callee {
    Direct(Symbol),
    /// The method in `rax`, through its entry cell.
    EntryCell,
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
    /// Adds the product of the factors to `dst`.
    Fma {
        width: Width,
        dst: Index,
        factors: [Index; 2],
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
    /// Runs this kernel of the graph.
    VectorLoop(u32),
    Fence,
    Pause,
    /// The start of a source line.
    Line(State),

    Call {
        callee: Callee,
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

pub(super) const fn width_of(ty: Type) -> Width {
    if ty.is_wide() { Width::Qword } else { Width::Dword }
}

pub(super) const fn storage_width(storage: Storage) -> Width {
    [Width::Byte, Width::Word, Width::Dword, Width::Qword][storage.shift() as usize]
}

/// The offset in the thread of the word that carries argument `position`.
pub(super) const fn argument_offset(position: usize) -> i32 {
    abi::ThreadLocal::Arguments.offset() as i32 + 8 * position as i32
}
