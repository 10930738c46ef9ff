//! Which values are live, and how far away their next use is.
//!
//! Distances count instructions, along the path that reaches a use soonest. An unlikely edge adds to them, and a
//! loop's exit adds more than any path inside the loop can. So the value that is furthest from its use is the one to
//! evict, whether that use is in the current trace or not.

use crate::cfg::Cfg;
use crate::function::Span;
use crate::{Block, Constraint, Function, Inst, Operand, RegisterSet, Role, Value, reset};

/// When a value next needs a register: a count of instructions from some origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct NextUse(u32);

impl NextUse {
    pub(crate) const DEAD: Self = Self(u32::MAX);
    /// The value is live, but a register is of no use to it: a call comes first, or it is only kept alive.
    pub(crate) const IN_MEMORY: Self = Self(u32::MAX - 1);
    const FURTHEST: u32 = 1 << 30;
    /// A constant is made anew rather than held for longer, which also keeps the live sets small.
    const CONSTANT_REACH: Self = Self(256);

    pub(crate) fn at(inst: Inst) -> Self {
        Self(inst.index() as u32)
    }

    /// What leaving a loop for a block at `depth` adds. All distances within a loop at `depth + 1` are shorter.
    pub(crate) fn loop_exit(depth: u32) -> Self {
        Self(1 << (24 - 3 * depth.min(4)))
    }

    #[must_use]
    pub(crate) fn plus(self, distance: Self) -> Self {
        if self >= Self::IN_MEMORY { self } else { Self((self.0 + distance.0).min(Self::FURTHEST)) }
    }

    #[must_use]
    pub(crate) fn since(self, origin: Inst) -> Self {
        if self >= Self::IN_MEMORY { self } else { Self(self.0.saturating_sub(origin.index() as u32)) }
    }

    pub(crate) fn distance(self) -> u32 {
        self.0
    }
}

/// Where a value comes from.
#[derive(Clone, Copy)]
pub(crate) enum Definition {
    /// It is a constant, or unused.
    None,
    Param {
        block: Block,
        index: u32,
    },
    Operand {
        inst: Inst,
        index: u32,
    },
}

#[derive(Default)]
pub(crate) struct Liveness {
    definitions: Vec<Definition>,
    block_of: Vec<Block>,
    live_in: Vec<Span>,
    entries: Vec<(Value, NextUse)>,
    /// By operand: the value's next use after the instruction, counted from the function's first instruction.
    after: Vec<NextUse>,
    stale: Vec<bool>,
    walk: Walk,
}

/// The live values at one point of a backward walk through a block.
#[derive(Default)]
struct Walk {
    next: Vec<NextUse>,
    /// Holds each value whose `next` is not dead, and maybe others.
    touched: Vec<Value>,
    /// The nearest call below.
    call: Option<Inst>,
}

impl Walk {
    fn next_use(&self, function: &Function, value: Value) -> NextUse {
        let next = self.next[value.index()];
        if next == NextUse::DEAD || self.call.is_none_or(|call| next <= NextUse::at(call)) {
            next
        } else if function.is_constant(value) {
            NextUse::DEAD
        } else {
            NextUse::IN_MEMORY
        }
    }

    fn add_use(&mut self, function: &Function, value: Value, at: NextUse) {
        if at == NextUse::IN_MEMORY && function.is_constant(value) {
            return;
        }
        let next = &mut self.next[value.index()];
        if *next == NextUse::DEAD {
            self.touched.push(value);
        }
        *next = at.min(*next);
    }
}

impl Liveness {
    pub(crate) fn compute(&mut self, function: &Function, cfg: &Cfg, allocatable: RegisterSet) {
        self.find_definitions(function, cfg);
        reset(&mut self.live_in, function.block_count(), Span::default());
        reset(&mut self.after, function.operand_count(), NextUse::DEAD);
        reset(&mut self.stale, function.block_count(), true);
        reset(&mut self.walk.next, function.value_count(), NextUse::DEAD);
        self.entries.clear();
        let mut remaining = cfg.postorder().len();
        while remaining > 0 {
            for &block in cfg.postorder() {
                if !std::mem::take(&mut self.stale[block.index()]) {
                    continue;
                }
                remaining -= 1;
                self.join_successors(function, cfg, block);
                self.walk_block(function, block, allocatable);
                if self.record_live_in(function, block) {
                    for predecessor in cfg.predecessors(block) {
                        remaining += usize::from(!std::mem::replace(&mut self.stale[predecessor.index()], true));
                    }
                }
            }
        }
    }

    /// The values live at the start of a block, its parameters included, with the distance to their next use.
    pub(crate) fn live_in(&self, block: Block) -> &[(Value, NextUse)] {
        &self.entries[self.live_in[block.index()].range()]
    }

    /// For each of the instruction's operands, the next use of its value after the instruction.
    pub(crate) fn after(&self, function: &Function, inst: Inst) -> &[NextUse] {
        &self.after[function.operand_range(inst)]
    }

    pub(crate) fn definition(&self, value: Value) -> Definition {
        self.definitions[value.index()]
    }

    pub(crate) fn block_of(&self, inst: Inst) -> Block {
        self.block_of[inst.index()]
    }

    pub(crate) fn is_param_of(&self, value: Value, owner: Block) -> bool {
        matches!(self.definition(value), Definition::Param { block, .. } if block == owner)
    }

    /// The value at the end of `from` that `value` is at the start of `to`.
    pub(crate) fn across_edge(&self, function: &Function, from: Block, to: Block, value: Value) -> Value {
        match self.definition(value) {
            Definition::Param { block, index } if block == to => function.arguments(from)[index as usize],
            _ => value,
        }
    }

    fn find_definitions(&mut self, function: &Function, cfg: &Cfg) {
        reset(&mut self.definitions, function.value_count(), Definition::None);
        reset(&mut self.block_of, function.inst_count(), Block::ENTRY);
        for &block in cfg.postorder() {
            for (index, param) in (0..).zip(function.params(block)) {
                self.definitions[param.index()] = Definition::Param { block, index };
            }
            for inst in function.insts(block) {
                self.block_of[inst.index()] = block;
                for (index, operand) in (0..).zip(function.operands(inst)).filter(|(_, operand)| operand.is_def()) {
                    self.definitions[operand.value.index()] = Definition::Operand { inst, index };
                }
            }
        }
    }

    fn join_successors(&mut self, function: &Function, cfg: &Cfg, block: Block) {
        self.walk.call = None;
        let end = NextUse::at(function.last_inst(block)).plus(NextUse(1));
        for &successor in function.successors(block) {
            let lands = function.landing(block) == Some(successor);
            let origin = end.plus(edge_length(function, cfg, block, successor));
            for entry in self.live_in[successor.index()].range() {
                let (value, distance) = self.entries[entry];
                let value = self.across_edge(function, block, successor, value);
                self.walk.add_use(function, value, if lands { NextUse::IN_MEMORY } else { distance.plus(origin) });
            }
        }
    }

    fn walk_block(&mut self, function: &Function, block: Block, allocatable: RegisterSet) {
        let walk = &mut self.walk;
        for inst in function.insts(block).rev() {
            let operands = function.operands(inst);
            let after = &mut self.after[function.operand_range(inst)];
            for (operand, after) in operands.iter().zip(&mut *after).filter(|(operand, _)| operand.is_def()) {
                *after = walk.next_use(function, operand.value);
                walk.next[operand.value.index()] = NextUse::DEAD;
            }
            if function.effects(inst).is_call(allocatable) {
                walk.call = Some(inst);
            }
            for (operand, after) in operands.iter().zip(after).filter(|(operand, _)| operand.is_use()) {
                *after = walk.next_use(function, operand.value);
            }
            for &operand in operands.iter().filter(|operand| operand.is_use()) {
                let at = if is_passive(function, operand) { NextUse::IN_MEMORY } else { NextUse::at(inst) };
                walk.add_use(function, operand.value, at);
            }
        }
    }

    /// Ends the walk. Returns whether the block's live values changed.
    fn record_live_in(&mut self, function: &Function, block: Block) -> bool {
        let first = function.first_inst(block);
        let start = self.entries.len();
        while let Some(value) = self.walk.touched.pop() {
            let distance = self.walk.next_use(function, value).since(first);
            self.walk.next[value.index()] = NextUse::DEAD;
            if distance <= if function.is_constant(value) { NextUse::CONSTANT_REACH } else { NextUse::IN_MEMORY } {
                self.entries.push((value, distance));
            }
        }
        // Sets only grow and distances only shrink, so equal sizes and sums mean equal contents.
        let digest = |entries: &[(Value, NextUse)]| {
            (entries.len(), entries.iter().map(|(_, distance)| u64::from(distance.0)).sum::<u64>())
        };
        let span = &mut self.live_in[block.index()];
        let changed = digest(&self.entries[span.range()]) != digest(&self.entries[start..]);
        if span.range().len() == self.entries.len() - start {
            self.entries.copy_within(start.., span.start as usize);
            self.entries.truncate(start);
        } else {
            *span = Span { start: start as u32, end: self.entries.len() as u32 };
        }
        changed
    }
}

/// Whether a use takes its value wherever that happens to be once the instruction's other operands are placed.
pub(crate) fn is_passive(function: &Function, operand: Operand) -> bool {
    match operand.constraint {
        Constraint::KeepAlive => true,
        Constraint::Any => operand.role == Role::LateUse && !function.is_constant(operand.value),
        _ => false,
    }
}

fn edge_length(function: &Function, cfg: &Cfg, from: Block, to: Block) -> NextUse {
    /// An edge taken less often than once in this many times counts as leaving every loop.
    const RARE: f32 = 64.0;
    /// About how many instructions run between two chances to take an edge.
    const ROUND: f32 = 16.0;
    let odds = function.frequency(from) / function.frequency(to).max(f32::MIN_POSITIVE);
    if cfg.loop_depth(to) < cfg.loop_depth(from) {
        NextUse::loop_exit(cfg.loop_depth(to))
    } else if odds > RARE {
        NextUse::loop_exit(0)
    } else {
        NextUse(((odds - 2.0).max(0.0) * ROUND) as u32)
    }
}
