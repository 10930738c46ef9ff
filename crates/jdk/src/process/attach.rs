//! Gives a thread that the VM has attached its `java.lang.Thread`, and shuts the VM down on such a thread.

use vm::bindings::{self, thread_holder};
use vm::thread::{self, Status};
use vm::{Env, Global, Handle, Known, Result};

/// Gives the current VM thread a new `java.lang.Thread`.
pub fn adopt<'s>(env: &mut Env<'s>, group: Global, name: &str) -> Result<Handle<'s>> {
    adopt_into(env, group.get(env), Some(name))
}

/// Like [`adopt`], for any group. Without a name, Java makes one up.
pub(crate) fn adopt_into<'s>(env: &mut Env<'s>, group: Option<Handle>, name: Option<&str>) -> Result<Handle<'s>> {
    let class = Known::Thread.class();
    let object = env.new_instance(class)?;
    // The constructor knows a thread that the VM attaches by its being current already.
    thread::set_unfinished_thread_object(env, object);
    let constructor = if name.is_some() { bindings::thread::NEW } else { bindings::thread::NEW_UNNAMED };
    let name = name.map(|name| env.new_string(name)).transpose()?;
    constructor.run(env, object, &[group.into(), name.into()])?;
    thread_holder::DAEMON
        .set(bindings::thread::HOLDER.get(env, object).expect("a platform thread"), env.thread().daemon);
    thread::set_status(env, object, Status::Runnable);
    thread::set_thread_object(env, object);
    Ok(object)
}

/// Ends the current thread like any other, since others may join it. Under a new name, its OS thread then waits for the
/// program's threads and runs the shutdown hooks. Returns the exit status. `hint` may explain an uncaught exception.
pub(crate) fn shut_down(env: &mut Env, outcome: Result<()>, hint: fn(&Env, Handle) -> Option<String>) -> i32 {
    let uncaught = outcome.err().map(|throw| env.catch(throw));
    thread::finish(env, uncaught.map_or(Ok(()), |exception| Err(env.throw_object(exception))));
    if let Some(hint) = uncaught.and_then(|exception| hint(env, exception)) {
        eprintln!("{hint}");
    }
    let failure = adopt(env, Global::MainThreadGroup, "DestroyJavaVM").err().map(|throw| env.catch(throw));
    thread::wait_for_non_daemons(env);
    if failure.is_none()
        && let Err(throw) = bindings::shutdown::SHUTDOWN.call(env, &[])
    {
        env.catch(throw);
    }
    uncaught.is_some().into()
}
