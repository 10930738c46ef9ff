//! Compiles and installs specialized code, and moves its frames to the interpreter.

use std::cell::{Cell, RefCell};
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, LazyLock, Mutex};

use compiler::ir::{Departure, Shape};
use jit::{Compiler, Exits, Identified, Objects, View};
use rustc_hash::FxHashMap;
use vm::frame::{Activation, Frame, FrameKind};
use vm::interpreter::{self, FrameContents};
use vm::meta::{Arena, CompiledMethod, Root};
use vm::{Class, Env, Handle, Link, Method, Result, Symbol, Value};

use crate::evaluator::{ALL_FAILURES, Evaluator, Request, place};
use crate::objects::Allocator;

/// A failure names this many of the methods around it.
const BLAMED_FRAMES: usize = 12;

thread_local! {
    /// Keeps its memory from one compilation to the next.
    static COMPILER: Cell<Option<Compiler>> = const { Cell::new(None) };
}

pub(crate) struct Installed {
    /// The `GobletCode`. Its callers keep it alive while the code runs, and the code goes with it.
    owner: Link<Root>,
    pub(crate) exits: Exits,
    /// Whether it may hold the variables of a frame further up, as a loop does that was entered on the stack.
    pub(crate) borrows: bool,
}

static INSTALLED: LazyLock<Mutex<FxHashMap<Link<CompiledMethod>, Arc<Installed>>>> = LazyLock::new(|| {
    vm::vm().hooks.leave_specialized.get_or_init(|| leave);
    vm::unload::on_unload(|freed| INSTALLED.lock().unwrap().retain(|&code, _| !freed.has(code)));
    Mutex::default()
});

impl Installed {
    pub(crate) fn of(frame: Frame) -> Option<Arc<Self>> {
        let FrameKind::Compiled(code, _) = frame.kind else { return None };
        INSTALLED.lock().unwrap().get(&code).cloned()
    }

    pub(crate) fn owner(&self, env: &Env) -> Handle {
        env.handle(Root::get(&self.owner).expect("the owner of running code"))
    }
}

/// A method of one of the runtime's classes, found from another of them.
fn runtime_method(sibling: Link<Class>, class: &str, name: &str) -> Link<Method> {
    let class = Symbol::existing(class).and_then(|class| sibling.loader.find(class));
    class.and_then(|class| class.methods.iter().copied().find(|it| it.name == name)).expect("a method of the runtime")
}

/// Sets the entry and the size of a `GobletCode`, and with `dumps` its graph. Returns why not, if it fails.
pub(crate) fn compile(env: &mut Env, code: Handle, failures: Handle, dumps: bool) -> Result<Option<String>> {
    let Some(settings) = jit::settings_for_compiling() else { return Ok(Some("`-Xint` turns compilation off".into())) };
    let field = |name| code.class().field_named(name).expect("a field of the runtime");
    let unit = env.field(Some(code), field("unit")).object().expect("the code's unit");
    let root =
        env.method(unit.class(), "run", "(Lcom/oracle/truffle/api/nodes/Node;Ljava/lang/Object;)Ljava/lang/Object;")?;
    let name = env.call_method(unit, "toString", "()Ljava/lang/String;", &[])?.object().map(|it| env.string(it));
    let name = format!(" [{}]", name.unwrap_or_default().escape_debug());
    ["java/lang/Integer$IntegerCache", "java/lang/Long$LongCache"]
        .iter()
        .try_for_each(|it| env.initialized_class(it).map(drop))?;

    let mut compiler =
        COMPILER.take().unwrap_or_else(|| Compiler::new(jit::Settings { only: None, ..settings.clone() }));
    compiler.set_hot(true);
    (compiler.options.speculate, compiler.options.graphs) = (true, dumps.then(Arc::default));
    let classes = vm::unload::Hold::new(env);
    let handles = RefCell::default();
    let objects = Objects::Moving { env, handles: &handles };
    let request = Request {
        code: objects.id(code.get()),
        signal_offset: field("signal").offset,
        unit: objects.id(unit.get()),
        frame_method: runtime_method(code.class(), "com/oracle/truffle/api/impl/GobletCallTarget", "execute").id(),
        failures: env.elements::<i64>(failures).iter().copied().collect(),
    };
    let evaluator = Evaluator::new(env, objects, request);
    env.thread().leave_heap();
    let record = compiler.compile(&View::new(&evaluator, objects), root);
    env.thread().enter_heap();
    let outcome = record.and_then(|record| {
        let (arena, owner) = Arena::owned_by(code.get());
        let compiled = jit::install(arena, &record, root, &objects, &name)?;
        let mut described = record.layouts.iter().flat_map(|layouts| layouts.descriptions.values());
        let borrows = described.any(|object| matches!(object.shape, Shape::Borrowed(..)));
        let installed = Installed { owner, borrows, exits: Exits::new(record, &objects, arena) };
        INSTALLED.lock().unwrap().insert(compiled, Arc::new(installed));
        env.set_field(Some(code), field("size"), (compiled.size as i32).into());
        env.set_field(Some(code), field("entry"), (arena.add(AtomicU32::new(compiled.start)).offset() as i32).into());
        Ok(())
    });
    let graph =
        compiler.options.graphs.as_ref().and_then(|graphs| evaluated_graph(env, objects, &graphs.lock().unwrap()));
    let places = evaluator.blamed.take().into_iter().take(BLAMED_FRAMES).map(|at| format!("\n    at {at}"));
    let failure = outcome.err().map(|failure| std::iter::once(failure.to_string()).chain(places).collect());
    drop(classes);
    COMPILER.set(Some(compiler));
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
        let departure = state.split_once(" because ").and_then(|it| it.1.split(' ').next());
        format!("{node}{} @{position}\n", departure.map(|it| format!(" ({it})")).unwrap_or_default())
    };
    Some(jit::with_names(env, objects, &graph.lines().map(shorten).collect::<String>()))
}

/// Serves `RuntimeCall::LeaveSpecialized`.
fn leave(env: &mut Env) -> Result<()> {
    let frame = env.thread().frames().next().expect("specialized code made the call");
    let installed = Installed::of(frame).expect("specialized code made the call");
    let (exit, owner) = (installed.exits.at(frame).expect("the call has a snapshot"), installed.owner(env));
    let (at, values) = exit.frames().next().expect("a frame runs a method");
    let departure = values.departure.expect("the call has a reason");
    if departure != Departure::Signal {
        // If the stack is too full even for this, the code stays until it fails again.
        report(env, owner, departure, at).unwrap_or_else(|throw| _ = env.catch(throw));
    }
    let mut allocator = Allocator::resume(env, frame, exit);
    allocator.allocate_all(env)?;
    let mut contents = exit.contents(&|number| allocator.reference(number));
    if departure == Departure::Exception {
        let method = runtime_method(owner.class(), crate::VM, "rethrow");
        let locals = std::mem::take(&mut contents[0].stack);
        contents.insert(
            0,
            FrameContents {
                activation: Activation { method, bci: 0 },
                locals,
                stack: Vec::new(),
                locked: 0,
                monitors: 0,
            },
        );
    }
    interpreter::take_over(env, frame, &contents);
    Ok(())
}

fn report(env: &mut Env, code: Handle, departure: Departure, at: Activation) -> Result<()> {
    let (reason, is_guess) = match departure {
        Departure::Guess => ("a guess failed", true),
        Departure::Exception => ("an exception was thrown", true),
        Departure::Transfer => ("transferToInterpreter", false),
        _ => ("transferToInterpreterAndInvalidate", false),
    };
    ALL_FAILURES.lock().unwrap().extend(is_guess.then(|| place(at)));
    let reason = env.new_string(&format!("{reason} at {at}"))?;
    let args: [Value; 3] =
        [reason.into(), (departure != Departure::Transfer).into(), if is_guess { place(at) } else { 0 }.into()];
    env.call_method(code, "left", "(Ljava/lang/String;ZJ)V", &args).map(drop)
}
