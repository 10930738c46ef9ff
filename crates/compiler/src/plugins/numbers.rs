//! `Math`, and the bit operations of the boxes.
//!
//! They assume that the interpreter calls the same functions of the runtime, so that a result does not change when its
//! method is compiled.

use abi::RuntimeCall;

use super::{Call, Plugins};
use crate::builder::{Builder, Label};
use crate::cfg::RARELY;
use crate::ir::{Binary, Condition, Constant, Op, Range, Stamp, Type, Unary, Value};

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
    ("max", "(FF)", |b, call| binary(b, call, Binary::Max)),
    ("max", "(DD)", |b, call| binary(b, call, Binary::Max)),
    ("min", "(FF)", |b, call| binary(b, call, Binary::Min)),
    ("min", "(DD)", |b, call| binary(b, call, Binary::Min)),
    ("min", "(II)", |b, call| extreme(b, call, Condition::Le)),
    ("min", "(JJ)", |b, call| extreme(b, call, Condition::Le)),
    ("addExact", "", |b, call| exact(b, call, Binary::Add, Condition::SumOverflows)),
    ("subtractExact", "", |b, call| exact(b, call, Binary::Sub, Condition::SumOverflows)),
    ("multiplyExact", "(II)", |b, call| exact(b, call, Binary::Mul, Condition::ProductOverflows)),
    ("multiplyExact", "(JJ)", |b, call| exact(b, call, Binary::Mul, Condition::ProductOverflows)),
    ("multiplyHigh", "(JJ)", |b, call| binary(b, call, Binary::MulHigh)),
    ("unsignedMultiplyHigh", "(JJ)", |b, call| binary(b, call, Binary::UMulHigh)),
];

/// The functions in which `Math` may differ from `StrictMath`.
pub(super) const ROUNDED_MATH: Plugins = &[
    ("copySign", "", |b, call| binary(b, call, Binary::CopySign)),
    ("signum", "", signum),
    ("sin", "(D)", |b, call| in_runtime(b, call, RuntimeCall::Sin)),
    ("cos", "(D)", |b, call| in_runtime(b, call, RuntimeCall::Cos)),
    ("tan", "(D)", |b, call| in_runtime(b, call, RuntimeCall::Tan)),
    ("tanh", "(D)", |b, call| in_runtime(b, call, RuntimeCall::Tanh)),
    ("exp", "(D)", |b, call| in_runtime(b, call, RuntimeCall::Exp)),
    ("log", "(D)", |b, call| in_runtime(b, call, RuntimeCall::Log)),
    ("log10", "(D)", |b, call| in_runtime(b, call, RuntimeCall::Log10)),
    ("cbrt", "(D)", |b, call| in_runtime(b, call, RuntimeCall::Cbrt)),
    ("pow", "(DD)", power),
    ("fma", "(DDD)", |b, call| fma(b, call, RuntimeCall::Fma)),
    ("fma", "(FFF)", |b, call| fma(b, call, RuntimeCall::FloatFma)),
];

pub(super) const INTEGER: Plugins = &[
    ("bitCount", "", |b, call| unary(b, call, Unary::BitCount)),
    ("numberOfLeadingZeros", "", |b, call| unary(b, call, Unary::LeadingZeros)),
    ("numberOfTrailingZeros", "", |b, call| unary(b, call, Unary::TrailingZeros)),
    ("reverseBytes", "", |b, call| unary(b, call, Unary::ReverseBytes)),
    ("rotateLeft", "", |b, call| binary(b, call, Binary::RotateLeft)),
    ("rotateRight", "", rotate_right),
    ("compress", "", |b, call| gather_bits(b, call, Binary::Compress)),
    ("expand", "", |b, call| gather_bits(b, call, Binary::Expand)),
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

fn gather_bits(b: &mut Builder, call: &Call, op: Binary) -> Option<Value> {
    b.vm.target().processor().has_bit_manipulation.then(|| binary(b, call, op))?
}

fn in_runtime(b: &mut Builder, call: &Call, function: RuntimeCall) -> Option<Value> {
    Some(b.call_runtime(function, call.returns.ty, call.args))
}

fn fma(b: &mut Builder, call: &Call, function: RuntimeCall) -> Option<Value> {
    if b.vm.target().processor().has_fma {
        Some(b.emit(Op::Fma, call.returns.ty, call.args, Stamp::Any))
    } else {
        in_runtime(b, call, function)
    }
}

/// The runtime rounds correctly, as a multiplication does.
fn power(b: &mut Builder, call: &Call) -> Option<Value> {
    if b.graph.as_constant(call.args[1]).and_then(Constant::as_floating) == Some(2.0) {
        return Some(b.binary(Binary::Mul, call.args[0], call.args[0]));
    }
    in_runtime(b, call, RuntimeCall::Pow)
}

/// Unlike the method's own test, this one can be decided by ranges, and taken out of a counted loop.
/// `!a + b` is `!(a - b)`, so one overflows when the other does.
fn exact(b: &mut Builder, call: &Call, op: Binary, overflow: Condition) -> Option<Value> {
    let mut overflows = Label::default();
    let left = if op == Binary::Sub { b.unary(Unary::Not, call.returns.ty, call.args[0]) } else { call.args[0] };
    b.goto_if(overflow, left, call.args[1], RARELY, &mut overflows);
    call.throw_at(b, overflows);
    binary(b, call, op)
}

/// One test finds the zeros and NaN, which are their own result.
fn signum(b: &mut Builder, call: &Call) -> Option<Value> {
    let (value, ty, [mut signed, mut done]) = (call.args[0], call.returns.ty, [Label::default(), Label::default()]);
    let (size, zero, one) = (b.unary(Unary::Abs, ty, value), b.zero(ty), b.int(1));
    b.goto_if(Condition::Gt, size, zero, 0.95, &mut signed);
    b.goto(&mut done, &[value]);
    b.bind(signed);
    let one = b.convert(ty, one);
    let sign = b.binary(Binary::CopySign, one, value);
    Some(b.join_with(done, sign))
}

fn rotate_right(b: &mut Builder, call: &Call) -> Option<Value> {
    let count = b.unary(Unary::Neg, Type::Int, call.args[1]);
    Some(b.binary(Binary::RotateLeft, call.args[0], count))
}

fn absolute(b: &mut Builder, call: &Call) -> Option<Value> {
    let (value, ty) = (call.args[0], call.returns.ty);
    let negated = b.unary(Unary::Neg, ty, value);
    // As a maximum, it can run on vectors.
    let result = b.select(Condition::Ge, value, negated, value, negated);
    if b.range(value).min > Range::full(ty).min {
        b.refine(result, Stamp::between(0, Range::full(ty).max));
    }
    Some(result)
}

fn extreme(b: &mut Builder, call: &Call, first_wins: Condition) -> Option<Value> {
    Some(b.select(first_wins, call.args[0], call.args[1], call.args[0], call.args[1]))
}
