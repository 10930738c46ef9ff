//! Sends the events that a request wants, and suspends threads for them.

use std::sync::MutexGuard;

use vm::frame::Activation;
use vm::{Class, Env, Field, Handle, Link};

use super::ids::{self, Typed};
use super::requests::{EventKind, Policy};
use super::stack::Level;
use super::threads::{self, Hold, ThreadId, current_id};
use super::wire::Output;
use super::{State, arming, await_change, state};

pub(super) struct Event<'a> {
    pub(super) kind: EventKind,
    pub(super) at: Option<Activation>,
    /// The receiver, or the object whose field is used.
    pub(super) instance: Option<Handle<'a>>,
    pub(super) detail: Detail<'a>,
}

pub(super) enum Detail<'a> {
    None,
    /// The step of this request has ended.
    Step(i32),
    Returns(Typed<'a>),
    Exception {
        exception: Handle<'a>,
        handler: Option<Activation>,
    },
    Field {
        field: Link<Field>,
        stored: Option<Typed<'a>>,
    },
    /// With the milliseconds of a wait that begins, or whether one has run out.
    Monitor(Handle<'a>, i64),
    Prepared(Link<Class>),
    Unloaded(String),
}

impl<'a> Event<'a> {
    pub(super) fn new(kind: EventKind, detail: Detail<'a>) -> Self {
        Self { kind, at: None, instance: None, detail }
    }

    pub(super) fn in_code(env: &Env<'a>, kind: EventKind, level: Level, detail: Detail<'a>) -> Self {
        Self { kind, at: Some(level.at), instance: level.receiver(env).ok().flatten(), detail }
    }

    /// What a filter on classes tests.
    pub(super) fn class(&self) -> Option<Link<Class>> {
        match (&self.detail, self.kind) {
            (&Detail::Prepared(class), _) => Some(class),
            (Detail::Monitor(object, _), EventKind::Waiting | EventKind::Waited) => Some(object.class()),
            _ => self.at.map(|at| at.method.holder),
        }
    }

    fn write(&self, env: &Env, out: &mut Output, thread: Option<Handle>, (kind, request): (EventKind, i32)) {
        out.byte(kind as u8).int(request);
        if !matches!(kind, EventKind::ClassUnload | EventKind::VmDeath) {
            out.object(env, thread);
        }
        if let Detail::Monitor(object, _) = self.detail {
            out.tagged(env, object);
        }
        self.at.inspect(|&at| _ = out.location(env, at));
        match self.detail {
            Detail::Returns(value) if kind == EventKind::MethodExitWithValue => out.value(env, value),
            Detail::Exception { exception, handler } => out.tagged(env, exception).location(env, handler),
            Detail::Field { field, stored } => {
                out.tagged_class(env, field.holder).field(env, field).tagged(env, self.instance);
                stored.into_iter().fold(out, |out, value| out.value(env, value))
            }
            Detail::Prepared(class) => {
                out.tagged_class(env, class).string(&ids::signature(class)).int(ids::status(class))
            }
            Detail::Unloaded(ref signature) => out.string(signature),
            Detail::Monitor(_, millis) if kind == EventKind::Waiting => out.long(millis.cast_unsigned()),
            Detail::Monitor(_, has_timed_out) if kind == EventKind::Waited => out.boolean(has_timed_out != 0),
            Detail::None | Detail::Step(_) | Detail::Returns(_) | Detail::Monitor(..) => out,
        };
    }
}

/// Sends one composite with all that is wanted of `events`, once the threads that it suspends have stopped. With
/// `unasked`, the first event is sent in any case. Returns the current thread if it is suspended by that.
fn send(env: &mut Env, events: &[Event], unasked: Option<Policy>, is_between_instructions: bool) -> Option<ThreadId> {
    let current = threads::current(env);
    let id = current.map(|thread| ThreadId::of(env, thread));
    let mut locked = match id {
        Some(id) => await_turn(env, id, is_between_instructions)?,
        None => state(),
    };
    let connection = locked.connection.clone()?;
    let thread = current.filter(|_| !matches!(events[0].kind, EventKind::ClassUnload | EventKind::VmDeath));
    let mut wanted = Vec::from_iter(unasked.map(|policy| (&events[0], events[0].kind, 0, policy)));
    for event in events {
        for request in &mut locked.requests {
            if request.wants(env, thread, event) {
                wanted.push((event, request.kind, request.id, request.policy));
            }
        }
    }
    let has_expired = locked.requests.extract_if(.., |request| request.has_expired()).count() > 0;
    let policy = wanted.iter().map(|&(.., policy)| policy).max();
    let policy = policy.map(|policy| if policy == Policy::Thread && thread.is_none() { Policy::All } else { policy });
    let suspended = id.filter(|_| policy > Some(Policy::None));
    if policy > Some(Policy::None) {
        locked.change_suspension(env, id.filter(|_| policy == Some(Policy::Thread)), 1);
        suspended.inspect(|&id| {
            locked.threads.entry(id).hold = Some(Hold { is_for_event: true, is_between_instructions });
        });
    } else if has_expired {
        locked.publish();
    }
    let packet = policy.map(|policy| {
        let mut packet = Output::composite(locked.next_id());
        packet.byte(policy as u8).count(wanted.len());
        wanted.iter().for_each(|&(event, kind, request, _)| event.write(env, &mut packet, thread, (kind, request)));
        packet
    });
    drop(locked);
    if has_expired {
        arming::update(env);
    }
    if policy == Some(Policy::All) {
        threads::settle(env);
    }
    let packet = packet?;
    env.blocking(|| connection.send(packet));
    suspended
}

/// A thread reports nothing while it is suspended, or while events are held. `None` if it is diverted from the
/// instruction that it was to report.
fn await_turn(env: &mut Env, id: ThreadId, is_between_instructions: bool) -> Option<MutexGuard<'static, State>> {
    loop {
        let state = state();
        let diversion = state.threads.diversion(id);
        if diversion.is_some_and(|it| is_between_instructions || it.is_immediate()) || env.isolate().is_terminating() {
            return None;
        } else if state.threads.suspensions(id) > 0 {
            drop(state);
            threads::hold(env, id, Hold { is_for_event: false, is_between_instructions });
        } else if state.holds_events {
            await_change(env, state);
        } else {
            return Some(state);
        }
    }
}

/// Sends the events, and waits while they suspend the thread.
pub(super) fn report(env: &mut Env, events: &[Event], unasked: Option<Policy>, is_between_instructions: bool) {
    if let Some(id) = send(env, events, unasked, is_between_instructions) {
        threads::hold(env, id, Hold { is_for_event: true, is_between_instructions });
    }
}

/// The same for an event of the VM, if any request is of its kind.
pub(super) fn report_if_asked(env: &mut Env, event: Event) {
    if state().has_request(|kind| kind == event.kind) {
        report(env, &[event], None, false);
    }
}

/// Nothing can resume the thread yet, so it waits only in [`await_start`].
pub(super) fn report_start(env: &mut Env, suspends: bool) {
    let policy = if suspends { Policy::All } else { Policy::None };
    env.scope(|env| send(env, &[Event::new(EventKind::VmStart, Detail::None)], Some(policy), false));
}

pub(super) fn await_start(env: &mut Env) {
    if let Some(id) = env.scope(|env| current_id(env)) {
        threads::hold(env, id, Hold { is_for_event: true, is_between_instructions: false });
    }
}
