//! Runs, during a build, the Java that nearly every executable runs around its program.

use std::os::fd::AsRawFd;

use vm::{Env, Global, Result, Value};

use super::{class_path, has_shutdown_hooks, set_anew, steps};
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

/// Without hooks, this only moves two counters.
fn shut_down(env: &mut Env) -> Result<()> {
    if has_shutdown_hooks(env) {
        return Ok(());
    }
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

/// Links a lambda and string concatenations, as most programs do soon.
pub fn rehearse_linking(env: &mut Env) -> Result<()> {
    const METHOD_TYPE: &str = "(Ljava/lang/String;Ljava/lang/ClassLoader;)Ljava/lang/invoke/MethodType;";
    const CONCATENATION: &str = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;\
                                 Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;";
    env.scope(|env| {
        let identity =
            env.call_static("java/util/function/Function", "identity", "()Ljava/util/function/Function;", &[])?;
        env.call_static(
            "java/util/Comparator",
            "comparing",
            "(Ljava/util/function/Function;)Ljava/util/Comparator;",
            &[identity],
        )?;
        let lookups = env.initialized_class("java/lang/invoke/MethodHandles$Lookup")?;
        for (parameters, recipe) in
            [("I", "a\u{1}"), ("Ljava/lang/String;", "a\u{1}"), ("Ljava/lang/String;J", "a\u{1}b\u{1}")]
        {
            let descriptor = env.new_string(&format!("({parameters})Ljava/lang/String;"))?;
            let kind = env.call_static(
                "java/lang/invoke/MethodType",
                "fromMethodDescriptorString",
                METHOD_TYPE,
                &[descriptor.into(), Value::NULL],
            )?;
            let (name, recipe, constants) = (env.new_string("concat")?, env.new_string(recipe)?, env.new_objects(&[])?);
            let arguments =
                [env.static_field(lookups, "IMPL_LOOKUP"), name.into(), kind, recipe.into(), constants.into()];
            env.call_static(
                "java/lang/invoke/StringConcatFactory",
                "makeConcatWithConstants",
                CONCATENATION,
                &arguments,
            )?;
        }
        Ok(())
    })
}

/// Does what a launch does before `main`, as far as that works without a program: it searches a folder, and loads a
/// class from `jar`, which is the JDK's `jrt-fs.jar`.
pub fn rehearse_launch(env: &mut Env, jar: Option<&str>) -> Result<()> {
    const LOAD_CLASS: &str = "(Ljava/lang/String;)Ljava/lang/Class;";
    env.scope(|env| {
        env.initialized_class("sun/launcher/LauncherHelper")?;
        let search = class_path::search(env, &[&crate::options().java_home, jar.unwrap_or_default()].join(":"))?;
        let (loader, absent) = (class_path::system_loader(env)?, env.new_string("Absent")?);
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
