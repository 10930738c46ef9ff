//! Branches, merges and loops.

use smallvec::SmallVec;

use super::Builder;
use super::memory::{Effect, Memory};
use crate::cfg::{LOOP_TRIPS, RARELY};
use crate::ir::{Block, Condition, Exit, Node, Op, Stamp, Switch, Type, Value, Values};
use crate::types;

/// A place that forward edges lead to, each with the same number of values.
///
/// The blocks that they leave stay open until the label is bound. So a label with one edge costs no block, and a value
/// that is the same on all edges costs no parameter.
#[derive(Default)]
pub(crate) struct Label {
    edges: SmallVec<[(Block, Values); 2]>,
}

impl Label {
    pub(crate) fn is_empty(&self) -> bool {
        self.edges.is_empty()
    }

    pub(crate) fn append(&mut self, other: &mut Self) {
        self.edges.append(&mut other.edges);
    }

    pub(crate) fn push(&mut self, block: Block, values: Values) {
        self.edges.push((block, values));
    }

    pub(crate) fn into_edges(self) -> impl Iterator<Item = (Block, Values)> {
        self.edges.into_iter()
    }
}

impl Builder<'_> {
    pub(crate) fn is_reachable(&self) -> bool {
        self.current.is_some()
    }

    pub(crate) fn current(&self) -> Option<Block> {
        self.current
    }

    /// How often the current block is expected to run for each call.
    pub(crate) fn frequency(&self) -> f32 {
        self.current.map_or(0.0, |block| self.graph[block].frequency)
    }

    /// Whether the current block is so unlikely to run that only its size matters.
    pub(crate) fn is_cold(&self) -> bool {
        self.frequency() < 20.0 * RARELY
    }

    pub(crate) fn set_frequency(&mut self, frequency: f32) {
        if let Some(block) = self.current {
            self.graph[block].frequency = frequency;
        }
    }

    /// Leaves the current block open, to be resumed.
    pub(crate) fn suspend(&mut self) -> Option<Block> {
        self.current.take()
    }

    pub(crate) fn resume(&mut self, block: Option<Block>) {
        self.current = block;
        if let Some(block) = block {
            self.dominators.focus(block);
        }
    }

    pub(crate) fn end(&mut self, exit: Exit) {
        if let Some(block) = self.current.take() {
            self.graph[block].exit = exit;
        }
    }

    fn add_successor(&mut self, parent: Block, probability: f32) -> Block {
        let block = self.graph.add_block();
        self.graph[block].frequency = self.graph[parent].frequency * probability;
        self.dominators.add(block, parent);
        self.memory[block] = self.memory[parent].clone();
        block
    }

    /// Gives the last node of `block` a landing pad, and goes on in a new block. Returns the exception.
    pub(super) fn catch(&mut self, block: Block) -> Value {
        let [normal, pad] = [1.0, RARELY].map(|probability| self.add_successor(block, probability));
        let caught = Node { stamp: Stamp::NON_NULL, ..Node::new(Op::CaughtException, Type::Ref, &[]) };
        let exception = self.graph.append(pad, caught);
        self.thrown.edges.push((pad, Values::from_slice(&[exception])));
        self.end(Exit::Catch([normal, pad]));
        self.resume(Some(normal));
        exception
    }

    /// Ends the current block. Returns the open blocks in which the condition holds and fails, if it can.
    pub(crate) fn branch(&mut self, condition: Condition, a: Value, b: Value, probability: f32) -> [Option<Block>; 2] {
        let Some(block) = self.current else { return [None, None] };
        let (condition, a, b) = self.canonical_condition(condition, a, b);
        match self.decide(condition, a, b) {
            Some(true) => return [self.suspend(), None],
            Some(false) => return [None, self.suspend()],
            None => {}
        }
        let targets = [probability, 1.0 - probability].map(|probability| self.add_successor(block, probability));
        self.end(Exit::Branch { condition, args: [a, b], targets, probability });
        for (target, condition) in targets.into_iter().zip([condition, condition.negated(self.graph.ty(a))]) {
            self.resume(Some(target));
            self.learn(condition, a, b);
        }
        self.current = None;
        targets.map(Some)
    }

    /// Ends the current block. `cases` leads keys to indices into `weights`, of which 0 is the default. Returns
    /// the open block of each target that can be reached.
    pub(crate) fn switch(&mut self, value: Value, cases: &[(i32, u32)], weights: &[f32]) -> Vec<Option<Block>> {
        let count = weights.len();
        let mut blocks = vec![None; count];
        let Some(block) = self.current else { return blocks };
        let range = self.range(value);
        let mut cases: Vec<_> =
            cases.iter().copied().filter(|case| case.1 != 0 && range.contains(case.0.into())).collect();
        match cases[..] {
            [] => blocks[0] = self.suspend(),
            [(key, target)] => {
                let key = self.int(key);
                [blocks[target as usize], blocks[0]] = self.branch(
                    Condition::Eq,
                    value,
                    key,
                    weights[target as usize] / (weights[target as usize] + weights[0]),
                );
            }
            _ => {
                // For each target in use: its position in the exit, and its lowest and highest key.
                let mut uses = vec![None; count];
                let mut used = vec![0];
                for (key, target) in &mut cases {
                    let (position, _, highest) = uses[*target as usize].get_or_insert_with(|| {
                        used.push(*target as usize);
                        (used.len() as u32 - 1, *key, *key)
                    });
                    (*target, *highest) = (*position, *key);
                }
                let total: f32 = used.iter().map(|&index| weights[index]).sum();
                let probabilities: Vec<_> = used.iter().map(|&index| weights[index] / total).collect();
                let targets: Vec<_> = probabilities.iter().map(|&share| self.add_successor(block, share)).collect();
                for (&index, &target) in used.iter().zip(&targets) {
                    blocks[index] = Some(target);
                    if let Some((_, lowest, highest)) = uses[index] {
                        self.resume(Some(target));
                        self.refine(value, Stamp::between(lowest.into(), highest.into()));
                    }
                }
                self.current = Some(block);
                self.end(Exit::Switch(Box::new(Switch { value, cases, targets, probabilities })));
            }
        }
        blocks
    }

    pub(crate) fn goto(&mut self, label: &mut Label, values: &[Value]) {
        if let Some(block) = self.suspend() {
            label.edges.push((block, Values::from_slice(values)));
        }
    }

    /// Goes to `label` if the condition holds, and otherwise goes on.
    pub(crate) fn goto_if(&mut self, condition: Condition, a: Value, b: Value, probability: f32, label: &mut Label) {
        let [holds, fails] = self.branch(condition, a, b, probability);
        label.edges.extend(holds.map(|block| (block, Values::new())));
        self.resume(fails);
    }

    /// As [`Self::goto_if`], against an integer, or against null if `a` is a reference.
    pub(crate) fn goto_if_constant(
        &mut self,
        condition: Condition,
        a: Value,
        b: i64,
        probability: f32,
        to: &mut Label,
    ) {
        let ty = self.graph.ty(a);
        let b = if ty == Type::Ref { self.null() } else { self.integer(ty, b) };
        self.goto_if(condition, a, b, probability, to);
    }

    /// Merges the edges to a label and goes on there. Returns their values, or `None` if there is no edge.
    pub(crate) fn bind(&mut self, label: Label) -> Option<Values> {
        debug_assert!(!self.is_reachable(), "the current block would have no exit");
        let mut edges = label.edges;
        if edges.len() <= 1 {
            let (block, values) = edges.pop()?;
            self.resume(Some(block));
            return Some(values);
        }
        let mut values = edges[0].1.clone();
        let differs = |slot: &usize| edges[1..].iter().any(|edge| edge.1[*slot] != values[*slot]);
        let mut slots: SmallVec<[_; 8]> = (0..values.len()).filter(differs).map(|slot| (slot, None)).collect();
        let merge = self.graph.add_block();
        let mut dominator = edges[0].0;
        let mut memory = self.memory[dominator].clone();
        for (block, incoming) in &edges {
            dominator = self.dominators.common(dominator, *block);
            memory.intersect(&self.memory[*block]);
            self.graph[merge].frequency += self.graph[*block].frequency;
            if !slots.is_empty() {
                self.dominators.focus(*block);
            }
            for (slot, merged) in &mut slots {
                let stamp = self.stamp(incoming[*slot]);
                *merged = Some(merged.map_or(stamp, |merged| types::union(self.vm, merged, stamp)));
            }
            self.graph[*block].exit = Exit::Jump(merge, slots.iter().map(|&(slot, _)| incoming[slot]).collect());
        }
        for (slot, stamp) in slots {
            values[slot] = self.graph.add_param(merge, self.graph.ty(values[slot]), stamp.unwrap_or_default());
        }
        self.dominators.add(merge, dominator);
        self.memory[merge] = memory;
        self.resume(Some(merge));
        Some(values)
    }

    /// Leads the current block to `label` too, and goes on there.
    pub(crate) fn join(&mut self, mut label: Label) {
        self.goto(&mut label, &[]);
        self.bind(label);
    }

    /// As [`Self::join`], for a label that takes one value.
    pub(crate) fn join_with(&mut self, mut label: Label, value: Value) -> Value {
        self.goto(&mut label, &[value]);
        self.bind(label).map_or(value, |values| values[0])
    }

    /// Jumps to a new loop header and goes on there. Its parameters start as `entry`, and their stamps and `effect`
    /// must allow for all that the loop does. Back edges are plain jumps to the header.
    pub(crate) fn begin_loop(&mut self, entry: &[(Value, Stamp)], effect: impl IntoIterator<Item = Effect>) -> Block {
        let block = self.current.expect("a loop is entered from a block");
        let header = self.add_successor(block, LOOP_TRIPS);
        for &(value, stamp) in entry {
            self.graph.add_param(header, self.graph.ty(value), stamp);
        }
        self.end(Exit::Jump(header, entry.iter().map(|it| it.0).collect()));
        self.resume(Some(header));
        effect.into_iter().for_each(|effect| self.forget(effect));
        header
    }

    /// Makes a block that may be jumped to from anywhere at any time, at the price of knowing only what holds in
    /// `dominator`, and nothing of memory. That is how irreducible graphs are built.
    pub(crate) fn add_open_block(&mut self, dominator: Block, values: &[Value]) -> Block {
        let block = self.add_successor(dominator, 1.0);
        self.graph[block].frequency = self.frequency();
        self.memory[block] = Memory::default();
        for &value in values {
            self.graph.add_param(block, self.graph.ty(value), Stamp::Any);
        }
        block
    }
}
