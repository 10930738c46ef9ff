//! What dominating branches and checks prove: stamps, relations between values, and nodes already computed.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::scoped::{Head, ScopedLists};
use super::{Builder, CLASS_OF, MIRROR};
use crate::ir::{Binary, Condition, Constant, Graph, Op, Range, Reference, Stamp, Type, Value};
use crate::types;

pub(super) struct Facts {
    stamp_heads: SecondaryMap<Value, Head>,
    stamps: ScopedLists<Stamp>,
    order_heads: FxHashMap<(Value, Value), Head>,
    orders: ScopedLists<Orders>,
    node_heads: FxHashMap<NodeKey, Head>,
    nodes: ScopedLists<Value>,
    /// Lists in `nodes`.
    box_heads: FxHashMap<Value, Head>,
}

impl Facts {
    pub(super) fn with_capacity(nodes: usize) -> Self {
        Self {
            stamp_heads: SecondaryMap::with_capacity(nodes),
            stamps: ScopedLists::with_capacity(nodes / 4),
            order_heads: FxHashMap::with_capacity_and_hasher(nodes / 8, FxBuildHasher),
            orders: ScopedLists::with_capacity(nodes / 4),
            node_heads: FxHashMap::with_capacity_and_hasher(nodes / 4, FxBuildHasher),
            nodes: ScopedLists::with_capacity(nodes / 4),
            box_heads: FxHashMap::default(),
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct NodeKey(Op, Type, [Value; 4]);

impl NodeKey {
    fn new(op: Op, ty: Type, args: &[Value]) -> Self {
        let mut padded = [Value::from_u32(0); 4];
        padded[..args.len()].copy_from_slice(args);
        Self(op, ty, padded)
    }
}

/// A set of the five ways in which two integers can be ordered, as signed and as unsigned.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Orders(u8);

impl Orders {
    const EQUAL: u8 = 1;
    const LESS_BELOW: u8 = 2;
    const LESS_ABOVE: u8 = 4;
    const GREATER_BELOW: u8 = 8;
    const GREATER_ABOVE: u8 = 16;
    const ALL: u8 = 31;

    /// The orders in which a condition holds.
    fn satisfying(condition: Condition) -> Self {
        let (less, greater) = (Self::LESS_BELOW | Self::LESS_ABOVE, Self::GREATER_BELOW | Self::GREATER_ABOVE);
        let (below, above) = (Self::LESS_BELOW | Self::GREATER_BELOW, Self::LESS_ABOVE | Self::GREATER_ABOVE);
        Self(match condition {
            Condition::Eq => Self::EQUAL,
            Condition::Ne => less | greater,
            Condition::Lt => less,
            Condition::Le => less | Self::EQUAL,
            Condition::Gt => greater,
            Condition::Ge => greater | Self::EQUAL,
            Condition::ULt => below,
            Condition::ULe => below | Self::EQUAL,
            Condition::UGt => above,
            Condition::UGe => above | Self::EQUAL,
            _ => Self::ALL,
        })
    }

    fn possible(a: Range, b: Range) -> Self {
        let same_sign_less = |a: Range, b: Range| {
            let halves = [Range::new(i64::MIN, -1), Range::new(0, i64::MAX)];
            halves
                .iter()
                .any(|&half| a.intersection(half).zip(b.intersection(half)).is_some_and(|(a, b)| a.min < b.max))
        };
        let bit = |possible: bool, order: u8| if possible { order } else { 0 };
        Self(
            bit(a.intersection(b).is_some(), Self::EQUAL)
                | bit(same_sign_less(a, b), Self::LESS_BELOW)
                | bit(same_sign_less(b, a), Self::GREATER_ABOVE)
                | bit(a.min < 0 && b.max >= 0, Self::LESS_ABOVE)
                | bit(a.max >= 0 && b.min < 0, Self::GREATER_BELOW),
        )
    }

    fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    fn decide(self, condition: Condition) -> Option<bool> {
        let satisfying = self.and(Self::satisfying(condition));
        if satisfying.0 == 0 { Some(false) } else { (satisfying == self).then_some(true) }
    }
}

/// Relations are kept for the pair with the older value first.
fn ordered(condition: Condition, a: Value, b: Value) -> (Condition, Value, Value) {
    if a <= b { (condition, a, b) } else { (condition.swapped(), b, a) }
}

fn decide_overflow(condition: Condition, ty: Type, a: Range, b: Range) -> Option<bool> {
    let is_sum = matches!(condition, Condition::SumFits | Condition::SumOverflows);
    let fits = |(x, y): (i64, i64)| {
        if is_sum { x.checked_add(y) } else { x.checked_mul(y) }.is_some_and(|it| Range::full(ty).contains(it))
    };
    let always_fits = [(a.min, b.min), (a.min, b.max), (a.max, b.min), (a.max, b.max)].into_iter().all(fits);
    let is_known = always_fits || (a.min == a.max && b.min == b.max);
    is_known.then_some(always_fits == matches!(condition, Condition::SumFits | Condition::ProductFits))
}

fn compare_floats(condition: Condition, a: f64, b: f64) -> bool {
    use Condition::*;
    match a.partial_cmp(&b) {
        None => matches!(condition, Ne | ULt | ULe | UGt | UGe),
        Some(std::cmp::Ordering::Less) => matches!(condition, Ne | Lt | Le | ULt | ULe),
        Some(std::cmp::Ordering::Equal) => matches!(condition, Eq | Le | Ge | ULe | UGe),
        Some(std::cmp::Ordering::Greater) => matches!(condition, Ne | Gt | Ge | UGt | UGe),
    }
}

impl Builder<'_> {
    /// What is known of a value in the current block.
    pub(crate) fn stamp(&self, value: Value) -> Stamp {
        self.facts.stamps.find(self.facts.stamp_heads[value], &self.dominators).unwrap_or(self.graph[value].stamp)
    }

    pub(crate) fn range(&self, value: Value) -> Range {
        self.stamp(value).range(self.graph.ty(value))
    }

    pub(crate) fn reference(&self, value: Value) -> Reference {
        self.stamp(value).reference()
    }

    /// Records that `stamp` holds of a value from here on.
    pub(crate) fn refine(&mut self, value: Value, stamp: Stamp) {
        let Some(block) = self.current.filter(|_| self.graph.as_constant(value).is_none()) else { return };
        let known = self.stamp(value);
        let refined = types::intersection(self.vm, known, stamp);
        if refined != known {
            self.facts.stamps.push(&mut self.facts.stamp_heads[value], block, refined);
        }
    }

    pub(super) fn find_equal(&self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        self.facts.nodes.find(*self.facts.node_heads.get(&NodeKey::new(op, ty, args))?, &self.dominators)
    }

    pub(super) fn record_equal(&mut self, op: Op, ty: Type, args: &[Value], value: Value) {
        if let Some(block) = self.current {
            self.facts.nodes.push(self.facts.node_heads.entry(NodeKey::new(op, ty, args)).or_default(), block, value);
        }
    }

    /// Records the primitive in a box, which a load cannot find if the box may come from a cache.
    pub(crate) fn record_boxed(&mut self, object: Value, primitive: Value) {
        if let Some(block) = self.current {
            self.facts.nodes.push(self.facts.box_heads.entry(object).or_default(), block, primitive);
        }
    }

    pub(crate) fn find_boxed(&self, object: Value) -> Option<Value> {
        self.facts.nodes.find(*self.facts.box_heads.get(&object)?, &self.dominators)
    }

    /// Puts a constant second, and looks through values that only stand for another comparison.
    pub(super) fn canonical_condition(
        &mut self,
        condition: Condition,
        a: Value,
        b: Value,
    ) -> (Condition, Value, Value) {
        use Condition::*;
        if self.graph.as_constant(a).is_some() && self.graph.as_constant(b).is_none() {
            return self.canonical_condition(condition.swapped(), b, a);
        }
        let node = &self.graph[a];
        let is_equality = matches!(condition, Eq | Ne);
        let is_boolean = |value: Value| matches!(self.graph[value].stamp, Stamp::BOOLEAN);
        match (node.op, self.graph.as_integer(b)) {
            (_, Some(1)) if is_equality && is_boolean(a) => {
                let zero = self.zero(node.ty);
                self.canonical_condition(condition.negated(Type::Int), a, zero)
            }
            (Op::Compare(inner), Some(0)) if is_equality => {
                let inner = if condition == Ne { inner } else { inner.negated(self.graph.ty(node.args[0])) };
                (inner, node.args[0], node.args[1])
            }
            (Op::CompareThreeWay(unordered), Some(0)) if matches!(condition, Eq | Ne | Lt | Le | Gt | Ge) => {
                let condition = match (condition, unordered) {
                    (Lt, -1) => ULt,
                    (Le, -1) => ULe,
                    (Gt, 1) => UGt,
                    (Ge, 1) => UGe,
                    _ => condition,
                };
                self.canonical_condition(condition, node.args[0], node.args[1])
            }
            (Op::Binary(Binary::And), Some(0)) if is_equality => {
                (if condition == Eq { NoBits } else { AnyBits }, node.args[0], node.args[1])
            }
            (Op::Binary(Binary::Rem), Some(0))
                if is_equality
                    && let Some((dividend, divisor @ 1..)) = self.match_with_constant(Binary::Rem, a)
                    && divisor.count_ones() == 1 =>
            {
                (if condition == Eq { NoBits } else { AnyBits }, dividend, self.integer(node.ty, divisor - 1))
            }
            (Op::Binary(Binary::Xor | Binary::Sub), Some(0)) if is_equality => {
                self.canonical_condition(condition, node.args[0], node.args[1])
            }
            // Classes are equal exactly when their mirrors are.
            (Op::Load(MIRROR), _) if self.is_known_mirror(b) => (condition, self.mirrored(a), self.mirrored(b)),
            _ => (condition, a, b),
        }
    }

    fn is_known_mirror(&self, value: Value) -> bool {
        match self.graph[value].op {
            Op::Const(Constant::Object(object)) => self.vm.mirrored_class(object).is_some(),
            op => op == Op::Load(MIRROR),
        }
    }

    /// Whether a condition is known to hold, or to fail, in the current block.
    pub(crate) fn decide(&self, condition: Condition, a: Value, b: Value) -> Option<bool> {
        let constants = (self.graph.as_constant(a), self.graph.as_constant(b));
        let ty = self.graph.ty(a);
        if ty.is_floating() {
            return Some(compare_floats(condition, constants.0?.as_floating()?, constants.1?.as_floating()?));
        }
        let is_known = |it: Condition| self.find_equal(Op::Compare(it), Type::Void, &[a.min(b), a.max(b)]).is_some();
        let learned = || is_known(condition).then_some(true).or(is_known(condition.negated(ty)).then_some(false));
        if condition.is_about_overflow() {
            return decide_overflow(condition, ty, self.range(a), self.range(b)).or_else(learned);
        }
        if matches!(condition, Condition::NoBits | Condition::AnyBits) {
            let bits = super::ranges::binary(Binary::And, ty, self.range(a), self.range(b));
            return Orders::possible(bits, Range::new(0, 0))
                .decide(Condition::Eq)
                .map(|none| none == (condition == Condition::NoBits))
                .or_else(learned);
        }
        let equal = match constants {
            _ if a == b => Some(true),
            (Some(Constant::Class(_)), Some(Constant::Class(_))) => Some(false),
            (Some(Constant::Method(_)), Some(Constant::Method(_))) => Some(false),
            (Some(_), Some(_)) if ty == Type::Ref => Some(false),
            (Some(Constant::Virtual(_)), _) | (_, Some(Constant::Virtual(_))) => Some(false),
            _ if ty == Type::Ref => self.are_same_object(a, b),
            _ => None,
        };
        if let Some(equal) = equal {
            return Orders::satisfying(if equal { Condition::Eq } else { Condition::Ne }).decide(condition);
        }
        let (condition, a, b) = ordered(condition, a, b);
        let possible = Orders::possible(self.range(a), self.range(b));
        possible.decide(condition).or_else(|| possible.and(self.learned_orders(a, b)?).decide(condition))
    }

    /// Whether the stamps of two values of any graph decide a condition.
    pub(crate) fn decide_by_stamps(graph: &Graph, condition: Condition, a: Value, b: Value) -> Option<bool> {
        let range = |value: Value| match graph[value].stamp {
            Stamp::Reference(Reference { always_null: true, .. }) => Range::new(0, 0),
            Stamp::Reference(Reference { non_null: true, .. }) => Range::new(1, i64::MAX),
            stamp => stamp.range(graph.ty(value)),
        };
        if graph.ty(a) == Type::Ref && graph.as_constant(a).is_some() && graph.as_constant(b).is_some() {
            return Some((a == b) == (condition == Condition::Eq));
        }
        let is_order = !graph.ty(a).is_floating() && condition.is_order();
        Orders::possible(range(a), range(b)).decide(condition).filter(|_| is_order)
    }

    fn learned_orders(&self, a: Value, b: Value) -> Option<Orders> {
        self.facts.orders.find(*self.facts.order_heads.get(&(a, b))?, &self.dominators)
    }

    fn are_same_object(&self, a: Value, b: Value) -> Option<bool> {
        let (x, y) = (self.reference(a), self.reference(b));
        if x.always_null && y.always_null {
            return Some(true);
        }
        let one_is_null = (x.always_null && y.non_null) || (y.always_null && x.non_null);
        let classes_differ = (x.non_null || y.non_null) && x.exact && y.exact && x.class != y.class;
        (one_is_null || classes_differ || self.are_distinct_allocations(a, b)).then_some(false)
    }

    /// Whether one of two different values is a new object that the other cannot have got hold of.
    pub(super) fn are_distinct_allocations(&self, a: Value, b: Value) -> bool {
        let is_new = |value: Value| matches!(self.graph[value].op, Op::New(_) | Op::NewArray);
        // Ids ascend along every path of dominators, so a lower one was computed before the allocation.
        let precedes =
            |other: Value, new: Value| other < new || is_new(other) || self.graph.as_constant(other).is_some();
        (is_new(a) && precedes(b, a)) || (is_new(b) && precedes(a, b))
    }

    /// Records that a canonical condition holds from here on.
    pub(crate) fn learn(&mut self, condition: Condition, a: Value, b: Value) {
        let ty = self.graph.ty(a);
        let Some(block) = self.current else { return };
        if !condition.is_order() {
            self.record_equal(Op::Compare(condition), Type::Void, &[a.min(b), a.max(b)], a);
        }
        if ty.is_floating() || !condition.is_order() {
            return;
        }
        let stamp_says_all = if ty == Type::Ref {
            self.learn_of_references(condition, a, b)
        } else {
            self.learn_of_integers(condition, a, b)
        };
        if !stamp_says_all {
            let (condition, a, b) = ordered(condition, a, b);
            let orders = self.learned_orders(a, b).unwrap_or(Orders(Orders::ALL)).and(Orders::satisfying(condition));
            self.facts.orders.push(self.facts.order_heads.entry((a, b)).or_default(), block, orders);
        }
    }

    fn learn_of_references(&mut self, condition: Condition, a: Value, b: Value) -> bool {
        let (of_a, of_b) = (self.stamp(a), self.stamp(b));
        if condition == Condition::Eq {
            self.refine(a, of_b);
            self.refine(b, of_a);
        } else if of_b.reference().always_null {
            self.refine(a, Stamp::NON_NULL);
        }
        of_b.reference().always_null
    }

    fn learn_of_integers(&mut self, condition: Condition, a: Value, b: Value) -> bool {
        let node = &self.graph[a];
        match (node.op, condition, self.graph.as_constant(b)) {
            (Op::Load(CLASS_OF), Condition::Eq, Some(Constant::Class(class))) => {
                self.refine(node.args[0], Stamp::exactly(class));
            }
            (Op::InstanceOf, Condition::Ne, Some(Constant::Int(0))) => {
                let (object, class) = (node.args[0], self.as_class(node.args[1]));
                self.refine(object, class.map_or(Stamp::NON_NULL, |class| types::instance(self.vm, class, true)));
            }
            _ => {}
        }
        let (of_a, of_b) = (self.range(a), self.range(b));
        let narrowed = super::ranges::satisfying(condition, of_a, of_b);
        if narrowed != of_a {
            self.refine(a, Stamp::Integer(narrowed));
        }
        if of_b.min == of_b.max {
            return Orders::possible(narrowed, of_b).decide(condition) == Some(true);
        }
        let narrowed = super::ranges::satisfying(condition.swapped(), of_b, of_a);
        if narrowed != of_b {
            self.refine(b, Stamp::Integer(narrowed));
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Test = fn(i64, i64) -> bool;

    #[test]
    fn orders_agree_with_comparing_every_pair_of_small_ranges() {
        let ranges: Vec<_> = (-2..=2).flat_map(|min| (min..=2).map(move |max| Range::new(min, max))).collect();
        for (&a, &b) in ranges.iter().flat_map(|a| ranges.iter().map(move |b| (a, b))) {
            let pairs = || (a.min..=a.max).flat_map(|x| (b.min..=b.max).map(move |y| (x, y)));
            let tests: [(Condition, Test); 4] = [
                (Condition::Eq, |x, y| x == y),
                (Condition::Le, |x, y| x <= y),
                (Condition::ULt, |x, y| (x as u64) < y as u64),
                (Condition::UGe, |x, y| x as u64 >= y as u64),
            ];
            for (condition, holds) in tests {
                let (all, any) = (pairs().all(|(x, y)| holds(x, y)), pairs().any(|(x, y)| holds(x, y)));
                assert_eq!(
                    Orders::possible(a, b).decide(condition),
                    (all == any).then_some(all),
                    "{condition:?} {a:?} {b:?}"
                );
                let narrowed = super::super::ranges::satisfying(condition, a, b);
                assert!(pairs().all(|(x, y)| !holds(x, y) || narrowed.contains(x)), "{condition:?} {a:?} {b:?}");
            }
        }
    }
}
