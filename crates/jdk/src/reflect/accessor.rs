//! Reflective calls without method handles, which the library uses early in the boot.

use classfile::descriptor;
use vm::{Env, Handle, Link, Method, Natives, Result, Throw, Value, natives};

use super::{instantiate, method_of, widen};

pub(crate) const METHOD: Natives = natives!(
    "jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor",
    [("invoke0", "(Ljava/lang/reflect/Method;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;", invoke),]
);

pub(crate) const CONSTRUCTOR: Natives = natives!(
    "jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor",
    [("newInstance0", "(Ljava/lang/reflect/Constructor;[Ljava/lang/Object;)Ljava/lang/Object;", new_instance),]
);

const ILLEGAL_ARGUMENT: &str = "java/lang/IllegalArgumentException";

fn invoke<'s>(
    env: &mut Env<'s>,
    reflected: Handle,
    receiver: Option<Handle>,
    boxes: Option<Handle>,
) -> Result<Option<Handle<'s>>> {
    let method = method_of(env, reflected);
    env.initialize(method.holder)?;
    let receiver = match receiver {
        _ if method.is_static() => None,
        None => return Err(env.throw_null_pointer()),
        Some(object) if object.is_instance_of(method.holder) => Some(object),
        Some(object) => {
            let message = format!("object of type {} is not an instance of {}", object.class(), method.holder);
            return Err(env.throw(ILLEGAL_ARGUMENT, message));
        }
    };
    let arguments = unbox_arguments(env, method, boxes)?;
    let result = match receiver {
        Some(receiver) => env.call_virtual(method, receiver, &arguments),
        None => env.call(method, &arguments),
    };
    let result = result.map_err(|throw| wrap(env, throw))?;
    env.boxed(method.result, result)
}

fn new_instance<'s>(env: &mut Env<'s>, reflected: Handle, boxes: Option<Handle>) -> Result<Handle<'s>> {
    let constructor = method_of(env, reflected);
    let object = instantiate(env, constructor.holder)?;
    let mut arguments = unbox_arguments(env, constructor, boxes)?;
    arguments.insert(0, object.into());
    env.call(constructor, &arguments).map_err(|throw| wrap(env, throw))?;
    Ok(object)
}

fn wrap(env: &mut Env, throw: Throw) -> Throw {
    let cause = env.catch(throw);
    env.throw_new("java/lang/reflect/InvocationTargetException", "(Ljava/lang/Throwable;)V", &[cause.into()])
}

fn unbox_arguments<'s>(env: &mut Env<'s>, method: Link<Method>, boxes: Option<Handle>) -> Result<Vec<Value<'s>>> {
    let parameters = descriptor::parameters(method.descriptor.bytes());
    let (given, expected) = (boxes.map_or(0, Handle::length), parameters.clone().count());
    if given != expected {
        return Err(env.throw(ILLEGAL_ARGUMENT, format!("wrong number of arguments: {given} expected: {expected}")));
    }
    let unbox = |(index, parameter)| {
        let class = vm::link::class_of_descriptor(env, method.holder.loader, parameter)?;
        let value = match boxes.and_then(|boxes| env.element(boxes, index)) {
            None if class.is_primitive() => return Err(env.throw_bare(ILLEGAL_ARGUMENT)),
            None => Some(Value::NULL),
            Some(object) if object.is_instance_of(class) => Some(object.into()),
            Some(object) => env.unboxed(object).and_then(|(kind, value)| widen(kind, value, class.kind)),
        };
        value.ok_or_else(|| env.throw(ILLEGAL_ARGUMENT, "argument type mismatch"))
    };
    parameters.enumerate().map(unbox).collect()
}
