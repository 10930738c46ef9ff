//! Runs, during a build, the Java that nearly every executable runs around its program.

use std::os::fd::AsRawFd;

use vm::{Env, Global, Result, Value};

use super::{set_anew, steps};
use crate::sys::locale::{ASCII, UTF_8};

/// Starts up, prints a line and shuts down, leaving the JDK as it was. The classes and constants that this needs are
/// then ready in the image, and the build can tell which methods ran.
pub fn rehearse(env: &mut Env) -> Result<()> {
    env.scope(|env| {
        set_anew(env)?;
        [UTF_8, ASCII].into_iter().try_for_each(|encoding| print(env, encoding))?;
        end_a_thread(env)?;
        shut_down(env)
    })
}

fn print(env: &mut Env, encoding: &str) -> Result<()> {
    let sink = match std::io::pipe() {
        Ok(ends) => ends,
        Err(error) => return Err(env.throw("java/io/IOException", error)),
    };
    let descriptor = env.construct("java/io/FileDescriptor", "(I)V", &[sink.1.as_raw_fd().into()])?;
    let (system, encoding) = (env.boot_class("java/lang/System")?, env.new_string(encoding)?);
    let stream = steps::print_stream(env, system, descriptor.into(), Some(encoding))?.object().expect("a new stream");
    env.call_method(stream, "println", "(Ljava/lang/String;)V", &[encoding.into()]).map(drop)
}

/// The main thread's object ends, and another takes its place to shut down.
fn end_a_thread(env: &mut Env) -> Result<()> {
    let (main, identifiers) = (env.current_thread(), Global::ThreadIdentifiers.get(env));
    let next_identifier = identifiers.map(|counter| env.clone_object(counter)).transpose()?;
    crate::lang::thread::adopt(env, Global::MainThreadGroup, "rehearsal")?;
    vm::thread::finish(env, Ok(()));
    vm::thread::set_thread_object(env, main.expect("the JDK has booted"));
    Global::ThreadIdentifiers.set(env, next_identifier);
    Ok(())
}

/// No hook is registered yet, so this only moves two counters.
fn shut_down(env: &mut Env) -> Result<()> {
    let counters = [("java/lang/Shutdown", "currentRunningHook"), ("jdk/internal/misc/VM", "initLevel")];
    let mut before = Vec::new();
    for (class, field) in counters {
        let class = env.initialized_class(class)?;
        before.push((class, field, env.static_field(class, field)));
    }
    env.call_static("java/lang/Shutdown", "shutdown", "()V", &[])?;
    before.into_iter().for_each(|(class, field, value)| env.set_static_field(class, field, value));
    Ok(())
}

/// Does what a launch does before `main`, as far as that works without a program: it searches a folder, and loads a
/// class from `jar`, which is the JDK's `jrt-fs.jar`.
pub fn rehearse_launch(env: &mut Env, jar: Option<&str>) -> Result<()> {
    const LOAD_CLASS: &str = "(Ljava/lang/String;)Ljava/lang/Class;";
    env.scope(|env| {
        env.initialized_class("sun/launcher/LauncherHelper")?;
        let search = steps::search(env, &[&crate::options().java_home, jar.unwrap_or_default()].join(":"))?;
        let (loader, absent) = (steps::system_loader(env)?, env.new_string("Absent")?);
        if let Err(throw) = env.call_method(loader, "loadClass", LOAD_CLASS, &[absent.into()]) {
            env.catch_only(throw, "java/lang/ClassNotFoundException")?;
        }
        if jar.is_some() {
            let urls = env.call_method(search, "getURLs", "()[Ljava/net/URL;", &[])?;
            let loader = env.construct(
                "java/net/URLClassLoader",
                "([Ljava/net/URL;Ljava/lang/ClassLoader;)V",
                &[urls, Value::NULL],
            )?;
            let name = env.new_string("jdk.internal.jimage.ImageStream")?;
            let class = env.call_method(loader, "findClass", LOAD_CLASS, &[name.into()])?;
            let descriptor = "(Ljava/lang/Class;)Ljava/lang/reflect/Method;";
            env.call_static("jdk/internal/misc/MethodFinder", "findMainMethod", descriptor, &[class])?;
            env.call_method(loader, "close", "()V", &[])?;
        }
        env.call_method(search, "closeLoaders", "()Ljava/util/List;", &[]).map(drop)
    })
}
