//! `sun.instrument.InstrumentationImpl`.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use vm::bindings::class_definition;
use vm::link::{self, is_modifiable};
use vm::{Class, Env, Handle, Known, Link, Natives, Result, natives};

use super::transform::{self, Change};
use super::{Agent, agents, append_to_class_path, load_for_launcher, prepared};

pub(crate) const NATIVES: &[Natives] = &[natives!(
    "sun/instrument/InstrumentationImpl",
    [
        ("appendToClassLoaderSearch0", "(JLjava/lang/String;Z)V", append),
        ("getAllLoadedClasses0", "(J)[Ljava/lang/Class;", |env: &mut Env<'s>| {
            let mirrors = link::all_classes(env);
            env.new_object_array(Known::Class.class(), &mirrors)
        }),
        ("getInitiatedClasses0", "(JLjava/lang/ClassLoader;)[Ljava/lang/Class;", initiated_classes),
        ("getObjectSize0", "(JLjava/lang/Object;)J", |_: &mut Env, _: Handle, _: i64, object: Handle| {
            object.get().size() as i64
        }),
        ("isModifiableClass0", "(JLjava/lang/Class;)Z", |_: &mut Env, _: Handle, _: i64, class| is_modifiable(class)),
        ("isRetransformClassesSupported0", "(J)Z", |_: &mut Env, _: Handle, at| agent(at).can_retransform),
        ("jarFile", "(J)Ljava/lang/String;", |_: &mut Env, _: Handle, at| agent(at).jar.clone()),
        ("loadAgent0", "(Ljava/lang/String;)V", load_for_launcher),
        ("redefineClasses0", "(J[Ljava/lang/instrument/ClassDefinition;)V", redefine),
        ("retransformClasses0", "(J[Ljava/lang/Class;)V", retransform),
        ("setHasRetransformableTransformers", "(JZ)V", |_: &mut Env, _: Handle, at, has| {
            agent(at).has_transformers[1].store(has, Relaxed)
        }),
        ("setHasTransformers", "(JZ)V", set_has_transformers),
        ("setNativeMethodPrefixes", "(J[Ljava/lang/String;Z)V", set_native_prefixes),
    ]
)];

fn agent(position: i64) -> Arc<Agent> {
    agents().swap_remove(position as usize)
}

fn set_has_transformers(env: &mut Env, _: Handle, position: i64, has: bool) -> Result<()> {
    let agent = agent(position);
    agent.has_transformers[0].store(has, Relaxed);
    if has && agent.has_started.load(Relaxed) { prepared::show(env, &agent, [true, false]) } else { Ok(()) }
}

fn append(env: &mut Env, _: Handle, _: i64, jar: Handle, is_boot: bool) -> Result<()> {
    let jar = env.string(jar);
    if let Err(error) = jdk::sys::embedded::open_jar(&jar) {
        return Err(env.throw("java/lang/IllegalArgumentException", error));
    }
    if is_boot {
        jdk::append_to_boot_class_path(&jar);
        return Ok(());
    }
    append_to_class_path(env, &jar)
}

fn initiated_classes<'s>(env: &mut Env<'s>, _: Handle, _: i64, loader: Option<Handle>) -> Result<Handle<'s>> {
    let loader = link::admit_loader(env, loader)?;
    let arrays = |class: Link<Class>| std::iter::successors(Some(class), |class| class.array_class.get());
    let classes: Vec<_> = loader.classes.iter().flat_map(arrays).collect();
    jdk::new_array_of(env, Known::Class.class(), &classes, |env, &class| Ok(env.mirror(class)))
}

/// The handle keeps the class loaded, whatever a transformer does to the array that it came from.
fn modifiable(env: &mut Env, mirror: Option<Handle>) -> Result<Link<Class>> {
    let class = mirror.ok_or_else(|| env.throw_null_pointer())?.as_class();
    if !is_modifiable(class) {
        return Err(env.throw("java/lang/instrument/UnmodifiableClassException", "Invalid class"));
    }
    Ok(class)
}

fn retransform(env: &mut Env, _: Handle, _: i64, classes: Handle) -> Result<()> {
    let mut changes = Vec::new();
    for index in 0..classes.length() {
        let mirror = env.element(classes, index);
        changes.push((modifiable(env, mirror)?, Change::Retransform));
    }
    transform::change(env, changes)
}

fn redefine(env: &mut Env, _: Handle, _: i64, definitions: Handle) -> Result<()> {
    let mut changes = Vec::new();
    for index in 0..definitions.length() {
        let definition = env.element(definitions, index).ok_or_else(|| env.throw_null_pointer())?;
        let (mirror, bytes) =
            (class_definition::MIRROR.get(env, definition), class_definition::FILE.get(env, definition));
        let bytes = env.elements(bytes.expect("the constructor has checked it")).to_vec();
        changes.push((modifiable(env, mirror)?, Change::Redefine(bytes)));
    }
    transform::change(env, changes)
}

fn set_native_prefixes(env: &mut Env, _: Handle, position: i64, prefixes: Handle, retransforms: bool) {
    let given = (0..prefixes.length()).filter_map(|index| env.element(prefixes, index)).map(|it| env.string_mutf8(it));
    agent(position).native_prefixes.lock().unwrap()[usize::from(retransforms)] = given.collect();
    // In the order in which the transformers run.
    let all = agents();
    let of_kind = |kind: usize| all.iter().flat_map(move |agent| agent.native_prefixes.lock().unwrap()[kind].clone());
    jdk::set_native_prefixes(of_kind(0).chain(of_kind(1)).collect());
}
