//! Runs initializers under watch, and commits them or rolls them back.
//!
//! Each class has a transaction of its own, nested in that of the class that needs it. It commits alone, since a
//! program could have initialized it first, and for the same reason the outer one may not read its mutable state. Only
//! the classes of a cycle share their fate.
//!
//! Taking a monitor is not watched, since the initializer releases it and could only have waited for it. Nor is a class
//! that is not found, unless a run can find more: the class path and the modules are otherwise those of the build.

use std::cell::RefCell;
use std::rc::Rc;

use vm::bindings::class;
use vm::frame::FrameKind;
use vm::link::prepared::is_prepared;
use vm::meta::{ClassFlags, ClassState, Constant, LoaderKind};
use vm::observer::{Action, Observer, Place, Service};
use vm::{Class, Env, Field, Link, Result, Throw, Value};

use super::access::Verdict;
use super::state::{State, Transaction};
use super::{Choice, InitializationPolicy, Reason, audit, private, survey};
use crate::java::is_jdk;

pub(super) struct Transactions {
    policy: InitializationPolicy,
    /// Never borrowed while Java runs.
    state: RefCell<State>,
}

impl Transactions {
    /// Tries a class from outside any transaction.
    pub(super) fn run(env: &mut Env, policy: &InitializationPolicy, state: &mut State, class: Link<Class>) {
        let this = Rc::new(Self { policy: policy.clone(), state: RefCell::new(std::mem::take(state)) });
        env.observed_by(Some(this.clone()), |env| env.scope(|env| this.decide(env, class)));
        *state = this.state.take();
        state.memory.forget_objects();
    }

    fn is_open(&self, class: Link<Class>) -> bool {
        self.state.borrow().is_open(class)
    }

    fn decide(&self, env: &mut Env, class: Link<Class>) {
        let verdict = match self.policy.choice(&class.java_name()) {
            _ if jdk::resume::initializes_at_run_time(class) => Err(Reason::PerProcess),
            Choice::Force => self.force(env, class).map_err(|throw| Reason::Broken(env.describe(env.catch(throw)))),
            // A class with no initializer has nothing to put off.
            Choice::Wait if class.initializer.is_some() => Err(Reason::Asked),
            _ if audit::has_unchecked_initializer(class) => self.force(env, class).map_err(|throw| thrown(env, throw)),
            _ => {
                // Supertypes go first, so that a cycle through one is always entered from that end.
                let with_defaults = class.all_interfaces().filter(|it| it.flags.has(ClassFlags::DECLARES_DEFAULTS));
                for supertype in class.superclass.into_iter().chain(with_defaults).filter(|_| !class.is_interface()) {
                    if self.is_open(supertype) {
                        self.decide(env, supertype);
                    }
                }
                if !self.is_open(class) {
                    return;
                }
                self.transact(env, class)
            }
        };
        let mut state = self.state.borrow_mut();
        state.tried.push(class);
        state.reasons.extend(verdict.err().map(|reason| (class, reason)));
    }

    fn force(&self, env: &mut Env, class: Link<Class>) -> Result<()> {
        self.making_for(env, None, |env| env.observed_by(None, |env| env.initialize(class)))
    }

    /// Gives the objects that `body` makes to `owner`.
    fn making_for<T>(&self, env: &mut Env, owner: Option<Link<Class>>, body: impl FnOnce(&mut Env) -> T) -> T {
        let outer = self.state.borrow_mut().memory.owners.switch(env, owner);
        let result = body(env);
        self.state.borrow_mut().memory.owners.switch(env, outer);
        result
    }

    fn transact(&self, env: &mut Env, class: Link<Class>) -> Verdict {
        let position = self.state.borrow().open.len();
        self.state.borrow_mut().open.push(Transaction::new(class, position));
        let outcome = self.making_for(env, Some(class), |env| {
            env.link_class(class)?;
            class.set_state(ClassState::Initializing);
            env.showing_instructions(true, |env| env.run_initializers(class))
        });
        let outcome = outcome.map_err(|throw| thrown(env, throw));

        let state = &mut *self.state.borrow_mut();
        let Transaction { tied_to, cycle, filled, failure, .. } = state.open.pop().expect("pushed above");
        let verdict = failure.map_or(outcome, Err).and_then(|()| survey::survey(env, &mut state.memory, class));
        match (&verdict, state.open.last_mut()) {
            (Ok(()), Some(outer)) if tied_to < position => {
                outer.tied_to = outer.tied_to.min(tied_to);
                outer.cycle.extend(cycle);
                outer.filled.extend(filled);
            }
            (Ok(()), _) => cycle.iter().for_each(|member| member.set_state(ClassState::Initialized)),
            (Err(_), _) => {
                filled.into_iter().for_each(|cache| clear(env, cache));
                cycle.iter().for_each(|&member| roll_back(env, member));
                state.reasons.extend(cycle.into_iter().map(|member| (member, Reason::Needs(class))));
            }
        }
        verdict
    }

    /// Makes the innermost transaction roll back, however its initializer ends.
    fn doom(&self, reason: Reason) {
        if let Some(current) = self.state.borrow_mut().open.last_mut() {
            current.failure.get_or_insert(reason);
        }
    }

    /// Dooms the innermost transaction. Unchecked code gets an error that the JDK is written to survive anywhere.
    fn fail(&self, env: &mut Env, reason: Reason) -> Throw {
        self.doom(reason);
        env.throw_stack_overflow()
    }
}

fn thrown(env: &Env, throw: Throw) -> Reason {
    Reason::Throws(env.catch(throw).class().java_name())
}

fn clear(env: &Env, field: Link<Field>) {
    env.set_field(None, field, Value::from_bits(env, field.kind, 0));
}

/// Only its statics, and caches of them, lead to what an initializer made.
fn roll_back(env: &Env, class: Link<Class>) {
    class.fields.iter().filter(|field| field.is_static()).for_each(|&field| clear(env, field));
    let mirror = env.mirror(class);
    class::ENUM_CONSTANTS.set(mirror, None);
    class::ENUM_CONSTANT_DIRECTORY.set(mirror, None);
    if class.state() == ClassState::Initializing {
        class.set_state(ClassState::Linked);
    }
}

/// Whether linking a constant runs only audited bootstrap methods.
fn links_unseen(class: Link<Class>, index: u16) -> bool {
    let bootstrap = match class.constant(index) {
        Constant::InvokeDynamic { bootstrap, .. } => &class.info.bootstraps[usize::from(bootstrap)],
        // The JDK's hidden classes get their data so.
        Constant::Dynamic { .. } => return class.is_hidden(),
        _ => return true,
    };
    let Constant::MethodHandle { member, .. } = class.constant(bootstrap.method_handle as u16) else { return false };
    let Constant::Method(member) = class.constant(member) else { return false };
    matches!(class.constant(member.class), Constant::Class(holder) if audit::is_pure_bootstrap(holder))
}

impl Observer for Transactions {
    fn before(&self, env: &mut Env, place: Place, action: Action) -> Result<()> {
        if let Action::Get(None, field) = action
            && self.state.borrow().lacks_proof(place, field)
        {
            // Loading the nest may come here again.
            self.state.borrow_mut().memory.private_uses.insert(field, private::Uses::default());
            let uses = private::uses(env, field);
            self.state.borrow_mut().memory.private_uses.insert(field, uses);
        }
        let verdict = self.state.borrow_mut().check(env, place, action);
        verdict.map_err(|reason| self.fail(env, reason))
    }

    fn initialize(&self, env: &mut Env, class: Link<Class>) -> Result<()> {
        if self.state.borrow_mut().tie(class) {
            return Ok(());
        }
        // What unchecked code needs of the JDK, it gets. A native only passes on the name that the initializer gave it.
        let newest = env.thread().frames().next().filter(|frame| !matches!(frame.kind, FrameKind::Native(_)));
        let is_needed =
            self.state.borrow().open.last().zip(newest).is_some_and(|(it, frame)| it.runs_unchecked(frame.sp));
        let is_for_program = self.state.borrow().open.last().is_some_and(|current| !is_jdk(current.class));
        if is_needed && is_jdk(class) || is_for_program && audit::is_renewed(class) {
            return self.force(env, class);
        }
        if self.is_open(class) {
            self.decide(env, class);
        }
        if class.is_initialized() || self.state.borrow_mut().tie(class) {
            return Ok(());
        }
        Err(self.fail(env, Reason::Needs(class)))
    }

    fn serve(&self, env: &mut Env, service: Service, work: &mut dyn FnMut(&mut Env) -> Result<()>) -> Result<()> {
        let is_nested = self.state.borrow().open.last().is_none_or(|current| current.is_served);
        match service {
            Service::Load(loader) if loader.kind == LoaderKind::Custom && !is_prepared(loader) => {
                return Err(self.fail(env, Reason::CustomLoader));
            }
            Service::Link(class, index) if matches!(class.constant(index), Constant::String(_)) => return work(env),
            _ if is_nested => return work(env),
            Service::Link(class, index) if !links_unseen(class, index) => {
                return Err(self.fail(env, Reason::Bootstrap(class)));
            }
            _ => {}
        }
        let set_serving = |serving| self.state.borrow_mut().open.last_mut().expect("checked above").is_served = serving;
        set_serving(true);
        let result = self.making_for(env, None, |env| env.showing_instructions(false, work));
        set_serving(false);
        if result.is_err() && jdk::sys::beside::shows_classes() {
            self.doom(Reason::Misses);
        }
        result
    }

    fn skips_handlers(&self, frame: usize) -> bool {
        self.state
            .borrow()
            .open
            .last()
            .is_some_and(|current| current.failure.is_some() && !current.runs_unchecked(frame))
    }
}
