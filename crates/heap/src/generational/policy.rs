//! How large eden is, when objects are promoted, and when the old generation is collected.
//!
//! The old generation, the survivors and eden together never exceed the maximum heap. The old generation has addresses
//! for all of that, so promotion cannot fail.

use std::time::Duration;

use super::space::Spaces;
use super::young::Outcome;
use crate::{Config, MB, Memory, Shares, physical_memory};

/// Eden costs nothing until it is used, so this only bounds what a program touches before its first collection.
const INITIAL_EDEN: usize = 8 * MB;
/// Eden grows to this size on little evidence.
const CHEAP_EDEN: usize = 32 * MB;
/// Each millisecond spent in young collections lets eden grow by this much more.
const EDEN_PER_PAUSE_MILLI: usize = MB / 8;
/// Short runs stay below these milliseconds, and so stay small.
const FREE_PAUSE_MILLIS: usize = 500;
/// Eden doubles when collections take more than this share of the time, and shrinks below the second.
const GROW_SHARE: f64 = 0.02;
const SHRINK_SHARE: f64 = 0.002;
/// Time spent in full collections raises the old generation's limit in the same way, up to the third of these.
const OLD_PER_PAUSE_MILLI: usize = MB / 4;
const FREE_FULL_PAUSE_MILLIS: usize = 300;
const MAX_EARNED_OLD_LIMIT: usize = 256 * MB;
const INITIAL_OLD_LIMIT: usize = 64 * MB;
const MIN_HEAP: usize = 2 * MB;
const MAX_TENURING_AGE: u32 = 4;
/// How many collections promote at once after ageing has proved useless, before it is tried again.
const EAGER_COLLECTIONS: u32 = 4;
/// An unused soft reference lasts this long for each free megabyte, as in `java`.
const SOFT_MILLIS_PER_MB: usize = 1000;

/// The default maximum of a machine that is neither large nor small, as in `java`.
const MODEST_HEAP: usize = 96 * MB * 13 / 10;

impl Shares {
    fn max(&self, memory: u64) -> usize {
        let small = percent_of(memory, self.min_percent);
        if small < MODEST_HEAP { small } else { percent_of(memory, self.max_percent).max(MODEST_HEAP) }
    }
}

fn percent_of(memory: u64, percent: f64) -> usize {
    (memory as f64 * percent / 100.0).min(isize::MAX as f64) as usize
}

#[cfg_attr(test, derive(Default))]
pub(crate) struct Policy {
    /// The maximum heap. Unless it is given, it is at first only what the addresses allow.
    pub(crate) max: usize,
    max_is_given: bool,
    /// The shares of the memory, for as long as a size is still to be derived from them.
    unresolved: Option<Shares>,
    /// The size that the heap may reach without a full collection, however little is live.
    pub(crate) floor: usize,
    fixed_eden: bool,
    eden: usize,
    /// A full collection is due when the old generation passes this size.
    pub(crate) old_limit: usize,
    /// An object is promoted when it has already survived this many collections.
    pub(crate) tenuring_age: u32,
    eager_collections: u32,
    /// The largest object that eden was too small for since the last collection.
    pub(crate) largest_bypass: usize,
    live_after_full: usize,
    /// The time of the full collections that a full old generation caused.
    pub(crate) paused_for_old: Duration,
}

impl Policy {
    pub(crate) fn new(config: &Config, max: Option<usize>, spaces: &Spaces) -> Self {
        let floor = (config.initial_bytes.max(config.min_bytes).unwrap_or(0) as usize).min(spaces.largest_heap());
        let initial_percent = if config.initial_bytes.is_some() { 0.0 } else { config.shares.initial_percent };
        let mut policy = Self {
            max: max.unwrap_or(usize::MAX).max(MIN_HEAP).min(spaces.largest_heap()),
            max_is_given: max.is_some(),
            unresolved: (max.is_none() || initial_percent > 0.0).then_some(Shares { initial_percent, ..config.shares }),
            floor,
            fixed_eden: config.young_bytes.is_some(),
            eden: config.young_bytes.map_or(INITIAL_EDEN.max(floor / 4), |bytes| (bytes as usize).max(MB / 16)),
            old_limit: 0,
            tenuring_age: 1,
            eager_collections: 0,
            largest_bypass: 0,
            live_after_full: 0,
            paused_for_old: Duration::ZERO,
        };
        policy.after_full(0, 0);
        policy
    }

    /// Finds the sizes that follow from the machine's memory, which takes reading files.
    pub(crate) fn resolve_max(&mut self) {
        let Some(shares) = self.unresolved else { return };
        let memory = shares.memory.map_or_else(physical_memory, |bytes| Memory { bytes, is_certain: true });
        self.unresolved.take_if(|_| memory.is_certain);
        let before = (self.max, self.floor);
        if !self.max_is_given {
            self.max = self.max.min(shares.max(memory.bytes).max(self.floor).next_multiple_of(MB)).max(MIN_HEAP);
        }
        if memory.is_certain {
            self.floor = self.floor.max(percent_of(memory.bytes, shares.initial_percent).min(self.max));
        }
        if (self.max, self.floor) != before {
            self.after_full(self.live_after_full, 0);
        }
    }

    /// How much eden may hold now.
    pub(crate) fn eden_capacity(&self, spaces: &Spaces) -> usize {
        let free = self.max.saturating_sub(spaces.old.used() + spaces.survivor.used());
        let share = if self.fixed_eden { self.max } else { self.max / 3 };
        self.eden.min(share).min(free).min(spaces.eden.reserved()) & !7
    }

    /// What does not fit here is promoted whatever its age.
    pub(crate) fn survivor_capacity(&self, spaces: &Spaces) -> usize {
        (self.eden_capacity(spaces) / 4) & !7
    }

    pub(crate) fn soft_lifetime_millis(&self) -> i64 {
        (self.max.saturating_sub(self.live_after_full) / MB * SOFT_MILLIS_PER_MB) as i64
    }

    /// `share` is the part of recent time that the collection took, and `paused` the time of all young collections.
    pub(crate) fn after_young(&mut self, outcome: &Outcome, spaces: &Spaces, share: f64, paused: Duration) {
        let capacity = self.survivor_capacity(spaces);
        // Survivors that mostly survive again are a growing data structure, and copying them twice is waste.
        if outcome.aged_before > capacity / 8 && outcome.aged_after > outcome.aged_before / 4 * 3 {
            self.eager_collections = EAGER_COLLECTIONS;
        }
        self.tenuring_age = if self.eager_collections > 0 {
            self.eager_collections -= 1;
            0
        } else if spaces.survivor.used() > capacity / 4 {
            1
        } else {
            (self.tenuring_age + 1).min(MAX_TENURING_AGE)
        };

        if self.fixed_eden {
            return;
        }
        let earned = (paused.as_millis() as usize).saturating_sub(FREE_PAUSE_MILLIS) * EDEN_PER_PAUSE_MILLI;
        let ceiling = (CHEAP_EDEN.max(spaces.old.used() / 4) + earned).min(self.max / 3);
        if share > GROW_SHARE {
            self.eden = self.eden.max((self.eden * 2).min(ceiling / MB * MB));
        } else if share < SHRINK_SHARE {
            self.eden = (self.eden / 8 * 7).max(INITIAL_EDEN).max(self.floor / 4);
        }
    }

    /// Sets the old generation's limit from the bytes that are `live` and the `request` that is waiting.
    pub(crate) fn after_full(&mut self, live: usize, request: usize) {
        self.live_after_full = live;
        let least = (2 * live).max(INITIAL_OLD_LIMIT);
        let earned =
            (self.paused_for_old.as_millis() as usize).saturating_sub(FREE_FULL_PAUSE_MILLIS) * OLD_PER_PAUSE_MILLI;
        let wanted = least.max((least + earned).min(MAX_EARNED_OLD_LIMIT)).max(self.floor);
        // The last quarter of the free memory is eden's.
        let affordable = live + self.max.saturating_sub(live) / 4 * 3;
        self.old_limit = wanted.min(affordable).max(live.saturating_add(request).min(self.max));
    }

    /// Large objects that keep coming are probably buffers, which would die young if eden could take them.
    pub(crate) fn make_room_for_bypassers(&mut self) {
        let largest = std::mem::take(&mut self.largest_bypass);
        if !self.fixed_eden && largest <= CHEAP_EDEN / 2 {
            self.eden = self.eden.max((4 * largest).min(CHEAP_EDEN));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The figures are those of `java -XX:MaxRAM=...`, before it rounds them up.
    #[test]
    fn the_default_maximum_is_that_of_java() {
        let max = |megabytes: u64, max_percent, min_percent| {
            Shares { max_percent, min_percent, ..Shares::default() }.max(megabytes << 20) / MB
        };
        assert_eq!([64, 200, 300, 600].map(|megabytes| max(megabytes, 25.0, 50.0)), [32, 100, 124, 150]);
        assert_eq!([max(200, 80.0, 50.0), max(200, 25.0, 10.0), max(1024, 1.0, 50.0)], [100, 20, 124]);
    }

    #[test]
    fn long_pauses_earn_a_small_heap_a_higher_limit() {
        let limit = |millis, live| {
            let mut policy =
                Policy { max: 4096 * MB, paused_for_old: Duration::from_millis(millis), ..Policy::default() };
            policy.after_full(live * MB, 0);
            policy.old_limit / MB
        };
        assert_eq!([limit(300, 10), limit(700, 10), limit(9000, 10), limit(9000, 500)], [64, 164, 256, 1000]);
    }
}
