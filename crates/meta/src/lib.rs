//! Class metadata: `#[repr(C)]` data in the reserved range, linked by offsets, so that an image can be mapped and used
//! as it is. This crate knows no thread and runs no Java: `vm` makes the classes, and decides when arenas are freed.
//!
//! Start at `link.rs`, then `class.rs`. `arena.rs` allocates, and `space.rs` holds an isolate's share of the state.
//!
//! - No type has implicit padding, since its bytes go into images and those must be reproducible.
//! - Each type lists its links (`Links`), which is how an image's writer finds and copies it.
//! - Metadata holds objects only in `Root` slots, which register with the collector when they hold something that can
//!   move. So no collection reads an image's metadata.
//! - A reference into metadata borrows a link or a `KeepsLoaded`, so none outlives its stack frame by accident. A link
//!   itself keeps nothing loaded.
//! - Redefinition changes no method and no table. It adds a `Version`, and leads the entries of the changed methods
//!   there. So a frame, a compilation or a resolution that is under way never sees its bytecode or constants change.
//! - An arena cannot fail. So whatever lets a program make any amount of metadata calls `vm::metaspace::reserve` first,
//!   which unloads classes or throws.
//! - A custom loader or a weak hidden class has its own arena, which a full collection frees once the loader or class
//!   is unreachable. Its memory is used again. So a link into another arena needs `Arena::retain`, and a Rust table of
//!   links is a `vm::LinkTable`. A symbol that only such arenas use is counted, and freed with the last.
//!
//! This crate is internal to goblet: its API changes without notice.

mod arena;
mod class;
mod code;
mod link;
mod loader;
mod member;
mod pool;
mod room;
mod root;
mod space;
mod symbol;
mod symbol_index;
mod table;
mod trace;

pub use arena::{Arena, Freed};
pub use arena::{owners, with_room};
pub use class::{Class, ClassFlags, ClassInfo, ClassState, InnerClass, RecordComponent, Supertype, Version};
pub use code::{CompiledMethod, Scope, Snapshots, StackMap};
pub use link::offset_of;
pub use link::{Array, Block, Building, KeepsLoaded, Link, LinkCell, Links, List, Metadata, Visitor};
pub use loader::{Edge, Loader, LoaderKind, Module, Package, PreparedClass, PreparedLoader};
pub use member::{
    Annotations, Dispatch, Field, FieldFlags, Handler, Line, LocalVariable, Method, MethodFlags, MethodInfo, Parameter,
};
pub use pool::tag;
pub use pool::{Bootstrap, Constant, MemberRef, PoolEntry, Resolved, Use};
pub use room::{Occupancy, Room};
pub use root::root_slots;
pub use root::{Root, RootSlots};
pub use space::{Globals, MetadataSpace, globals};
pub use symbol::{Symbol, TemporarySymbol};
pub use symbol::{all_symbols, counted_bytes, free_unused_symbols, hash_bytes, symbol_table_growth};
pub use symbol_index::SymbolIndex;
pub use table::{Entry, Table, lock_tables};
pub use trace::note;
pub use trace::trace_searches;

/// Declares a set of one-bit flags.
macro_rules! flags {
    ($(#[$doc:meta])* $name:ident: $repr:ty { $($(#[$flag_doc:meta])* $flag:ident = $bit:expr;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name(pub $repr);

        impl $name {
            $($(#[$flag_doc])* pub const $flag: Self = Self(1 << $bit);)*

            /// Whether any of `other` is set.
            pub fn has(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl std::ops::BitOrAssign for $name {
            fn bitor_assign(&mut self, other: Self) {
                self.0 |= other.0;
            }
        }
    };
}
use flags;
