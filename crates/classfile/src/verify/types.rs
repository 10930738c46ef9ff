//! Verification types (JVMS 4.10.1.2).

use crate::{Bci, Kind, descriptor};

/// What one slot holds. A `long` or a `double` is followed by an `UpperHalf`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type<'a> {
    /// Anything, so nothing usable.
    Top,
    Int,
    Float,
    Long,
    Double,
    UpperHalf,
    Null,
    /// The receiver of a constructor that has not yet called another.
    UninitializedThis,
    /// The result of the `new` at this index, before its constructor.
    Uninitialized(Bci),
    Reference(Named<'a>),
    /// In type inference, one of the classes in the verifier's set with this number.
    OneOf(u32),
    /// In type inference, what a `jsr` pushed.
    ReturnAddress(Bci),
}

impl<'a> Type<'a> {
    /// The type on the stack of a value of this kind. A reference is an `Object`.
    pub(super) fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short | Kind::Int => Type::Int,
            Kind::Float => Type::Float,
            Kind::Long => Type::Long,
            Kind::Double => Type::Double,
            Kind::Reference => Type::Reference(Named::OBJECT),
            Kind::Void => Type::Top,
        }
    }

    pub(super) fn of_descriptor(field: &'a [u8]) -> Self {
        descriptor::class_name(field).map_or(Type::of_kind(Kind::of(field)), Type::of_class)
    }

    pub(super) fn of_class(name: &'a [u8]) -> Self {
        Type::Reference(Named::new(name))
    }

    pub(super) fn is_wide(self) -> bool {
        matches!(self, Type::Long | Type::Double)
    }

    /// The type with its upper half, if it has one.
    pub(super) fn slots(self) -> impl Iterator<Item = Self> {
        [self, Type::UpperHalf].into_iter().take(1 + usize::from(self.is_wide()))
    }

    /// Whether it is null or a constructed object.
    pub(super) fn is_object(self) -> bool {
        matches!(self, Type::Null | Type::Reference(_) | Type::OneOf(_))
    }

    pub(super) fn is_reference(self) -> bool {
        self.is_object() || matches!(self, Type::UninitializedThis | Type::Uninitialized(_))
    }
}

/// A class, interface or array type. It is kept in pieces so that no name is ever built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Named<'a> {
    pub(super) dimensions: u16,
    /// The kind of the innermost element, or of the type itself.
    pub(super) kind: Kind,
    /// The internal name of the same, or empty if it is primitive.
    pub(super) class: &'a [u8],
}

impl<'a> Named<'a> {
    pub(super) const OBJECT: Self = Named::class(b"java/lang/Object");
    pub(super) const THROWABLE: Self = Named::class(b"java/lang/Throwable");

    const fn class(class: &'a [u8]) -> Self {
        Named { dimensions: 0, kind: Kind::Reference, class }
    }

    /// From the name in a `Class` constant.
    pub(super) fn new(name: &'a [u8]) -> Self {
        match descriptor::dimensions(name) {
            0 => Named::class(name),
            dimensions => {
                let element = &name[dimensions..];
                let class = descriptor::class_name(element).unwrap_or_default();
                Named { dimensions: dimensions as u16, kind: Kind::of(element), class }
            }
        }
    }

    pub(super) fn primitive_array(kind: Kind) -> Self {
        Named { dimensions: 1, kind, class: b"" }
    }

    pub(super) fn is_array(self) -> bool {
        self.dimensions > 0
    }

    pub(super) fn array(self) -> Self {
        Named { dimensions: self.dimensions + 1, ..self }
    }

    /// The kind of the components, or `Void` if this is no array.
    pub(super) fn component_kind(self) -> Kind {
        match self.dimensions {
            0 => Kind::Void,
            1 => self.kind,
            _ => Kind::Reference,
        }
    }

    /// The type of the components, if this is an array of references.
    pub(super) fn component(self) -> Option<Self> {
        (self.component_kind() == Kind::Reference).then(|| Named { dimensions: self.dimensions - 1, ..self })
    }
}
