//! What instrumented code has counted, and where speculation has failed.

use std::sync::MutexGuard;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use abi::profile::{CLASS_ROWS, claim};
use classfile::{Bci, Instruction, bytecode};
use compiler::vm::{ClassId, Counters, LikelyTarget, MethodId};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use vm::meta::List;
use vm::{Class, HoldsLinks, Link, Method};

use crate::view::is_callable;
use crate::{Call, Identified, Linked, Oracle, select};

/// What did not happen in fewer runs than this may well happen yet.
const CONVINCING_RUNS: u32 = 40;
/// A call gets more than one chance, since it may fail for being unresolved and then for each new receiver.
const MAX_FAILURES: u8 = 3;
/// A call with more targets than this keeps a real call for the rest.
const MAX_GUARDS: usize = 3;
/// A guard then pays if it takes this share of the calls that come to it.
const WORTH_A_GUARD: f32 = 0.3;

type Receivers = SmallVec<[(Link<Class>, u32); 2]>;

#[derive(Default)]
pub(super) struct Profile {
    /// By bytecode index. The cells are metadata, where code can reach them.
    cells: FxHashMap<u16, List<AtomicU32>>,
    budget: List<AtomicU32>,
    /// By bytecode index: how often code has deoptimized there.
    failures: FxHashMap<u16, u8>,
    /// The bytes of the method's latest optimized code.
    pub(super) optimized_size: Option<u32>,
}

#[derive(Default)]
pub(super) struct Profiles(FxHashMap<Link<Method>, Profile>);

impl std::ops::Deref for Profiles {
    type Target = FxHashMap<Link<Method>, Profile>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl std::ops::DerefMut for Profiles {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// No thread reaches a safepoint or leaves native state while it holds these.
pub(super) fn profiles() -> MutexGuard<'static, Profiles> {
    super::state().profiles.lock().unwrap()
}

impl HoldsLinks for Profiles {
    /// Drops the profiles of unloaded methods, and the rows that count unloaded receivers.
    fn forget(&mut self, freed: &vm::meta::Freed) {
        self.0.forget(freed);
        // A branch count that looks like such a class is lost too, which does no harm.
        let rows = self.values().flat_map(|profile| profile.cells.values()).flat_map(|cells| cells.as_chunks::<2>().0);
        rows.filter(|row| freed.has_offset(row[0].load(Relaxed))).flatten().for_each(|cell| cell.store(0, Relaxed));
    }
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

    pub(super) fn budget(&self) -> Option<u32> {
        Some(self.budget.first()?.load(Relaxed).cast_signed().max(0).cast_unsigned())
    }

    /// The instructions that have cells, in order.
    pub(super) fn counted(&self) -> Vec<u16> {
        let mut places: Vec<_> = self.cells.keys().copied().collect();
        places.sort_unstable();
        places
    }

    fn cells(&mut self, method: Link<Method>, bci: u16, kind: Counters) -> List<AtomicU32> {
        let cells = if kind == Counters::Budget { &mut self.budget } else { self.cells.entry(bci).or_default() };
        if cells.is_empty() {
            *cells = method.holder.arena.list((0..kind.cells()).map(|_| AtomicU32::new(0)));
        }
        *cells
    }

    /// Adds to the counts of a branch or switch, if that is what is at `bci` and it has so many ways out.
    pub(super) fn add_counts(&mut self, method: Link<Method>, bci: u16, counts: &[u32]) {
        let kind = match bytecode::decode(&method.code, Bci(bci)) {
            Ok((switch @ Instruction::Switch(_), _)) => {
                Counters::Switch(FxHashSet::from_iter(switch.targets()).len() as u32)
            }
            _ => Counters::Branch,
        };
        if kind.cells() as usize == counts.len() {
            self.cells(method, bci, kind).iter().zip(counts).for_each(|(cell, &count)| add(cell, count));
        }
    }

    /// A class that is unknown, or that finds no free row, counts among the others.
    pub(super) fn add_receiver(&mut self, method: Link<Method>, bci: u16, class: Option<Link<Class>>, count: u32) {
        let cells = self.cells(method, bci, Counters::Receivers);
        let (rows, others) = cells.as_chunks();
        add(class.and_then(|class| claim(&rows[..CLASS_ROWS], class.offset())).unwrap_or(&others[0]), count);
    }

    /// Says of so many of the other receivers which method they selected.
    pub(super) fn name_selected(&mut self, method: Link<Method>, bci: u16, selected: Link<Method>, count: u32) {
        let cells = self.cells(method, bci, Counters::Receivers);
        let (rows, others) = cells.as_chunks();
        if let Some(cell) = claim(&rows[CLASS_ROWS..], selected.offset()) {
            add(cell, count);
            others[0].store(others[0].load(Relaxed).saturating_sub(count), Relaxed);
        }
    }

    pub(super) fn counts(&self, bci: u16) -> SmallVec<[u32; 8]> {
        self.cells.get(&bci).into_iter().flat_map(|cells| cells.iter().map(|cell| cell.load(Relaxed))).collect()
    }

    /// The classes that were seen as receivers at `bci` with their counts, and the count of all others.
    pub(super) fn receivers(&self, bci: u16) -> (Receivers, u32) {
        let counts = self.counts(bci);
        let (rows, others) = counts.as_chunks();
        let seen = rows.iter().take(CLASS_ROWS).filter(|row| row[0] != 0);
        let others = rows.iter().skip(CLASS_ROWS).map(|row| &row[1]).chain(others).copied();
        (seen.map(|&[class, count]| (ClassId(class).link(), count)).collect(), others.fold(0, u32::saturating_add))
    }

    /// The methods that those other classes selected, with their counts, as far as they found a row.
    pub(super) fn selected_by_others(&self, bci: u16) -> SmallVec<[(Link<Method>, u32); 4]> {
        let counts = self.counts(bci);
        let rows = counts.as_chunks().0.iter().skip(CLASS_ROWS).filter(|row| row[0] != 0);
        rows.map(|&[method, count]| (MethodId(method).link(), count)).collect()
    }

    /// The share of each way out of a branch or switch. Only a way that is unlikely ever to be taken gets zero.
    fn shares(&self, bci: u16, is_contrary: bool) -> Option<Vec<f32>> {
        let mut counts = self.counts(bci);
        let total = counts.iter().fold(0, |total: u32, &count| total.saturating_add(count));
        let has_failed = self.failures.contains_key(&bci);
        if is_contrary && !has_failed {
            let likeliest = counts.iter().copied().max()?;
            counts.iter_mut().for_each(|count| *count = u32::from(*count != likeliest));
        }
        let is_convincing = (total >= CONVINCING_RUNS || is_contrary) && !has_failed;
        let weights = counts.iter().map(|&count| count as f32 + if is_convincing { 0.0 } else { 0.5 });
        let sum: f32 = weights.clone().sum();
        // Rounding must not turn a rare way into one that was never taken.
        let share = |weight: f32| if weight == sum { 1.0 } else { (weight / sum).min(1.0 - f32::EPSILON) };
        (total > 0 && sum > 0.0).then(|| weights.map(share).collect())
    }
}

fn add(cell: &AtomicU32, count: u32) {
    cell.store(cell.load(Relaxed).saturating_add(count), Relaxed);
}

/// Whether a receiver within the call's bound can have the method.
fn may_select(call: Call, method: Link<Method>) -> bool {
    let holder = method.holder;
    call.bound
        .filter(|bound| !bound.is_interface() && !holder.is_interface())
        .is_none_or(|bound| holder.is_subtype_of(bound) || select(bound, call.callee) == Some(method))
}

/// Tells the compiler what the profiles hold.
#[derive(Default)]
pub struct Profiled {
    /// Whether to speculate against them, to test deoptimization.
    pub(super) is_contrary: bool,
}

impl Oracle for Profiled {
    fn likely_targets(&self, call: Call) -> SmallVec<[LikelyTarget; 2]> {
        let Some(((classes, others), methods)) =
            profiles().get(&call.caller).map(|it| (it.receivers(call.bci), it.selected_by_others(call.bci)))
        else {
            return SmallVec::new();
        };
        let runs = classes.iter().fold(others as f32, |runs, row| runs + row.1 as f32);
        let unlisted = methods.iter().fold(others, |rest, row| rest.saturating_sub(row.1));

        // All callers share the profile, and this one may rule some targets out.
        let by_class = classes.into_iter().filter(|&(class, _)| call.bound.is_none_or(|it| class.is_subtype_of(it)));
        let by_class = by_class.filter_map(|(class, count)| Some((select(class, call.callee)?, Some(class), count)));
        let by_method = methods.into_iter().filter(|&(method, _)| is_callable(method) && may_select(call, method));
        let mut targets = SmallVec::<[LikelyTarget; 2]>::new();
        for (method, class, count) in by_class.chain(by_method.map(|(method, count)| (method, None, count))) {
            let (method, probability) = (method.id(), count as f32);
            match targets.iter_mut().find(|target| target.method == method) {
                Some(target) => (target.receiver, target.probability) = (None, target.probability + probability),
                None if count == 0 => {}
                None => targets.push(LikelyTarget { method, receiver: class.map(Link::id), probability }),
            }
        }
        targets.sort_by(|first, second| second.probability.total_cmp(&first.probability));

        let total = targets.iter().fold(unlisted as f32, |total, target| total + target.probability);
        let covers_all = unlisted == 0 && targets.len() <= MAX_GUARDS;
        if !covers_all {
            let mut remaining = total;
            let pays = |target: &&LikelyTarget| {
                remaining -= target.probability;
                target.probability >= WORTH_A_GUARD * (remaining + target.probability)
            };
            targets.truncate(targets.iter().take(MAX_GUARDS).take_while(pays).count());
        }
        let is_complete = covers_all && runs >= CONVINCING_RUNS as f32;
        let scale = if is_complete { 1.0 / total } else { (1.0 / (total + 1.0)).min(0.999 / total) };
        targets.iter_mut().for_each(|target| target.probability *= scale);
        targets
    }

    fn branch_probability(&self, method: Link<Method>, bci: u16) -> Option<f32> {
        Some(profiles().get(&method)?.shares(bci, self.is_contrary)?[0])
    }

    fn switch_probabilities(&self, method: Link<Method>, bci: u16) -> Option<Vec<f32>> {
        profiles().get(&method)?.shares(bci, self.is_contrary)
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

    fn optimized_size(&self, method: Link<Method>) -> Option<u32> {
        profiles().get(&method)?.optimized_size
    }

    fn counters(&self, method: Link<Method>, bci: u16, kind: Counters) -> Option<u32> {
        Some(profiles().entry(method).or_default().cells(method, bci, kind).data_offset())
    }
}
