//! Making, copying and indexing arrays.
//!
//! `getChar` and `putChar` assume that their callers have checked the index, as HotSpot does. The copies assume that
//! `memmove` tears no element that is aligned. A copy of more than one piece is left to the real method, which reaches
//! safepoints.

use abi::{PIECE_SIZE, RuntimeCall, object};

use super::bulk::require_at_most;
use super::{Call, Plugins, Returns, effect};
use crate::builder::{ARRAY_CLASS, Builder, Label};
use crate::cfg::RARELY;
use crate::ir::{Access, Base, Binary, Condition, Location, Op, Range, Stamp, Storage, Type, Unary, Value};
use crate::types;
use crate::vm::ClassKind;

pub(super) const ARRAY: Plugins = &[("newArray", "", new_array), ("getLength", "", length)];

pub(super) const ARRAYS: Plugins = &[("copyOf", "([Ljava/lang/Object;ILjava/lang/Class;)", copy_of)];

pub(super) const PRECONDITIONS: Plugins = &[("checkIndex", "", check_index)];

pub(super) const STRING_UTF16: Plugins = &[
    ("getChar", "", |b, call| Some(b.load(CHAR_IN_BYTES, call.args))),
    ("putChar", "", |b, call| effect(b, Op::Store(CHAR_IN_BYTES), call.args)),
];

pub(super) const CHAR_IN_BYTES: Access =
    Access::new(Storage::U16, Base::Object, object::array_base(0), Location::Any).indexed(1);

/// So many are copied one by one, which is quicker than a call and lets escape analysis see them.
const FEW_ELEMENTS: i64 = 8;

/// How the elements are stored, if the value is known to be an array or null.
fn element_storage(b: &Builder, array: Value) -> Option<Storage> {
    match b.vm.class(b.reference(array).class?).kind {
        ClassKind::PrimitiveArray(storage) => Some(storage),
        ClassKind::ReferenceArray(_) => Some(Storage::Ref),
        _ => None,
    }
}

fn is_one_piece(b: &Builder, storage: Storage, count: Value) -> bool {
    b.range(count).is_within(Range::new(0, (PIECE_SIZE >> storage.shift()).into()))
}

/// Goes to `slow` if the count is negative, or too great to copy without a safepoint.
fn require_one_piece(b: &mut Builder, storage: Storage, count: Value, slow: &mut Label) {
    require_at_most(b, count, PIECE_SIZE >> storage.shift(), slow);
}

/// Copies elements without any check. `from` and `to` are each an array and an index.
fn copy_elements(b: &mut Builder, storage: Storage, from: [Value; 2], to: [Value; 2], count: Value) {
    if let Some(count @ 0..=FEW_ELEMENTS) = b.graph.as_integer(count).filter(|_| b.graph.is_hot) {
        let element = Access::element(storage);
        let at = |b: &mut Builder, [array, start]: [Value; 2], index| [array, b.binary_with(Binary::Add, start, index)];
        let sources: Vec<_> = (0..count).map(|index| at(b, from, index)).collect();
        let values: Vec<_> = sources.iter().map(|source| b.load(element, source)).collect();
        for (index, value) in (0..).zip(values) {
            let destination = at(b, to, index);
            b.store(element, &destination, value);
        }
        return;
    }
    let [to, from] = [to, from].map(|address| {
        let (access, address) = b.canonical_address(Access::element(storage), &address);
        b.emit(Op::AddressOf(access), Type::Long, &address, Stamp::Any)
    });
    let count = b.unary(Unary::ZeroExtend, Type::Long, count);
    if storage == Storage::Ref {
        b.call_runtime(RuntimeCall::CopyReferences, Type::Void, &[to, from, count]);
    } else {
        let bytes = b.binary_with(Binary::Shl, count, storage.shift().into());
        b.call_runtime(RuntimeCall::CopyBytes, Type::Void, &[to, from, bytes]);
    }
}

/// `System.arraycopy` between arrays of one class, or to an array of a supertype.
pub(super) fn copy(b: &mut Builder, call: &Call) -> Option<Value> {
    let &[source, from, destination, to, count] = call.args else { return None };
    let storage = element_storage(b, source).or(element_storage(b, destination)).filter(|_| !b.is_cold())?;
    let mut slow = Label::default();
    let [source_class, destination_class] = [source, destination].map(|array| {
        b.goto_if_constant(Condition::Eq, array, 0, RARELY, &mut slow);
        b.class_of(array)
    });
    if storage == Storage::Ref && b.graph.is_hot {
        let mut fits = Label::default();
        b.goto_if(Condition::Eq, source_class, destination_class, 0.9, &mut fits);
        let (component, is_subtype) = (b.component(destination_class), b.is_subtype(source_class, destination_class));
        b.goto_if_constant(Condition::Eq, component, 0, RARELY, &mut slow);
        b.goto_if_constant(Condition::Eq, is_subtype, 0, 0.01, &mut slow);
        b.join(fits);
    } else {
        b.goto_if(Condition::Ne, source_class, destination_class, RARELY, &mut slow);
    }
    let mut signs = b.int(0);
    for value in [from, to] {
        if b.range(value).min < 0 {
            signs = b.binary(Binary::Or, signs, value);
        }
    }
    if is_one_piece(b, storage, count) {
        b.goto_if_constant(Condition::Lt, signs, 0, RARELY, &mut slow);
    } else {
        // One test serves all three, since a negative index sets each bit.
        let spread = b.binary_with(Binary::Shr, signs, 31);
        let tested = b.binary(Binary::Or, count, spread);
        require_one_piece(b, storage, tested, &mut slow);
    }
    for (array, start) in [(source, from), (destination, to)] {
        let (end, length) = (b.binary(Binary::Add, start, count), b.array_length(array));
        b.goto_if(Condition::UGt, end, length, RARELY, &mut slow);
    }
    copy_elements(b, storage, [source, from], [destination, to], count);
    Some(call.or_invoke(b, count, slow))
}

pub(super) fn clone(b: &mut Builder, call: &Call) -> Option<Value> {
    let array = call.args[0];
    let storage = element_storage(b, array).filter(|_| !b.is_cold())?;
    let (class, length, zero) = (b.class_of(array), b.array_length(array), b.int(0));
    let (mut slow, stamp) = (Label::default(), b.stamp(array));
    // The real call yields an array of the same class.
    let call = Call { returns: Returns { stamp, ..call.returns }, ..*call };
    // Only hot code is worth both paths.
    if !b.graph.is_hot && !is_one_piece(b, storage, length) {
        return Some(call.invoke(b));
    }
    require_one_piece(b, storage, length, &mut slow);
    let copy = b.new_array(class, length);
    copy_elements(b, storage, [array, zero], [copy, zero], length);
    Some(call.or_invoke(b, copy, slow))
}

/// `Arrays.copyOf` to the original's class or to `Object[]`.
fn copy_of(b: &mut Builder, call: &Call) -> Option<Value> {
    let &[original, length, mirror] = call.args else { return None };
    let objects = types::object_array(b.vm, call.info.holder).filter(|_| !b.is_cold())?;
    let [mut slow, mut fits] = [Label::default(), Label::default()];
    b.goto_if_constant(Condition::Eq, original, 0, RARELY, &mut slow);
    b.goto_if_constant(Condition::Eq, mirror, 0, RARELY, &mut slow);
    require_one_piece(b, Storage::Ref, length, &mut slow);
    let (class, objects, original_class) = (b.mirrored(mirror), b.class(objects), b.class_of(original));
    b.goto_if(Condition::Eq, class, original_class, 0.8, &mut fits);
    b.goto_if(Condition::Ne, class, objects, RARELY, &mut slow);
    b.join(fits);
    let (copy, original_length, zero) = (b.new_array(class, length), b.array_length(original), b.int(0));
    let count = b.min(original_length, length);
    copy_elements(b, Storage::Ref, [original, zero], [copy, zero], count);
    Some(call.or_invoke(b, copy, slow))
}

fn new_array(b: &mut Builder, call: &Call) -> Option<Value> {
    let &[mirror, length] = call.args else { return None };
    let mut slow = Label::default();
    b.goto_if_constant(Condition::Eq, mirror, 0, RARELY, &mut slow);
    let component = b.mirrored(mirror);
    let class = match b.as_class(component).and_then(|class| b.vm.array_class(class)) {
        Some(class) => b.class(class),
        None => {
            let link = b.load(ARRAY_CLASS, &[component]);
            b.goto_if_constant(Condition::Eq, link, 0, RARELY, &mut slow);
            link
        }
    };
    let array = b.new_array(class, length);
    Some(call.or_invoke(b, array, slow))
}

fn length(b: &mut Builder, call: &Call) -> Option<Value> {
    let (mut failed, array) = (Label::default(), call.args[0]);
    b.goto_if_constant(Condition::Eq, array, 0, RARELY, &mut failed);
    let class = b.class_of(array);
    let component = b.component(class);
    b.goto_if_constant(Condition::Eq, component, 0, RARELY, &mut failed);
    call.throw_at(b, failed);
    Some(b.array_length(array))
}

fn check_index(b: &mut Builder, call: &Call) -> Option<Value> {
    let &[index, length, _] = call.args else { return None };
    let mut failed = Label::default();
    b.goto_if_constant(Condition::Lt, length, 0, RARELY, &mut failed);
    b.goto_if(Condition::UGe, index, length, RARELY, &mut failed);
    call.throw_at(b, failed);
    Some(index)
}
