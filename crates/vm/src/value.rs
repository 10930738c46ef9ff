//! Java values as Rust passes them to calls, and their boxes.

use crate::bindings::{Member, boolean_box, byte_box, char_box, double_box, float_box, int_box, long_box, short_box};
use crate::{Env, Handle, Kind, Result};

/// `boolean`, `byte`, `char` and `short` travel as `Int`.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Object(Option<Handle>),
}

macro_rules! value_from {
    ($($type:ty => $variant:ident),*) => {
        $(impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        })*
    };
}

value_from!(bool => Int, i8 => Int, i16 => Int, u16 => Int, i32 => Int, i64 => Long, f32 => Float, f64 => Double);
value_from!(Handle => Object, Option<Handle> => Object);

impl Value {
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
    pub fn from_bits(env: &Env, kind: Kind, bits: u64) -> Self {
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

    pub fn object(self) -> Option<Handle> {
        let Self::Object(object) = self else { panic!("{self:?} is not a reference") };
        object
    }
}

/// The field in which each box keeps its value.
const BOXES: [(Kind, Member); 8] = [
    (Kind::Boolean, boolean_box::VALUE.member()),
    (Kind::Byte, byte_box::VALUE.member()),
    (Kind::Char, char_box::VALUE.member()),
    (Kind::Short, short_box::VALUE.member()),
    (Kind::Int, int_box::VALUE.member()),
    (Kind::Long, long_box::VALUE.member()),
    (Kind::Float, float_box::VALUE.member()),
    (Kind::Double, double_box::VALUE.member()),
];

impl Env {
    /// A new box for a value of a primitive `kind`. A reference is returned as it is, and `void` as null.
    pub fn boxed(&mut self, kind: Kind, value: Value) -> Result<Option<Handle>> {
        let Some(&(_, member)) = BOXES.iter().find(|(boxed, _)| *boxed == kind) else {
            return Ok(if let Value::Object(object) = value { object } else { None });
        };
        let class = member.class().load(self)?;
        let object = self.new_instance(class)?;
        self.set_field(Some(object), member.field(), value);
        Ok(Some(object))
    }

    /// The kind and value in a box, or `None` for any other object.
    pub fn unboxed(&self, object: Handle) -> Option<(Kind, Value)> {
        let class = object.class();
        let &(kind, member) = BOXES.iter().find(|(_, member)| member.class().is(class))?;
        Some((kind, self.field(Some(object), member.field())))
    }
}
