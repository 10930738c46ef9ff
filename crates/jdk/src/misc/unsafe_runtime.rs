//! What `jdk.internal.misc.Unsafe` tells about layouts, and does with classes and threads.
#![expect(unsafe_code, reason = "a system call")]

use std::time::Duration;

use vm::{Class, Env, Field, Handle, Link, Natives, Result, Symbol, natives, nothing, thread};

use crate::lang::class_loader;
use crate::reflect;
use crate::sys::clock;

pub(crate) const NATIVES: Natives = natives!(
    "jdk/internal/misc/Unsafe",
    [
        ("allocateInstance", "(Ljava/lang/Class;)Ljava/lang/Object;", allocate_instance),
        ("arrayBaseOffset0", "(Ljava/lang/Class;)I", array_base_offset),
        ("arrayIndexScale0", "(Ljava/lang/Class;)I", array_index_scale),
        (
            "defineClass0",
            "(Ljava/lang/String;[BIILjava/lang/ClassLoader;Ljava/security/ProtectionDomain;)Ljava/lang/Class;",
            |env: &mut Env, _: Handle, name, bytes, offset, length, loader, domain| {
                class_loader::define_from_array(env, loader, name, bytes, offset, length, domain, None)
            },
        ),
        ("ensureClassInitialized0", "(Ljava/lang/Class;)V", |env: &mut Env, _: Handle, class| env.initialize(class)),
        ("getLoadAverage0", "([DI)I", load_average),
        ("objectFieldOffset0", "(Ljava/lang/reflect/Field;)J", object_field_offset),
        ("objectFieldOffset1", "(Ljava/lang/Class;Ljava/lang/String;)J", named_field_offset),
        ("park", "(ZJ)V", park),
        ("registerNatives", "()V", nothing),
        ("shouldBeInitialized0", "(Ljava/lang/Class;)Z", should_be_initialized),
        ("staticFieldBase0", "(Ljava/lang/reflect/Field;)Ljava/lang/Object;", static_field_base),
        ("staticFieldOffset0", "(Ljava/lang/reflect/Field;)J", static_field_offset),
        ("throwException", "(Ljava/lang/Throwable;)V", throw_exception),
        ("unpark", "(Ljava/lang/Object;)V", unpark),
    ]
);

fn allocate_instance<'s>(env: &mut Env<'s>, _: Handle, class: Link<Class>) -> Result<Handle<'s>> {
    reflect::instantiate(env, class)
}

fn element_shift(env: &mut Env, class: Link<Class>) -> Result<u32> {
    if !class.is_array() {
        return Err(env.throw("java/lang/IllegalArgumentException", format!("{class} is not an array class")));
    }
    Ok(class.shape.element_shift.into())
}

fn array_base_offset(env: &mut Env, _: Handle, class: Link<Class>) -> Result<i32> {
    Ok(abi::object::array_base(element_shift(env, class)?).cast_signed())
}

fn array_index_scale(env: &mut Env, _: Handle, class: Link<Class>) -> Result<i32> {
    Ok(1 << element_shift(env, class)?)
}

fn checked_field(env: &mut Env, reflected: Handle, is_static: bool) -> Result<Link<Field>> {
    let field = reflect::field_of(env, reflected);
    if field.is_static() == is_static { Ok(field) } else { Err(env.throw_bare("java/lang/IllegalArgumentException")) }
}

fn object_field_offset(env: &mut Env, _: Handle, reflected: Handle) -> Result<i64> {
    Ok(checked_field(env, reflected, false)?.offset.into())
}

fn static_field_offset(env: &mut Env, _: Handle, reflected: Handle) -> Result<i64> {
    Ok(checked_field(env, reflected, true)?.offset.into())
}

fn static_field_base<'s>(env: &mut Env<'s>, _: Handle, reflected: Handle) -> Result<Option<Handle<'s>>> {
    Ok(checked_field(env, reflected, true)?.statics().get().map(|statics| env.handle(statics)))
}

fn named_field_offset(env: &mut Env, _: Handle, class: Link<Class>, name: Handle) -> Result<i64> {
    let name = Symbol::existing(env.string_mutf8(name));
    match reflect::visible_fields(class).find(|field| Some(field.name) == name) {
        Some(field) => Ok(field.offset.into()),
        None => Err(env.throw_bare("java/lang/InternalError")),
    }
}

fn should_be_initialized(_: &mut Env, _: Handle, class: Link<Class>) -> bool {
    !class.is_initialized()
}

fn throw_exception(env: &mut Env, _: Handle, exception: Handle) -> Result<()> {
    Err(env.throw_object(exception))
}

/// `time` is a deadline in milliseconds since 1970, or else a duration in nanoseconds, where zero is forever.
fn park(env: &mut Env, _: Handle, is_absolute: bool, time: i64) -> Result<()> {
    if !is_absolute && time == 0 {
        crate::process::check_endless_wait(env)?;
    }
    let nanos = if is_absolute { i128::from(time) * 1_000_000 - clock::wall_nanos() } else { time.into() };
    let timeout = Duration::from_nanos(nanos.clamp(0, u64::MAX.into()) as u64);
    let since = env.begin_wait();
    crate::process::signal::start_dispatcher();
    thread::park(env, (is_absolute || time != 0).then_some(timeout))?;
    env.report_wait(vm::listener::Wait::Park { is_absolute, time }, since);
    Ok(())
}

fn unpark(env: &mut Env, _: Handle, thread: Option<Handle>) {
    if let Some(thread) = thread {
        thread::unpark(env, thread);
    }
}

fn load_average(env: &mut Env, _: Handle, averages: Handle, count: i32) -> i32 {
    let averages = &mut env.elements_mut::<f64>(averages)[..count as usize];
    // SAFETY: the slice has room for `count` numbers.
    unsafe { libc::getloadavg(averages.as_mut_ptr(), count) }
}
