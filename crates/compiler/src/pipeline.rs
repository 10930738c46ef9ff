//! Runs the parser and the passes, with the switches that verify, time, dump and skip them.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::ir::{self, Graph};
use crate::parse::{self, Cache, Inlining};
use crate::passes::{PASSES, When};
use crate::record::Dependency;
use crate::vm::{MethodId, Vm};

const PARSE: &str = "parse";

type PassResult = (&'static str, String);

#[derive(Clone, Debug)]
pub struct Options {
    pub inlining: Inlining,
    /// Whether the method is known to be hot, so that its loops are worth copying for speed.
    pub is_hot: bool,
    /// Whether the code is soon replaced, so that only the passes run which gain the most for their time.
    pub is_quick: bool,
    /// Whether what a profile has never seen, or is unresolved, is left to `RuntimeCall::Deoptimize`.
    pub speculate: bool,
    pub states: States,
    /// With `speculate` and states everywhere: whether the code can have dependencies. Then no safepoint lacks a state.
    pub can_depend: bool,
    /// Whether the code counts its branches and receivers in the cells of [`Vm::counters`].
    pub instrument: bool,
    /// For on-stack replacement: the target of a jump at which to start, with an empty stack and no monitor.
    pub entry: Option<u16>,
    /// Whether the code is for a debugger, which sets one breakpoint for a line. So no loop is copied, and the lines
    /// that [`Vm::starts_line`] names are marked.
    pub for_debugger: bool,
    /// Whether no null check is left to a fault: a debugger would stop there, and a library's host owns the handler.
    pub explicit_null_checks: bool,
    /// With states everywhere: whether a Java debugger may look into the frames, and must hear of each exception. So a
    /// state has every local that holds a value, no object is virtual, a failed check has a state and makes its
    /// exception in the runtime, and `athrow` is left to the interpreter.
    pub is_inspected: bool,
    /// Whether to verify the graph after each pass. A failure is a bug in goblet, and panics.
    pub verify: bool,
    /// Prints the graph to stderr after each pass, for methods whose `holder.name` contains this text.
    pub dump: Option<String>,
    /// Gets the name of each pass that runs, with the text of the graph after it.
    pub graphs: Option<Arc<Mutex<Vec<PassResult>>>>,
    /// The names of optional passes to leave out.
    pub skip: Vec<String>,
    pub timings: Option<Arc<Timings>>,
}

/// Which calls and polls get a state with values, so that a frame that is there can be deoptimized from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum States {
    Nowhere,
    /// The polls of the method's own loops.
    AtLoopHeads,
    /// All that are in a loop, inlined or not.
    InLoops,
    Everywhere,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            inlining: Inlining::AHEAD_OF_TIME,
            is_hot: false,
            is_quick: false,
            speculate: false,
            states: States::Nowhere,
            can_depend: false,
            instrument: false,
            entry: None,
            for_debugger: false,
            explicit_null_checks: false,
            is_inspected: false,
            verify: cfg!(debug_assertions),
            dump: None,
            graphs: None,
            skip: Vec::new(),
            timings: None,
        }
    }
}

/// The time spent in each pass, summed over all compilations and threads.
#[derive(Debug)]
pub struct Timings([AtomicU64; PASSES.len() + 1]);

impl Default for Timings {
    fn default() -> Self {
        Self([const { AtomicU64::new(0) }; _])
    }
}

impl Timings {
    pub fn passes(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        let names = std::iter::once(PARSE).chain(PASSES.iter().map(|pass| pass.name));
        names.zip(self.0.iter().map(|nanos| Duration::from_nanos(nanos.load(Ordering::Relaxed))))
    }
}

/// A method in the lowered IR.
#[derive(Debug)]
pub struct Compiled {
    pub graph: Graph,
    pub dependencies: Vec<Dependency>,
    pub inlined: Vec<MethodId>,
    /// With [`Options::entry`], the locals that are the arguments, in order. One past the last stands for the monitor
    /// of a synchronized method.
    pub entry_locals: Vec<u16>,
}

/// Why a method is left to the interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bailout {
    NoBytecode,
    BadBytecode,
    Subroutine,
    UnbalancedMonitors,
    /// No frame state describes some safepoint, so the code could not be invalidated.
    NoState,
    /// The rest end a partial evaluation.
    TooLarge,
    TooDeep,
    EndlessExplosion,
    NotConstant,
    Forbidden,
}

impl fmt::Display for Bailout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoBytecode => "it has no bytecode",
            Self::BadBytecode => "its bytecode is malformed",
            Self::Subroutine => "it uses `jsr` and `ret`",
            Self::UnbalancedMonitors => "its monitors are not provably balanced",
            Self::NoState => "it has a safepoint at which the interpreter could not take over",
            Self::TooLarge => "the graph is too large",
            Self::TooDeep => "inlining goes too deep, probably through a recursion that needs a boundary",
            Self::EndlessExplosion => "an exploded loop does not end after a constant number of iterations",
            Self::NotConstant => "a value that must be constant is not",
            Self::Forbidden => "it reaches code that must never be compiled",
        })
    }
}

impl std::error::Error for Bailout {}

pub fn compile(vm: &dyn Vm, method: MethodId, options: &Options, cache: &mut Cache) -> Result<Compiled, Bailout> {
    let mut compiled = timed(options, 0, || parse_with_retreat(vm, method, options, cache))?;
    let name = || {
        let info = vm.method(method);
        String::from_utf8_lossy(&[vm.class(info.holder).name, b".", info.name, info.descriptor].concat()).into_owned()
    };
    let dumps = options.dump.as_ref().is_some_and(|text| name().contains(text));
    let inspect = |graph: &Graph, pass: &'static str, lowered: bool| {
        if let Some(graphs) = &options.graphs {
            graphs.lock().unwrap().push((pass, graph.to_string()));
        }
        if dumps {
            eprintln!("// {} after {pass}\n{graph}", name());
        }
        if options.verify
            && let Err(fault) = ir::verify(graph, lowered)
        {
            panic!("{} is broken after `{pass}`: {fault}\n{graph}", name());
        }
    };
    inspect(&compiled.graph, PARSE, false);
    for (pass, number) in PASSES.iter().zip(1..) {
        let applies = match pass.when {
            When::UnlessDebugging => !options.for_debugger,
            When::IfHot => options.is_hot && !options.is_quick && !options.for_debugger,
            When::IfThoroughlySpecialized => vm.specialization().is_some() && !options.is_quick,
            When::IfSpecialized(is_specialized) => is_specialized == vm.specialization().is_some(),
            When::IfHotMethod => options.is_hot && !options.for_debugger && vm.specialization().is_none(),
            When::UnlessInspected => !options.is_inspected && vm.specialization().is_none(),
            When::Required | When::Optional => true,
        };
        if pass.when == When::Required || (applies && !options.skip.iter().any(|name| name == pass.name)) {
            timed(options, number, || (pass.run)(&mut compiled.graph, vm));
            inspect(&compiled.graph, pass.name, number == PASSES.len());
        }
    }
    parse::refuse_forbidden(vm, &compiled.graph)?;
    compiled.inlined.append(&mut compiled.graph.consulted);
    compiled.inlined.sort_unstable();
    compiled.inlined.dedup();
    Ok(compiled)
}

/// Does without inlining or dependencies if they stand in the way.
fn parse_with_retreat(
    vm: &dyn Vm,
    method: MethodId,
    options: &Options,
    cache: &mut Cache,
) -> Result<Compiled, Bailout> {
    let modest = match parse::parse(vm, method, options, cache) {
        // The fault may be a callee's.
        Err(Bailout::UnbalancedMonitors) if options.inlining != Inlining::NONE => {
            Options { inlining: Inlining::NONE, ..options.clone() }
        }
        Err(Bailout::NoState) if vm.specialization().is_none() => Options { can_depend: false, ..options.clone() },
        outcome => return outcome,
    };
    parse_with_retreat(vm, method, &modest, cache)
}

pub fn is_pass(name: &str) -> bool {
    PASSES.iter().any(|pass| pass.name == name)
}

/// Runs the first pass of this name on its own. Returns whether there is one.
pub fn run_pass(name: &str, graph: &mut Graph, vm: &dyn Vm) -> bool {
    crate::cfg::list_blocks(graph);
    PASSES.iter().find(|pass| pass.name == name).map(|pass| (pass.run)(graph, vm)).is_some()
}

fn timed<T>(options: &Options, number: usize, work: impl FnOnce() -> T) -> T {
    let Some(timings) = &options.timings else { return work() };
    let start = Instant::now();
    let result = work();
    timings.0[number].fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
    result
}
