//! A cycle, which collects the old generation while the program runs.
//!
//! 1. A young collection starts it. The old regions that exist then are *traced*. Later ones count as live.
//! 2. The marker follows the roots, and the cards that the program has dirtied: *incremental update*. What pauses
//!    promote meanwhile reaches it through the cards too.
//! 3. A *remark* is a young collection that marks from the roots, the survivors and the cards once more. If that ends
//!    in time, it clears references, unloads classes and ranks the regions. Otherwise step 2 goes on.
//! 4. The weak tables forget dead objects, and the regions without a live one are freed.
//! 5. The sweep removes the other dead objects, and raises the cards that point at candidates.
//! 6. Each young collection also evacuates some candidates, until none is left.

use std::time::{Duration, Instant};

use super::allocate::TOLERATED_SURPLUS;
use super::bitmap::is_dead;
use super::blocks::{Rank, TRACED, is_young, ranks};
use super::cards::{self, CLEAN};
use super::gang::lock;
use super::goal::CARD_LOAD;
use super::marker::{self, Marking, Progress, Settings, has_reached};
use super::pool::Team;
use super::references::{self, Discovery, Pending};
use super::regions::{REGION, Region};
use super::sweep::{self, Sweeper, Wishes};
use super::{Crew, State};
use crate::{Cause, Heap, Next, ObjRef, Phase, Report, Roots};

/// The marker searches the cards at most so often before a remark. The program may dirty them as fast as it cleans.
const MAX_PASSES: u32 = 5;
/// A remark has time to clear so many references for each millisecond of the goal. The others wait for the next cycle.
const REFERENCES_PER_MILLI: usize = 16 * 1024;
/// So many regions are freed under the heap's lock at a time.
const FREED_AT_ONCE: usize = 64;
/// A program that has needed no pause for this long gives back its spare memory.
const IDLE_TIME: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Step {
    #[default]
    Idle,
    Marking,
    /// With the next weak table.
    Forgetting(usize),
    Freeing,
    Sweeping,
    Evacuating,
}

#[derive(Default)]
pub(super) struct Cycle {
    pub(super) step: Step,
    /// Whether the next one starts however empty the old generation is.
    pub(super) is_wanted: bool,
    /// The least card that refinement is asked to scan.
    refinement: Option<Rank>,
    /// How it began, and how its present phase did.
    pub(super) report: Report,
    phase: Report,
    old_at_start: usize,
    marked: usize,
    /// How long the last one took to get to its evacuation.
    expected: Duration,
    attempt: Attempt,
    failed_remarks: u32,
    /// How often in a row a remark has left references for later and has yet cleared few.
    fruitless_limits: u32,
    has_spared: bool,
    /// Whether the program is slowed because it dirties cards about as fast as the marker cleans them.
    is_outrun: bool,
}

/// How far the preparation of the next remark has got.
#[derive(Default)]
struct Attempt {
    passes: u32,
    /// How many cards the last of them scanned.
    cards: usize,
    has_revisited_references: bool,
    has_emptied_eden: bool,
}

impl Cycle {
    pub(super) fn has_work(&self) -> bool {
        self.step != Step::Idle || self.refinement.is_some()
    }

    pub(super) fn can_evacuate(&self) -> bool {
        self.step == Step::Evacuating && self.refinement.is_none()
    }

    pub(super) fn card_floor(&self) -> Rank {
        if self.step == Step::Marking { TRACED } else { CLEAN }
    }

    pub(super) fn refine(&mut self, rank: Rank) {
        self.refinement = Some(self.refinement.map_or(rank, |earlier| earlier.min(rank)));
    }
}

/// The pauses' part.
impl Heap {
    pub(super) fn marker_settings(&self, state: &State, card_rank: Rank, card_floor: Rank) -> Settings {
        let soft_deadline = state.soft_clock - state.policy.soft_lifetime_millis();
        let discovery = Discovery { layout: state.reference_layout, soft_deadline };
        Settings { starts: self.starts, image_end: state.regions.image.end, discovery, card_rank, card_floor }
    }

    /// Eden is empty.
    pub(super) fn start_cycle(&self, crew: &mut Crew, state: &mut State, threads: usize, roots: &mut dyn Roots) {
        let regions = &mut state.regions;
        std::mem::take(&mut regions.open).into_iter().for_each(|region| regions.close(region));
        regions.old.iter().for_each(|region| ranks().set(&region.blocks(), TRACED));
        cards::trace_image(&regions.image);
        let Cycle { refinement, expected, fruitless_limits, .. } = state.cycle;
        let (step, old_at_start) = (Step::Marking, regions.bytes.old);
        state.cycle = Cycle { step, refinement, old_at_start, expected, fruitless_limits, ..Cycle::default() };
        self.mark_in_pause(crew, state, threads, state.policy.goal.time / 16, roots, |_| false);
    }

    /// Marks from all that the program holds. If that ends within `time`, it returns what `finish` does.
    fn mark_in_pause(
        &self,
        crew: &mut Crew,
        state: &State,
        threads: usize,
        time: Duration,
        roots: &mut dyn Roots,
        finish: impl FnOnce(&mut Marking<'_>) -> bool,
    ) -> bool {
        let work = marker::Work {
            survivors: state.regions.survivors.iter().map(Region::scanned).collect(),
            areas: vec![state.regions.extent()],
            ..marker::Work::default()
        };
        let deadline = Instant::now() + time;
        let team = Team { gang: &mut crew.gang, threads, must_stop: &|| Instant::now() > deadline };
        let settings = self.marker_settings(state, TRACED, CLEAN);
        let mut marking = Marking { progress: &mut crew.marking, team, settings, roots };
        let is_done = marking.start(work) && finish(&mut marking);
        // The next pause moves what is young.
        let Progress { backlog, discovered, .. } = &mut crew.marking;
        backlog.iter_mut().for_each(marker::Work::forget_young);
        discovered.retain(|reference| !is_young(reference.bits()));
        is_done
    }

    /// Eden is empty.
    pub(super) fn remark(
        &self,
        crew: &mut Crew,
        state: &mut State,
        threads: usize,
        roots: &mut dyn Roots,
        pending: &mut Pending,
    ) {
        // Each failure earns the next try more time, so that even a program with many roots gets through.
        let time = state.policy.goal.time.mul_f64(0.4 * 1.3f64.powi(state.cycle.failed_remarks.min(64) as i32));
        let (layout, before) = (state.reference_layout, pending.count);
        if !self.mark_in_pause(crew, state, threads, time, roots, |it| references::process(it, layout, pending)) {
            state.cycle.failed_remarks += 1;
            state.cycle.attempt = Attempt::default();
            return;
        }
        roots.weak(&mut |slot| *slot = if has_reached(*slot) { *slot } else { 0 });
        roots.unload();
        crew.marking = Progress::default();

        let is_fruitless = state.cycle.has_spared && pending.count - before < state.reference_limit() / 2;
        let State { regions, policy, cycle, .. } = state;
        cycle.fruitless_limits = if is_fruitless { cycle.fruitless_limits + 1 } else { 0 };
        cycle.is_wanted |= cycle.has_spared;
        crew.sweeping = vec![sweep::select(regions, |marked| {
            cycle.marked = marked;
            let tolerated = policy.target(marked).saturating_sub(marked) / 4;
            Wishes { tolerated, group_bytes: policy.goal.budget() / 2, takes_all: self.config.collect_continuously }
        })];
        cycle.step = Step::Forgetting(0);
    }

    /// Reports the step that a young collection has led to.
    pub(super) fn after_pause(&self, state: &mut State) {
        match state.cycle.step {
            Step::Marking if state.cycle.report.phase != Phase::Cycle => {
                state.cycle.report = self.begin_concurrent(state, Phase::Cycle);
                state.cycle.phase = self.begin_concurrent(state, Phase::Mark);
            }
            Step::Forgetting(_) if state.cycle.phase.phase == Phase::Mark => {
                self.end_concurrent(state, state.cycle.phase);
                state.cycle.phase = self.begin_concurrent(state, Phase::Sweep);
            }
            Step::Evacuating if state.regions.groups.is_empty() => self.end_cycle(state),
            _ => {}
        }
    }

    fn end_cycle(&self, state: &mut State) {
        state.cycle.step = Step::Idle;
        state.policy.is_mixed = false;
        state.policy.after_marking(state.cycle.marked, state.regions.bytes.old, 0);
        state.pace = None;
        self.end_concurrent(state, state.cycle.report);
    }

    /// A full collection follows, which needs nothing of the cycle.
    pub(super) fn abort_cycle(&self, crew: &mut Crew, state: &mut State) {
        if state.cycle.step != Step::Idle {
            self.log_abort(state.cycle.report.number);
            state.policy.growth =
                state.policy.growth.max(2 * state.regions.bytes.old.saturating_sub(state.cycle.old_at_start));
        }
        (crew.marking, crew.refining, crew.sweeping) = Default::default();
        state.cycle = Cycle { expected: state.cycle.expected, ..Cycle::default() };
        (state.policy.is_mixed, state.policy.old_peak) = (false, 0);
    }
}

/// The part that runs beside the program.
impl Heap {
    pub(super) fn run_work(&self, roots: &mut dyn Roots, must_stop: &(dyn Fn() -> bool + Sync)) -> Next {
        let Crew { gang, marking, refining, sweeping } = &mut *lock(&self.crew);
        let mut state = self.state();
        if state.surplus() > TOLERATED_SURPLUS {
            return Next::Trim;
        }
        // A program that is being slowed has processors to spare.
        let threads = if state.pace.is_some() { self.threads_for(usize::MAX) / 2 } else { 0 };
        let team = &mut Team { gang, threads: threads.max(self.config.concurrent_threads()), must_stop };
        if let Some(rank) = state.cycle.refinement {
            let settings = self.marker_settings(&state, rank, state.cycle.card_floor());
            if refining.backlog.is_empty() {
                refining.backlog.push(marker::Work { areas: vec![state.regions.extent()], ..Default::default() });
            }
            drop(state);
            if refining.advance(team, &settings, None) {
                let mut state = self.state();
                (state.cycle.refinement, state.pace) = (None, None);
                if state.policy.extension > 0 {
                    return Next::Collect(Cause::Cycle);
                }
            }
            return Next::Poll;
        }
        match state.cycle.step {
            Step::Idle => return self.rest(&mut state),
            Step::Marking => {
                let settings = self.marker_settings(&state, TRACED, CLEAN);
                drop(state);
                if marking.advance(team, &settings, None) {
                    return self.state().prepare_remark(marking);
                }
            }
            Step::Forgetting(table) => {
                drop(state);
                let has_more = roots.sweep(table, &mut |slot| {
                    if ObjRef::from_bits(*slot).is_some_and(is_dead) {
                        *slot = 0;
                    }
                });
                self.state().cycle.step = if has_more { Step::Forgetting(table + 1) } else { Step::Freeing };
            }
            Step::Freeing => {
                let regions = &mut state.regions;
                for region in regions.dead.split_off(regions.dead.len().saturating_sub(FREED_AT_ONCE)) {
                    regions.bytes.old -= region.charge();
                    regions.free(region);
                }
                if regions.dead.is_empty() {
                    state.cycle.step = Step::Sweeping;
                }
            }
            Step::Sweeping => {
                let has_groups = !state.regions.groups.is_empty();
                drop(state);
                let new = || Sweeper { work: sweep::Work::default(), starts: self.starts, has_groups };
                team.share(&mut new(), sweeping, new);
                if sweeping.is_empty() {
                    self.end_sweep(&mut self.state());
                }
            }
            Step::Evacuating => {
                // A program that allocates little gets its pauses this way, and has most of the time between them.
                let interval =
                    if self.config.collect_continuously { Duration::ZERO } else { 3 * state.policy.goal.time };
                let left = interval.max(state.last_pause()).checked_sub(state.resumed.elapsed());
                return left.map_or(Next::Collect(Cause::Cycle), |left| Next::Rest(Some(left)));
            }
        }
        Next::Poll
    }

    fn end_sweep(&self, state: &mut State) {
        self.end_concurrent(state, state.cycle.phase);
        state.cycle.expected = self.created.elapsed() - state.cycle.report.start;
        state.policy.spent_on_old += state.cycle.expected;
        let old_at_remark = state.cycle.phase.before[2].used as usize;
        state.policy.growth = old_at_remark.saturating_sub(state.cycle.old_at_start) * 3 / 2;
        state.policy.old_peak = state.regions.bytes.old;
        (state.cycle.step, state.policy.is_mixed) = (Step::Evacuating, true);
        if state.regions.groups.is_empty() {
            self.end_cycle(state);
        }
    }

    fn rest(&self, state: &mut State) -> Next {
        let eden = state.policy.eden_capacity(&state.regions.bytes);
        let (wait, next) = if state.cycle.is_wanted || self.config.collect_continuously {
            (4 * state.last_pause(), Next::Collect(Cause::Cycle))
        } else if state.regions.space.warm_bytes() > eden + TOLERATED_SURPLUS {
            (IDLE_TIME, Next::Trim)
        } else {
            return Next::Rest(None);
        };
        if let Some(left) = wait.checked_sub(state.resumed.elapsed()) {
            return Next::Rest(Some(left));
        }
        if next == Next::Trim {
            state.footprint = state.regions.bytes.used() + eden - state.regions.bytes.outsize;
        }
        next
    }
}

impl State {
    fn last_pause(&self) -> Duration {
        self.young_collections.last.end - self.young_collections.last.start
    }

    /// So many references are left to a remark.
    fn reference_limit(&self) -> usize {
        // More than that may refer to one dead object, and must be cleared together.
        (self.policy.goal.time.as_millis() as usize * REFERENCES_PER_MILLI) << self.cycle.fruitless_limits.min(16)
    }

    /// The marker has run out of work. Gives it what would otherwise make the remark long.
    fn prepare_remark(&mut self, marking: &mut Progress) -> Next {
        let (limit, bytes) = (self.reference_limit(), &self.regions.bytes);
        let cards = std::mem::take(&mut marking.cards_scanned);
        let has_many_cards = CARD_LOAD * cards > self.policy.goal.budget() / 2;
        let (attempt, mut work) = (&mut self.cycle.attempt, marker::Work::default());
        if attempt.passes == 0 || (has_many_cards && attempt.passes < MAX_PASSES) {
            self.cycle.is_outrun |= attempt.passes > 1 && cards > attempt.cards / 2;
            attempt.cards = cards;
            attempt.passes += 1;
            work.areas.push(self.regions.extent());
        } else if !std::mem::replace(&mut attempt.has_revisited_references, true) {
            work.doubtful = std::mem::take(&mut marking.discovered);
        } else if marking.discovered.len() > limit {
            work.spared = marking.discovered.split_off(limit);
            self.cycle.has_spared = true;
        } else if self.policy.goal.young_load(bytes.eden) > self.policy.goal.budget() / 2 && !attempt.has_emptied_eden {
            (attempt.has_emptied_eden, attempt.passes) = (true, MAX_PASSES);
            marking.backlog.push(marker::Work { areas: vec![self.regions.extent()], ..work });
            return Next::Collect(Cause::Cycle);
        } else {
            return Next::Collect(Cause::Remark);
        }
        marking.backlog.push(work);
        Next::Poll
    }

    /// The least time between two regions of eden, if the cycle would otherwise not end before the heap is full.
    pub(super) fn pacing_interval(&self) -> Option<Duration> {
        let Self { policy, cycle, .. } = self;
        if cycle.step == Step::Marking && cycle.is_outrun {
            return Some(policy.goal.longest_delay());
        }
        let room = policy.old_limit.saturating_sub(self.regions.bytes.old);
        if cycle.step == Step::Idle || room > policy.old_limit.saturating_sub(cycle.old_at_start) / 2 {
            return None;
        }
        let elapsed = self.young_collections.last.end.saturating_sub(cycle.report.start);
        let remaining = cycle.expected.saturating_sub(elapsed).max(elapsed / 2);
        let regions_left = room as f64 / policy.goal.promotion.max(0.01) / REGION as f64;
        Some(remaining.div_f64(regions_left.max(1.0)).min(policy.goal.longest_delay()))
    }
}
