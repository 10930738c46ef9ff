//! Chooses the kind of collection, runs it, and tells the policy how it went.

use std::time::Instant;

use super::State;
use super::allocate::bypasses_eden;
use super::references::Discovery;
use super::{full, verify, young};
use crate::LastCollection;
use crate::object::{WORD, write_filler};
use crate::{Cause, Collection, Heap, ObjRef, Roots, range};

/// Under `collect_always`, one collection in so many is full, so that old objects move too.
const STRESS_FULL_PERIOD: u64 = 8192;
/// Under `collect_always`, eden starts at one of so many places, each this far from the last.
const STRESS_STARTS: u64 = 32;
const STRESS_STRIDE: usize = 128;

impl Heap {
    pub(super) fn run_collection(&self, cause: Cause, roots: &mut dyn Roots) -> Collection {
        let state = &mut *self.state();
        if state.suspensions > 0 {
            return Collection { full: false, pending: None };
        }
        state.policy.resolve_max();
        let number = state.young_collections.count + state.full_collections.count;
        let verifies = self.config.verify && number.is_multiple_of(self.config.verify_interval.max(1).into());
        if verifies {
            verify::check(&state.spaces, &self.starts, "before a collection");
        }
        let started = Instant::now();
        let before = state.pools();
        let request = match cause {
            Cause::Allocation(bytes) | Cause::LastResort(bytes) if bytes <= state.policy.max => {
                bytes.next_multiple_of(WORD)
            }
            _ => 0,
        };
        state.policy.make_room_for_bypassers();

        let full = !matches!(cause, Cause::Allocation(_)) || self.needs_full(state, request);
        let pause = self.log_start(number, full, cause.name());
        let pending = if full {
            self.collect_full(state, cause, request, roots)
        } else {
            self.collect_young(state, started, roots)
        };
        state.spaces.eden.release_beyond(state.policy.eden_capacity(&state.spaces).next_multiple_of(range::HUGE_PAGE));

        state.resumed = Instant::now();
        let (start, end, after) = (started - self.created, state.resumed - self.created, state.pools());
        let totals = if full { &mut state.full_collections } else { &mut state.young_collections };
        totals.count += 1;
        totals.last = LastCollection { start, end, cause: cause.name(), before, after };
        totals.time += state.resumed - started;
        self.log_end(pause, &totals.last);
        if !self.config.deterministic {
            state.soft_clock = (state.resumed - self.created).as_millis() as i64;
        }
        if self.config.collect_always {
            shift_eden(state);
        }
        if verifies {
            verify::check(&state.spaces, &self.starts, "after a collection");
        }
        Collection { full, pending }
    }

    /// After a young collection the request may still not fit. The heap is then nearly full of live objects.
    fn needs_full(&self, state: &State, request: usize) -> bool {
        let State { spaces, policy, .. } = state;
        let collections = state.young_collections.count + state.full_collections.count;
        let is_large = bypasses_eden(request, policy.eden_capacity(spaces));
        spaces.old.used() > policy.old_limit
            || (is_large && spaces.used() + request > policy.old_limit)
            || (self.config.collect_always && (collections + 1).is_multiple_of(STRESS_FULL_PERIOD))
    }

    fn collect_young(&self, state: &mut State, started: Instant, roots: &mut dyn Roots) -> Option<(ObjRef, ObjRef)> {
        let Self { config, starts, .. } = self;
        let plan = young::Plan {
            starts: *starts,
            discovery: Discovery { layout: state.reference_layout, soft_deadline: i64::MIN },
            tenuring_age: if config.collect_always { 1 } else { state.policy.tenuring_age },
            survivor_capacity: state.policy.survivor_capacity(&state.spaces),
            workers: if config.deterministic { Some(1) } else { config.workers },
        };
        let freed = [state.spaces.eden.filled(), state.spaces.survivor.filled()];
        let outcome = young::collect(&mut state.spaces, &plan, roots);
        if config.collect_always {
            freed.into_iter().for_each(|part| range::poison(part.start, part.end));
        } else if config.deterministic {
            // Without a clock, the share of eden that survived stands in for the share of time.
            let share = outcome.copied as f64 / freed[0].len().max(1) as f64;
            state.policy.after_young(&outcome, &state.spaces, share, Default::default());
        } else {
            let share = started.elapsed().as_secs_f64() / state.resumed.elapsed().as_secs_f64();
            state.policy.after_young(&outcome, &state.spaces, share, state.young_collections.time);
        }
        outcome.pending
    }

    fn collect_full(
        &self,
        state: &mut State,
        cause: Cause,
        request: usize,
        roots: &mut dyn Roots,
    ) -> Option<(ObjRef, ObjRef)> {
        let soft_deadline = match cause {
            Cause::LastResort(_) => i64::MAX,
            _ => state.soft_clock - state.policy.soft_lifetime_millis(),
        };
        let discovery = Discovery { layout: state.reference_layout, soft_deadline };
        let spaces = &mut state.spaces;
        let freed = [spaces.eden.filled(), spaces.survivor.filled()];
        let started = Instant::now();
        let pending = full::collect(spaces, &self.starts, discovery, roots);
        if matches!(cause, Cause::Allocation(_)) && !self.config.deterministic {
            state.policy.paused_for_old += started.elapsed();
        }
        if self.config.collect_always {
            freed.into_iter().for_each(|part| range::poison(part.start, part.end));
        }
        spaces.survivor.release_beyond(0);
        spaces.spare.release_beyond(0);
        if cause == Cause::Explicit {
            spaces.eden.release_beyond(range::HUGE_PAGE);
        }
        state.policy.after_full(spaces.old.used(), request);
        pending
    }
}

/// Skips some poisoned memory, so that a stale reference does not lead to the very next object allocated.
fn shift_eden(state: &mut State) {
    let gap = (1 + state.young_collections.count % STRESS_STARTS) as usize * STRESS_STRIDE;
    if gap <= state.policy.eden_capacity(&state.spaces) / 4 {
        state.spaces.eden.top += gap;
        write_filler(state.spaces.eden.filled());
    }
}
