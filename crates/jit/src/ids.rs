//! The compiler's ids for metadata are the offsets that links hold.
#![expect(unsafe_code, reason = "turns an id back into the link that it was made from")]

use compiler::vm::{ClassId, FieldId, MethodId};
use vm::{Class, Field, Link, Method};

/// Metadata that the compiler knows by an id.
pub trait Identified {
    type Id;

    fn id(self) -> Self::Id;
}

/// An id that this VM gave to the compiler.
pub trait Linked {
    type Target;

    fn link(self) -> Link<Self::Target>;
}

macro_rules! ids {
    ($($id:ident: $target:ty),*) => {$(
        impl Identified for Link<$target> {
            type Id = $id;

            #[inline]
            fn id(self) -> $id {
                $id(self.offset())
            }
        }

        impl Linked for $id {
            type Target = $target;

            #[inline]
            fn link(self) -> Link<$target> {
                // SAFETY: the compiler makes no ids of its own, so this one came from `id`.
                unsafe { Link::from_offset(self.0) }.expect("an id is never zero")
            }
        }
    )*};
}

ids!(ClassId: Class, MethodId: Method, FieldId: Field);
