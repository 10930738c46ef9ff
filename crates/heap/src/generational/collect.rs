//! One pause: chooses its work, does it, and tells the policy how it went.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::allocate::TOLERATED_SURPLUS;
use super::blocks::{BLOCK, OLD, Rank};
use super::cards::{self, CARD, CLEAN, DIRTY};
use super::cycle::Step;
use super::gang::{Gang, lock};
use super::goal::CARD_LOAD;
use super::pool::Team;
use super::references::{Discovery, Pending};
use super::regions::LARGE;
use super::{Crew, State, evacuate, full, verify};
use crate::range::HUGE_PAGE;
use crate::{Cause, Collection, Heap, MB, Phase, Roots};

/// Under `collect_always`, one collection in so many is full, so that old objects move too.
const STRESS_FULL_PERIOD: u64 = 8192;
/// One thread searches the cards of this much at a time.
const AREA: usize = 256 * MB;
/// A pause has a thread for each so many bytes that it expects to copy or mark.
const LOAD_PER_THREAD: usize = MB / 2;
/// A group that so many cards point at that it would take this many budgets is not evacuated.
const HOPELESS_BUDGETS: usize = 4;
/// When putting a pause off has not helped, it is not tried for this many pauses, and then for twice as many.
const FIRST_BACK_OFF: u32 = 8;
/// One pause is put off at most so often.
const MAX_ROUNDS: u32 = 3;

/// How putting pauses off has fared.
#[derive(Default)]
pub(super) struct Deferral {
    back_off: u32,
    /// The pauses that must pass before the next try.
    rest: u32,
    /// How often the present pause has been put off.
    rounds: u32,
}

/// The cards that a pause scans, and the old regions that it evacuates.
struct Survey {
    runs: Vec<Range<usize>>,
    dirty: usize,
    groups: usize,
    /// What the groups add.
    old_load: usize,
    old_live: usize,
}

impl Heap {
    pub(super) fn run_collection(&self, cause: Cause, roots: &mut dyn Roots) -> Collection {
        let (crew, state) = (&mut *lock(&self.crew), &mut *self.state());
        if state.suspensions > 0 || (cause == Cause::Remark && state.cycle.step != Step::Marking) {
            return Collection::default();
        }
        state.policy.resolve_max();
        state.policy.make_room_for_bypassers();
        self.settle_allocation(state);
        let request = match cause {
            Cause::Allocation(bytes) | Cause::LastResort(bytes) if bytes <= state.policy.max => bytes,
            _ => 0,
        };
        let (outsize, mut pending) = (state.regions.bytes.outsize, Pending::default());

        let mut full = self.needs_full(state, cause);
        if !full && !self.collect_young(crew, state, cause, roots, &mut pending) {
            return Collection { has_work: true, ..Collection::default() };
        }
        state.policy.extension = 0;
        full |= matches!(cause, Cause::Allocation(_))
            && (state.regions.bytes.old > state.policy.old_limit || !state.has_room(request));
        if full {
            self.collect_full(crew, state, cause, request, roots, &mut pending);
        }

        let bytes = &state.regions.bytes;
        let spare = if cause == Cause::Explicit {
            HUGE_PAGE
        } else {
            state.policy.spare_bytes(bytes, outsize) + state.copy_reserve
        };
        state.footprint = bytes.used() + spare;
        state.resumed = Instant::now();
        state.pace = state.pacing_interval().map(|interval| (state.resumed, interval));
        if !self.config.deterministic {
            state.soft_clock = (state.resumed - self.created).as_millis() as i64;
        }
        self.size_lanes(state);
        let is_bloated = cause != Cause::Explicit && state.surplus() > TOLERATED_SURPLUS;
        let has_work = !self.config.deterministic && (state.cycle.has_work() || is_bloated);
        Collection { full, pending: pending.ends, has_work }
    }

    fn needs_full(&self, state: &State, cause: Cause) -> bool {
        let State { regions, policy, .. } = state;
        // A full collection that is short anyway starts no thread, and leaves no garbage.
        let is_cheap = !self.config.collect_continuously && regions.bytes.used() <= policy.goal.budget();
        let instead_of_cycle = self.config.deterministic || (is_cheap && state.cycle.step == Step::Idle);
        match cause {
            Cause::Explicit | Cause::Metadata | Cause::LastResort(_) => true,
            Cause::MetadataGrowth | Cause::ExplicitCycle => instead_of_cycle,
            Cause::Cycle | Cause::Remark => false,
            Cause::Allocation(_) => {
                (instead_of_cycle && regions.bytes.old > policy.old_trigger)
                    || (self.config.collect_always && (state.collections + 1).is_multiple_of(STRESS_FULL_PERIOD))
            }
        }
    }

    pub(super) fn threads_for(&self, load: usize) -> usize {
        (*self.threads.get_or_init(|| self.config.threads())).min(2 + load / LOAD_PER_THREAD)
    }

    /// Returns false if it has put the pause off.
    fn collect_young(
        &self,
        crew: &mut Crew,
        state: &mut State,
        cause: Cause,
        roots: &mut dyn Roots,
        pending: &mut Pending,
    ) -> bool {
        let started = Instant::now();
        let (eden, is_regular) = (state.regions.bytes.eden, matches!(cause, Cause::Allocation(_)));
        let young_load = state.policy.goal.young_load(eden);
        let survey = self.survey(&mut crew.gang, state, young_load);
        if !self.config.deterministic && state.defers(survey.dirty, cause) {
            return false;
        }
        state.cycle.is_wanted |=
            matches!(cause, Cause::MetadataGrowth | Cause::ExplicitCycle) || self.config.collect_continuously;
        let is_due = state.cycle.is_wanted || state.regions.bytes.old > state.policy.old_trigger;
        let phase = match state.cycle.step {
            Step::Idle if is_due && !self.config.deterministic => Phase::ConcurrentStart,
            Step::Marking if cause == Cause::Remark => Phase::Remark,
            _ if survey.groups > 0 => Phase::Mixed,
            _ => Phase::Young,
        };
        let pause = self.begin(state, phase, cause, roots, started);

        let load = young_load + survey.old_load + CARD_LOAD * survey.dirty;
        let threads = self.threads_for(load + roots.parts() * LOAD_PER_THREAD / 8);
        let plan = evacuate::Plan {
            starts: self.starts,
            discovery: Discovery { layout: state.reference_layout, soft_deadline: i64::MIN },
            tenuring_age: if self.config.collect_always { 1 } else { state.policy.tenuring_age },
            survivor_capacity: state.policy.survivor_capacity(&state.regions.bytes),
            groups: survey.groups,
            card_floor: state.cycle.card_floor(),
        };
        let team = Team { gang: &mut crew.gang, threads, must_stop: &|| false };
        let outcome = evacuate::collect(&mut state.regions, team, &plan, survey.runs, roots, pending);

        state.copy_reserve = (2 * (outcome.survivors + outcome.promoted)).max(state.copy_reserve / 8 * 7);
        let (policy, bytes) = (&mut state.policy, &state.regions.bytes);
        let promoted = outcome.promoted.saturating_sub(survey.old_live);
        let young_load = outcome.survivors + promoted + CARD_LOAD * survey.dirty;
        if self.config.deterministic {
            // Without a clock, the share of eden that survived stands in for the share of time.
            policy.after_young(&outcome, bytes, young_load as f64 / eden.max(1) as f64, Default::default());
        } else if !pause.is_verified {
            policy.goal.record_pause(young_load + survey.old_load, started.elapsed());
            if is_regular {
                policy.goal.record_young(eden, young_load, promoted);
                let share = started.elapsed().as_secs_f64() / state.resumed.elapsed().as_secs_f64();
                policy.after_young(&outcome, bytes, share, state.young_collections.time);
            }
        }

        match phase {
            Phase::ConcurrentStart => self.start_cycle(crew, state, threads, roots),
            Phase::Remark => self.remark(crew, state, threads, roots, pending),
            _ => {}
        }
        self.end(state, pause, roots);
        self.after_pause(state);
        true
    }

    /// Takes as many groups as the goal has time for, and at least one.
    fn survey(&self, gang: &mut Gang, state: &mut State, young_load: usize) -> Survey {
        let (regions, budget) = (&state.regions, state.policy.goal.budget());
        let extent = regions.extent();
        let areas: Vec<_> = extent.clone().step_by(AREA).map(|start| start..extent.end.min(start + AREA)).collect();
        let mut find = |rank| {
            let found = gang.map(self.threads_for(areas.len() * LOAD_PER_THREAD), &areas, |area| {
                let (mut runs, mut counts) = (Vec::new(), [0; 1 << Rank::BITS]);
                cards::find(area.clone(), regions.image.end, rank, |run| {
                    cards::covering(&run)
                        .iter()
                        .for_each(|card| counts[usize::from(card.load(Relaxed).min(DIRTY))] += 1);
                    runs.push(run);
                });
                (runs, counts)
            });
            let (runs, counts): (Vec<_>, Vec<_>) = found.into_iter().unzip();
            (runs.concat(), move |rank: Rank| counts.iter().map(|all| all[usize::from(rank)]).sum::<usize>())
        };

        let available = if state.cycle.can_evacuate() { &regions.groups[..] } else { &[] };
        // Each pause of a heap that collects without rest takes only a few, so that the others stay remembered.
        let room = if self.config.collect_continuously { 0 } else { budget.saturating_sub(young_load) };
        let affordable = |load: &dyn Fn(Rank, usize) -> usize| {
            let totals = available.iter().rev().scan(0, |total, group| {
                *total += load(group.rank, group.live);
                Some(*total)
            });
            totals.take_while(|&total| total <= room).count().max(1).min(available.len())
        };
        let lowest = |groups: usize| available.get(available.len() - groups).map_or(DIRTY, |group| group.rank);
        let hoped = affordable(&|_, live| live);
        let (mut runs, count) = find(lowest(hoped));
        let mut groups = affordable(&|rank, live| live + CARD_LOAD * count(rank)).min(hoped);
        let old_cards = |groups| (lowest(groups)..DIRTY).map(&count).sum::<usize>();
        let is_hopeless = groups == 1 && CARD_LOAD * old_cards(1) > HOPELESS_BUDGETS * budget;
        groups -= usize::from(is_hopeless);
        if groups < hoped {
            runs = find(lowest(groups)).0;
        }
        let old_live = available.iter().rev().take(groups).map(|group| group.live).sum();
        let survey =
            Survey { runs, dirty: count(DIRTY), groups, old_load: old_live + CARD_LOAD * old_cards(groups), old_live };
        if is_hopeless && let Some(group) = state.regions.groups.pop() {
            // Its cards hide the ranks below.
            state.cycle.refine(group.rank);
            state.regions.spare(group);
        }
        survey
    }

    fn collect_full(
        &self,
        crew: &mut Crew,
        state: &mut State,
        cause: Cause,
        request: usize,
        roots: &mut dyn Roots,
        pending: &mut Pending,
    ) {
        let started = Instant::now();
        let pause = self.begin(state, Phase::Full, cause, roots, started);
        self.abort_cycle(crew, state);
        let mut settings = self.marker_settings(state, OLD, CLEAN);
        let is_last_resort = matches!(cause, Cause::LastResort(_));
        if is_last_resort {
            settings.discovery.soft_deadline = i64::MAX;
        }
        let joins_gaps = is_last_resort && state.regions.space.find(request.max(1), request, 0).is_none();
        let team =
            Team { gang: &mut crew.gang, threads: self.threads_for(state.regions.bytes.used()), must_stop: &|| false };
        full::collect(&mut state.regions, team, settings, joins_gaps, roots, pending);
        if matches!(cause, Cause::Allocation(_)) && !self.config.deterministic {
            state.policy.spent_on_old += started.elapsed();
        }
        let live = state.regions.bytes.old;
        state.policy.after_marking(live, live, request);
        self.end(state, pause, roots);
    }

    pub(super) fn verify_in_pause(&self, state: &State, roots: &dyn Roots, when: &str) {
        verify::check(&state.regions, &self.starts, state.cycle.step == Step::Evacuating, Some(roots), when);
    }
}

impl State {
    fn has_room(&mut self, request: usize) -> bool {
        let size = if request > LARGE { request.next_multiple_of(BLOCK) } else { request.next_multiple_of(16) };
        self.room_for(size).is_some() && self.regions.space.find(size.max(CARD), size, 0).is_some()
    }

    /// Whether to put a pause off, since it has too many `dirty` cards. The program then goes on slowly with a larger
    /// eden, while refinement cleans those that point at nothing young.
    fn defers(&mut self, dirty: usize, cause: Cause) -> bool {
        let is_over = CARD_LOAD * dirty > 2 * self.policy.goal.budget();
        let Deferral { back_off, rest, rounds } = &mut self.deferral;
        let request = match cause {
            Cause::Allocation(request) => request,
            Cause::Cycle | Cause::Remark => 0,
            _ => return false,
        };
        if self.policy.extension > 0 {
            // The program may have dirtied more meanwhile, and has room as long as it is not the one that asks.
            if is_over && request == 0 && *rounds < MAX_ROUNDS {
                *rounds += 1;
            } else {
                *back_off = if is_over { back_off.saturating_mul(2).max(FIRST_BACK_OFF) } else { 0 };
                *rest = *back_off;
                return false;
            }
        } else {
            let must_rest = *rest > 0;
            (*rest, *rounds) = (rest.saturating_sub(1), 1);
            if !is_over || must_rest {
                return false;
            }
            self.policy.extension = self.policy.eden_capacity(&self.regions.bytes).max(self.policy.goal.budget());
        }
        if !self.has_room(request) {
            return false;
        }
        self.cycle.refine(DIRTY);
        self.pace = Some((Instant::now(), self.policy.goal.longest_delay()));
        true
    }
}
