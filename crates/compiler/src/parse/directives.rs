//! The calls that a partial evaluation replaces.

use super::Parser;
use crate::builder::{Builder, Label};
use crate::ir::{
    Access, Base, Binary, Condition, Constant, Location, Op, Range, Reference, Stamp, Storage, Type, Unary, Value,
    Values,
};
use crate::plugins::Call;
use crate::specialization::{Directive, MAX_VIRTUAL_LENGTH, Specialization};
use crate::vm::ClassKind;
use crate::{Bailout, types};

const MAX_COPIED: i64 = 32;

impl Parser<'_, '_> {
    /// The result, or `None` if the directive does not apply and nothing was added.
    pub(super) fn follow_directive(
        &mut self,
        of: &dyn Specialization,
        directive: Directive,
        call: &Call,
    ) -> Result<Option<Value>, Bailout> {
        let (b, args) = (&mut *self.b, call.args);
        let depth = |b: &Builder| {
            let frames = b.state.into_iter().flat_map(|state| b.graph.frames(state));
            frames.filter(|frame| frame.method == of.frame_method()).count() as i32
        };
        let nothing = b.zero(call.returns.ty);
        Ok(match directive {
            Directive::Constant(constant) => Some(b.constant(constant)),
            Directive::Evaluate => {
                let constants: Option<Vec<_>> = args.iter().map(|&arg| b.graph.as_constant(arg)).collect();
                match constants.and_then(|constants| of.evaluate(call.method, &constants)) {
                    Some(result) => Some(b.constant(result)),
                    None => return self.bail_out(Bailout::NotConstant),
                }
            }
            Directive::Depth => Some(b.int(depth(b))),
            Directive::IsRoot => Some(b.int((depth(b) <= 1).into())),
            Directive::Size => Some(b.int(b.graph.nodes.len() as i32)),
            Directive::Deoptimize(reason) => {
                self.deoptimize_for(Some(reason), &self.stack_before.clone());
                Some(nothing)
            }
            Directive::IsConstant => Some(b.int(is_constant(b, args[0]).into())),
            Directive::RequireConstant if is_constant(b, args[0]) => Some(nothing),
            Directive::RequireConstant => return self.bail_out(Bailout::NotConstant),
            Directive::Probability => {
                let given = b.graph.as_constant(args[0]).and_then(Constant::as_floating);
                if let Some(probability) = given.filter(|it| (0.0..=1.0).contains(it) && !is_constant(b, args[1])) {
                    self.unit.probabilities.insert(args[1], (probability as f32).clamp(0.001, 0.999));
                }
                Some(args[1])
            }
            Directive::Consume => Some(b.emit(Op::KeepAlive, Type::Void, args, Stamp::Any)),
            Directive::Cast => Some(cast(b, &args[args.len() - 5..])),
            Directive::CastExact => cast_exact(b, args[0], args[1]),
            Directive::CallCell => {
                let mut args = Values::from_slice(args);
                args.rotate_right(1);
                Some(b.emit(Op::CallIndirect, call.returns.ty, &args, call.returns.stamp))
            }
            Directive::Arithmetic(op) => Some(b.binary(op, args[0], args[1])),
            Directive::Exact(op) => exact(b, op, args[0], args[1]),
            Directive::Referent => match b.graph.as_constant(args[0]) {
                Some(Constant::Object(reference)) => of.referent(reference).map(|referent| b.constant(referent)),
                _ => None,
            },
            Directive::Box => Some(b.emit(Op::Box(call.info.holder), Type::Ref, args, Stamp::Any)),
            Directive::Load(storage) => Some(access(b, storage, [args[args.len() - 2], args[args.len() - 1]], None)),
            Directive::Store(storage) => Some(access(b, storage, [args[1], args[2]], Some(args[3]))),
            Directive::Borrow => Some(b.emit(Op::Borrow, Type::Ref, args, b.stamp(args[0]))),
            Directive::Declare => {
                b.store(Access::new(Storage::Ref, Base::Object, 0, Location::Final).indexed(0), &args[..2], args[2]);
                Some(nothing)
            }
            Directive::Fill => fill(b, args[0], args[1]).map(|()| nothing),
            Directive::CopyOf => copy_of(b, args[0], args[1]),
            Directive::Copy => copy(b, args).map(|()| nothing),
        })
    }
}

/// A box of a constant counts, since the assertions take their argument as an `Object`.
fn is_constant(b: &Builder, value: Value) -> bool {
    match b.graph[value].op {
        Op::Box(_) => is_constant(b, b.graph[value].args[0]),
        op => matches!(op, Op::Const(_)),
    }
}

/// An overflow is left to the interpreter, where the node will specialize for it.
fn exact(b: &mut Builder, op: Binary, left: Value, right: Value) -> Option<Value> {
    let (ty, limits) = (b.graph.ty(left), Range::full(b.graph.ty(left)));
    if !b.guarding || b.graph.ty(right) != ty {
        return None;
    }
    let addend = b.graph.as_integer(right).and_then(|it| if op == Binary::Sub { it.checked_neg() } else { Some(it) });
    // A comparison also tells the range of the operand, which may decide later checks.
    let (condition, a, c) = match (op, addend) {
        (Binary::Mul, _) => (Condition::ProductFits, left, right),
        (_, Some(addend @ 0..)) => (Condition::Le, left, b.integer(ty, limits.max - addend)),
        (_, Some(addend)) => (Condition::Ge, left, b.integer(ty, limits.min - addend)),
        (Binary::Add, None) => (Condition::SumFits, left, right),
        // `!a + b` is `!(a - b)`.
        _ => (Condition::SumFits, b.unary(Unary::Not, ty, left), right),
    };
    b.guard(condition, a, c);
    Some(b.binary(op, left, right))
}

fn cast(b: &mut Builder, args: &[Value]) -> Value {
    let is_set = |value| b.graph.as_integer(value) == Some(1);
    let class = match b.graph.as_constant(args[1]) {
        Some(Constant::Object(mirror)) => b.vm.mirrored_class(mirror),
        _ => None,
    };
    let class = class.filter(|&class| b.vm.class(class).kind != ClassKind::Primitive);
    let exact = class.is_some_and(|class| is_set(args[4]) || types::is_leaf(b.vm, class));
    let stamp = Reference { class, exact, non_null: is_set(args[3]), always_null: false };
    b.refine(args[0], Stamp::Reference(stamp));
    args[0]
}

fn cast_exact(b: &mut Builder, value: Value, mirror: Value) -> Option<Value> {
    let Some(Constant::Object(mirror)) = b.graph.as_constant(mirror).filter(|_| b.guarding) else { return None };
    let class = b.vm.mirrored_class(mirror).filter(|&class| b.vm.class(class).kind != ClassKind::Primitive)?;
    let mut is_null = Label::default();
    b.goto_if_constant(Condition::Eq, value, 0, 0.05, &mut is_null);
    let (actual, expected) = (b.class_of(value), b.class(class));
    b.guard(Condition::Eq, actual, expected);
    b.join(is_null);
    b.refine(value, Stamp::Reference(Reference { class: Some(class), exact: true, ..Reference::default() }));
    Some(value)
}

fn kind_of(b: &Builder, object: Value) -> Option<ClassKind> {
    let info = b.vm.class(b.reference(object).class?);
    // An `Object` may be anything.
    (info.superclass.is_some() || info.kind != ClassKind::Instance).then_some(info.kind)
}

/// A plain access by `Unsafe`, which is as good as one of a field or element if the class and the offset tell which.
fn access(b: &mut Builder, storage: Storage, address: [Value; 2], stored: Option<Value>) -> Value {
    let is_fixed = b.graph.as_integer(address[1]).is_some();
    let location = match kind_of(b, address[0]) {
        Some(ClassKind::Instance) if is_fixed => Location::Field,
        Some(ClassKind::ReferenceArray(_)) if is_fixed => Location::Element,
        Some(ClassKind::PrimitiveArray(element)) if is_fixed && element == storage => Location::Element,
        Some(ClassKind::PrimitiveArray(_)) => Location::Bytes,
        _ => Location::Any,
    };
    let emit = |b: &mut Builder, access: Access, address: &[Value]| match stored {
        Some(value) => {
            b.store(access, address, value);
            value
        }
        None => b.load(access, address),
    };
    let [mut raw, mut done] = [Label::default(), Label::default()];
    if storage != Storage::Ref && location != Location::Field {
        b.goto_if_constant(Condition::Eq, address[0], 0, 0.05, &mut raw);
    }
    let result = emit(b, Access::new(storage, Base::Object, 0, location).indexed(0), &address);
    b.goto(&mut done, &[result]);
    b.bind(raw);
    let result = emit(b, Access::new(storage, Base::Raw, 0, Location::Bytes), &address[1..]);
    b.join_with(done, result)
}

/// How an array of exactly a known class stores its elements, if it is not null and takes any value of that storage.
fn plain_storage(b: &Builder, array: Value) -> Option<Storage> {
    let known = Some(b.reference(array)).filter(|it| it.exact && it.non_null)?;
    match b.vm.class(known.class?).kind {
        ClassKind::PrimitiveArray(storage) => Some(storage),
        ClassKind::ReferenceArray(_) => {
            (types::object_array(b.vm, known.class?) == known.class).then_some(Storage::Ref)
        }
        _ => None,
    }
}

fn constant_length(b: &Builder, array: Value) -> Option<i64> {
    match b.graph[array].op {
        Op::NewArray => b.graph.as_integer(b.graph[array].args[1]),
        Op::Const(Constant::Object(array)) => b.vm.array_length(array).map(i64::from),
        _ => None,
    }
}

fn fill(b: &mut Builder, array: Value, value: Value) -> Option<()> {
    let (storage, length) =
        (plain_storage(b, array)?, constant_length(b, array).filter(|&it| it <= MAX_VIRTUAL_LENGTH)?);
    for index in 0..length {
        let index = b.int(index as i32);
        b.store(Access::element(storage), &[array, index], value);
    }
    Some(())
}

/// All loads come first, since the ranges may overlap.
fn copy_elements(b: &mut Builder, storage: Storage, from: (Value, i64), to: (Value, i64), count: i64) {
    let address = |b: &mut Builder, (array, start): (Value, i64), index| [array, b.int((start + index) as i32)];
    let load = |index| {
        let address = address(b, from, index);
        b.load(Access::element(storage), &address)
    };
    let values: Values = (0..count).map(load).collect();
    for (index, value) in (0..).zip(values) {
        let address = address(b, to, index);
        b.store(Access::element(storage), &address, value);
    }
}

fn copy_of(b: &mut Builder, original: Value, length: Value) -> Option<Value> {
    let wanted = b.graph.as_integer(length).filter(|it| (0..=MAX_COPIED).contains(it))?;
    let (storage, count) = (plain_storage(b, original)?, constant_length(b, original)?.min(wanted));
    let class = b.class_of(original);
    let copy = b.new_array(class, length);
    copy_elements(b, storage, (original, 0), (copy, 0), count);
    Some(copy)
}

fn copy(b: &mut Builder, args: &[Value]) -> Option<()> {
    let &[source, from, destination, to, count] = args else { return None };
    let small = |value| b.graph.as_integer(value).filter(|it| (0..=MAX_VIRTUAL_LENGTH).contains(it));
    let (from, to, count) = (small(from)?, small(to)?, small(count).filter(|&it| it <= MAX_COPIED)?);
    let storage = plain_storage(b, destination)?;
    let is_alike = match kind_of(b, source)? {
        ClassKind::PrimitiveArray(element) => element == storage,
        kind => matches!(kind, ClassKind::ReferenceArray(_)) && storage == Storage::Ref,
    };
    // Only a guard fails without throwing the wrong exception.
    if !is_alike || !b.guarding {
        return None;
    }
    b.null_check(source);
    for (array, start) in [(source, from), (destination, to)].into_iter().filter(|it| it.1 + count > 0) {
        let (last, length) = (b.int((start + count - 1) as i32), b.array_length(array));
        b.effect(Op::BoundsCheck, &[last, length]);
    }
    copy_elements(b, storage, (source, from), (destination, to), count);
    Some(())
}
