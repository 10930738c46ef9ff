//! The open transactions, and the verdict on each thing that the innermost one is about to do.

use classfile::descriptor;
use heap::ObjRef;
use rustc_hash::FxHashMap;
use vm::frame::FrameKind;
use vm::link::prepared::is_prepared;
use vm::meta::ClassState;
use vm::observer::{Action, Place};
use vm::{Class, Env, Field, Kind, Link, Method};

use super::access::{Memory, Verdict};
use super::natives::NativeCall;
use super::{Reason, audit, private};
use crate::java::is_jdk;

/// A step is a heap access, a call or a turn of a loop. These take about a fifth of a second.
const MAX_STEPS: u32 = 4_000_000;
const MAX_ELEMENTS: u64 = 8 << 20;
/// Far less than a build has. Whether a deeper initializer overflows its stack depends on the thread that runs it.
const MAX_STACK_BYTES: usize = 256 << 10;

/// An initializer that is running.
pub(super) struct Transaction {
    pub(super) class: Link<Class>,
    steps: u32,
    elements: u64,
    /// The address of its outermost frame.
    first_frame: usize,
    /// The position of the outermost open transaction whose class this one has used, or its own.
    pub(super) tied_to: usize,
    /// Classes whose initializers have ended, and commit with this one. They stay `Initializing`, so uses of them show.
    pub(super) cycle: Vec<Link<Class>>,
    /// The static caches of other classes that it wrote.
    pub(super) filled: Vec<Link<Field>>,
    /// The frame of the audited method that is running unchecked.
    pub(super) unchecked_frame: Option<usize>,
    /// Whether one of the VM's services is running.
    pub(super) is_served: bool,
    pub(super) failure: Option<Reason>,
}

impl Transaction {
    pub(super) fn new(class: Link<Class>, position: usize) -> Self {
        let (cycle, filled) = (vec![class], Vec::new());
        Self {
            class,
            steps: 0,
            elements: 0,
            first_frame: 0,
            tied_to: position,
            cycle,
            filled,
            unchecked_frame: None,
            is_served: false,
            failure: None,
        }
    }

    /// Whether the code in `frame` runs unchecked.
    pub(super) fn runs_unchecked(&self, frame: usize) -> bool {
        self.is_served || self.unchecked_frame.is_some_and(|trusted| frame <= trusted)
    }
}

/// How the code of a method is treated.
#[derive(Clone, Copy)]
enum Trust {
    Unchecked,
    /// The JDK's, or the program's that unchecked code may call.
    Library,
    Program,
    PureNative,
    /// Its class is initialized in the build, but will not be in the image.
    Refused,
    /// A run may get another answer than the build.
    ForRun,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) open: Vec<Transaction>,
    pub(super) memory: Memory,
    trust: FxHashMap<Link<Method>, Trust>,
    pub(super) tried: Vec<Link<Class>>,
    pub(super) reasons: FxHashMap<Link<Class>, Reason>,
}

impl State {
    /// Whether it is still to be decided when `class` is initialized.
    pub(super) fn is_open(&self, class: Link<Class>) -> bool {
        matches!(class.state(), ClassState::Loaded | ClassState::Linked) && !self.reasons.contains_key(&class)
    }

    /// The classes that were tried, in that order, each with the reason why it was put off, if it was.
    pub(super) fn outcomes(&self) -> impl Iterator<Item = (Link<Class>, Option<&Reason>)> {
        self.tried.iter().map(|&class| (class, self.reasons.get(&class)))
    }

    /// Whether checking a read of a static field takes a look at the code that can name it.
    pub(super) fn lacks_proof(&self, place: Place, field: Link<Field>) -> bool {
        let is_jdk_table = is_jdk(field.holder) && field.is_final();
        private::is_candidate(field)
            && field.holder.is_initialized()
            && !is_jdk_table
            && !self.memory.reflective_writes.may_reach(field)
            && self.open.last().is_some_and(|current| !current.runs_unchecked(place.frame))
            && !self.memory.private_uses.contains_key(&field)
    }

    pub(super) fn check(&mut self, env: &Env, place: Place, action: Action) -> Verdict {
        let method = place.method;
        let Some(current) = self.open.last_mut().filter(|current| !current.is_served) else { return Ok(()) };
        current.unchecked_frame.take_if(|&mut frame| place.frame > frame);
        let trust = *self.trust.entry(method).or_insert_with(|| trust_in(method));
        let actor = current.class;
        match (trust, current.unchecked_frame) {
            (Trust::ForRun, _) => return Err(Reason::Access),
            (Trust::Program, Some(_)) => return Err(Reason::Calls(method)),
            (_, Some(_)) => return self.unchecked(env, actor, action),
            _ if current.failure.is_some() => return current.failure.clone().map_or(Ok(()), Err),
            (Trust::Refused, _) => return Err(Reason::Needs(method.holder)),
            // `-ea` may be given when the executable starts.
            (Trust::Unchecked, _) if method.name == "desiredAssertionStatus" && !is_jdk(actor) => {
                return Err(Reason::Calls(method));
            }
            // Only the real loader of a prepared class knows its package's manifest.
            (Trust::Unchecked, _) if method.name == "getPackage" && is_prepared(actor.loader) => {
                return Err(Reason::CustomLoader);
            }
            (Trust::Unchecked, _) => {
                current.unchecked_frame = Some(place.frame);
                arguments(env).into_iter().try_for_each(|argument| self.memory.pass(env, actor, argument, method))?;
                return self.unchecked(env, actor, action);
            }
            _ => current.steps += 1,
        }
        if current.steps > MAX_STEPS {
            return Err(Reason::TooLong);
        }
        current.first_frame = current.first_frame.max(place.frame);
        if current.first_frame - place.frame > MAX_STACK_BYTES {
            return Err(Reason::TooDeep);
        }
        let mut allocate = |elements: u64| {
            current.elements = current.elements.saturating_add(elements);
            if current.elements > MAX_ELEMENTS { Err(Reason::TooLarge) } else { Ok(()) }
        };
        match action {
            Action::Get(None, field) if field.holder != actor && !field.holder.is_initialized() => {
                self.memory.get(env, actor, None, field).and(self.read_in_cycle(env, field))
            }
            Action::Get(object, field) => self.memory.get(env, actor, object, field),
            Action::Put(None, field) if field.holder != actor => {
                self.memory.put(actor, None, field).map(|()| current.filled.push(field))
            }
            Action::Put(object, field) => self.memory.put(actor, object, field),
            Action::Load(array, index) => {
                self.memory.follow_row(env, array, index);
                self.memory.read_array(actor, array, method)
            }
            Action::Store(array) => self.memory.write_array(actor, array, method),
            Action::Allocate(elements) => allocate(elements),
            Action::Native if matches!(trust, Trust::PureNative) => Ok(()),
            Action::Native => {
                let mut call = NativeCall { env, memory: &mut self.memory, actor, method };
                allocate(call.allocation()).and_then(|()| call.check())
            }
            Action::Step => Ok(()),
        }
    }

    /// Unchecked code may return an array that it loaded, and so its loads still tell which arrays never change.
    fn unchecked(&mut self, env: &Env, actor: Link<Class>, action: Action) -> Verdict {
        if let Action::Get(object, field) = action
            && field.descriptor.starts_with(b"[")
        {
            let _ = self.memory.get(env, actor, object, field);
        }
        Ok(())
    }

    /// Checks a read of a final field whose class is in a cycle with the reader.
    ///
    /// If an outer initializer has set the field, it would also have done so had the reader been first, for it would
    /// then have run to its end. But an inner one would not have come to its end before the outer one ran.
    fn read_in_cycle(&self, env: &Env, field: Link<Field>) -> Verdict {
        let is_outer = self.open.iter().any(|open| open.class == field.holder);
        let is_settled =
            if is_outer { env.field(None, field).bits() != 0 } else { audit::tolerates_cycles(field.holder) };
        if is_settled || field.constant_value != 0 { Ok(()) } else { Err(Reason::Cycle(field)) }
    }

    /// Notes that the innermost transaction uses a class that is being initialized, if a transaction does that.
    pub(super) fn tie(&mut self, class: Link<Class>) -> bool {
        let position = self.open.iter().rposition(|open| open.cycle.contains(&class));
        position
            .zip(self.open.last_mut())
            .map(|(position, current)| current.tied_to = current.tied_to.min(position))
            .is_some()
    }
}

/// The objects that the newest frame was called with, apart from its receiver.
fn arguments(env: &Env) -> Vec<ObjRef> {
    let Some(FrameKind::Interpreted(frame)) = env.thread().frames().next().map(|it| it.kind) else { return Vec::new() };
    let (method, mut objects) = (frame.method(), Vec::new());
    let mut slot = usize::from(!method.is_static());
    for kind in descriptor::parameter_kinds(&method.descriptor) {
        objects.extend(ObjRef::from_bits(frame.slots()[slot] as u32).filter(|_| kind == Kind::Reference));
        slot += kind.slots();
    }
    objects
}

fn trust_in(method: Link<Method>) -> Trust {
    let is_enum_values =
        method.name == "values" && method.holder.superclass.is_some_and(|it| it.name == "java/lang/Enum");
    match () {
        () if audit::is_unchecked(method) => Trust::Unchecked,
        () if audit::is_question_for_a_run(method) => Trust::ForRun,
        () if jdk::resume::initializes_at_run_time(method.holder) => Trust::Refused,
        () if !method.has_bytecode() && audit::is_pure_native(method) => Trust::PureNative,
        () if is_jdk(method.holder) || is_enum_values => Trust::Library,
        () => Trust::Program,
    }
}
