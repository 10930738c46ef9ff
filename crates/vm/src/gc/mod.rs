//! The VM's side of the collector: allocation's slow path, the roots and the pending references.

pub(crate) mod metadata;
pub mod unload;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use abi::ThreadLocal::{AllocationEnd, AllocationTop};
use abi::object::REF_SHIFT;
use heap::{Cause, Collector, ObjRef, Roots, Tlab, Tracer};

use self::unload::{Census, Exclusion};
use crate::bindings::{reference, soft_reference};
use crate::isolate::thread::{Event, Thread, stop_the_world};
use crate::meta::root_slots;
use crate::{Component, Env, Global, Handle, Persistent, Result, isolate, strings, world};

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
    fn try_allocate(&self, bytes: usize) -> Option<ObjRef> {
        let (top, end) = (self.int(AllocationTop), self.int(AllocationEnd));
        let mut buffer = Tlab { top: top.load(Relaxed), end: end.load(Relaxed) };
        let (before, object) = (self.allocated_bytes(), isolate().heap.allocate(&mut buffer, bytes)?);
        top.store(buffer.top, Relaxed);
        end.store(buffer.end, Relaxed);
        self.claimed_bytes
            .store(before + bytes.next_multiple_of(1 << REF_SHIFT) as u64 + self.bytes_in_buffer(), Relaxed);
        Some(object)
    }
}

/// Zeroed memory for an object, whose header the caller writes before the next safepoint. `None` if the heap is full.
#[inline]
pub(crate) fn allocate(env: &mut Env, bytes: usize) -> Option<ObjRef> {
    env.thread().try_allocate(bytes).or_else(|| collect_and_allocate(env, bytes))
}

#[cold]
fn collect_and_allocate(env: &mut Env, bytes: usize) -> Option<ObjRef> {
    let outer = env.thread().needs_room.swap(true, Relaxed);
    env.isolate().config.library.before_collection(env);
    // Allocating while the world is stopped keeps other threads from taking the room first. Another thread may also
    // have collected while this one waited for its turn.
    let object = stop_the_world(env, |env, threads| {
        let after = |cause| {
            collect_now(env, threads, cause);
            env.thread().try_allocate(bytes)
        };
        let stressed = isolate().config.heap.collect_always;
        let early = if stressed { None } else { env.thread().try_allocate(bytes) };
        early.or_else(|| after(Cause::Allocation(bytes))).or_else(|| after(Cause::LastResort(bytes)))
    });
    env.thread().needs_room.store(outer, Relaxed);
    object
}

/// `System.gc`.
pub fn collect(env: &mut Env) {
    collect_to_unload(env, Cause::Explicit, Duration::MAX, || true);
}

/// A full collection, unless one by another thread has made it needless. It waits so long for the compilers. Returns
/// whether the need remains, before other threads can take what was freed.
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
    let collection = isolate().heap.collect(cause, &mut AllRoots { threads, census: None });
    let findings = env.isolate().state::<Findings>();
    findings.has_collected.signal();
    if world().globals.get().is_none() {
        return;
    }
    let mark = env.thread().handles().mark();
    soft_reference::CLOCK.set(env, isolate().heap.soft_clock());
    if let Some((head, tail)) = collection.pending {
        reference::DISCOVERED.set(env.handle(tail), Global::PendingReferences.get(env));
        Global::PendingReferences.set(env, Some(env.handle(head)));
        findings.has_pending.signal();
    }
    isolate().listeners.each(|listener| listener.collected(env));
    // SAFETY: no variable holds a handle that was made since the mark.
    unsafe { env.thread().handles().release(mark) };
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

struct AllRoots<'a> {
    threads: &'a [Arc<Thread>],
    /// While a full collection marks.
    census: Option<Census>,
}

impl AllRoots<'_> {
    fn outside_metadata(&self, visit: &mut dyn FnMut(&mut u32)) {
        self.threads.iter().for_each(|thread| thread.visit_roots(visit));
        Persistent::visit_all(false, visit);
    }
}

impl Roots for AllRoots<'_> {
    fn strong(&mut self, full: bool, visit: &mut dyn FnMut(&mut u32)) {
        self.outside_metadata(visit);
        if full {
            self.census = Some(Census::start(self.threads, visit));
        } else {
            root_slots().visit(false, visit);
        }
    }

    fn conditional(&mut self, tracer: &mut dyn Tracer) -> bool {
        self.census.as_mut().is_some_and(|census| census.mark(tracer))
    }

    fn weak(&mut self, full: bool, visit: &mut dyn FnMut(&mut u32)) {
        strings::visit(full, visit);
        Persistent::visit_all(true, visit);
    }

    fn relocate(&mut self, visit: &mut dyn FnMut(&mut u32)) {
        if let Some(census) = self.census.take() {
            census.finish();
        }
        self.outside_metadata(visit);
        root_slots().visit(true, visit);
        self.weak(true, visit);
    }
}
