//! The thread that compiles in the background, and samples the others when it has nothing to compile. On a larger
//! machine it starts assistants, which last as long as the backlog.

use std::cell::RefCell;
use std::num::NonZero;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use compiler::{Inlining, States};
use vm::thread::stop_the_world;
use vm::{Env, isolate};

use super::code::{Code, Tier, Unit};
use super::profile::Profiled;
use super::queue::Queue;
use super::{sampling, state, tiers};
use crate::code_cache::{code_cache, forward_image_code, is_in_image};
use crate::view::Objects;
use crate::{Compiler, Deoptimizable, Failure, View, report, settings};

/// The parser recurses as deep as it inlines.
const STACK_SIZE: usize = 8 << 20;
/// After this many failed guards, a unit is compiled without speculation.
const MAX_FAILURES: u32 = 24;
/// Profiling code inlines only what costs less than a call, so that it is quick to make.
const PROFILING_INLINING: Inlining = Inlining { size: 12, usual_size: 12, loop_size: 20, ..Inlining::AHEAD_OF_TIME };
/// After so long without a job, the memory that the last ones used goes back to the system.
const IDLE_TIME: Duration = Duration::from_secs(1);

/// The waiting units for each thread, beyond which another thread pays for its start and its memory.
const BACKLOG: usize = 8;

/// The program keeps most of the processors.
pub fn max_compiler_threads() -> usize {
    settings().threads.map_or_else(|| heap::available_processors().ilog2().max(1) as usize, NonZero::get)
}

fn spawn(run: fn()) -> std::io::Result<()> {
    isolate().spawn(std::thread::Builder::new().name("Compiler".to_owned()).stack_size(STACK_SIZE), run)
}

/// Starts the first thread, unless that has been tried.
pub(super) fn start() {
    if !state().has_worker.swap(true, Relaxed)
        && let Err(error) = spawn(run)
    {
        eprintln!("warning: cannot start the compiler's thread, so the program will run slowly: {error}");
    }
}

pub(super) fn wake() {
    start();
    state().work.notify_one();
}

/// `-Xbatch`: waits until all that was requested is compiled.
pub(super) fn wait_if_batched(env: &mut Env) {
    if settings().batch {
        env.blocking(|| {
            drop(state().finished.wait_while(tiers(), |tiers| tiers.pending > 0 && !isolate().is_terminating()))
        });
    }
}

fn run() {
    wait_for_job();
    work(|| {
        hire();
        wait_for_job();
        true
    });
}

fn assist() {
    work(|| !tiers().queues.iter().all(Queue::is_empty));
    tiers().assistants -= 1;
}

/// Does jobs for as long as `goes_on`, which may block.
fn work(goes_on: fn() -> bool) {
    let mut env = vm::thread::attach(0, true);
    let mut compiler = Compiler::new(settings().clone());
    while !isolate().is_terminating() {
        do_next_job(&mut env, &mut compiler);
        state().finished.notify_all();
        if !env.blocking(goes_on) {
            break;
        }
    }
    vm::thread::detach(env);
}

/// Starts an assistant if there is work for one. Without it the work only takes longer.
fn hire() {
    let (waiting, threads) = {
        let tiers = tiers();
        (tiers.queues.iter().map(Queue::len).sum::<usize>(), 1 + tiers.assistants)
    };
    if waiting > BACKLOG * threads && threads < max_compiler_threads() {
        tiers().assistants += 1;
        if spawn(assist).is_err() {
            tiers().assistants -= 1;
        }
    }
}

/// Profiling code goes first: it is quick to make, and optimizing waits for what it finds.
fn do_next_job(env: &mut Env, compiler: &mut Compiler) {
    let _classes = vm::unload::Hold::new(env);
    let take = |tier: Tier| Some((tiers().queues[tier as usize].pop()?, tier));
    let Some((unit, tier)) = take(Tier::Profiling).or_else(|| take(Tier::Optimized)) else { return };
    let code = env.scope(|env| compile(env, compiler, unit, tier));
    let superseded = unit.method.compiled.get().filter(|_| unit.entry.is_none() && code.is_ok());
    // No safepoint has come since the code's dependencies were checked.
    tiers().finish(unit, tier, code);
    if let Some(old) = superseded.filter(|&old| is_in_image(old)) {
        stop_the_world(env, |_, _| forward_image_code(old));
    }
}

/// Also returns once the isolate is terminating.
fn wait_for_job() {
    if !wait_for_job_until(Some(Instant::now() + IDLE_TIME)) {
        heap::range::trim_c_heap();
        wait_for_job_until(None);
    }
}

fn wait_for_job_until(deadline: Option<Instant>) -> bool {
    let mut sampler = sampling::is_needed().then(sampling::Sampler::default);
    let mut tiers = tiers();
    while tiers.queues.iter().all(Queue::is_empty) && !isolate().is_terminating() {
        let left = deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        if left.is_zero() {
            return false;
        }
        let wait;
        (tiers, wait) =
            state().work.wait_timeout(tiers, sampler.as_ref().map_or(left, sampling::Sampler::interval)).unwrap();
        if let Some(sampler) = sampler.as_mut().filter(|_| wait.timed_out()) {
            sampler.request_samples();
        }
    }
    true
}

fn compile(env: &mut Env, compiler: &mut Compiler, unit: Unit, tier: Tier) -> Result<Code, Failure> {
    let is_optimized = tier == Tier::Optimized;
    let options = &mut compiler.options;
    options.entry = unit.entry;
    options.is_hot = is_optimized;
    options.instrument = !is_optimized;
    options.speculate = is_optimized && tiers().status(unit).failures < MAX_FAILURES;
    (options.states, options.can_depend) = (States::Everywhere, options.speculate);
    options.inlining = if is_optimized { Inlining::SPECULATIVE } else { PROFILING_INLINING };
    let kind = match (tier, unit.entry) {
        (Tier::Profiling, None) => " [profiling]".to_owned(),
        (Tier::Profiling, Some(bci)) => format!(" [profiling from {bci}]"),
        (Tier::Optimized, None) => String::new(),
        (Tier::Optimized, Some(bci)) => format!(" [from {bci}]"),
    };

    // Only code that has other code to fall back on is ever dropped.
    let can_be_dropped = is_optimized && tiers().status(unit).profiling.is_some();
    let own_arena = can_be_dropped.then(|| env.new_code_arena().map_err(|throw| env.catch(throw)).ok());
    let (env, own_arena) = (&*env, own_arena.flatten());

    let oracle = Profiled { is_contrary: settings().deoptimize_a_lot };
    let handles = RefCell::default();
    let view = View::new(&oracle, Objects::Moving { env, handles: &handles });
    let mut entry_locals = Vec::new();
    let compiled = report::compilation(env, compiler, unit.method, &kind, |compiler| {
        env.thread().enter_native();
        let record = compiler.compile(&view, unit.method);
        env.thread().leave_native();
        let record = record?;
        entry_locals.clone_from(&record.entry_locals);
        Deoptimizable::install(env, record, unit.method, &view.objects, unit, |record| match own_arena {
            Some(arena) => code_cache().install_current(arena, record, unit.method, &view.objects, &kind),
            None => code_cache().install(record, unit.method, &view.objects, &kind),
        })
    })?;
    Ok(Code { compiled, entry_locals })
}
