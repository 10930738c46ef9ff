//! The thread that collects while the program runs. It starts when a pause first leaves it work.
//!
//! It is not in native state while it works, so whoever stops the world stops it and its helpers too.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use heap::{Cause, Collector, Next};

use super::roots::AllRoots;
use super::{collect_now, collect_to_unload, metadata, report};
use crate::isolate::thread::{Event, membership, stop_the_world};
use crate::{Component, Env, Result, isolate};

/// How long a remark waits for the compilers, which keep all classes loaded, if metadata has grown much.
const PATIENCE: Duration = Duration::from_secs(1);
/// How often a thread that waits for a cycle looks whether it has ended.
const CHECK_INTERVAL: Duration = Duration::from_millis(2);

#[derive(Default)]
struct Driver {
    is_running: AtomicBool,
    has_work: Event,
}

impl Component for Driver {}

/// The world is stopped. Without the thread, the heap falls back on full collections.
pub(super) fn wake() {
    let driver = isolate().state::<Driver>();
    if !driver.is_running.load(Relaxed) {
        let builder = std::thread::Builder::new().name("GC Driver".to_owned());
        driver.is_running.store(isolate().spawn(builder, run).is_ok(), Relaxed);
    }
    driver.has_work.signal();
}

fn run() {
    // It runs no Java, and so needs no limit for its stack.
    let mut env = membership::join(isolate(), 0, true);
    while step(&mut env).is_ok() {}
    membership::leave(env, |_| ());
}

fn step(env: &mut Env) -> Result<()> {
    let (isolate, thread) = (env.isolate(), env.thread());
    let next = isolate.heap.work(&mut AllRoots::new(&[], true), &|| thread.is_awaited() || isolate.is_terminating());
    env.scope(|env| report(env));
    match next {
        Next::Poll => env.poll(),
        Next::Collect(Cause::Remark) => {
            let patience = if metadata::awaits_unloading() { PATIENCE } else { Duration::ZERO };
            collect_to_unload(env, Cause::Remark, patience, || true);
        }
        Next::Collect(cause) => stop_the_world(env, |env, threads| collect_now(env, threads, cause)),
        Next::Trim => env.blocking(|| isolate.heap.trim()),
        Next::Rest(time) => {
            _ = env.wait_for(&isolate.state::<Driver>().has_work, time.map(|it| Instant::now() + it))?
        }
    }
    env.check_termination()
}

/// `System.gc` under `-XX:+ExplicitGCInvokesConcurrent`: returns once a whole cycle has run, or a full collection.
pub fn collect_concurrently(env: &mut Env) {
    let begun = isolate().heap.age();
    let has_run = || {
        let heap = isolate().heap.statistics();
        heap.cycles.last.start.max(heap.full_collections.last.start) >= begun
    };
    collect_to_unload(env, Cause::ExplicitCycle, Duration::ZERO, || true);
    while !has_run() && isolate().state::<Driver>().is_running.load(Relaxed) && !isolate().is_terminating() {
        env.blocking(|| std::thread::sleep(CHECK_INTERVAL));
    }
}
