//! `sun.management.ThreadImpl`. It covers platform threads only.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use abi::ThreadLocal::CarrierThread;
use abi::object::LOCK_REENTERED;
use vm::frame::Activation;
use vm::meta::MethodFlags;
use vm::thread::{self, Status, Thread, Waits, stop_the_world};
use vm::{Class, Env, Handle, JavaField, Known, Link, Natives, Result, natives, nothing, vm};

use crate::clock;
use crate::lang::throwable::new_stack_trace;
use crate::reflect::new_array_of;

pub(super) const NATIVES: Natives = natives!(
    "sun/management/ThreadImpl",
    [
        ("dumpThreads0", "([JZZI)[Ljava/lang/management/ThreadInfo;", dump),
        ("findDeadlockedThreads0", "()[Ljava/lang/Thread;", |env: &mut Env| deadlocked(env, true)),
        ("findMonitorDeadlockedThreads0", "()[Ljava/lang/Thread;", |env: &mut Env| deadlocked(env, false)),
        ("getThreadAllocatedMemory0", "(J)J", |env: &mut Env, id| figure(env, id, ALLOCATED)),
        ("getThreadAllocatedMemory1", "([J[J)V", |env: &mut Env, ids, sizes| fill_figures(env, ids, sizes, ALLOCATED)),
        ("getThreadInfo1", "([JI[Ljava/lang/management/ThreadInfo;)V", fill_infos),
        ("getThreadTotalCpuTime0", "(J)J", |env: &mut Env, id| figure(env, id, CPU_TIME)),
        ("getThreadTotalCpuTime1", "([J[J)V", |env: &mut Env, ids, times| fill_figures(env, ids, times, CPU_TIME)),
        ("getThreadUserCpuTime0", "(J)J", |env: &mut Env, id| figure(env, id, USER_TIME)),
        ("getThreadUserCpuTime1", "([J[J)V", |env: &mut Env, ids, times| fill_figures(env, ids, times, USER_TIME)),
        ("getThreads", "()[Ljava/lang/Thread;", all),
        ("getTotalThreadAllocatedMemory", "()J", |_: &mut Env| vm().heap.statistics().allocated as i64),
        ("resetContentionTimes0", "(J)V", reset_contention_times),
        ("resetPeakThreadCount0", "()V", |_: &mut Env| thread::reset_peak()),
        ("setThreadContentionMonitoringEnabled0", "(Z)V", |_: &mut Env, on| MONITORS_CONTENTION.store(on, Relaxed)),
        // These are counted either way, and Java remembers the setting.
        ("setThreadAllocatedMemoryEnabled0", "(Z)V", nothing),
        ("setThreadCpuTimeEnabled0", "(Z)V", nothing),
    ]
);

const INFO: &str = "java/lang/management/ThreadInfo";
const SYNCHRONIZER: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";

static ID: JavaField<i64> = JavaField::new("java/lang/Thread", "tid");
static HOLDER: JavaField<Option<Handle>> = JavaField::new("java/lang/Thread", "holder");
static PARK_BLOCKER: JavaField<Option<Handle>> = JavaField::new("java/lang/Thread", "parkBlocker");
static STATUS: JavaField<i32> = JavaField::new("java/lang/Thread$FieldHolder", "threadStatus");
static OWNER: JavaField<Option<Handle>> = JavaField::new(SYNCHRONIZER, "exclusiveOwnerThread");

fn all(env: &mut Env) -> Result<Option<Handle>> {
    Ok(env.call_static("java/lang/Thread", "getAllThreads", "()[Ljava/lang/Thread;", &[])?.object())
}

/// Something that is counted for each thread.
type Figure = fn(&Thread) -> i64;

const CPU_TIME: Figure = |thread| clock::thread_nanos(thread, true);
const USER_TIME: Figure = |thread| clock::thread_nanos(thread, false);
const ALLOCATED: Figure = |thread| thread.allocated_bytes() as i64;

/// -1 if there is no such thread. The id 0 means the current one.
fn figure(env: &mut Env, id: i64, read: Figure) -> i64 {
    if id == 0 { read(env.thread()) } else { figures(env, &[id], read)[0] }
}

/// Stops the world, so that no thread ends while it is read.
fn figures(env: &mut Env, ids: &[i64], read: Figure) -> Vec<i64> {
    stop_the_world(env, |env, threads| {
        let id_of = |thread: &Thread| env.nullable(thread.reference(CarrierThread)).map(|object| ID.get(env, object));
        let known: Vec<_> = threads.iter().map(|thread| (id_of(thread), thread)).collect();
        let find = |id| known.iter().find(|(known, _)| *known == Some(id));
        ids.iter().map(|&id| find(id).map_or(-1, |(_, thread)| read(thread))).collect()
    })
}

fn fill_figures(env: &mut Env, ids: Handle, result: Handle, read: Figure) {
    let ids = env.elements(ids).to_vec();
    let figures = figures(env, &ids, read);
    env.elements_mut(result).copy_from_slice(&figures);
}

/// Waits are always timed. This says whether the times are reported.
pub(super) static MONITORS_CONTENTION: AtomicBool = AtomicBool::new(false);

/// The library resets those of all threads at once.
fn reset_contention_times(env: &mut Env) {
    stop_the_world(env, |_, threads| {
        threads.iter().flat_map(|thread| [&thread.blocked, &thread.waited]).for_each(Waits::reset_time);
    });
}

/// How many there were, and their milliseconds or -1.
fn summary(waits: &Waits) -> [i64; 2] {
    [waits.count() as i64, if MONITORS_CONTENTION.load(Relaxed) { waits.time().as_millis() as i64 } else { -1 }]
}

/// A thread at one instant.
struct Snapshot {
    object: Handle,
    status: i32,
    /// The monitor or the blocker that it waits for.
    lock: Option<Handle>,
    lock_owner: Option<Handle>,
    blocked: [i64; 2],
    waited: [i64; 2],
    frames: Vec<Activation>,
    monitors: Vec<Handle>,
    synchronizers: Vec<Handle>,
}

impl Snapshot {
    fn take(
        env: &Env,
        thread: &Thread,
        threads: &[Arc<Thread>],
        synchronizer: Link<Class>,
        depth: usize,
    ) -> Option<Self> {
        let object = env.nullable(thread.reference(CarrierThread))?;
        let status = STATUS.get(env, HOLDER.get(env, object)?);
        let is_parked = [Status::Parked, Status::TimedParked].into_iter().any(|parked| parked as i32 == status);
        let lock = if is_parked { PARK_BLOCKER.get(env, object) } else { thread.blocked_on(env) };
        let lock_owner = lock.and_then(|lock| {
            if is_parked {
                return lock.is_instance_of(synchronizer).then(|| OWNER.get(env, lock))?;
            }
            let owner =
                threads.iter().find(|other| other.locks().iter().any(|&entry| entry as u32 == lock.get().bits()))?;
            env.nullable(owner.reference(CarrierThread))
        });
        let held = thread.locks().iter().rev().filter(|&entry| entry & LOCK_REENTERED == 0);
        Some(Self {
            object,
            status,
            lock,
            lock_owner,
            blocked: summary(&thread.blocked),
            waited: summary(&thread.waited),
            frames: thread
                .carrier_activations()
                .filter(|frame| !frame.method.flags.has(MethodFlags::HIDDEN))
                .take(depth)
                .collect(),
            monitors: held.filter_map(|&entry| env.nullable(entry as u32)).collect(),
            synchronizers: Vec::new(),
        })
    }

    /// A synchronizer knows its owner, but not the other way round, so finding them takes a walk over the heap.
    fn take_all(env: &mut Env, depth: usize, with_synchronizers: bool) -> Result<Vec<Self>> {
        let synchronizer = env.boot_class(SYNCHRONIZER)?;
        Ok(stop_the_world(env, |env, threads| {
            let mut all: Vec<_> =
                threads.iter().filter_map(|thread| Self::take(env, thread, threads, synchronizer, depth)).collect();
            if with_synchronizers {
                vm().heap.for_each_object(|object| {
                    if Class::of(object).is_subtype_of(synchronizer)
                        && let Some(owner) =
                            all.iter_mut().find(|owner| owner.object.get().bits() == OWNER.bits(object))
                    {
                        owner.synchronizers.push(env.handle(object));
                    }
                });
            }
            all
        }))
    }

    fn to_info(&self, env: &mut Env, with_monitors: bool) -> Result<Handle> {
        const CONSTRUCTOR: &str = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ\
                                   [Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V";
        /// For the frame that took a monitor.
        const NOT_KNOWN: i32 = -1;
        let monitors = if with_monitors { &self.monitors[..] } else { &[] };
        let arguments = [
            self.object.into(),
            self.status.into(),
            self.lock.into(),
            self.lock_owner.into(),
            self.blocked[0].into(),
            self.blocked[1].into(),
            self.waited[0].into(),
            self.waited[1].into(),
            new_stack_trace(env, &self.frames)?.into(),
            env.new_object_array(Known::Object.class(), monitors)?.into(),
            env.new_primitive_array(&vec![NOT_KNOWN; monitors.len()])?.into(),
            env.new_object_array(Known::Object.class(), &self.synchronizers)?.into(),
        ];
        env.construct(INFO, CONSTRUCTOR, &arguments)
    }
}

/// Leaves null where an id is that of no live thread.
fn fill(env: &mut Env, all: &[Snapshot], ids: Handle, result: Handle, with_monitors: bool) -> Result<()> {
    for (index, id) in env.elements::<i64>(ids).to_vec().into_iter().enumerate() {
        if let Some(thread) = all.iter().find(|thread| ID.get(env, thread.object) == id) {
            env.scope(|env| thread.to_info(env, with_monitors).map(|info| env.set_element(result, index, info)))?;
        }
    }
    Ok(())
}

/// A depth of -1 asks for whole stacks.
fn fill_infos(env: &mut Env, ids: Handle, depth: i32, result: Handle) -> Result<()> {
    let all = Snapshot::take_all(env, depth as usize, false)?;
    fill(env, &all, ids, result, false)
}

/// Without `ids`, all threads.
fn dump(
    env: &mut Env,
    ids: Option<Handle>,
    with_monitors: bool,
    with_synchronizers: bool,
    depth: i32,
) -> Result<Handle> {
    let (all, info) = (Snapshot::take_all(env, depth as usize, with_synchronizers)?, env.boot_class(INFO)?);
    let Some(ids) = ids else { return new_array_of(env, info, &all, |env, thread| thread.to_info(env, with_monitors)) };
    let result = env.array_class(info).and_then(|class| env.new_array(class, ids.length()))?;
    fill(env, &all, ids, result, with_monitors).map(|()| result)
}

/// The threads that wait for each other in a cycle, or null.
fn deadlocked(env: &mut Env, with_synchronizers: bool) -> Result<Option<Handle>> {
    let all = Snapshot::take_all(env, 0, false)?;
    let counts = |status| status == Status::Blocked as i32 || with_synchronizers && status == Status::Parked as i32;
    let awaited = |thread: &Snapshot| {
        all.iter().position(|other| counts(thread.status) && Some(other.object) == thread.lock_owner)
    };
    let awaited: Vec<_> = all.iter().map(awaited).collect();
    let in_cycle = |&start: &usize| {
        std::iter::successors(awaited[start], |&next| awaited[next]).take(all.len()).any(|next| next == start)
    };
    let cycles: Vec<_> = (0..all.len()).filter(in_cycle).map(|index| all[index].object).collect();
    (!cycles.is_empty()).then(|| env.new_object_array(Known::Thread.class(), &cycles)).transpose()
}
