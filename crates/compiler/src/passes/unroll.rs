//! Range-check elimination and unrolling, by splitting the iterations of a counted loop.
//!
//! A main loop runs the iterations that are certain to pass the loop's tests of induction variables, and so has none of
//! those tests. The original loop follows it and does the rest, including whatever throws.
//!
//! ```text
//!                                       end = i + (the iterations that pass every test & -2)
//! for (; i < n; i++) a[i] = 0;    =>    for (; i != end; i += 2) { a[i] = 0; a[i + 1] = 0; }
//!                                       for (; i < n; i++) a[i] = 0;
//! ```
//!
//! It assumes that the bounds and offsets are values from outside the loop, so no other thread can change them. The
//! main loop is strip-mined where that is possible, and otherwise polls once for all its copies of the body.

use super::iterations::{Iteration, Iterations, is_worth_copying};
use super::strips::Strips;
use crate::cfg::Cfg;
use crate::ir::{Base, Binary, Block, Condition, Constant, Exit, Graph, Location, Op, Range, Stamp, Value, Values};
use crate::loops::{self, Guard, Inductions, Loop, Preheader, Test};
use crate::vm::Vm;

/// The size that the main loop is unrolled to.
const UNROLLED_SIZE: usize = 64;
const MAX_FACTOR: usize = 4;
/// A loop that is left more readily than this is too short to repay the arithmetic before it.
const MAX_EXIT_PROBABILITY: f32 = 0.06;
/// A test that runs in a smaller share of the iterations may be guarded against just those values for which it fails.
const MIN_SHARE: f32 = 0.3;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    if !graph.has_cycle() {
        return;
    }
    let (cfg, mut copies) = (Cfg::new(graph), Iterations::default());
    for it in loops::innermost(&cfg) {
        if let Some(split) = Split::plan(graph, &it) {
            split.build(graph, &it, &mut copies);
        }
    }
    if copies.finish(graph) {
        super::reoptimize(graph, vm);
    }
}

struct Split {
    entry: Block,
    latch: Block,
    inductions: Inductions,
    /// Those that the main loop does without.
    tests: Vec<Test>,
    factor: usize,
}

impl Split {
    fn plan(graph: &Graph, of: &Loop) -> Option<Self> {
        let (entry, latch) = of.only_entry().zip(of.only_latch())?;
        if !is_worth_copying(graph, of) || of.exit_probability(graph) > MAX_EXIT_PROBABILITY {
            return None;
        }
        let inductions = Inductions::new(graph, of);
        let mut tests = inductions.tests(graph, of);
        // The main loop would end where a variable steps over the one value that fails.
        let may_step_over = |test: &Test| test.condition == Condition::Ne && test.induction.stride.unsigned_abs() > 1;
        tests.retain(|test| of.share(graph, test.block) > MIN_SHARE && !may_step_over(test));
        let factor = 1 << (UNROLLED_SIZE / of.size(graph)).clamp(1, MAX_FACTOR).ilog2();
        // The main loop has one test of its own.
        (tests.len() * factor > 1).then_some(Self { entry, latch, inductions, tests, factor })
    }

    fn build(&self, graph: &mut Graph, of: &Loop, copies: &mut Iterations) {
        let counter = self.tests[0].induction.basic;
        let length = of.strip_length(graph).filter(|_| !of.is_short(graph));
        let strips = length.and_then(|length| Some((Strips::begin(graph, of, self.entry)?, length as i32)));
        let entry = strips.as_ref().map_or(self.entry, |(strips, _)| strips.header);
        let mut before = Preheader::new(graph, of, &self.inductions, entry);
        let count = before.trip_count(&self.tests);
        let count = strips.as_ref().map_or(count, |&(_, length)| before.at_most(count, length));
        let count = before.binary_with(Binary::And, count, -(self.factor as i64));
        let (end, zero) = (before.after(counter, count), before.integer(before.graph.ty(count), 0));

        let polls = strips.is_none() && !of.is_short(graph);
        let mut iterations = vec![copies.copy_polling_if(polls, graph, &of.blocks)];
        iterations.extend((1..self.factor).map(|_| copies.copy(graph, &of.blocks)));
        for (number, iteration) in iterations.iter().enumerate() {
            self.tests.iter().for_each(|test| remove(graph, test, iteration));
            if let Some(next) = iterations.get(number + 1) {
                graph[iteration.blocks[&self.latch]].exit.successors_mut()[0] = next.blocks[&of.header];
            }
        }
        self.share_addresses(graph, of, &iterations);
        // This lets the constant steps of the copies move into their address modes.
        for test in self.tests.iter().filter(|it| it.condition == Condition::ULt && it.value == it.induction.basic) {
            let index = &mut graph[iterations[0].values[&test.value]];
            let range = index.stamp.range(index.ty);
            index.stamp = Stamp::Integer(range.intersection(Range::new(0, i64::MAX)).unwrap_or(range));
        }

        let loops = [iterations[0].blocks[&of.header], of.header];
        let latch = iterations[self.factor - 1].blocks[&self.latch];
        let position = graph[of.header].params.iter().position(|&it| it == counter).expect("a parameter");
        let next = graph[latch].exit.args()[position];
        branch_unless_equal(graph, entry, [count, zero], loops, 0.9);
        // A counter that wraps all the way around ends the main loop early, which costs only speed.
        branch_unless_equal(graph, latch, [next, end], loops, 0.95);
        if let Some((strips, length)) = strips {
            let (exit, length) = (graph[latch].exit.successors()[1], graph.constant(Constant::Int(length)));
            strips.end(graph, exit, [count, length]);
        }
    }

    /// Lets each later copy of an access use the first copy's index or address, with a greater offset.
    fn share_addresses(&self, graph: &mut Graph, of: &Loop, iterations: &[Iteration]) {
        let always = of.blocks.iter().filter(|&&block| of.always_runs(block)).flat_map(|&block| &graph[block].nodes);
        let shared: Vec<_> = always.filter_map(|&node| Some(self.stepping_operand(graph, node)?.1)).collect();
        for node in of.nodes(graph).collect::<Vec<_>>() {
            let Some((position, operand, step)) = self.stepping_operand(graph, node) else { continue };
            for (iteration, number) in iterations.iter().zip(0..).filter(|_| shared.contains(&operand)) {
                let twin = &mut graph[iteration.values[&node]];
                if let Op::Load(access) | Op::Store(access) = &mut twin.op
                    && let Some(offset) = access.offset.checked_add(i32::from(step) * number)
                {
                    (access.offset, twin.args[position]) = (offset, iterations[0].values[&operand]);
                }
            }
        }
    }

    /// The position of the operand that moves an access by a constant in each iteration of the main loop, that operand,
    /// and the bytes.
    fn stepping_operand(&self, graph: &Graph, node: Value) -> Option<(usize, Value, i16)> {
        let (Op::Load(access) | Op::Store(access)) = graph[node].op else { return None };
        let position =
            access.operands().checked_sub(1).filter(|_| access.shift.is_some() || access.base == Base::Raw)?;
        let operand = graph[node].args[position];
        let induction = self.inductions.get(operand)?;
        let is_exact = match induction.widened {
            // The trip count ends before the `int` in a test wraps.
            Some(narrow) => self.tests.iter().any(|test| test.induction.widened == Some(narrow)),
            // An element's index is never negative, so it has not wrapped between two accesses.
            None => graph.ty(operand).is_wide() || access.location == Location::Element,
        };
        let step = induction.stride.checked_mul(1 << access.shift.unwrap_or(0)).filter(|_| is_exact)?;
        Some((position, operand, step.try_into().ok()?))
    }
}

/// Turns the jump at the end of a block into a choice between two blocks that take the same arguments. It goes to the
/// second if the values are equal.
fn branch_unless_equal(graph: &mut Graph, block: Block, args: [Value; 2], to: [Block; 2], probability: f32) {
    let passed = Values::from_slice(graph[block].exit.args());
    let targets = to.map(|target| {
        let edge = graph.add_block();
        graph[edge].exit = Exit::Jump(target, passed.clone());
        edge
    });
    graph[block].exit = Exit::Branch { condition: Condition::Ne, args, targets, probability };
}

fn remove(graph: &mut Graph, test: &Test, iteration: &Iteration) {
    let block = iteration.blocks[&test.block];
    let successor = match test.guard {
        Guard::Check(check) => {
            let check = iteration.values[&check];
            let is_caught = graph.is_caught(block, check);
            graph[block].nodes.retain(|&node| node != check);
            is_caught.then_some(0)
        }
        Guard::Branch { stays } => Some(stays),
    };
    if let Some(successor) = successor {
        graph[block].exit = Exit::Jump(graph[block].exit.successors()[successor], Values::new());
    }
}
