//! The one place that names the members of the JDK which Rust uses.
//!
//! `classes.rs` declares them by Java class, each with its descriptor, as typed constants such as [`thread::HOLDER`].
//! To use another member, add its line there.
//!
//! - A constant holds only the number of a slot in `World`. The slots of a class are filled when the boot or platform
//!   loader defines it (`slots.rs`). So they belong to one VM, an image carries them, start-up searches for no name,
//!   and no class is loaded for its bindings.
//! - [`check`] compares the declarations with the class files of a JDK before it boots. Code that uses a binding can
//!   therefore count on the member and its type.
//! - An exception with a public constructor is thrown by its name, and needs no declaration. Neither does a native:
//!   one that the JDK lacks is never bound, and updates of a JDK do add and remove them.
//! - An injected field is one that the VM adds to the class. Java cannot see it.

mod check;
mod classes;
mod fields;
mod members;
mod methods;
mod slots;

pub use check::{ClassBytes, Mismatch, check};
pub use classes::*;
pub use fields::{FieldType, JavaField, LinkField, Object, StaticField, metadata_link};
pub use members::{JavaClass, Member};
pub use methods::{Constructor, JavaMethod, StaticMethod};
pub(crate) use slots::{Slots, bind};

use crate::{Kind, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum MemberKind {
    Field,
    Injected,
    StaticField,
    Constructor,
    Method,
    StaticMethod,
}

impl MemberKind {
    fn is_static(self) -> bool {
        matches!(self, Self::StaticField | Self::StaticMethod)
    }
}

struct MemberDeclaration {
    kind: MemberKind,
    name: &'static str,
    descriptor: &'static str,
}

struct ClassDeclaration {
    name: &'static str,
    members: &'static [MemberDeclaration],
}

/// The name and kind of each field that the VM adds to a class of the boot loader.
pub(crate) fn injected_fields(class: Symbol) -> impl Iterator<Item = (&'static str, Kind)> {
    let members = JavaClass::named(class).map_or(&[][..], |class| class.declaration().members);
    let injected = members.iter().filter(|member| member.kind == MemberKind::Injected);
    injected.map(|member| (member.name, Kind::of(member.descriptor.as_bytes())))
}

/// The Rust type that stands for a field descriptor.
#[rustfmt::skip]
macro_rules! java_type {
    ("Z") => { bool };
    ("B") => { i8 };
    ("C") => { u16 };
    ("S") => { i16 };
    ("I") => { i32 };
    ("J") => { i64 };
    ($reference:literal) => { Object };
}

/// For each keyword of a declaration: its kind, and the type of its constant.
#[rustfmt::skip]
macro_rules! member {
    (kind field) => { MemberKind::Field };
    (kind injected) => { MemberKind::Injected };
    (kind static_field) => { MemberKind::StaticField };
    (kind constructor) => { MemberKind::Constructor };
    (kind method) => { MemberKind::Method };
    (kind static_method) => { MemberKind::StaticMethod };
    (type field $descriptor:tt) => { JavaField<java_type!($descriptor)> };
    (type injected $descriptor:tt) => { JavaField<java_type!($descriptor)> };
    (type injected $descriptor:tt $target:ty) => { LinkField<$target> };
    (type static_field $descriptor:tt) => { StaticField<java_type!($descriptor)> };
    (type constructor $descriptor:tt) => { Constructor };
    (type method $descriptor:tt) => { JavaMethod };
    (type static_method $descriptor:tt) => { StaticMethod };
}

/// Makes a module of constants for each class, and the table `CLASSES` of their declarations.
macro_rules! declare {
    ($($module:ident = $class:literal {
        $($(#[$doc:meta])* $kind:ident $constant:ident = $name:literal $descriptor:tt $(-> $target:ty)?;)*
    })*) => {
        pub(super) const CLASSES: &[ClassDeclaration] = &[$(ClassDeclaration {
            name: $class,
            members: &[$(MemberDeclaration { kind: member!(kind $kind), name: $name, descriptor: $descriptor }),*],
        }),*];

        #[expect(non_camel_case_types, reason = "numbers the modules")]
        enum ClassNumber { $($module),* }

        $(#[doc = concat!("`", $class, "`.")]
        pub mod $module {
            use super::*;

            #[allow(non_camel_case_types, dead_code, clippy::upper_case_acronyms, reason = "numbers the constants, if any")]
            enum MemberNumber { $($constant),* }

            pub const CLASS: JavaClass = JavaClass::new(ClassNumber::$module as u16);
            $($(#[$doc])* pub const $constant: member!(type $kind $descriptor $($target)?) =
                <member!(type $kind $descriptor $($target)?)>::new(CLASS.member(MemberNumber::$constant as u16));)*
        })*
    };
}

use {declare, java_type, member};
