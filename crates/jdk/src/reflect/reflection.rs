//! `jdk.internal.reflect.Reflection`, and serialization's one question about a class.

use classfile::access;
use vm::link::access::nest_host;
use vm::meta::MethodFlags;
use vm::{Class, Env, Link, Natives, Result, natives, nothing};

pub(crate) const REFLECTION: Natives = natives!(
    "jdk/internal/reflect/Reflection",
    [
        ("areNestMates", "(Ljava/lang/Class;Ljava/lang/Class;)Z", are_nest_mates),
        ("getCallerClass", "()Ljava/lang/Class;", caller_class),
        ("getClassAccessFlags", "(Ljava/lang/Class;)I", class_access_flags),
    ]
);

pub(crate) const OBJECT_STREAM_CLASS: Natives = natives!(
    "java/io/ObjectStreamClass",
    [("hasStaticInitializer", "(Ljava/lang/Class;)Z", has_static_initializer), ("initNative", "()V", nothing),]
);

fn are_nest_mates(env: &mut Env, one: Link<Class>, other: Link<Class>) -> Result<bool> {
    Ok(nest_host(env, one)? == nest_host(env, other)?)
}

fn caller_class(env: &mut Env) -> Result<Option<Link<Class>>> {
    // The newest frame is this native's, and the next is that of the method which asks.
    let mut methods = env.thread().activations().map(|frame| frame.method).skip(1);
    if methods.next().is_some_and(|asker| !asker.flags.has(MethodFlags::CALLER_SENSITIVE)) {
        return Err(env.throw("java/lang/InternalError", "CallerSensitive annotation expected at frame 1"));
    }
    Ok(methods.find(|method| !method.forwards_calls()).map(|method| method.holder))
}

fn class_access_flags(_: &mut Env, class: Link<Class>) -> i32 {
    (class.access & access::CLASS_FLAGS).into()
}

fn has_static_initializer(env: &mut Env, class: Link<Class>) -> Result<bool> {
    env.initialize(class).map(|()| class.initializer.is_some())
}
