//! Serves the events `jdk.MethodTrace` and `jdk.MethodTiming`: finds the methods that their filters name, has the
//! library instrument them, and redefines their classes. A class is looked at when the filters change, or else as it
//! initializes.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use classfile::annotation;
use vm::bindings::{self, jfr_security_support, jfr_upcalls};
use vm::meta::Annotations;
use vm::{Class, Component, Env, Handle, Known, Link, Method, Persistent, Result, isolate, link};

use super::constants::{class_id, method_id};
use super::event_classes::{is_in_use, is_named};
use super::extension::is_event;
use super::log;

/// A method must have each part that is given.
struct Filter {
    class: Option<Vec<u8>>,
    method: Option<Vec<u8>>,
    /// The descriptor of an annotation of the method or of its class.
    annotation: Option<Vec<u8>>,
    /// The library's bits for timing and tracing.
    modification: i32,
}

impl Filter {
    fn matches(&self, method: Link<Method>) -> bool {
        let class = method.holder;
        let is_annotated = |wanted: &Vec<u8>| {
            let has = |annotations: &Annotations| {
                annotation::type_indices(&annotations.declaration).any(|index| is_named(class, index, wanted))
            };
            has(&method.info.annotations) || has(&class.info.annotations)
        };
        self.class.as_ref().is_none_or(|name| class.name.bytes() == name)
            && self.method.as_ref().is_none_or(|name| method.name.bytes() == name)
            && self.annotation.as_ref().is_none_or(is_annotated)
    }
}

/// The slot of each method that is instrumented, and how.
type Choice = Vec<(u16, i32)>;

struct Traced {
    /// It is weak.
    mirror: Persistent,
    original: Arc<[u8]>,
    choice: Choice,
}

#[derive(Default)]
struct State {
    filters: Vec<Filter>,
    /// By the class's id.
    traced: BTreeMap<u64, Traced>,
    /// The ids of the classes that are no longer instrumented, until the library has heard of them.
    stale: Vec<i64>,
    /// The threads that are instrumenting a class. The classes that this work itself needs are left alone.
    busy: Vec<usize>,
}

#[derive(Default)]
struct Tracing(Mutex<State>);

impl Component for Tracing {}

fn state() -> std::sync::MutexGuard<'static, State> {
    isolate().state::<Tracing>().0.lock().unwrap()
}

fn choose(class: Link<Class>, filters: &[Filter]) -> Choice {
    let is_recorders = class.module().name.is_some_and(|name| name == "jdk.jfr");
    if filters.is_empty() || !link::is_modifiable(class) || is_recorders || is_event(class) {
        return Choice::new();
    }
    let modification = |method| filters.iter().filter(|it| it.matches(method)).fold(0, |all, it| all | it.modification);
    let methods = class.methods.values().filter(|method| method.has_bytecode());
    // A bridge or a lambda's body would count a call twice, or under a name that the program does not have.
    let written = methods.filter(|method| method.access & classfile::access::SYNTHETIC == 0);
    written.map(|method| (method.slot, modification(method))).filter(|&(_, how)| how != 0).collect()
}

/// `JVM.setMethodTraceFilters`. Returns the ids of the classes that are instrumented now.
pub(super) fn set_filters<'s>(
    env: &mut Env<'s>,
    classes: Handle,
    methods: Handle,
    annotations: Handle,
    modifications: Handle,
) -> Result<Handle<'s>> {
    let text = |array, index| env.element(array, index).map(|name| env.string_mutf8(name));
    let filter = |(index, &modification)| {
        let [class, method, annotation] = [classes, methods, annotations].map(|array| text(array, index));
        Filter { class, method, annotation, modification }
    };
    state().filters = env.elements::<i32>(modifications).iter().enumerate().map(filter).collect();
    for mirror in link::all_classes(env) {
        if is_in_use(mirror.as_class()) || state().traced.contains_key(&class_id(mirror.as_class())) {
            env.scope(|env| update(env, mirror.as_class()));
        }
    }
    let ids: Vec<i64> = state().traced.keys().map(|&id| id as i64).collect();
    env.new_primitive_array(&ids)
}

pub(super) fn class_initializing(env: &mut Env, class: Link<Class>) {
    if isolate().existing_state::<Tracing>().is_some()
        && update(env, class)
        && let Err(throw) = jfr_upcalls::PUBLISH_METHOD_TIMERS.call(env, &[(class_id(class) as i64).into()])
    {
        complain(env, class, throw);
    }
}

fn complain(env: &Env, class: Link<Class>, throw: vm::Throw) {
    log::error(&format!("Cannot trace the methods of {class}: {}", env.describe(env.catch(throw))));
}

/// Makes the class agree with the filters. Returns whether that has changed it.
fn update(env: &mut Env, class: Link<Class>) -> bool {
    let (id, thread) = (class_id(class), std::ptr::from_ref(env.thread()).addr());
    let (choice, original) = {
        let state = &mut *state();
        let (choice, traced) = (choose(class, &state.filters), state.traced.get(&id));
        if traced.map_or(&[][..], |traced| &traced.choice) == choice || state.busy.contains(&thread) {
            return false;
        }
        state.busy.push(thread);
        (choice, traced.map(|traced| traced.original.clone()))
    };
    let changed = change(env, class, choice, original).map_err(|throw| complain(env, class, throw)).is_ok();
    state().busy.retain(|&other| other != thread);
    changed
}

fn change(env: &mut Env, class: Link<Class>, choice: Choice, original: Option<Arc<[u8]>>) -> Result<()> {
    let (id, was_traced) = (class_id(class), original.is_some());
    let original = original.unwrap_or_else(|| link::class_file(class).into());
    let instrumented = if choice.is_empty() { None } else { instrument(env, class, &choice, &original)? };
    if instrumented.is_some() || was_traced {
        link::redefine(env, &[(class, instrumented.as_deref().unwrap_or(&original))])?;
    }
    let state = &mut *state();
    state.stale.retain(|&other| other != id as i64);
    if instrumented.is_some() {
        state.traced.insert(id, Traced { mirror: Persistent::weak(env.mirror(class)), original, choice });
    } else if state.traced.remove(&id).is_some() {
        state.stale.push(id as i64);
    }
    Ok(())
}

/// `None` if the library leaves the class alone, because its own code needs it.
fn instrument(env: &mut Env, class: Link<Class>, choice: &Choice, original: &[u8]) -> Result<Option<Vec<u8>>> {
    let (mirror, methods) = (env.mirror(class), choice.iter().map(|&(slot, _)| class.methods[usize::from(slot)]));
    let mut strings = |text: fn(Link<Method>) -> vm::Symbol| {
        let strings = methods.clone().map(|method| env.new_string_mutf8(&text(method))).collect::<Result<Vec<_>>>()?;
        env.new_object_array(Known::String.class(), &strings)
    };
    let (names, descriptors) = (strings(|method| method.name)?, strings(|method| method.descriptor)?);
    let arguments = [
        bindings::class::MODULE.get(env, mirror),
        bindings::class::CLASS_LOADER.get(env, mirror),
        Some(env.new_string_mutf8(&class.name)?),
        Some(env.new_primitive_array(original)?),
        Some(env.new_primitive_array(&methods.map(|method| method_id(method) as i64).collect::<Vec<_>>())?),
        Some(names),
        Some(descriptors),
        Some(env.new_primitive_array(&choice.iter().map(|&(_, how)| how).collect::<Vec<_>>())?),
    ];
    let Some(bytes) = jfr_upcalls::ON_METHOD_TRACE.call(env, &arguments.map(Into::into))?.object() else {
        return Ok(None);
    };
    jfr_security_support::ADD_READ_EDGE.call(env, &[mirror.into()])?;
    Ok(Some(env.elements(bytes).to_vec()))
}

/// `JVM.drainStaleMethodTracerIds`.
pub(super) fn take_stale<'s>(env: &mut Env<'s>) -> Result<Handle<'s>> {
    let ids = {
        let State { traced, stale, .. } = &mut *state();
        stale.extend(traced.extract_if(.., |_, traced| traced.mirror.get(env).is_none()).map(|(id, _)| id as i64));
        std::mem::take(stale)
    };
    env.new_primitive_array(&ids)
}
