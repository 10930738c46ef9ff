//! Turns what the VM shows and reports into events. All of it runs on the thread that it is about.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use classfile::opcode;
use vm::bindings::{thread, virtual_thread};
use vm::debug::{MonitorUse, Pause};
use vm::frame::Activation;
use vm::interpreter::InterpretedFrame;
use vm::listener::{Listener, Wait};
use vm::meta::{Constant, Use};
use vm::{Class, Env, Handle, Kind, Link, Method, Persistent, Result, Value};

use super::events::{Detail, Event, report, report_if_asked};
use super::ids::{self, Typed};
use super::requests::{self, EventKind, Policy, Request};
use super::stack::{self, Level};
use super::threads::{self, Hold, ThreadId, current_id};
use super::{Debugger, arming, diversion, is_server, state};

/// The newest method is about to return.
pub(super) fn report_exit(env: &mut Env, result: Typed, is_between_instructions: bool) {
    let is_asked = state().has_request(EventKind::is_exit);
    if let Some(level) = newest(env).filter(|_| is_asked) {
        let event = Event::in_code(env, EventKind::MethodExit, level, Detail::Returns(result));
        report(env, &[event], None, is_between_instructions);
    }
}

/// The method that has entered the runtime, if the debugger sees that.
fn newest(env: &Env) -> Option<Level> {
    stack::own_levels(env).next().filter(|level| level.position == 0)
}

/// Reports the steps that end at an instruction, the call that begins with it and its breakpoints, all together.
fn report_arrival(env: &mut Env, id: ThreadId, level: Level) {
    let Activation { method, bci } = level.at;
    let (mut locked, mut events) = (state(), Vec::new());
    if locked.threads.existing(id).is_some_and(|own| std::mem::take(&mut own.has_entered)) && bci == 0 {
        events.push((EventKind::MethodEntry, Detail::None));
    }
    for request in locked.requests.iter_mut().filter(|it| it.step.as_ref().is_some_and(|step| step.thread == id)) {
        let (levels, is_admitted) = (Vec::from_iter(stack::own_levels(env)), request.admits_class(method.holder));
        if request.step.as_mut().is_some_and(|step| step.ends_at(&levels, is_admitted)) {
            events.push((EventKind::Step, Detail::Step(request.id)));
        }
    }
    if locked.requests.iter().any(|request| request.kind == EventKind::Breakpoint && request.has_site(level.at)) {
        events.push((EventKind::Breakpoint, Detail::None));
    }
    drop(locked);
    let events: Vec<_> = events.into_iter().map(|(kind, detail)| Event::in_code(env, kind, level, detail)).collect();
    if !events.is_empty() {
        report(env, &events, None, true);
    }
}

/// Throws what the instruction would, if its field does not resolve.
fn report_field(env: &mut Env, frame: InterpretedFrame, at: Activation, usage: Use) -> Result<()> {
    if !state().requests.iter().any(|request| request.kind.is_watch() && request.has_site(at)) {
        return Ok(());
    }
    let index = u16::from_be_bytes([1, 2].map(|offset| at.method.code[usize::from(at.bci) + offset]));
    let field = vm::link::resolve_field(env, at.method, index, usage)?;
    if field.is_static() {
        env.initialize(field.holder)?;
    }
    let is_store = matches!(usage, Use::PutField | Use::PutStatic);
    let stored = is_store.then(|| operand(env, frame, field.kind, 0));
    let above = if is_store { field.kind.slots() } else { 0 };
    let instance = (!field.is_static()).then(|| operand(env, frame, Kind::Reference, above).1.object());
    if instance != Some(None) {
        let kind = if is_store { EventKind::FieldModification } else { EventKind::FieldAccess };
        let event = Event { kind, at: Some(at), instance: instance.flatten(), detail: Detail::Field { field, stored } };
        report(env, &[event], None, true);
    }
    Ok(())
}

/// The value below so many slots of the operand stack.
fn operand<'s>(env: &Env<'s>, frame: InterpretedFrame, kind: Kind, above: usize) -> Typed<'s> {
    let bits = frame.slots().get(frame.slots().len() - above - kind.slots()).copied();
    Typed(kind, Value::from_bits(env, kind, bits.unwrap_or(0)))
}

/// The handler that will catch an exception. Types go by their names, so that no loader runs.
fn handler_of(env: &Env, exception: Handle) -> Option<Activation> {
    stack::own_levels(env).find_map(|Level { at: Activation { method, bci }, .. }| {
        let catches = |index| match method.constants.constant(index) {
            Constant::Class(name) => exception.class().ancestry().any(|class| class.name == name),
            _ => true,
        };
        let mut covering = method.info.handlers.values().filter(|handler| (handler.start..handler.end).contains(&bci));
        let found = covering.find(|handler| method.has_bytecode() && catches(handler.catch_type));
        found.map(|handler| Activation { method, bci: handler.target })
    })
}

impl vm::debug::Debugger for Debugger {
    fn attend(&self, env: &mut Env, pause: Pause) {
        if !self.needs_attention.load(SeqCst) || is_server(env.thread()) {
            return;
        }
        if pause != Pause::None {
            for signature in ids::take_unloaded() {
                state().publish();
                report_if_asked(env, Event::new(EventKind::ClassUnload, Detail::Unloaded(signature)));
            }
            let place = Hold { is_for_event: false, is_between_instructions: pause == Pause::Poll };
            current_id(env).inspect(|&id| threads::hold(env, id, place));
        }
        // The thread may be on its way from the one of these to the other.
        let Some((mounted, carrier)) = env.current_thread().zip(env.carrier_thread()) else { return };
        let ([mounted, carrier], mut state) = ([mounted, carrier].map(|thread| ThreadId::of(env, thread)), state());
        for id in [mounted, carrier] {
            if state.steps(id).map(|step| step.shown_from = 0).count() > 0 || state.threads.diversion(id).is_some() {
                env.show_frames_from(0);
            }
        }
        if state.threads.suspensions(mounted) > 0 || pause == Pause::None && state.threads.suspensions(carrier) > 0 {
            env.thread().request_poll();
        }
    }

    fn entering(&self, env: &mut Env, method: Link<Method>) {
        let mut state = state();
        let enters =
            |it: &Request| it.kind == EventKind::MethodEntry || it.step.as_ref().is_some_and(|it| it.enters(method));
        if state.requests.iter().any(|request| enters(request) && request.admits_class(method.holder))
            && let Some(id) = current_id(env).filter(|_| stack::is_visible(method))
            && (state.has_request(|kind| kind == EventKind::MethodEntry) || state.steps(id).next().is_some())
        {
            state.threads.entry(id).has_entered = true;
            env.show_frames_from(0);
        }
    }

    fn native(&self, env: &mut Env, method: Link<Method>, result: Option<Value>) {
        match (result, newest(env).filter(|_| !is_server(env.thread()))) {
            (_, None) => {}
            (Some(result), _) => report_exit(env, Typed(method.result, result), false),
            (None, Some(level)) => {
                let event = Event::in_code(env, EventKind::MethodEntry, level, Detail::None);
                report_if_asked(env, event);
            }
        }
    }

    fn instruction<'s>(&self, env: &mut Env<'s>, frame: InterpretedFrame) -> Result<Option<Value<'s>>> {
        let Some(id) = current_id(env) else {
            env.show_frames_from(usize::MAX);
            return Ok(None);
        };
        let Some(level) = newest(env) else { return Ok(None) };
        threads::hold(env, id, Hold { is_for_event: false, is_between_instructions: true });
        report_arrival(env, id, level);
        match level.at.method.code[usize::from(level.at.bci)] {
            access @ opcode::GETSTATIC..=opcode::PUTFIELD => {
                report_field(env, frame, level.at, Use::of(access).expect("a field access"))?;
            }
            opcode::IRETURN..=opcode::RETURN => report_exit(env, operand(env, frame, frame.method().result, 0), true),
            _ => {}
        }
        let result = diversion::follow(env, id, frame);
        let mut state = state();
        let of_steps = state.steps(id).map(|step| step.shown_from).min().unwrap_or(usize::MAX);
        env.show_frames_from(if state.threads.diversion(id).is_some() { 0 } else { of_steps });
        result
    }

    fn thrown(&self, env: &mut Env, exception: Handle, is_new: bool, can_restart: bool) -> bool {
        let is_asked = state().has_request(|kind| kind == EventKind::Exception);
        if !is_asked && !self.needs_attention.load(SeqCst) {
            return false;
        }
        let Some(id) = current_id(env) else { return false };
        if let Some(level) = stack::own_levels(env).next().filter(|_| is_asked) {
            // The runtime passes on what the Java that it has called throws.
            let last = state().threads.entry(id).last_thrown.replace(Persistent::weak(exception));
            if is_new || last.and_then(|last| last.get(env)) != Some(exception) {
                let detail = Detail::Exception { exception, handler: handler_of(env, exception) };
                let event = Event::in_code(env, EventKind::Exception, level, detail);
                report(env, &[event], None, can_restart);
            }
        }
        self.attend(env, Pause::Call);
        can_restart && state().threads.diversion(id).is_some()
    }

    fn monitor(&self, env: &mut Env, object: Handle, usage: MonitorUse) {
        let Some((thread, level)) = threads::current(env).zip(stack::own_levels(env).next()) else { return };
        let mut state = state();
        let own = state.threads.entry(ThreadId::of(env, thread));
        let begins = matches!(usage, MonitorUse::Contending | MonitorUse::Waiting(_));
        if std::mem::replace(&mut own.awaits_monitor, begins) == begins {
            if begins && threads::is_virtual(thread) {
                own.has_timed_out = !virtual_thread::NOTIFIED.get(env, thread) && !thread::INTERRUPTED.get(env, thread);
            }
            return;
        }
        let (kind, number) = match usage {
            MonitorUse::Contending => (EventKind::Contending, 0),
            MonitorUse::Entered => (EventKind::Contended, 0),
            MonitorUse::Waiting(millis) => (EventKind::Waiting, millis),
            MonitorUse::Waited => (EventKind::Waited, std::mem::take(&mut own.has_timed_out).into()),
        };
        drop(state);
        let event = Event::in_code(env, kind, level, Detail::Monitor(object, number));
        report_if_asked(env, event);
    }
}

impl Listener for Debugger {
    fn waited(&self, env: &mut Env, wait: Wait, _: Duration) {
        if let (Wait::InMonitor { timed_out, .. }, Some(thread)) = (wait, env.current_thread())
            && let Some(own) = state().threads.existing(ThreadId::of(env, thread))
        {
            own.has_timed_out = timed_out && own.awaits_monitor;
        }
    }

    fn class_defined(&self, _: &mut Env, class: Link<Class>) {
        state().classes.push(class);
    }

    fn thread_started(&self, env: &mut Env) {
        report_if_asked(env, Event::new(EventKind::ThreadStart, Detail::None));
    }

    fn thread_ending(&self, env: &mut Env) {
        report_if_asked(env, Event::new(EventKind::ThreadDeath, Detail::None));
        let Some(id) = current_id(env) else { return };
        let mut state = state();
        let was_diverted = state.threads.diversion(id).is_some();
        state.threads.remove(id);
        state.virtual_threads.remove(&id);
        let has_stepped = state.steps(id).next().is_some();
        drop(state);
        if has_stepped || was_diverted {
            requests::remove(env, |request| request.step.as_ref().is_some_and(|step| step.thread == id));
        }
    }

    fn virtual_thread_started(&self, env: &mut Env) {
        if let Some(thread) = env.current_thread().filter(|_| self.options.lists_virtual_threads) {
            state().virtual_threads.insert(ThreadId::of(env, thread), Persistent::new(thread));
        }
        self.thread_started(env);
    }

    fn virtual_thread_ending(&self, env: &mut Env) {
        self.thread_ending(env);
    }

    fn class_linked(&self, env: &mut Env, class: Link<Class>) {
        if state().requests.iter_mut().fold(false, |found, request| request.find_sites(class) | found) {
            arming::update(env);
        }
        env.scope(|env| report_if_asked(env, Event::new(EventKind::ClassPrepare, Detail::Prepared(class))));
    }

    /// As on `java`, its breakpoints are cleared.
    fn class_redefined(&self, env: &mut Env, class: Link<Class>) {
        let mut state = state();
        for request in state.requests.iter_mut().filter(|request| request.kind.is_watch()) {
            request.sites.retain(|site| site.method.holder != class || site.method.is_obsolete());
            request.find_sites(class);
        }
        drop(state);
        let is_in_class = |request: &Request| request.sites.iter().any(|site| site.method.holder == class);
        requests::remove(env, |request| request.kind == EventKind::Breakpoint && is_in_class(request));
    }

    fn vm_ending(&self, env: &mut Env) {
        if !self.is_ending.swap(true, SeqCst) && !is_server(env.thread()) {
            report(env, &[Event::new(EventKind::VmDeath, Detail::None)], Some(Policy::None), false);
            state().connection.take().inspect(|connection| connection.close());
        }
    }
}
