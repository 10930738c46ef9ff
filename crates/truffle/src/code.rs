//! Compiles, installs and invalidates specialized code.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use abi::ThreadLocal::{CarrierThread, CurrentThread};
use compiler::States;
use compiler::ir::{Reason, Shape};
use jit::{Compiler, Deoptimizable, Failure, Identified, Objects, Owner, View};
use vm::frame::Activation;
use vm::meta::{Arena, CompiledMethod, Root};
use vm::thread::Thread;
use vm::{Class, Env, Field, Handle, Link, Method, Result, Symbol, Value};

use crate::evaluator::{Evaluator, Knowledge, Request, all_failures, place};

/// A failure names this many of the methods around it.
const BLAMED_FRAMES: usize = 12;

/// The compilers that no thread is using. Each keeps its memory from one compilation to the next.
#[derive(Default)]
struct IdleCompilers(Mutex<Vec<(Compiler, Knowledge)>>);

impl vm::Component for IdleCompilers {}

/// The owner of specialized code.
pub(crate) struct Specialized {
    /// The `GobletCode`. Its callers keep it alive while the code runs, and the code goes with it.
    object: Link<Root>,
    /// What calls go through.
    cell: Link<AtomicU32>,
    /// Runs the method that the code is a specialization of.
    fallback: u32,
    /// Whether it may hold the variables of a frame further up, as a loop does that was entered on the stack.
    pub(crate) borrows: bool,
}

impl Specialized {
    pub(crate) fn object<'s>(&self, env: &Env<'s>) -> Handle<'s> {
        env.handle(Root::get(&self.object).expect("the object of installed code"))
    }
}

impl Owner for Specialized {
    fn redirect_entries(&self, env: &Env, _: Link<CompiledMethod>) {
        self.cell.store(self.fallback, Ordering::Release);
        let object = self.object(env);
        env.set_field(Some(object), field_of(object, "isValid"), false.into());
    }

    fn needs_reserve(&self) -> bool {
        true
    }

    fn note_deoptimization(&self, env: &mut Env, _: Link<CompiledMethod>, reason: Option<Reason>, at: Activation) {
        // If the stack is too full even for this, the code stays until it fails again.
        report(env, self.object(env), reason, at).unwrap_or_else(|throw| _ = env.catch(throw));
    }
}

fn field_of(code: Handle, name: &str) -> Link<Field> {
    code.class().field_named(name).expect("a field of the runtime")
}

/// The runtime overloads none of the methods that it names.
fn method_named(class: Link<Class>, name: &str) -> Link<Method> {
    class.ancestry().flat_map(|it| it.methods.values()).find(|it| it.name == name).expect("a method of the runtime")
}

pub(crate) fn entry_of(env: &mut Env, holder: Link<Class>, name: Handle) -> i32 {
    method_named(holder, &env.string(name)).offset().cast_signed()
}

pub(crate) fn compiler_threads(_: &mut Env) -> i32 {
    jit::settings_for_compiling().map_or(1, |_| jit::max_compiler_threads() as i32)
}

/// Sets the entry and the size of a `GobletCode`, and with `dumps` its graph. Returns why not, if it fails.
pub(crate) fn compile(
    env: &mut Env,
    code: Handle,
    root: Handle,
    failures: Handle,
    dumps: bool,
) -> Result<Option<String>> {
    let Some(settings) = jit::settings_for_compiling() else { return Ok(Some("`-Xint` turns compilation off".into())) };
    let field = |name| field_of(code, name);
    let unit = env.field(Some(code), field("unit")).object().expect("the code's unit");
    let root = method_named(unit.class(), &env.string(root));
    let name = env.call_method(unit, "toString", "()Ljava/lang/String;", &[])?.object().map(|it| env.string(it));
    let name = format!(" [{}]", name.unwrap_or_default().escape_debug());
    ["java/lang/Integer$IntegerCache", "java/lang/Long$LongCache"]
        .iter()
        .try_for_each(|it| env.initialized_class(it).map(drop))?;
    jit::fill_reserve(env)?;

    let IdleCompilers(idle) = env.isolate().state();
    let new = || (Compiler::new(jit::Settings { only: None, ..settings.clone() }), Knowledge::default());
    let (mut compiler, mut knowledge) = idle.lock().unwrap().pop().unwrap_or_else(new);
    compiler.set_hot(true);
    compiler.options.is_quick = env.field(Some(code), field("isFirstTier")).bits() != 0;
    (compiler.options.speculate, compiler.options.graphs) = (true, dumps.then(Arc::default));
    (compiler.options.states, compiler.options.can_depend) = (States::Everywhere, true);
    let classes = vm::unload::Hold::new(env);
    let handles = RefCell::default();
    let objects = Objects::Moving { env, handles: &handles };
    let call_target = code.class().loader.find(Symbol::new("com/oracle/truffle/api/impl/GobletCallTarget"));
    let request = Request {
        code: objects.id(code.get()),
        unit: objects.id(unit.get()),
        frame_method: method_named(call_target.expect("a class of the runtime"), "execute").id(),
        failures: env.elements::<i64>(failures).iter().copied().collect(),
    };
    let evaluator = Evaluator::new(env, objects, request, knowledge.refreshed());
    env.thread().enter_native();
    let record = jit::compiling_guest(|| compiler.compile(&View::new(&evaluator, objects), root));
    env.thread().leave_native();
    let outcome = record.and_then(|record| {
        let (arena, object) = Arena::owned_by(code.get());
        let cell = arena.add(AtomicU32::new(0));
        let mut described = record.layouts.iter().flat_map(|layouts| layouts.descriptions.values());
        let borrows = described.any(|object| matches!(object.shape, Shape::Borrowed(..)));
        let owner = Specialized { object, cell, borrows, fallback: jit::trampoline_to(root)? };
        let place = |record: &_| {
            jit::install(arena, record, root, &objects, &name).inspect(|it| cell.store(it.start, Ordering::Release))
        };
        let compiled = Deoptimizable::install(env, record, root, &objects, owner, place)?;
        for (name, value) in [("size", compiled.size), ("entry", cell.offset()), ("compiled", compiled.offset())] {
            env.set_field(Some(code), field(name), value.cast_signed().into());
        }
        Ok(())
    });
    let outcome = outcome.or_else(|failure| match failure {
        Failure::Outdated => {
            env.set_field(Some(code), field("isValid"), false.into());
            Ok(())
        }
        failure => Err(failure),
    });
    let graph =
        compiler.options.graphs.as_ref().and_then(|graphs| evaluated_graph(env, objects, &graphs.lock().unwrap()));
    let places = evaluator.blamed.take().into_iter().take(BLAMED_FRAMES).map(|at| format!("\n    at {at}"));
    let failure = outcome.err().map(|failure| std::iter::once(failure.to_string()).chain(places).collect());
    drop(classes);
    jit::report_statistics(&compiler);
    idle.lock().unwrap().push((compiler, knowledge));
    if let Some(graph) = graph {
        let graph = env.new_string(&graph)?;
        env.set_field(Some(code), field("graph"), graph.into());
    }
    Ok(failure)
}

/// The graph before its loops are copied and it is lowered, with each state cut down to its innermost position.
fn evaluated_graph(env: &Env, objects: Objects<'_>, graphs: &[(&str, String)]) -> Option<String> {
    let (_, graph) = graphs.iter().take_while(|(pass, _)| *pass != "peel").last()?;
    let shorten = |line: &str| {
        let Some((node, state)) = line.split_once(" @") else { return format!("{line}\n") };
        let position = state.split([' ', '{']).next().unwrap_or_default();
        let reason = state.split_once(" because ").and_then(|it| it.1.split(' ').next());
        format!("{node}{} @{position}\n", reason.map(|it| format!(" ({it})")).unwrap_or_default())
    };
    Some(jit::with_names(env, objects, &graph.lines().map(shorten).collect::<String>()))
}

/// Invalidates what is installed of these `GobletCode`s.
#[expect(unsafe_code, reason = "the runtime keeps a link in an `int`")]
pub(crate) fn invalidate(env: &mut Env, all: Handle) {
    let objects = (0..all.length()).filter_map(|index| env.element(all, index));
    let offsets = objects.map(|code| env.field(Some(code), field_of(code, "compiled")).bits() as u32);
    // SAFETY: only `compile` sets that field, and the code lives as long as the object.
    let compiled: Vec<_> = offsets.filter_map(|offset| unsafe { Link::from_offset(offset) }).collect();
    jit::invalidate(env, &compiled);
}

pub(crate) fn deoptimize(env: &mut Env, thread: Handle) {
    // A virtual thread that is not mounted catches up when it is.
    let runs_it =
        |it: &Thread| [CurrentThread, CarrierThread].iter().any(|&local| it.reference(local) == thread.get().bits());
    jit::deoptimize_frames(env, |code| code.owner::<Specialized>().is_some(), &runs_it);
}

fn report(env: &mut Env, code: Handle, reason: Option<Reason>, at: Activation) -> Result<()> {
    let (event, is_speculation) = match reason {
        None => ("a guard failed", true),
        Some(Reason::Exception) => ("an exception was thrown", true),
        Some(Reason::Transfer) => ("transferToInterpreter", false),
        Some(Reason::Invalidation | Reason::Forbidden) => ("transferToInterpreterAndInvalidate", false),
    };
    let failed = is_speculation.then(|| place(at));
    all_failures().extend(failed);
    let event = env.new_string(&format!("{event} at {at}"))?;
    let args: [Value; 3] = [event.into(), (reason != Some(Reason::Transfer)).into(), failed.unwrap_or(0).into()];
    env.call_method(code, "deoptimized", "(Ljava/lang/String;ZJ)V", &args).map(drop)
}
