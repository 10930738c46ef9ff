//! Predicts pauses from those before, so that they keep to their goal.
//!
//! A pause's *load* is the bytes that it copies, and a fixed amount for each card that it scans.

use std::time::Duration;

use crate::KB;

/// A card costs about as much as copying so many bytes of small objects.
pub(crate) const CARD_LOAD: usize = 192;
/// The part of the goal that is planned for. The rest is for what a prediction misses.
const PLANNED_SHARE: f64 = 0.6;
/// Any machine copies this much in a millisecond. A slower pause has other causes, which a smaller eden would not cure.
const LEAST_LOAD_PER_MILLI: usize = 96 * KB;
/// However little survives, eden is planned as if this share did. That bounds the pause when a program changes its
/// ways.
const LEAST_SURVIVAL: f64 = 1.0 / 16.0;
const MAX_DELAY: Duration = Duration::from_millis(8);

#[derive(Default)]
pub(crate) struct Goal {
    pub(crate) time: Duration,
    nanos_per_load: f64,
    /// The load and the promoted bytes that each byte of eden leads to.
    survival: f64,
    pub(crate) promotion: f64,
}

/// Follows a rise quickly, since a pause that is too long costs more than one that is too short.
fn learn(estimate: &mut f64, sample: f64) {
    *estimate += (sample - *estimate) * if sample > *estimate { 0.6 } else { 0.25 };
}

impl Goal {
    pub(crate) fn new(time: Duration) -> Self {
        Self { time, nanos_per_load: 1.0, survival: 1.0, promotion: 0.0 }
    }

    /// The load that a pause has time for.
    pub(crate) fn budget(&self) -> usize {
        let planned = self.time.as_nanos() as f64 * PLANNED_SHARE / self.nanos_per_load;
        (planned as usize).max(self.time.as_millis() as usize * LEAST_LOAD_PER_MILLI)
    }

    /// The longest time that a program which is being slowed waits for a region of eden.
    pub(crate) fn longest_delay(&self) -> Duration {
        (self.time / 2).min(MAX_DELAY)
    }

    pub(crate) fn eden_limit(&self) -> usize {
        (self.budget() as f64 / self.survival.max(LEAST_SURVIVAL)) as usize
    }

    pub(crate) fn young_load(&self, eden: usize) -> usize {
        (eden as f64 * self.survival) as usize
    }

    pub(crate) fn record_pause(&mut self, load: usize, time: Duration) {
        // A small load says more about the roots than about copying.
        if load > self.budget() / 8 {
            learn(&mut self.nanos_per_load, time.as_nanos() as f64 / load as f64);
        }
    }

    pub(crate) fn record_young(&mut self, eden: usize, load: usize, promoted: usize) {
        // No more can survive than there is. Any further load is from cards, which come with time and not with eden.
        learn(&mut self.survival, (load as f64 / eden.max(1) as f64).min(2.0));
        learn(&mut self.promotion, (promoted as f64 / eden.max(1) as f64).min(1.0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::MB;

    /// The last pause of a program of which `survival` survives, on a machine that takes `nanos` for a byte.
    fn settle(goal: &mut Goal, survival: f64, nanos: f64) -> Duration {
        let pause = |_| {
            let eden = goal.eden_limit();
            let load = (eden as f64 * survival) as usize;
            let time = Duration::from_nanos((load as f64 * nanos) as u64);
            goal.record_pause(load, time);
            goal.record_young(eden, load, load);
            time
        };
        (0..50).map(pause).fold(Duration::ZERO, |_, last| last)
    }

    #[test]
    fn eden_follows_the_program_and_the_machine() {
        let mut goal = Goal::new(Duration::from_millis(10));
        for (survival, nanos) in [(0.2, 1.0), (1.0, 3.0), (0.1, 0.1), (0.5, 2.0)] {
            assert!((5..=7).contains(&settle(&mut goal, survival, nanos).as_millis()), "{survival} {nanos}");
        }
    }

    #[test]
    fn slow_roots_do_not_shrink_eden_to_nothing() {
        let mut goal = Goal::new(Duration::from_millis(10));
        settle(&mut goal, 0.01, 1000.0);
        assert!(goal.eden_limit() > 10 * MB);
    }
}
