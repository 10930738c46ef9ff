//! Calls that the debugger evaluates. A thread that is held for an event runs them on top of its own frames, and sends
//! the reply itself, so that other commands are served meanwhile.

use std::sync::Arc;

use classfile::descriptor;
use vm::{Class, Env, Handle, Kind, Link, Method, Persistent, Result, Value};

use super::ids::{Kept, Typed};
use super::state;
use super::threads::{self, Hold, ThreadId};
use super::transport::Connection;
use super::wire::{Error, Input, Outcome, Output, require};

/// The bits of `InvokeOptions`.
const SINGLE_THREADED: i32 = 1;
const NONVIRTUAL: i32 = 2;

#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Static,
    Constructor,
    Instance(Handle<'a>),
}

pub(super) struct Invocation {
    method: Link<Method>,
    /// Keeps that loaded.
    _holder: Persistent,
    receiver: Option<Persistent>,
    arguments: Vec<Kept>,
    options: i32,
    reply: Output,
    connection: Arc<Connection>,
}

/// Reads the method, the arguments and the options of a command, and takes its reply.
pub(super) fn request(
    env: &mut Env,
    (target, class, thread): (Target, Link<Class>, Handle),
    input: &mut Input,
    reply: &mut Output,
) -> Outcome {
    let (method, given, options) = (input.method(env)?, input.list(|input| input.value(env))?, input.int()?);
    let is_plain = !method.name.starts_with(b"<");
    let is_callable = match target {
        Target::Static => is_plain && method.is_static() && class.is_subtype_of(method.holder),
        Target::Constructor => method.is_constructor() && method.holder == class,
        Target::Instance(object) => is_plain && !method.is_static() && object.is_instance_of(method.holder),
    };
    require(is_callable, Error::InvalidMethod)?;
    let parameters = descriptor::parameters(&method.descriptor);
    require(parameters.clone().count() == given.len(), Error::IllegalArgument)?;
    given.iter().zip(parameters).try_for_each(|(value, declared)| value.as_a(declared).map(drop))?;

    let (id, mut state) = (ThreadId::of(env, thread), state());
    let (connection, is_suspended) = (state.connection.clone(), state.threads.suspensions(id) > 0);
    let own = state.threads.existing(id).ok_or(Error::InvalidThread)?;
    require(!own.is_invoking, Error::AlreadyInvoking)?;
    require(is_suspended && own.hold.is_some_and(|hold| hold.is_for_event), Error::InvalidThread)?;
    // The call's first instruction would be the one that is diverted.
    require(own.diversion.is_none(), Error::InvalidThread)?;
    own.invocation = Some(Invocation {
        method,
        _holder: Persistent::new(env.mirror(method.holder)),
        receiver: if let Target::Instance(object) = target { Some(Persistent::new(object)) } else { None },
        arguments: given.into_iter().map(Kept::new).collect(),
        options,
        connection: connection.ok_or(Error::Internal)?,
        reply: std::mem::take(reply),
    });
    own.is_invoking = true;
    state.change_suspension(env, (options & SINGLE_THREADED != 0).then_some(id), -1);
    Ok(())
}

impl Invocation {
    /// The current thread is `id`. It ends up suspended again, and so do the others that the request resumed.
    pub(super) fn run(mut self, env: &mut Env, id: ThreadId, place: Hold) {
        let outcome = self.call(env).map_err(|throw| env.catch(throw));
        let mut state = state();
        if !state.connection.as_ref().is_some_and(|current| Arc::ptr_eq(current, &self.connection)) {
            return;
        }
        state.change_suspension(env, (self.options & SINGLE_THREADED != 0).then_some(id), 1);
        let own = state.threads.entry(id);
        (own.is_invoking, own.hold) = (false, Some(place));
        let kind = if self.method.is_constructor() { Kind::Reference } else { self.method.result };
        let result = outcome.unwrap_or_else(|_| Value::from_bits(env, kind, 0));
        self.reply.value(env, Typed(kind, result)).tagged(env, outcome.err());
        drop(state);
        threads::settle(env);
        let (connection, reply) = (&self.connection, std::mem::take(&mut self.reply));
        env.blocking(|| connection.send(reply));
    }

    fn call<'s>(&self, env: &mut Env<'s>) -> Result<Value<'s>> {
        let method = self.method.original();
        let arguments: Vec<Value> = self.arguments.iter().map(|argument| argument.get(env)).collect();
        let with = |receiver: Handle<'s>| [&[receiver.into()], &arguments[..]].concat();
        match self.receiver.as_ref().and_then(|receiver| receiver.get(env)) {
            Some(receiver) if self.options & NONVIRTUAL != 0 => env.call(method, &with(receiver)),
            Some(receiver) => env.call_virtual(method, receiver, &arguments),
            None if method.is_static() => env.initialize(method.holder).and_then(|()| env.call(method, &arguments)),
            None => {
                let object = env.new_instance(method.holder)?;
                env.call(method, &with(object)).map(|_| object.into())
            }
        }
    }
}
