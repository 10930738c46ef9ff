//! The recorder of an isolate, what it keeps for each thread, and how the VM adds an event.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashSet;
use vm::thread::Thread;
use vm::{Component, Env, isolate};

use super::bytes::Put;
use super::constants::Encoder;
use super::schema::{Encoding, Schema, Type};
use super::store::{Stage, Store};
use super::value::{Fields, Identity, Trace, fields};

pub(super) struct Recorder {
    pub(super) schema: Schema,
    pub(super) store: Store,
    /// The most frames in a stack trace.
    pub(super) stack_depth: AtomicUsize,
    /// The keys of the threads that make no events, and how many there are.
    excluded: Mutex<FxHashSet<i64>>,
    excluded_count: AtomicUsize,
    /// How many times recording has begun.
    pub(super) sessions: AtomicU64,
}

impl Component for Recorder {}

/// It exists once the library's class `JVM` is initialized.
pub(super) fn recorder() -> &'static Recorder {
    isolate().existing_state().expect("`JVM.registerNatives` has run")
}

/// When an event happened, in ticks.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) start: i64,
    pub(super) duration: i64,
}

impl Span {
    pub(super) fn at(start: i64) -> Self {
        Self { start, duration: 0 }
    }

    pub(super) fn between(start: std::time::Duration, end: std::time::Duration) -> Self {
        Self { start: start.as_nanos() as i64, duration: end.saturating_sub(start).as_nanos() as i64 }
    }
}

impl Recorder {
    pub(super) fn new(schema: Schema) -> Self {
        let store = Store::new(schema.named("jdk.types.ChunkHeader").map_or(0, |it| it.id));
        let (stack_depth, excluded, excluded_count, sessions) = Default::default();
        Self { schema, store, stack_depth, excluded, excluded_count, sessions }
    }

    pub(super) fn encoder<'a, 's>(&'a self, env: &'a Env<'s>, stage: &'a mut Stage) -> Encoder<'a, 's> {
        Encoder { env, schema: &self.schema, constants: &mut stage.constants }
    }

    pub(super) fn is_excluded(&self, thread_key: i64) -> bool {
        self.excluded_count.load(Relaxed) != 0 && self.excluded.lock().unwrap().contains(&thread_key)
    }

    pub(super) fn set_excluded(&self, thread_key: i64, is_excluded: bool) {
        let mut excluded = self.excluded.lock().unwrap();
        _ = if is_excluded { excluded.insert(thread_key) } else { excluded.remove(&thread_key) };
        self.excluded_count.store(excluded.len(), Relaxed);
    }

    /// The event of that name, if a recording wants it.
    pub(super) fn enabled(&self, name: &str) -> Option<&Type> {
        self.schema.named(name).filter(|event| event.is_enabled.load(Relaxed) && self.store.is_recording())
    }

    /// The same, if it also wants one that is so long, and from this thread.
    pub(super) fn wanted(&self, env: &Env, name: &str, span: Span) -> Option<&Type> {
        let event = self.enabled(name).filter(|event| span.duration >= event.threshold.load(Relaxed))?;
        (!self.is_excluded(Identity::current_key(env))).then_some(event)
    }

    pub(super) fn trace_of(&self, thread: &Thread) -> Trace {
        Trace::of(thread, self.stack_depth.load(Relaxed), |_| false)
    }

    /// Adds an event if it is wanted.
    pub(super) fn offer(&self, env: &Env, name: &str, span: Span, values: Fields) {
        self.wanted(env, name, span).inspect(|event| self.emit(env, event, span, values));
    }

    /// Adds an event. Its thread and stack trace are the caller's, unless `values` has others. It reaches no safepoint.
    pub(super) fn emit(&self, env: &Env, event: &Type, span: Span, values: Fields) {
        let lacks = |name: &str| {
            event.fields.iter().any(|field| field.name == name && matches!(field.encoding, Encoding::Constant(_)))
                && values.iter().all(|(given, _)| *given != name)
        };
        let thread = lacks("eventThread").then(|| current_identity(env));
        let trace = (event.has_stack_trace.load(Relaxed) && lacks("stackTrace")).then(|| self.trace_of(env.thread()));
        let implicit = fields! {
            startTime: span.start,
            duration: span.duration,
            eventThread: thread.as_deref(),
            stackTrace: trace.as_ref(),
        };
        let mut body = Vec::with_capacity(64);
        body.number(event.id);
        let stage = &mut *self.store.stage();
        if stage.is_open() {
            self.encoder(env, stage).put_fields(&mut body, event, &[values, implicit]);
            stage.events.event(&body);
            self.store.event_added(env, stage);
        }
    }
}

/// What the recorder keeps for a thread. A virtual thread uses its carrier's.
#[derive(Default)]
pub(super) struct Local {
    identity: Mutex<Option<(u64, Arc<Identity>)>>,
    pub(super) writer: Mutex<super::writer::Writer>,
    pub(super) history: super::events::History,
    pub(super) samples: super::sampler::Requests,
}

pub(super) fn local(thread: &Thread) -> &Local {
    let local = thread.recorded.get_or_init(|| Box::new(Local::default()));
    local.downcast_ref().expect("only the recorder sets it")
}

/// The calling thread. It is described anew in each epoch, since its name can change.
pub(super) fn current_identity(env: &Env) -> Arc<Identity> {
    let (key, epoch) = (Identity::current_key(env), recorder().store.epoch());
    let mut cached = local(env.thread()).identity.lock().unwrap();
    cached.take_if(|(made_in, identity)| (*made_in, identity.key) != (epoch, key));
    cached.get_or_insert_with(|| (epoch, Arc::new(Identity::current(env)))).1.clone()
}
