//! The collector: generational, made of regions, and with pauses that follow a goal.
//!
//! Start at `collect.rs`, which makes one pause, and `cycle.rs`, which collects the old generation between pauses.
//! Objects move only in pauses, so the program needs no barrier but the one that dirties a card.
//!
//! | Modules | Job |
//! |---|---|
//! | `blocks`, `space`, `regions` | Addresses, and the *rank* that says how soon a block is collected |
//! | `cards`, `starts`, `bitmap` | The side tables. A card holds a rank too, and is all the remembered set there is |
//! | `gang`, `pool` | Threads, and how they share work |
//! | `evacuate`, `marker`, `sweep`, `full`, `references` | The work |
//! | `policy`, `goal` | Every rule for sizes |
//!
//! - Every region can be walked: a header without a class is a filler, and a zero word is one word of filler. Between a
//!   marking and its sweep, the bitmap must be used instead.
//! - No pause fails for lack of room: an object that cannot be copied stays where it is.
//! - The crew is locked before the state.
//!
//! # On a large machine
//!
//! Copying, marking, sweeping, compacting, the search of the cards and the scan of stacks all run on the gang. This is
//! what remains on one thread or under a lock, with 64 cores that allocate 64 GB a second in a heap of 28 GB:
//!
//! | Work | Grows with | There |
//! |---|---|---|
//! | Taking a buffer | No lock: one compare-and-swap on one of 16 lanes | 250,000 a second for each lane |
//! | Taking a region, to allocate or to copy | One lock for 1 MB, held for about 0.2 µs | 64,000 a second: 1% of the time |
//! | Listing and freeing regions in a pause | Eden's regions, which the goal bounds | About 0.2 µs for each MB |
//! | Ranking regions, twice in a cycle | 450,000 blocks and a sort of 28,000 regions | About 2 ms |
//! | Clearing references, and roots in metadata | A limit that follows from the goal; the number of classes | Not the heap |
//! | Handing work over | One lock, taken only while a thread has nothing to do | |

mod allocate;
mod bitmap;
mod blocks;
mod cards;
mod collect;
mod cycle;
mod evacuate;
mod full;
mod gang;
mod goal;
mod marker;
mod policy;
mod pool;
mod references;
mod regions;
mod report;
mod space;
mod starts;
mod sweep;
#[cfg(test)]
mod tests;
mod verify;
mod watchlist;

use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use allocate::Lanes;
pub use allocate::{Reservation, Watermark};
pub(crate) use bitmap::is_dead;
pub use blocks::is_immortal;
pub(crate) use blocks::{BLOCK, is_young};
pub(crate) use cards::CARD;
use collect::Deferral;
use cycle::{Cycle, Step};
use gang::{Gang, lock};
use logging::{Level, Log, Tags};
use marker::Progress;
use policy::Policy;
use regions::{Region, Regions};
pub(crate) use space::{capacity, room_for};
use starts::ObjectStarts;
pub use starts::ObjectStartsBuilder;
pub use watchlist::Watchlist;

use crate::object::WORD;
use crate::{
    AddressRange, Allocation, Cause, Collection, Collector, CollectorTotals, Config, Next, ObjRef, Phase, Pools,
    ReferenceLayout, Report, Roots, Statistics, Tlab, Usage, range,
};

/// What allocating threads share with the collector.
struct State {
    regions: Regions,
    policy: Policy,
    cycle: Cycle,
    deferral: Deferral,
    /// While allocation is slowed: when the next region may be taken, and the time between two.
    pace: Option<(Instant, Duration)>,
    /// The memory that is not given back, used and free.
    footprint: usize,
    /// The free memory that is kept warm for the copies of the next pause.
    copy_reserve: usize,
    reference_layout: Option<ReferenceLayout>,
    suspensions: u32,
    /// How many regions were taken while collection was suspended.
    claims: u32,
    allocated: u64,
    /// How many pauses and cycles have begun, and how many pauses of each kind.
    collections: u64,
    pauses: [u64; Phase::Full as usize + 1],
    young_collections: CollectorTotals,
    full_collections: CollectorTotals,
    cycles: CollectorTotals,
    reports: Vec<Report>,
    /// When the last pause ended.
    resumed: Instant,
    soft_clock: i64,
    peaks: Pools,
}

/// The collector's threads, and the work that they have left for later.
#[derive(Default)]
struct Crew {
    gang: Gang,
    marking: Progress,
    refining: Progress,
    sweeping: Vec<sweep::Work>,
}

/// The run-time heap of one range. A thread that uses it must have entered that range.
pub struct Heap {
    lanes: Lanes,
    config: Config,
    starts: ObjectStarts,
    created: Instant,
    log: Arc<Log>,
    /// The most that a pause uses.
    threads: OnceLock<usize>,
    crew: Mutex<Crew>,
    state: Mutex<State>,
}

impl Heap {
    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Also notes new peaks. Pools shrink only in collections, which ask first.
    fn pools(&self, state: &mut State) -> Pools {
        let (bytes, policy) = (&state.regions.bytes, &state.policy);
        let usage = |used: usize, committed: usize| Usage { used: used as u64, committed: committed.max(used) as u64 };
        let eden = bytes.eden + bytes.reserved;
        let eden = usage(eden - self.bytes_in_lanes(), eden - bytes.budgeted.min(eden) + policy.eden_capacity(bytes));
        let survivor = usage(bytes.survivors, 0);
        let young = (eden.committed + survivor.committed) as usize;
        let pools = [eden, survivor, usage(bytes.old, policy.floor.min(policy.max).saturating_sub(young))];
        let risen = state.peaks.iter_mut().zip(pools).filter(|(peak, now)| now.used >= peak.used);
        risen.for_each(|(peak, now)| *peak = now);
        pools
    }
}

impl Collector for Heap {
    fn new(range: &AddressRange, config: Config, log: Arc<Log>) -> Self {
        let _entered = range.enter();
        let image_bytes = config.image_heap_bytes as usize;
        assert_eq!(config.image_object_starts.len(), image_bytes.div_ceil(CARD) * 4, "object starts of another image");
        let regions = Regions::new(image_bytes, config.collect_always || config.collect_continuously);
        let created = Instant::now();
        let state = State {
            policy: Policy::new(&config, range.max_heap, capacity(range::span() - regions.space.start)),
            regions,
            cycle: Cycle::default(),
            deferral: Deferral::default(),
            pace: None,
            footprint: usize::MAX,
            copy_reserve: 0,
            reference_layout: None,
            suspensions: 0,
            claims: 0,
            allocated: 0,
            collections: 0,
            pauses: Default::default(),
            young_collections: CollectorTotals::default(),
            full_collections: CollectorTotals::default(),
            cycles: CollectorTotals::default(),
            reports: Vec::new(),
            resumed: created,
            soft_clock: 0,
            peaks: Pools::default(),
        };
        let (lanes, starts) = (Lanes::default(), ObjectStarts::new(config.image_object_starts));
        let (threads, crew, state) = (OnceLock::new(), Mutex::default(), Mutex::new(state));
        let heap = Self { lanes, config, starts, created, log, threads, crew, state };
        heap.size_lanes(&heap.state());
        if heap.log.wants(Tags::Gc, Level::Info) || heap.log.wants(Tags::GcInit, Level::Info) {
            heap.log_creation();
        }
        heap
    }

    #[inline]
    fn allocate(&self, tlab: &mut Tlab, bytes: usize, has_references: bool) -> Allocation {
        let words = bytes.div_ceil(WORD);
        if let Some(object) = ObjRef::from_bits(tlab.top).filter(|_| words <= (tlab.end - tlab.top) as usize) {
            tlab.top += words as u32;
            return Allocation::Ready(object);
        }
        self.allocate_slowly(tlab, bytes, has_references)
    }

    fn publish(&self, reservation: Reservation) -> ObjRef {
        self.list(reservation)
    }

    fn collect(&self, cause: Cause, roots: &mut dyn Roots) -> Collection {
        self.run_collection(cause, roots)
    }

    fn work(&self, roots: &mut dyn Roots, must_stop: &(dyn Fn() -> bool + Sync)) -> Next {
        self.run_work(roots, must_stop)
    }

    fn trim(&self) {
        self.release_surplus();
    }

    fn take_reports(&self) -> Vec<Report> {
        std::mem::take(&mut self.state().reports)
    }

    fn suspend_collection(&self) -> Watermark {
        let mut state = self.state();
        state.suspensions += 1;
        self.size_lanes(&state);
        self.watermark(&state)
    }

    fn resume(&self) {
        let mut state = self.state();
        state.suspensions = state.suspensions.checked_sub(1).expect("collection is not suspended");
        self.size_lanes(&state);
    }

    fn set_reference_layout(&self, layout: ReferenceLayout) {
        assert!(layout.referent < 256, "the referent must be in a shape's mask");
        self.state().reference_layout = Some(layout);
    }

    fn soft_clock(&self) -> i64 {
        self.state().soft_clock
    }

    fn statistics(&self) -> Statistics {
        let mut state = self.state();
        state.policy.resolve_max();
        let pools = self.pools(&mut state);
        let Usage { used, committed } = pools.into_iter().sum();
        Statistics {
            used,
            committed,
            max: state.policy.max as u64,
            pools,
            peaks: state.peaks,
            allocated: state.allocated - self.bytes_in_lanes() as u64,
            young_collections: state.young_collections,
            full_collections: state.full_collections,
            cycles: state.cycles,
        }
    }

    fn reset_peak(&self, pool: usize) {
        self.state().peaks[pool] = Usage::default();
    }

    fn age(&self) -> Duration {
        self.created.elapsed()
    }

    fn for_each_object(&self, mut visit: impl FnMut(ObjRef)) {
        let (image, regions) = {
            let state = &mut *self.state();
            self.settle_allocation(state);
            (state.regions.image.clone(), state.regions.all())
        };
        for part in std::iter::once(image).chain(regions.iter().map(Region::filled)) {
            bitmap::walk_undead(part, &mut visit);
        }
    }

    fn verify(&self) {
        let state = &mut *self.state();
        self.settle_allocation(state);
        verify::check(&state.regions, &self.starts, state.cycle.step == Step::Evacuating, None, "on request");
    }
}
