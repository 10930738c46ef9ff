//! `sun.management.ThreadImpl`. It covers platform threads only.

use std::sync::atomic::Ordering::Relaxed;

use heap::Collector;
use rustc_hash::{FxHashMap, FxHashSet};
use vm::bindings::{self, thread_info};
use vm::stack_dump::StackDump;
use vm::thread::{self, Status, Thread, Waits, stop_the_world};
use vm::{Env, Handle, Known, Link, Method, Natives, Result, isolate, natives, nothing};

use super::state::beans;
use crate::lang::throwable::new_stack_trace;
use crate::process::waiting::{Waiting, deadlocks, owned_synchronizers};
use crate::reflect::new_array_of;
use crate::sys::clock;

pub(super) const NATIVES: Natives = natives!(
    "sun/management/ThreadImpl",
    [
        ("dumpThreads0", "([JZZI)[Ljava/lang/management/ThreadInfo;", dump),
        ("findDeadlockedThreads0", "()[Ljava/lang/Thread;", |env: &mut Env<'s>| deadlocked(env, true)),
        ("findMonitorDeadlockedThreads0", "()[Ljava/lang/Thread;", |env: &mut Env<'s>| deadlocked(env, false)),
        ("getThreadAllocatedMemory0", "(J)J", |env: &mut Env, id| figure(env, id, ALLOCATED)),
        ("getThreadAllocatedMemory1", "([J[J)V", |env: &mut Env, ids, sizes| fill_figures(env, ids, sizes, ALLOCATED)),
        ("getThreadInfo1", "([JI[Ljava/lang/management/ThreadInfo;)V", fill_infos),
        ("getThreadTotalCpuTime0", "(J)J", |env: &mut Env, id| figure(env, id, CPU_TIME)),
        ("getThreadTotalCpuTime1", "([J[J)V", |env: &mut Env, ids, times| fill_figures(env, ids, times, CPU_TIME)),
        ("getThreadUserCpuTime0", "(J)J", |env: &mut Env, id| figure(env, id, USER_TIME)),
        ("getThreadUserCpuTime1", "([J[J)V", |env: &mut Env, ids, times| fill_figures(env, ids, times, USER_TIME)),
        ("getThreads", "()[Ljava/lang/Thread;", all),
        ("getTotalThreadAllocatedMemory", "()J", |_: &mut Env| isolate().heap.statistics().allocated as i64),
        ("resetContentionTimes0", "(J)V", reset_contention_times),
        ("resetPeakThreadCount0", "()V", reset_peak),
        ("setThreadContentionMonitoringEnabled0", "(Z)V", |_: &mut Env, on| beans()
            .monitors_contention
            .store(on, Relaxed)),
        // These are counted either way, and Java remembers the setting.
        ("setThreadAllocatedMemoryEnabled0", "(Z)V", nothing),
        ("setThreadCpuTimeEnabled0", "(Z)V", nothing),
    ]
);

fn all<'s>(env: &mut Env<'s>) -> Result<Option<Handle<'s>>> {
    Ok(bindings::thread::GET_ALL_THREADS.call(env, &[])?.object())
}

fn reset_peak(env: &mut Env) {
    thread::start_deferred(env);
    thread::reset_peak();
}

/// Something that is counted for each thread.
type Figure = fn(&Thread) -> i64;

const CPU_TIME: Figure = |thread| clock::thread_nanos(thread.os_thread.load(Relaxed), true);
const USER_TIME: Figure = |thread| clock::thread_nanos(thread.os_thread.load(Relaxed), false);
const ALLOCATED: Figure = |thread| thread.allocated_bytes() as i64;

/// -1 if there is no such thread. The id 0 means the current one.
fn figure(env: &mut Env, id: i64, read: Figure) -> i64 {
    if id == 0 { read(env.thread()) } else { figures(env, &[id], read)[0] }
}

/// Stops the world, so that no thread ends while it is read.
fn figures(env: &mut Env, ids: &[i64], read: Figure) -> Vec<i64> {
    stop_the_world(env, |env, threads| {
        let with_id = |thread| Some((bindings::thread::TID.get(env, Thread::live_object(thread, env)?), thread));
        let known: FxHashMap<_, _> = threads.iter().filter_map(|thread| with_id(&**thread)).collect();
        ids.iter().map(|id| known.get(id).map_or(-1, |thread| read(thread))).collect()
    })
}

fn fill_figures(env: &mut Env, ids: Handle, result: Handle, read: Figure) {
    let ids = env.elements(ids).to_vec();
    let figures = figures(env, &ids, read);
    env.elements_mut(result).copy_from_slice(&figures);
}

/// The library resets those of all threads at once.
fn reset_contention_times(env: &mut Env) {
    stop_the_world(env, |_, threads| {
        threads.iter().flat_map(|thread| [&thread.blocked, &thread.waited]).for_each(Waits::reset_time);
    });
}

/// How many there were, and their milliseconds or -1.
fn summary(waits: &Waits) -> [i64; 2] {
    [waits.count() as i64, if beans().monitors_contention.load(Relaxed) { waits.time().as_millis() as i64 } else { -1 }]
}

/// What the library wants to know of the threads.
#[derive(Clone, Copy)]
struct Request<'s> {
    /// Without these, all threads.
    ids: Option<Handle<'s>>,
    /// -1 asks for whole stacks.
    depth: i32,
    with_monitors: bool,
    with_synchronizers: bool,
}

/// A thread at one instant.
struct Snapshot<'s> {
    object: Handle<'s>,
    status: i32,
    lock: Option<Handle<'s>>,
    lock_owner: Option<Handle<'s>>,
    blocked: [i64; 2],
    waited: [i64; 2],
    stack: StackDump<'s>,
    synchronizers: Vec<Handle<'s>>,
}

impl<'s> Snapshot<'s> {
    fn take(env: &Env<'s>, waiting: &Waiting<'s, '_>, all: &[Waiting], request: Request) -> Self {
        /// A bit of the status, for `ThreadInfo.isInNative`.
        const IN_NATIVE: i32 = 0x40_0000;
        let Waiting { thread, object, mut status, mut lock, mut lock_owner } = *waiting;
        if let mounted @ Some(_) = waiting.mounted(env) {
            // A carrier waits for its virtual thread.
            (status, lock, lock_owner) = (Status::Waiting as i32, mounted, mounted);
        }
        let is_running = status == Status::Runnable as i32 && !std::ptr::eq(thread, env.thread());
        // The natives of these packages are the VM's own.
        let is_of_vm = |class: &[u8]| class.starts_with(b"java/lang/") || class.starts_with(b"jdk/internal/misc/");
        let is_in_c = |method: Link<Method>| {
            method.is_native() && (!is_of_vm(&method.holder.name) || method.name == "linkToNative")
        };
        if is_running && thread.activations().next().is_some_and(|at| is_in_c(at.method)) {
            status |= IN_NATIVE;
        }
        let wants_stack = request.depth != 0 || request.with_monitors;
        let mut stack =
            if wants_stack { StackDump::of_carrier(env, thread, request.depth as usize) } else { StackDump::default() };
        // As on `java`, a monitor of a frame that was not asked for is listed only if a thread waits for it.
        stack.monitors.retain_mut(|held| {
            let is_cut_off = held.depth.take_if(|depth| *depth >= stack.frames.len()).is_some();
            request.with_monitors && (!is_cut_off || all.iter().any(|other| other.lock == Some(held.object)))
        });
        stack.monitors.sort_by_key(|held| held.depth.is_none());
        let (blocked, waited) = (summary(&thread.blocked), summary(&thread.waited));
        Self { object, status, lock, lock_owner, blocked, waited, stack, synchronizers: Vec::new() }
    }

    fn take_all(env: &mut Env<'s>, request: Request) -> Vec<Self> {
        thread::start_deferred(env);
        let ids: Option<FxHashSet<i64>> = request.ids.map(|ids| env.elements(ids).iter().copied().collect());
        stop_the_world(env, |env, threads| {
            let all = Waiting::of_all(env, threads);
            let wanted = all
                .iter()
                .filter(|it| ids.as_ref().is_none_or(|ids| ids.contains(&bindings::thread::TID.get(env, it.object))));
            let mut snapshots: Vec<_> = wanted.map(|waiting| Self::take(env, waiting, &all, request)).collect();
            let mut owned = if request.with_synchronizers { owned_synchronizers(env) } else { FxHashMap::default() };
            for snapshot in &mut snapshots {
                snapshot.synchronizers = owned.remove(&snapshot.object.get().bits()).unwrap_or_default();
            }
            snapshots
        })
    }

    fn to_info<'i>(&self, env: &mut Env<'i>) -> Result<Handle<'i>> {
        let monitors = self.stack.monitors.iter().map(|held| (held.object, held.depth.map_or(-1, |it| it as i32)));
        let (monitors, depths): (Vec<_>, Vec<_>) = monitors.unzip();
        let arguments = [
            self.object.into(),
            self.status.into(),
            self.lock.into(),
            self.lock_owner.into(),
            self.blocked[0].into(),
            self.blocked[1].into(),
            self.waited[0].into(),
            self.waited[1].into(),
            new_stack_trace(env, &self.stack.frames)?.into(),
            env.new_object_array(Known::Object.class(), &monitors)?.into(),
            env.new_primitive_array(&depths)?.into(),
            env.new_object_array(Known::Object.class(), &self.synchronizers)?.into(),
        ];
        thread_info::NEW.construct(env, &arguments)
    }
}

/// Leaves null where an id is that of no live thread.
fn fill(env: &mut Env, all: &[Snapshot], ids: Handle, result: Handle) -> Result<()> {
    let by_id: FxHashMap<_, _> =
        all.iter().map(|thread| (bindings::thread::TID.get(env, thread.object), thread)).collect();
    for (index, id) in env.elements::<i64>(ids).to_vec().into_iter().enumerate() {
        if let Some(thread) = by_id.get(&id) {
            env.scope(|env| thread.to_info(env).map(|info| env.set_element(result, index, info)))?;
        }
    }
    Ok(())
}

fn fill_infos(env: &mut Env, ids: Handle, depth: i32, result: Handle) -> Result<()> {
    let request = Request { ids: Some(ids), depth, with_monitors: false, with_synchronizers: false };
    let all = Snapshot::take_all(env, request);
    fill(env, &all, ids, result)
}

fn dump<'s>(
    env: &mut Env<'s>,
    ids: Option<Handle>,
    with_monitors: bool,
    with_synchronizers: bool,
    depth: i32,
) -> Result<Handle<'s>> {
    let all = Snapshot::take_all(env, Request { ids, depth, with_monitors, with_synchronizers });
    let info = thread_info::CLASS.load(env)?;
    let Some(ids) = ids else { return new_array_of(env, info, &all, |env, thread| thread.to_info(env)) };
    let result = env.array_class(info).and_then(|class| env.new_array(class, ids.length()))?;
    fill(env, &all, ids, result).map(|()| result)
}

/// Null if there are none.
fn deadlocked<'s>(env: &mut Env<'s>, with_synchronizers: bool) -> Result<Option<Handle<'s>>> {
    let stuck: Vec<_> = stop_the_world(env, |env, threads| {
        let all = Waiting::of_all(env, threads);
        deadlocks(&all, with_synchronizers).into_iter().flatten().map(|index| all[index].object).collect()
    });
    (!stuck.is_empty()).then(|| env.new_object_array(Known::Thread.class(), &stuck)).transpose()
}
