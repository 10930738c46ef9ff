//! Orders the reachable methods, and compiles them on all cores.
//!
//! - No Java runs and nothing is collected from here until the snapshot is taken, because records name objects by their
//!   references.
//! - No compiler thread may allocate metadata, whose order would then differ from one build to the next.
//! - Records are not cached between builds: hello world compiles in a tenth of a second, and what a record inlines
//!   depends on the program's classes.

mod expectations;
mod order;
mod states;

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use compiler::record::Record;
use compiler::{Inlining, States};
use jit::{Compiler, Profiled, Settings, Statistics, View};
use rayon::prelude::*;
use vm::{Env, Link, Method};

pub(crate) use self::expectations::Expectations;
pub(crate) use self::order::Outlook;
use self::states::StatePolicy;
use crate::boot::Roots;
use crate::options::Packing;
use crate::progress::Progress;
use crate::reach::{Prediction, Trained, Types, is_worth_compiling};

/// The methods beyond so many of the likeliest get small code. With half as many, Closure runs a tenth longer.
const USUAL_METHODS: usize = 26_000;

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
    pub(crate) outlook: Outlook,
    /// How many of the first methods an image stores as they are. It compresses the others.
    pub(crate) stored: usize,
}

/// What kind of image the code is for.
#[derive(Clone, Copy)]
pub(crate) struct Form {
    pub(crate) is_closed: bool,
    pub(crate) packing: Packing,
}

/// With `-Xint` among the settings, nothing is compiled.
pub(crate) fn all(
    env: &mut Env,
    analysis: &Prediction,
    roots: &Roots,
    trained: Option<&mut Trained>,
    Form { is_closed, packing }: Form,
    settings: &Settings,
    progress: &dyn Progress,
) -> Compilation {
    let usage = trained.map(|trained| trained.install_profiles(analysis));
    let (hot, trained) = usage.map(|usage| (usage.hot, usage.methods)).unzip();
    let trained = trained.unwrap_or_default();
    let outlook = Outlook::new(env, analysis, &trained);
    let states = if is_closed { StatePolicy::Closed } else { StatePolicy::open(analysis.reachable()) };
    let job = |(rank, &method): (usize, &Link<Method>)| {
        let is_hot = hot.as_ref().is_some_and(|hot| hot.contains(&method));
        let effort = match truffle::host::is_interpreter(method) {
            _ if is_hot => Effort::Hot,
            true => Effort::Interpreter,
            false if rank < USUAL_METHODS.max(outlook.near().len()) => Effort::Usual,
            false => Effort::Small,
        };
        Job { method, effort, states: states.of(method), is_trained: hot.is_some() }
    };
    let is_wanted = |job: &Job| settings.mode != jit::Mode::Interpreted && is_worth_compiling(job.method);
    let jobs: Vec<_> = outlook.all().iter().enumerate().map(job).filter(is_wanted).collect();
    let mut methods = in_parallel(&jobs, analysis.types(), &states, settings, progress);
    let stored = order::arrange(&mut methods, &roots.startup, &outlook, packing);
    Compilation { methods, target: settings.image_target, trained, outlook, stored }
}

/// How much code a method is worth.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effort {
    /// Training found it hot.
    Hot,
    /// It belongs to a Truffle interpreter.
    Interpreter,
    Usual,
    /// A short run is unlikely to call it, and in a long one the JIT takes it up if it matters.
    Small,
}

#[derive(Clone, Copy)]
struct Job {
    method: Link<Method>,
    effort: Effort,
    states: States,
    is_trained: bool,
}

/// The records of the methods that compile, in the order given. The others stay interpreted.
fn in_parallel(
    jobs: &[Job],
    types: &Types,
    states: &StatePolicy,
    settings: &Settings,
    progress: &dyn Progress,
) -> Vec<Compiled> {
    let compilers: Vec<_> =
        (0..rayon::current_num_threads()).map(|_| Mutex::new(Compiler::new(settings.clone()))).collect();
    let done = AtomicUsize::new(0);
    let isolate = vm::isolate();
    let compile = |job: &Job| {
        let _entered = isolate.enter();
        let mut compiler = compilers[rayon::current_thread_index().unwrap_or(0)].lock().unwrap();
        let (is_hot, is_interpreter) = (job.effort == Effort::Hot, job.effort == Effort::Interpreter);
        let profiles = job.is_trained.then(Profiled::default);
        let oracle = Expectations { types, profiles, target: settings.image_target, is_interpreter };
        compiler.set_hot(is_hot);
        match job.effort {
            Effort::Interpreter => compiler.options.inlining = Inlining::INTERPRETER,
            Effort::Small => compiler.options.inlining = Inlining::SMALL,
            Effort::Hot | Effort::Usual => {}
        }
        compiler.options.states = job.states;
        let record = compiler.compile(&View::frozen(&oracle), job.method);
        progress.advance(done.fetch_add(1, Ordering::Relaxed) + 1, jobs.len());
        let mut record = record.ok()?;
        record.inlined.retain(|_| states.takes_agents());
        Some(Compiled { method: job.method, record, is_hot })
    };
    let code = jobs.par_iter().with_max_len(64).filter_map(compile).collect();
    if settings.print_statistics {
        let mut totals = Statistics::default();
        compilers.iter().for_each(|compiler| totals += &compiler.lock().unwrap().statistics());
        eprintln!("{totals}");
    }
    code
}
