//! Ciphers, digests and encodings, which the runtime has faster versions of.
//!
//! The code may run on a processor without the instructions for a cipher. The runtime then says so, and the real method
//! does the work.
//!
//! A long input goes to a runtime call that works in pieces. That completes the `invoke`, as a real call would.
//!
//! They assume the JDK's private fields, and decline if one is missing.

use abi::{CHACHA20_BYTES, MAX_SCAN_SIZE, PIECE_SIZE, RuntimeCall};

use super::bulk::{fold, require_at_most, span, unbounded_span};
use super::{Call, Plugins};
use crate::builder::{Builder, Label};
use crate::cfg::RARELY;
use crate::ir::{Access, Base, Binary, Condition, Location, Storage, Type, Unary, Value};
use crate::vm::ClassId;

pub(super) const AES: Plugins = &[
    ("implEncryptBlock", "([BI[BI)", |b, call| one_block(b, call, RuntimeCall::AesEncrypt)),
    ("implDecryptBlock", "([BI[BI)", |b, call| one_block(b, call, RuntimeCall::AesDecrypt)),
];

pub(super) const CODE_BOOK: Plugins = &[
    ("implECBEncrypt", "([BII[BI)", |b, call| code_book(b, call, RuntimeCall::AesEncrypt)),
    ("implECBDecrypt", "([BII[BI)", |b, call| code_book(b, call, RuntimeCall::AesDecrypt)),
];

pub(super) const COUNTER_MODE: Plugins = &[("implCrypt", "([BII[BI)", count)];

pub(super) const CHAINING: Plugins = &[
    ("implEncrypt", "([BII[BI)", |b, call| chain(b, call, RuntimeCall::AesEncryptChained)),
    ("implDecrypt", "([BII[BI)", |b, call| chain(b, call, RuntimeCall::AesDecryptChained)),
];

pub(super) const GHASH: Plugins = &[("processBlocks", "([BII[J[J)", ghash)];

pub(super) const CHACHA20: Plugins = &[("implChaCha20Block", "([I[B)", chacha20)];

pub(super) const POLY1305: Plugins = &[("processMultipleBlocks", "([BII[J[J)", poly1305)];

pub(super) const DIGEST: Plugins = &[("implCompressMultiBlock0", "([BII)", digest)];

pub(super) const CRC32C: Plugins =
    &[("updateBytes", "(I[BII)", crc32c), ("updateDirectByteBuffer", "(IJII)", crc32c_at)];

pub(super) const BASE64_ENCODER: Plugins = &[("encodeBlock", "([BII[BIZ)", encode_base64)];
pub(super) const BASE64_DECODER: Plugins = &[("decodeBlock", "([BII[BIZZ)", decode_base64)];

const BLOCK: i32 = 16;

/// A field that a class declares, if this JDK has it.
fn field(b: &Builder, class: ClassId, name: &str, descriptor: &str) -> Option<Access> {
    let offset = b.vm.field_offset(class, name, descriptor)?;
    Some(Access::new(Storage::of_descriptor(descriptor.as_bytes()[0]), Base::Object, offset, Location::Field))
}

/// The address of an array's first `count` elements.
fn start(b: &mut Builder, storage: Storage, array: Value, count: i32, slow: &mut Label) -> Value {
    let [zero, count] = [0, count].map(|value| b.int(value));
    span(b, storage, [array, zero, count], slow)
}

/// Goes to `slow` if the runtime cannot do the work.
fn attempt(b: &mut Builder, leaf: RuntimeCall, args: &[Value], slow: &mut Label) {
    let succeeded = b.call_runtime(leaf, Type::Int, args);
    b.goto_if_constant(Condition::Eq, succeeded, 0, RARELY, slow);
}

/// The bytes for a leaf: none of a long input, so that the leaf only says whether the processor can do the work.
fn unless_long(b: &mut Builder, bytes: Value) -> Value {
    let (most, zero) = (b.int(PIECE_SIZE as i32), b.int(0));
    b.select(Condition::Gt, bytes, most, zero, bytes)
}

/// Yields `result` if the leaf has done the work, and otherwise has `call` do it. The arguments are those after the
/// leaf.
fn finish_long(b: &mut Builder, [call, leaf]: [RuntimeCall; 2], args: &[Value], result: Option<Value>) -> Value {
    let (mut long, mut done, zero) = (Label::default(), Label::default(), b.int(0));
    b.goto_if_constant(Condition::Gt, args[3], PIECE_SIZE.into(), RARELY, &mut long);
    b.goto(&mut done, &[result.unwrap_or(zero)]);
    b.bind(long);
    let args = [&[b.int(leaf as i32)], args].concat();
    let returned = b.call_runtime(call, result.map_or(Type::Void, |_| Type::Int), &args);
    b.join_with(done, result.map_or(zero, |_| returned))
}

/// The arguments that all calls for AES start with. `places` are the source and the destination, each with an index.
fn aes_arguments(b: &mut Builder, schedule: Value, places: [Value; 4], length: Value, slow: &mut Label) -> [Value; 5] {
    let [source, from, destination, to] = places;
    let (keys, words) = (start(b, Storage::I32, schedule, 0, slow), b.array_length(schedule));
    let [to, from] =
        [[destination, to, length], [source, from, length]].map(|it| unbounded_span(b, Storage::I8, it, slow));
    [keys, words, to, from, unless_long(b, length)]
}

fn one_block(b: &mut Builder, call: &Call, leaf: RuntimeCall) -> Option<Value> {
    let &[cipher, source, from, destination, to] = call.args else { return None };
    let schedule = field(b, call.info.holder, "K", "[I")?;
    let (mut slow, schedule, length) = (Label::default(), b.load(schedule, &[cipher]), b.int(BLOCK));
    let args = aes_arguments(b, schedule, [source, from, destination, to], length, &mut slow);
    attempt(b, leaf, &args, &mut slow);
    Some(call.or_invoke(b, length, slow))
}

/// What leads from a mode of operation to its cipher's keys, if that is AES.
struct Keys {
    cipher: Access,
    aes: ClassId,
    schedule: Access,
}

impl Keys {
    fn find(b: &Builder, class: ClassId) -> Option<Self> {
        let aes = b.vm.class_named(class, b"Lcom/sun/crypto/provider/AESCrypt;")?;
        let feedback = b.vm.class(class).superclass?;
        let cipher = field(b, feedback, "embeddedCipher", "Lcom/sun/crypto/provider/SymmetricCipher;")?;
        Some(Self { cipher, aes, schedule: field(b, aes, "K", "[I")? })
    }

    fn schedule(&self, b: &mut Builder, mode: Value, slow: &mut Label) -> Value {
        let cipher = b.load(self.cipher, &[mode]);
        b.goto_if_constant(Condition::Eq, cipher, 0, RARELY, slow);
        let (class, aes) = (b.class_of(cipher), b.class(self.aes));
        b.goto_if(Condition::Ne, class, aes, 0.1, slow);
        b.load(self.schedule, &[cipher])
    }
}

/// A long input is left to the method, which goes block by block.
fn code_book(b: &mut Builder, call: &Call, leaf: RuntimeCall) -> Option<Value> {
    let &[mode, source, from, length, destination, to] = call.args else { return None };
    let (keys, mut slow) = (Keys::find(b, call.info.holder)?, Label::default());
    require_at_most(b, length, PIECE_SIZE, &mut slow);
    let schedule = keys.schedule(b, mode, &mut slow);
    let args = aes_arguments(b, schedule, [source, from, destination, to], length, &mut slow);
    attempt(b, leaf, &args, &mut slow);
    Some(call.or_invoke(b, length, slow))
}

/// A mode of operation that has a state.
struct Mode {
    keys: Keys,
    state: Access,
}

impl Mode {
    fn find(b: &Builder, class: ClassId, state: &str) -> Option<Self> {
        Some(Self { keys: Keys::find(b, class)?, state: field(b, class, state, "[B")? })
    }

    /// Takes the arguments of the mode's method: itself, the source with an index and a length, and the destination.
    /// Yields the length.
    fn apply(&self, b: &mut Builder, leaf: RuntimeCall, args: [Value; 6], slow: &mut Label) -> Value {
        let [mode, source, from, length, destination, to] = args;
        let (schedule, state) = (self.keys.schedule(b, mode, slow), b.load(self.state, &[mode]));
        let args = aes_arguments(b, schedule, [source, from, destination, to], length, slow);
        let state_address = start(b, Storage::I8, state, BLOCK, slow);
        attempt(b, leaf, &[&args[..], &[state_address]].concat(), slow);
        let args = [state, source, from, length, schedule, destination, to];
        finish_long(b, [RuntimeCall::AesInPieces, leaf], &args, Some(length))
    }
}

fn chain(b: &mut Builder, call: &Call, leaf: RuntimeCall) -> Option<Value> {
    let (mode, args): (_, [Value; 6]) = (Mode::find(b, call.info.holder, "r")?, call.args.try_into().ok()?);
    let (mut slow, length) = (Label::default(), args[3]);
    b.goto_if_constant(Condition::AnyBits, length, (BLOCK - 1).into(), RARELY, &mut slow);
    let length = mode.apply(b, leaf, args, &mut slow);
    Some(call.or_invoke(b, length, slow))
}

/// The real method uses up what is left of the last block's key stream, and does what remains after whole blocks.
fn count(b: &mut Builder, call: &Call) -> Option<Value> {
    let &[this, source, from, length, destination, to] = call.args else { return None };
    let (mode, used) = (Mode::find(b, call.info.holder, "counter")?, field(b, call.info.holder, "used", "I")?);
    if b.specialization.is_some() {
        return None;
    }
    // More follows its real calls, so the interpreter could not go on after one.
    (b.lacks_state, b.wants_values) = (true, false);
    let part = |b: &mut Builder, done: Value, count: Value| {
        let [from, to] = [from, to].map(|index| b.binary(Binary::Add, index, done));
        [this, source, from, count, destination, to]
    };
    let invoke = |b: &mut Builder, done: Value, count: Value| {
        let mut empty = Label::default();
        b.goto_if_constant(Condition::Le, count, 0, 0.8, &mut empty);
        Call { args: &part(b, done, count), ..*call }.invoke(b);
        b.join(empty);
    };
    let (zero, block, used) = (b.int(0), b.int(BLOCK), b.load(used, &[this]));
    let left = b.binary(Binary::Sub, block, used);
    let left = b.select(Condition::Lt, left, zero, zero, left);
    let head = b.min(left, length);
    invoke(b, zero, head);

    let (mut slow, mut tail, rest) = (Label::default(), Label::default(), b.binary(Binary::Sub, length, head));
    let whole = b.binary_with(Binary::And, rest, (-BLOCK).into());
    let args = part(b, head, whole);
    mode.apply(b, RuntimeCall::AesCount, args, &mut slow);
    let done = b.binary(Binary::Add, head, whole);
    b.goto(&mut tail, &[done]);
    b.bind(slow);
    let done = b.join_with(tail, head);
    let rest = b.binary(Binary::Sub, length, done);
    invoke(b, done, rest);
    Some(length)
}

fn ghash(b: &mut Builder, call: &Call) -> Option<Value> {
    let &[data, from, blocks, state, key] = call.args else { return None };
    let (mut slow, length) = (Label::default(), b.binary_with(Binary::Mul, blocks, BLOCK.into()));
    b.goto_if_constant(Condition::UGt, blocks, (i32::MAX / BLOCK).into(), RARELY, &mut slow);
    let address = unbounded_span(b, Storage::I8, [data, from, length], &mut slow);
    let [sum, factor] = [state, key].map(|array| start(b, Storage::I64, array, 2, &mut slow));
    let bytes = unless_long(b, length);
    attempt(b, RuntimeCall::Ghash, &[sum, factor, address, bytes], &mut slow);
    finish_long(b, [RuntimeCall::GhashInPieces, RuntimeCall::Ghash], &[state, data, from, length, key], None);
    Some(call.or_invoke(b, blocks, slow))
}

/// The method returns how much of the key stream it has made, so it may make several blocks.
fn chacha20(b: &mut Builder, call: &Call) -> Option<Value> {
    let &[state, stream] = call.args else { return None };
    let (mut slow, length) = (Label::default(), CHACHA20_BYTES as i32);
    let args = [start(b, Storage::I32, state, 16, &mut slow), start(b, Storage::I8, stream, length, &mut slow)];
    b.call_runtime(RuntimeCall::ChaCha20, Type::Void, &args);
    let length = b.int(length);
    Some(call.or_invoke(b, length, slow))
}

/// The caller passes the limbs of the accumulator and of the key for an intrinsic's sake.
fn poly1305(b: &mut Builder, call: &Call) -> Option<Value> {
    let &[_, data, from, length, sum, key] = call.args else { return None };
    let mut slow = Label::default();
    let address = span(b, Storage::I8, [data, from, length], &mut slow);
    let [sum, key] = [sum, key].map(|limbs| start(b, Storage::I64, limbs, 5, &mut slow));
    b.call_runtime(RuntimeCall::Poly1305, Type::Void, &[sum, key, address, length]);
    Some(call.or_invoke(b, length, slow))
}

/// A family of digests, the type and length of its state, the logarithm of its block size, and its call.
const DIGESTS: &[(&str, &str, i32, i64, RuntimeCall)] = &[
    ("Lsun/security/provider/SHA2;", "[I", 8, 6, RuntimeCall::Sha256),
    ("Lsun/security/provider/SHA;", "[I", 5, 6, RuntimeCall::Sha1),
    ("Lsun/security/provider/SHA5;", "[J", 8, 7, RuntimeCall::Sha512),
    ("Lsun/security/provider/MD5;", "[I", 4, 6, RuntimeCall::Md5),
];

/// `limit` is the last index at which a block may start. The result is the index after the last block.
fn digest(b: &mut Builder, call: &Call) -> Option<Value> {
    let &[this, data, from, limit] = call.args else { return None };
    let [mut slow, mut done] = [Label::default(), Label::default()];
    b.goto_if(Condition::Gt, from, limit, RARELY, &mut slow);
    for &(name, descriptor, words, shift, leaf) in DIGESTS {
        let Some(class) = b.vm.class_named(call.info.holder, name.as_bytes()) else { continue };
        let Some(state) = field(b, class, "state", descriptor) else { continue };
        let (mut other, class) = (Label::default(), b.class(class));
        let is_instance = b.instance_of(this, class);
        b.goto_if_constant(Condition::Eq, is_instance, 0, 0.5, &mut other);
        let distance = b.binary(Binary::Sub, limit, from);
        let last = b.binary_with(Binary::UShr, distance, shift);
        let blocks = b.binary_with(Binary::Add, last, 1);
        let (length, state) = (b.binary_with(Binary::Shl, blocks, shift), b.load(state, &[this]));
        let sum = start(b, Storage::of_descriptor(descriptor.as_bytes()[1]), state, words, &mut slow);
        // This also refuses a negative start, for which the distance may have overflowed.
        let (address, bytes) =
            (unbounded_span(b, Storage::I8, [data, from, length], &mut slow), unless_long(b, length));
        b.call_runtime(leaf, Type::Void, &[sum, address, bytes]);
        let end = b.binary(Binary::Add, from, length);
        let end = finish_long(b, [RuntimeCall::DigestInPieces, leaf], &[state, data, from, length], Some(end));
        b.goto(&mut done, &[end]);
        b.bind(other);
    }
    b.join(slow);
    let end = call.invoke(b);
    Some(b.join_with(done, end))
}

fn crc32c(b: &mut Builder, call: &Call) -> Option<Value> {
    let &[sum, array, from, end] = call.args else { return None };
    let count = b.binary(Binary::Sub, end, from);
    Some(fold(b, call, RuntimeCall::Crc32c, (Access::element(Storage::I8), 0), [array, from, count], sum))
}

fn crc32c_at(b: &mut Builder, call: &Call) -> Option<Value> {
    let &[sum, address, from, end] = call.args else { return None };
    let (count, offset) = (b.binary(Binary::Sub, end, from), b.unary(Unary::Convert, Type::Long, from));
    let (mut slow, bytes) = (Label::default(), b.binary(Binary::Add, address, offset));
    require_at_most(b, count, MAX_SCAN_SIZE, &mut slow);
    let sum = b.call_runtime(RuntimeCall::Crc32c, Type::Int, &[bytes, count, sum]);
    Some(call.or_invoke(b, sum, slow))
}

/// The most bytes that a leaf encodes or decodes. What it writes is within the bound for a scan too.
const MAX_BASE64: u32 = MAX_SCAN_SIZE / 2;

/// The arguments for a call that turns groups of `given` bytes into groups of `made`, between two different arrays.
fn base64_arguments(b: &mut Builder, args: &[Value], [given, made]: [i64; 2], slow: &mut Label) -> [Value; 4] {
    let &[_, source, from, end, destination, to, is_url, ..] = args else { unreachable!("the descriptor says so") };
    b.goto_if(Condition::Eq, source, destination, RARELY, slow);
    let count = b.binary(Binary::Sub, end, from);
    require_at_most(b, count, MAX_BASE64, slow);
    let groups = b.binary_with(Binary::Div, count, given);
    let room = b.binary_with(Binary::Mul, groups, made);
    let [to, from] = [[destination, to, room], [source, from, count]].map(|it| span(b, Storage::I8, it, slow));
    [to, from, groups, is_url]
}

fn encode_base64(b: &mut Builder, call: &Call) -> Option<Value> {
    let (mut slow, count) = (Label::default(), b.binary(Binary::Sub, call.args[3], call.args[2]));
    let odd = b.binary_with(Binary::Rem, count, 3);
    b.goto_if_constant(Condition::Ne, odd, 0, RARELY, &mut slow);
    let args = base64_arguments(b, call.args, [3, 4], &mut slow);
    b.call_runtime(RuntimeCall::EncodeBase64, Type::Void, &args);
    Some(call.or_invoke(b, count, slow))
}

/// The method may stop short at any group. The destination has no room for the last one if that is padded, and MIME's
/// line breaks would stop it all the time. Its caller comes back for what is left of a long input.
fn decode_base64(b: &mut Builder, call: &Call) -> Option<Value> {
    let (mut slow, mut args) = (Label::default(), <[Value; 8]>::try_from(call.args).ok()?);
    b.goto_if_constant(Condition::Ne, args[7], 0, 0.1, &mut slow);
    let (end, most) = (b.binary_with(Binary::Sub, args[3], 4), b.int(MAX_BASE64 as i32));
    let count = b.binary(Binary::Sub, end, args[2]);
    let count = b.min(count, most);
    args[3] = b.binary(Binary::Add, args[2], count);
    let args = base64_arguments(b, &args, [4, 3], &mut slow);
    let written = b.call_runtime(RuntimeCall::DecodeBase64, Type::Int, &args);
    Some(call.or_invoke(b, written, slow))
}
