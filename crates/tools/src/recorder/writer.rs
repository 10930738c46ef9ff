//! Serves `jdk.jfr.internal.event.EventWriter`, with which Java encodes an event into a buffer of its thread's.

use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

use rustc_hash::FxHashMap;
use vm::bindings::{jfr_event_writer, jfr_jvm, thread};
use vm::{Class, Component, Env, Handle, Link, Method, Persistent, Result, isolate, monitor};

use super::bytes::Put;
use super::constants::class_id;
use super::state::{current_identity, local, recorder};
use super::value::{Identity, Trace, Value};

const BUFFER_SIZE: usize = 8 << 10;

/// A thread's `EventWriter`. Virtual threads share their carrier's: the library pins them while they write.
#[derive(Default)]
pub(super) struct Writer {
    /// [`release`] drops it, since the thread itself may be dropped outside its isolate.
    object: Option<ManuallyDrop<Persistent>>,
    /// Java writes here by address.
    buffer: Vec<u8>,
    /// Where the next event starts.
    start: usize,
    /// The epoch in which the present event was begun, and the key of the thread that the constants have since then.
    epoch: u64,
    thread_key: i64,
}

impl Writer {
    fn address(&mut self, position: usize) -> i64 {
        (self.buffer.as_mut_ptr().expose_provenance() + position) as i64
    }

    /// Starts the buffer anew with the `used` bytes of the present event, and with room for `more`.
    fn make_room(&mut self, object: Handle, used: usize, more: usize) {
        let size = if used + more <= BUFFER_SIZE { BUFFER_SIZE } else { (used + more).max(2 * used) };
        self.buffer.copy_within(self.start..self.start + used, 0);
        self.buffer.resize(size, 0);
        self.buffer.shrink_to_fit();
        self.start = 0;
        jfr_event_writer::START_POSITION.set(object, self.address(0));
        jfr_event_writer::CURRENT_POSITION.set(object, self.address(used));
        jfr_event_writer::MAX_POSITION.set(object, self.address(size));
    }
}

fn writer(env: &Env) -> MutexGuard<'static, Writer> {
    local(env.thread()).writer.lock().unwrap()
}

/// Frees the writer of a thread that ends.
pub(super) fn release(env: &Env) {
    drop(std::mem::take(&mut *writer(env)).object.map(ManuallyDrop::into_inner));
}

/// `JVM.getEventWriter`, which begins each attempt to write an event.
pub(super) fn get<'s>(env: &mut Env<'s>) -> Option<Handle<'s>> {
    let (recorder, key, mut writer) = (recorder(), Identity::current_key(env), writer(env));
    let object = writer.object.as_ref()?.get(env)?;
    if (writer.epoch, writer.thread_key) != (recorder.store.epoch(), key) {
        let identity = current_identity(env);
        let stage = &mut *recorder.store.stage();
        if stage.is_open() {
            recorder.encoder(env, stage).key_as("java.lang.Thread", Value::Thread(&identity));
        }
        (writer.epoch, writer.thread_key) = (recorder.store.epoch(), key);
    }
    jfr_event_writer::THREAD_ID.set(object, key);
    jfr_event_writer::PIN_VIRTUAL_THREAD.set(object, env.current_thread() != env.carrier_thread());
    jfr_event_writer::EXCLUDED.set(object, recorder.is_excluded(key));
    Some(object)
}

pub(super) fn create<'s>(env: &mut Env<'s>) -> Result<Option<Handle<'s>>> {
    let class = jfr_event_writer::CLASS.load(env)?;
    let object = env.new_instance(class)?;
    jfr_event_writer::VALID.set(object, true);
    release(env);
    let mut writer = writer(env);
    writer.object = Some(ManuallyDrop::new(Persistent::new(object)));
    writer.make_room(object, 0, 0);
    drop(writer);
    Ok(get(env))
}

/// `JVM.flush`, for a full buffer.
pub(super) fn flush(env: &mut Env, object: Handle, used: i32, requested: i32) {
    match (usize::try_from(used), usize::try_from(requested)) {
        (Ok(used), Ok(requested)) => writer(env).make_room(object, used, requested),
        // A size has overflowed, so the library drops the event.
        _ => jfr_event_writer::VALID.set(object, false),
    }
}

/// `JVM.commit`. Returns `end`, or the event's start to have it written again.
pub(super) fn commit(env: &mut Env, end: i64) -> Result<i64> {
    let store = &recorder().store;
    let should_rotate = {
        let writer = &mut *writer(env);
        let stage = &mut *store.stage();
        if writer.epoch != store.epoch() {
            return Ok(writer.address(writer.start));
        }
        let next = (end - writer.address(0)) as usize;
        let event = &writer.buffer[std::mem::replace(&mut writer.start, next)..next];
        if stage.is_open() {
            stage.events.extend(event);
            store.event_added(env, stage);
        }
        stage.should_rotate()
    };
    // The library's periodic thread would see a full chunk only at its next round.
    if store.catch_up(env)
        && should_rotate
        && let Some(lock) = jfr_jvm::CHUNK_ROTATION_MONITOR.get(env)
    {
        monitor::enter(env, lock)?;
        monitor::notify(env, lock, true).and_then(|()| monitor::exit(env, lock))?;
    }
    Ok(end)
}

fn key_as(env: &Env, type_name: &str, value: Value) -> i64 {
    let stage = &mut *recorder().store.stage();
    if stage.is_open() { recorder().encoder(env, stage).key_as(type_name, value) as i64 } else { 0 }
}

pub(super) fn class_key(env: &mut Env, class: Link<Class>) -> i64 {
    key_as(env, "java.lang.Class", class.into());
    class_id(class) as i64
}

pub(super) fn thread_key(env: &mut Env, object: Handle) -> i64 {
    let identity = Identity::of(env, object, vm::thread::find(env, object).as_deref());
    key_as(env, "java.lang.Thread", Value::Thread(&identity));
    thread::TID.get(env, object)
}

pub(super) fn add_string(env: &mut Env, key: i64, string: Handle) -> bool {
    let (recorder, mut value) = (recorder(), Vec::new());
    value.utf16(&env.string_utf16(string));
    let stage = &mut *recorder.store.stage();
    let layout = recorder.schema.named("java.lang.String").filter(|_| stage.is_open());
    layout.map(|layout| stage.constants.add(layout.id, key as u64, &value)).is_some()
}

/// The internal name of a class, and the name of one of its methods unless all are meant.
type Pattern = (Vec<u8>, Option<Vec<u8>>);

/// The frames that the traces of an event type do not start with, by the filter's id.
#[derive(Default)]
struct StackFilters(Mutex<(i64, FxHashMap<i64, Vec<Pattern>>)>);

impl Component for StackFilters {}

fn stack_filters() -> MutexGuard<'static, (i64, FxHashMap<i64, Vec<Pattern>>)> {
    isolate().state::<StackFilters>().0.lock().unwrap()
}

pub(super) fn add_stack_filter(env: &mut Env, classes: Handle, methods: Handle) -> i64 {
    let text = |array, index| env.element(array, index).map(|name| env.string_mutf8(name));
    let pattern = |index| Some((text(classes, index)?, text(methods, index)));
    let patterns = (0..classes.length().min(methods.length())).filter_map(pattern).collect();
    let (last_id, filters) = &mut *stack_filters();
    *last_id += 1;
    filters.insert(*last_id, patterns);
    *last_id
}

pub(super) fn remove_stack_filter(_: &mut Env, id: i64) {
    stack_filters().1.remove(&id);
}

/// `JVM.getStackTraceId`. The frames that it skips begin with its own.
pub(super) fn trace_key(env: &mut Env, mut skipped: i32, filter: i64) -> i64 {
    let filters = (filter >= 0).then(stack_filters);
    let patterns = filters.as_ref().and_then(|filters| filters.1.get(&filter)).map_or(&[][..], Vec::as_slice);
    let skips = |method: Link<Method>| {
        skipped -= 1;
        let matches = |(class, name): &Pattern| {
            method.holder.name.bytes() == class && name.as_ref().is_none_or(|name| method.name.bytes() == name)
        };
        skipped >= 0 || patterns.iter().any(matches)
    };
    let trace = Trace::of(env.thread(), recorder().stack_depth.load(Relaxed), skips);
    drop(filters);
    key_as(env, "jdk.types.StackTrace", Value::Trace(&trace))
}
