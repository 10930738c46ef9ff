//! Memory operands.

use std::num::NonZeroU16;

use abi::{LocalKind, Order, ThreadLocal, object};

use super::{Type, named_enum};

named_enum! {
    /// How a value lies in memory. Narrow integers are extended to `int` when loaded.
    Storage {
        I8 = "i8",
        U8 = "u8",
        I16 = "i16",
        U16 = "u16",
        I32 = "i32",
        I64 = "i64",
        F32 = "f32",
        F64 = "f64",
        Ref = "ref",
        /// A vector needs no alignment, and only each of its lanes is read or written at once.
        V64 = "v64",
        V128 = "v128",
        V256 = "v256",
    }
}

impl Storage {
    pub const fn ty(self) -> Type {
        match self {
            Self::I8 | Self::U8 | Self::I16 | Self::U16 | Self::I32 => Type::Int,
            Self::I64 => Type::Long,
            Self::F32 => Type::Float,
            Self::F64 => Type::Double,
            Self::Ref => Type::Ref,
            Self::V64 => Type::V64,
            Self::V128 => Type::V128,
            Self::V256 => Type::V256,
        }
    }

    /// The logarithm of the size in bytes.
    pub const fn shift(self) -> u8 {
        match self {
            Self::I8 | Self::U8 => 0,
            Self::I16 | Self::U16 => 1,
            Self::I32 | Self::F32 | Self::Ref => 2,
            Self::I64 | Self::F64 | Self::V64 => 3,
            Self::V128 => 4,
            Self::V256 => 5,
        }
    }

    /// The vector of `1 << shift` bytes, or an integer if there is none so small.
    pub const fn of_bytes(shift: u8) -> Self {
        [Self::I8, Self::I16, Self::I32, Self::V64, Self::V128, Self::V256][shift as usize]
    }

    /// The storage of the type whose descriptor starts with `letter`. A `boolean` is `U8`.
    pub const fn of_descriptor(letter: u8) -> Self {
        match letter {
            b'Z' => Self::U8,
            b'B' => Self::I8,
            b'S' => Self::I16,
            b'C' => Self::U16,
            b'I' => Self::I32,
            b'J' => Self::I64,
            b'F' => Self::F32,
            b'D' => Self::F64,
            _ => Self::Ref,
        }
    }
}

named_enum! {
    /// What an address starts from.
    Base {
        /// `range + operand * 8`. The operand is a `ref`, or an `int` while the object has no header yet.
        Object = "object",
        /// `range + operand`. The operand is an `int`, taken as unsigned.
        Link = "link",
        /// The operand, a `long`. Another thread's locals are reached this way, from the address of that thread.
        Raw = "raw",
        /// The current thread. There is no operand.
        Thread = "thread",
    }
}

named_enum! {
    /// The alias class of an access: which other accesses it may overlap.
    Location {
        /// Overlaps only the fields that share a byte's offset with it.
        Field = "field",
        /// A field that no callee changes once the object is constructed.
        Final = "final",
        /// Overlaps only array elements of the same storage.
        Element = "element",
        /// Part of the newest object, with no safepoint since its allocation. Its barrier is that of
        /// `abi::barrier::Store::Initializing`.
        New = "new",
        /// Never changes while it can be read.
        Immutable = "immutable",
        /// The VM's own state, or a field that changes behind this thread's back. It is never remembered, and overlaps
        /// no other field or element.
        Internal = "internal",
        /// As `Internal`, for the load of a referent that is only compared, and so must not keep its object alive.
        Peek = "peek",
        /// Any bytes of an array of primitives, or of native memory. Overlaps no field.
        Bytes = "bytes",
        /// May overlap anything.
        Any = "any",
    }
}

/// The memory at `base + (index << shift) + offset`.
///
/// A node's operands are the base (unless it is [`Base::Thread`]), the index (if there is a shift), and then the
/// operation's own. An index is a `long`, or an `int` taken as unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub storage: Storage,
    pub base: Base,
    /// At most 3.
    pub shift: Option<u8>,
    pub offset: i32,
    pub location: Location,
    pub order: Order,
    /// For a field: a hash of the class that declares it, if that is known. Fields of different owners never overlap.
    /// The text form leaves it out.
    pub owner: Option<NonZeroU16>,
}

impl Access {
    pub const fn new(storage: Storage, base: Base, offset: u32, location: Location) -> Self {
        Self { storage, base, shift: None, offset: offset as i32, location, order: Order::Plain, owner: None }
    }

    pub const fn indexed(self, shift: u8) -> Self {
        Self { shift: Some(shift), ..self }
    }

    pub const fn at(self, location: Location) -> Self {
        Self { location, ..self }
    }

    pub const fn ordered(self, order: Order) -> Self {
        Self { order, ..self }
    }

    pub const fn without_owner(self) -> Self {
        Self { owner: None, ..self }
    }

    /// Whether a load gives what this thread last read or wrote, unless an operation that may write it came between.
    /// Only such a load may be reused or hoisted.
    pub const fn is_remembered(self) -> bool {
        matches!(self.order, Order::Plain)
            && matches!(self.location, Location::Field | Location::Final | Location::Element)
    }

    /// Elements overlap only if they have the same storage, and `baload` reads a `boolean` as a `byte`. So does this.
    pub const fn element(storage: Storage) -> Self {
        let storage = if matches!(storage, Storage::U8) { Storage::I8 } else { storage };
        let base = object::array_base(storage.shift() as u32);
        Self::new(storage, Base::Object, base, Location::Element).indexed(storage.shift())
    }

    /// A thread-local of the current thread.
    pub const fn thread_local(local: ThreadLocal) -> Self {
        let storage = match local.kind() {
            LocalKind::Int => Storage::I32,
            LocalKind::Reference => Storage::Ref,
            LocalKind::Word | LocalKind::Words(_) => Storage::I64,
        };
        Self::new(storage, Base::Thread, local.offset(), Location::Internal)
    }

    /// A thread-local of the thread whose address is the operand.
    pub const fn thread_local_of(local: ThreadLocal) -> Self {
        Self { base: Base::Raw, ..Self::thread_local(local) }
    }

    /// Whether two accesses with the same base and index have a byte in common.
    pub const fn overlaps(self, other: Self) -> bool {
        let distance = self.offset as i64 - other.offset as i64;
        distance < 1 << other.storage.shift() && -distance < 1 << self.storage.shift()
    }

    /// How many of a node's operands form the address.
    pub const fn operands(self) -> usize {
        !matches!(self.base, Base::Thread) as usize + self.shift.is_some() as usize
    }
}
