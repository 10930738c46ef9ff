//! The generational collector, which works while the world is stopped.
//!
//! Start at `collect.rs`. A young collection (`young/`) copies depth first, and starts more threads once it has found
//! enough to copy. A full collection (`full/`) marks into a side bitmap and slides everything into the old generation.
//! `policy.rs` holds every sizing rule.
//!
//! - The spaces lie in the order image, old, survivor, eden, survivor, so one comparison classifies a reference.
//! - Old, survivor and eden together never exceed the maximum heap, and the old generation has addresses for all of it.
//!   So promotion cannot fail, and live data can fill `-Xmx`.
//! - The old generation's free memory is zero, so a large array costs nothing until it is used.
//! - Every space can be walked: a header without a class is a filler, and a zero word is one word of filler.
//! - A slot outside the young generation that points into it has a dirty card. A card of the image that was ever dirty
//!   stays *remembered* while it points out of the image, so no collection reads the rest of the image.

mod allocate;
mod cards;
mod collect;
mod full;
mod policy;
mod references;
mod report;
mod space;
mod starts;
#[cfg(test)]
mod tests;
mod verify;
mod young;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use allocate::Watermark;
use cards::CARD;
use logging::{Level, Log, Tags};
use policy::Policy;
use space::{Space, Spaces};
pub use space::{is_immortal, is_young};
pub(crate) use space::{old_capacity, room_for};
use starts::ObjectStarts;
pub use starts::ObjectStartsBuilder;

use crate::object::{WORD, bits_of, walk};
use crate::{
    AddressRange, Cause, Collection, Collector, CollectorTotals, Config, ObjRef, Pools, ReferenceLayout, Roots,
    Statistics, Tlab, Usage,
};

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
    log: Arc<Log>,
    state: Mutex<State>,
}

impl Heap {
    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Collector for Heap {
    fn new(range: &AddressRange, config: Config, log: Arc<Log>) -> Self {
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
            peaks: Pools::default(),
        };
        let starts = ObjectStarts::new(config.image_object_starts);
        let heap = Self { config, starts, created, log, state: Mutex::new(state) };
        if heap.log.wants(Tags::Gc, Level::Info) || heap.log.wants(Tags::GcInit, Level::Info) {
            heap.log_creation();
        }
        heap
    }

    #[inline]
    fn allocate(&self, tlab: &mut Tlab, bytes: usize) -> Option<ObjRef> {
        let words = bytes.div_ceil(WORD);
        if words <= (tlab.end - tlab.top) as usize {
            let object = ObjRef::from_bits(tlab.top);
            tlab.top += words as u32;
            return object;
        }
        self.allocate_slowly(tlab, words.checked_mul(WORD)?)
    }

    fn collect(&self, cause: Cause, roots: &mut dyn Roots) -> Collection {
        self.run_collection(cause, roots)
    }

    /// Every collection may move every object but the image's.
    fn pin(&self, object: ObjRef) -> bool {
        is_immortal(object.bits())
    }

    fn unpin(&self, object: ObjRef) -> bool {
        is_immortal(object.bits())
    }

    fn suspend_collection(&self) -> Watermark {
        let mut state = self.state();
        state.suspensions += 1;
        let free = |space: &Space| (bits_of(space.top), bits_of(space.end));
        Watermark { old: free(&state.spaces.old), eden: free(&state.spaces.eden) }
    }

    fn resume(&self) {
        let mut state = self.state();
        state.suspensions = state.suspensions.checked_sub(1).expect("collection is not suspended");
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

    fn reset_peak(&self, pool: usize) {
        self.state().peaks[pool] = Usage::default();
    }

    fn age(&self) -> Duration {
        self.created.elapsed()
    }

    fn for_each_object(&self, mut visit: impl FnMut(ObjRef)) {
        let (image, filled) = {
            let state = self.state();
            (state.spaces.image.clone(), state.spaces.filled())
        };
        for part in std::iter::once(image).chain(filled) {
            walk(part, &mut visit);
        }
    }

    fn verify(&self) {
        verify::check(&self.state().spaces, &self.starts, "on request");
    }
}
