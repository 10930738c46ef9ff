//! Unrolls the loops of a method while it is parsed, so that each copy of a body folds with its own constants.
//!
//! An edge to the header of a loop that is being exploded does not close the loop. It waits, and the blocks from the
//! header on are then parsed once more for it.

use std::collections::VecDeque;

use classfile::Bci;
use classfile::opcode::{IRETURN, LRETURN};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::{Parser, Target};
use crate::Bailout;
use crate::builder::Label;
use crate::cfg::LoopId;
use crate::ir::{Block, Constant, Exit, Value, Values};
use crate::specialization::Explosion;

const MAX_COPIES: usize = 20_000;

pub(super) struct Exploder {
    kind: Explosion,
    /// The loops that are being exploded, outermost first.
    levels: Vec<Level>,
}

struct Level {
    id: LoopId,
    /// The edges that wait in the code around the loop.
    outer: Vec<Target>,
    /// The edges to the header, for each copy that is still to be parsed.
    waiting: VecDeque<Label>,
    /// Edges that were kept apart from others to their block, and from which the current copy still has to go on.
    parted: Vec<(Block, Label)>,
    merging: Option<Merging>,
}

/// The copies of a loop that edges with the same constants share.
struct Merging {
    /// The block that enters the loop.
    dominator: Block,
    /// The first block of each copy, and how many copies were made before it.
    copies: FxHashMap<Vec<Option<Constant>>, (Block, usize)>,
    parsed: usize,
}

impl Exploder {
    pub(super) fn new(kind: Explosion) -> Self {
        Self { kind, levels: Vec::new() }
    }
}

impl Parser<'_, '_> {
    fn exploder(&mut self) -> &mut Exploder {
        self.exploder.as_mut().expect("the method's loops are exploded")
    }

    fn level(&mut self) -> &mut Level {
        self.exploder().levels.last_mut().expect("a loop is being exploded")
    }

    /// Parses all copies of a loop whose header is due.
    pub(super) fn explode(&mut self, id: LoopId) -> Result<(), Bailout> {
        let (header, resumption) = (self.map.cfg.loops[id].header, self.cursor);
        let entry = std::mem::take(&mut self.targets[header.index()].pending);
        let inner = self.targets.iter().map(|_| Target::default()).collect();
        let outer = std::mem::replace(&mut self.targets, inner);
        let merges = self.exploder().kind == Explosion::Merge;
        let values = self.b.bind(entry).unwrap_or_default();
        let dominator = self.b.current().filter(|_| merges);
        let merging = dominator.map(|dominator| Merging { dominator, copies: FxHashMap::default(), parsed: 0 });
        self.exploder().levels.push(Level { id, outer, waiting: VecDeque::new(), parted: Vec::new(), merging });
        self.goto_exploded(header, &values);

        let mut copies = 0;
        while let Some(edges) = self.level().waiting.pop_front() {
            copies += 1;
            if copies > MAX_COPIES {
                return self.bail_out(Bailout::EndlessExplosion);
            }
            self.level().merging.iter_mut().for_each(|merging| merging.parsed = copies);
            self.targets[header.index()].pending = edges;
            self.cursor = resumption;
            self.parse_block(header)?;
            self.parse_due_blocks()?;
            while let Some((block, edges)) = self.level().parted.pop() {
                self.targets[block.index()] = Target { pending: edges, is_due: true, ..Target::default() };
                (self.due, self.cursor) = (self.due + 1, self.map.cfg.position(block));
                self.parse_due_blocks()?;
            }
        }
        self.targets = self.exploder().levels.pop().expect("the level of this loop").outer;
        self.cursor = resumption;
        Ok(())
    }

    /// Before a merge in the body of a loop that is copied by its constants: keeps the edges apart that have set those
    /// differently, such as the two outcomes of a guest's branch.
    pub(super) fn part_edges(&mut self, block: Block) {
        let Some(Exploder { kind: Explosion::Merge, levels }) = &self.exploder else { return };
        if levels.is_empty() {
            return;
        }
        let headers = || levels.iter().map(|level| self.map.cfg.loops[level.id].header);
        let is_key = |local: usize| headers().any(|header| self.map.live.contains(header.index(), local));
        let keys: Vec<_> = self.live_locals(block).enumerate().filter(|it| is_key(it.1)).map(|it| it.0).collect();
        let edges = std::mem::take(&mut self.targets[block.index()].pending);
        let mut groups = self.group_by_constants(edges, &keys);
        self.targets[block.index()].pending = groups.next().unwrap_or_default();
        self.level().parted.extend(groups.map(|edges| (block, edges)));
    }

    /// Parses a block that only returns what its edges bring, as after `a ? b : c`, once for each constant. Returns
    /// whether this is one.
    pub(super) fn parse_parted_return(&mut self, block: Block) -> Result<bool, Bailout> {
        let first = self.info.code.get(self.map.blocks[block].start.index());
        if !(self.parts_returns && self.map.blocks[block].is_code() && matches!(first, Some(&(IRETURN | LRETURN)))) {
            return Ok(false);
        }
        let edges = std::mem::take(&mut self.targets[block.index()].pending);
        for edges in self.group_by_constants(edges, &[self.live_locals(block).count()]) {
            self.targets[block.index()].pending = edges;
            self.parse_block(block)?;
        }
        Ok(true)
    }

    /// Groups the edges whose values at these indexes are the same constants.
    fn group_by_constants(&self, edges: Label, keys: &[usize]) -> impl Iterator<Item = Label> + use<> {
        let mut groups: Vec<(Vec<Option<Constant>>, Label)> = Vec::new();
        for (from, values) in edges.into_edges() {
            let key: Vec<_> = keys.iter().map(|&index| self.b.graph.as_constant(values[index])).collect();
            let index = groups.iter().position(|group| group.0 == key).unwrap_or(groups.len());
            groups.resize_with(groups.len().max(index + 1), || (key.clone(), Label::default()));
            groups[index].1.push(from, values);
        }
        groups.into_iter().map(|group| group.1)
    }

    /// Whether the current instruction is in a loop that is copied by its constants, or in a part of one.
    pub(super) fn is_in_merged_loop(&self) -> bool {
        self.parts_returns
            || self.exploder.as_ref().is_some_and(|it| it.kind == Explosion::Merge && !it.levels.is_empty())
    }

    /// Leaves the returns of one constant, and hands those of the others to the caller.
    pub(super) fn part_returns(&mut self) {
        if self.parts_returns && !self.info.descriptor.ends_with(b")V") {
            let returns = std::mem::take(&mut self.returns);
            let mut groups = self.group_by_constants(returns, &[0]);
            self.returns = groups.next().unwrap_or_default();
            self.unit.parted_returns.extend(groups);
        }
    }

    /// After a call: parses the rest of the block, from `next` on, for each group of returns that was kept apart.
    pub(super) fn follow_parted_returns(&mut self, next: Bci) -> Result<(), Bailout> {
        for returns in std::mem::take(&mut self.unit.parted_returns) {
            let open = self.b.suspend();
            let frame = (self.locals.clone(), self.stack.clone(), self.locks.clone());
            self.stack.pop();
            self.stack.extend(self.b.bind(returns).unwrap_or_default());
            self.bci = next;
            self.parse_current()?;
            (self.locals, self.stack, self.locks) = frame;
            self.b.resume(open);
        }
        Ok(())
    }

    /// Takes an edge that leaves the current copy. Returns whether this is one.
    pub(super) fn goto_exploded(&mut self, block: Block, values: &[Value]) -> bool {
        let Some(Exploder { kind, levels }) = &mut self.exploder else { return false };
        let cfg = &self.map.cfg;
        if let Some(index) = levels.iter().position(|level| cfg.loops[level.id].header == block) {
            let Level { waiting, merging, .. } = &mut levels[index];
            if merging.is_some() {
                self.goto_merged(index, block, values);
                return true;
            }
            if waiting.is_empty() || matches!(kind, Explosion::Explode { .. }) {
                waiting.push_back(Label::default());
            }
            self.b.goto(waiting.back_mut().expect("the next copy"), values);
            return true;
        }
        let merges_exits =
            matches!(kind, Explosion::Unroll { until_return: false } | Explosion::Explode { until_return: false });
        let Some(left) = levels.iter_mut().find(|level| merges_exits && !cfg.is_in_loop(block, level.id)) else {
            return false;
        };
        let target = &mut left.outer[block.index()];
        self.due += usize::from(!std::mem::replace(&mut target.is_due, true));
        self.b.goto(&mut target.pending, values);
        true
    }

    /// Jumps to the copy for these constants. The other values that the loop assigns are its parameters.
    fn goto_merged(&mut self, level: usize, header: Block, values: &[Value]) {
        let key: Vec<_> = values.iter().map(|&value| self.b.graph.as_constant(value)).collect();
        let varies: Vec<_> =
            key.iter().zip(self.varying(header)).map(|(key, varies)| varies && key.is_none()).collect();
        let args: Values = values.iter().zip(&varies).filter(|it| *it.1).map(|it| *it.0).collect();
        let Some(Level { waiting, merging: Some(merging), .. }) =
            self.exploder.as_mut().map(|it| &mut it.levels[level])
        else {
            unreachable!("the level merges")
        };
        let number = merging.copies.len();
        let (copy, number) = *merging.copies.entry(key).or_insert_with(|| {
            let copy = self.b.add_open_block(merging.dominator, &args);
            let mut params = self.b.graph[copy].params.iter().copied();
            let value = |(&value, &varies)| if varies { params.next().unwrap_or(value) } else { value };
            let mut edge = Label::default();
            edge.push(copy, values.iter().zip(&varies).map(value).collect());
            waiting.push_back(edge);
            (copy, number)
        });
        // Copies are parsed in the order of their numbers, so every cycle has an edge to one that has been parsed.
        if number < merging.parsed {
            self.poll_before(header);
        }
        self.b.end(Exit::Jump(copy, args));
    }

    /// Polls with the state at the start of a block that is about to be entered.
    fn poll_before(&mut self, block: Block) {
        let here = (self.block, self.bci, self.b.state, self.b.catching);
        (self.block, self.bci) = (block, self.map.blocks[block].start);
        self.poll();
        (self.block, self.bci, self.b.state, self.b.catching) = here;
    }
}
