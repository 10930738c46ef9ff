//! Orders the reachable methods, and compiles them on all cores.
//!
//! - No Java runs and nothing is collected from here until the snapshot is taken, because records name objects by their
//!   references.
//! - No compiler thread may allocate metadata, whose order would then differ from one build to the next.
//! - A method whose compilation would read nothing new gets the code of the last build (`reuse/`).

mod expectations;
mod order;
mod reuse;
mod states;

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::JoinHandle;

use compiler::record::Record;
use compiler::vm::Vm;
use compiler::{Inlining, States};
use jit::link::Tables;
use jit::{Compiler, Profiled, Settings, Statistics, View};
use rayon::prelude::*;
use vm::{Env, Link, Method};

pub(crate) use self::expectations::Expectations;
pub(crate) use self::order::Outlook;
pub(crate) use self::reuse::Reuse;
use self::reuse::{Entry, Previous, Recorder};
use self::states::StatePolicy;
use crate::boot::Roots;
use crate::options::Packing;
use crate::progress::Progress;
use crate::reach::{Prediction, Trained, Types, is_worth_compiling};

/// The methods beyond so many of the likeliest get small code. With half as many, Closure takes a tenth longer.
const USUAL_METHODS: usize = 26_000;

/// A method that was compiled for the image. Its record names objects by their references, so nothing may be collected
/// between compiling and writing.
pub(crate) struct Compiled {
    pub(crate) method: Link<Method>,
    /// Only what linking and debug information need.
    pub(crate) record: Record,
    pub(crate) tables: Tables,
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
    /// How many have the code of the last build.
    pub(crate) reused: usize,
    /// The thread that keeps the code for the next.
    keeper: Option<JoinHandle<()>>,
}

impl Drop for Compilation {
    fn drop(&mut self) {
        self.keeper.take().into_iter().for_each(|keeper| keeper.join().expect("a panic ends the process"));
    }
}

/// What kind of image the code is for, and what its last build has left.
pub(crate) struct Form {
    pub(crate) is_closed: bool,
    pub(crate) packing: Packing,
    pub(crate) reuse: Option<Reuse>,
}

/// With `-Xint` among the settings, nothing is compiled.
pub(crate) fn all(
    env: &mut Env,
    analysis: &Prediction,
    roots: &Roots,
    trained: Option<&mut Trained>,
    Form { is_closed, packing, reuse }: Form,
    settings: &Settings,
    progress: &dyn Progress,
) -> Compilation {
    let usage = trained.map(|trained| trained.install_profiles(analysis));
    let (hot, trained) = usage.map(|usage| (usage.hot, usage.methods)).unzip();
    let trained = trained.unwrap_or_default();
    let outlook = Outlook::new(env, analysis, &trained);
    let states = if is_closed { StatePolicy::Closed } else { StatePolicy::open(analysis.reachable()) };
    // The more a program reaches, the less of it runs.
    let is_vast = outlook.all().len() > 6 * USUAL_METHODS;
    let usual = outlook.near().len().max(if is_vast { 0 } else { USUAL_METHODS });
    let job = |(rank, &method): (usize, &Link<Method>)| {
        let is_hot = hot.as_ref().is_some_and(|hot| hot.contains(&method));
        let effort = match truffle::host::is_interpreter(method) {
            _ if is_hot => Effort::Hot,
            true => Effort::Interpreter,
            false if rank < usual => Effort::Usual,
            false => Effort::Small,
        };
        Job { method, effort, states: states.of(method), is_trained: hot.is_some() }
    };
    let is_wanted = |job: &Job| settings.mode != jit::Mode::Interpreted && is_worth_compiling(job.method);
    let jobs: Vec<_> = outlook.all().iter().enumerate().map(job).filter(is_wanted).collect();
    let (store, previous) = reuse.and_then(|reuse| reuse.finish_reading(jobs.len())).unzip();
    let outcomes = in_parallel(&jobs, analysis.types(), &states, previous.as_ref(), settings, progress);
    drop(previous);
    let reused = outcomes.iter().filter(|outcome| outcome.is_reused).count();
    let (mut methods, entries): (Vec<_>, Vec<_>) = outcomes.into_iter().map(|it| (it.compiled, it.entry)).unzip();
    // A few methods are compiled again sooner than all are written.
    let is_due = methods.len() - reused > methods.len() / 50;
    let keeper = store.filter(|_| is_due).map(|store| store.write(entries.into_iter().flatten().collect()));
    let stored = order::arrange(&mut methods, &roots.startup, &outlook, packing);
    Compilation { methods, target: settings.image_target, trained, outlook, stored, reused, keeper }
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

struct Outcome {
    compiled: Compiled,
    /// For the next build.
    entry: Option<Entry>,
    is_reused: bool,
}

/// The methods that compile, in the order given. The others stay interpreted. `previous` is there if code is kept.
fn in_parallel(
    jobs: &[Job],
    types: &Types,
    states: &StatePolicy,
    previous: Option<&Previous>,
    settings: &Settings,
    progress: &dyn Progress,
) -> Vec<Outcome> {
    let compilers: Vec<_> =
        (0..rayon::current_num_threads()).map(|_| Mutex::new(Compiler::for_image(settings.clone()))).collect();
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
        progress.advance(done.fetch_add(1, Ordering::Relaxed) + 1, jobs.len());

        let (method, view) = (job.method, View::frozen(&oracle));
        let key = previous.map(|_| reuse::key(method, &compiler.options, states.takes_agents()));
        if let Some((previous, key)) = previous.zip(key)
            && let Some(((record, tables), entry)) = previous.find(key, method, &view)
        {
            let compiled = Compiled { method, record, tables, is_hot };
            return Some(Outcome { compiled, entry: Some(entry), is_reused: true });
        }
        let recorder = key.map(|_| Recorder::new(&view));
        let vm = recorder.as_ref().map_or(&view as &dyn Vm, |recorder| recorder);
        let mut record = compiler.compile_through(vm, &view, method).ok()?;
        record.inlined.retain(|_| states.takes_agents());
        let tables = Tables::of(&record, method);
        let entry = key.zip(recorder).and_then(|(key, asked)| reuse::entry(key, method, asked, &record, &tables));
        let Record { target, code, relocations, scopes, debug, .. } = record;
        let scopes = if debug.is_some() { scopes } else { Vec::new() };
        let record = Record { target, code, relocations, scopes, debug, ..Record::default() };
        Some(Outcome { compiled: Compiled { method, record, tables, is_hot }, entry, is_reused: false })
    };
    let code = jobs.par_iter().with_max_len(64).filter_map(compile).collect();
    if settings.print_statistics {
        let mut totals = Statistics::default();
        compilers.iter().for_each(|compiler| totals += &compiler.lock().unwrap().statistics());
        eprintln!("{totals}");
    }
    code
}
