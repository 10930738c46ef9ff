//! The list of threads, and stopping them all.
//!
//! A thread that may touch the heap polls. One in native state touches no object, and counts as stopped already.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

use abi::ThreadLocal::{PollLimit, StackLimit, Status};
use heap::Collector;
use logging::{Level, Tags};

use super::Thread;
use super::event::{futex_wait, futex_wake};
use crate::Env;

/// Bits of `Status`. The first has the lowest byte to itself, so that generated code can change it with a store,
/// and the others share the next byte. That code clears the first before it tests the others. So a stopped thread may
/// seem to run for a moment, in which it touches nothing.
pub(crate) const IN_NATIVE: u32 = 1;
const STOP: u32 = 1 << 8;
/// The thread sleeps until `STOP` is cleared.
const WAITING: u32 = 1 << 9;
/// The thread has stayed in native state since [`Thread::note_roots`].
const UNCHANGED: u32 = 1 << 10;

/// Generated code enters native state without a fence, so it can miss a request that comes at that very moment. The
/// thread that waits for it then looks again after this long.
const RECHECK_INTERVAL: Duration = Duration::from_millis(1);

/// The threads of an isolate.
#[derive(Default)]
pub(crate) struct Threads {
    list: Mutex<ThreadList>,
    /// Notified when a thread leaves the list.
    pub(crate) ended: Condvar,
    /// Held by the thread that stops the world. It has the heap's age at the end of the last stop that was logged.
    stopper: Mutex<Duration>,
    stops: AtomicU64,
    /// How many there have been.
    pub(crate) made: AtomicU32,
    /// The interpreter's plain dispatch table, which each thread starts with.
    pub(crate) dispatch_table: AtomicU32,
    pub(crate) has_started_deferred: AtomicBool,
}

impl Threads {
    /// Makes each thread poll, and ends its present [`Env::wait_for`].
    pub(crate) fn wake_all(&self) {
        for thread in &self.list.lock().unwrap().all {
            thread.request_poll();
            thread.wake();
        }
        self.ended.notify_all();
    }
}

/// No thread reaches a safepoint while it holds this list.
#[derive(Default)]
pub(crate) struct ThreadList {
    pub(crate) all: Vec<Arc<Thread>>,
    stopping: bool,
    counts: Counts,
}

/// Of the threads that have a [`Thread::live_object`].
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub live: usize,
    pub daemons: usize,
    pub started: u64,
    /// The most that were alive at once.
    pub peak: usize,
}

pub(crate) fn threads() -> MutexGuard<'static, ThreadList> {
    crate::isolate().threads.list.lock().unwrap()
}

pub fn all_threads() -> Vec<Arc<Thread>> {
    threads().all.clone()
}

pub fn counts() -> Counts {
    threads().counts
}

pub fn reset_peak() {
    let mut threads = threads();
    threads.counts.peak = threads.counts.live;
}

impl ThreadList {
    /// Lists a thread in native state.
    pub(crate) fn add(&mut self, thread: Arc<Thread>) {
        thread.int(Status).store(if self.stopping { IN_NATIVE | STOP } else { IN_NATIVE }, SeqCst);
        self.all.push(thread);
    }

    pub(crate) fn set_live(&mut self, thread: &Thread, is_live: bool) {
        let Counts { live, daemons, started, peak } = &mut self.counts;
        match (thread.is_live.swap(is_live, SeqCst), is_live) {
            (false, true) => {
                (*live, *daemons, *started) = (*live + 1, *daemons + usize::from(thread.daemon), *started + 1)
            }
            (true, false) => (*live, *daemons) = (*live - 1, *daemons - usize::from(thread.daemon)),
            _ => {}
        }
        *peak = *live.max(peak);
    }
}

impl Thread {
    /// Lets collections go on without this thread. Prefer [`Env::blocking`].
    #[inline]
    pub fn enter_native(&self) {
        if self.int(Status).fetch_or(IN_NATIVE, SeqCst) & STOP != 0 {
            self.wake_stopper();
        }
    }

    /// Tells whoever is stopping the world that this thread is in native state.
    pub(crate) fn wake_stopper(&self) {
        futex_wake(self.int(Status));
    }

    /// Undoes [`Thread::enter_native`], once the world is not stopped.
    #[inline]
    pub fn leave_native(&self) {
        if self.int(Status).compare_exchange(IN_NATIVE, 0, SeqCst, SeqCst).is_err() {
            self.wait_to_leave_native();
        }
    }

    #[cold]
    fn wait_to_leave_native(&self) {
        let next = |status| Some(if status & STOP == 0 { 0 } else { status | WAITING });
        while let Ok(status) = self.int(Status).fetch_update(SeqCst, SeqCst, next)
            && status & STOP != 0
        {
            futex_wait(self.int(Status), status | WAITING, None);
        }
    }

    /// Lets a stopped thread go on. Most threads of a large program are asleep anyway, and need no system call.
    fn release(&self) {
        if self.int(Status).fetch_and(!(STOP | WAITING), SeqCst) & WAITING != 0 {
            futex_wake(self.int(Status));
        }
    }

    /// Whether another thread waits for this one to reach a safepoint.
    pub fn is_awaited(&self) -> bool {
        self.int(Status).load(Relaxed) & STOP != 0
    }

    /// Returns whether the thread has the same roots as at the last call. It is stopped, or is the current one.
    pub(crate) fn note_roots(&self) -> bool {
        self.has_noted_roots() || (!self.is_running() && self.int(Status).fetch_or(UNCHANGED, SeqCst) & UNCHANGED != 0)
    }

    pub(crate) fn has_noted_roots(&self) -> bool {
        self.int(Status).load(Relaxed) & UNCHANGED != 0
    }

    /// For whoever may write to the frames of a stopped thread.
    pub fn forget_roots(&self) {
        self.int(Status).fetch_and(!UNCHANGED, SeqCst);
    }

    /// Whether the thread is running Java or the runtime, as opposed to waiting or being in a system call.
    pub fn is_running(&self) -> bool {
        self.int(Status).load(Relaxed) & IN_NATIVE == 0
    }

    /// Makes the thread's next poll call the runtime.
    pub fn request_poll(&self) {
        self.word(PollLimit).store(u64::MAX, SeqCst);
    }
}

impl Env<'_> {
    /// A safepoint: waits here if another thread wants the world stopped.
    pub fn poll(&mut self) {
        let thread = self.thread();
        // A request sets the status first, so none is lost by clearing the word first.
        thread.word(PollLimit).store(thread.word(StackLimit).load(Relaxed), SeqCst);
        if thread.int(Status).load(SeqCst) & STOP != 0 {
            self.blocking(|| ());
        }
    }
}

/// Runs `body` while no other thread touches the heap. It gets every thread, and neither allocates nor calls Java.
pub fn stop_the_world<'s, T>(env: &mut Env<'s>, body: impl FnOnce(&Env<'s>, &[Arc<Thread>]) -> T) -> T {
    Stopper::new(env).stop(env, body)
}

/// How often the world has been stopped. No object has moved while this stays the same.
pub fn stops() -> u64 {
    crate::isolate().threads.stops.load(SeqCst)
}

/// The right to stop the world, which one thread has at a time. That thread reaches no safepoint until it gives it up.
pub(crate) struct Stopper(MutexGuard<'static, Duration>);

impl Stopper {
    pub(crate) fn new(env: &mut Env) -> Self {
        let stopper = &env.isolate().threads.stopper;
        Self(env.blocking(|| stopper.lock().unwrap()))
    }

    pub(crate) fn stop<'s, T>(self, env: &Env<'s>, body: impl FnOnce(&Env<'s>, &[Arc<Thread>]) -> T) -> T {
        let Self(mut last_end) = self;
        let (isolate, purpose) = (env.isolate(), std::any::type_name_of_val(&body));
        let start = isolate.config.log.wants(Tags::Safepoint, Level::Info).then(|| isolate.heap.age());
        let is_other = |thread: &&Arc<Thread>| !std::ptr::eq(&***thread, env.thread());
        let running = {
            let mut threads = threads();
            threads.stopping = true;
            for thread in threads.all.iter().filter(is_other) {
                thread.int(Status).fetch_or(STOP, SeqCst);
                thread.request_poll();
            }
            threads.all.clone()
        };
        for thread in running.iter().filter(is_other) {
            while thread.int(Status).load(SeqCst) & IN_NATIVE == 0 {
                futex_wait(thread.int(Status), STOP, Some(RECHECK_INTERVAL));
            }
        }
        isolate.threads.stops.fetch_add(1, SeqCst);
        let times = start.map(|start| [start, isolate.heap.age()]);
        let result = body(env, &all_threads());
        let mut threads = threads();
        threads.stopping = false;
        threads.all.iter().filter(is_other).for_each(|thread| thread.release());
        drop(threads);
        if let Some(times) = times {
            log_stop(purpose, &mut last_end, times);
        }
        result
    }
}

/// `purpose` is the path of a closure, and the function around that names the stop.
#[cold]
fn log_stop(purpose: &str, last_end: &mut Duration, [start, reached]: [Duration; 2]) {
    let (isolate, name) = (crate::isolate(), purpose.rsplit("::").find(|it| it.starts_with(char::is_lowercase)));
    let end = isolate.heap.age();
    let [since, reaching, stopped, total] =
        [start - std::mem::replace(last_end, end), reached - start, end - reached, end - start].map(|it| it.as_nanos());
    let name = name.and_then(|name| name.split('<').next()).unwrap_or_default();
    logging::log!(
        isolate.config.log,
        Info,
        Safepoint,
        "Safepoint \"{name}\", Time since last: {since} ns, Reaching safepoint: {reaching} ns, At safepoint: {stopped} ns, \
         Total: {total} ns"
    );
}

/// Runs `body` while `thread` stays in native state, so that its stack can be read. `None` if it is not in that state.
/// `body` neither allocates nor calls Java.
pub fn hold_in_native<'s, T>(env: &mut Env<'s>, thread: &Thread, body: impl FnOnce(&Env<'s>) -> T) -> Option<T> {
    let _only = Stopper::new(env);
    thread
        .int(Status)
        .fetch_update(SeqCst, SeqCst, |status| (status & IN_NATIVE != 0).then_some(status | STOP))
        .ok()?;
    let result = body(env);
    thread.release();
    Some(result)
}
