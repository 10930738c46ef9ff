//! Runs, during a build, the Java that nearly every executable runs around its program.

use std::os::fd::AsRawFd;

use vm::bindings::{
    class_loader, closeable, comparator, file_descriptor, function, launcher_helper, lookup, method_finder,
    method_type, misc_vm, print_stream, shutdown, string_concat_factory, url_class_loader, url_class_path,
};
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
    let descriptor = file_descriptor::NEW.construct(env, &[sink.1.as_raw_fd().into()])?;
    let encoding = env.new_string(encoding)?;
    let stream = steps::print_stream(env, Some(descriptor), Some(encoding))?;
    print_stream::PRINTLN.call(env, stream, &[encoding.into()]).map(drop)
}

/// The main thread's object ends, and another takes its place to shut down.
fn end_a_thread(env: &mut Env) -> Result<()> {
    let (main, identifiers) = (env.current_thread(), Global::ThreadIdentifiers.get(env));
    let next_identifier = identifiers.map(|counter| env.clone_object(counter)).transpose()?;
    crate::process::adopt(env, Global::MainThreadGroup, "rehearsal")?;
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
    shutdown::CLASS.initialize(env)?;
    let before = [shutdown::CURRENT_RUNNING_HOOK, misc_vm::INIT_LEVEL].map(|counter| (counter, counter.get(env)));
    shutdown::SHUTDOWN.call(env, &[])?;
    before.into_iter().for_each(|(counter, value)| counter.set(env, value));
    Ok(())
}

/// Links a lambda and string concatenations, as most programs do soon.
pub fn rehearse_linking(env: &mut Env) -> Result<()> {
    env.scope(|env| {
        let identity = function::IDENTITY.call(env, &[])?;
        comparator::COMPARING.call(env, &[identity])?;
        lookup::CLASS.initialize(env)?;
        for (parameters, recipe) in
            [("I", "a\u{1}"), ("Ljava/lang/String;", "a\u{1}"), ("Ljava/lang/String;J", "a\u{1}b\u{1}")]
        {
            let descriptor = env.new_string(&format!("({parameters})Ljava/lang/String;"))?;
            let kind = method_type::FROM_METHOD_DESCRIPTOR_STRING.call(env, &[descriptor.into(), Value::NULL])?;
            let (name, recipe, constants) = (env.new_string("concat")?, env.new_string(recipe)?, env.new_objects(&[])?);
            let arguments = [lookup::IMPL_LOOKUP.get(env).into(), name.into(), kind, recipe.into(), constants.into()];
            string_concat_factory::MAKE_CONCAT_WITH_CONSTANTS.call(env, &arguments)?;
        }
        Ok(())
    })
}

/// Does what a launch does before `main`, as far as that works without a program: it searches a folder, and loads a
/// class from `jar`, which is the JDK's `jrt-fs.jar`.
pub fn rehearse_launch(env: &mut Env, jar: Option<&str>) -> Result<()> {
    env.scope(|env| {
        launcher_helper::CLASS.initialize(env)?;
        let search = class_path::search(env, &[&crate::options().java_home, jar.unwrap_or_default()].join(":"))?;
        let (loader, absent) = (class_path::system_loader(env)?, env.new_string("Absent")?);
        if let Err(throw) = class_loader::LOAD_CLASS.call(env, loader, &[absent.into()]) {
            env.catch_only(throw, "java/lang/ClassNotFoundException")?;
        }
        if jar.is_some() {
            let urls = url_class_path::GET_UR_LS.call(env, search, &[])?;
            let loader = url_class_loader::NEW.construct(env, &[urls, Value::NULL])?;
            let name = env.new_string("jdk.internal.jimage.ImageStream")?;
            let class = class_loader::FIND_CLASS.call(env, loader, &[name.into()])?;
            method_finder::FIND_MAIN_METHOD.call(env, &[class])?;
            closeable::CLOSE.call(env, loader, &[])?;
        }
        url_class_path::CLOSE_LOADERS.call(env, search, &[]).map(drop)
    })
}
