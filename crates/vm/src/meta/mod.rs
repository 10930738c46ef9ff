//! Metadata: `#[repr(C)]` data in the reserved range, linked by offsets, so that an image can be mapped and used as is.
//!
//! No type here has implicit padding, since its bytes go into images and those must be reproducible.

mod arena;
mod class;
mod code;
mod link;
mod loader;
mod member;
mod pool;
mod root;
mod space;
mod symbol;
mod table;
mod trace;
mod world;

pub use arena::{Arena, Freed};
pub(crate) use arena::{owners, with_room};
pub use class::{Class, ClassFlags, ClassInfo, ClassState, InnerClass, RecordComponent, Supertype};
pub use code::{CompiledMethod, Scope, Site};
pub use link::{Array, Block, Link, LinkCell, Links, List, Metadata, Visitor};
pub(crate) use link::{links, metadata, offset_of, plain};
pub use loader::{Edge, Loader, LoaderKind, Module, Package, PreparedClass, PreparedLoader};
pub use member::{
    Annotations, Dispatch, Field, FieldFlags, Handler, Line, LocalVariable, Method, MethodFlags, MethodInfo, Parameter,
};
pub(crate) use pool::tag;
pub use pool::{Bootstrap, Constant, MemberRef, PoolEntry, Resolved, Use};
pub use root::Root;
pub(crate) use root::root_slots;
pub use space::MetadataSpace;
pub use symbol::{Symbol, TemporarySymbol};
pub(crate) use symbol::{counted_bytes, free_unused_symbols, hash_bytes};
pub use table::{Entry, Table, lock_tables};
pub use trace::trace_searches;
pub use world::{InternedString, Known, World, world};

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
