//! Chooses which values are in which registers at the start of a block.

use super::{Scan, Tenancy};
use crate::liveness::NextUse;
use crate::plan::RegisterFile;
use crate::{Block, Register, RegisterSet, Value};

/// A value that may start a block in a register.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    value: Value,
    is_param: bool,
    /// Where the value, or the parameter's argument, arrives.
    arrives_in: Option<Register>,
    tenancy: Tenancy,
    /// Lower ranks get registers first.
    rank: (u8, NextUse),
}

impl Scan<'_> {
    pub(super) fn enter(&mut self, block: Block) {
        let cx = self.cx;
        let arriving = std::mem::replace(&mut self.registers, RegisterFile::EMPTY);
        if cx.cfg.starts_empty(cx.function, block) {
            return;
        }
        if cx.cfg.predecessors(block).len() == 1 && cx.function.params(block).is_empty() {
            let origin = NextUse::at(cx.function.first_inst(block));
            for &(value, distance) in cx.liveness.live_in(block) {
                if let Some(register) = arriving.find(value) {
                    self.registers.set(register, value);
                    self.tenancies[register.index()].next_use = distance.plus(origin);
                }
            }
            return;
        }
        let mut candidates = std::mem::take(&mut self.buffers.candidates);
        self.list_candidates(block, &arriving, &mut candidates);
        if cx.cfg.is_loop_header(block) {
            self.narrow_for_loop(&mut candidates);
        }
        self.seat(block, &mut candidates);
        self.buffers.candidates = candidates;
    }

    fn list_candidates(&self, block: Block, arriving: &RegisterFile, candidates: &mut Vec<Candidate>) {
        let cx = self.cx;
        let function = cx.function;
        // A trace starts at the target of a branch, so a merge is never its first block.
        let previous = self.trace[self.position as usize - 1];
        let first = function.first_inst(block);
        let is_header = cx.cfg.is_loop_header(block);
        let calls = if is_header {
            self.loop_calls[block.index()]
        } else {
            self.lookahead.demand(first).call_frequency.unwrap_or(0.0)
        };
        // What a likely call is about to evict may as well go now, so that other predecessors need not load it.
        let call_is_likely = calls >= function.frequency(block) / 2.0;
        let outside_loop = NextUse::loop_exit(cx.cfg.loop_depth(block).saturating_sub(1));
        candidates.clear();
        for &(value, distance) in cx.liveness.live_in(block) {
            let source = cx.liveness.across_edge(function, previous, block, value);
            let is_param = cx.liveness.is_param_of(value, block);
            let arrives_in = arriving.find(source);
            let tier = if call_is_likely && distance == NextUse::IN_MEMORY {
                continue;
            } else if !is_header {
                if arrives_in.is_none() && !(is_param && function.is_constant(source)) {
                    continue;
                }
                0
            } else if distance < outside_loop {
                u8::from(function.is_constant(value))
            } else if is_param {
                2
            } else if arrives_in.is_some() && calls <= function.frequency(previous) {
                // The loop has no use for it, but its calls would reload it less often than it is entered.
                3
            } else {
                continue;
            };
            let idle_since = arrives_in.and_then(|register| self.tenancies[register.index()].idle_since);
            let tenancy = Tenancy {
                next_use: distance.plus(NextUse::at(first)),
                idle_since: idle_since.or(is_header.then_some((self.position, value))),
            };
            candidates.push(Candidate { value, is_param, arrives_in, tenancy, rank: (tier, distance) });
        }
        candidates.sort_unstable_by_key(|candidate| (candidate.rank, candidate.value));
    }

    /// Keeps as many of the best candidates as there are registers, less those that the first pass evicted unused.
    fn narrow_for_loop(&self, candidates: &mut Vec<Candidate>) {
        let mut room = self.cx.allocatable;
        candidates.retain(|candidate| {
            let Some(seat) = (room & self.cx.registers_for(candidate.value)).first() else { return false };
            room.remove(seat);
            let names = [Some(candidate.value), candidate.tenancy.idle_since.map(|(_, name)| name)];
            !self.buffers.bans.iter().any(|(value, at)| names.contains(&Some(*value)) && at.contains(&self.position))
        });
    }

    fn seat(&mut self, block: Block, candidates: &mut Vec<Candidate>) {
        let first = self.cx.function.first_inst(block);
        // One move ahead of a loop is better than stepping aside for a division or a shift in every iteration.
        let unfit = if self.cx.cfg.is_loop_header(block) {
            self.lookahead.demand(first).disturbed | (RegisterSet::ALL - self.cx.allocatable)
        } else {
            RegisterSet::EMPTY
        };
        // An argument that lives on keeps its register, and the parameter takes a copy.
        for params in [false, true] {
            candidates.retain(|candidate| {
                let taken = self.registers.occupied() | unfit;
                let seat = candidate.arrives_in.filter(|&seat| candidate.is_param == params && !taken.contains(seat));
                seat.map(|seat| self.occupy(seat, candidate.value, candidate.tenancy)).is_none()
            });
        }
        for candidate in candidates {
            let free = self.cx.registers_for(candidate.value) - self.registers.occupied();
            let wish = candidate.is_param.then(|| self.lookahead.param_wish(self.plan, candidate.value)).flatten();
            let seat = wish.filter(|&wish| (free - unfit).contains(wish));
            if let Some(seat) = seat.or_else(|| self.lookahead.quietest(self.plan, first, free)) {
                self.occupy(seat, candidate.value, candidate.tenancy);
            }
        }
    }
}
