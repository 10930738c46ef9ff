//! The pending exception.

use vm::bindings::throwable;
use vm::{Handle, Value};

use super::{CType, Interface, OK, Reference, Text, perform};
use crate::foreign::crossing::{call_back, with_excursion};

pub(super) extern "C" fn throw(_: Interface, exception: Reference) -> i32 {
    perform(|env| exception.require(env).and_then(|exception| Err(env.throw_object(exception))));
    OK
}

/// If the exception cannot be made, the reason is thrown instead, and that counts as success too.
pub(super) extern "C" fn throw_new(_: Interface, class: Reference, message: Text) -> i32 {
    perform(|env| {
        let class = class.class(env)?;
        let exception = crate::reflect::instantiate(env, class)?;
        let message = message.nullable().map(|message| env.new_string_mutf8(message)).transpose()?;
        let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
        let Some(constructor) = class.method_named("<init>", descriptor) else {
            let parameters = if message.is_some() { "java.lang.String" } else { "" };
            let problem = format!("{class}: method 'void <init>({parameters})' not found");
            return Err(env.throw("java/lang/NoSuchMethodError", problem));
        };
        env.call(constructor, &[exception].into_iter().chain(message).map(Value::from).collect::<Vec<_>>())?;
        Err(env.throw_object(exception))
    });
    OK
}

pub(super) extern "C" fn occurred(_: Interface) -> Reference {
    call_back(|env, excursion| {
        let bits = env.scope(|env| Handle::bits(excursion.exception.as_ref().and_then(|exception| exception.get(env))));
        Reference::from_bits(env, excursion, bits.into())
    })
}

pub(super) extern "C" fn check(_: Interface) -> u8 {
    with_excursion(|excursion| excursion.exception.is_some().into())
}

pub(super) extern "C" fn clear(_: Interface) {
    with_excursion(|excursion| excursion.exception = None);
}

pub(super) extern "C" fn describe(jni: Interface) {
    let Some(exception) = with_excursion(|excursion| excursion.exception.take()) else { return };
    perform(|env| {
        let thread = env.current_thread().expect("an attached thread has an object");
        eprint!("Exception in thread \"{}\" ", env.thread_name(thread));
        throwable::PRINT_STACK_TRACE.call(env, exception.get(env).expect("a strong root"), &[]).map(drop)
    });
    clear(jni);
}

pub(super) extern "C" fn fatal_error(_: Interface, message: Text) {
    eprintln!("FATAL ERROR in native method: {message}");
    std::process::abort()
}
