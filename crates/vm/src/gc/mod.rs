//! The VM's side of the collector: allocation's slow path, pauses and the pending references.

mod concurrent;
pub(crate) mod metadata;
mod roots;
pub mod unload;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use abi::ThreadLocal::{AllocationEnd, AllocationTop};
use abi::object::REF_SHIFT;
use heap::{Allocation, Cause, Collector, ObjRef, Tlab};

pub use self::concurrent::collect_concurrently;
use self::roots::AllRoots;
use self::unload::Exclusion;
use crate::bindings::{reference, soft_reference};
use crate::isolate::thread::{Event, Stopper, Thread, stop_the_world};
use crate::{Component, Env, Global, Handle, Result, isolate, world};

/// How the collector hands its findings to Java threads.
#[derive(Default)]
struct Findings {
    /// Guards [`Global::PendingReferences`].
    pending_list: Mutex<()>,
    has_pending: Event,
    has_collected: Event,
}

impl Component for Findings {}

impl Thread {
    /// Gives up the rest of the allocation buffer.
    pub fn drop_allocation_buffer(&self) {
        self.claimed_bytes.fetch_sub(self.bytes_in_buffer(), Relaxed);
        self.int(AllocationTop).store(0, Relaxed);
        self.int(AllocationEnd).store(0, Relaxed);
    }

    fn bytes_in_buffer(&self) -> u64 {
        u64::from(self.int(AllocationEnd).load(Relaxed) - self.int(AllocationTop).load(Relaxed)) << REF_SHIFT
    }

    /// All that the thread has allocated. It is the current one, or is stopped.
    pub fn allocated_bytes(&self) -> u64 {
        self.claimed_bytes.load(Relaxed) - self.bytes_in_buffer()
    }

    /// Whether a stopped thread is in an allocation. Its newest frame may then show where the program allocates the
    /// object, and not the later place to which the compiler has moved that.
    pub fn is_allocating(&self) -> bool {
        self.needs_room.load(Relaxed)
    }

    #[inline]
    fn try_allocate(&self, bytes: usize, has_references: bool) -> Allocation {
        let (top, end) = (self.int(AllocationTop), self.int(AllocationEnd));
        let mut buffer = Tlab { top: top.load(Relaxed), end: end.load(Relaxed) };
        let (before, answer) = (self.allocated_bytes(), isolate().heap.allocate(&mut buffer, bytes, has_references));
        if let Allocation::Ready(_) | Allocation::Reserved(_) = answer {
            top.store(buffer.top, Relaxed);
            end.store(buffer.end, Relaxed);
            self.claimed_bytes
                .store(before + bytes.next_multiple_of(1 << REF_SHIFT) as u64 + self.bytes_in_buffer(), Relaxed);
        }
        answer
    }
}

/// Zeroed memory for an object, whose header the caller writes before the next safepoint. `None` if the heap is full.
#[inline]
pub(crate) fn allocate(env: &mut Env, bytes: usize, has_references: bool) -> Option<ObjRef> {
    match env.thread().try_allocate(bytes, has_references) {
        Allocation::Ready(object) => Some(object),
        answer => allocate_slowly(env, answer, bytes, has_references),
    }
}

#[cold]
fn allocate_slowly(env: &mut Env, mut answer: Allocation, bytes: usize, has_references: bool) -> Option<ObjRef> {
    let (heap, thread) = (&env.isolate().heap, env.thread());
    let outer = thread.needs_room.swap(true, Relaxed);
    let object = loop {
        answer = match answer {
            Allocation::Ready(object) => break Some(object),
            Allocation::Reserved(reservation) => {
                env.blocking(|| {
                    heap.trim();
                    reservation.zero();
                });
                break Some(heap.publish(reservation));
            }
            Allocation::Delayed(time) => {
                env.blocking(|| std::thread::sleep(time));
                thread.try_allocate(bytes, has_references)
            }
            Allocation::Refused => match collect_and_allocate(env, bytes, has_references) {
                Allocation::Refused => break None,
                answer => answer,
            },
        };
    };
    thread.needs_room.store(outer, Relaxed);
    object
}

fn collect_and_allocate(env: &mut Env, bytes: usize, has_references: bool) -> Allocation {
    env.isolate().config.library.before_collection(env);
    let thread = env.thread();
    let granted = || Some(thread.try_allocate(bytes, has_references)).filter(|it| !matches!(it, Allocation::Refused));
    // Another thread may have collected while this one waited for its turn. Allocating while the world is stopped keeps
    // other threads from taking the room first.
    let stopper = Stopper::new(env);
    let early = if isolate().config.heap.collect_always { None } else { granted() };
    early.unwrap_or_else(|| {
        stopper.stop(env, |env, threads| {
            let after = |cause| {
                collect_now(env, threads, cause);
                granted()
            };
            after(Cause::Allocation(bytes)).or_else(|| after(Cause::LastResort(bytes))).unwrap_or(Allocation::Refused)
        })
    })
}

/// `System.gc`.
pub fn collect(env: &mut Env) {
    collect_to_unload(env, Cause::Explicit, Duration::MAX, || true);
    env.blocking(|| isolate().heap.trim());
}

/// A pause that may unload classes, unless one by another thread has made it needless. It waits so long for the
/// compilers. Returns whether the need remains, before other threads can take what was freed.
pub(crate) fn collect_to_unload(env: &mut Env, cause: Cause, patience: Duration, is_needed: impl Fn() -> bool) -> bool {
    let _unloading = Exclusion::new(env, patience);
    env.isolate().config.library.before_collection(env);
    stop_the_world(env, |env, threads| {
        if is_needed() {
            collect_now(env, threads, cause);
        }
        is_needed()
    })
}

#[expect(unsafe_code, reason = "frees handles where no `&mut Env` can open a scope")]
fn collect_now(env: &Env, threads: &[Arc<Thread>], cause: Cause) {
    threads.iter().for_each(|thread| thread.drop_allocation_buffer());
    let collection = isolate().heap.collect(cause, &mut AllRoots::new(threads, cause == Cause::Remark));
    let findings = env.isolate().state::<Findings>();
    if collection.has_work {
        concurrent::wake();
    }
    if world().globals.get().is_none() {
        return report(env);
    }
    let mark = env.thread().handles().mark();
    soft_reference::CLOCK.set(env, isolate().heap.soft_clock());
    if let Some((head, tail)) = collection.pending {
        reference::DISCOVERED.set(env.handle(tail), Global::PendingReferences.get(env));
        Global::PendingReferences.set(env, Some(env.handle(head)));
        findings.has_pending.signal();
    }
    report(env);
    // SAFETY: no variable holds a handle that was made since the mark.
    unsafe { env.thread().handles().release(mark) };
}

/// Tells the beans and the tools of the phases that have ended.
fn report(env: &Env) {
    let reports = isolate().heap.take_reports();
    if !reports.is_empty() {
        env.isolate().state::<Findings>().has_collected.signal();
    }
    reports.iter().for_each(|report| isolate().listeners.each(|listener| listener.collected(env, report)));
}

/// `Reference.getAndClearReferencePendingList`.
pub fn take_pending_references<'s>(env: &Env<'s>) -> Option<Handle<'s>> {
    let _only = env.isolate().state::<Findings>().pending_list.lock().unwrap();
    let head = Global::PendingReferences.get(env);
    Global::PendingReferences.set(env, None);
    head
}

pub fn has_pending_references(env: &Env) -> bool {
    Global::PendingReferences.get(env).is_some()
}

/// For the Reference Handler, the only thread that may wait here.
pub fn wait_for_pending_references(env: &mut Env) -> Result<()> {
    while !has_pending_references(env) {
        env.wait_for(&env.isolate().state::<Findings>().has_pending, None)?;
    }
    Ok(())
}

/// Returns after the next collection, or at the deadline. Only the thread that sends the management beans'
/// notifications may wait here.
pub fn wait_for_collection(env: &mut Env, deadline: Option<Instant>) -> Result<()> {
    env.wait_for(&env.isolate().state::<Findings>().has_collected, deadline).map(drop)
}

/// Ends that wait without a collection.
pub fn wake_collection_waiter(env: &Env) {
    env.isolate().state::<Findings>().has_collected.signal();
}
