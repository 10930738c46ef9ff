//! Keeps metadata within its limit, and frees it when it has grown.
//!
//! An [`Arena`] cannot fail, since it is used where no safepoint may come. So whatever lets a program make any amount
//! of metadata calls `metaspace::reserve` first: defining a class or module, meeting a loader, and searching for a
//! name. That unloads classes if it must, and else throws `OutOfMemoryError`. The compiler asks [`can_compile`], and
//! gives up. The limit lies below the end of the space, and the rest is for what follows from the classes that were let
//! in.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use heap::Cause;

use crate::isolate::thread::stop_the_world;
use crate::meta::{Arena, LoaderKind, Room, with_room};
use crate::{Component, Env, Link, Loader, Occupancy, code, gc, isolate, meta, unload};

const MB: usize = 1 << 20;
/// What lies beyond the limit.
const RESERVE: usize = 32 * MB;
/// What must stay free in one piece, however scattered the rest is. The allowances come out of it.
const MARGIN: usize = 14 * MB;
/// A program that has run out may go this far beyond the limit, to load the classes that handle the error.
const GRACE: usize = 2 * MB;
/// The JDK's own classes may go further still, so that a program which ignores the error can yet print a line.
const JDK_ALLOWANCE: usize = 4 * MB;

/// Classes take little heap, so their growth has to ask for a collection itself.
const MIN_GROWTH: usize = 8 * MB;

/// A stop of the world sweeps so many symbols, which takes about a millisecond.
const SYMBOLS_PER_STOP: usize = 16 * 1024;

struct Metaspace {
    /// The bytes of metadata that can be freed, at which to collect.
    collect_at: AtomicUsize,
    /// The bytes of counted symbols at which to free the unused ones. That takes a safepoint, but no collection.
    sweep_at: AtomicUsize,
    /// Whether a cycle was started for the sake of metadata, and has yet to unload classes.
    awaits_unloading: AtomicBool,
    has_run_out: AtomicBool,
    reserved: AtomicUsize,
}

impl Default for Metaspace {
    fn default() -> Self {
        Self {
            collect_at: MIN_GROWTH.into(),
            sweep_at: MB.into(),
            awaits_unloading: false.into(),
            has_run_out: false.into(),
            reserved: 0.into(),
        }
    }
}

impl Component for Metaspace {}

fn state() -> &'static Metaspace {
    crate::isolate().state()
}

#[derive(Clone, Copy)]
pub enum Purpose {
    Program,
    Jdk,
    /// A name that is soon dropped again, or a link between what is loaded already. The limit does not apply.
    Linking,
}

impl Purpose {
    pub fn of(loader: Link<Loader>) -> Self {
        if matches!(loader.kind, LoaderKind::Boot | LoaderKind::Platform) { Self::Jdk } else { Self::Program }
    }
}

/// Keeps other threads from counting on the same room.
#[must_use]
pub struct Reservation(usize);

impl Drop for Reservation {
    fn drop(&mut self) {
        state().reserved.fetch_sub(self.0, Relaxed);
    }
}

fn limit(room: &Room) -> usize {
    // On `java` the tables of compiled code do not count towards the option. They take about as much as the code.
    (room.capacity().saturating_sub(RESERVE)).min(isolate().config.max_metadata.saturating_add(code::used()))
}

fn try_reserve(purpose: Purpose, bytes: usize) -> Option<Reservation> {
    let (reservation, others) = (Reservation(bytes), state().reserved.fetch_add(bytes, Relaxed));
    let grace = if state().has_run_out.load(Relaxed) { GRACE } else { 0 };
    let allowance = match purpose {
        Purpose::Program => grace,
        Purpose::Jdk => grace + JDK_ALLOWANCE,
        Purpose::Linking => 2 * GRACE + JDK_ALLOWANCE,
    };
    let needed = others + bytes + meta::symbol_table_growth() + MARGIN - allowance;
    let fits = with_room(|room| {
        let is_within = matches!(purpose, Purpose::Linking) || room.used() <= limit(room) + allowance;
        is_within && room.largest() >= needed
    });
    fits.then_some(reservation)
}

/// Makes sure that arenas can hand out at least `bytes`, unloading classes if it must.
pub(crate) fn make_room(env: &mut Env, purpose: Purpose, bytes: usize) -> Option<Reservation> {
    free_if_due(env);
    loop {
        if let Some(reservation) = try_reserve(purpose, bytes) {
            return Some(reservation);
        }
        let is_full = || try_reserve(purpose, bytes).is_none();
        let stays_full = |cause| gc::collect_to_unload(env, cause, Duration::from_secs(10), is_full);
        if [Cause::Metadata, Cause::LastResort(0)].into_iter().all(stays_full) {
            state().has_run_out.store(true, Relaxed);
            return None;
        }
    }
}

/// Whether a compilation may add its counters and tables. Only [`code::allocate`] can tell if its code fits.
pub fn can_compile() -> bool {
    let has_room = try_reserve(Purpose::Program, 0).is_some();
    if !has_room {
        code::note_lack_of_room();
    }
    has_room
}

fn freeable_bytes() -> usize {
    Arena::unloadable_bytes() + meta::counted_bytes()
}

fn free_if_due(env: &mut Env) {
    let is_sweep_due = || meta::counted_bytes() > state().sweep_at.load(Relaxed) && !unload::is_held();
    while is_sweep_due() {
        stop_the_world(env, |_, _| is_sweep_due().then(|| sweep(SYMBOLS_PER_STOP)));
    }
    // The compiler is waited for only once it has put the collection off for long.
    let is_due = || freeable_bytes() > state().collect_at.load(Relaxed);
    let is_overdue = || freeable_bytes() > 2 * state().collect_at.load(Relaxed);
    if is_due() && (!unload::is_held() || is_overdue()) && start_unloading(env, is_due) {
        // Another cycle is asked for only if this one takes long.
        state().collect_at.store(freeable_bytes() + MIN_GROWTH, Relaxed);
    }
}

/// Unloads classes at once if the heap is small, and else starts a cycle that will. Returns whether the need remains.
pub(super) fn start_unloading(env: &mut Env, is_needed: impl Fn() -> bool) -> bool {
    state().awaits_unloading.store(true, Relaxed);
    gc::collect_to_unload(env, Cause::MetadataGrowth, Duration::from_secs(1), is_needed)
}

pub(super) fn awaits_unloading() -> bool {
    state().awaits_unloading.load(Relaxed)
}

/// Goes on with the sweep of the symbols, for at most so many.
#[expect(unsafe_code, reason = "frees metadata")]
fn sweep(most: usize) {
    // SAFETY: both callers have stopped the world, and have checked that no compiler holds the classes.
    let is_done = unsafe { meta::free_unused_symbols(most) };
    let live = meta::counted_bytes();
    state().sweep_at.store(if is_done { live + (live / 2).max(MB) } else { 0 }, Relaxed);
}

pub(super) fn end_waiting() {
    state().awaits_unloading.store(false, Relaxed);
}

/// The world is stopped.
pub(super) fn sweep_all_symbols() {
    if !unload::is_held() {
        sweep(usize::MAX);
    }
    after_unloading();
}

/// The arenas that a marking has found dead are freed.
pub(super) fn after_unloading() {
    Arena::release_large_gaps();
    let live = freeable_bytes();
    state().collect_at.store(live + live.max(MIN_GROWTH), Relaxed);
    state().has_run_out.fetch_and(with_room(|room| room.used() > limit(room)), Relaxed);
}

pub fn occupancy() -> Occupancy {
    with_room(|room| room.occupancy(limit(room)))
}

pub fn reset_peak() {
    with_room(|room| room.reset_peak());
}
