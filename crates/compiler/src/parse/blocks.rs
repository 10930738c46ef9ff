//! The control flow of one method's bytecode, with the liveness of its locals.

use std::sync::OnceLock;

use classfile::bytecode::{self, BinaryOp, Condition, InvokeKind};
use classfile::{Bci, Instruction, Kind};
use cranelift_entity::{EntityRef, EntitySet, PrimaryMap};
use smallvec::SmallVec;

use super::defined::DefinedLocals;
use crate::Bailout;
use crate::cfg::{Cfg, LoopId};
use crate::ir::{Block, Graph};
use crate::specialization::Directive;
use crate::vm::{Handler, MethodId, MethodInfo, Vm};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The empty first block, which keeps bytecode 0 free to be a loop header.
    Entry,
    /// The instructions up to `end`. All have the same handlers.
    Code { end: Bci },
    /// Tests an exception for one entry of the exception table. `start` is that entry's target.
    Catch { catch_type: u16 },
}

pub(super) struct CodeBlock {
    pub(super) role: Role,
    pub(super) start: Bci,
    /// Ends with `handler`, if there is one.
    successors: SmallVec<[Block; 3]>,
    /// Where an exception goes next, unless it leaves the method.
    pub(super) handler: Option<Block>,
    /// Whether every path from here throws.
    pub(super) is_doomed: bool,
    /// The locals that are live before each instruction, once a state has needed them.
    liveness: OnceLock<LocalSets>,
}

impl CodeBlock {
    fn new(role: Role, start: Bci) -> Self {
        Self { role, start, successors: SmallVec::new(), handler: None, is_doomed: false, liveness: OnceLock::new() }
    }

    pub(super) fn is_code(&self) -> bool {
        matches!(self.role, Role::Code { .. })
    }

    pub(super) fn instructions<'a>(&self, code: &'a [u8]) -> impl Iterator<Item = (Bci, Instruction<'a>)> + use<'a> {
        let (mut next, end) = (self.start, if let Role::Code { end } = self.role { end } else { self.start });
        std::iter::from_fn(move || {
            let (instruction, after) = bytecode::decode(code, next).ok().filter(|_| next < end)?;
            Some((std::mem::replace(&mut next, after), instruction))
        })
    }

    pub(super) fn normal_successors(&self) -> &[Block] {
        &self.successors[..self.successors.len() - usize::from(self.handler.is_some())]
    }
}

/// Sets of locals, one a row.
pub(super) struct LocalSets {
    words: usize,
    bits: SmallVec<[u64; 8]>,
}

impl LocalSets {
    fn new(rows: usize, locals: u16) -> Self {
        let words = usize::from(locals).div_ceil(64);
        Self { words, bits: smallvec::smallvec![0; rows * words] }
    }

    pub(super) fn contains(&self, row: usize, local: usize) -> bool {
        self.bits[row * self.words + local / 64] >> (local % 64) & 1 != 0
    }

    fn set(&mut self, row: usize, local: u16, present: bool) {
        let (word, bit) = (&mut self.bits[row * self.words + usize::from(local) / 64], local % 64);
        *word = *word & !(1 << bit) | u64::from(present) << bit;
    }

    fn word(&mut self, row: usize, word: usize) -> &mut u64 {
        &mut self.bits[row * self.words + word]
    }

    fn get(&self, row: usize, word: usize) -> u64 {
        self.bits[row * self.words + word]
    }
}

pub(super) struct BlockMap {
    pub(super) blocks: PrimaryMap<Block, CodeBlock>,
    pub(super) cfg: Cfg,
    /// By block: the locals that are live at its start.
    pub(super) live: LocalSets,
    /// Those that are live though nothing may read them.
    kept: Option<DefinedLocals>,
    /// By loop: the locals that it assigns.
    assigned: LocalSets,
    /// Where the blocks of code start. They are numbered from 1 in this order.
    starts: SmallVec<[Bci; 8]>,
    pub(super) has_handlers: bool,
    pub(super) has_monitors: bool,
    /// The bytes of code on paths that return.
    pub(super) hot_size: u32,
}

/// Whether an instruction can throw. Monitors are balanced, so `monitorexit` cannot.
pub(super) fn can_throw(instruction: &Instruction) -> bool {
    use Instruction::*;
    match instruction {
        Binary(op, _) => matches!(op, BinaryOp::Div | BinaryOp::Rem),
        Ldc(_) | Ldc2(_) | ArrayLoad(_) | ArrayStore(_) | ArrayLength | Throw | CheckCast(_) | InstanceOf(_) => true,
        GetStatic(_) | PutStatic(_) | GetField(_) | PutField(_) | Invoke(..) | InvokeDynamic { .. } => true,
        New(_) | NewPrimitiveArray(_) | NewReferenceArray(_) | NewMultiArray { .. } | MonitorEnter => true,
        _ => false,
    }
}

fn block_starts(code: &[u8], handlers: &[Handler]) -> Result<SmallVec<[Bci; 8]>, Bailout> {
    let mut starts: SmallVec<[Bci; 8]> =
        handlers.iter().flat_map(|it| [it.start, it.end, it.target]).map(Bci).collect();
    let mut starts_block = true;
    for decoded in bytecode::instructions(code) {
        let (bci, instruction) = decoded.map_err(|_| Bailout::BadBytecode)?;
        if matches!(instruction, Instruction::Jsr(_) | Instruction::Ret { .. }) {
            return Err(Bailout::Subroutine);
        }
        if starts_block {
            starts.push(bci);
        }
        let before = starts.len();
        starts.extend(instruction.targets());
        starts_block = starts.len() > before || !instruction.falls_through();
    }
    starts.sort_unstable();
    starts.dedup();
    starts.retain(|bci| bci.index() < code.len());
    Ok(starts)
}

fn block_at(starts: &[Bci], bci: Bci) -> Block {
    Block::new(starts.partition_point(|&start| start <= bci))
}

/// Returns the first of a chain of blocks that test for the handlers at `bci`. Chains share their tails.
fn catch_chain(
    blocks: &mut PrimaryMap<Block, CodeBlock>,
    starts: &[Bci],
    handlers: &[Handler],
    bci: Bci,
) -> Option<Block> {
    let mut next = None;
    for handler in handlers.iter().rev().filter(|it| (it.start..it.end).contains(&bci.0)) {
        let mut test = CodeBlock::new(Role::Catch { catch_type: handler.catch_type }, Bci(handler.target));
        test.handler = next.filter(|_| handler.catch_type != 0);
        test.successors.push(block_at(starts, test.start));
        test.successors.extend(test.handler);
        let mut tests = (starts.len() + 1..blocks.len()).map(Block::new);
        let equal = tests.find(|&it| blocks[it].role == test.role && blocks[it].successors == test.successors);
        next = Some(equal.unwrap_or_else(|| blocks.push(test)));
    }
    next
}

impl BlockMap {
    /// With `keeps_locals`, each local that holds a value is live.
    pub(super) fn new(
        info: &MethodInfo,
        handlers: &[Handler],
        start: Bci,
        keeps_locals: bool,
    ) -> Result<Self, Bailout> {
        let (code, max_locals) = (info.code, info.max_locals);
        let starts = block_starts(code, handlers)?;
        let kept = keeps_locals.then(|| DefinedLocals::new(info, handlers));
        let mut blocks = PrimaryMap::with_capacity(starts.len() + 1);
        let mut entry = CodeBlock::new(Role::Entry, Bci(0));
        entry.successors.push(block_at(&starts, start));
        blocks.push(entry);
        for (index, &start) in starts.iter().enumerate() {
            let end = starts.get(index + 1).copied().unwrap_or(Bci(code.len() as u16));
            blocks.push(CodeBlock::new(Role::Code { end }, start));
        }
        let [mut read, mut written] = [(); 2].map(|()| LocalSets::new(blocks.len(), max_locals));
        let (mut throws, mut has_monitors) = (false, false);
        let mut block = Graph::ENTRY;
        let mut instructions = bytecode::instructions(code).flatten().peekable();
        while let Some((bci, instruction)) = instructions.next() {
            if starts.get(block.index()) == Some(&bci) {
                (block, throws) = (Block::new(block.index() + 1), false);
                kept.iter().flat_map(|kept| kept.at(bci)).for_each(|(local, _)| read.set(block.index(), local, true));
            }
            match instruction {
                Instruction::Load { local, .. } | Instruction::Increment { local, .. }
                    if !written.contains(block.index(), local.into()) =>
                {
                    read.set(block.index(), local, true);
                }
                _ => throws |= can_throw(&instruction),
            }
            if let Instruction::Store { local, .. } | Instruction::Increment { local, .. } = instruction {
                written.set(block.index(), local, true);
            }
            has_monitors |= instruction == Instruction::MonitorEnter;
            let next = instructions.peek().map(|next| next.0);
            if next.is_none() || next.as_ref() == starts.get(block.index()) {
                let targets = next.filter(|_| instruction.falls_through()).into_iter().chain(instruction.targets());
                let handler = if throws { catch_chain(&mut blocks, &starts, handlers, bci) } else { None };
                let data = &mut blocks[block];
                data.successors = targets.map(|target| block_at(&starts, target)).chain(handler).collect();
                (data.handler, data.is_doomed) = (handler, instruction == Instruction::Throw);
            }
        }
        let cfg = Cfg::from_successors(blocks.len(), |block| &blocks[block].successors);
        let (live, assigned) = (LocalSets::new(blocks.len(), max_locals), LocalSets::new(cfg.loops.len(), max_locals));
        let mut map = Self {
            blocks,
            cfg,
            live,
            kept,
            assigned,
            starts,
            has_handlers: !handlers.is_empty(),
            has_monitors,
            hot_size: 0,
        };
        map.solve_liveness(&read, &written);
        map.find_hot_code();
        Ok(map)
    }

    /// Takes the edges that specialized code never follows out of the loops. A loop that only repeats after a
    /// deoptimization is then none, and its variables stay constant. Liveness remains the interpreter's.
    pub(super) fn prune(&mut self, code: &[u8], directive_at: impl Fn(u16) -> Option<Directive>) {
        if self.cfg.loops.is_empty() {
            return;
        }
        let taken = |data: &CodeBlock| {
            let (mut successors, mut known) = (data.successors.clone(), None);
            for (_, instruction) in data.instructions(code) {
                match (instruction, known.take()) {
                    (Instruction::Invoke(InvokeKind::Static, index), _) => match directive_at(index) {
                        Some(Directive::Deoptimize(_)) => return data.handler.into_iter().collect(),
                        Some(Directive::Constant(constant)) => known = constant.as_integer(),
                        _ => {}
                    },
                    // The successors start with the next instruction, and then the target.
                    (Instruction::If(test @ (Condition::Equal | Condition::NotEqual), _), Some(value)) => {
                        successors.remove(usize::from((value == 0) != (test == Condition::Equal)));
                    }
                    _ => {}
                }
            }
            successors
        };
        let successors: PrimaryMap<Block, SmallVec<[Block; 3]>> = self.blocks.values().map(taken).collect();
        self.cfg = Cfg::from_successors(successors.len(), |block| &successors[block]);
        self.assigned =
            LocalSets { words: self.live.words, bits: smallvec::smallvec![0; self.cfg.loops.len() * self.live.words] };
        for &block in &self.cfg.order {
            for (_, instruction) in self.blocks[block].instructions(code) {
                if let Instruction::Store { local, .. } | Instruction::Increment { local, .. } = instruction {
                    self.cfg.loops_of(block).for_each(|id| self.assigned.set(id.index(), local, true));
                }
            }
        }
    }

    pub(super) fn block_at(&self, bci: Bci) -> Block {
        block_at(&self.starts, bci)
    }

    pub(super) fn is_assigned_in(&self, id: LoopId, local: usize) -> bool {
        self.assigned.contains(id.index(), local)
    }

    /// The kind of a local that is live at the start of a block, which the next instruction to read it tells.
    pub(super) fn kind_of_local(&self, block: Block, local: u16, code: &[u8]) -> Option<Kind> {
        if let Some(kept) = &self.kept {
            return kept.at(self.blocks[block].start).find(|&(it, _)| it == local).map(|(_, kind)| kind);
        }
        let (mut work, mut seen) = (vec![block], EntitySet::new());
        while let Some(block) = work.pop() {
            let data = &self.blocks[block];
            if !self.live.contains(block.index(), local.into()) || !seen.insert(block) {
                continue;
            }
            let first = data.instructions(code).find_map(|(_, instruction)| match instruction {
                Instruction::Load { kind, local: it } if it == local => Some(Some(kind)),
                Instruction::Increment { local: it, .. } if it == local => Some(Some(Kind::Int)),
                Instruction::Store { local: it, .. } if it == local => Some(None),
                _ => None,
            });
            match first {
                Some(Some(kind)) => return Some(kind),
                Some(None) => work.extend(data.handler),
                None => work.extend(&data.successors),
            }
        }
        None
    }

    fn solve_liveness(&mut self, read: &LocalSets, written: &LocalSets) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in self.cfg.order.iter().rev() {
                let (data, row) = (&self.blocks[block], block.index());
                for word in 0..self.live.words {
                    let mut live = data.successors.iter().fold(0, |live, it| live | self.live.get(it.index(), word));
                    if data.is_code() {
                        live = live & !written.get(row, word) | read.get(row, word);
                        // The block may throw before it assigns anything.
                        live |= data.handler.map_or(0, |handler| self.live.get(handler.index(), word));
                        for id in self.cfg.loops_of(block) {
                            *self.assigned.word(id.index(), word) |= written.get(row, word);
                        }
                    }
                    changed |= std::mem::replace(self.live.word(row, word), live) != live;
                }
            }
            changed &= !self.cfg.loops.is_empty() || self.cfg.is_irreducible;
        }
    }

    /// As `hot_size`, without the code behind branches that a profile has never seen taken.
    pub(super) fn reached_size(&self, vm: &dyn Vm, method: MethodId, code: &[u8]) -> u32 {
        let mut is_reached: SmallVec<[bool; 32]> = smallvec::smallvec![false; self.blocks.len()];
        is_reached[Graph::ENTRY.index()] = true;
        let mut size = 0;
        for &block in &self.cfg.order {
            let data = &self.blocks[block];
            if !is_reached[block.index()] || data.is_doomed {
                continue;
            }
            let mut successors = SmallVec::<[Block; 3]>::from_slice(data.normal_successors());
            match data.instructions(code).last().filter(|_| successors.len() > 1) {
                Some((bci, Instruction::Switch(switch))) => {
                    // A profile has the default first, and then each other target as it first appears.
                    let mut seen = EntitySet::new();
                    let targets = std::iter::once(switch.default).chain(switch.cases().map(|case| case.1));
                    let targets = targets.map(|target| self.block_at(target)).filter(|&target| seen.insert(target));
                    if let Some(shares) = vm.switch_probabilities(method, bci.0) {
                        successors = targets.zip(shares).filter(|way| way.1 > 0.0).map(|way| way.0).collect();
                    }
                }
                Some((bci, _)) => match vm.branch_probability(method, bci.0) {
                    Some(0.0) => successors.truncate(1),
                    Some(1.0) => _ = successors.remove(0),
                    _ => {}
                },
                None => {}
            }
            successors.iter().for_each(|it| is_reached[it.index()] = true);
            if let Role::Code { end } = data.role {
                size += u32::from(end.0 - data.start.0);
            }
        }
        size
    }

    fn find_hot_code(&mut self) {
        for &block in self.cfg.order.iter().rev() {
            let successors = self.blocks[block].normal_successors();
            if !successors.is_empty() {
                self.blocks[block].is_doomed = successors.iter().all(|&it| self.blocks[it].is_doomed);
            }
        }
        let mut is_hot: SmallVec<[bool; 32]> = smallvec::smallvec![false; self.blocks.len()];
        is_hot[Graph::ENTRY.index()] = true;
        for &block in &self.cfg.order {
            let data = &self.blocks[block];
            if is_hot[block.index()] && !data.is_doomed {
                data.normal_successors().iter().for_each(|it| is_hot[it.index()] = true);
                if let Role::Code { end } = data.role {
                    self.hot_size += u32::from(end.0 - data.start.0);
                }
            }
        }
    }

    /// The sets, and the row in them, of the locals that are live before an instruction.
    pub(super) fn liveness_at(&self, block: Block, bci: Bci, code: &[u8]) -> (&LocalSets, usize) {
        let data = &self.blocks[block];
        match bci.index() - data.start.index() {
            0 => (&self.live, block.index()),
            distance => (data.liveness.get_or_init(|| self.liveness_within(block, code)), distance),
        }
    }

    /// The locals that are live before each instruction of a block of code, by its distance from the block's start.
    fn liveness_within(&self, block: Block, code: &[u8]) -> LocalSets {
        let (data, words) = (&self.blocks[block], self.live.words);
        let end = if let Role::Code { end } = data.role { end } else { data.start };
        let mut later = end.index() - data.start.index();
        let mut sets = LocalSets { words, bits: smallvec::smallvec![0; (later + 1) * words] };
        for word in 0..words {
            *sets.word(later, word) = data.successors.iter().fold(0, |live, it| live | self.live.get(it.index(), word));
        }
        for (bci, instruction) in data.instructions(code).collect::<Vec<_>>().into_iter().rev() {
            let row = bci.index() - data.start.index();
            sets.bits.copy_within(later * words..(later + 1) * words, row * words);
            match instruction {
                Instruction::Store { local, .. } => sets.set(row, local, false),
                Instruction::Load { local, .. } | Instruction::Increment { local, .. } => sets.set(row, local, true),
                _ => {}
            }
            for word in 0..words {
                *sets.word(row, word) |= data.handler.map_or(0, |handler| self.live.get(handler.index(), word));
            }
            self.kept.iter().flat_map(|kept| kept.at(bci)).for_each(|(local, _)| sets.set(row, local, true));
            later = row;
        }
        sets
    }
}
