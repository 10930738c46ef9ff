//! Objects in general, their monitors, and direct buffers.

use vm::bindings::{buffer, direct_byte_buffer};
use vm::{Env, Handle, Result, monitor};

use super::{Interface, Reference, Word, enter, enter_object, status};

pub(super) extern "C" fn allocate(_: Interface, class: Reference) -> Reference {
    enter_object(|env| class.class(env).and_then(|class| crate::reflect::instantiate(env, class)))
}

pub(super) extern "C" fn class_of(_: Interface, object: Reference) -> Reference {
    enter_object(|env| object.require(env).map(|object| env.mirror(object.class())))
}

/// Null can be cast to any class.
pub(super) extern "C" fn is_instance(_: Interface, object: Reference, class: Reference) -> u8 {
    enter(|env| class.class(env).map(|class| object.get(env).is_none_or(|object| object.is_instance_of(class))))
}

pub(super) extern "C" fn is_same(_: Interface, first: Reference, second: Reference) -> u8 {
    enter(|env| Ok(first.get(env) == second.get(env)))
}

fn is_a<'s>(env: &mut Env<'s>, object: Reference, class: &str) -> Result<Option<Handle<'s>>> {
    let class = env.boot_class(class)?;
    Ok(object.get(env).filter(|object| object.is_instance_of(class)))
}

pub(super) extern "C" fn is_virtual_thread(_: Interface, object: Reference) -> u8 {
    enter(|env| Ok(is_a(env, object, "java/lang/BaseVirtualThread")?.is_some()))
}

pub(super) extern "C" fn monitor_enter(_: Interface, object: Reference) -> i32 {
    status(|env| object.require(env).and_then(|object| monitor::enter_unstructured(env, object)))
}

pub(super) extern "C" fn monitor_exit(_: Interface, object: Reference) -> i32 {
    status(|env| object.require(env).and_then(|object| monitor::exit_unstructured(env, object)))
}

const DIRECT_BUFFER: &str = "sun/nio/ch/DirectBuffer";

pub(super) extern "C" fn new_direct_buffer(_: Interface, address: Word, capacity: i64) -> Reference {
    enter_object(|env| direct_byte_buffer::NEW.construct(env, &[address.into(), capacity.into()]))
}

pub(super) extern "C" fn direct_buffer_address(_: Interface, buffer: Reference) -> Word {
    enter(|env| Ok(is_a(env, buffer, DIRECT_BUFFER)?.map_or(0, |buffer| buffer::ADDRESS.get(env, buffer))))
}

pub(super) extern "C" fn direct_buffer_capacity(_: Interface, buffer: Reference) -> i64 {
    enter(|env| Ok(is_a(env, buffer, DIRECT_BUFFER)?.map_or(-1, |buffer| i64::from(buffer::CAPACITY.get(env, buffer)))))
}
