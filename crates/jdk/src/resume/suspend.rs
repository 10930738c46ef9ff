//! Takes the build's process out of the heap.

use heap::Collector;
use vm::bindings::{
    class_loader, cleanable, cleanable_resource, cleaner, cleaner_factory, cleaner_impl, collection,
    completable_future, concurrent_hash_map, map, reference, reference_queue, thread, thread_holder,
};
use vm::meta::ClassState;
use vm::{Class, Env, Global, Handle, Known, Link, Result, Value, gc};

use super::table::{Remedy, TABLE};
use super::{initializes_at_run_time, set_anew};

pub(super) fn reset(env: &mut Env) -> Result<()> {
    env.scope(|env| {
        // In a build the steps give values that say nothing of its machine.
        set_anew(env)?;
        for row in TABLE.iter().filter(|row| row.class.initialized().is_some()) {
            for field in row.fields.iter().map(|member| member.field()) {
                match row.remedy {
                    Remedy::Cleared => clear(env, field),
                    Remedy::Emptied => empty(env, env.field(None, field).object())?,
                    Remedy::SetAnew(_) | Remedy::SetAlong | Remedy::InitializedLater => {}
                }
            }
        }
        drop_caches(env)
    })?;
    // A cleaner may use a class that is about to be uninitialized, such as the one that counts direct buffers.
    settle_references(env)?;
    let classes = vm::world().boot_loader().classes.iter();
    classes
        .filter(|&class| class.is_initialized() && initializes_at_run_time(class))
        .for_each(|it| uninitialize(env, it));
    settle_references(env)
}

/// Brings the heap to the state in which an executable will find it. No Java can run afterwards. This comes before
/// compilation, since classes that the build initialized may no longer be.
pub fn suspend(env: &mut Env) -> Result<()> {
    completable_future::CLASS.initialized().inspect(|_| completable_future::ASYNC_POOL.set(env, None));
    reset(env)?;
    thread::EETOP.set(Global::MainThread.get(env).expect("the JDK has booted"), 0);
    Ok(())
}

fn clear(env: &Env, field: Link<vm::Field>) {
    env.set_field(None, field, Value::from_bits(env, field.kind, 0));
}

fn empty(env: &mut Env, collection: Option<Handle>) -> Result<()> {
    let Some(collection) = collection else { return Ok(()) };
    let clear = if map::CLASS.is_supertype_of(collection.class()) { map::CLEAR } else { collection::CLEAR };
    clear.call(env, collection, &[]).map(drop)
}

fn uninitialize(env: &Env, class: Link<Class>) {
    class.fields.iter().filter(|field| field.is_static()).for_each(|&field| clear(env, field));
    class.set_state(ClassState::Linked);
}

/// Lets go of what the library keeps for reuse and that owns memory outside the heap.
fn drop_caches(env: &mut Env) -> Result<()> {
    let main = Global::MainThread.get(env).expect("the JDK has booted");
    thread::THREAD_LOCALS.set(main, None);
    thread_holder::TERMINATING_THREAD_LOCALS.set(thread::HOLDER.get(env, main).expect("a platform thread"), None);

    let (resource, mut caches) = (cleanable_resource::CLASS.load(env)?, Vec::new());
    let mut loaders = Vec::new();
    gc::collect(env);
    vm::isolate().heap.for_each_object(|object| {
        if Class::of(object) == resource {
            caches.push(cleanable_resource::INFLATER_CACHE.get(env, env.handle(object)));
        } else if Class::of(object).is_subtype_of(Known::ClassLoader.class()) {
            loaders.push(env.handle(object));
        }
    });
    // A loader keeps a lock for each name that it was ever asked for, and no thread holds one now.
    loaders.retain(|&loader| class_loader::PARALLEL_LOCK_MAP.get(env, loader).is_some());
    for loader in loaders {
        class_loader::PARALLEL_LOCK_MAP.set(loader, concurrent_hash_map::NEW.construct(env, &[])?);
    }
    caches.into_iter().try_for_each(|cache| empty(env, cache))
}

/// Does the work of the Reference Handler and the common cleaner, which do not run in a build, until none is left.
fn settle_references(env: &mut Env) -> Result<()> {
    let clean_next = |env: &mut Env| {
        let cleaner = cleaner_factory::CLASS.initialized().and_then(|_| cleaner_factory::COMMON_CLEANER.get(env));
        let queue = cleaner.and_then(|cleaner| cleaner_impl::QUEUE.get(env, cleaner::IMPL.get(env, cleaner)?));
        let Some(queue) = queue else { return Ok(false) };
        match reference_queue::POLL.call(env, queue, &[])?.object() {
            Some(cleanable) => cleanable::CLEAN.call(env, cleanable, &[]).map(|_| true),
            None => Ok(false),
        }
    };
    loop {
        gc::collect(env);
        if env.scope(|env| Global::PendingReferences.get(env).is_none()) {
            return Ok(());
        }
        reference::PROCESS_PENDING_REFERENCES.call(env, &[])?;
        while env.scope(clean_next)? {}
    }
}
