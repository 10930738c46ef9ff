//! Range-check elimination and unrolling, by splitting the iterations of a counted loop.
//!
//! A main loop runs for as long as the counter is certain to pass the loop's tests against invariant bounds, and so has
//! none of them. The original loop follows it and does the rest, including whatever throws.
//!
//! ```text
//! for (; i < n; i++) a[i] = 0;    =>    for (; 0 <= i && i + 1 < min(n, a.length); i += 2) { a[i] = 0; a[i + 1] = 0; }
//!                                       for (; i < n; i++) a[i] = 0;
//! ```
//!
//! It assumes that the bounds and offsets are values from outside the loop, so no other thread can change them. It
//! computes the limit in `long`s, where nothing wraps. The main loop has no poll.

use cranelift_entity::EntitySet;
use smallvec::SmallVec;

use super::iterations::{self, Iteration, Iterations};
use crate::cfg::{Cfg, edge_probability};
use crate::ir::{Binary, Block, Condition, Constant, Exit, Graph, Node, Op, Range, Stamp, Type, Unary, Value, Values};
use crate::vm::Vm;

/// The size that the main loop is unrolled to, and the largest loop that is copied at all.
const UNROLLED_SIZE: usize = 64;
const MAX_SIZE: usize = 150;
const MAX_FACTOR: usize = 4;
/// A loop that is left more readily than this is too short to repay the arithmetic before it.
const MAX_EXIT_PROBABILITY: f32 = 0.06;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    if !graph.has_cycle() {
        return;
    }
    let (cfg, mut copies) = (Cfg::new(graph), Iterations::default());
    for body in iterations::innermost_loops(&cfg) {
        if let Some(counted) = Counted::find(graph, &cfg, &body) {
            counted.split(graph, &body, &mut copies);
        }
    }
    if copies.finish(graph) {
        super::reoptimize(graph, vm);
    }
}

/// Invariants, each with whether it is added or subtracted.
type Terms = SmallVec<[(Binary, Value); 2]>;

/// A test that passes if `counter + offset` is related to an invariant bound by the condition.
struct Test {
    block: Block,
    /// A bounds check, or else the block's branch, with the successor that stays in the loop.
    check: Result<Value, usize>,
    offset: Terms,
    condition: Condition,
    bound: Value,
}

struct Counted {
    entry: Block,
    latch: Block,
    /// The position of the counter among the header's parameters.
    index: usize,
    stride: i64,
    factor: usize,
    tests: Vec<Test>,
}

impl Counted {
    fn find(graph: &Graph, cfg: &Cfg, body: &[Block]) -> Option<Self> {
        let (header, size) = (&graph[body[0]], iterations::size(graph, body));
        let &[entry, latch] = cfg.predecessors(body[0]) else { return None };
        if size > MAX_SIZE || header.frequency < 0.5 || iterations::calls(graph, body) {
            return None;
        }
        let (mut varying, mut leaving) = (EntitySet::new(), 0.0);
        for data in body.iter().map(|&block| &graph[block]) {
            varying.extend(data.params.iter().chain(&data.nodes).copied());
            let exits = data.exit.successors().iter().enumerate().filter(|it| !body.contains(it.1));
            leaving += exits.map(|it| data.frequency * edge_probability(&data.exit, it.0)).sum::<f32>();
        }
        let factor = 1 << (UNROLLED_SIZE / size).clamp(1, MAX_FACTOR).ilog2();
        let candidates = header.params.iter().enumerate().filter_map(|(index, &counter)| {
            let next = &graph[graph[latch].exit.args()[index]];
            let steps = next.op == Op::Binary(Binary::Add) && next.ty == Type::Int && next.args[0] == counter;
            let stride = steps.then(|| graph.as_integer(next.args[1]))?.filter(|it| (1..=1024).contains(&it.abs()))?;
            Some(Self { entry, latch, index, stride, factor, tests: find_tests(graph, body, counter, &varying) })
        });
        // The main loop has one test of its own.
        let best = candidates.max_by_key(|it| it.tests.len()).filter(|it| it.tests.len() * factor > 1);
        best.filter(|_| leaving <= MAX_EXIT_PROBABILITY * header.frequency)
    }

    fn split(&self, graph: &mut Graph, body: &[Block], copies: &mut Iterations) {
        let header = body[0];
        let iterations: Vec<_> = (0..self.factor).map(|_| copies.copy(graph, body)).collect();
        let main = iterations[0].blocks[&header];
        for (number, iteration) in iterations.iter().enumerate() {
            self.tests.iter().for_each(|test| test.remove(graph, iteration));
            if let Some(next) = iterations.get(number + 1) {
                graph[iteration.blocks[&self.latch]].exit.successors_mut()[0] = next.blocks[&header];
            }
        }
        // This lets the constant steps of the copies move into their address modes.
        if self.tests.iter().any(|test| test.offset.is_empty() && test.condition == Condition::ULt) {
            let counter = graph[main].params[self.index];
            graph[counter].stamp = Stamp::between(0, i32::MAX.into());
        }
        let mut before = Arithmetic { graph, block: self.entry };
        let start = before.graph[self.entry].exit.args()[self.index];
        let start = before.widen(start);
        let limit = self.limit(&mut before, start);
        let narrow_limit = before.add(Op::Unary(Unary::Convert), Type::Int, &[limit]);
        let condition = if self.stride > 0 { Condition::Le } else { Condition::Ge };
        branch_between(graph, self.entry, condition, [start, limit], [main, header], 0.9);
        let latch = iterations[self.factor - 1].blocks[&self.latch];
        let next = graph[latch].exit.args()[self.index];
        branch_between(graph, latch, condition, [next, narrow_limit], [main, header], 0.95);
    }

    /// The last value of the counter from which all copies pass their tests, as a `long`. If the main loop cannot even
    /// start, that is beyond `start`.
    fn limit(&self, before: &mut Arithmetic, start: Value) -> Value {
        let Range { min, max } = Range::full(Type::Int);
        // The counter itself must not wrap in its last step.
        let mut lowest = before.long(min - self.stride.min(0));
        let mut highest = before.long(max - self.stride.max(0));
        for test in &self.tests {
            let bound = before.widen(test.bound);
            let (low, high) = match test.condition {
                Condition::ULt => (before.long(0), before.plus(bound, -1)),
                Condition::Lt => (before.long(min), before.plus(bound, -1)),
                Condition::Le => (before.long(min), bound),
                Condition::Gt => (before.plus(bound, 1), before.long(max)),
                _ => (bound, before.long(max)),
            };
            let [low, high] = [low, high].map(|it| before.without(it, &test.offset));
            lowest = before.select(Condition::Ge, [lowest, low, lowest, low]);
            highest = before.select(Condition::Le, [highest, high, highest, high]);
        }
        let reach = self.stride * (self.factor as i64 - 1);
        let (near_side, near, far, never) = match self.stride {
            1.. => (Condition::Ge, lowest, highest, min - 1),
            _ => (Condition::Le, highest, lowest, max + 1),
        };
        let (last, never) = (before.plus(far, -reach), before.long(never));
        before.select(near_side, [start, near, last, never])
    }
}

/// Turns the jump at the end of a block into a choice between two blocks that take the same arguments.
fn branch_between(
    graph: &mut Graph,
    block: Block,
    condition: Condition,
    args: [Value; 2],
    to: [Block; 2],
    probability: f32,
) {
    let passed = Values::from_slice(graph[block].exit.args());
    let targets = to.map(|target| {
        let edge = graph.add_block();
        graph[edge].exit = Exit::Jump(target, passed.clone());
        edge
    });
    graph[block].exit = Exit::Branch { condition, args, targets, probability };
}

/// What is added to the counter to make `value`, if that is invariant.
fn offset_of(graph: &Graph, value: Value, counter: Value, varying: &EntitySet<Value>) -> Option<Terms> {
    let node = &graph[value];
    let (op, rest, term) = match node.op {
        _ if value == counter => return Some(Terms::new()),
        _ if !varying.contains(value) => return None,
        Op::Binary(op @ (Binary::Add | Binary::Sub)) if !varying.contains(node.args[1]) => {
            (op, node.args[0], node.args[1])
        }
        Op::Binary(Binary::Add) if !varying.contains(node.args[0]) => (Binary::Add, node.args[1], node.args[0]),
        _ => return None,
    };
    let mut terms = offset_of(graph, rest, counter, varying)?;
    terms.push((op, term));
    Some(terms)
}

fn find_tests(graph: &Graph, body: &[Block], counter: Value, varying: &EntitySet<Value>) -> Vec<Test> {
    use Condition::*;
    let mut tests = Vec::new();
    // A test that seldom runs may guard against just those values for which it would fail.
    for &block in body.iter().filter(|&&block| graph[block].frequency > 0.3 * graph[body[0]].frequency) {
        let mut consider = |check, condition: Condition, value: Value, bound: Value| {
            if matches!(condition, ULt | Lt | Le | Gt | Ge) && !varying.contains(bound) {
                let offset = offset_of(graph, value, counter, varying);
                tests.extend(offset.map(|offset| Test { block, check, offset, condition, bound }));
            }
        };
        for &node in graph[block].nodes.iter().filter(|&&node| graph[node].op == Op::BoundsCheck) {
            consider(Ok(node), ULt, graph[node].args[0], graph[node].args[1]);
        }
        if let Exit::Branch { condition, args: [a, b], targets, .. } = graph[block].exit
            && let Some(leaves) = targets.iter().position(|target| !body.contains(target))
        {
            let stays = if leaves == 1 { condition } else { condition.negated(graph.ty(a)) };
            consider(Err(1 - leaves), stays, a, b);
            consider(Err(1 - leaves), stays.swapped(), b, a);
        }
    }
    tests
}

impl Test {
    fn remove(&self, graph: &mut Graph, iteration: &Iteration) {
        let data = &mut graph[iteration.blocks[&self.block]];
        let successor = match self.check.map(|check| iteration.values[&check]) {
            Ok(check) => {
                let is_caught = matches!(data.exit, Exit::Catch(_)) && data.nodes.last() == Some(&check);
                data.nodes.retain(|&node| node != check);
                is_caught.then_some(0)
            }
            Err(stays) => Some(stays),
        };
        if let Some(successor) = successor {
            data.exit = Exit::Jump(data.exit.successors()[successor], Values::new());
        }
    }
}

/// Computes with `long`s, which sums of `int`s cannot overflow, at the end of a block. The next copy folds it.
struct Arithmetic<'a> {
    graph: &'a mut Graph,
    block: Block,
}

impl Arithmetic<'_> {
    fn add(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.graph.append(self.block, Node::new(op, ty, args))
    }

    fn long(&mut self, value: i64) -> Value {
        self.graph.constant(Constant::Long(value))
    }

    fn widen(&mut self, value: Value) -> Value {
        self.add(Op::Unary(Unary::Convert), Type::Long, &[value])
    }

    fn plus(&mut self, value: Value, constant: i64) -> Value {
        let constant = self.long(constant);
        self.add(Op::Binary(Binary::Add), Type::Long, &[value, constant])
    }

    fn without(&mut self, value: Value, terms: &Terms) -> Value {
        terms.iter().fold(value, |value, &(op, term)| {
            let term = self.widen(term);
            self.add(Op::Binary(if op == Binary::Add { Binary::Sub } else { Binary::Add }), Type::Long, &[value, term])
        })
    }

    fn select(&mut self, condition: Condition, args: [Value; 4]) -> Value {
        self.add(Op::Select(condition), Type::Long, &args)
    }
}
