//! Operations on vectors.
//!
//! A vector's type gives only its size. Each operation says how it divides that into *lanes*, by a [`Storage`] among
//! `I8`, `I16`, `I32`, `I64`, `F32` and `F64`. Lane 0 has the lowest address in memory. A *mask* is a vector in each of
//! whose lanes all bits are set or all are clear. A scalar that goes into a narrow lane is cut down to it.

use super::{Binary, Condition, Storage, Type, Unary, named_enum};

named_enum! {
    /// What is done in each lane. It gives what Java's operator or the method of `Math`, `Integer` or `VectorMath`
    /// gives for a number of the lane's size.
    Lanewise {
        /// These take one operand.
        Neg = "neg",
        Abs = "abs",
        Sqrt = "sqrt",
        Floor = "floor",
        Ceil = "ceil",
        Rint = "rint",
        BitCount = "popcount",
        LeadingZeros = "clz",
        TrailingZeros = "ctz",
        ReverseBits = "bitswap",
        ReverseBytes = "bswap",
        /// These take two.
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        /// Floating point only.
        Div = "div",
        And = "and",
        Or = "or",
        Xor = "xor",
        Min = "min",
        Max = "max",
        UMin = "umin",
        UMax = "umax",
        SaturatingAdd = "add_sat",
        SaturatingSub = "sub_sat",
        USaturatingAdd = "uadd_sat",
        USaturatingSub = "usub_sat",
        /// The count is an `int` for all lanes, or a vector. It is below the number of bits in a lane.
        Shl = "shl",
        Shr = "shr",
        UShr = "ushr",
        /// This takes three.
        Fma = "fma",
    }
}

impl Lanewise {
    pub const fn of_unary(op: Unary) -> Option<Self> {
        Some(match op {
            Unary::Neg => Self::Neg,
            Unary::Abs => Self::Abs,
            Unary::Sqrt => Self::Sqrt,
            Unary::Floor => Self::Floor,
            Unary::Ceil => Self::Ceil,
            Unary::Rint => Self::Rint,
            Unary::BitCount => Self::BitCount,
            Unary::LeadingZeros => Self::LeadingZeros,
            Unary::TrailingZeros => Self::TrailingZeros,
            Unary::ReverseBytes => Self::ReverseBytes,
            _ => return None,
        })
    }

    pub const fn of_binary(op: Binary) -> Option<Self> {
        Some(match op {
            Binary::Add => Self::Add,
            Binary::Sub => Self::Sub,
            Binary::Mul => Self::Mul,
            Binary::Div => Self::Div,
            Binary::And => Self::And,
            Binary::Or => Self::Or,
            Binary::Xor => Self::Xor,
            Binary::Min => Self::Min,
            Binary::Max => Self::Max,
            Binary::Shl => Self::Shl,
            Binary::Shr => Self::Shr,
            Binary::UShr => Self::UShr,
            _ => return None,
        })
    }

    pub const fn operands(self) -> usize {
        match self {
            Self::Fma => 3,
            _ if (self as u8) < Self::Add as u8 => 1,
            _ => 2,
        }
    }

    pub const fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::UShr)
    }

    pub const fn is_commutative(self) -> bool {
        use Lanewise::*;
        matches!(self, Add | Mul | And | Or | Xor | Min | Max | UMin | UMax | SaturatingAdd | USaturatingAdd)
    }

    pub const fn exists_for(self, lane: Storage) -> bool {
        use Lanewise::*;
        match self {
            Neg | Abs | Add | Sub | Mul | And | Or | Xor | Min | Max => true,
            Sqrt | Floor | Ceil | Rint | Div | Fma => lane.ty().is_floating(),
            _ => lane.ty().is_integer(),
        }
    }
}

/// Each variant's comment starts with its operands. Vectors have the node's type unless stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorOp {
    /// `(operands)`.
    Lanewise(Lanewise),
    /// `(a, b)`: the mask of the lanes in which an order holds.
    Compare(Condition),
    /// `(mask, if set, if clear)`.
    Blend,
    /// `(scalar)`: it in each lane.
    Broadcast,
    /// `()`: the number of each integer lane in it.
    Iota,
    /// `(vector, indices)`: in each lane, the one that an integer of the same size names. Each index is in range.
    Permute,
    /// `(vector, mask)`: the chosen lanes in their order, and then zeros. Lanes have at least 32 bits.
    Compress,
    /// `(vector, mask)`: the first lanes in the chosen ones, and zeros in the others. Lanes have at least 32 bits.
    Expand,
    /// `(vector of any type)`: its lanes of this storage, as Java casts them. `U8` and `U16` are unsigned. Lanes of the
    /// result beyond the operand's are unspecified. The builder leaves only [those in one step](converts_directly).
    Convert(Storage),
    /// `(vector of any type)`: its bytes, cut off or followed by zeros.
    Resize,
    /// `(vector)`: the scalar in this lane. A narrow one is extended by its sign.
    Extract(u8),
    /// `(vector)`: all lanes combined into a scalar, in any order.
    Reduce(Lanewise),
    /// `(mask)`: a `long` with a bit for each lane.
    MaskBits,
}

/// Whether a back end must provide [`VectorOp::Convert`] between these lanes.
pub const fn converts_directly(from: Storage, to: Storage) -> bool {
    use Storage::{F32, F64, I32, I64};
    (from.ty().is_integer() && to.ty().is_integer())
        || matches!((from, to), (I32 | F64, F32) | (I32 | I64 | F32, F64) | (F32 | F64, I32))
}

impl Storage {
    /// The integer lane of the same size.
    pub const fn integral(self) -> Self {
        Self::integer(self.shift())
    }

    /// The signed integer of `1 << shift` bytes.
    pub const fn integer(shift: u8) -> Self {
        [Self::I8, Self::I16, Self::I32, Self::I64][shift as usize]
    }

    pub const fn bits(self) -> u32 {
        8 << self.shift()
    }
}

impl Type {
    /// The smallest vector with room for so many lanes.
    pub const fn vector(lane: Storage, lanes: u32) -> Self {
        match lanes << lane.shift() {
            ..=8 => Self::V64,
            9..=16 => Self::V128,
            _ => Self::V256,
        }
    }

    pub const fn is_vector(self) -> bool {
        matches!(self, Self::V64 | Self::V128 | Self::V256)
    }

    /// How many lanes of this storage a vector has.
    pub const fn lanes(self, lane: Storage) -> u32 {
        self.size() >> lane.shift()
    }
}
