//! The instructions of AArch64 before register allocation.

use abi::{Fence, Order, RuntimeCall};
use asm_a64::{Cond, Op, Transfer, Width};
use backend::{Index, Place, Role};
use compiler::ir::{self, State, Storage, Type};
use compiler::record::Symbol;
use regalloc::Block;

pub(super) type Program = backend::Program<Inst>;

/// An instruction, and the operands for its fields `d`, `n`, `m` and `a`. It already has its other registers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Form {
    pub(super) op: Op,
    pub(super) fields: [Option<Index>; 4],
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Test {
    /// The instruction sets the flags.
    Flags(Form, Cond),
    Zero {
        width: Width,
        value: Index,
        is_zero: bool,
    },
    Bit {
        bit: u32,
        value: Index,
        is_set: bool,
    },
    Product {
        width: Width,
        factors: [Index; 2],
        overflows: bool,
    },
}

/// An operand of `None` is the zero register.
#[derive(Clone, Copy, Debug)]
pub(super) enum Atomic {
    /// `dst` says whether it stored, or else is the value found.
    CompareAndSwap {
        expected: Option<Index>,
        new: Option<Index>,
        dst: Index,
        gives_value: bool,
    },
    Exchange {
        adds: bool,
        src: Option<Index>,
        dst: Index,
        status: Index,
    },
}

/// The loads and stores of chosen lanes, which go one by one.
#[derive(Clone, Copy, Debug)]
pub(super) enum Masked {
    Load,
    /// With the indices.
    Gather(Index),
    Store,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Inst {
    /// Emits nothing: it is there for its operands.
    Marker,
    Plain(Form),
    /// From the first operand to the second. Nothing, if both are one register.
    Copy(Type),
    Sum {
        dst: Index,
        terms: Place<Index>,
    },
    /// Without a register, it stores zero or drops what it loads.
    Access {
        transfer: Transfer,
        register: Option<Index>,
        place: Place<Index>,
        is_plain: bool,
    },
    /// `ldar` or `stlr`, of `1 << size` bytes.
    Ordered {
        stores: bool,
        size: u8,
        register: Option<Index>,
        place: Place<Index>,
    },
    Atomic {
        op: Atomic,
        order: Order,
        width: Width,
        cell: Place<Index>,
    },
    Masked {
        op: Masked,
        lane: Storage,
        lanes: u8,
        vector: Index,
        mask: Index,
        start: Index,
    },
    /// The second operand gets the indices of bytes that compress or expand a vector. The first has a mask's bits.
    Shuffle {
        lane: Storage,
        expands: bool,
    },
    Fence(Fence),
    Set {
        test: Test,
        dst: Index,
    },
    /// Without a register, a choice is zero.
    Select {
        test: Test,
        width: Width,
        dst: Index,
        choices: [Option<Index>; 2],
    },
    /// The start of a source line.
    Line(State),
    /// Without a symbol, it calls the method in `x0` through its entry cell. A call that keeps the registers, or whose
    /// result is floating point, must fetch that.
    Call {
        callee: Option<Symbol>,
        node: ir::Value,
        fetch: Fetch,
    },
    Poll {
        call: RuntimeCall,
        node: ir::Value,
    },
    Jump(Block),
    Branch {
        test: Test,
        targets: [Block; 2],
    },
    /// The cases are those of this block of the graph. The operand is the key.
    Switch(ir::Block),
    Return,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Fetch {
    Nothing,
    FloatFromResult(Width),
    FromThread(Type),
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
        let Self::Plain(Form { op, .. }) = self else { return None };
        crate::listing::disassemble(op.0.to_le_bytes(), 0).0.split(' ').next().map(str::to_owned)
    }
}

pub(super) const fn width_of(ty: Type) -> Width {
    if ty.is_wide() { Width::X } else { Width::W }
}

/// How a value of this type goes to a slot or comes from one. Any vector takes a whole register's room.
pub(super) fn transfer_of(kind: fn(u8) -> Transfer, ty: Type) -> Transfer {
    kind(if ty.is_vector() { 4 } else { width_of(ty).shift() }).floating(ty.is_floating_or_vector())
}
