//! Decides what to compile, and when.
//!
//! ```text
//! interpreter --- counter ---.
//!                             >--> profiling code --- budget ---> optimized code
//! image code ---- samples ---'           ^                             |
//!                                        '------ deoptimization -------'
//! ```
//!
//! Code whose guard has failed is only out of date, so its other frames run on. Those of invalidated code do not.

mod code;
mod profile;
mod queue;
pub(crate) mod sampling;
mod stress;
pub(crate) mod training;
mod worker;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Instant;

use compiler::ir::Reason;
use rustc_hash::FxHashMap;
use vm::frame::{Activation, Frame};
use vm::interpreter::InterpretedFrame;
use vm::meta::CompiledMethod;
use vm::unload::Freed;
use vm::{Env, HoldsLinks, Link, LinkTable, Method};

use self::code::{Code, Tier, Unit};
pub use self::profile::Profiled;
use self::profile::profiles;
use self::queue::Queue;
pub use self::training::{Training, stable_name};
pub use self::worker::max_compiler_threads;
use crate::code_cache::{code_cache, is_in_image};
use crate::{Deoptimizable, Failure, Owner, report, settings};

/// What has become of a unit.
#[derive(Default)]
struct Status {
    profiling: Option<Code>,
    optimized: Option<Code>,
    is_queued: bool,
    /// The compiler gave up on it.
    has_failed: bool,
    /// How often a failed guard has cost it its optimized code.
    failures: u32,
    /// How many levels of callees are yet to be profiled along with it.
    spread: u8,
    /// When its profiling code first used up its budget.
    hot_since: Option<Instant>,
    /// While a profile is recorded: how much it has run, in the units of a budget.
    work: u64,
}

impl Status {
    fn code(&self, tier: Tier) -> &Option<Code> {
        match tier {
            Tier::Profiling => &self.profiling,
            Tier::Optimized => &self.optimized,
        }
    }

    fn is_settled(&self, tier: Tier) -> bool {
        self.has_failed || self.code(tier).is_some()
    }

    /// Goes back to profiling.
    fn drop_optimized(&mut self, unit: Unit) {
        self.optimized.take().inspect(|code| vm::code::retire(code.compiled));
        set_budget(unit.method, full_budget());
        match &self.profiling {
            _ if unit.entry.is_some() => {}
            Some(profiling) => code_cache().activate(profiling.compiled),
            None => code_cache().deactivate(unit.method),
        }
    }

    fn runs(&self, optimized: Link<CompiledMethod>) -> bool {
        self.optimized.as_ref().is_some_and(|code| code.compiled == optimized)
    }
}

/// No thread reaches a safepoint while it holds this.
#[derive(Default)]
struct Tiers {
    units: FxHashMap<Unit, Status>,
    /// By tier.
    queues: [Queue<Unit>; 2],
    /// How many units are queued or being compiled.
    pending: usize,
    /// The threads that compile beside the first.
    assistants: usize,
    samples: FxHashMap<Link<Method>, u32>,
    /// When profiling code last replaced an image's.
    last_spread: Option<Instant>,
    /// While a profile is recorded: the methods in the order of their first calls.
    executed: Vec<Link<Method>>,
}

/// What the tiers keep for one isolate.
#[derive(Default)]
struct State {
    tiers: LinkTable<Mutex<Tiers>>,
    /// Notified when a unit is queued, and when one is finished.
    work: Condvar,
    finished: Condvar,
    has_worker: AtomicBool,
    guest_compilations: AtomicU32,
    profiles: LinkTable<Mutex<profile::Profiles>>,
    /// While a profile is recorded: the resources that loaders have searched for.
    resources: Mutex<BTreeSet<String>>,
}

impl vm::Component for State {
    fn wake(&self) {
        self.work.notify_all();
        self.finished.notify_all();
    }
}

fn state() -> &'static State {
    vm::isolate().state()
}

fn tiers() -> MutexGuard<'static, Tiers> {
    state().tiers.lock().unwrap()
}

/// The calls after which a method is optimized.
fn threshold() -> u32 {
    settings().threshold.unwrap_or(5000)
}

/// How many calls and loop iterations the interpreter runs before it asks for code, and then between looks for it.
fn interpreter_threshold() -> u32 {
    if settings().record_profile.is_some() { 1 } else { (threshold() / 25).max(1) }
}

/// How much profiling code runs before it is optimized.
fn full_budget() -> u32 {
    threshold().saturating_mul(compiler::vm::Counters::CALL_COST).min(i32::MAX as u32)
}

/// How much it runs between looks for better code.
fn short_budget() -> u32 {
    full_budget() / 8
}

pub(crate) fn start(env: &Env) {
    if settings().record_profile.is_some() {
        report::at_exit(training::save_at_exit);
        training::leave_image_code();
    }
    if settings().deoptimize_a_lot {
        stress::start();
    }
    vm::stubs::set_hot_threshold(interpreter_threshold());
    if sampling::is_needed() {
        sampling::start_later(env);
    }
}

impl HoldsLinks for Tiers {
    fn forget(&mut self, freed: &Freed) {
        let Tiers { units, queues, pending, samples, executed, .. } = self;
        executed.forget(freed);
        samples.forget(freed);
        units.retain(|unit, _| !freed.has(unit.method));
        let retries = vm::code::has_regained_room();
        for (&unit, status) in units {
            status.has_failed &= !retries;
            if status.optimized.as_ref().is_some_and(|code| freed.has(code.compiled)) {
                status.drop_optimized(unit);
            }
        }
        queues.iter_mut().for_each(|queue| queue.retain(|unit| !freed.has(unit.method)));
        // No class is unloaded during a compilation.
        *pending = queues.iter().map(Queue::len).sum();
        state().finished.notify_all();
    }
}

impl Tiers {
    fn status(&mut self, unit: Unit) -> &mut Status {
        self.units.entry(unit).or_default()
    }

    /// Queues a compilation unless it is done, or brings it forward.
    fn request(&mut self, unit: Unit, tier: Tier) {
        let status = self.status(unit);
        // Only the frames that an obsolete method has left can use more code.
        status.has_failed |= unit.entry.is_none() && unit.method.is_obsolete();
        if status.is_queued {
            self.queues[tier as usize].warm(unit);
        } else if !unit.method.is_interpreted_only() && !status.is_settled(tier) {
            status.is_queued = true;
            self.queues[tier as usize].push(unit);
            self.pending += 1;
            worker::wake();
        }
    }

    /// Requests profiling code. An image's code counts nothing, so `spread` levels of callees there will get some too.
    fn profile(&mut self, unit: Unit, spread: u8) {
        if sampling::is_needed() && !self.status(unit).is_settled(Tier::Profiling) {
            let status = self.status(Unit::whole(unit.method));
            status.spread = status.spread.max(spread);
        }
        self.request(unit, Tier::Profiling);
    }

    /// Takes the outcome of a request.
    fn finish(&mut self, unit: Unit, tier: Tier, outcome: Result<Code, Failure>) {
        self.pending -= 1;
        let status = self.status(unit);
        (status.is_queued, status.has_failed) = (false, !matches!(outcome, Ok(_) | Err(Failure::Outdated)));
        let Ok(code) = outcome else { return };
        let compiled = code.compiled;
        match tier {
            Tier::Profiling => {
                status.profiling = Some(code);
                let spreads = self.status(Unit::whole(unit.method)).spread > 0;
                set_budget(unit.method, if spreads { short_budget() } else { full_budget() });
                if unit.method.compiled.get().is_some_and(is_in_image) {
                    self.last_spread = Some(Instant::now());
                }
            }
            Tier::Optimized => {
                status.optimized = Some(code);
                if unit.entry.is_none() {
                    profiles().entry(unit.method).or_default().optimized_size = Some(compiled.size);
                }
            }
        }
        if unit.entry.is_none() {
            code_cache().activate(compiled);
        }
    }
}

/// The thread's newest frame, which has called the runtime from the code of a unit.
fn running(env: &Env) -> (Frame, Arc<Deoptimizable>, Unit) {
    let frame = env.thread().frames().next().expect("compiled code made the call");
    let code = Deoptimizable::of(frame).expect("the JIT's code made the call");
    let unit = *code.owner().expect("the code of a unit made the call");
    (frame, code, unit)
}

fn set_budget(method: Link<Method>, budget: u32) {
    profiles().get(&method).inspect(|profile| profile.set_budget(budget));
}

pub(crate) fn hot_method(env: &mut Env, method: Link<Method>) {
    method.counter.store(0, Relaxed);
    tiers().profile(Unit::whole(method), sampling::SPREAD);
    worker::wait_if_batched(env);
}

pub(crate) fn hot_loop(env: &mut Env, frame: InterpretedFrame) -> Option<u32> {
    let method = frame.method();
    method.counter.store(0, Relaxed);
    let (whole, unit) = (Unit::whole(method), Unit { method, entry: Some(frame.bci()) });
    let mut tiers = tiers();
    if let Some(code) = tiers.units.get(&unit).and_then(|it| it.optimized.as_ref().or(it.profiling.as_ref())) {
        return Some(code.enter(env, frame));
    }
    // Most loops are short, and their methods are called again. An entry of its own is for one that outlasts that.
    if !tiers.status(whole).is_settled(Tier::Profiling) {
        tiers.profile(whole, sampling::SPREAD);
    } else if frame.slots().len() == usize::from(method.max_locals) {
        tiers.profile(unit, sampling::SPREAD);
    }
    drop(tiers);
    worker::wait_if_batched(env);
    None
}

pub(crate) fn budget_spent(env: &mut Env) {
    let (frame, code, Unit { method, entry }) = running(env);
    let mut tiers = tiers();
    let whole = Unit::whole(method);
    if let spread @ 1.. = std::mem::take(&mut tiers.status(whole).spread) {
        sampling::profile_callees(&mut tiers, code.compiled, spread - 1);
        return set_budget(method, full_budget());
    }
    set_budget(method, short_budget());

    if sampling::awaits_callees(&mut tiers, whole) {
        return;
    }
    let outlasts_calls = entry.is_some() || tiers.status(whole).is_settled(Tier::Optimized);
    if let Some(stopped) = code.at(frame).filter(|_| outlasts_calls) {
        let unit = Unit { method, entry: frame.activations().next().map(|activation| activation.bci) };
        if tiers.status(unit).optimized.is_some() {
            // The interpreter goes round the loop once, and then finds the new code.
            method.counter.store(interpreter_threshold(), Relaxed);
            return code.mark(stopped);
        }
        tiers.request(unit, Tier::Optimized);
    } else {
        tiers.request(whole, Tier::Optimized);
    }
    drop(tiers);
    worker::wait_if_batched(env);
}

impl Owner for Unit {
    fn redirect_entries(&self, _: &Env, code: Link<CompiledMethod>) {
        let mut tiers = tiers();
        let status = tiers.status(*self);
        if status.runs(code) {
            if settings().print_compilation {
                eprintln!("       {} is dropped: something that it depends on changes", self.method);
            }
            status.drop_optimized(*self);
        } else if status.profiling.take_if(|profiling| profiling.compiled == code).is_some()
            && self.method.compiled.get() == Some(code)
        {
            code_cache().deactivate(self.method);
        }
    }

    fn is_entered_at_loop(&self) -> bool {
        self.entry.is_some()
    }

    fn note_deoptimization(&self, _: &mut Env, code: Link<CompiledMethod>, reason: Option<Reason>, at: Activation) {
        let mut tiers = tiers();
        let status = tiers.status(*self);
        // Frames that entered the code before it was dropped may fail too, which says nothing new.
        if status.runs(code) && reason != Some(Reason::Transfer) {
            if settings().print_compilation {
                let event = if reason.is_some() { "an exception was thrown" } else { "a guard failed" };
                eprintln!("       {} is dropped: {event} at {at}, bytecode {}", self.method, at.bci);
            }
            profiles().entry(at.method).or_default().note_failure(at.bci);
            status.failures += 1;
            status.drop_optimized(*self);
        }
    }
}
