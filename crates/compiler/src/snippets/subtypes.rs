//! Subtype tests and method selection, over the display and the supertype table of `abi::metadata::class`.

use abi::RuntimeCall;
use abi::metadata::{ARRAY_DATA, class};

use super::{finish_in_runtime, throw_at};
use crate::builder::{Builder, Label};
use crate::cfg::RARELY;
use crate::ir::{Access, Base, Binary, Condition, Constant, Location, Storage, Type, Value};
use crate::types;
use crate::vm::{ClassId, ClassKind, Dispatch};

const LINK_SIZE: u32 = 4;

/// The link at `base + offset`, where both are values.
const LINK_AT: Access = Access::new(Storage::I32, Base::Link, 0, Location::Immutable).indexed(0);

/// Finds the one entry of a class's supertype table in which a supertype can be, and goes to `absent` unless it is
/// there. Returns the address, less `ARRAY_DATA`.
fn probe(b: &mut Builder, link: Value, supertype: Value, probability: f32, absent: &mut Label) -> [Value; 2] {
    let hash = match b.as_class(supertype) {
        Some(class) => b.constant(Constant::ClassHash(class)),
        None => b.metadata(Storage::I32, supertype, class::HASH),
    };
    let multiplier = b.metadata(Storage::I32, link, class::TABLE_MULTIPLIER);
    let product = b.binary(Binary::Mul, multiplier, hash);
    let shifted = b.binary_with(Binary::UShr, product, class::TABLE_SHIFT.into());
    let mask = b.metadata(Storage::I32, link, class::TABLE_MASK);
    let offset = b.binary(Binary::And, shifted, mask);
    let entry = [b.metadata(Storage::I32, link, class::TABLE), offset];
    let found = b.load(Access { offset: ARRAY_DATA as i32, ..LINK_AT }, &entry);
    b.goto_if(Condition::Ne, found, supertype, probability, absent);
    entry
}

/// Goes to `no`, with the given probability, unless the class at `link` is a subtype. An interface counts as a subtype
/// of itself only if `link` may be one.
fn test(b: &mut Builder, link: Value, supertype: Value, may_be_interface: bool, probability: f32, no: &mut Label) {
    let mut yes = Label::default();
    match b.as_class(supertype).map(|class| (class, b.vm.class(class))) {
        Some((class, _)) if types::is_leaf(b.vm, class) => b.goto_if(Condition::Ne, link, supertype, probability, no),
        Some((_, info)) if info.check_offset != class::SELF => {
            let found = b.metadata(Storage::I32, link, info.check_offset);
            b.goto_if(Condition::Ne, found, supertype, probability, no);
        }
        Some((_, info)) if matches!(info.kind, ClassKind::Instance | ClassKind::Interface) => {
            if info.kind == ClassKind::Instance || may_be_interface {
                b.goto_if(Condition::Eq, link, supertype, 0.3, &mut yes);
            }
            probe(b, link, supertype, probability, no);
        }
        Some(_) => {
            b.goto_if(Condition::Eq, link, supertype, 0.9, &mut yes);
            let component = b.component(link);
            b.goto_if_constant(Condition::Eq, component, 0, probability, no);
            ask_runtime(b, link, supertype, probability, no);
        }
        None => {
            let offset = b.metadata(Storage::U16, supertype, class::CHECK_OFFSET);
            let found = b.load(LINK_AT, &[link, offset]);
            b.goto_if(Condition::Eq, found, supertype, 1.0 - probability, &mut yes);
            b.goto_if_constant(Condition::Ne, offset, class::SELF.into(), 0.9, no);
            ask_runtime(b, link, supertype, 0.5, no);
        }
    }
    b.join(yes);
}

fn ask_runtime(b: &mut Builder, link: Value, supertype: Value, probability: f32, no: &mut Label) {
    let answer = b.call_runtime(RuntimeCall::IsSubtype, Type::Int, &[link, supertype]);
    b.goto_if_constant(Condition::Eq, answer, 0, probability, no);
}

/// 1 on the current path, and 0 on those to `no`.
fn as_boolean(b: &mut Builder, no: Label) -> Value {
    let mut done = Label::default();
    let [zero, one] = [0, 1].map(|value| b.int(value));
    b.goto(&mut done, &[one]);
    b.bind(no);
    b.join_with(done, zero)
}

pub(super) fn is_subtype(b: &mut Builder, link: Value, supertype: Value) -> Value {
    let mut no = Label::default();
    test(b, link, supertype, true, 1.0 - b.likelihood, &mut no);
    as_boolean(b, no)
}

pub(super) fn instance_of(b: &mut Builder, object: Value, supertype: Value) -> Value {
    let mut no = Label::default();
    let unlikelihood = 1.0 - b.likelihood;
    b.goto_if_constant(Condition::Eq, object, 0, 0.05 * unlikelihood, &mut no);
    let link = b.class_of(object);
    test(b, link, supertype, false, unlikelihood, &mut no);
    as_boolean(b, no)
}

pub(super) fn cast_check(b: &mut Builder, object: Value, supertype: Value) {
    let [mut is_null, mut failed] = std::array::from_fn(|_| Label::default());
    b.goto_if_constant(Condition::Eq, object, 0, 0.05, &mut is_null);
    let link = b.class_of(object);
    test(b, link, supertype, false, RARELY, &mut failed);
    throw_at(b, failed, RuntimeCall::ThrowClassCast, &[object, supertype]);
    b.join(is_null);
}

pub(super) fn store_check(b: &mut Builder, array: Value, value: Value) {
    let [mut fine, mut slow] = std::array::from_fn(|_| Label::default());
    if b.is_cold() {
        b.goto(&mut slow, &[]);
    }
    let array_class = b.class_of(array);
    // Most arrays have the type that they are declared with, and then the value need not be looked at.
    let declared = b.reference(array).class.filter(|&class| accepts(b, class, value));
    if let Some(declared) = declared.filter(|_| b.as_class(array_class).is_none()) {
        let declared = b.class(declared);
        b.goto_if(Condition::Eq, array_class, declared, 0.9, &mut fine);
    }
    b.goto_if_constant(Condition::Eq, value, 0, 0.05, &mut fine);
    let (component, link) = (b.component(array_class), b.class_of(value));
    if b.as_class(component).is_some() {
        test(b, link, component, false, RARELY, &mut slow);
    } else {
        let offset = b.metadata(Storage::U16, component, class::CHECK_OFFSET);
        let found = b.load(LINK_AT, &[link, offset]);
        b.goto_if(Condition::Eq, found, component, 0.999, &mut fine);
        probe(b, link, component, RARELY, &mut slow);
    }
    b.join(fine);
    finish_in_runtime(b, slow, RuntimeCall::CheckArrayStore, &[array, value]);
}

fn accepts(b: &Builder, array: ClassId, value: Value) -> bool {
    types::component(b.vm, array).and_then(|it| types::is_instance(b.vm, b.reference(value), it)) == Some(true)
}

pub(super) fn select_method(b: &mut Builder, dispatch: Dispatch, receiver: Value) -> Value {
    let link = b.class_of(receiver);
    match dispatch {
        Dispatch::Virtual { index } => b.metadata(Storage::I32, link, class::VTABLE + index * LINK_SIZE),
        Dispatch::Interface { interface, index } => {
            let (interface, mut absent) = (b.class(interface), Label::default());
            let entry = probe(b, link, interface, RARELY, &mut absent);
            throw_at(b, absent, RuntimeCall::ThrowIncompatibleReceiver, &[receiver, interface]);
            let methods = b.load(Access { offset: (ARRAY_DATA + LINK_SIZE) as i32, ..LINK_AT }, &entry);
            b.metadata(Storage::I32, methods, ARRAY_DATA + index * LINK_SIZE)
        }
    }
}
