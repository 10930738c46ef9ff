//! The tests that end a counted loop, and how many iterations pass them.
//!
//! The values that pass a test form an interval, as signed or as unsigned numbers. An induction variable that starts in
//! it stays in it until it has covered the distance to the far end. That distance is below 2^32 or 2^64, so it is exact
//! as an unsigned difference:
//!
//! ```text
//! i < n, rising by 2       passes ceil((n - first) / 2) times
//! i >= 0, rising by 2      passes ceil((MAX + 1 - first) / 2) times, and then i wraps
//! ```
//!
//! The values whose sum with an invariant, or product with a constant, does not overflow are such an interval too. A
//! test of alignment is none, but if the stride keeps the tested bits, it passes in all iterations or in none.
//!
//! A variable that jumps over the failing values passes for longer. So a count is a lower bound, unless stated.

use super::induction::wrap;
use super::{Induction, Inductions, Loop};
use crate::ir::{Binary, Block, Condition, Constant, Exit, Graph, Op, Range, Type, Value};

/// What performs a test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Guard {
    /// This bounds check.
    Check(Value),
    /// The branch at the end of the block, which exits the loop unless it goes to this successor.
    Branch { stays: usize },
}

/// A test that passes if `value condition bound` holds, of an induction variable and an invariant.
#[derive(Clone, Copy)]
pub(crate) struct Test {
    pub(crate) block: Block,
    pub(crate) guard: Guard,
    pub(crate) value: Value,
    pub(crate) induction: Induction,
    /// An order, `Ne`, `SumFits`, or `ProductFits` with a positive constant. Or a test of bits that no iteration
    /// changes, in a value that may only be made from the induction variable.
    pub(crate) condition: Condition,
    pub(crate) bound: Value,
}

/// The first value beyond those that pass a test, in the direction of the stride.
pub(super) enum End {
    /// The bound plus this.
    Bound(i64),
    /// The variable moves away from the bound, and wraps around to this.
    Wrapped(i64),
}

impl End {
    pub(super) fn of(condition: Condition, ty: Type, stride: i64) -> Self {
        use Condition::*;
        match (condition, stride > 0) {
            (Lt | ULt, true) | (Gt | UGt, false) | (Ne, _) => Self::Bound(0),
            (Le | ULe, true) | (Ge | UGe, false) => Self::Bound(stride.signum()),
            (Gt | Ge, true) => Self::Wrapped(Range::full(ty).min),
            (Lt | Le, false) => Self::Wrapped(Range::full(ty).max),
            (_, true) => Self::Wrapped(0),
            (_, false) => Self::Wrapped(-1),
        }
    }
}

impl Inductions {
    /// The bounds checks and exits that compare an induction variable with an invariant, in the order of the blocks.
    pub(crate) fn tests(&self, graph: &Graph, of: &Loop) -> Vec<Test> {
        let mut tests = Vec::new();
        for &block in &of.blocks {
            let mut consider = |guard, condition: Condition, value: Value, bound: Value| {
                let induction = match (condition, graph.as_integer(bound)) {
                    (Condition::NoBits | Condition::AnyBits, Some(mask @ 1..)) => {
                        self.keeping_low_bits(graph, of, value, mask.ilog2() + 1)
                    }
                    (Condition::ProductFits, Some(1..)) | (Condition::SumFits, _) => self.get(value),
                    _ => self.get(value).filter(|_| condition.is_order() && condition != Condition::Eq),
                };
                if let Some(induction) = induction.filter(|_| of.is_invariant(graph, bound)) {
                    tests.push(Test { block, guard, value, induction, condition, bound });
                }
            };
            for &node in graph[block].nodes.iter().filter(|&&node| graph[node].op == Op::BoundsCheck) {
                consider(Guard::Check(node), Condition::ULt, graph[node].args[0], graph[node].args[1]);
            }
            if let Exit::Branch { condition, args: [a, b], targets, .. } = graph[block].exit
                && let Some(exit) = targets.iter().position(|&target| !of.contains(target))
            {
                let condition = if exit == 1 { condition } else { condition.negated(graph.ty(a)) };
                consider(Guard::Branch { stays: 1 - exit }, condition, a, b);
                consider(Guard::Branch { stays: 1 - exit }, condition.swapped(), b, a);
            }
        }
        tests
    }

    /// The induction variable that a value is, or combines bit by bit with an invariant, if its stride leaves so many
    /// low bits as they are.
    fn keeping_low_bits(&self, graph: &Graph, of: &Loop, value: Value, bits: u32) -> Option<Induction> {
        let node = &graph[value];
        let induction = match (node.op, &node.args[..]) {
            (Op::Binary(Binary::And | Binary::Or | Binary::Xor), &[a, b]) => {
                [(a, b), (b, a)].into_iter().find(|pair| of.is_invariant(graph, pair.1)).and_then(|it| self.get(it.0))
            }
            _ => self.get(value),
        };
        induction.filter(|it| it.stride.trailing_zeros() >= bits)
    }
}

impl Test {
    /// One that no iteration runs, and that passes for as long as an induction variable follows its formula.
    pub(crate) fn of_formula(graph: &mut Graph, of: &Loop, value: Value, induction: Induction) -> Self {
        let (bound, guard) = (graph.constant(Constant::zero(graph.ty(value))), Guard::Branch { stays: 0 });
        Self { block: of.header, guard, value, induction, condition: Condition::NoBits, bound }
    }

    /// Whether it has the same outcome in each iteration.
    pub(crate) fn is_of_bits(&self) -> bool {
        matches!(self.condition, Condition::NoBits | Condition::AnyBits)
    }

    /// The type in which the test counts iterations.
    pub(crate) fn count_type(&self, graph: &Graph) -> Type {
        graph.ty(self.induction.widened.unwrap_or(self.value))
    }

    /// Exactly how many iterations pass before one fails, if the first value and the bound are constants.
    pub(crate) fn constant_trips(&self, graph: &Graph) -> Option<u64> {
        let Induction { stride, first: Some(first), widened: None, .. } = self.induction else { return None };
        let (ty, bound) = (graph.ty(self.value), graph.as_integer(self.bound).filter(|_| self.condition.is_order())?);
        if !self.holds(first, bound) {
            return Some(0);
        }
        let end = match End::of(self.condition, ty, stride) {
            End::Bound(offset) => bound.wrapping_add(offset),
            End::Wrapped(end) => end,
        };
        let distance = end.wrapping_sub(first).wrapping_mul(stride.signum()) as u64 & (u64::MAX >> (64 - ty.bits()));
        let trips = distance.div_ceil(stride.unsigned_abs());
        let next = wrap(ty, first.wrapping_add(stride.wrapping_mul(trips as i64)));
        (!self.holds(next, bound)).then_some(trips)
    }

    /// Sign extension keeps the unsigned order of `int`s.
    fn holds(&self, value: i64, bound: i64) -> bool {
        use Condition::*;
        let is_unsigned = matches!(self.condition, ULt | ULe | UGt | UGe);
        let order = if is_unsigned { (value as u64).cmp(&(bound as u64)) } else { value.cmp(&bound) };
        match self.condition {
            Lt | ULt => order.is_lt(),
            Le | ULe => order.is_le(),
            Gt | UGt => order.is_gt(),
            Ge | UGe => order.is_ge(),
            _ => order.is_ne(),
        }
    }
}
