//! Samples the stacks of threads, from a thread of its own.
//!
//! A thread that runs Java is asked to poll, and then records its own stack. One that is in a native method is held
//! there while the sampler reads it. Neither stops the world.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};
use std::time::{Duration, Instant};

use abi::ThreadLocal::CurrentThread;
use jdk::sys::clock;
use vm::bindings::{thread, thread_holder};
use vm::thread::{Event, Status, Thread};
use vm::{Component, Env, Result, isolate};

use super::log;
use super::schema::Type;
use super::state::{Recorder, Span, current_identity, local, recorder};
use super::store::ticks;
use super::value::{Identity, fields};

const EXECUTION: &str = "jdk.ExecutionSample";
const NATIVE: &str = "jdk.NativeMethodSample";
pub(super) const CPU_TIME: &str = "jdk.CPUTimeSample";

/// How many threads get their turn in one round, as in HotSpot. So the cost does not grow with their number.
const JAVA_THREADS_PER_ROUND: usize = 5;
const SHORTEST_PERIOD: Duration = Duration::from_millis(1);

/// What the sampler wants of a thread.
#[derive(Default)]
pub(super) struct Requests {
    /// One more than the number of its waits when it was asked for a sample, or zero. If it has waited since, it is no
    /// longer where it was.
    execution: AtomicU64,
    /// The processor time that its next sample stands for, or zero.
    cpu_time: AtomicI64,
    /// Its processor time at its last such sample, and the session of that.
    sampled_cpu_time: AtomicI64,
    session: AtomicU64,
}

#[derive(Default)]
struct Sampler {
    is_started: AtomicBool,
    has_new_periods: Event,
}

impl Component for Sampler {}

/// A period of zero ends the samples of that type.
pub(super) fn set_period(event: &Type, period: Duration) {
    let period = if period.is_zero() { 0 } else { period.max(SHORTEST_PERIOD).as_nanos() };
    let period = i64::try_from(period).unwrap_or(i64::MAX);
    event.is_enabled.store(period != 0, Relaxed);
    if event.spacing.swap(period, Relaxed) == period {
        return;
    }
    let sampler = isolate().state::<Sampler>();
    sampler.has_new_periods.signal();
    if !sampler.is_started.swap(true, Relaxed)
        && let Err(error) = isolate().spawn(std::thread::Builder::new().name("JFR Sampler".into()), run)
    {
        sampler.is_started.store(false, Relaxed);
        log::error(&format!("Cannot start the sampler's thread: {error}"));
    }
}

fn run() {
    let mut env = vm::thread::attach(0, true);
    if let Err(termination) = sample_forever(&mut env) {
        env.catch(termination);
    }
    vm::thread::detach(env);
}

/// Samples some of the threads, and returns how many have had their turn.
type Round = fn(&mut Env, &Type, &[&Thread]) -> usize;

/// One type of sample, and where it is in its rounds.
struct Schedule {
    name: &'static str,
    round: Round,
    next: Option<Instant>,
    turn: usize,
}

fn sample_forever(env: &mut Env) -> Result<()> {
    let (recorder, wakeup) = (recorder(), &isolate().state::<Sampler>().has_new_periods);
    let rounds: [(_, Round); 3] =
        [(EXECUTION, ask_running_threads), (NATIVE, sample_native_thread), (CPU_TIME, sample_by_cpu_time)];
    let mut schedules = rounds.map(|(name, round)| Schedule { name, round, next: None, turn: 0 });
    loop {
        let now = Instant::now();
        for Schedule { name, round, next, turn } in &mut schedules {
            let Some(event) = recorder.schema.named(name).filter(|event| event.is_enabled.load(Relaxed)) else {
                *next = None;
                continue;
            };
            let after_period = now.checked_add(Duration::from_nanos(event.spacing.load(Relaxed) as u64));
            if next.is_some_and(|next| next <= now) {
                let all = vm::thread::all_threads();
                let mut threads: Vec<&Thread> = all.iter().map(|thread| &**thread).collect();
                *turn %= threads.len();
                threads.rotate_left(*turn);
                *turn += env.scope(|env| round(env, event, &threads));
                *next = None;
            }
            *next = next.iter().copied().chain(after_period).min();
        }
        recorder.store.catch_up(env);
        env.wait_for(wakeup, schedules.iter().filter_map(|schedule| schedule.next).min())?;
    }
}

fn waits_of(thread: &Thread) -> u64 {
    thread.waited.count() + thread.blocked.count()
}

fn ask_running_threads(env: &mut Env, _: &Type, threads: &[&Thread]) -> usize {
    let (mut asked, mut turns) = (0, 0);
    for thread in threads {
        let has_turn = asked < JAVA_THREADS_PER_ROUND;
        let is_asked = has_turn && thread.is_running() && thread.live_object(env).is_some();
        local(thread).samples.execution.store(if is_asked { waits_of(thread) + 1 } else { 0 }, Relaxed);
        if is_asked {
            thread.request_poll();
        }
        (asked, turns) = (asked + usize::from(is_asked), turns + usize::from(has_turn));
    }
    turns
}

/// Whether the thread is busy, or waits for something outside the VM.
fn is_runnable(env: &Env, thread: &Thread) -> bool {
    let holder =
        thread.live_object(env).filter(|_| !thread.is_waiting()).and_then(|object| thread::HOLDER.get(env, object));
    holder.is_some_and(|holder| thread_holder::THREAD_STATUS.get(env, holder) == Status::Runnable as i32)
}

/// Records the stack of a thread that is in a native method. Returns whether it was.
fn sample_in_native(env: &mut Env, thread: &Thread, event: &Type, cpu_time: i64) -> bool {
    let sample = |env: &Env| {
        let is_in_native_method = thread.activations().next().is_some_and(|newest| newest.method.is_native());
        let object = env.nullable(thread.reference(CurrentThread)).filter(|_| is_in_native_method)?;
        is_runnable(env, thread)
            .then(|| record(recorder(), env, event, thread, &Identity::of(env, object, Some(thread)), cpu_time))
    };
    !thread.is_running()
        && is_runnable(env, thread)
        && vm::thread::hold_in_native(env, thread, sample).flatten().is_some()
}

fn sample_native_thread(env: &mut Env, event: &Type, threads: &[&Thread]) -> usize {
    threads.iter().position(|thread| sample_in_native(env, thread, event, 0)).map_or(0, |index| index + 1)
}

fn sample_by_cpu_time(env: &mut Env, event: &Type, threads: &[&Thread]) -> usize {
    let (period, session) = (event.spacing.load(Relaxed), recorder().sessions.load(Relaxed));
    for thread in threads {
        let requests = &local(thread).samples;
        let used = thread.live_object(env).and_then(|_| clock::task_nanos(thread.os_id.load(Relaxed), true));
        let Some(used) = used else { continue };
        if requests.session.swap(session, Relaxed) != session {
            requests.sampled_cpu_time.store(used, Relaxed);
        }
        let unsampled = used - requests.sampled_cpu_time.load(Relaxed);
        if unsampled < period {
            continue;
        }
        if thread.is_running() {
            requests.cpu_time.fetch_add(unsampled, Relaxed);
            thread.request_poll();
        } else if !sample_in_native(env, thread, event, unsampled) {
            continue;
        }
        requests.sampled_cpu_time.store(used, Relaxed);
    }
    0
}

/// Takes the samples that the current thread was asked for.
pub(super) fn polled(recorder: &Recorder, env: &mut Env) {
    if !recorder.store.is_recording() {
        return;
    }
    let (thread, requests) = (env.thread(), &local(env.thread()).samples);
    let cpu_time = requests.cpu_time.swap(0, Relaxed);
    let wanted = [(EXECUTION, requests.execution.swap(0, Relaxed) == waits_of(thread) + 1), (CPU_TIME, cpu_time != 0)];
    for event in wanted.into_iter().filter(|&(_, is_wanted)| is_wanted).filter_map(|(name, _)| recorder.enabled(name)) {
        env.scope(|env| record(recorder, env, event, thread, &current_identity(env), cpu_time));
    }
}

/// Each type of sample takes the fields that it has.
fn record(recorder: &Recorder, env: &Env, event: &Type, thread: &Thread, identity: &Identity, cpu_time: i64) {
    let trace = recorder.trace_of(thread);
    if !trace.frames.is_empty() && !recorder.is_excluded(identity.key) {
        let values = fields! {
            sampledThread: identity,
            eventThread: identity,
            stackTrace: &trace,
            state: "STATE_RUNNABLE",
            samplingPeriod: cpu_time,
            biased: std::ptr::eq(thread, env.thread()),
        };
        recorder.emit(env, event, Span::at(ticks()), values);
    }
}
