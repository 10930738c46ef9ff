//! Orders the reachable methods, and compiles them on all cores.
//!
//! - No Java runs and nothing is collected from here until the snapshot is taken, because records name objects by their
//!   references.
//! - No compiler thread may allocate metadata, whose order would then differ from one build to the next.
//! - Records are not cached between builds: hello world compiles in a tenth of a second, and what a record inlines
//!   depends on the program's classes.

mod expectations;
mod states;

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use compiler::Inlining;
use compiler::record::Record;
use jit::{Compiler, Profiled, Settings, Statistics, View};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use vm::{Link, Method};

pub(crate) use self::expectations::Expectations;
use self::states::StatePolicy;
use crate::boot::Roots;
use crate::progress::Progress;
use crate::reach::{Prediction, Trained, Types, is_worth_compiling};

/// A method that was compiled for the image. Its record names objects by their references, so nothing may be collected
/// between compiling and writing.
pub(crate) struct Compiled {
    pub(crate) method: Link<Method>,
    pub(crate) record: Record,
    /// Whether it was optimized for speed, with a profile.
    pub(crate) is_hot: bool,
}

/// The output of this stage.
#[derive(Default)]
pub(crate) struct Compilation {
    /// In the order of the image.
    pub(crate) methods: Vec<Compiled>,
    /// The processor that they need.
    pub(crate) target: target::Target,
    /// What training ran, in the order of the first calls.
    pub(crate) trained: Vec<Link<Method>>,
}

/// With `-Xint` among the settings, nothing is compiled.
pub(crate) fn all(
    analysis: &Prediction,
    roots: &Roots,
    trained: Option<&mut Trained>,
    is_closed: bool,
    settings: &Settings,
    progress: &dyn Progress,
) -> Compilation {
    if settings.mode == jit::Mode::Interpreted {
        return Compilation::default();
    }
    let mut methods = analysis.in_layout_order(&roots.startup);
    methods.retain(|&method| is_worth_compiling(method));
    let states = if is_closed { StatePolicy::Closed } else { StatePolicy::open(analysis.reachable()) };
    // What runs together shares pages: the start, then the hot code, then the rest that ran.
    let usage = trained.map(|trained| trained.install_profiles(analysis));
    let (hot, trained) = usage.map(|usage| (usage.hot, usage.methods)).unzip();
    let trained = trained.unwrap_or_default();
    let ranks: FxHashMap<_, _> = trained.iter().zip(0..).collect();
    let startup = roots.startup.iter().filter(|&&method| is_worth_compiling(method)).count();
    let is_cold = |method: &_| !hot.as_ref().is_some_and(|hot| hot.contains(method));
    methods[startup..].sort_by_key(|method| (is_cold(method), ranks.get(method).copied().unwrap_or(u32::MAX)));
    let methods = in_parallel(&methods, analysis.types(), hot.as_ref(), &states, settings, progress);
    Compilation { methods, target: settings.image_target, trained }
}

/// The records of the methods that compile, in the order given. The others stay interpreted.
///
/// `hot` is there if the build was trained.
fn in_parallel(
    methods: &[Link<Method>],
    types: &Types,
    hot: Option<&FxHashSet<Link<Method>>>,
    states: &StatePolicy,
    settings: &Settings,
    progress: &dyn Progress,
) -> Vec<Compiled> {
    let compilers: Vec<_> =
        (0..rayon::current_num_threads()).map(|_| Mutex::new(Compiler::new(settings.clone()))).collect();
    let done = AtomicUsize::new(0);
    let isolate = vm::isolate();
    let compile = |&method: &Link<Method>| {
        let _entered = isolate.enter();
        let mut compiler = compilers[rayon::current_thread_index().unwrap_or(0)].lock().unwrap();
        let is_hot = hot.is_some_and(|hot| hot.contains(&method));
        let is_interpreter = !is_hot && truffle::host::is_interpreter(method);
        let profiles = hot.map(|_| Profiled::default());
        let oracle = Expectations { types, profiles, target: settings.image_target, is_interpreter };
        compiler.set_hot(is_hot);
        if is_interpreter {
            compiler.options.inlining = Inlining::INTERPRETER;
        }
        compiler.options.states = states.of(method);
        let record = compiler.compile(&View::frozen(&oracle), method);
        progress.advance(done.fetch_add(1, Ordering::Relaxed) + 1, methods.len());
        let mut record = record.ok()?;
        record.inlined.retain(|_| states.takes_agents());
        Some(Compiled { method, record, is_hot })
    };
    let code = methods.par_iter().with_max_len(64).filter_map(compile).collect();
    if settings.print_statistics {
        let mut totals = Statistics::default();
        compilers.iter().for_each(|compiler| totals += &compiler.lock().unwrap().statistics());
        eprintln!("{totals}");
    }
    code
}
