//! The pending exception.

use vm::Value;

use super::{Interface, OK, Reference, Text, enter, perform};
use crate::foreign::crossing::with_excursion;

pub(super) extern "C" fn throw(_: Interface, exception: Reference) -> i32 {
    perform(|env| exception.require(env).and_then(|exception| Err(env.throw_object(exception))));
    OK
}

pub(super) extern "C" fn throw_new(jni: Interface, class: Reference, message: Text) -> i32 {
    let exception: Reference = enter(|env| {
        let class = class.class(env)?;
        let exception = env.new_instance(class)?;
        let mut arguments = vec![Value::from(exception)];
        arguments.extend(message.nullable().map(|message| env.new_string_mutf8(message)).transpose()?.map(Value::from));
        let constructor =
            env.method(class, "<init>", if arguments.len() == 1 { "()V" } else { "(Ljava/lang/String;)V" })?;
        env.call(constructor, &arguments).map(|_| exception)
    });
    if exception.0 == 0 { super::FAILED } else { throw(jni, exception) }
}

pub(super) extern "C" fn occurred(_: Interface) -> Reference {
    crate::foreign::crossing::call_back(|env, excursion| {
        Reference::local(excursion.exception.as_ref().and_then(|exception| exception.get(env)))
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
        env.call_method(exception.get(env).expect("a strong root"), "printStackTrace", "()V", &[]).map(drop)
    });
    clear(jni);
}

pub(super) extern "C" fn fatal_error(_: Interface, message: Text) {
    eprintln!("FATAL ERROR in native method: {message}");
    std::process::abort()
}
