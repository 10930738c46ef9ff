//! Boxes and unboxes primitive values.

use crate::bindings::{Member, boolean_box, byte_box, char_box, double_box, float_box, int_box, long_box, short_box};
use crate::{Env, Handle, Kind, Result, Value};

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

impl<'s> Env<'s> {
    /// A new box for a value of a primitive `kind`. A reference is returned as it is, and `void` as null.
    pub fn boxed(&mut self, kind: Kind, value: Value<'s>) -> Result<Option<Handle<'s>>> {
        let Some(&(_, member)) = BOXES.iter().find(|(boxed, _)| *boxed == kind) else {
            return Ok(if let Value::Object(object) = value { object } else { None });
        };
        let class = member.class().load(self)?;
        let object = self.new_instance(class)?;
        self.set_field(Some(object), member.field(), value);
        Ok(Some(object))
    }

    /// The kind and value in a box, or `None` for any other object.
    pub fn unboxed(&self, object: Handle) -> Option<(Kind, Value<'s>)> {
        let class = object.class();
        let &(kind, member) = BOXES.iter().find(|(_, member)| member.class().is(class))?;
        Some((kind, self.field(Some(object), member.field())))
    }
}
