//! Operations. Those before [`Op::CompareThreeWay`] are the *lowered* subset, which is all that a back end sees.

use abi::RuntimeCall;

use super::{Access, Condition, Fence, Location, Storage, Type, VectorOp, named_enum};
use crate::vm::{ClassId, Dispatch, MethodId, ObjectId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Int(i32),
    Long(i64),
    /// The bits, so that each NaN and each zero equals only itself.
    Float(u32),
    Double(u64),
    Null,
    /// A `ref` that the linker fills in.
    Object(ObjectId),
    /// A link that the linker fills in.
    Class(ClassId),
    /// A link that the linker fills in.
    Method(MethodId),
    /// The class's `abi::metadata::class::HASH`, which the linker fills in.
    ClassHash(ClassId),
    /// A vector whose bits are all set, or all clear.
    Mask(Type, bool),
    /// Only in states: an object that the code has not allocated. Each node's own state describes it.
    Virtual(u32),
}

impl Constant {
    pub const fn ty(self) -> Type {
        match self {
            Self::Int(_) | Self::Class(_) | Self::Method(_) | Self::ClassHash(_) => Type::Int,
            Self::Long(_) => Type::Long,
            Self::Float(_) => Type::Float,
            Self::Double(_) => Type::Double,
            Self::Null | Self::Object(_) | Self::Virtual(_) => Type::Ref,
            Self::Mask(ty, _) => ty,
        }
    }

    /// The default value of a type. That of `void` is the `int` 0.
    pub const fn zero(ty: Type) -> Self {
        match ty {
            Type::Int | Type::Void => Self::Int(0),
            Type::Long => Self::Long(0),
            Type::Float => Self::Float(0),
            Type::Double => Self::Double(0),
            Type::Ref => Self::Null,
            _ => Self::Mask(ty, false),
        }
    }

    /// A `long`, or an `int` made of the low bits.
    pub const fn integer(ty: Type, value: i64) -> Self {
        if ty.is_wide() { Self::Long(value) } else { Self::Int(value as i32) }
    }

    pub const fn as_floating(self) -> Option<f64> {
        match self {
            Self::Float(bits) => Some(f32::from_bits(bits) as f64),
            Self::Double(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub const fn as_integer(self) -> Option<i64> {
        match self {
            Self::Int(value) => Some(value as i64),
            Self::Long(value) => Some(value),
            _ => None,
        }
    }
}

named_enum! {
    /// The result has the operand's type unless stated.
    Unary {
        /// Integers and floating point.
        Neg = "neg",
        Not = "not",
        /// Floating point only.
        Abs = "abs",
        Sqrt = "sqrt",
        Floor = "floor",
        Ceil = "ceil",
        /// To the nearest integer, ties to even.
        Rint = "rint",
        /// These three yield an `int`, and are defined for zero.
        LeadingZeros = "clz",
        TrailingZeros = "ctz",
        BitCount = "popcount",
        ReverseBytes = "bswap",
        /// `i2b`.
        SignExtend8 = "sext8",
        /// `i2s`.
        SignExtend16 = "sext16",
        /// Java's conversion between any two of `int`, `long`, `float` and `double`, to the node's type. Floating
        /// point to integer saturates, and takes NaN to zero.
        Convert = "convert",
        /// `int` to `long`, as unsigned.
        ZeroExtend = "zext",
        /// The same bits as the node's type: `int` and `float`, `long` and `double`, or `int` to `ref` once a new
        /// object has its header.
        Bitcast = "bitcast",
    }
}

named_enum! {
    /// Both operands and the result have one type, except that the count of a shift or rotation is an `int`, of which
    /// the low 5 or 6 bits matter. The first four also take floating point. A constant operand of a commutative
    /// operation comes second.
    Binary {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        /// An integer divisor is not zero. It may be -1 unless its stamp excludes that, and `MIN / -1` is `MIN`.
        Div = "div",
        /// As `Div`. On floating point it is not part of the lowered subset.
        Rem = "rem",
        UDiv = "udiv",
        URem = "urem",
        /// The high half of the signed product of two `long`s.
        MulHigh = "mulhi",
        UMulHigh = "umulhi",
        And = "and",
        Or = "or",
        Xor = "xor",
        Shl = "shl",
        /// Arithmetic.
        Shr = "shr",
        UShr = "ushr",
        RotateLeft = "rotl",
        /// As in `Integer` and `Long`. Only where the target's processor manipulates bits.
        Compress = "compress",
        Expand = "expand",
        /// Floating point only, as in `Math`.
        Min = "min",
        Max = "max",
        CopySign = "copysign",
    }
}

impl Binary {
    pub const fn is_commutative(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::MulHigh | Self::UMulHigh | Self::And | Self::Or | Self::Xor)
    }

    pub const fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::UShr | Self::RotateLeft)
    }

    pub const fn takes_integers(self) -> bool {
        !matches!(self, Self::Min | Self::Max | Self::CopySign)
    }

    pub const fn is_division(self) -> bool {
        matches!(self, Self::Div | Self::Rem | Self::UDiv | Self::URem)
    }
}

/// Each variant's comment starts with its operands. `address` stands for those of the [`Access`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Listed in no block: a back end makes it anew at each use.
    Const(Constant),
    /// Listed in its block's `params`.
    Param,
    /// `()`: the first node of a landing pad.
    CaughtException,
    Unary(Unary),
    Binary(Binary),
    /// `(a, b)`: the `int` 1 if the condition holds, else 0.
    Compare(Condition),
    /// `(a, b, if true, if false)`. The result is never floating point or a vector.
    Select(Condition),
    /// `(a, b, c)`: `a * b + c`, rounded once. Only where the target's processor has it.
    Fma,
    /// On lanes of this storage. Only on vectors that the target's processor has.
    Vector(VectorOp, Storage),

    /// `(address)`.
    Load(Access),
    /// `(address, value)`. Lowering adds the collector's barrier to this and every other access to a reference.
    Store(Access),
    /// `(address, expected, new)`: the `int` 1 if it stored, else 0. The atomic operations take `I32`, `I64` or `Ref`.
    /// They are atomic in every order.
    CompareAndSet(Access),
    /// `(address, expected, new)`: the value found.
    CompareAndExchange(Access),
    /// `(address, new)`: the value found.
    Exchange(Access),
    /// `(address, addend)`: the value found.
    FetchAdd(Access),
    /// `(address)`: the address as a `long`. If it points into an object, it dies before the next safepoint.
    AddressOf(Access),
    /// `(address, constant count)`: the offset in the range of that slot of an object, shifted right by at least 3, as
    /// an `int`. It dies before the next safepoint.
    OffsetOf(Access),
    /// `(address)`: a hint that the memory will be used later. It never faults.
    Prefetch(Access),
    /// `()`.
    Fence(Fence),
    /// `(address, mask)`: a vector with the chosen lanes, and zeros. The memory of the others need not exist. In these
    /// three, the storage is that of a lane, and has at least 32 bits.
    LoadMasked(Access),
    /// `(address, vector, mask)`.
    StoreMasked(Access),
    /// `(address, indices, mask)`: as `LoadMasked`, but each lane is the element that an `int` lane names.
    Gather(Access),

    /// `(arguments)`: a direct call.
    Call(MethodId),
    /// `(method link, arguments)`: a call through the method's entry cell.
    CallIndirect,
    /// `(arguments)`. It has a state if the descriptor says that it can reach a safepoint.
    CallRuntime(RuntimeCall),
    /// `(address, one or two vectors)`: calls a C function that computes a vector of the same type, and does nothing
    /// else.
    CallVector,
    /// `()`: the stack check and poll at the start of a method. Methods that call nothing may lack it.
    EntryPoll,
    /// `()`: the poll in a loop.
    Poll,
    /// `(object)`: emits nothing, but the object is live, in a register or a slot, until here.
    KeepAlive,
    /// `()`: a hint in a spin loop.
    Pause,
    /// `()`: the start of a source line, where a debugger can stop.
    Line,

    /// `(a, b)`: -1, 0 or 1, and the given value if an operand is NaN.
    CompareThreeWay(i8),
    /// `(object)`.
    NullCheck,
    /// `(divisor)`.
    ZeroCheck,
    /// `(index, length)`.
    BoundsCheck,
    /// `(object, class link)`.
    CastCheck,
    /// `(array, value)`: the array is not null.
    StoreCheck,
    /// `(class link)`.
    InitializeClass,
    /// `(object, class link)`: the `int` 1 or 0. Null is an instance of nothing.
    InstanceOf,
    /// `(class link, supertype link)`: the `int` 1 or 0.
    IsSubtype,
    /// `()`: the class is initialized, or this thread is initializing it.
    New(ClassId),
    /// `(array class link, length)`.
    NewArray,
    /// `(primitive)`: `valueOf` of this class. A box has no identity to keep, so this counts as pure.
    Box(ClassId),
    /// `(vector)`: an object of this class of the Vector API. It has no identity to keep.
    BoxVector(ClassId),
    /// `(object)`: the vector in an object of exactly this class.
    UnboxVector(ClassId),
    /// `(object, length or 0)`: the object, which nothing reaches by another name until a `KeepAlive` of this one. So
    /// what is stored through this name may stay in values until then.
    Borrow,
    /// `(object)`: freezes the object's final fields (JLS 17.5.1), and is lowered to a [`Fence::StoreStore`]. It reads
    /// and writes nothing, and does not make the object escape: escape analysis drops it with the allocation, and puts
    /// one after the stores that materialize an object.
    Publish,
    /// `(object)`: not null.
    MonitorEnter,
    /// `(object)`: the monitor that this frame took last. It never throws.
    MonitorExit,
    /// `(receiver)`: the link of the method that the receiver, which is not null, selects. It throws only for an
    /// interface that the receiver lacks.
    SelectMethod(Dispatch),
}

impl Op {
    pub const fn is_lowered(self) -> bool {
        !matches!(
            self,
            Self::CompareThreeWay(_)
                | Self::NullCheck
                | Self::ZeroCheck
                | Self::BoundsCheck
                | Self::CastCheck
                | Self::StoreCheck
                | Self::InitializeClass
                | Self::InstanceOf
                | Self::IsSubtype
                | Self::New(_)
                | Self::NewArray
                | Self::Box(_)
                | Self::BoxVector(_)
                | Self::UnboxVector(_)
                | Self::Borrow
                | Self::Publish
                | Self::MonitorEnter
                | Self::MonitorExit
                | Self::SelectMethod(_)
        )
    }

    pub const fn access(self) -> Option<Access> {
        match self {
            Self::Load(access)
            | Self::Store(access)
            | Self::CompareAndSet(access)
            | Self::CompareAndExchange(access)
            | Self::Exchange(access)
            | Self::FetchAdd(access)
            | Self::AddressOf(access)
            | Self::Prefetch(access)
            | Self::LoadMasked(access)
            | Self::StoreMasked(access)
            | Self::Gather(access)
            | Self::OffsetOf(access) => Some(access),
            _ => None,
        }
    }

    /// Whether the result depends on the operands alone, and nothing else happens.
    pub const fn is_pure(self) -> bool {
        match self {
            Self::Const(_) | Self::Unary(_) | Self::Binary(_) | Self::Compare(_) | Self::Select(_) => true,
            Self::Fma | Self::CompareThreeWay(_) | Self::InstanceOf | Self::IsSubtype | Self::Box(_) => true,
            Self::Vector(..) | Self::UnboxVector(_) => true,
            Self::SelectMethod(dispatch) => matches!(dispatch, Dispatch::Virtual { .. }),
            Self::Load(access) => matches!(access.location, Location::Immutable),
            _ => false,
        }
    }

    /// Whether the operation yields nothing, and need not run again on the same operands.
    pub const fn is_check(self) -> bool {
        use Op::*;
        matches!(self, NullCheck | ZeroCheck | BoundsCheck | CastCheck | StoreCheck | InitializeClass)
    }

    /// Whether the operation can throw, implicit null checks aside.
    pub const fn can_throw(self) -> bool {
        match self {
            Self::Call(_) | Self::CallIndirect | Self::EntryPoll => true,
            Self::New(_) | Self::NewArray | Self::BoxVector(_) | Self::MonitorEnter => true,
            Self::SelectMethod(dispatch) => matches!(dispatch, Dispatch::Interface { .. }),
            // If that fails, it unwinds the whole frame itself.
            Self::CallRuntime(RuntimeCall::Deoptimize) => false,
            Self::CallRuntime(call) => call.descriptor().throws,
            _ => self.is_check(),
        }
    }

    /// For a check, or the call that stands for its failure: the descriptor of the class that it throws.
    pub const fn exception(self) -> Option<&'static [u8]> {
        use RuntimeCall::*;
        Some(match self {
            Self::NullCheck | Self::CallRuntime(ThrowNullPointer) => b"Ljava/lang/NullPointerException;",
            Self::ZeroCheck | Self::CallRuntime(ThrowDivisionByZero) => b"Ljava/lang/ArithmeticException;",
            Self::BoundsCheck | Self::CallRuntime(ThrowArrayIndex) => b"Ljava/lang/ArrayIndexOutOfBoundsException;",
            Self::CastCheck | Self::CallRuntime(ThrowClassCast) => b"Ljava/lang/ClassCastException;",
            _ => return None,
        })
    }

    pub const fn needs_state(self) -> bool {
        match self {
            Self::Poll | Self::MonitorExit | Self::Line | Self::Box(_) => true,
            Self::CallRuntime(call) => call.descriptor().safepoint,
            _ => self.can_throw(),
        }
    }

    /// Whether the state must have values in code that can be invalidated, since the frame could go on from here after
    /// Java has run. An allocation runs Java only to throw, and otherwise the invalidation waits for it.
    pub const fn needs_values(self, is_caught: bool) -> bool {
        match self {
            Self::Call(_) | Self::CallIndirect | Self::EntryPoll | Self::Poll => true,
            Self::InitializeClass | Self::MonitorEnter => true,
            Self::CallRuntime(_) if !self.never_returns() => self.needs_state(),
            _ => is_caught && self.can_throw(),
        }
    }

    /// Whether the operation is the last effect of an `invoke`, and yields its result. The interpreter then goes on
    /// after that instruction. At any other safepoint, the instruction has had no effect and is executed again.
    pub const fn completes_instruction(self) -> bool {
        use RuntimeCall::*;
        matches!(
            self,
            Self::Call(_)
                | Self::CallIndirect
                | Self::CallRuntime(RegisterFinalizer | DigestInPieces | GhashInPieces | AesInPieces | ScanInPieces)
        )
    }

    /// Whether objects may have moved by the time the next node runs. Most checks reach a safepoint only if they fail.
    pub const fn passes_safepoint(self) -> bool {
        use Op::*;
        match self {
            NullCheck | ZeroCheck | BoundsCheck | CastCheck | SelectMethod(_) | Line => false,
            CaughtException => true,
            _ => self.needs_state(),
        }
    }

    pub const fn never_returns(self) -> bool {
        use RuntimeCall::*;
        matches!(
            self,
            Self::CallRuntime(
                Throw
                    | ThrowNullPointer
                    | ThrowDivisionByZero
                    | ThrowArrayIndex
                    | ThrowClassCast
                    | ThrowIncompatibleReceiver
                    | ThrowIllegalReceiver
                    | Deoptimize
            )
        )
    }
}
