//! Memory orders, as `java.lang.invoke.VarHandle` defines them.
//!
//! The compiler's IR and the portable assembler state the order that each access needs, and never rely on a processor
//! to give more. Each instruction set decides what an order costs.

/// How an access is ordered against the others of its thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// It may be moved, merged with another or removed, as far as its own thread cannot tell.
    Plain,
    /// It stays in order with the other accesses to the same variable, and sees another thread's store in the end.
    Opaque,
    /// For a load: no later access moves before it.
    Acquire,
    /// For a store: no earlier access moves after it.
    Release,
    /// A load acquires, a store releases, and all threads agree on one order of the volatile accesses.
    Volatile,
}

impl Order {
    pub const ALL: [Self; 5] = [Self::Plain, Self::Opaque, Self::Acquire, Self::Release, Self::Volatile];

    pub const fn name(self) -> &'static str {
        ["plain", "opaque", "acquire", "release", "volatile"][self as usize]
    }

    pub const fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::Volatile)
    }

    pub const fn releases(self) -> bool {
        matches!(self, Self::Release | Self::Volatile)
    }
}

/// Which accesses may not cross a point in the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fence {
    /// Earlier loads come before all later accesses.
    Acquire,
    /// All earlier accesses come before later stores.
    Release,
    /// Earlier stores come before later stores. It publishes an object: a thread that finds a reference to the object,
    /// even through a data race, sees its header and its final fields.
    StoreStore,
    /// All earlier accesses come before all later ones.
    Full,
}

impl Fence {
    pub const ALL: [Self; 4] = [Self::Acquire, Self::Release, Self::StoreStore, Self::Full];

    pub const fn name(self) -> &'static str {
        ["acquire", "release", "store_store", "full"][self as usize]
    }
}
