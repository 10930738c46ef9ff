//! Declared methods. What calls them is in `call.rs`, above class loading.

use super::Member;
use crate::meta::note;
use crate::{Link, Method, world};

macro_rules! method_types {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name(Member);

        impl $name {
            pub(super) const fn new(member: Member) -> Self {
                Self(member)
            }

            pub const fn member(self) -> Member {
                self.0
            }

            /// Its class is loaded.
            pub fn link(self) -> Link<Method> {
                note(world().bindings.method(self.0).unwrap_or_else(|| self.0.unbound()))
            }
        }
    )*};
}

method_types! {
    /// An instance method.
    JavaMethod
    StaticMethod
    Constructor
}
