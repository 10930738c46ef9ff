//! What is known of a value beyond its type.

use super::{Constant, Type};
use crate::vm::ClassId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stamp {
    #[default]
    Any,
    Integer(Range),
    Reference(Reference),
}

/// Inclusive signed bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: i64,
    pub max: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reference {
    /// The value is null or an instance of this class.
    pub class: Option<ClassId>,
    /// ... and of no subclass.
    pub exact: bool,
    pub non_null: bool,
    pub always_null: bool,
}

impl Range {
    pub const fn new(min: i64, max: i64) -> Self {
        Self { min, max }
    }

    pub const fn full(ty: Type) -> Self {
        if ty.is_wide() { Self::new(i64::MIN, i64::MAX) } else { Self::new(i32::MIN as i64, i32::MAX as i64) }
    }

    pub const fn contains(self, value: i64) -> bool {
        self.min <= value && value <= self.max
    }

    pub const fn is_within(self, other: Self) -> bool {
        other.min <= self.min && self.max <= other.max
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    pub fn intersection(self, other: Self) -> Option<Self> {
        Some(Self::new(self.min.max(other.min), self.max.min(other.max))).filter(|range| range.min <= range.max)
    }
}

impl Stamp {
    pub const BOOLEAN: Self = Self::between(0, 1);
    pub const NON_NULL: Self =
        Self::Reference(Reference { class: None, exact: false, non_null: true, always_null: false });
    pub const NULL: Self = Self::Reference(Reference { class: None, exact: false, non_null: false, always_null: true });

    pub const fn between(min: i64, max: i64) -> Self {
        Self::Integer(Range::new(min, max))
    }

    /// An object of exactly this class.
    pub const fn exactly(class: ClassId) -> Self {
        Self::Reference(Reference { class: Some(class), exact: true, non_null: true, always_null: false })
    }

    pub(super) const fn of_constant(constant: Constant) -> Self {
        match constant {
            Constant::Int(value) => Self::between(value as i64, value as i64),
            Constant::Long(value) => Self::between(value, value),
            Constant::Null => Self::NULL,
            Constant::Object(_) | Constant::Virtual(_) => Self::NON_NULL,
            _ => Self::Any,
        }
    }

    /// The bounds of an integer of type `ty`.
    pub const fn range(self, ty: Type) -> Range {
        match self {
            Self::Integer(range) => range,
            _ => Range::full(ty),
        }
    }

    pub fn reference(self) -> Reference {
        match self {
            Self::Reference(reference) => reference,
            _ => Reference::default(),
        }
    }
}
