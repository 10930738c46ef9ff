//! Decides what to compile, and when.
//!
//! ```text
//! interpreter --- counter ---.
//!                             >--> profiling code --- budget ---> optimized code
//! image code ---- samples ---'           ^                             |
//!                                        '------ a failed guess -------'
//! ```
//!
//! Optimized code checks each of its guesses where it relies on it. So it is never wrong, only out of date: nothing
//! happens to it when a class loads, and a frame leaves it only by calling the runtime itself.

mod code;
mod profile;
mod sampling;
mod training;
mod worker;

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::time::Instant;

use rustc_hash::FxHashMap;
use vm::frame::{Frame, FrameKind};
use vm::interpreter::InterpretedFrame;
use vm::meta::CompiledMethod;
use vm::unload::Freed;
use vm::{Env, Link, Method, vm};

use self::code::{Code, Tier, Unit};
pub use self::profile::Profiled;
use self::profile::profiles;
pub use self::training::{Training, stable_name};
use crate::code_cache::{code_cache, is_in_image};
use crate::{report, settings};

/// What has become of a unit.
#[derive(Default)]
struct Status {
    profiling: Option<Arc<Code>>,
    optimized: Option<Arc<Code>>,
    is_queued: bool,
    /// The compiler gave up on it.
    has_failed: bool,
    /// How often its optimized code was dropped.
    setbacks: u32,
    /// How many levels of callees are yet to be profiled along with it.
    spread: u8,
    /// When its profiling code first used up its budget.
    hot_since: Option<Instant>,
    /// While a profile is recorded: how much it has run, in the units of a budget.
    work: u64,
}

impl Status {
    fn code(&self, tier: Tier) -> &Option<Arc<Code>> {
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
        if let (None, Some(profiling)) = (unit.entry, &self.profiling) {
            code_cache().activate(profiling.compiled);
        }
    }
}

/// No thread reaches a safepoint while it holds this.
#[derive(Default)]
struct Tiers {
    units: FxHashMap<Unit, Status>,
    codes: FxHashMap<Link<CompiledMethod>, Arc<Code>>,
    /// By tier.
    queues: [VecDeque<Unit>; 2],
    /// How many units are queued or being compiled.
    pending: usize,
    samples: FxHashMap<Link<Method>, u32>,
    /// When profiling code last replaced an image's.
    last_spread: Option<Instant>,
    /// While a profile is recorded: the methods in the order of their first calls.
    executed: Vec<Link<Method>>,
}

static TIERS: LazyLock<Mutex<Tiers>> = LazyLock::new(Mutex::default);

fn tiers() -> MutexGuard<'static, Tiers> {
    TIERS.lock().unwrap()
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
    vm::unload::on_unload(forget);
    let hooks = &vm().hooks;
    if settings().record_profile.is_some() {
        hooks.hot_method.get_or_init(|| training::hot_method);
        hooks.budget_spent.get_or_init(|| training::budget_spent);
        hooks.resource_wanted.get_or_init(|| training::resource_wanted);
        report::at_exit(training::save_at_exit);
        training::leave_image_code();
    }
    hooks.hot_method.get_or_init(|| hot_method);
    hooks.hot_loop.get_or_init(|| hot_loop);
    hooks.budget_spent.get_or_init(|| budget_spent);
    hooks.deoptimize.get_or_init(|| deoptimize);
    vm::stubs::set_hot_threshold(interpreter_threshold());
    if sampling::is_needed() {
        hooks.polled.get_or_init(|| sampling::take_sample);
        hooks.leave_loop.get_or_init(|| sampling::leave_loop);
        sampling::start_later(env);
    }
}

fn forget(freed: &Freed) {
    let Tiers { units, codes, queues, pending, executed, .. } = &mut *tiers();
    executed.retain(|&method| !freed.has(method));
    units.retain(|unit, _| !freed.has(unit.method));
    let retries = vm::code::has_regained_room();
    for (&unit, status) in units {
        status.has_failed &= !retries;
        if status.optimized.as_ref().is_some_and(|code| freed.has(code.compiled)) {
            status.drop_optimized(unit);
        }
    }
    codes.retain(|&code, _| !freed.has(code));
    queues.iter_mut().for_each(|queue| queue.retain(|unit| !freed.has(unit.method)));
    // No class is unloaded during a compilation.
    *pending = queues.iter().map(VecDeque::len).sum();
    worker::FINISHED.notify_all();
    profile::forget(freed);
}

impl Tiers {
    fn status(&mut self, unit: Unit) -> &mut Status {
        self.units.entry(unit).or_default()
    }

    /// Queues a compilation, unless it is done or the unit is waiting for one.
    fn request(&mut self, unit: Unit, tier: Tier) {
        let status = self.status(unit);
        if !status.is_queued && !status.is_settled(tier) {
            status.is_queued = true;
            self.queues[tier as usize].push_back(unit);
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

    /// The thread's newest frame, which has called the runtime from the JIT's code.
    fn running(&self, env: &Env) -> (Frame, Arc<Code>) {
        let frame = env.thread().frames().next().expect("compiled code made the call");
        let FrameKind::Compiled(compiled, _) = frame.kind else { unreachable!("compiled code made the call") };
        (frame, self.codes[&compiled].clone())
    }

    /// Takes the outcome of a request.
    fn finish(&mut self, unit: Unit, code: Option<Code>) {
        self.pending -= 1;
        let status = self.status(unit);
        (status.is_queued, status.has_failed) = (false, code.is_none());
        let Some(code) = code.map(Arc::new) else { return };
        match code.tier {
            Tier::Profiling => {
                status.profiling = Some(code.clone());
                let spreads = self.status(Unit::whole(unit.method)).spread > 0;
                set_budget(unit.method, if spreads { short_budget() } else { full_budget() });
                if unit.method.compiled.get().is_some_and(is_in_image) {
                    self.last_spread = Some(Instant::now());
                }
            }
            Tier::Optimized => {
                status.optimized = Some(code.clone());
                if unit.entry.is_none() {
                    profiles().entry(unit.method).or_default().optimized_size = Some(code.compiled.size);
                }
            }
        }
        if unit.entry.is_none() {
            code_cache().activate(code.compiled);
        }
        self.codes.insert(code.compiled, code);
    }
}

fn set_budget(method: Link<Method>, budget: u32) {
    profiles().get(&method).inspect(|profile| profile.set_budget(budget));
}

fn hot_method(env: &mut Env, method: Link<Method>) {
    method.counter.store(0, Relaxed);
    tiers().profile(Unit::whole(method), sampling::SPREAD);
    worker::wait_if_batched(env);
}

fn hot_loop(env: &mut Env, frame: InterpretedFrame) -> Option<u32> {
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

fn budget_spent(env: &mut Env) {
    let mut tiers = tiers();
    let (frame, code) = tiers.running(env);
    let method = code.unit.method;
    let whole = Unit::whole(method);
    if let spread @ 1.. = std::mem::take(&mut tiers.status(whole).spread) {
        sampling::profile_callees(&mut tiers, code.compiled, spread - 1);
        return set_budget(method, full_budget());
    }
    set_budget(method, short_budget());

    if sampling::awaits_callees(&mut tiers, whole) {
        return;
    }
    let outlasts_calls = code.unit.entry.is_some() || tiers.status(whole).is_settled(Tier::Optimized);
    if !(outlasts_calls && code.can_leave(frame)) {
        tiers.request(whole, Tier::Optimized);
    } else {
        let unit = Unit { method, entry: frame.activations().next().map(|activation| activation.bci) };
        if tiers.status(unit).optimized.is_some() {
            // The interpreter goes round the loop once, and then finds the new code.
            method.counter.store(interpreter_threshold(), Relaxed);
            return code.leave(env, frame);
        }
        tiers.request(unit, Tier::Optimized);
    }
    drop(tiers);
    worker::wait_if_batched(env);
}

fn deoptimize(env: &mut Env) {
    let mut tiers = tiers();
    let (frame, code) = tiers.running(env);
    let status = tiers.status(code.unit);
    // Frames that entered the code before it was dropped may fail too, which says nothing new.
    if status.optimized.as_ref().is_some_and(|current| Arc::ptr_eq(current, &code)) {
        let place = frame.activations().next().expect("a frame runs a method");
        if settings().print_compilation {
            eprintln!("       {} is dropped: a guess failed at {place}, bytecode {}", code.unit.method, place.bci);
        }
        profiles().entry(place.method).or_default().note_failure(place.bci);
        status.setbacks += 1;
        status.drop_optimized(code.unit);
    }
    code.leave(env, frame);
}
