//! The debugger's side of the VM: `-agentlib:jdwp` and `-Xrunjdwp`.
//!
//! It speaks the Java Debug Wire Protocol itself. The JDK's agent is a shared library, which a static executable cannot
//! load, and it needs JVMTI, which would be a second and larger interface to serve.
//!
//! One thread reads the commands and answers them (`commands/`). A thread of the program reports its own events
//! (`hooks.rs`, `events.rs`), waits while it is suspended (`threads.rs`), and runs the calls that the debugger evaluates in it
//! (`invocation.rs`).
//!
//! - Only the interpreter raises events at instructions. The JIT stays on, and `arming.rs` keeps it from the methods
//!   that have a breakpoint or use a watched field. Its code keeps every local, and leaves throwing to the interpreter.
//! - Another thread's frames are read only while the world is stopped (`stack.rs`). So nothing relies for safety on a
//!   thread's being suspended.
//! - Every identifier, index and value in a packet is checked. A bad command gets an error, and a bad header ends the
//!   session.
//! - The end of a session undoes all that it did to threads and code.
//! - No thread reaches a safepoint while it holds [`State`] or the table of objects, which it locks in that order.

mod arming;
mod commands;
mod diversion;
mod events;
mod hooks;
mod ids;
mod invocation;
mod options;
mod requests;
mod stack;
mod step;
mod threads;
mod transport;
mod wire;

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use classpath::Error;
use rustc_hash::{FxHashMap, FxHashSet};
use vm::meta::Freed;
use vm::thread::Thread;
use vm::{Class, Component, Env, Global, HoldsLinks, Kind, Link, LinkTable, Method, Persistent, isolate, world};

use self::options::Options;
use self::requests::Request;
use self::threads::{ThreadId, Threads};
use self::transport::{Connection, Port};

struct Debugger {
    options: Options,
    state: LinkTable<Mutex<State>>,
    /// Notified when [`State::generation`] changes.
    changed: Condvar,
    objects: LinkTable<Mutex<ids::Objects>>,
    /// Whether any thread is suspended, steps or is diverted, or an unloaded class is yet to be reported.
    needs_attention: AtomicBool,
    /// Taken in native state, and held across safepoints, by the one thread that may change it.
    routes: Mutex<vm::debug::Routes>,
    /// The address of the thread that serves the commands.
    server: AtomicUsize,
    is_ending: AtomicBool,
}

#[derive(Default)]
struct State {
    connection: Option<Arc<Connection>>,
    generation: u64,
    requests: Vec<Request>,
    /// Of a request or of a composite.
    last_id: i32,
    /// `VirtualMachine.HoldEvents`.
    holds_events: bool,
    threads: Threads,
    /// With `includevirtualthreads`: those that have started and not ended.
    virtual_threads: FxHashMap<ThreadId, Persistent>,
    /// All that are loaded, without arrays.
    classes: Vec<Link<Class>>,
    /// The methods that the JIT is kept from.
    interpreted: FxHashSet<Link<Method>>,
}

impl HoldsLinks for State {
    fn forget(&mut self, freed: &Freed) {
        self.requests.retain_mut(|request| request.survives(freed));
        self.classes.forget(freed);
        self.interpreted.forget(freed);
    }
}

impl Component for Debugger {
    fn wake(&self) {
        self.changed.notify_all();
    }
}

fn debugger() -> &'static Debugger {
    isolate().existing_state().expect("the debugger has started")
}

fn state() -> MutexGuard<'static, State> {
    debugger().state.lock().unwrap()
}

impl State {
    fn next_id(&mut self) -> i32 {
        self.last_id = self.last_id % i32::MAX + 1;
        self.last_id
    }

    /// Lets the other threads act on a change.
    fn publish(&mut self) {
        let is_watched = self.threads.any_is_affected() || self.requests.iter().any(|request| request.step.is_some());
        debugger().needs_attention.store(is_watched || ids::has_unloaded(), SeqCst);
        self.generation += 1;
        debugger().changed.notify_all();
    }
}

/// Gives up the state until the next change. Returns false if there will be none, since the isolate is terminating.
fn await_change(env: &mut Env, locked: MutexGuard<State>) -> bool {
    let seen = locked.generation;
    drop(locked);
    let is_same = |state: &mut State| state.generation == seen && !isolate().is_terminating();
    env.blocking(|| drop(debugger().changed.wait_while(state(), is_same)));
    !isolate().is_terminating()
}

/// A class and the arrays of it that exist.
fn arrays_of(class: Link<Class>) -> impl Iterator<Item = Link<Class>> {
    std::iter::successors(Some(class), |class| class.array_class.get()).filter(|class| !class.is_primitive())
}

fn primitives() -> [Link<Class>; 8] {
    Kind::PRIMITIVES.map(|kind| world().primitive(kind))
}

/// Every class and array type. They stay loaded until the next safepoint.
fn classes(_: &Env) -> Vec<Link<Class>> {
    state().classes.iter().copied().chain(primitives()).flat_map(arrays_of).collect()
}

fn is_server(thread: &Thread) -> bool {
    debugger().server.load(Relaxed) == std::ptr::from_ref(thread).addr()
}

/// Starts the debugger if the options name it. With `suspend=y` this returns once a debugger has let the program run.
pub(crate) fn start(env: &mut Env) {
    if let Err(error) = try_start(env) {
        vm::fatal(&error.to_string());
    }
}

fn refusal(cause: impl Into<String>, hint: &str) -> Error {
    Error::new("cannot start the debugger", cause, hint)
}

fn try_start(env: &mut Env) -> Result<(), Error> {
    let Some(options) = Options::among(&jdk::options().vm_arguments)? else { return Ok(()) };
    if env.isolate().resumed {
        let cause = "this executable's build ran GraalVM features, so it must start from its compiled image";
        return Err(refusal(cause, "debug the program with `goblet run`, or build it with `-g` for `gdb`"));
    }
    let routes = vm::debug::Routes::new()
        .ok_or_else(|| refusal("there is no room left for code", "raise `-XX:ReservedCodeCacheSize`"))?;
    let debugger = env.isolate().add_state(Debugger {
        options,
        state: LinkTable::default(),
        changed: Condvar::new(),
        objects: LinkTable::default(),
        needs_attention: false.into(),
        routes: routes.into(),
        server: 0.into(),
        is_ending: false.into(),
    });
    let options = &debugger.options;
    let mut port = options.is_server.then(|| Port::open(options)).transpose()?;
    let first = env.blocking(|| match &mut port {
        Some(port) => options.suspends.then(|| port.accept(options)).transpose(),
        None => transport::connect(options).map(Some),
    })?;
    vm::debug::start(debugger, &debugger.routes.lock().unwrap());
    env.scope(|env| {
        let booted = vm::link::all_classes(env).into_iter().map(|mirror| mirror.as_class());
        state().classes.extend(booted.filter(|class| !class.is_array()));
    });
    env.isolate().listeners.add(debugger);
    let first = first.map(Arc::new);
    state().connection.clone_from(&first);
    events::report_start(env, options.suspends);

    let stack_size = env.isolate().config.stack_size;
    let thread = vm::thread::os_thread(stack_size).name("JDWP".to_owned());
    let run = move || serve(vm::thread::attach(stack_size, true), first, port);
    env.isolate().spawn(thread, run).map_err(|error| {
        refusal(format!("its thread does not start: {error}"), "allow the process more threads and memory")
    })?;
    events::await_start(env);
    Ok(())
}

/// Serves one debugger after another.
fn serve(mut env: Env, mut first: Option<Arc<Connection>>, mut port: Option<Port>) {
    let debugger = debugger();
    debugger.server.store(std::ptr::from_ref(env.thread()).addr(), SeqCst);
    // A redefinition may run class loaders.
    if let Err(throw) = jdk::adopt(&mut env, Global::SystemThreadGroup, "JDWP Transport Listener") {
        vm::fatal(&refusal(env.describe(env.catch(throw)), "raise `-Xmx`").to_string());
    }
    while !debugger.is_ending.load(SeqCst) {
        let connection = match (first.take(), &mut port) {
            (Some(connection), _) => connection,
            (None, Some(port)) => match env.blocking(|| port.accept(&debugger.options)) {
                Ok(connection) => Arc::new(connection),
                Err(error) => {
                    eprintln!("warning: no debugger can attach from now on: {}", error.cause);
                    break;
                }
            },
            (None, None) => break,
        };
        state().connection = Some(connection.clone());
        commands::serve(&mut env, &connection);
        end_session(&mut env);
        connection.close();
    }
    vm::thread::detach(env);
}

fn end_session(env: &mut Env) {
    let mut state = state();
    (state.connection, state.holds_events) = (None, false);
    state.requests.clear();
    state.threads.release();
    ids::clear();
    state.publish();
    drop(state);
    arming::update(env);
}
