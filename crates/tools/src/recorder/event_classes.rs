//! Lists, registers and instruments the event classes that are written in Java.
//!
//! On HotSpot a class registers itself as it initializes. Here that waits for the recorder: a class that initialized
//! before the recorder existed is registered when the library first asks for its configuration, which it does for each
//! listed class before it applies settings or describes types.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use classfile::annotation;
use vm::bindings::{jfr_event, jfr_flight_recorder, jfr_upcalls};
use vm::meta::{ClassState, Constant};
use vm::{Class, Component, Env, Field, Handle, Known, Link, Persistent, Result, isolate, link};

use super::constants::class_id;
use super::extension::{CONFIGURATION, is_event, is_public_event};
use super::log;

struct Listed {
    /// It is weak.
    mirror: Persistent,
    /// Whether nothing has registered the class or tried to, though it would register itself on HotSpot.
    is_due: bool,
    is_instrumented: bool,
}

#[derive(Default)]
struct List {
    /// By their ids.
    classes: BTreeMap<u64, Listed>,
    unloaded: i64,
}

#[derive(Default)]
struct EventClasses(Mutex<List>);

impl Component for EventClasses {}

fn list() -> MutexGuard<'static, List> {
    isolate().state::<EventClasses>().0.lock().unwrap()
}

fn configuration_field(class: Link<Class>) -> Option<Link<Field>> {
    let (name, descriptor) = CONFIGURATION;
    class.fields.values().find(|field| field.is_static() && field.name == name && field.descriptor == descriptor)
}

/// Nothing has checked the indices in an annotation.
fn constant(class: Link<Class>, index: u16) -> Option<Constant> {
    (usize::from(index) < class.constant_count()).then(|| class.constant(index))
}

/// Whether the type of an annotation in `class` has this descriptor.
pub(super) fn is_named(class: Link<Class>, type_index: u16, descriptor: &[u8]) -> bool {
    matches!(constant(class, type_index), Some(Constant::Utf8(name)) if name.bytes() == descriptor)
}

/// The value of `@Registered` on the class itself.
fn registered(class: Link<Class>) -> Option<bool> {
    let mut all = annotation::with_constants(&class.info.annotations.declaration);
    let (_, elements) = all.find(|&(index, _)| is_named(class, index, b"Ljdk/jfr/Registered;"))?;
    let is_false = |&(_, value): &(u16, u16)| matches!(constant(class, value), Some(Constant::Integer(0)));
    Some(!elements.iter().any(is_false))
}

/// Lists a class that can be recorded, unless it is listed.
fn add(env: &Env, class: Link<Class>) {
    if is_event(class) && configuration_field(class).is_some() {
        // The library registers the JDK's own events.
        let is_due =
            is_public_event(class) && !class.loader.is_boot() && class.ancestry().find_map(registered) != Some(false);
        let listed = || Listed { mirror: Persistent::weak(env.mirror(class)), is_due, is_instrumented: false };
        list().classes.entry(class_id(class)).or_insert_with(listed);
    }
}

/// Whether a class's initialization has begun, and has not failed.
pub(super) fn is_in_use(class: Link<Class>) -> bool {
    matches!(class.state(), ClassState::Initializing | ClassState::Initialized)
}

/// Lists the classes that initialized before the recorder listened.
pub(super) fn add_earlier(env: &mut Env) {
    // The search reads the whole heap, and most programs have no events.
    if jfr_event::CLASS.initialized().is_none() {
        return;
    }
    env.scope(|env| {
        let classes = link::all_classes(env).into_iter().map(Handle::as_class);
        classes.filter(|&class| is_in_use(class)).for_each(|class| add(env, class));
    });
}

pub(super) fn class_initializing(env: &mut Env, class: Link<Class>) {
    if is_event(class) {
        add(env, class);
        register_if_due(env, class);
    }
}

fn register_if_due(env: &mut Env, class: Link<Class>) {
    let is_due = list().classes.get_mut(&class_id(class)).is_some_and(|listed| std::mem::take(&mut listed.is_due));
    if is_due && let Err(throw) = jfr_flight_recorder::REGISTER.call(env, &[env.mirror(class).into()]) {
        let exception = env.catch(throw);
        log::error(&format!("The event {class} cannot be recorded: {}", env.describe(exception)));
    }
}

/// `JVM.getConfiguration`.
pub(super) fn configuration<'s>(env: &mut Env<'s>, class: Link<Class>) -> Result<Option<Handle<'s>>> {
    env.initialize(class)?;
    add(env, class);
    register_if_due(env, class);
    Ok(configuration_field(class).and_then(|field| env.field(None, field).object()))
}

pub(super) fn set_configuration(env: &mut Env, class: Link<Class>, configuration: Option<Handle>) -> bool {
    add(env, class);
    configuration_field(class).map(|field| env.set_field(None, field, configuration.into())).is_some()
}

/// `JVM.isExcluded`: the class could not be given its members.
pub(super) fn is_excluded(_: &mut Env, class: Link<Class>) -> bool {
    !class.is_abstract() && configuration_field(class).is_none()
}

pub(super) fn is_instrumented(_: &mut Env, class: Link<Class>) -> bool {
    list().classes.get(&class_id(class)).is_some_and(|listed| listed.is_instrumented)
}

/// The mirrors of those that are still loaded, and how many are not.
fn loaded<'s>(env: &Env<'s>) -> (Vec<Handle<'s>>, i64) {
    let (List { classes, unloaded }, mut mirrors) = (&mut *list(), Vec::new());
    let before = classes.len();
    classes.retain(|_, listed| listed.mirror.get(env).map(|mirror| mirrors.push(mirror)).is_some());
    *unloaded += (before - classes.len()) as i64;
    (mirrors, *unloaded)
}

pub(super) fn unloaded_count(env: &mut Env) -> i64 {
    loaded(env).1
}

/// `JVM.getAllEventClasses`.
pub(super) fn all<'s>(env: &mut Env<'s>) -> Result<Option<Handle<'s>>> {
    let array = env.new_object_array(Known::Class.class(), &loaded(env).0)?;
    Ok(vm::bindings::arrays::AS_LIST.call(env, &[array.into()])?.object())
}

/// Has the library write the bodies of an event class's methods.
pub(super) fn instrument(env: &mut Env, class: Link<Class>, bytes: &[u8]) -> Result<Vec<u8>> {
    env.scope(|env| {
        let (id, old) = (class_id(class) as i64, env.new_primitive_array(bytes)?);
        let arguments = [id.into(), false.into(), false.into(), env.mirror(class).into(), old.into()];
        let new = jfr_upcalls::ON_RETRANSFORM.call(env, &arguments)?.object().unwrap_or(old);
        Ok(env.elements(new).to_vec())
    })
}

/// `JVM.retransformClasses`. A redefinition passes the bytes through [`extend`](super::extend), which instruments them.
pub(super) fn retransform(env: &mut Env, mirrors: Handle) -> Result<()> {
    let mut files = Vec::new();
    for index in 0..mirrors.length() {
        let class = env.element(mirrors, index).ok_or_else(|| env.throw_null_pointer())?.as_class();
        files.push((class, link::class_file(class)));
        list().classes.entry(class_id(class)).and_modify(|listed| listed.is_instrumented = true);
    }
    link::redefine(env, &files.iter().map(|(class, bytes)| (*class, &bytes[..])).collect::<Vec<_>>())
}
