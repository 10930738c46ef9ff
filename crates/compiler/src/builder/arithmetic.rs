//! Constant folding and algebraic identities.

use super::{Builder, ranges};
use crate::ir::{Binary, Condition, Constant, Op, Range, Stamp, Storage, Type, Unary, Value};

/// `None` for a NaN, whose bits the hardware chooses.
fn floating(ty: Type, value: f64) -> Option<Constant> {
    let constant =
        if ty.is_wide() { Constant::Double(value.to_bits()) } else { Constant::Float((value as f32).to_bits()) };
    Some(constant).filter(|_| !value.is_nan())
}

fn fold_unary(op: Unary, ty: Type, operand: Constant) -> Option<Constant> {
    match (op, operand) {
        (Unary::Bitcast, Constant::Int(bits)) => return (ty == Type::Float).then_some(Constant::Float(bits as u32)),
        (Unary::Bitcast, Constant::Long(bits)) => return Some(Constant::Double(bits as u64)),
        (Unary::Bitcast, Constant::Float(bits)) => return Some(Constant::Int(bits as i32)),
        (Unary::Bitcast, Constant::Double(bits)) => return Some(Constant::Long(bits as i64)),
        _ => {}
    }
    if let Some(x) = operand.as_floating() {
        return match op {
            // Rust's casts saturate and take NaN to zero, as Java's do.
            Unary::Convert if ty == Type::Int => Some(Constant::Int(x as i32)),
            Unary::Convert if ty == Type::Long => Some(Constant::Long(x as i64)),
            Unary::Convert => floating(ty, x),
            Unary::Neg => floating(ty, -x),
            Unary::Abs => floating(ty, x.abs()),
            Unary::Sqrt => floating(ty, x.sqrt()),
            _ => None,
        };
    }
    let x = operand.as_integer()?;
    let unused = 64 - operand.ty().bits();
    let result = match op {
        Unary::Convert if ty == Type::Float => return Some(Constant::Float((x as f32).to_bits())),
        Unary::Convert if ty == Type::Double => return floating(ty, x as f64),
        Unary::Convert => x,
        Unary::Neg => x.wrapping_neg(),
        Unary::Not => !x,
        Unary::LeadingZeros => (x << unused).leading_zeros().min(64 - unused).into(),
        Unary::TrailingZeros => x.trailing_zeros().min(64 - unused).into(),
        Unary::BitCount => (x << unused).count_ones().into(),
        Unary::ReverseBytes => (x << unused).swap_bytes(),
        Unary::SignExtend8 => (x as i8).into(),
        Unary::SignExtend16 => (x as i16).into(),
        Unary::ZeroExtend => (x as u32).into(),
        _ => return None,
    };
    Some(Constant::integer(ty, result))
}

/// A `float` result computed as a `double` and rounded again is exact for these operations.
fn fold_floating(op: Binary, ty: Type, a: f64, b: f64) -> Option<Constant> {
    match op {
        Binary::Add => floating(ty, a + b),
        Binary::Sub => floating(ty, a - b),
        Binary::Mul => floating(ty, a * b),
        Binary::Div => floating(ty, a / b),
        _ => None,
    }
}

/// That of a power of two, by which a product is the same as the quotient.
fn exact_reciprocal(ty: Type, divisor: f64) -> Option<Constant> {
    let is_power_of_two = divisor.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
    floating(ty, divisor.recip()).filter(|_| is_power_of_two && (1e-30..1e30).contains(&divisor.abs()))
}

impl Builder<'_> {
    /// Cuts an `int` down to what a field of this storage would give back. `U8` stands for `boolean`.
    pub(crate) fn narrow(&mut self, storage: Storage, value: Value) -> Value {
        match storage {
            Storage::U8 => self.binary_with(Binary::And, value, 1),
            Storage::U16 => self.binary_with(Binary::And, value, 0xffff),
            Storage::I8 => self.unary(Unary::SignExtend8, Type::Int, value),
            Storage::I16 => self.unary(Unary::SignExtend16, Type::Int, value),
            _ => value,
        }
    }

    pub(crate) fn unary(&mut self, op: Unary, ty: Type, a: Value) -> Value {
        if let Some(folded) = self.graph.as_constant(a).and_then(|constant| fold_unary(op, ty, constant)) {
            return self.constant(folded);
        }
        let (from, range) = (self.graph.ty(a), self.range(a));
        if let Op::Unary(inner) = self.graph[a].op {
            let original = self.graph[a].args[0];
            let undoes = match (op, inner) {
                (Unary::Neg | Unary::Not | Unary::ReverseBytes | Unary::Bitcast, _) => op == inner,
                (Unary::Convert, Unary::Convert | Unary::ZeroExtend) => ty == Type::Int && from == Type::Long,
                _ => false,
            };
            if undoes && self.graph.ty(original) == ty {
                return original;
            }
        }
        let stamp = match op {
            Unary::SignExtend8 | Unary::SignExtend16 => {
                let limit = if op == Unary::SignExtend8 { 0x80 } else { 0x8000 };
                if range.is_within(Range::new(-limit, limit - 1)) {
                    return a;
                }
                Stamp::between(-limit, limit - 1)
            }
            Unary::LeadingZeros | Unary::TrailingZeros | Unary::BitCount => Stamp::between(0, from.bits().into()),
            Unary::Convert if from.is_integer() && ty.is_integer() && range.is_within(Range::full(ty)) => {
                Stamp::Integer(range)
            }
            Unary::ZeroExtend if range.min >= 0 => Stamp::Integer(range),
            Unary::ZeroExtend => Stamp::between(0, u32::MAX.into()),
            Unary::Neg if ty.is_integer() => Stamp::Integer(ranges::binary(Binary::Sub, ty, Range::new(0, 0), range)),
            Unary::Bitcast if ty == Type::Ref => Stamp::NON_NULL,
            _ => Stamp::Any,
        };
        self.numbered(Op::Unary(op), ty, &[a], stamp)
    }

    pub(crate) fn binary(&mut self, op: Binary, mut a: Value, mut b: Value) -> Value {
        let ty = self.graph.ty(a);
        let rank = |value: Value| (self.graph.as_constant(value).is_some(), value);
        if op.is_commutative() && rank(a) > rank(b) {
            (a, b) = (b, a);
        }
        if ty.is_floating() {
            let [x, y] = [a, b].map(|value| self.graph.as_constant(value).and_then(Constant::as_floating));
            return match x.zip(y).and_then(|(x, y)| fold_floating(op, ty, x, y)) {
                Some(folded) => self.constant(folded),
                None if let (Binary::Div, Some(factor)) = (op, y.and_then(|divisor| exact_reciprocal(ty, divisor))) => {
                    let factor = self.constant(factor);
                    self.binary(Binary::Mul, a, factor)
                }
                None => self.numbered(Op::Binary(op), ty, &[a, b], Stamp::Any),
            };
        }
        let range = ranges::binary(op, ty, self.range(a), self.range(b));
        if range.min == range.max {
            return self.integer(ty, range.min);
        }
        let simpler = match self.graph.as_integer(b) {
            Some(constant) => self.simplify_with_constant(op, a, constant),
            None => self.simplify(op, a, b),
        };
        let value = simpler.unwrap_or_else(|| self.numbered(Op::Binary(op), ty, &[a, b], Stamp::Integer(range)));
        // An equal node may have been made where less was known.
        self.refine(value, Stamp::Integer(range));
        value
    }

    /// The operand and the constant, if the value is `operand op constant`.
    pub(crate) fn match_with_constant(&self, op: Binary, value: Value) -> Option<(Value, i64)> {
        let node = Some(&self.graph[value]).filter(|node| node.op == Op::Binary(op))?;
        Some((node.args[0], self.graph.as_integer(node.args[1])?))
    }

    fn simplify_with_constant(&mut self, op: Binary, a: Value, constant: i64) -> Option<Value> {
        use Binary::*;
        let (ty, range) = (self.graph.ty(a), self.range(a));
        let count_mask = i64::from(ty.bits()) - 1;
        let log = (constant > 0 && constant.count_ones() == 1).then(|| constant.trailing_zeros().into());
        Some(match (op, constant) {
            (Add | Sub | Or | Xor | Shl | Shr | UShr | RotateLeft, 0) | (Mul | Div | UDiv, 1) | (And, -1) => a,
            (Mul | Div, -1) => self.unary(Unary::Neg, ty, a),
            (Rem, 1 | -1) => self.zero(ty),
            (Xor, -1) => self.unary(Unary::Not, ty, a),
            (Sub, _) => self.binary_with(Add, a, constant.wrapping_neg()),
            _ if op.is_shift() && constant & count_mask != constant => self.binary_with(op, a, constant & count_mask),
            (Mul, _) => self.binary_with(Shl, a, log?),
            (Div | UDiv, _) if op == UDiv || range.min >= 0 => self.binary_with(UShr, a, log?),
            (Rem | URem, _) if log.is_some() && (op == URem || range.min >= 0) => {
                self.binary_with(And, a, constant - 1)
            }
            (And, 0..) if constant & constant.wrapping_add(1) == 0 && range.is_within(Range::new(0, constant)) => a,
            (And, 0xffff_ffff) if self.graph[a].op == Op::Unary(Unary::Convert) => {
                let narrow = Some(self.graph[a].args[0]).filter(|&it| self.graph.ty(it) == Type::Int)?;
                self.unary(Unary::ZeroExtend, ty, narrow)
            }
            (Xor, 1) if let Op::Compare(condition) = self.graph[a].op => {
                let (x, y) = (self.graph[a].args[0], self.graph[a].args[1]);
                self.compare(condition.negated(self.graph.ty(x)), x, y)
            }
            (Add | And | Or | Xor, _) => {
                let (operand, inner) = self.match_with_constant(op, a)?;
                self.binary_with(op, operand, ranges::evaluate(op, ty, inner, constant)?)
            }
            _ => return None,
        })
    }

    fn simplify(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        use Binary::*;
        let (ty, left) = (self.graph.ty(a), &self.graph[a]);
        Some(match op {
            Sub | Xor if a == b => self.zero(ty),
            And | Or if a == b => a,
            Sub if self.graph.as_integer(a) == Some(0) => self.unary(Unary::Neg, ty, b),
            Sub if left.op == Op::Binary(Add) && left.args.contains(&b) => left.args[usize::from(left.args[0] == b)],
            Or | Xor | Add => {
                let ((x, up), (y, down)) = [(a, b), (b, a)]
                    .into_iter()
                    .find_map(|(a, b)| self.match_with_constant(Shl, a).zip(self.match_with_constant(UShr, b)))?;
                (x == y && up + down == i64::from(ty.bits())).then(|| self.binary_with(RotateLeft, x, up))?
            }
            _ => return None,
        })
    }

    pub(crate) fn compare(&mut self, condition: Condition, a: Value, b: Value) -> Value {
        let (condition, a, b) = self.canonical_condition(condition, a, b);
        if let Some(holds) = self.decide(condition, a, b) {
            return self.int(holds.into());
        }
        if self.graph.as_constant(b) == Some(Constant::Int(0)) && self.graph[a].stamp == Stamp::BOOLEAN {
            match condition {
                Condition::Ne => return a,
                Condition::Eq => return self.binary_with(Binary::Xor, a, 1),
                _ => {}
            }
        }
        self.numbered(Op::Compare(condition), Type::Int, &[a, b], Stamp::BOOLEAN)
    }

    pub(crate) fn select(&mut self, condition: Condition, a: Value, b: Value, holds: Value, fails: Value) -> Value {
        let (condition, a, b) = self.canonical_condition(condition, a, b);
        let (ty, compared) = (self.graph.ty(holds), self.graph.ty(a));
        match (self.decide(condition, a, b), self.graph.as_constant(holds), self.graph.as_constant(fails)) {
            _ if holds == fails => return holds,
            (Some(known), ..) => return if known { holds } else { fails },
            (_, Some(Constant::Int(1)), Some(Constant::Int(0))) => return self.compare(condition, a, b),
            (_, Some(Constant::Int(0)), Some(Constant::Int(1))) => {
                return self.compare(condition.negated(compared), a, b);
            }
            _ => {}
        }
        let stamp_if = |condition: Condition, value: Value| match value {
            _ if !compared.is_integer() || !condition.is_order() => self.stamp(value),
            _ if value == a => Stamp::Integer(ranges::satisfying(condition, self.range(a), self.range(b))),
            _ if value == b => Stamp::Integer(ranges::satisfying(condition.swapped(), self.range(b), self.range(a))),
            _ => self.stamp(value),
        };
        let stamp =
            crate::types::union(self.vm, stamp_if(condition, holds), stamp_if(condition.negated(compared), fails));
        let value = self.numbered(Op::Select(condition), ty, &[a, b, holds, fails], stamp);
        // A minimum is at most either operand, and a maximum at least.
        if ty.is_integer() && ([holds, fails] == [a, b] || [holds, fails] == [b, a]) {
            let bound = match if holds == a { condition } else { condition.swapped() } {
                Condition::Lt | Condition::Le => Condition::Le,
                Condition::Gt | Condition::Ge => Condition::Ge,
                _ => return value,
            };
            self.learn(bound, value, a);
            self.learn(bound, value, b);
        }
        value
    }

    pub(crate) fn compare_three_way(&mut self, unordered: i8, a: Value, b: Value) -> Value {
        let outcomes = [(Condition::Lt, -1), (Condition::Eq, 0), (Condition::Gt, 1)];
        match outcomes.iter().find(|outcome| self.decide(outcome.0, a, b) == Some(true)) {
            Some(outcome) => self.int(outcome.1),
            None => self.numbered(Op::CompareThreeWay(unordered), Type::Int, &[a, b], Stamp::between(-1, 1)),
        }
    }
}
