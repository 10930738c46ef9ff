//! `Math`, and the bit operations of the boxes.

use super::{Call, Plugins};
use crate::builder::Builder;
use crate::ir::{Binary, Condition, Op, Type, Unary, Value};

pub(super) const MATH: Plugins = &[
    ("abs", "(D)", |b, call| unary(b, call, Unary::Abs)),
    ("abs", "(F)", |b, call| unary(b, call, Unary::Abs)),
    ("abs", "(I)", absolute),
    ("abs", "(J)", absolute),
    ("ceil", "(D)", |b, call| unary(b, call, Unary::Ceil)),
    ("floor", "(D)", |b, call| unary(b, call, Unary::Floor)),
    ("rint", "(D)", |b, call| unary(b, call, Unary::Rint)),
    ("sqrt", "(D)", |b, call| unary(b, call, Unary::Sqrt)),
    ("max", "(II)", |b, call| extreme(b, call, Condition::Ge)),
    ("max", "(JJ)", |b, call| extreme(b, call, Condition::Ge)),
    ("min", "(II)", |b, call| extreme(b, call, Condition::Le)),
    ("min", "(JJ)", |b, call| extreme(b, call, Condition::Le)),
    ("multiplyHigh", "(JJ)", |b, call| binary(b, call, Binary::MulHigh)),
    ("unsignedMultiplyHigh", "(JJ)", |b, call| binary(b, call, Binary::UMulHigh)),
];

pub(super) const INTEGER: Plugins = &[
    ("bitCount", "", |b, call| unary(b, call, Unary::BitCount)),
    ("numberOfLeadingZeros", "", |b, call| unary(b, call, Unary::LeadingZeros)),
    ("numberOfTrailingZeros", "", |b, call| unary(b, call, Unary::TrailingZeros)),
    ("reverseBytes", "", |b, call| unary(b, call, Unary::ReverseBytes)),
    ("rotateLeft", "", |b, call| binary(b, call, Binary::RotateLeft)),
    ("rotateRight", "", rotate_right),
    ("divideUnsigned", "", |b, call| binary(b, call, Binary::UDiv)),
    ("remainderUnsigned", "", |b, call| binary(b, call, Binary::URem)),
];

pub(super) const FLOATING: Plugins = &[
    ("doubleToRawLongBits", "", |b, call| unary(b, call, Unary::Bitcast)),
    ("floatToRawIntBits", "", |b, call| unary(b, call, Unary::Bitcast)),
    ("intBitsToFloat", "", |b, call| unary(b, call, Unary::Bitcast)),
    ("longBitsToDouble", "", |b, call| unary(b, call, Unary::Bitcast)),
];

fn unary(b: &mut Builder, call: &Call, op: Unary) -> Option<Value> {
    Some(b.unary(op, call.returns.ty, call.args[0]))
}

fn binary(b: &mut Builder, call: &Call, op: Binary) -> Option<Value> {
    if op.is_division() {
        b.effect(Op::ZeroCheck, &call.args[1..]);
    }
    Some(b.binary(op, call.args[0], call.args[1]))
}

fn rotate_right(b: &mut Builder, call: &Call) -> Option<Value> {
    let count = b.unary(Unary::Neg, Type::Int, call.args[1]);
    Some(b.binary(Binary::RotateLeft, call.args[0], count))
}

fn absolute(b: &mut Builder, call: &Call) -> Option<Value> {
    let (value, ty) = (call.args[0], call.returns.ty);
    let (zero, negated) = (b.zero(ty), b.unary(Unary::Neg, ty, value));
    Some(b.select(Condition::Lt, value, zero, negated, value))
}

fn extreme(b: &mut Builder, call: &Call, first_wins: Condition) -> Option<Value> {
    Some(b.select(first_wins, call.args[0], call.args[1], call.args[0], call.args[1]))
}
