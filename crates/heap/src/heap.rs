//! The heap: its configuration, its state and what it tells of itself.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::cards::CARD;
use crate::object::walk;
use crate::policy::Policy;
use crate::space::Spaces;
use crate::starts::ObjectStarts;
use crate::{AddressRange, ObjRef, ReferenceLayout};

#[derive(Clone, Copy, Debug, Default)]
pub struct Config {
    /// The size of the image heap, at `abi::range::HEAP_START`. Its objects never move or die.
    pub image_heap_bytes: u32,
    /// What [`ObjectStartsBuilder`](crate::ObjectStartsBuilder) made for the image heap.
    pub image_object_starts: &'static [u8],
    /// `-Xms`.
    pub initial_bytes: Option<u64>,
    /// `-XX:MinHeapSize`.
    pub min_bytes: Option<u64>,
    pub shares: crate::Shares,
    /// `-Xmn`: fixes the size of eden.
    pub young_bytes: Option<u64>,
    /// The most threads that a young collection uses. By default it follows from the processors.
    pub workers: Option<usize>,
    /// Collect on one thread and read no clock, so that the same program always leaves the same heap.
    pub deterministic: bool,
    /// Check the heap before and after each collection.
    pub verify: bool,
    /// If more than 1, only one collection in so many is checked, since a check reads the whole heap.
    pub verify_interval: u32,
    /// `-Xlog:gc`: print a line for each collection.
    pub log: bool,
    /// Ask for a collection at every allocation, and poison what it frees.
    pub collect_always: bool,
}

/// The bytes of a part of the heap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub used: u64,
    pub committed: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CollectorTotals {
    pub count: u64,
    pub time: Duration,
    pub last: LastCollection,
}

/// Eden, the survivors and the old generation.
pub type Pools = [Usage; 3];

/// Times count from the heap's creation.
#[derive(Clone, Copy, Debug, Default)]
pub struct LastCollection {
    pub start: Duration,
    pub end: Duration,
    pub cause: &'static str,
    pub before: Pools,
    pub after: Pools,
}

/// The figures behind `Runtime` and the management beans. They leave out the image heap.
#[derive(Clone, Copy, Debug)]
pub struct Statistics {
    pub used: u64,
    /// `Runtime.totalMemory`.
    pub committed: u64,
    /// `Runtime.maxMemory`.
    pub max: u64,
    pub pools: Pools,
    /// Each pool at its fullest.
    pub peaks: Pools,
    /// All bytes ever handed out, counting whole allocation buffers.
    pub allocated: u64,
    pub young_collections: CollectorTotals,
    pub full_collections: CollectorTotals,
}

pub(crate) struct State {
    pub(crate) spaces: Spaces,
    pub(crate) policy: Policy,
    pub(crate) reference_layout: Option<ReferenceLayout>,
    pub(crate) suspensions: u32,
    pub(crate) allocated: u64,
    pub(crate) young_collections: CollectorTotals,
    pub(crate) full_collections: CollectorTotals,
    /// When the last collection ended.
    pub(crate) resumed: Instant,
    pub(crate) soft_clock: i64,
    pub(crate) logs: bool,
    peaks: Pools,
}

impl State {
    /// Also notes new peaks. Pools shrink only in collections, which ask first.
    pub(crate) fn pools(&mut self) -> Pools {
        let Self { spaces, policy, .. } = &*self;
        let usage = |used: usize, committed: usize| Usage { used: used as u64, committed: committed.max(used) as u64 };
        let eden = usage(spaces.eden.used(), policy.eden_capacity(spaces));
        let survivor = usage(spaces.survivor.used(), 0);
        let young = (eden.committed + survivor.committed) as usize;
        let pools = [eden, survivor, usage(spaces.old.used(), policy.floor.min(policy.max).saturating_sub(young))];
        self.peaks
            .iter_mut()
            .zip(pools)
            .filter(|(peak, now)| now.used >= peak.used)
            .for_each(|(peak, now)| *peak = now);
        pools
    }
}

/// The run-time heap of one range. A thread that uses it must have entered that range.
pub struct Heap {
    pub(crate) config: Config,
    pub(crate) starts: ObjectStarts,
    pub(crate) created: Instant,
    state: Mutex<State>,
}

impl Heap {
    /// Makes the heap of `range`, which has none yet. It makes no system call.
    pub fn new(range: &AddressRange, config: Config) -> Self {
        let _entered = range.enter();
        let image_bytes = config.image_heap_bytes as usize;
        assert_eq!(config.image_object_starts.len(), image_bytes.div_ceil(CARD) * 4, "object starts of another image");
        let spaces = Spaces::new(image_bytes);
        let created = Instant::now();
        let state = State {
            policy: Policy::new(&config, range.max_heap, &spaces),
            spaces,
            reference_layout: None,
            suspensions: 0,
            allocated: 0,
            young_collections: CollectorTotals::default(),
            full_collections: CollectorTotals::default(),
            resumed: created,
            soft_clock: 0,
            logs: config.log,
            peaks: Pools::default(),
        };
        Self { config, starts: ObjectStarts::new(config.image_object_starts), created, state: Mutex::new(state) }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Until this is called, referents are strong.
    pub fn set_reference_layout(&self, layout: ReferenceLayout) {
        assert!(layout.referent < 256, "the referent must be in a shape's mask");
        self.state().reference_layout = Some(layout);
    }

    /// The value for `SoftReference.clock`, which the VM stores after each collection. It starts at zero.
    pub fn soft_clock(&self) -> i64 {
        self.state().soft_clock
    }

    pub fn statistics(&self) -> Statistics {
        let mut state = self.state();
        state.policy.resolve_max();
        let pools = state.pools();
        Statistics {
            used: state.spaces.used() as u64,
            committed: pools.iter().map(|pool| pool.committed).sum(),
            max: state.policy.max as u64,
            pools,
            peaks: state.peaks,
            allocated: state.allocated,
            young_collections: state.young_collections,
            full_collections: state.full_collections,
        }
    }

    /// `pool` is an index into [`Pools`].
    pub fn reset_peak(&self, pool: usize) {
        self.state().peaks[pool] = Usage::default();
    }

    /// Whether each collection prints a line. It starts as [`Config::log`].
    pub fn logs(&self) -> bool {
        self.state().logs
    }

    pub fn set_logs(&self, logs: bool) {
        self.state().logs = logs;
    }

    pub fn age(&self) -> Duration {
        self.created.elapsed()
    }

    /// Visits every object in address order, the image's first. Dead ones are among them unless a full collection
    /// just ran. The world must be stopped.
    pub fn for_each_object(&self, mut visit: impl FnMut(ObjRef)) {
        let (image, filled) = {
            let state = self.state();
            (state.spaces.image.clone(), state.spaces.filled())
        };
        for part in std::iter::once(image).chain(filled) {
            walk(part, &mut visit);
        }
    }

    /// Panics, naming the object at fault, unless the heap is consistent. The world must be stopped.
    pub fn verify(&self) {
        crate::verify::check(&self.state().spaces, &self.starts, "on request");
    }
}
