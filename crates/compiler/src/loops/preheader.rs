//! Writes code in front of a loop: first values, trip counts, and values after so many iterations.
//!
//! It adds nodes as they are, and the copy that ends the pass folds them. None of them can throw.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::trips::End;
use super::{Inductions, Loop, Test};
use crate::ir::{Binary, Block, Condition, Constant, Graph, Node, Op, Range, Type, Unary, Value, Values};

pub(crate) struct Preheader<'a> {
    pub(crate) graph: &'a mut Graph,
    /// Where nodes are appended. It starts as the loop's entry, and may move to a block that the entry dominates.
    pub(crate) block: Block,
    of: &'a Loop<'a>,
    inductions: &'a Inductions,
    firsts: FxHashMap<Value, Value>,
}

impl<'a> Preheader<'a> {
    pub(crate) fn new(graph: &'a mut Graph, of: &'a Loop, inductions: &'a Inductions, entry: Block) -> Self {
        let firsts = graph[of.header].params.iter().copied().zip(graph[entry].exit.args().iter().copied()).collect();
        Self { graph, block: entry, of, inductions, firsts }
    }

    /// What an invariant, an induction variable or a parameter of the header is in the first iteration.
    pub(crate) fn first(&mut self, value: Value) -> Value {
        if self.of.is_invariant(self.graph, value) {
            return value;
        }
        self.firsts.get(&value).copied().unwrap_or_else(|| {
            let Node { op, ty, args, .. } = self.graph[value].clone();
            let args: Values = args.iter().map(|&arg| self.first(arg)).collect();
            let first = self.add(op, ty, &args);
            self.firsts.insert(value, first);
            first
        })
    }

    /// What an induction variable is after an unsigned number of iterations.
    pub(crate) fn after(&mut self, value: Value, iterations: Value) -> Value {
        let (first, iterations) = (self.first(value), self.resize(iterations, self.graph.ty(value)));
        let distance = self.binary_with(Binary::Mul, iterations, self.stride(value));
        self.binary(Binary::Add, first, distance)
    }

    /// The sum of an invariant or an induction variable over an unsigned number of iterations.
    pub(crate) fn sum(&mut self, value: Value, iterations: Value) -> Value {
        let (first, ty) = (self.first(value), self.graph.ty(value));
        let count = self.resize(iterations, ty);
        let flat = self.binary(Binary::Mul, count, first);
        let Some(induction) = self.inductions.get(value) else { return flat };
        // `n * (n - 1) / 2`, with the even factor halved first, so that the product may wrap.
        let half = self.binary_with(Binary::UShr, iterations, 1);
        let (half, below) = (self.resize(half, ty), self.binary_with(Binary::Add, count, -1));
        let odd = self.binary_with(Binary::Or, below, 1);
        let steps = self.binary(Binary::Mul, half, odd);
        let rise = self.binary_with(Binary::Mul, steps, induction.stride);
        self.binary(Binary::Add, flat, rise)
    }

    /// An unsigned number of iterations from the first on, all of which pass all of the tests. It is a `long` only if
    /// [each test counts in `long`s](Test::count_type). There must be a test.
    ///
    /// An unsigned `<` is taken for a range check: in those iterations its variable is not negative.
    pub(crate) fn trip_count(&mut self, tests: &[Test]) -> Value {
        // Tests with one step share one division.
        let mut distances = SmallVec::<[(u64, Value); 2]>::new();
        for test in tests {
            let no_wrap = test.induction.widened.map(|narrow| (narrow, Condition::Ge, self.int(i32::MIN)));
            let own = (!test.is_of_bits()).then_some((test.value, test.condition, test.bound));
            for (value, condition, bound) in own.into_iter().chain(no_wrap) {
                let (step, distance) = (self.stride(value).unsigned_abs(), self.distance(value, condition, bound));
                let ty = self.graph.ty(distance);
                match distances.iter_mut().find(|it| it.0 == step && self.graph.ty(it.1) == ty) {
                    Some((_, least)) => *least = self.unsigned_min(*least, distance),
                    None => distances.push((step, distance)),
                }
            }
        }
        let ty = if tests.iter().all(|test| test.count_type(self.graph).is_wide()) { Type::Long } else { Type::Int };
        let mut count = None;
        for (step, distance) in distances {
            let steps = self.steps_within(distance, step);
            let steps = if self.graph.ty(steps) == ty { steps } else { self.at_most(steps, i32::MAX) };
            count = Some(count.map_or(steps, |count| self.unsigned_min(count, steps)));
        }
        let (mut count, zero) = (count.unwrap_or_else(|| self.integer(ty, i32::MAX.into())), self.integer(ty, 0));
        for test in tests.iter().filter(|test| test.is_of_bits()) {
            let first = self.first(test.value);
            count = self.select(test.condition, [first, test.bound, count, zero]);
        }
        count
    }

    fn stride(&self, value: Value) -> i64 {
        self.inductions.get(value).expect("an induction variable").stride
    }

    /// How far it is from the first value to the end of those that pass, as an unsigned number.
    fn distance(&mut self, value: Value, condition: Condition, mut bound: Value) -> Value {
        let (ty, stride, first) = (self.graph.ty(value), self.stride(value), self.first(value));
        let zero = self.integer(ty, 0);
        if condition == Condition::ULt {
            bound = self.select(Condition::Ge, [bound, zero, bound, zero]);
        }
        let end = self.end(condition, bound, stride);
        let (high, low) = if stride > 0 { (end, first) } else { (first, end) };
        let distance = self.binary(Binary::Sub, high, low);
        self.select(condition, [first, bound, distance, zero])
    }

    /// The first value beyond those that pass a test, in the direction of the stride.
    fn end(&mut self, condition: Condition, bound: Value, stride: i64) -> Value {
        let ty = self.graph.ty(bound);
        let Range { min, max } = Range::full(ty);
        match (condition, self.graph.as_integer(bound)) {
            (Condition::ProductFits, Some(factor)) => {
                self.integer(ty, (if stride > 0 { max } else { min } / factor).wrapping_add(stride.signum()))
            }
            (Condition::SumFits, _) => {
                let (wrapped, ahead) = if stride > 0 { (min, Condition::Gt) } else { (max, Condition::Lt) };
                let (wrapped, zero) = (self.integer(ty, wrapped), self.integer(ty, 0));
                let addend = self.select(ahead, [bound, zero, bound, zero]);
                self.binary(Binary::Sub, wrapped, addend)
            }
            _ => match End::of(condition, ty, stride) {
                End::Bound(offset) => self.binary_with(Binary::Add, bound, offset),
                End::Wrapped(end) => self.integer(ty, end),
            },
        }
    }

    /// `ceil(distance / step)`. It may be less for a distance beyond the greatest signed number.
    fn steps_within(&mut self, distance: Value, step: u64) -> Value {
        let rounded = self.binary_with(Binary::Add, distance, (step - 1) as i64);
        if step.is_power_of_two() {
            return self.binary_with(Binary::UShr, rounded, step.ilog2().into());
        }
        // Back ends turn a signed division by a constant into a multiplication.
        let ty = self.graph.ty(distance);
        let max = self.integer(ty, Range::full(ty).max);
        let dividend = self.unsigned_min(rounded, max);
        self.binary_with(Binary::Div, dividend, step as i64)
    }

    /// An unsigned number as an `int`, or else `max`, which is not negative.
    pub(crate) fn at_most(&mut self, value: Value, max: i32) -> Value {
        let max = self.integer(self.graph.ty(value), max.into());
        let least = self.unsigned_min(value, max);
        self.resize(least, Type::Int)
    }

    /// Truncates an integer, or extends it as unsigned.
    fn resize(&mut self, value: Value, ty: Type) -> Value {
        match ty {
            _ if self.graph.ty(value) == ty => value,
            Type::Long => self.add(Op::Unary(Unary::ZeroExtend), ty, &[value]),
            _ => self.add(Op::Unary(Unary::Convert), ty, &[value]),
        }
    }

    fn unsigned_min(&mut self, a: Value, b: Value) -> Value {
        self.select(Condition::ULt, [a, b, a, b])
    }

    pub(crate) fn add(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.graph.append(self.block, Node::new(op, ty, args))
    }

    pub(crate) fn select(&mut self, condition: Condition, args: [Value; 4]) -> Value {
        self.add(Op::Select(condition), self.graph.ty(args[2]), &args)
    }

    pub(crate) fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.add(Op::Binary(op), self.graph.ty(a), &[a, b])
    }

    /// `a op constant`.
    pub(crate) fn binary_with(&mut self, op: Binary, a: Value, constant: i64) -> Value {
        let b = self.integer(if op.is_shift() { Type::Int } else { self.graph.ty(a) }, constant);
        self.binary(op, a, b)
    }

    pub(crate) fn integer(&mut self, ty: Type, value: i64) -> Value {
        self.graph.constant(Constant::integer(ty, value))
    }

    pub(crate) fn int(&mut self, value: i32) -> Value {
        self.graph.constant(Constant::Int(value))
    }
}
