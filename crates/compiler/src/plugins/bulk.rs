//! The class library's loops over whole strings and numbers, which the runtime has faster versions of.
//!
//! Each plugin checks the ranges that the runtime will touch, and leaves any that is wrong to the real method.

use abi::{RuntimeCall, object};

use super::{Call, Plugins};
use crate::builder::{Builder, Label};
use crate::cfg::RARELY;
use crate::ir::{Access, Base, Binary, Condition, Exit, Location, Op, Stamp, Storage, Type, Value};

pub(super) const STRING_LATIN1: Plugins = &[
    ("equals", "([B[B)", equals),
    ("indexOfChar", "([BIII)", index_of_byte),
    ("indexOf", "([BI[BII)", index_of_bytes),
    ("inflate", "([BI[CII)", inflate),
];

pub(super) const STRING_UTF16: Plugins = &[("compress", "([CI[BII)", |b, call| compress(b, call, 0xff))];

pub(super) const STRING_CODING: Plugins = &[
    ("countPositives", "([BII)", count_positives),
    ("implEncodeAsciiArray", "([CI[BII)", |b, call| compress(b, call, 0x7f)),
];

pub(super) const ARRAYS_SUPPORT: Plugins = &[
    ("unsignedHashCode", "(I[BII)", |b, call| hash(b, call, Storage::U8, RuntimeCall::HashUnsignedBytes)),
    ("hashCode", "(I[BII)", |b, call| hash(b, call, Storage::I8, RuntimeCall::HashBytes)),
    ("hashCode", "(I[CII)", |b, call| hash(b, call, Storage::U16, RuntimeCall::HashChars)),
    ("hashCode", "(I[III)", |b, call| hash(b, call, Storage::I32, RuntimeCall::HashInts)),
];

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

/// The address of `count` elements from `start`. Goes to `slow` unless the array has them.
fn span(b: &mut Builder, storage: Storage, [array, start, count]: [Value; 3], slow: &mut Label) -> Value {
    b.goto_if_constant(Condition::Eq, array, 0, RARELY, slow);
    b.goto_if_constant(Condition::Lt, start, 0, RARELY, slow);
    b.goto_if_constant(Condition::Lt, count, 0, RARELY, slow);
    let (end, length) = (b.binary(Binary::Add, start, count), b.array_length(array));
    b.goto_if(Condition::UGt, end, length, RARELY, slow);
    let (access, address) = b.canonical_address(Access::element(storage), &[array, start]);
    b.emit(Op::AddressOf(access), Type::Long, &address, Stamp::Any)
}

/// A word at a time from the length on. Objects are padded with zeros to whole words.
fn equals(b: &mut Builder, call: &Call) -> Option<Value> {
    const WORDS: Access = Access::new(Storage::I64, Base::Object, object::ARRAY_LENGTH, Location::Any);
    let &[left, right] = call.args else { return None };
    if b.is_cold() || !b.is_reachable() {
        return None;
    }
    let [mut slow, mut differs, mut same, mut done] = [(); 4].map(|()| Label::default());
    b.goto_if_constant(Condition::Eq, left, 0, RARELY, &mut slow);
    b.goto_if_constant(Condition::Eq, right, 0, RARELY, &mut slow);
    let [first, second] = [left, right].map(|array| b.load(WORDS, &[array]));
    b.goto_if(Condition::Ne, first, second, 0.4, &mut differs);
    let length = b.array_length(left);
    let size = b.binary_with(Binary::Add, length, (object::array_base(0) - object::ARRAY_LENGTH - 1).into());
    let last = b.binary_with(Binary::UShr, size, 3);
    b.goto_if_constant(Condition::Eq, last, 0, 0.2, &mut same);
    if b.is_reachable() {
        let header = b.begin_loop(&[(last, Stamp::between(1, i32::MAX.into()))], []);
        let index = b.graph[header].params[0];
        let [first, second] = [left, right].map(|array| b.load(WORDS.indexed(3), &[array, index]));
        b.goto_if(Condition::Ne, first, second, 0.1, &mut differs);
        let next = b.binary_with(Binary::Add, index, -1);
        b.goto_if_constant(Condition::Eq, next, 0, 0.5, &mut same);
        b.end(Exit::Jump(header, [next][..].into()));
    }
    let [no, yes] = [0, 1].map(|value| b.int(value));
    b.bind(same);
    b.goto(&mut done, &[yes]);
    b.bind(differs);
    let result = b.join_with(done, no);
    Some(call.or_invoke(b, result, slow))
}

/// The result of a search that started at `from`.
fn found_at(b: &mut Builder, distance: Value, from: Value) -> Value {
    let (zero, index) = (b.int(0), b.binary(Binary::Add, distance, from));
    b.select(Condition::Lt, distance, zero, distance, index)
}

fn index_of_byte(b: &mut Builder, call: &Call) -> Option<Value> {
    let (&[array, byte, from, end], false) = (call.args, b.is_cold()) else { return None };
    let (mut slow, count) = (Label::default(), b.binary(Binary::Sub, end, from));
    let text = span(b, Storage::U8, [array, from, count], &mut slow);
    let distance = b.call_runtime(RuntimeCall::FindByte, Type::Int, &[text, count, byte]);
    let index = found_at(b, distance, from);
    Some(call.or_invoke(b, index, slow))
}

fn index_of_bytes(b: &mut Builder, call: &Call) -> Option<Value> {
    let (&[array, end, wanted, length, from], false) = (call.args, b.is_cold()) else { return None };
    let (mut slow, count, zero) = (Label::default(), b.binary(Binary::Sub, end, from), b.int(0));
    b.goto_if_constant(Condition::Eq, length, 0, RARELY, &mut slow);
    let text = span(b, Storage::U8, [array, from, count], &mut slow);
    let wanted = span(b, Storage::U8, [wanted, zero, length], &mut slow);
    let distance = b.call_runtime(RuntimeCall::FindBytes, Type::Int, &[text, count, wanted, length]);
    let index = found_at(b, distance, from);
    Some(call.or_invoke(b, index, slow))
}

fn inflate(b: &mut Builder, call: &Call) -> Option<Value> {
    let (&[source, from, destination, to, count], false) = (call.args, b.is_cold()) else { return None };
    let mut slow = Label::default();
    let from = span(b, Storage::U8, [source, from, count], &mut slow);
    let to = span(b, Storage::U16, [destination, to, count], &mut slow);
    b.call_runtime(RuntimeCall::WidenBytes, Type::Void, &[to, from, count]);
    Some(call.or_invoke(b, count, slow))
}

fn compress(b: &mut Builder, call: &Call, highest: i32) -> Option<Value> {
    let (&[source, from, destination, to, count], false) = (call.args, b.is_cold()) else { return None };
    let (mut slow, highest) = (Label::default(), b.int(highest));
    let from = span(b, Storage::U16, [source, from, count], &mut slow);
    let to = span(b, Storage::U8, [destination, to, count], &mut slow);
    let copied = b.call_runtime(RuntimeCall::NarrowChars, Type::Int, &[to, from, count, highest]);
    Some(call.or_invoke(b, copied, slow))
}

fn count_positives(b: &mut Builder, call: &Call) -> Option<Value> {
    let (&[array, from, count], false) = (call.args, b.is_cold()) else { return None };
    let mut slow = Label::default();
    let bytes = span(b, Storage::U8, [array, from, count], &mut slow);
    let positives = b.call_runtime(RuntimeCall::CountAscii, Type::Int, &[bytes, count]);
    Some(call.or_invoke(b, positives, slow))
}

fn hash(b: &mut Builder, call: &Call, storage: Storage, leaf: RuntimeCall) -> Option<Value> {
    let (&[initial, array, from, count], false) = (call.args, b.is_cold()) else { return None };
    let mut slow = Label::default();
    let elements = span(b, storage, [array, from, count], &mut slow);
    let hash = b.call_runtime(leaf, Type::Int, &[elements, count, initial]);
    Some(call.or_invoke(b, hash, slow))
}

/// The runtime's longer digits do not pay for converting a number of fewer `int`s than this.
const LONG_NUMBER: i64 = 6;

fn multiply(b: &mut Builder, call: &Call, [x, x_length, y, y_length, product]: [Value; 5]) -> Option<Value> {
    let (mut slow, zero, length) = (Label::default(), b.int(0), b.binary(Binary::Add, x_length, y_length));
    for length in [x_length, y_length] {
        b.goto_if_constant(Condition::Lt, length, LONG_NUMBER, 0.3, &mut slow);
    }
    let [x, y, z] = [(x, x_length), (y, y_length), (product, length)]
        .map(|(array, length)| span(b, Storage::I32, [array, zero, length], &mut slow));
    b.call_runtime(RuntimeCall::MultiplyDigits, Type::Void, &[z, x, x_length, y, y_length]);
    Some(call.or_invoke(b, product, slow))
}

fn montgomery(b: &mut Builder, call: &Call, [x, y, modulus, length, inverse, product]: [Value; 6]) -> Option<Value> {
    let (mut slow, zero) = (Label::default(), b.int(0));
    b.goto_if_constant(Condition::AnyBits, length, 1, RARELY, &mut slow);
    let [x, y, modulus, z] =
        [x, y, modulus, product].map(|array| span(b, Storage::I32, [array, zero, length], &mut slow));
    b.call_runtime(RuntimeCall::MultiplyModular, Type::Void, &[z, x, y, modulus, length, inverse]);
    Some(call.or_invoke(b, product, slow))
}
