//! Tells Truffle how objects are laid out.

use vm::{Class, Env, Handle, Kind, Link, Result};

pub(crate) fn field_offset(env: &mut Env, class: Link<Class>, name: Handle) -> Result<i64> {
    let name = env.string(name);
    class
        .field_named(&name)
        .map(|field| field.offset.into())
        .ok_or_else(|| env.throw("java/lang/NoSuchFieldError", name))
}

pub(crate) fn reference<'s>(env: &mut Env<'s>, object: Handle, offset: i64) -> Option<Handle<'s>> {
    let field =
        object.class().fields.iter().copied().find(|field| i64::from(field.offset) == offset && !field.is_static())?;
    env.field(Some(object), field).object()
}

pub(crate) fn instance_size(_: &mut Env, class: Link<Class>) -> i32 {
    class.shape.instance_size as i32
}

/// Those of the instance fields that the class itself declares.
pub(crate) fn field_offsets<'s>(env: &mut Env<'s>, class: Link<Class>, with_primitives: bool) -> Result<Handle<'s>> {
    let fields =
        class.fields.iter().filter(|field| !field.is_static() && (with_primitives || field.kind == Kind::Reference));
    env.new_primitive_array(&fields.map(|field| field.offset as i32).collect::<Vec<_>>())
}
