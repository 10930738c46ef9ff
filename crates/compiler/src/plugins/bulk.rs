//! The class library's loops over whole strings and arrays, which the runtime has faster versions of.
//!
//! Each plugin checks the ranges that the runtime will touch, and leaves any that is wrong to the real method. One that
//! is too long for a call without a safepoint is scanned in pieces, or else left to the method too, whose loop polls.
//!
//! Another thread may write to the arrays meanwhile, so the runtime stays within the ranges whatever it reads there.
//! `equals` assumes that arrays are padded with zeros.

use abi::{MAX_SCAN_SIZE, RuntimeCall, SEARCH_UNFINISHED, object};

use super::arrays::CHAR_IN_BYTES;
use super::{Call, Plugins};
use crate::builder::{Builder, Label};
use crate::cfg::RARELY;
use crate::ir::{Access, Base, Binary, Condition, Exit, Location, Op, Stamp, Storage, Type, Unary, Value};

pub(super) const STRING_LATIN1: Plugins = &[
    ("equals", "([B[B)", equals),
    ("indexOfChar", "([BIII)", index_of_byte),
    ("indexOf", "([BI[BII)", index_of_bytes),
    ("inflate", "([BI[CII)", |b, call| inflate(b, call, chars)),
    ("inflate", "([BI[BII)", |b, call| inflate(b, call, chars_in_bytes)),
];

pub(super) const STRING_UTF16: Plugins = &[
    ("compress", "([CI[BII)", |b, call| compress(b, call, chars, 0xff)),
    ("compress", "([BI[BII)", |b, call| compress(b, call, chars_in_bytes, 0xff)),
    ("getChars", "([BII[CI)", |b, call| {
        let &[source, from, end, destination, to] = call.args else { return None };
        copy_chars(b, call, (chars_in_bytes, [source, from, end]), (chars, [destination, to]))
    }),
    ("putChars", "([BI[CII)", |b, call| {
        let &[destination, to, source, from, end] = call.args else { return None };
        copy_chars(b, call, (chars, [source, from, end]), (chars_in_bytes, [destination, to]))
    }),
    ("toBytes", "([CII)", to_bytes),
    ("indexOfChar", "([BIII)", index_of_char),
    ("indexOfUnsafe", "([BI[BII)", |b, call| index_of_chars(b, call, chars_in_bytes, RuntimeCall::FindChars)),
    ("indexOfLatin1Unsafe", "([BI[BII)", |b, call| {
        index_of_chars(b, call, |b, range, slow| span(b, Storage::U8, range, slow), RuntimeCall::FindBytesInChars)
    }),
    ("compareValues", "([B[BII)", compare_chars),
];

pub(super) const LATIN1_ENCODER: Plugins =
    &[("implEncodeISOArray", "([CI[BII)", |b, call| compress(b, call, chars, 0xff))];

pub(super) const STRING_CODING: Plugins = &[
    ("countPositives", "([BII)", count_positives),
    ("implEncodeAsciiArray", "([CI[BII)", |b, call| compress(b, call, chars, 0x7f)),
    ("implEncodeISOArray", "([BI[BII)", |b, call| compress(b, call, chars_in_bytes, 0xff)),
];

pub(super) const ARRAYS_SUPPORT: Plugins = &[
    ("vectorizedMismatch", "", mismatch),
    ("unsignedHashCode", "(I[BII)", |b, call| hash(b, call, Storage::U8, RuntimeCall::HashUnsignedBytes)),
    ("hashCode", "(I[BII)", |b, call| hash(b, call, Storage::I8, RuntimeCall::HashBytes)),
    ("hashCode", "(I[CII)", |b, call| hash(b, call, Storage::U16, RuntimeCall::HashChars)),
    ("utf16hashCode", "(I[BII)", |b, call| hash_with(b, call, (CHAR_IN_BYTES, 1), RuntimeCall::HashChars)),
    ("hashCode", "(I[III)", |b, call| hash(b, call, Storage::I32, RuntimeCall::HashInts)),
];

pub(super) const QUICKSORT: Plugins = &[
    ("sort", "(Ljava/util/DualPivotQuicksort$Sorter;[IIII)", |b, call| {
        sort(b, call, Storage::I32, RuntimeCall::SortInts)
    }),
    ("sort", "(Ljava/util/DualPivotQuicksort$Sorter;[JIII)", |b, call| {
        sort(b, call, Storage::I64, RuntimeCall::SortLongs)
    }),
    ("sort", "(Ljava/util/DualPivotQuicksort$Sorter;[FIII)", |b, call| {
        sort(b, call, Storage::F32, RuntimeCall::SortFloats)
    }),
    ("sort", "(Ljava/util/DualPivotQuicksort$Sorter;[DIII)", |b, call| {
        sort(b, call, Storage::F64, RuntimeCall::SortDoubles)
    }),
];

/// Gives the address of a range of chars, as [`span`] does.
type Span = fn(&mut Builder, [Value; 3], &mut Label) -> Value;

/// The address of `count` elements from `start`. Goes to `slow` unless the array has them, and they are few enough for
/// a leaf.
pub(super) fn span(b: &mut Builder, storage: Storage, range: [Value; 3], slow: &mut Label) -> Value {
    require_at_most(b, range[2], MAX_SCAN_SIZE >> storage.shift(), slow);
    unbounded_span(b, storage, range, slow)
}

/// The same for a leaf whose work is bounded in another way.
pub(super) fn unbounded_span(b: &mut Builder, storage: Storage, range: [Value; 3], slow: &mut Label) -> Value {
    span_of(b, Access::element(storage), 0, range, slow)
}

/// Goes to `slow` if a count is negative or above `max`. That takes one test, as the first alone would.
pub(super) fn require_at_most(b: &mut Builder, count: Value, max: u32, slow: &mut Label) {
    b.goto_if_constant(Condition::UGt, count, max.into(), RARELY, slow);
}

fn chars(b: &mut Builder, range: [Value; 3], slow: &mut Label) -> Value {
    span(b, Storage::U16, range, slow)
}

fn chars_in_bytes(b: &mut Builder, range: [Value; 3], slow: &mut Label) -> Value {
    require_at_most(b, range[2], MAX_SCAN_SIZE / 2, slow);
    span_of(b, CHAR_IN_BYTES, 1, range, slow)
}

/// Each unit of the range takes `1 << shift` of the array's elements.
fn span_of(b: &mut Builder, unit: Access, shift: i64, [array, start, count]: [Value; 3], slow: &mut Label) -> Value {
    b.goto_if_constant(Condition::Eq, array, 0, RARELY, slow);
    b.goto_if_constant(Condition::Lt, start, 0, RARELY, slow);
    b.goto_if_constant(Condition::Lt, count, 0, RARELY, slow);
    let (end, length) = (b.binary(Binary::Add, start, count), b.array_length(array));
    let units = b.binary_with(Binary::UShr, length, shift);
    b.goto_if(Condition::UGt, end, units, RARELY, slow);
    let (access, address) = b.canonical_address(unit, &[array, start]);
    b.emit(Op::AddressOf(access), Type::Long, &address, Stamp::Any)
}

/// A word at a time from the length on. Objects are padded with zeros to whole words.
fn equals(b: &mut Builder, call: &Call) -> Option<Value> {
    const WORDS: Access = Access::new(Storage::I64, Base::Object, object::ARRAY_LENGTH, Location::Any);
    let &[left, right] = call.args else { return None };
    if b.is_cold() || !b.is_reachable() {
        return None;
    }
    let [mut slow, mut long, mut differs, mut same, mut done] = [(); 5].map(|()| Label::default());
    b.goto_if_constant(Condition::Eq, left, 0, RARELY, &mut slow);
    b.goto_if_constant(Condition::Eq, right, 0, RARELY, &mut slow);
    let [first, second] = [left, right].map(|array| b.load(WORDS, &[array]));
    b.goto_if(Condition::Ne, first, second, 0.4, &mut differs);
    // The lengths are equal, and that of a literal needs no test.
    let length = b.array_length(if b.graph.as_constant(right).is_some() { right } else { left });
    if b.graph.is_hot {
        b.goto_if_constant(Condition::Gt, length, SHORT_RANGE, 0.005, &mut long);
    } else {
        require_at_most(b, length, MAX_SCAN_SIZE, &mut slow);
    }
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
    b.bind(long);
    let addresses = [left, right].map(|array| span(b, Storage::U8, [array, no, length], &mut slow));
    let offset = first_difference(b, addresses, length, 0);
    b.goto_if_constant(Condition::Ge, offset, 0, 0.5, &mut differs);
    b.goto(&mut same, &[]);
    b.bind(same);
    b.goto(&mut done, &[yes]);
    b.bind(differs);
    let result = b.join_with(done, no);
    Some(call.or_invoke(b, result, slow))
}

/// The index of the first of so many elements that differs between two addresses, or -1.
fn first_difference(b: &mut Builder, [left, right]: [Value; 2], count: Value, shift: i64) -> Value {
    let count = b.unary(Unary::ZeroExtend, Type::Long, count);
    let bytes = b.binary_with(Binary::Shl, count, shift);
    let offset = b.call_runtime(RuntimeCall::Mismatch, Type::Long, &[left, right, bytes]);
    let index = b.binary_with(Binary::Shr, offset, shift);
    b.convert(Type::Int, index)
}

/// A short text is compared in line: a word at a time, and then by chars.
fn compare_chars(b: &mut Builder, call: &Call) -> Option<Value> {
    const WORD: Access = Access { storage: Storage::I64, ..CHAR_IN_BYTES };
    const IN_WORD: i64 = 4;
    const IN_LINE: i64 = SHORT_RANGE / 2;
    let (&[left, right, left_length, right_length], true) = (call.args, b.graph.is_hot && !b.is_cold()) else {
        return None;
    };
    let [mut slow, mut rest, mut tail, mut same, mut differs, mut done] = [(); 6].map(|()| Label::default());
    let (frequency, zero, count) = (b.frequency(), b.int(0), b.min(left_length, right_length));
    let addresses = [left, right].map(|array| chars_in_bytes(b, [array, zero, count], &mut slow));
    let difference = |b: &mut Builder, index: Value| {
        let [first, second] = [left, right].map(|array| b.load(CHAR_IN_BYTES, &[array, index]));
        b.binary(Binary::Sub, first, second)
    };
    let mut passed = zero;
    if b.is_reachable() {
        let header = b.begin_loop(&[(zero, Stamp::between(0, IN_LINE))], []);
        passed = b.graph[header].params[0];
        let next = b.binary_with(Binary::Add, passed, IN_WORD);
        b.goto_if(Condition::Gt, next, count, 0.1, &mut tail);
        let [first, second] = [left, right].map(|array| b.load(WORD, &[array, passed]));
        b.goto_if(Condition::Ne, first, second, 0.4, &mut tail);
        b.goto_if_constant(Condition::Gt, next, IN_LINE, 0.01, &mut rest);
        b.end(Exit::Jump(header, [next][..].into()));
    }
    // If another thread changes the word that differed, this loop runs on to the count, which is bounded.
    if b.bind(tail).is_some() {
        let header = b.begin_loop(&[(passed, Stamp::between(0, (MAX_SCAN_SIZE / 2).into()))], []);
        let index = b.graph[header].params[0];
        b.goto_if(Condition::Ge, index, count, 0.1, &mut same);
        let (result, mut equal) = (difference(b, index), Label::default());
        b.goto_if_constant(Condition::Eq, result, 0, 0.6, &mut equal);
        b.goto(&mut done, &[result]);
        b.bind(equal);
        let next = b.binary_with(Binary::Add, index, 1);
        b.end(Exit::Jump(header, [next][..].into()));
    }
    b.bind(rest);
    let index = first_difference(b, addresses, count, 1);
    b.goto_if_constant(Condition::Ge, index, 0, 0.5, &mut differs);
    b.join(same);
    let result = b.binary(Binary::Sub, left_length, right_length);
    b.goto(&mut done, &[result]);
    b.bind(differs);
    let result = difference(b, index);
    let result = b.join_with(done, result);
    b.set_frequency(frequency);
    Some(call.or_invoke(b, result, slow))
}

/// Has the runtime do a leaf's work with safepoints, and so completes the `invoke`.
fn scan_in_pieces(b: &mut Builder, leaf: RuntimeCall, range: [Value; 3], operands: [Value; 2]) -> Value {
    let args = [&[b.int(leaf as i32)], &range[..], &operands].concat();
    b.call_runtime(RuntimeCall::ScanInPieces, Type::Int, &args)
}

/// Calls a leaf that searches a range at the address `text`, for a number or for the start of an array at the address
/// `wanted`. The leaf itself gives up on a long text, so that a search which ends early is fast however much follows.
fn search(b: &mut Builder, leaf: RuntimeCall, (range, text): ([Value; 3], Value), wanted: Wanted) -> Value {
    let ([_, from, count], zero) = (range, b.int(0));
    let (args, operands) = match wanted {
        Wanted::Number(number) => (&[text, count, number][..], [number, zero]),
        Wanted::Start { array, address, length } => (&[text, count, address, length][..], [array, length]),
    };
    let [mut long, mut unfinished, mut searched, mut done] = [(); 4].map(|()| Label::default());
    // Hot code has a call of its own for a short text, across which the arguments of the other need not be kept.
    if b.graph.is_hot {
        b.goto_if_constant(Condition::Gt, count, (MAX_SCAN_SIZE / 2).into(), RARELY, &mut long);
        let distance = b.call_runtime(leaf, Type::Int, args);
        b.goto(&mut searched, &[distance]);
        b.bind(long);
    }
    let distance = b.call_runtime(leaf, Type::Int, args);
    b.goto_if_constant(Condition::Eq, distance, SEARCH_UNFINISHED.into(), RARELY, &mut unfinished);
    let distance = b.join_with(searched, distance);
    let index = b.binary(Binary::Add, distance, from);
    let index = b.select(Condition::Lt, distance, zero, distance, index);
    b.goto(&mut done, &[index]);
    b.bind(unfinished);
    let index = scan_in_pieces(b, leaf, range, operands);
    b.join_with(done, index)
}

#[derive(Clone, Copy)]
enum Wanted {
    Number(Value),
    Start { array: Value, address: Value, length: Value },
}

fn index_of_byte(b: &mut Builder, call: &Call) -> Option<Value> {
    let (&[array, byte, from, end], false) = (call.args, b.is_cold()) else { return None };
    let (mut slow, range) = (Label::default(), [array, from, b.binary(Binary::Sub, end, from)]);
    let text = unbounded_span(b, Storage::U8, range, &mut slow);
    let index = search(b, RuntimeCall::FindByte, (range, text), Wanted::Number(byte));
    Some(call.or_invoke(b, index, slow))
}

fn index_of_char(b: &mut Builder, call: &Call) -> Option<Value> {
    let (&[array, char, from, end], false) = (call.args, b.is_cold()) else { return None };
    let (mut slow, range) = (Label::default(), [array, from, b.binary(Binary::Sub, end, from)]);
    b.goto_if_constant(Condition::UGt, char, u16::MAX.into(), RARELY, &mut slow);
    let text = span_of(b, CHAR_IN_BYTES, 1, range, &mut slow);
    let index = search(b, RuntimeCall::FindChar, (range, text), Wanted::Number(char));
    Some(call.or_invoke(b, index, slow))
}

fn index_of_bytes(b: &mut Builder, call: &Call) -> Option<Value> {
    let (&[array, end, wanted, length, from], false) = (call.args, b.is_cold()) else { return None };
    let (mut slow, range, zero) = (Label::default(), [array, from, b.binary(Binary::Sub, end, from)], b.int(0));
    b.goto_if_constant(Condition::Eq, length, 0, RARELY, &mut slow);
    let text = unbounded_span(b, Storage::U8, range, &mut slow);
    let address = span(b, Storage::U8, [wanted, zero, length], &mut slow);
    let index = search(b, RuntimeCall::FindBytes, (range, text), Wanted::Start { array: wanted, address, length });
    Some(call.or_invoke(b, index, slow))
}

/// The leaf may compare all that is wanted at each place, so that must be short.
fn index_of_chars(b: &mut Builder, call: &Call, of_wanted: Span, leaf: RuntimeCall) -> Option<Value> {
    const MAX_WANTED: u32 = 32;
    let (&[array, end, wanted, length, from], false) = (call.args, b.is_cold()) else { return None };
    let (mut slow, range, zero) = (Label::default(), [array, from, b.binary(Binary::Sub, end, from)], b.int(0));
    let last = b.binary_with(Binary::Sub, length, 1);
    b.goto_if_constant(Condition::UGe, last, MAX_WANTED.into(), 0.01, &mut slow);
    let text = span_of(b, CHAR_IN_BYTES, 1, range, &mut slow);
    let address = of_wanted(b, [wanted, zero, length], &mut slow);
    let index = search(b, leaf, (range, text), Wanted::Start { array: wanted, address, length });
    Some(call.or_invoke(b, index, slow))
}

fn inflate(b: &mut Builder, call: &Call, wide: Span) -> Option<Value> {
    let (&[source, from, destination, to, count], false) = (call.args, b.is_cold()) else { return None };
    let mut slow = Label::default();
    b.goto_if(Condition::Eq, source, destination, RARELY, &mut slow);
    let from = span(b, Storage::U8, [source, from, count], &mut slow);
    let to = wide(b, [destination, to, count], &mut slow);
    b.call_runtime(RuntimeCall::WidenBytes, Type::Void, &[to, from, count]);
    Some(call.or_invoke(b, count, slow))
}

fn compress(b: &mut Builder, call: &Call, wide: Span, highest: i32) -> Option<Value> {
    let (&[source, from, destination, to, count], false) = (call.args, b.is_cold()) else { return None };
    let (mut slow, highest) = (Label::default(), b.int(highest));
    b.goto_if(Condition::Eq, source, destination, RARELY, &mut slow);
    let from = wide(b, [source, from, count], &mut slow);
    let to = span(b, Storage::U8, [destination, to, count], &mut slow);
    let copied = b.call_runtime(RuntimeCall::NarrowChars, Type::Int, &[to, from, count, highest]);
    Some(call.or_invoke(b, copied, slow))
}

fn copy_bytes_of_chars(b: &mut Builder, to: Value, from: Value, count: Value) {
    let count = b.unary(Unary::ZeroExtend, Type::Long, count);
    let bytes = b.binary_with(Binary::Shl, count, 1);
    b.call_runtime(RuntimeCall::CopyBytes, Type::Void, &[to, from, bytes]);
}

/// The source has a start and an end, and the destination a start.
fn copy_chars(
    b: &mut Builder,
    call: &Call,
    source: (Span, [Value; 3]),
    destination: (Span, [Value; 2]),
) -> Option<Value> {
    let ([array, from, end], [other, to], false) = (source.1, destination.1, b.is_cold()) else { return None };
    let (mut slow, count) = (Label::default(), b.binary(Binary::Sub, end, from));
    let from = source.0(b, [array, from, count], &mut slow);
    let to = destination.0(b, [other, to, count], &mut slow);
    copy_bytes_of_chars(b, to, from, count);
    Some(call.or_invoke(b, count, slow))
}

fn to_bytes(b: &mut Builder, call: &Call) -> Option<Value> {
    let (&[source, from, count], false) = (call.args, b.is_cold()) else { return None };
    let (class, mut slow) = (b.vm.class_named(call.info.holder, b"[B")?, Label::default());
    require_at_most(b, count, MAX_SCAN_SIZE / 2, &mut slow);
    let (class, length, zero) = (b.class(class), b.binary_with(Binary::Shl, count, 1), b.int(0));
    let bytes = b.new_array(class, length);
    let from = chars(b, [source, from, count], &mut slow);
    let to = chars_in_bytes(b, [bytes, zero, count], &mut slow);
    copy_bytes_of_chars(b, to, from, count);
    Some(call.or_invoke(b, bytes, slow))
}

/// Up to so many bytes are compared in line.
const SHORT_RANGE: i64 = 128;

/// Its callers have checked the ranges. Native memory is left to the runtime, since reading a mapped file can fault.
/// Without a difference, the result is the complement of the number of elements that are left to compare.
fn mismatch(b: &mut Builder, call: &Call) -> Option<Value> {
    const WORD: Access = Access::new(Storage::I64, Base::Object, 0, Location::Any).indexed(0);
    let (&[left, left_offset, right, right_offset, count, shift], false) = (call.args, b.is_cold()) else {
        return None;
    };
    let [mut slow, mut long, mut rest, mut differs, mut done] = [(); 5].map(|()| Label::default());
    let frequency = b.frequency();
    let (count, zero) = (b.unary(Unary::ZeroExtend, Type::Long, count), b.zero(Type::Long));
    let bytes = b.binary(Binary::Shl, count, shift);
    b.goto_if_constant(Condition::Eq, left, 0, 0.01, &mut long);
    b.goto_if_constant(Condition::Eq, right, 0, 0.01, &mut long);
    b.goto_if_constant(Condition::Gt, bytes, SHORT_RANGE, 0.05, &mut long);
    if b.is_reachable() {
        let header = b.begin_loop(&[(zero, Stamp::between(0, SHORT_RANGE))], []);
        let passed = b.graph[header].params[0];
        let next = b.binary_with(Binary::Add, passed, size_of::<u64>() as i64);
        b.goto_if(Condition::Gt, next, bytes, 0.2, &mut rest);
        let [first, second] = [(left, left_offset), (right, right_offset)].map(|(array, offset)| {
            let offset = b.binary(Binary::Add, offset, passed);
            b.load(WORD, &[array, offset])
        });
        b.goto_if(Condition::Ne, first, second, 0.3, &mut differs);
        b.end(Exit::Jump(header, [next][..].into()));

        b.bind(differs);
        let difference = b.binary(Binary::Xor, first, second);
        let bit = b.unary(Unary::TrailingZeros, Type::Int, difference);
        let byte = b.binary_with(Binary::UShr, bit, 3);
        let byte = b.convert(Type::Long, byte);
        let offset = b.binary(Binary::Add, passed, byte);
        b.goto(&mut done, &[offset]);
        b.bind(rest);
        // The shift below turns the complement of the bytes into that of the elements.
        let missing = b.binary(Binary::Sub, passed, bytes);
        let complement = b.binary_with(Binary::Sub, missing, 1);
        b.goto(&mut done, &[complement]);
    }
    b.bind(long);
    require_at_most(b, bytes, MAX_SCAN_SIZE, &mut slow);
    let offset =
        b.call_runtime(RuntimeCall::MismatchMemory, Type::Long, &[left, left_offset, right, right_offset, bytes]);
    let offset = b.join_with(done, offset);
    b.set_frequency(frequency);
    let index = b.binary(Binary::Shr, offset, shift);
    let index = b.convert(Type::Int, index);
    Some(call.or_invoke(b, index, slow))
}

fn count_positives(b: &mut Builder, call: &Call) -> Option<Value> {
    let (&[array, from, count], false) = (call.args, b.is_cold()) else { return None };
    let mut slow = Label::default();
    let bytes = span(b, Storage::U8, [array, from, count], &mut slow);
    let positives = b.call_runtime(RuntimeCall::CountAscii, Type::Int, &[bytes, count]);
    Some(call.or_invoke(b, positives, slow))
}

fn hash(b: &mut Builder, call: &Call, storage: Storage, leaf: RuntimeCall) -> Option<Value> {
    hash_with(b, call, (Access::element(storage), 0), leaf)
}

fn hash_with(b: &mut Builder, call: &Call, unit: (Access, i64), leaf: RuntimeCall) -> Option<Value> {
    let (&[initial, array, from, count], false) = (call.args, b.is_cold()) else { return None };
    Some(fold(b, call, leaf, unit, [array, from, count], initial))
}

/// Calls a leaf that folds a range into an `int`. The units are as for [`span_of`].
pub(super) fn fold(
    b: &mut Builder,
    call: &Call,
    leaf: RuntimeCall,
    (unit, shift): (Access, i64),
    range: [Value; 3],
    initial: Value,
) -> Value {
    let ([mut slow, mut long, mut done], zero) = ([(); 3].map(|()| Label::default()), b.int(0));
    let elements = span_of(b, unit, shift, range, &mut slow);
    require_at_most(b, range[2], MAX_SCAN_SIZE >> unit.storage.shift(), &mut long);
    let result = b.call_runtime(leaf, Type::Int, &[elements, range[2], initial]);
    b.goto(&mut done, &[result]);
    b.bind(long);
    let result = scan_in_pieces(b, leaf, range, [initial, zero]);
    let result = b.join_with(done, result);
    call.or_invoke(b, result, slow)
}

/// The runtime takes a millisecond or so for the most, during which no collection can start. The method splits a longer
/// range, and comes back here for the parts.
const SORTED_IN_RUNTIME: [i64; 2] = [20, 1 << 16];

fn sort(b: &mut Builder, call: &Call, storage: Storage, leaf: RuntimeCall) -> Option<Value> {
    let (&[_, array, _, from, end], false) = (call.args, b.is_cold()) else { return None };
    let (mut slow, count, [least, most]) = (Label::default(), b.binary(Binary::Sub, end, from), SORTED_IN_RUNTIME);
    b.goto_if_constant(Condition::Lt, count, least, 0.3, &mut slow);
    b.goto_if_constant(Condition::Gt, count, most, 0.1, &mut slow);
    let elements = span(b, storage, [array, from, count], &mut slow);
    b.call_runtime(leaf, Type::Void, &[elements, count]);
    Some(call.or_invoke(b, count, slow))
}
