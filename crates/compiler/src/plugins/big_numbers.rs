//! The products of `BigInteger`'s digits, which the runtime computes in longer ones. `bulk.rs` says what they assume.

use abi::RuntimeCall;

use super::bulk::{require_at_most, span};
use super::{Call, Plugins};
use crate::builder::{Builder, Label};
use crate::cfg::RARELY;
use crate::ir::{Binary, Condition, Storage, Type, Value};

pub(super) const BIG_INTEGER: Plugins = &[
    ("implMultiplyToLen", "([II[II[I)", |b, call| multiply(b, call, call.args.try_into().ok()?)),
    ("implSquareToLen", "([II[II)", |b, call| {
        let &[x, length, product, _] = call.args else { return None };
        multiply(b, call, [x, length, x, length, product])
    }),
    ("implMontgomeryMultiply", "([I[I[IIJ[I)", |b, call| montgomery(b, call, call.args.try_into().ok()?)),
    ("implMontgomerySquare", "([I[IIJ[I)", |b, call| {
        let &[a, modulus, length, inverse, product] = call.args else { return None };
        montgomery(b, call, [a, a, modulus, length, inverse, product])
    }),
];

/// The runtime's longer digits do not pay for converting a number of fewer `int`s than this.
const LONG_NUMBER: i64 = 6;
/// The runtime takes about half a millisecond if the lengths have this product. The library itself bounds the numbers
/// of Montgomery's product.
const MAX_DIGIT_PAIRS: u32 = 1 << 21;

fn multiply(b: &mut Builder, call: &Call, [x, x_length, y, y_length, product]: [Value; 5]) -> Option<Value> {
    let (mut slow, zero, length) = (Label::default(), b.int(0), b.binary(Binary::Add, x_length, y_length));
    for length in [x_length, y_length] {
        b.goto_if_constant(Condition::Lt, length, LONG_NUMBER, 0.3, &mut slow);
    }
    let [rows, columns] = [x_length, y_length].map(|length| b.convert(Type::Long, length));
    let pairs = b.binary(Binary::Mul, rows, columns);
    require_at_most(b, pairs, MAX_DIGIT_PAIRS, &mut slow);
    let [x, y, z] = [(x, x_length), (y, y_length), (product, length)]
        .map(|(array, length)| span(b, Storage::I32, [array, zero, length], &mut slow));
    b.call_runtime(RuntimeCall::MultiplyDigits, Type::Void, &[z, x, x_length, y, y_length]);
    Some(call.or_invoke(b, product, slow))
}

fn montgomery(b: &mut Builder, call: &Call, [x, y, modulus, length, inverse, product]: [Value; 6]) -> Option<Value> {
    let (mut slow, zero) = (Label::default(), b.int(0));
    b.goto_if_constant(Condition::AnyBits, length, 1, RARELY, &mut slow);
    b.goto_if_constant(Condition::Eq, length, 0, RARELY, &mut slow);
    let [x, y, modulus, z] =
        [x, y, modulus, product].map(|array| span(b, Storage::I32, [array, zero, length], &mut slow));
    b.call_runtime(RuntimeCall::MultiplyModular, Type::Void, &[z, x, y, modulus, length, inverse]);
    Some(call.or_invoke(b, product, slow))
}
