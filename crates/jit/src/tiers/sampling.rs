//! Finds the hot methods among those that were compiled ahead of time, which count nothing.
//!
//! The compiler's thread makes running threads poll, and each then notes the method that it is in.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use classfile::bytecode::{self, Instruction};
use vm::frame::{Frame, FrameKind};
use vm::meta::{CompiledMethod, Dispatch, Use};
use vm::{Env, Link, Method, world};

use super::code::{Tier, Unit};
use super::profile::profiles;
use super::{Tiers, state, tiers, worker};
use crate::code_cache::is_in_image;
use crate::{Deoptimizable, StoppedFrame, deoptimization, select};

const INTERVAL: Duration = Duration::from_millis(1);
/// A program that is waiting is looked at ever more seldom.
const IDLE_INTERVAL: Duration = Duration::from_millis(250);
/// Samples are this much rarer while guest code is compiled: that needs the processor, and takes the work away from
/// most of the interpreter.
const BESIDE_GUEST: u32 = 16;
/// The samples after which a method has cost about as much as compiling it twice will.
const HOT_SAMPLES: u32 = 6;
/// Those after which a frame that runs on has cost as much as interpreting it will, until code for its loop is ready.
const LONG_FRAME_SAMPLES: u32 = 3 * HOT_SAMPLES;
/// As `HOT_SAMPLES`, for code that was optimized with a training profile, which has far less to gain.
const TRAINED_SAMPLES: u32 = 100;
/// How many levels of callees are profiled along with a hot method, since optimizing it will inline them.
pub(super) const SPREAD: u8 = 6;
/// How long new profiling code takes to show its own callees, if it is hot, and the most that a caller waits for that.
const SPREAD_TIME: Duration = Duration::from_micros(500);
const MAX_WAIT: Duration = Duration::from_millis(30);

pub(crate) fn is_needed() -> bool {
    world().image_code.get().is_some()
}

/// Starting the sampler's thread would add a tenth to the life of the shortest programs. So it waits for the first
/// poll: a new thread's, or the main thread's when its alarm rings. A guest has no signal for that.
pub(super) fn start_later(env: &Env) {
    if env.isolate().config.is_guest || !vm::thread::poll_after(env, 2 * INTERVAL) {
        worker::start();
    }
}

/// Runs a compilation of guest code.
pub fn compiling_guest<T>(compile: impl FnOnce() -> T) -> T {
    state().guest_compilations.fetch_add(1, Relaxed);
    let result = compile();
    state().guest_compilations.fetch_sub(1, Relaxed);
    result
}

#[derive(Default)]
pub(super) struct Sampler {
    idle_rounds: u32,
}

impl Sampler {
    pub(super) fn interval(&self) -> Duration {
        let slowdown = if state().guest_compilations.load(Relaxed) > 0 { BESIDE_GUEST } else { 1 };
        INTERVAL.saturating_mul(slowdown + self.idle_rounds).min(IDLE_INTERVAL)
    }

    pub(super) fn request_samples(&mut self) {
        let threads = vm::thread::all_threads();
        let running = threads.iter().filter(|thread| thread.is_running()).map(|thread| thread.request_poll()).count();
        if deoptimization::has_stale_frames() {
            threads.iter().for_each(|thread| thread.request_poll());
        }
        self.idle_rounds = if running == 0 { self.idle_rounds.saturating_add(1) } else { 0 };
    }
}

/// A poll at an entry stands for time that was spent just before it, so there the caller is counted too.
pub(crate) fn take_sample(env: &mut Env, at_entry: bool) {
    worker::start();
    let mut tiers = tiers();
    for frame in env.thread().frames().take(1 + usize::from(at_entry)) {
        if let FrameKind::Compiled(code, _) = frame.kind
            && is_in_image(code)
        {
            let samples = tiers.samples.entry(code.method()).or_default();
            *samples += 1;
            // The class library's methods return soon enough, and are then called in their new code.
            if *samples >= LONG_FRAME_SAMPLES && !at_entry && !code.method().holder.loader.is_boot() {
                leave_image_code(frame, code);
            }
            let is_trained = code.start < world().trained_code_end.load(Relaxed);
            if *samples == if is_trained { TRAINED_SAMPLES } else { HOT_SAMPLES } {
                start_profiling(&mut tiers, code.method(), SPREAD);
            }
        }
    }
}

/// A frame that is still sampled in a loop long after its method has got new code goes on in the interpreter, which
/// enters that code at the loop.
fn leave_image_code(frame: Frame, code: Link<CompiledMethod>) {
    let method = code.method();
    if code.snapshots.is_some() && method.compiled.get().is_some_and(|code| !is_in_image(code)) {
        let code = Deoptimizable::find_or_adopt(code).expect("it is an image's");
        // No code can be entered at a loop that has operands on the stack.
        let is_plain = |stopped: &StoppedFrame| stopped.frames().next().is_some_and(|(_, it)| it.stack.is_empty());
        code.at(frame).filter(is_plain).inspect(|&stopped| code.mark(stopped));
        method.counter.store(super::interpreter_threshold(), Relaxed);
    }
}

fn start_profiling(tiers: &mut Tiers, method: Link<Method>, spread: u8) {
    if method.compiled.get().is_some_and(is_in_image) {
        tiers.profile(Unit::whole(method), spread);
    }
}

/// Has the methods profiled that `code` calls, and that are small enough to be inlined.
pub(super) fn profile_callees(tiers: &mut Tiers, code: Link<CompiledMethod>, spread: u8) {
    for scope in &code.scopes {
        for callee in callees(scope.method) {
            if callee.code.len() <= compiler::Inlining::HOT.loop_size as usize {
                start_profiling(tiers, callee, spread);
            }
        }
    }
}

/// Whether optimizing now would inline callees whose profiles are still to come.
pub(super) fn awaits_callees(tiers: &mut Tiers, unit: Unit) -> bool {
    let is_spreading = !tiers.queues[Tier::Profiling as usize].is_empty()
        || tiers.last_spread.is_some_and(|time| time.elapsed() < SPREAD_TIME);
    is_needed() && is_spreading && tiers.status(unit).hot_since.get_or_insert_with(Instant::now).elapsed() < MAX_WAIT
}

fn callees(method: Link<Method>) -> Vec<Link<Method>> {
    let (profiles, mut callees) = (profiles(), Vec::new());
    for (bci, instruction) in bytecode::instructions(&method.code).flatten() {
        let (Instruction::Invoke(_, index), Some(usage)) = (instruction, Use::of(method.code[bci.index()])) else {
            continue;
        };
        let Some(callee) = method.constants.resolved[usize::from(index)].method(usage) else { continue };
        if callee.dispatch == Dispatch::Direct || usage == Use::InvokeSpecial {
            callees.push(callee);
        } else if let Some(profile) = profiles.get(&method) {
            callees.extend(profile.receivers(bci.0).0.iter().filter_map(|&(class, _)| select(class, callee)));
            callees.extend(profile.selected_by_others(bci.0).iter().map(|row| row.0));
        }
    }
    callees
}
