//! The part of a build in which the program's own code runs freely: its features, and the initializers that it asks
//! for.
//!
//! That code sees the build's machine. When it is done, what it left with the class library is taken out again.

use heap::Collector;
use vm::bindings::{
    Object, StaticField, application_shutdown_hooks, buffer, buffer_cleaner, class_loader, collection,
    delete_on_exit_hook, direct_byte_buffer, map, native_libraries, thread,
};
use vm::{Class, Env, Global, Handle, Link, Loader, Result, gc};

use super::{class_path, forbidden, set_anew, suspend};
pub use crate::process::Surroundings;
use crate::process::surroundings;

pub fn begin(env: &mut Env, shown: Surroundings) -> Result<()> {
    *surroundings() = Some(shown);
    env.scope(set_anew)
}

/// Makes the library neutral again. Java can still run afterwards.
pub fn end(env: &mut Env) -> Result<()> {
    *surroundings() = None;
    env.scope(|env| {
        let main = Global::MainThread.get(env).expect("the JDK has booted");
        thread::CONTEXT_CLASS_LOADER.set(main, class_path::system_loader(env)?);
        thread::INHERITABLE_THREAD_LOCALS.set(main, None);
        drop_threads(env)?;
        drop_work_at_exit(env)?;
        release_empty_buffers(env)
    })?;
    suspend::reset(env)
}

/// Takes out the C libraries that `loader` has loaded. Their natives work again once the executable loads them anew.
pub fn forget_libraries(env: &mut Env, loader: Link<Loader>) -> Result<()> {
    crate::jni::unbind_natives(loader);
    let libraries = loader.object.get().and_then(|loader| class_loader::LIBRARIES.get(env, env.handle(loader)));
    let Some(libraries) = libraries.and_then(|it| native_libraries::LIBRARIES.get(env, it)) else { return Ok(()) };
    let paths = keys(env, libraries)?;
    for path in (0..paths.length()).filter_map(|index| env.element(paths, index)).collect::<Vec<_>>() {
        map::REMOVE.call(env, libraries, &[path.into()])?;
        let names = native_libraries::LOADED_NAMES.get(env).expect("a library was loaded");
        collection::REMOVE.call(env, names, &[path.into()])?;
    }
    Ok(())
}

fn keys<'s>(env: &mut Env<'s>, of: Handle) -> Result<Handle<'s>> {
    let keys = map::KEY_SET.call(env, of, &[])?.object().expect("a map has keys");
    Ok(collection::TO_ARRAY.call(env, keys, &[])?.object().expect("never null"))
}

/// A thread that is started in a build never runs. One that the program holds on to fails the build later.
fn drop_threads(env: &mut Env) -> Result<()> {
    let nodes = std::iter::successors(Global::DeferredThreads.get(env), |&node| env.element(node, 1));
    let is_helper = |thread: &Handle| !forbidden(thread.class()).is_some_and(|rule| rule.applies_to(env, thread.get()));
    let helpers: Vec<Handle> = nodes.filter_map(|node| env.element(node, 0)).filter(is_helper).collect();
    let list =
        helpers.into_iter().rev().try_fold(None, |rest, thread| env.new_objects(&[Some(thread), rest]).map(Some));
    Global::DeferredThreads.set(env, list?);
    Ok(())
}

/// Shutdown hooks and files to delete were meant for the end of the build. Logging's hook serves handlers that stay.
fn drop_work_at_exit<'s>(env: &mut Env<'s>) -> Result<()> {
    let field =
        |env: &Env<'s>, field: StaticField<Object>| field.member().class().initialized().and_then(|_| field.get(env));
    if let Some(files) = field(env, delete_on_exit_hook::FILES) {
        collection::CLEAR.call(env, files, &[])?;
    }
    let Some(hooks) = field(env, application_shutdown_hooks::HOOKS) else { return Ok(()) };
    let all = keys(env, hooks)?;
    for index in 0..all.length() {
        let hook = env.element(all, index).filter(|hook| hook.class().name != "java/util/logging/LogManager$Cleaner");
        map::REMOVE.call(env, hooks, &[hook.into()])?;
    }
    Ok(())
}

/// A direct buffer without capacity never touches its memory. So an image can hold one, once nothing will free that.
fn release_empty_buffers(env: &mut Env) -> Result<()> {
    let Some(class) = direct_byte_buffer::CLASS.initialized() else { return Ok(()) };
    let mut buffers = Vec::new();
    gc::collect(env);
    vm::isolate()
        .heap
        .for_each_object(|object| buffers.extend((Class::of(object) == class).then(|| env.handle(object))));
    for buffer in buffers {
        if let Some(cleaner) =
            direct_byte_buffer::CLEANER.get(env, buffer).filter(|_| !super::forbidden::has_capacity(env, buffer))
        {
            buffer_cleaner::CLEAN.call(env, cleaner, &[])?;
            direct_byte_buffer::CLEANER.set(buffer, None);
            // Zero would mean that it has no address, and the real one differs from build to build.
            buffer::ADDRESS.set(buffer, i64::from(super::PAGE_SIZE_IN_IMAGE));
        }
    }
    Ok(())
}
