//! Unloads classes (JLS 12.7).
//!
//! A custom loader has an arena of its own, and so has a hidden class that is not tied to its loader. Such an arena
//! lives as long as its *owner*: the `ClassLoader` or the `Class`. An instance keeps its class's mirror alive, a mirror
//! its loader, and a frame the class of its method. The objects that an arena's metadata holds count as roots only once
//! its owner is known to be alive, so a marking finds the dead arenas, and then frees them.
//!
//! So a link from one arena into another needs [`Arena::retain`], and a table outside the range is a
//! [`LinkTable`](crate::LinkTable).
#![expect(unsafe_code, reason = "frees metadata")]

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use heap::{Cause, ObjRef, Tracer};
use rustc_hash::FxHashMap;

use super::{collect_to_unload, metadata};
use crate::isolate::thread::Thread;
use crate::meta::{Arena, root_slots};
use crate::{Component, Env, code, meta};

pub use crate::meta::Freed;

/// So many arenas are freed between two safepoints.
const FREED_AT_ONCE: usize = 256;

#[derive(Default)]
struct Unloading {
    /// Changes only on a thread that is not in native state, so a collection sees one value.
    holds: AtomicUsize,
    /// Lets a thread wait for the holds to end, and keep new ones out.
    turn: Mutex<Turn>,
    turn_changed: Condvar,
    /// Dead arenas that are yet to be freed.
    doomed: Mutex<Vec<Arena>>,
}

impl Component for Unloading {}

fn state() -> &'static Unloading {
    crate::isolate().state()
}

#[derive(Default)]
struct Turn {
    holds: usize,
    exclusions: usize,
}

/// Keeps every class loaded, for a compiler that reads metadata while collections go on.
pub struct Hold(());

impl Hold {
    /// Makes room for the code first.
    pub fn new(env: &mut Env) -> Self {
        if code::is_collection_due() {
            if code::is_nearly_full() {
                collect_to_unload(env, Cause::Metadata, Duration::from_secs(1), code::is_collection_due);
            } else if !metadata::awaits_unloading() {
                metadata::start_unloading(env, code::is_collection_due);
            }
        }
        env.blocking(|| {
            state().turn_changed.wait_while(state().turn.lock().unwrap(), |turn| turn.exclusions > 0).unwrap().holds +=
                1
        });
        state().holds.fetch_add(1, Ordering::SeqCst);
        Self(())
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        state().holds.fetch_sub(1, Ordering::SeqCst);
        state().turn.lock().unwrap().holds -= 1;
        state().turn_changed.notify_all();
    }
}

pub(crate) fn is_held() -> bool {
    state().holds.load(Ordering::SeqCst) != 0
}

/// Keeps new [`Hold`]s out.
pub(crate) struct Exclusion(());

impl Exclusion {
    /// Waits for the present ones to end. A thread that is loading a class must not wait without end: a holder may need
    /// that class, or be this very thread.
    pub(crate) fn new(env: &mut Env, patience: Duration) -> Self {
        env.blocking(|| {
            let mut turn = state().turn.lock().unwrap();
            turn.exclusions += 1;
            drop(state().turn_changed.wait_timeout_while(turn, patience, |turn| turn.holds > 0));
        });
        Self(())
    }
}

impl Drop for Exclusion {
    fn drop(&mut self) {
        state().turn.lock().unwrap().exclusions -= 1;
        state().turn_changed.notify_all();
    }
}

/// Which arenas a marking has yet to find alive.
pub(crate) struct Census {
    /// The owner of each, and the objects that it holds.
    doubtful: FxHashMap<Arena, (Option<ObjRef>, Vec<ObjRef>)>,
    /// See [`code::conditions`].
    current_code: FxHashMap<Arena, Vec<ObjRef>>,
}

impl Census {
    /// Marks the objects that metadata holds, but for those that depend on an owner.
    pub(crate) fn start(threads: &[Arc<Thread>], tracer: &mut dyn Tracer) -> Self {
        let owners = if is_held() { Vec::new() } else { meta::owners() };
        let mut doubtful: FxHashMap<_, _> =
            owners.into_iter().map(|(arena, owner)| (arena, (owner, Vec::new()))).collect();
        // A concurrent marking has reached most of them by now.
        let unmarked: Vec<_> = root_slots().objects().filter(|&(object, _)| !tracer.is_live(object)).collect();
        for (object, arena) in unmarked {
            match doubtful.get_mut(&arena) {
                Some((_, objects)) => objects.push(object),
                None => tracer.mark(object),
            }
        }
        if !doubtful.is_empty() {
            for thread in threads {
                thread.for_each_owner(|owner| owner.get().into_iter().for_each(|owner| tracer.mark(owner)));
            }
        }
        Self { doubtful, current_code: code::conditions() }
    }

    /// Marks what the arenas with live owners hold. Returns whether there were any.
    pub(crate) fn mark(&mut self, tracer: &mut dyn Tracer) -> bool {
        let before = self.doubtful.len();
        self.doubtful.retain(|arena, (owner, objects)| {
            let is_alive = owner.is_some_and(|owner| tracer.is_live(owner))
                || self.current_code.get(arena).is_some_and(|all| all.iter().all(|&object| tracer.is_live(object)));
            if is_alive {
                objects.iter().for_each(|&object| tracer.mark(object));
            }
            !is_alive
        });
        self.doubtful.len() < before
    }

    /// Forgets the arenas that are still in doubt once marking is over. A pause that `is_brief` leaves freeing them to
    /// [`free_doomed`].
    pub(crate) fn finish(self, is_brief: bool) {
        if !self.doubtful.is_empty() {
            root_slots().retain(|arena| !self.doubtful.contains_key(&arena));
            let mut ranges: Vec<_> = self.doubtful.keys().flat_map(|arena| arena.chunks()).collect();
            ranges.sort_by_key(|range| range.start);
            let mut freed = Freed { ranges };
            // Code lies above all metadata, so the ranges stay sorted.
            freed.ranges.append(&mut code::free_described(&freed));
            crate::isolate::forget_in_all_tables(&freed);
            self.doubtful.keys().for_each(|arena| arena.disown());
            state().doomed.lock().unwrap().extend(self.doubtful.into_keys());
        }
        if !is_held() {
            metadata::end_waiting();
        }
        if !is_brief {
            while free_doomed() {}
            metadata::sweep_all_symbols();
        }
        code::after_collection();
    }
}

/// Frees some of the arenas that a marking has found dead, and returns whether more are left. The program may be
/// running.
pub(crate) fn free_doomed() -> bool {
    let mut doomed = state().doomed.lock().unwrap();
    let first = doomed.len().saturating_sub(FREED_AT_ONCE);
    // SAFETY: nothing reaches these arenas, and every table has forgotten them.
    doomed.drain(first..).for_each(|arena| unsafe { arena.free() });
    if doomed.is_empty() {
        metadata::after_unloading();
    }
    !doomed.is_empty()
}
