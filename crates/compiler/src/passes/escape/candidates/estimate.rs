//! Estimates where a candidate would be materialized, in time proportional to the merges at which it is live.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Candidate, Candidates, Use, UseKind, Verdict};
use crate::ir::{Access, Block, Value};
use crate::passes::escape::materialize::{Cost, MAX_PLACES, Place};
use crate::passes::escape::objects::class_of;

impl Candidates<'_> {
    /// Whether the candidate is worth virtualizing. With `hands_over`, it must also be virtual at each jump to a chosen
    /// parameter and dead afterwards. Without, it escapes there.
    pub(super) fn pays(&self, candidate: &Candidate, is_mixed: bool, hands_over: bool) -> bool {
        let (graph, cfg, liveness) = (self.graph, self.liveness.cfg, self.liveness);
        // The first on each path.
        let mut escapes = SmallVec::<[Use; 4]>::new();
        for it in candidate.uses.iter().filter(|it| self.escapes(candidate, it.kind, is_mixed, hands_over)) {
            if escapes.len() <= MAX_PLACES && !escapes.iter().any(|earlier| cfg.dominates(earlier.block, it.block)) {
                escapes.push(*it);
            }
        }
        if escapes.is_empty() && !hands_over {
            return true;
        }
        if escapes.len() > MAX_PLACES || escapes.iter().any(|it| self.is_usual(candidate, it.block)) {
            return false;
        }

        // The merges that it may reach as a real object. Then it is materialized on the other edges too.
        let (merges, mut real_at) = (liveness.merges(candidate.value), FxHashSet::default());
        let is_real_after = |real_at: &FxHashSet<Block>, block: Block| {
            real_at.contains(&liveness.region(block)) || escapes.iter().any(|it| cfg.dominates(it.block, block))
        };
        let mut known = usize::MAX;
        while std::mem::replace(&mut known, real_at.len()) != real_at.len() {
            for &merge in merges {
                if cfg.predecessors(merge).iter().any(|&from| is_real_after(&real_at, from)) {
                    real_at.insert(merge);
                }
            }
        }
        let mut cost = Cost::default();
        for escape in escapes.iter().filter(|it| !real_at.contains(&liveness.region(it.block))) {
            cost.add(escape.place, graph[escape.block].frequency);
        }
        let edges = merges.iter().filter(|&merge| real_at.contains(merge)).flat_map(|&merge| cfg.predecessors(merge));
        for &from in edges.filter(|&&from| !is_real_after(&real_at, from)) {
            cost.add(Place::MaybeInTry, graph[from].frequency);
        }

        let mut previous = None;
        let is_handed_over = |(from, _): (Block, Value)| {
            previous.replace(from) != Some(from)
                && !is_real_after(&real_at, from)
                && !merges.contains(&graph[from].exit.successors()[0])
        };
        cost.is_allowed(candidate.required)
            && cost.is_gain(graph, candidate.home)
            && (!hands_over || self.merging_jumps(candidate).all(is_handed_over))
    }

    /// Whether an escape in this block is enough to rule out a gain. That decides most cases, and needs no liveness.
    fn is_usual(&self, candidate: &Candidate, block: Block) -> bool {
        let (cfg, mut cost) = (self.liveness.cfg, Cost::default());
        cost.add(Place::MaybeInTry, self.graph[block].frequency);
        !cost.is_gain(self.graph, candidate.home) && cfg.loops_of(block).next() == cfg.loops_of(candidate.home).next()
    }

    fn escapes(&self, candidate: &Candidate, kind: UseKind, is_mixed: bool, hands_over: bool) -> bool {
        match kind {
            UseKind::Read(access) => is_mixed && !self.is_final(class_of(candidate.shape), access),
            UseKind::Write(_) | UseKind::Identity => is_mixed,
            UseKind::Stored(holder, field) => !self.hides(holder, field),
            UseKind::Passed(param) => !hands_over || self.get(param).is_none_or(|it| it.verdict == Verdict::Real),
            UseKind::Escape => true,
        }
    }

    /// Whether what is stored in a field gets no other name. Where it does, it waits for the round after its holder.
    fn hides(&self, holder: Value, field: Access) -> bool {
        let reveals = |it: &Use| match it.kind {
            UseKind::Read(read) => read.overlaps(field),
            kind => matches!(kind, UseKind::Passed(_)),
        };
        let holder = self.get(holder).filter(|it| it.value == it.allocation && it.verdict != Verdict::Real);
        holder.is_some_and(|holder| !holder.uses.iter().any(reveals))
    }
}
