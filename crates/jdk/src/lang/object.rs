//! `java.lang.Object`.

use std::time::Duration;

use vm::{Class, Env, Handle, Known, Link, Natives, Result, monitor, natives};

pub(crate) const NATIVES: Natives = natives!(
    "java/lang/Object",
    [
        ("<init>", "()V", |env: &mut Env, this: Handle| env.register_finalizer(this)),
        ("clone", "()Ljava/lang/Object;", clone),
        ("getClass", "()Ljava/lang/Class;", get_class),
        ("hashCode", "()I", |env: &mut Env, this: Handle| env.identity_hash(this)),
        ("notify", "()V", |env: &mut Env, this: Handle| monitor::notify(env, this, false)),
        ("notifyAll", "()V", |env: &mut Env, this: Handle| monitor::notify(env, this, true)),
        ("wait0", "(J)V", wait),
    ]
);

fn clone<'s>(env: &mut Env<'s>, this: Handle) -> Result<Handle<'s>> {
    if !this.is_instance_of(Known::Cloneable.class()) {
        return Err(env.throw("java/lang/CloneNotSupportedException", this.class()));
    }
    if this.class().is_array() { super::array_copy::clone_array(env, this) } else { env.clone_object(this) }
}

fn get_class(_: &mut Env, this: Handle) -> Link<Class> {
    this.class()
}

fn wait(env: &mut Env, this: Handle, millis: i64) -> Result<()> {
    let Ok(millis) = u64::try_from(millis) else {
        return Err(env.throw("java/lang/IllegalArgumentException", "timeout value is negative"));
    };
    if millis == 0 {
        crate::process::check_endless_wait(env)?;
    }
    crate::process::signal::start_dispatcher();
    monitor::wait(env, this, (millis != 0).then(|| Duration::from_millis(millis)))
}
