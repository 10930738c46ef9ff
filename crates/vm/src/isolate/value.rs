//! Java values as Rust passes them to calls.

use crate::{Env, Handle, Kind};

/// `boolean`, `byte`, `char` and `short` travel as `Int`.
#[derive(Clone, Copy, Debug)]
pub enum Value<'s> {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Object(Option<Handle<'s>>),
}

macro_rules! value_from {
    ($($type:ty => $variant:ident),*) => {
        $(impl<'s> From<$type> for Value<'s> {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        })*
    };
}

value_from!(bool => Int, i8 => Int, i16 => Int, u16 => Int, i32 => Int, i64 => Long, f32 => Float, f64 => Double);
value_from!(Handle<'s> => Object, Option<Handle<'s>> => Object);

impl<'s> Value<'s> {
    pub const NULL: Self = Self::Object(None);

    /// The value as a register carries it. For an object, that goes stale at the next safepoint.
    #[inline]
    pub fn bits(self) -> u64 {
        match self {
            Self::Void => 0,
            Self::Int(value) => u64::from(value as u32),
            Self::Long(value) => value as u64,
            Self::Float(value) => value.to_bits().into(),
            Self::Double(value) => value.to_bits(),
            Self::Object(object) => Handle::bits(object).into(),
        }
    }

    #[inline]
    pub fn from_bits(env: &Env<'s>, kind: Kind, bits: u64) -> Self {
        match kind {
            Kind::Void => Self::Void,
            Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short | Kind::Int => Self::Int(bits as i32),
            Kind::Long => Self::Long(bits as i64),
            Kind::Float => Self::Float(f32::from_bits(bits as u32)),
            Kind::Double => Self::Double(f64::from_bits(bits)),
            Kind::Reference => Self::Object(env.nullable(bits as u32)),
        }
    }

    pub fn int(self) -> i32 {
        let Self::Int(value) = self else { panic!("{self:?} is not an int") };
        value
    }

    pub fn long(self) -> i64 {
        let Self::Long(value) = self else { panic!("{self:?} is not a long") };
        value
    }

    pub fn object(self) -> Option<Handle<'s>> {
        let Self::Object(object) = self else { panic!("{self:?} is not a reference") };
        object
    }
}
