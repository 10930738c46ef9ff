//! Event requests: how they are read, and which events they want.

use classfile::{bytecode, opcode};
use vm::frame::Activation;
use vm::meta::{Constant, Freed};
use vm::{Class, Env, Field, Handle, Link, Persistent};

use super::commands::class_file;
use super::events::{Detail, Event};
use super::stack::Stack;
use super::step::{Depth, Step};
use super::threads::{ThreadId, is_virtual};
use super::wire::{Error, Input, Outcome, require};
use super::{State, arming, ids, state};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EventKind {
    Step = 1,
    Breakpoint = 2,
    Exception = 4,
    ThreadStart = 6,
    ThreadDeath = 7,
    ClassPrepare = 8,
    ClassUnload = 9,
    FieldAccess = 20,
    FieldModification = 21,
    MethodEntry = 40,
    MethodExit = 41,
    MethodExitWithValue = 42,
    Contending = 43,
    Contended = 44,
    Waiting = 45,
    Waited = 46,
    VmStart = 90,
    VmDeath = 99,
}

impl EventKind {
    pub(super) const OF_MONITORS: [Self; 4] = [Self::Contending, Self::Contended, Self::Waiting, Self::Waited];

    fn read(input: &mut Input) -> Outcome<Self> {
        use EventKind::*;
        let number = input.byte()?;
        let of_code = [Step, Breakpoint, Exception, FieldAccess, FieldModification];
        let of_calls = [MethodEntry, MethodExit, MethodExitWithValue];
        let others = [ThreadStart, ThreadDeath, ClassPrepare, ClassUnload, VmStart, VmDeath];
        let mut all = of_code.into_iter().chain(of_calls).chain(Self::OF_MONITORS).chain(others);
        all.find(|&kind| kind as u8 == number).ok_or(Error::InvalidEventType)
    }

    pub(super) fn is_exit(self) -> bool {
        matches!(self, Self::MethodExit | Self::MethodExitWithValue)
    }

    pub(super) fn is_watch(self) -> bool {
        matches!(self, Self::FieldAccess | Self::FieldModification)
    }
}

/// Which threads an event suspends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Policy {
    None,
    Thread,
    All,
}

enum Filter {
    /// How many more events must get this far.
    Count(i32),
    Thread(ThreadId),
    PlatformThreads,
    Subtype(Link<Class>),
    ClassName {
        pattern: String,
        is_wanted: bool,
    },
    SourceName(String),
    Location(Activation),
    Exception {
        class: Option<Link<Class>>,
        caught: bool,
        uncaught: bool,
    },
    Field(Link<Field>),
    Instance(Option<Persistent>),
}

pub(super) struct Request {
    pub(super) id: i32,
    pub(super) kind: EventKind,
    pub(super) policy: Policy,
    /// They apply in this order.
    filters: Vec<Filter>,
    pub(super) step: Option<Step>,
    /// The instructions that must be shown: that of a breakpoint, or those that may use a watched field.
    pub(super) sites: Vec<Activation>,
}

/// A pattern may begin or end with `*`.
fn matches_pattern(name: &str, pattern: &str) -> bool {
    match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
        (Some(end), _) => name.ends_with(end),
        (None, Some(start)) => name.starts_with(start),
        (None, None) => name == pattern,
    }
}

/// The name of the source file, and those in the file sections of a source map (JSR 45).
fn has_source(class: Link<Class>, pattern: &str) -> bool {
    let map = class_file::debug_extension(class).unwrap_or_default();
    let mut is_in_files = false;
    let mut mapped = map.lines().filter_map(|line| {
        is_in_files = if line.starts_with('*') { line.trim_end() == "*F" } else { is_in_files };
        let (number, name) = line.trim_start_matches(['+', ' ']).split_once(' ')?;
        (is_in_files && number.parse::<u32>().is_ok()).then(|| name.trim())
    });
    class.current().info.source_file.is_some_and(|file| matches_pattern(&file.to_string(), pattern))
        || mapped.any(|name| matches_pattern(name, pattern))
}

impl Filter {
    /// Any other than a filter on classes admits all.
    fn admits_class(&self, class: Link<Class>) -> bool {
        match self {
            &Self::Subtype(wanted) => class.is_subtype_of(wanted),
            Self::ClassName { pattern, is_wanted } => matches_pattern(&class.java_name(), pattern) == *is_wanted,
            _ => true,
        }
    }

    fn admits(&mut self, env: &Env, thread: Option<Handle>, event: &Event) -> bool {
        match (self, &event.detail) {
            (Self::Count(left), _) => {
                *left -= 1;
                *left == 0
            }
            (&mut Self::Thread(id), _) => thread.is_some_and(|thread| ThreadId::of(env, thread) == id),
            (Self::PlatformThreads, _) => !thread.is_some_and(is_virtual),
            (Self::ClassName { pattern, is_wanted }, Detail::Unloaded(signature)) => {
                let name = signature[1..signature.len() - 1].split('/').map(|part| part.replace('.', "/"));
                matches_pattern(&name.collect::<Vec<_>>().join("."), pattern) == *is_wanted
            }
            (Self::SourceName(pattern), _) => event.class().is_some_and(|class| has_source(class, pattern)),
            (Self::Location(wanted), _) => {
                event.at.is_some_and(|at| (at.method, at.bci) == (wanted.method, wanted.bci))
            }
            (&mut Self::Exception { class, caught, uncaught }, Detail::Exception { exception, handler }) => {
                class.is_none_or(|class| exception.is_instance_of(class))
                    && if handler.is_some() { caught } else { uncaught }
            }
            (Self::Field(wanted), Detail::Field { field, .. }) => wanted == field,
            // As on `java`, an event that has no instance passes.
            (Self::Instance(wanted), _) => {
                event.instance.is_none() || event.instance == wanted.as_ref().and_then(|wanted| wanted.get(env))
            }
            (filter, _) => event.class().is_none_or(|class| filter.admits_class(class)),
        }
    }
}

impl Request {
    fn read(env: &mut Env, input: &mut Input) -> Outcome<Self> {
        use EventKind as K;
        let kind = K::read(input)?;
        let policies = [Policy::None, Policy::Thread, Policy::All];
        let policy = *policies.get(usize::from(input.byte()?)).ok_or(Error::IllegalArgument)?;
        let mut request = Self { id: 0, kind, policy, filters: Vec::new(), step: None, sites: Vec::new() };
        let is_of_thread = matches!(kind, K::ThreadStart | K::ThreadDeath);
        for _ in 0..input.count()? {
            let (filter, applies) = match input.byte()? {
                1 => (Filter::Count(Some(input.int()?).filter(|&count| count > 0).ok_or(Error::InvalidCount)?), true),
                // The protocol has reserved `Conditional`, and given it no meaning.
                2 => return Err(Error::NotImplemented),
                3 => (Filter::Thread(ThreadId::of(env, input.thread(env)?)), kind != K::ClassUnload),
                4 => (Filter::Subtype(input.class(env)?), !is_of_thread && kind != K::ClassUnload),
                number @ (5 | 6) => {
                    (Filter::ClassName { pattern: input.string()?, is_wanted: number == 5 }, !is_of_thread)
                }
                7 => {
                    let applies = matches!(kind, K::Breakpoint | K::Step | K::Exception) || kind.is_watch();
                    (Filter::Location(input.location(env)?), applies)
                }
                8 => {
                    let (class, caught, uncaught) = (input.nullable_class(env)?, input.boolean()?, input.boolean()?);
                    (Filter::Exception { class, caught, uncaught }, kind == K::Exception)
                }
                9 => (Filter::Field(input.class(env).and_then(|_| input.field(env))?), kind.is_watch()),
                10 => {
                    let step = request.step.insert(read_step(env, input)?);
                    (Filter::Thread(step.thread), kind == K::Step)
                }
                11 => {
                    let applies = !is_of_thread && !matches!(kind, K::ClassPrepare | K::ClassUnload);
                    (Filter::Instance(input.nullable(env)?.map(Persistent::weak)), applies)
                }
                12 => (Filter::SourceName(input.string()?), kind == K::ClassPrepare),
                13 => (Filter::PlatformThreads, is_of_thread),
                _ => return Err(Error::IllegalArgument),
            };
            require(applies, Error::IllegalArgument)?;
            request.filters.push(filter);
        }
        if kind == K::Breakpoint {
            let location = |filter: &Filter| if let &Filter::Location(at) = filter { Some(at) } else { None };
            request.sites.push(request.filters.iter().find_map(location).ok_or(Error::IllegalArgument)?);
        }
        let is_whole = request.step.is_some() == (kind == K::Step) && request.field().is_some() == kind.is_watch();
        require(is_whole, Error::IllegalArgument).map(|()| request)
    }

    fn field(&self) -> Option<Link<Field>> {
        self.filters.iter().find_map(|filter| if let &Filter::Field(field) = filter { Some(field) } else { None })
    }

    /// Adds the instructions of `class` that may use the watched field, going by its name. Returns whether any do.
    pub(super) fn find_sites(&mut self, class: Link<Class>) -> bool {
        let Some(field) = self.field() else { return false };
        let opcode = match (field.is_static(), self.kind == EventKind::FieldAccess) {
            (true, true) => opcode::GETSTATIC,
            (true, false) => opcode::PUTSTATIC,
            (false, true) => opcode::GETFIELD,
            (false, false) => opcode::PUTFIELD,
        };
        let before = self.sites.len();
        for method in class.methods.values().map(|method| method.current()).filter(|it| it.code.contains(&opcode)) {
            let names_it = |index| {
                matches!(method.constants.constant(index), Constant::Field(named)
                    if (named.name, named.descriptor) == (field.name, field.descriptor))
            };
            let uses = bytecode::instructions(&method.code).flatten().filter(|(bci, instruction)| {
                method.code[bci.index()] == opcode && instruction.constant().is_some_and(names_it)
            });
            self.sites.extend(uses.map(|(bci, _)| Activation { method, bci: bci.0 }));
        }
        self.sites.len() > before
    }

    pub(super) fn has_site(&self, at: Activation) -> bool {
        self.sites.iter().any(|site| (site.method, site.bci) == (at.method, at.bci))
    }

    pub(super) fn admits_class(&self, class: Link<Class>) -> bool {
        self.filters.iter().all(|filter| filter.admits_class(class))
    }

    /// Counts the event too.
    pub(super) fn wants(&mut self, env: &Env, thread: Option<Handle>, event: &Event) -> bool {
        let is_own = match event.detail {
            Detail::Step(id) => id == self.id,
            _ => self.kind == event.kind || self.kind.is_exit() && event.kind.is_exit(),
        };
        is_own && self.filters.iter_mut().all(|filter| filter.admits(env, thread, event))
    }

    pub(super) fn has_expired(&self) -> bool {
        self.filters.iter().any(|filter| matches!(filter, Filter::Count(..=0)))
    }

    /// Forgets what was unloaded, and returns false if it can want no event any more.
    pub(super) fn survives(&mut self, freed: &Freed) -> bool {
        self.sites.retain(|site| !freed.has(site.method));
        !self.filters.iter().any(|filter| match *filter {
            Filter::Subtype(class) | Filter::Exception { class: Some(class), .. } => freed.has(class),
            Filter::Location(at) => freed.has(at.method),
            Filter::Field(field) => freed.has(field),
            _ => false,
        })
    }
}

fn read_step(env: &mut Env, input: &mut Input) -> Outcome<Step> {
    let (thread, size, depth) = (input.thread(env)?, input.int()?, input.int()?);
    let depth = *[Depth::Into, Depth::Over, Depth::Out].get(depth as usize).ok_or(Error::IllegalArgument)?;
    require(matches!(size, 0 | 1), Error::IllegalArgument)?;
    Ok(Stack::of(env, thread, |env, stack| Step::new(ThreadId::of(env, thread), depth, size == 1, &stack.levels)))
}

impl State {
    pub(super) fn has_request(&self, test: impl Fn(EventKind) -> bool) -> bool {
        self.requests.iter().any(|request| test(request.kind))
    }

    pub(super) fn steps(&mut self, thread: ThreadId) -> impl Iterator<Item = &mut Step> {
        self.requests.iter_mut().filter_map(|it| it.step.as_mut()).filter(move |step| step.thread == thread)
    }
}

/// `EventRequest.Set`. Returns the request's identifier.
pub(super) fn set(env: &mut Env, input: &mut Input) -> Outcome<i32> {
    let mut request = Request::read(env, input)?;
    let needs_interpreter = request.step.is_some() || request.kind.is_exit() || request.kind == EventKind::MethodEntry;
    // A class that is prepared from here on finds the request, or else is listed.
    let mut locked = state();
    if request.kind.is_watch() {
        let prepared = locked.classes.iter().copied().filter(|&class| ids::is_prepared(class));
        prepared.for_each(|class| _ = request.find_sites(class));
    }
    let id = locked.next_id();
    locked.requests.push(Request { id, ..request });
    locked.publish();
    drop(locked);
    arming::update(env);
    if needs_interpreter {
        arming::leave_compiled_frames(env);
    }
    Ok(id)
}

/// `EventRequest.Clear`.
pub(super) fn clear(env: &mut Env, input: &mut Input) -> Outcome {
    let named = (EventKind::read(input)?, input.int()?);
    remove(env, |request| (request.kind, request.id) == named);
    Ok(())
}

pub(super) fn remove(env: &mut Env, is_removed: impl Fn(&Request) -> bool) {
    let mut state = state();
    state.requests.retain(|request| !is_removed(request));
    state.publish();
    drop(state);
    arming::update(env);
}
