//! The natives of `java.lang.reflect` and `jdk.internal.reflect`.

mod accessor;
pub(crate) mod annotations;
mod array;
mod constant_pool;
mod member;
mod reflection;

pub use member::{field_of, method_of, new_constructor, new_field, new_method};
pub(crate) use member::{is_trusted_final, new_record_component, optional_string, visible_fields};
use vm::{Class, Env, Handle, Kind, Known, Link, Result, Value};

pub(crate) const NATIVES: &[vm::Natives] = &[
    accessor::CONSTRUCTOR,
    accessor::METHOD,
    array::NATIVES,
    constant_pool::NATIVES,
    member::EXECUTABLE,
    member::FIELD,
    reflection::OBJECT_STREAM_CLASS,
    reflection::REFLECTION,
];

/// An array of `component` with an element made from each of `items`.
pub fn new_array_of<'s, T>(
    env: &mut Env<'s>,
    component: Link<Class>,
    items: &[T],
    mut make: impl for<'i> FnMut(&mut Env<'i>, &T) -> Result<Handle<'i>>,
) -> Result<Handle<'s>> {
    let class = env.array_class(component)?;
    let array = env.new_array(class, items.len())?;
    for (index, item) in items.iter().enumerate() {
        env.scope(|env| make(env, item).map(|element| env.set_element(array, index, element)))?;
    }
    Ok(array)
}

/// A `Class[]`.
pub(crate) fn new_class_array<'s>(env: &mut Env<'s>, classes: &[Link<Class>]) -> Result<Handle<'s>> {
    new_array_of(env, Known::Class.class(), classes, |env, &class| Ok(env.mirror(class)))
}

/// Allocates an instance for reflection, which reports a class that can have none with a checked exception.
pub(crate) fn instantiate<'s>(env: &mut Env<'s>, class: Link<Class>) -> Result<Handle<'s>> {
    if class.is_abstract() || class.is_interface() || class.is_array() || class.is_primitive() {
        return Err(env.throw("java/lang/InstantiationException", class));
    }
    if class == Known::Class.class() {
        return Err(env.throw("java/lang/IllegalAccessException", class));
    }
    env.new_instance(class)
}

/// The identity or widening primitive conversion (JLS 5.1.2) of `value` from `from` to `to`, if there is one.
fn widen<'s>(from: Kind, value: Value<'s>, to: Kind) -> Option<Value<'s>> {
    use Kind::{Byte, Char, Double, Float, Int, Long, Short};
    Some(match (from, value, to) {
        _ if from == to => value,
        (Byte, _, Short) | (Byte | Short | Char, _, Int) => value,
        (Byte | Short | Char | Int, Value::Int(value), Long) => i64::from(value).into(),
        (Byte | Short | Char | Int, Value::Int(value), Float) => (value as f32).into(),
        (Byte | Short | Char | Int, Value::Int(value), Double) => f64::from(value).into(),
        (_, Value::Long(value), Float) => (value as f32).into(),
        (_, Value::Long(value), Double) => (value as f64).into(),
        (_, Value::Float(value), Double) => f64::from(value).into(),
        _ => return None,
    })
}
