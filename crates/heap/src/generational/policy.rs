//! How large eden is, when objects are promoted, and when the old generation is collected.
//!
//! All regions together never hold more than the maximum heap, but for the copies that a pause is making.

use std::time::Duration;

use super::evacuate::Outcome;
use super::goal::Goal;
use super::regions::Bytes;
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
/// Time spent on the old generation raises the old generation's limit in the same way, up to the third of these.
const OLD_PER_MILLI: usize = MB / 4;
const FREE_OLD_MILLIS: usize = 300;
const MAX_EARNED_OLD_LIMIT: usize = 256 * MB;
const INITIAL_OLD_LIMIT: usize = 64 * MB;
/// A heap may grow by as much as is live, or from this size on by half as much.
const AMPLE_HEADROOM: usize = 256 * MB;
/// The objects that are too large for eden may take this much between two pauses, and one more may follow.
const OUTSIZE_ALLOWANCE: usize = 32 * MB;
/// A heap that collects without rest has this much eden, so that its pauses are many.
const RESTLESS_EDEN: usize = MB;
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

#[derive(Default)]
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
    pub(crate) goal: Goal,
    /// Whether the old generation is collected only in full collections.
    is_serial: bool,
    /// The size that the old generation should stay below.
    pub(crate) old_target: usize,
    /// The size at which it is collected.
    pub(crate) old_trigger: usize,
    /// The size at which a cycle has come too late, and a full collection follows.
    pub(crate) old_limit: usize,
    /// How much it grew during the last marking and sweep.
    pub(crate) growth: usize,
    /// Its size at the end of that sweep.
    pub(crate) old_peak: usize,
    /// What eden may take beyond its size, while a pause is put off.
    pub(crate) extension: usize,
    /// Whether pauses evacuate old regions too.
    pub(crate) is_mixed: bool,
    /// An object is promoted when it has already survived this many collections.
    pub(crate) tenuring_age: u32,
    eager_collections: u32,
    /// The largest object that eden was too small for since the last collection.
    pub(crate) largest_bypass: usize,
    live: usize,
    /// The time of the collections that a full old generation caused.
    pub(crate) spent_on_old: Duration,
}

impl Policy {
    /// The addresses allow a heap of `largest` bytes.
    pub(crate) fn new(config: &Config, max: Option<usize>, largest: usize) -> Self {
        let floor = (config.initial_bytes.max(config.min_bytes).unwrap_or(0) as usize).min(largest);
        let initial_percent = if config.initial_bytes.is_some() { 0.0 } else { config.shares.initial_percent };
        let young = config.young_bytes.map(|bytes| (bytes as usize).max(MB / 16));
        let young = young.or(config.collect_continuously.then_some(RESTLESS_EDEN));
        let mut policy = Self {
            max: max.unwrap_or(usize::MAX).max(MIN_HEAP).min(largest),
            max_is_given: max.is_some(),
            unresolved: (max.is_none() || initial_percent > 0.0).then_some(Shares { initial_percent, ..config.shares }),
            floor,
            fixed_eden: young.is_some(),
            eden: young.unwrap_or(INITIAL_EDEN.max(floor / 4)),
            goal: Goal::new(config.pause_goal()),
            is_serial: config.deterministic,
            tenuring_age: 1,
            ..Self::default()
        };
        policy.after_marking(0, 0, 0);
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
            self.after_marking(self.live, self.live, 0);
        }
    }

    /// How much eden may hold now.
    pub(crate) fn eden_capacity(&self, bytes: &Bytes) -> usize {
        let free = self.max.saturating_sub(bytes.used() - bytes.budgeted);
        let wanted = match self.fixed_eden {
            true => self.eden,
            // All of it may survive, and the process must stay near the maximum while that is copied.
            false => self.eden.min(self.paced_eden()).min(self.max / 3).min((free + (self.max / 32).max(MB)) / 2),
        };
        (wanted + self.extension).min(free) & !7
    }

    fn paced_eden(&self) -> usize {
        if self.is_serial { usize::MAX } else { self.goal.eden_limit() / if self.is_mixed { 2 } else { 1 } }
    }

    /// What does not fit here is promoted whatever its age.
    pub(crate) fn survivor_capacity(&self, bytes: &Bytes) -> usize {
        let share = self.eden_capacity(bytes) / 4;
        (if self.is_serial { share } else { share.min(self.goal.budget() / 2) }) & !7
    }

    pub(crate) fn outsize_allowance(&self) -> usize {
        OUTSIZE_ALLOWANCE.min(self.max / 4)
    }

    /// The free memory that the program is about to use, and that is not given back.
    pub(crate) fn spare_bytes(&self, bytes: &Bytes, outsize: usize) -> usize {
        let young = self.eden_capacity(bytes) + 2 * self.survivor_capacity(bytes) + outsize.min(2 * OUTSIZE_ALLOWANCE);
        young + self.old_target.max(self.old_peak.min(2 * self.old_target)).saturating_sub(bytes.old)
    }

    pub(crate) fn soft_lifetime_millis(&self) -> i64 {
        (self.max.saturating_sub(self.live) / MB * SOFT_MILLIS_PER_MB) as i64
    }

    /// `share` is the part of recent time that the collection took, and `paused` the time of all young collections.
    pub(crate) fn after_young(&mut self, outcome: &Outcome, bytes: &Bytes, share: f64, paused: Duration) {
        let capacity = self.survivor_capacity(bytes);
        // Survivors that mostly survive again are a growing data structure, and copying them twice is waste.
        if outcome.aged_before > capacity / 8 && outcome.aged_after > outcome.aged_before / 4 * 3 {
            self.eager_collections = EAGER_COLLECTIONS;
        }
        self.tenuring_age = if self.eager_collections > 0 {
            self.eager_collections -= 1;
            0
        } else if outcome.survivors > capacity / 4 {
            1
        } else {
            (self.tenuring_age + 1).min(MAX_TENURING_AGE)
        };

        if self.fixed_eden {
            return;
        }
        let earned = (paused.as_millis() as usize).saturating_sub(FREE_PAUSE_MILLIS) * EDEN_PER_PAUSE_MILLI;
        let ceiling = (CHEAP_EDEN.max(bytes.old / 4) + earned).min(self.max / 3);
        if share > GROW_SHARE {
            self.eden = self.eden.max((self.eden * 2).min(ceiling / MB * MB));
        } else if share < SHRINK_SHARE {
            self.eden = (self.eden / 8 * 7).max(INITIAL_EDEN).max(self.floor / 4);
        }
    }

    /// The size that an old generation with so many `live` bytes should stay below.
    pub(crate) fn target(&self, live: usize) -> usize {
        let least = (live + live.min(AMPLE_HEADROOM).max(live / 2)).max(INITIAL_OLD_LIMIT);
        let earned = (self.spent_on_old.as_millis() as usize).saturating_sub(FREE_OLD_MILLIS) * OLD_PER_MILLI;
        let wanted = least.max((least + earned).min(MAX_EARNED_OLD_LIMIT)).max(self.floor);
        // The last quarter of the free memory is eden's.
        wanted.min(live + self.max.saturating_sub(live) / 4 * 3)
    }

    /// Sets the old generation's limits from the bytes that were found `live`, those that it holds now, and the
    /// `request` that is waiting.
    pub(crate) fn after_marking(&mut self, live: usize, old: usize, request: usize) {
        self.live = live;
        self.old_target = self.target(live).max(old.saturating_add(request).min(self.max));
        // The next cycle will take as much time as the last. Yet the collector must not run for nothing.
        let soonest = old + self.old_target.saturating_sub(live) / 4;
        self.old_trigger =
            self.old_target.saturating_sub(self.growth).max(soonest.min(old + self.max.saturating_sub(old) / 8));
        self.old_limit = if self.is_serial { self.old_target } else { self.max - self.max.saturating_sub(live) / 16 };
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
    fn slow_collections_earn_a_small_heap_a_higher_target() {
        let limit = |millis, live| {
            let policy = Policy { max: 4096 * MB, spent_on_old: Duration::from_millis(millis), ..Policy::default() };
            policy.target(live * MB) / MB
        };
        assert_eq!([limit(300, 10), limit(700, 10), limit(9000, 10), limit(9000, 1000)], [64, 164, 256, 1500]);
    }
}
