//! The collector's barriers: what must happen around each load and store of a reference in an object.
//!
//! [`load`] and [`store`] are the only definition. They are written against [`Mutator`], which has three
//! implementations: `heap` performs the steps for Rust code, the interpreter assembles them, and the compiler builds
//! them as IR while it lowers an access. A barrier that needs a new kind of step adds that to the trait, and the three
//! then fail to compile until they have it.
//!
//! - No safepoint comes between an access and its barrier, and a barrier reaches none.
//! - The collector cleans cards while the program runs, so no thread may see a mark before the store that it is for.
//! - Stacks, thread-locals, metadata and handles are roots, not slots of objects, so stores to them have no barrier.
//! - Only the collector, and code that walks a stopped heap, reads a slot directly.

use crate::range::BARRIER_TABLE;

/// A table with a byte for each `1 << shift` bytes of the range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Table {
    /// Its offset in the range.
    pub start: u32,
    /// At least `object::REF_SHIFT`.
    pub shift: u32,
}

/// Says which slots the collector must look at again, both to move what they point at and to mark it.
pub const CARDS: Table = Table { start: BARRIER_TABLE, shift: 9 };
pub const DIRTY_CARD: u8 = 254;

/// The bytes at the start of a new object that can always be written with [`Store::Initializing`].
pub const INITIALIZING_PREFIX: u32 = 512;

/// Code that changes the heap, or that generates such code.
pub trait Mutator {
    /// A field or element of reference type, or a run of them.
    type Slot: Copy;
    /// A reference, or where the generated code has one.
    type Reference: Copy;

    /// Sets each byte of `table` that covers the slot. A collector that runs meanwhile must see the store to the slot
    /// no later than that.
    fn mark(&mut self, slot: Self::Slot, table: Table, value: u8);
}

/// What is known of a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Store {
    /// It is to the thread's newest object, with no safepoint since the allocation, and the object is young or the slot
    /// is in its [`INITIALIZING_PREFIX`]. The allocator does for that prefix what an old object's stores would need.
    Initializing,
    /// It stores null.
    Null,
    Any,
}

/// What a load reads, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Load {
    /// A slot that keeps its object alive.
    Strong,
    /// A slot that may not: the referent of a `java.lang.ref.Reference`, a weak root, or a field that may be a
    /// referent. The program can go on to make the object strongly reachable.
    Weak,
    /// Any slot, whose object is only compared or looked at, and is not kept.
    Peek,
}

/// Surrounds `write`, which stores to the slot or tries to, with the write barrier.
#[inline(always)]
pub fn store<M: Mutator, T>(mutator: &mut M, slot: M::Slot, store: Store, write: impl FnOnce(&mut M) -> T) -> T {
    let result = write(mutator);
    if store == Store::Any {
        mutator.mark(slot, CARDS, DIRTY_CARD);
    }
    result
}

/// Surrounds `read`, which gives the reference in a slot, with the read barrier. The collector needs none: it moves
/// objects only in pauses, and a marking ends with a scan of the roots.
#[inline(always)]
pub fn load<M: Mutator>(mutator: &mut M, load: Load, read: impl FnOnce(&mut M) -> M::Reference) -> M::Reference {
    match load {
        Load::Strong | Load::Weak | Load::Peek => read(mutator),
    }
}
