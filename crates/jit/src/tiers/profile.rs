//! What instrumented code has counted, and where speculation has failed.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, MutexGuard};

use compiler::vm::{ClassId, Counters, LikelyTarget};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vm::meta::List;
use vm::{Class, Link, Method};

use crate::{Call, Identified, Linked, Oracle, select, settings};

/// What did not happen in fewer runs than this may well happen yet.
const CONVINCING_RUNS: u32 = 40;
/// A call gets more than one chance, since it may fail for being unresolved and then for each new receiver.
const MAX_FAILURES: u8 = 3;
/// The least share of the calls for which a guard pays, if it cannot cover them all.
const WORTH_A_GUARD: f32 = 0.3;

type Receivers = SmallVec<[(Link<Class>, u32); 2]>;

#[derive(Default)]
pub(super) struct Profile {
    /// By bytecode index. The cells are metadata, where code can reach them.
    cells: FxHashMap<u16, List<AtomicU32>>,
    budget: List<AtomicU32>,
    /// By bytecode index: how often code has deoptimized there.
    failures: FxHashMap<u16, u8>,
}

/// No thread reaches a safepoint or enters the heap while it holds these.
pub(super) fn profiles() -> MutexGuard<'static, FxHashMap<Link<Method>, Profile>> {
    static PROFILES: LazyLock<Mutex<FxHashMap<Link<Method>, Profile>>> = LazyLock::new(Mutex::default);
    PROFILES.lock().unwrap()
}

/// Drops the profiles of unloaded methods, and the rows that count unloaded receivers.
pub(super) fn forget(freed: &vm::unload::Freed) {
    let mut profiles = profiles();
    profiles.retain(|&method, _| !freed.has(method));
    // A branch count that looks like such a class is lost too, which does no harm.
    let rows = profiles.values().flat_map(|profile| profile.cells.values()).flat_map(|cells| cells.as_chunks::<2>().0);
    rows.filter(|row| freed.has_offset(row[0].load(Relaxed))).flatten().for_each(|cell| cell.store(0, Relaxed));
}

impl Profile {
    /// Sets how much more the method's instrumented code runs before it calls the runtime.
    pub(super) fn set_budget(&self, budget: u32) {
        self.budget.iter().for_each(|cell| cell.store(budget, Relaxed));
    }

    pub(super) fn note_failure(&mut self, bci: u16) {
        let failures = self.failures.entry(bci).or_default();
        *failures = failures.saturating_add(1);
    }

    fn counts(&self, bci: u16) -> SmallVec<[u32; 8]> {
        self.cells.get(&bci).into_iter().flat_map(|cells| cells.iter().map(|cell| cell.load(Relaxed))).collect()
    }

    /// The classes that were seen as receivers at `bci` with their counts, and the count of all others.
    pub(super) fn receivers(&self, bci: u16) -> (Receivers, u32) {
        let counts = self.counts(bci);
        let (rows, others) = counts.as_chunks();
        let seen = rows.iter().filter(|row| row[0] != 0).map(|&[class, count]| (ClassId(class).link(), count));
        (seen.collect(), others.first().copied().unwrap_or(0))
    }

    /// The share of each way out of a branch or switch. Only a way that is unlikely ever to be taken gets zero.
    fn shares(&self, bci: u16) -> Option<Vec<f32>> {
        let mut counts = self.counts(bci);
        let total = counts.iter().fold(0, |total: u32, &count| total.saturating_add(count));
        let has_failed = self.failures.contains_key(&bci);
        if settings().deoptimize_a_lot && !has_failed {
            let likeliest = counts.iter().copied().max()?;
            counts.iter_mut().for_each(|count| *count = u32::from(*count != likeliest));
        }
        let is_convincing = (total >= CONVINCING_RUNS || settings().deoptimize_a_lot) && !has_failed;
        let weights = counts.iter().map(|&count| count as f32 + if is_convincing { 0.0 } else { 0.5 });
        let sum: f32 = weights.clone().sum();
        // Rounding must not turn a rare way into one that was never taken.
        let share = |weight: f32| if weight == sum { 1.0 } else { (weight / sum).min(1.0 - f32::EPSILON) };
        (total > 0 && sum > 0.0).then(|| weights.map(share).collect())
    }
}

/// Tells the compiler what the profiles hold.
pub(super) struct Profiled;

impl Oracle for Profiled {
    fn likely_targets(&self, call: Call) -> SmallVec<[LikelyTarget; 2]> {
        let (mut seen, others) = profiles().get(&call.caller).map(|it| it.receivers(call.bci)).unwrap_or_default();
        let runs = seen.iter().fold(others as f32, |runs, row| runs + row.1 as f32);
        // All callers share the profile, and this one may rule some classes out.
        seen.retain(|&mut (class, count)| count > 0 && call.bound.is_none_or(|bound| class.is_subtype_of(bound)));
        let is_complete = others == 0 && runs >= CONVINCING_RUNS as f32;
        let total = seen.iter().fold(others as f32, |total, row| total + row.1 as f32);
        let scale = if is_complete { 1.0 / total } else { (1.0 / (total + 1.0)).min(0.999 / total) };

        let mut targets = SmallVec::<[LikelyTarget; 2]>::new();
        for (class, count) in seen {
            let Some(method) = select(class, call.callee).map(Link::id) else { continue };
            let probability = count as f32 * scale;
            match targets.iter_mut().find(|target| target.method == method) {
                Some(target) => (target.receiver, target.probability) = (None, target.probability + probability),
                None => targets.push(LikelyTarget { method, receiver: Some(class.id()), probability }),
            }
        }
        targets.retain(|target| others == 0 || target.probability >= WORTH_A_GUARD);
        targets.sort_by(|first, second| second.probability.total_cmp(&first.probability));
        targets
    }

    fn branch_probability(&self, method: Link<Method>, bci: u16) -> Option<f32> {
        Some(profiles().get(&method)?.shares(bci)?[0])
    }

    fn switch_probabilities(&self, method: Link<Method>, bci: u16) -> Option<Vec<f32>> {
        profiles().get(&method)?.shares(bci)
    }

    fn only_class_seen(&self, method: Link<Method>, bci: u16) -> Option<Link<Class>> {
        let profiles = profiles();
        let (seen, others) = profiles.get(&method).filter(|it| !it.failures.contains_key(&bci))?.receivers(bci);
        let &[(class, count)] = &seen[..] else { return None };
        (others == 0 && count >= CONVINCING_RUNS).then_some(class)
    }

    fn may_speculate(&self, method: Link<Method>, bci: u16) -> bool {
        profiles().get(&method).and_then(|profile| profile.failures.get(&bci)).is_none_or(|&count| count < MAX_FAILURES)
    }

    fn counters(&self, method: Link<Method>, bci: u16, kind: Counters) -> Option<u32> {
        let mut profiles = profiles();
        let profile = profiles.entry(method).or_default();
        let cells = if kind == Counters::Budget { &mut profile.budget } else { profile.cells.entry(bci).or_default() };
        if cells.is_empty() {
            *cells = method.holder.arena.list((0..kind.cells()).map(|_| AtomicU32::new(0)));
        }
        Some(cells.data_offset())
    }
}
