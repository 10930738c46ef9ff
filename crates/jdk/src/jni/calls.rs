//! Calling methods and constructors. Each way of calling takes its arguments in three forms: in a `va_list`, in an
//! array, or variadically. Rust cannot define variadic functions, so those are [`Callback`]s.

use target::host::c_abi::{Assigner, Callback, Location, VaList};
use vm::{Env, Kind, Result, Value};

use super::classes::Id;
use super::{CType, Interface, Reference, enter_value};
use crate::foreign::crossing::{from_c, is_float};

pub(super) const VIRTUAL: u8 = 0;
pub(super) const NONVIRTUAL: u8 = 1;
pub(super) const STATIC: u8 = 2;
pub(super) const CONSTRUCT: u8 = 3;

/// `target` is the receiver, or the class. `next` gives the bits of the next argument.
fn call<'s>(
    env: &mut Env<'s>,
    how: u8,
    target: Reference,
    id: Id,
    next: &mut dyn FnMut(Kind) -> u64,
) -> Result<Value<'s>> {
    let method = id.method();
    let receiver = match how {
        STATIC => None,
        CONSTRUCT => Some(target.class(env).and_then(|class| crate::reflect::instantiate(env, class))?),
        _ => Some(target.require(env)?),
    };
    let parameters = method.arguments().skip(receiver.iter().len()).map(|kind| match kind {
        Kind::Reference => Reference(next(kind) as usize).to_value(env),
        _ => Value::from_bits(env, kind, from_c(kind, next(kind))),
    });
    let arguments: vm::Values = receiver.map(Value::from).into_iter().chain(parameters).collect();
    let method = match receiver {
        Some(receiver) if how == VIRTUAL => vm::link::select(env, receiver.class(), method)?,
        Some(_) => method,
        None => env.initialize(method.holder).map(|()| method)?,
    };
    let result = env.call(method, &arguments)?;
    Ok(if how == CONSTRUCT { receiver.into() } else { result })
}

/// C passes a variadic `float` as a `double`.
fn demote(kind: Kind, bits: u64) -> u64 {
    if kind == Kind::Float { (f64::from_bits(bits) as f32).to_bits().into() } else { bits }
}

pub(super) extern "C" fn with_list<T: CType, const HOW: u8>(
    _: Interface,
    target: Reference,
    id: Id,
    list: &mut VaList,
) -> T {
    // SAFETY: see the parent module.
    enter_value(|env| call(env, HOW, target, id, &mut |kind| demote(kind, unsafe { list.next(is_float(kind)) })))
}

pub(super) extern "C" fn with_array<T: CType, const HOW: u8>(
    _: Interface,
    target: Reference,
    id: Id,
    array: *const u64,
) -> T {
    let mut indices = 0..;
    // SAFETY: see the parent module. A `jvalue` has eight bytes, and its smaller members start at the lowest.
    let read = |index| unsafe { array.add(index).read_volatile() };
    enter_value(|env| call(env, HOW, target, id, &mut |_| indices.next().map_or(0, read)))
}

pub(super) extern "C" fn nonvirtual_with_list<T: CType>(
    jni: Interface,
    object: Reference,
    _: Reference,
    id: Id,
    list: &mut VaList,
) -> T {
    with_list::<T, NONVIRTUAL>(jni, object, id, list)
}

pub(super) extern "C" fn nonvirtual_with_array<T: CType>(
    jni: Interface,
    object: Reference,
    _: Reference,
    id: Id,
    array: *const u64,
) -> T {
    with_array::<T, NONVIRTUAL>(jni, object, id, array)
}

/// Calls with variadic arguments. Returns the kind of the result, and its bits for C.
pub(super) fn with_next(how: u8, target: Reference, id: Id, next: &mut dyn FnMut(Kind) -> u64) -> (Kind, u64) {
    let kind = if how == CONSTRUCT { Kind::Reference } else { id.method().result };
    let bits = if kind == Kind::Reference {
        enter_value::<Reference>(|env| call(env, how, target, id, next)).0 as u64
    } else {
        enter_value::<i64>(|env| call(env, how, target, id, next)) as u64
    };
    (kind, bits)
}

/// The address of a variadic function that serves every type of result.
pub(super) fn variadic(how: u8) -> usize {
    variadic_function(move |next| {
        let (_interface, target) = (next(Kind::Long), Reference(next(Kind::Long) as usize));
        let _class = (how == NONVIRTUAL).then(|| next(Kind::Long));
        let (kind, bits) = with_next(how, target, Id(next(Kind::Long) as usize), next);
        (Location::of_result(is_float(kind)), bits)
    })
}

/// Makes `body` a C function for good. It reads its arguments in turn, and says where its result goes.
pub(super) fn variadic_function(
    body: impl Fn(&mut dyn FnMut(Kind) -> u64) -> (Location, u64) + Send + Sync + 'static,
) -> usize {
    let callback = Callback::new(move |incoming| {
        let mut assigner = Assigner::default();
        // SAFETY: see the parent module.
        let (location, bits) =
            body(&mut |kind| demote(kind, unsafe { incoming.argument(assigner.next(is_float(kind))) }));
        *incoming.registers.at(location) = bits;
    });
    let callback = callback.unwrap_or_else(|error| vm::fatal(&format!("cannot set up JNI: {error}")));
    Box::leak(Box::new(callback)).address()
}
