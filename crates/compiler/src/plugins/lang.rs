//! Objects, classes, threads and references.
//!
//! Each must answer as the native method does in the interpreter. Those that read the current thread assume that only a
//! method which is never inlined changes it.

use abi::metadata::class;
use abi::{RuntimeCall, ThreadLocal, object};

use super::{Call, Plugins, arrays, effect};
use crate::builder::{Builder, CLASS_FLAGS, Label};
use crate::cfg::RARELY;
use crate::ir::{Access, Base, Binary, Condition, Location, Op, Order, Stamp, Storage, Type, Value};
use crate::types;
use crate::vm::ClassKind;

pub(super) const OBJECT: Plugins =
    &[("<init>", "", construct), ("getClass", "", get_class), ("hashCode", "", identity_hash), ("clone", "", clone)];

pub(super) const SYSTEM: Plugins = &[
    ("identityHashCode", "", identity_hash),
    ("arraycopy", "", arrays::copy),
    ("nanoTime", "", |b, _| Some(b.call_runtime(RuntimeCall::NanoTime, Type::Long, &[]))),
    ("currentTimeMillis", "", |b, _| Some(b.call_runtime(RuntimeCall::CurrentTimeMillis, Type::Long, &[]))),
];

pub(super) const CLASS: Plugins = &[
    ("isInstance", "", is_instance),
    ("isAssignableFrom", "", is_assignable_from),
    ("cast", "", cast),
    ("getSuperclass", "", superclass),
    ("isHidden", "", is_hidden),
];

pub(super) const THREAD: Plugins = &[
    ("currentThread", "", current_thread),
    ("currentCarrierThread", "", |b, call| thread(b, call, Access::thread_local(ThreadLocal::CarrierThread))),
    ("setCurrentThread", "", |b, call| effect(b, Op::Store(CURRENT_THREAD), &call.args[1..])),
    ("scopedValueCache", "", |b, call| Some(b.load_as(SCOPED_VALUE_CACHE, &[], call.returns.stamp))),
    ("setScopedValueCache", "", |b, call| effect(b, Op::Store(SCOPED_VALUE_CACHE), call.args)),
    ("ensureMaterializedForStackWalk", "", |b, call| effect(b, Op::KeepAlive, call.args)),
    ("onSpinWait", "", |b, _| effect(b, Op::Pause, &[])),
];

/// There is no agent to tell.
pub(super) const VIRTUAL_THREAD: Plugins = &[
    ("notifyJvmtiDisableSuspend", "", nothing),
    ("notifyJvmtiMount", "", nothing),
    ("notifyJvmtiUnmount", "", nothing),
];

pub(super) const REFERENCE: Plugins = &[
    ("reachabilityFence", "", |b, call| effect(b, Op::KeepAlive, call.args)),
    ("get0", "", |b, call| Some(b.load(referent(b), call.args))),
    ("refersTo0", "", refers_to),
    ("clear0", "", clear),
];

pub(super) const REFLECTION: Plugins =
    &[("getCallerClass", "", caller_class), ("getClassAccessFlags", "", access_flags)];

pub(super) const METHOD_HANDLE_IMPL: Plugins = &[
    ("isCompileConstant", "", |b, call| Some(b.int(b.graph.as_constant(call.args[0]).is_some().into()))),
    // Code that is not hot counts the outcomes, so that hot code can speculate on them.
    ("profileBoolean", "", |b, call| b.graph.is_hot.then_some(call.args[0])),
];

const CURRENT_THREAD: Access = Access::thread_local(ThreadLocal::CurrentThread);
const SCOPED_VALUE_CACHE: Access = Access::thread_local(ThreadLocal::ScopedValueCache);

fn nothing(b: &mut Builder, _: &Call) -> Option<Value> {
    Some(b.zero(Type::Void))
}

/// An object becomes finalizable once `Object`'s constructor has run (JLS 12.6.1). The test folds if its class is
/// known.
fn construct(b: &mut Builder, call: &Call) -> Option<Value> {
    let (mut done, class) = (Label::default(), b.class_of(call.args[0]));
    let flags = b.load(CLASS_FLAGS, &[class]);
    b.goto_if_constant(Condition::NoBits, flags, class::FINALIZABLE.into(), 1.0 - RARELY, &mut done);
    b.call_runtime(RuntimeCall::RegisterFinalizer, Type::Void, call.args);
    b.join(done);
    nothing(b, call)
}

fn get_class(b: &mut Builder, call: &Call) -> Option<Value> {
    let link = b.class_of(call.args[0]);
    Some(b.mirror(link))
}

fn clone(b: &mut Builder, call: &Call) -> Option<Value> {
    arrays::clone(b, call).or_else(|| clone_instance(b, call)).or_else(|| clone_in_runtime(b, call))
}

/// A small object of a known class. It is copied field by field, because a reference must never travel as plain bits:
/// escape analysis may keep the copy's contents in registers across a collection.
fn clone_instance(b: &mut Builder, call: &Call) -> Option<Value> {
    const MAX_FIELDS: usize = 32;
    let (vm, original) = (b.vm, call.args[0]);
    let class = Some(b.reference(original)).filter(|known| known.exact && !b.is_cold())?.class?;
    let (info, cloneable) = (vm.class(class), vm.class_named(call.info.holder, b"Ljava/lang/Cloneable;")?);
    let is_plain = info.kind == ClassKind::Instance && !info.slow_allocation && vm.is_subtype(class, cloneable);
    let fields = vm.instance_fields(class).filter(|fields| is_plain && fields.len() <= MAX_FIELDS)?;
    let copy = b.emit(Op::New(class), Type::Ref, &[], Stamp::Any);
    for field in fields {
        let value = b.load(field.access(), &[original]);
        // No other thread can see the copy yet.
        b.store(field.access().ordered(Order::Plain), &[copy], value);
    }
    Some(copy)
}

fn clone_in_runtime(b: &mut Builder, call: &Call) -> Option<Value> {
    if b.is_cold() {
        return None;
    }
    let thread = b.emit(
        Op::AddressOf(Access::new(Storage::I8, Base::Thread, 0, Location::Internal)),
        Type::Long,
        &[],
        Stamp::Any,
    );
    let (mut slow, copy) =
        (Label::default(), b.call_runtime(RuntimeCall::CloneInstance, Type::Ref, &[thread, call.args[0]]));
    b.goto_if_constant(Condition::Eq, copy, 0, 0.01, &mut slow);
    Some(call.or_invoke(b, copy, slow))
}

fn is_hidden(b: &mut Builder, call: &Call) -> Option<Value> {
    let link = b.mirrored(call.args[0]);
    let (flags, hidden) = (b.load(CLASS_FLAGS, &[link]), b.int(class::HIDDEN.into()));
    Some(b.compare(Condition::AnyBits, flags, hidden))
}

fn superclass(b: &mut Builder, call: &Call) -> Option<Value> {
    let (link, null) = (b.mirrored(call.args[0]), b.null());
    if let Some(info) = b.as_class(link).map(|class| b.vm.class(class)) {
        let link = info.superclass.filter(|_| info.kind != ClassKind::Interface).map(|class| b.class(class));
        return Some(link.map_or(null, |link| b.mirror(link)));
    }
    let [mut none, mut done] = [Label::default(), Label::default()];
    let (flags, link) =
        (b.metadata(Storage::U16, link, class::ACCESS), b.metadata(Storage::I32, link, class::SUPERCLASS));
    b.goto_if_constant(Condition::AnyBits, flags, classfile::access::INTERFACE.into(), 0.1, &mut none);
    b.goto_if_constant(Condition::Eq, link, 0, 0.2, &mut none);
    let mirror = b.mirror(link);
    b.goto(&mut done, &[mirror]);
    b.bind(none);
    Some(b.join_with(done, null))
}

fn identity_hash(b: &mut Builder, call: &Call) -> Option<Value> {
    let mut slow = Label::default();
    b.goto_if_constant(Condition::Eq, call.args[0], 0, RARELY, &mut slow);
    let status = b.load(Access::new(Storage::I32, Base::Object, object::STATUS, Location::Internal), call.args);
    let hash = b.binary_with(Binary::UShr, status, object::HASH_SHIFT.into());
    b.goto_if_constant(Condition::Eq, hash, 0, RARELY, &mut slow);
    Some(call.or_invoke(b, hash, slow))
}

fn is_instance(b: &mut Builder, call: &Call) -> Option<Value> {
    let link = b.mirrored(call.args[0]);
    Some(b.instance_of(call.args[1], link))
}

fn is_assignable_from(b: &mut Builder, call: &Call) -> Option<Value> {
    let mut failed = Label::default();
    b.goto_if_constant(Condition::Eq, call.args[1], 0, RARELY, &mut failed);
    call.throw_at(b, failed);
    let (supertype, class) = (b.mirrored(call.args[0]), b.mirrored(call.args[1]));
    Some(b.is_subtype(class, supertype))
}

fn cast(b: &mut Builder, call: &Call) -> Option<Value> {
    let (link, object) = (b.mirrored(call.args[0]), call.args[1]);
    let class = b.as_class(link);
    if class.is_some_and(|class| types::is_instance(b.vm, b.reference(object), class) == Some(true)) {
        return Some(object);
    }
    let [mut is_null, mut failed] = [Label::default(), Label::default()];
    b.goto_if_constant(Condition::Eq, object, 0, 0.1, &mut is_null);
    let is_instance = b.instance_of(object, link);
    b.goto_if_constant(Condition::Eq, is_instance, 0, RARELY, &mut failed);
    call.throw_at(b, failed);
    b.join(is_null);
    b.refine(object, class.map_or(Stamp::Any, |class| types::instance(b.vm, class, false)));
    Some(object)
}

/// Only a method that is marked as changing it sees two of them, and none such is inlined.
fn current_thread(b: &mut Builder, call: &Call) -> Option<Value> {
    let root = b.graph.frames(b.state?).last()?.method;
    let location = if b.vm.method(root).dont_inline { Location::Internal } else { Location::Immutable };
    thread(b, call, CURRENT_THREAD.at(location))
}

fn thread(b: &mut Builder, call: &Call, local: Access) -> Option<Value> {
    Some(b.load_as(local, &[], types::instance(b.vm, call.info.holder, true)))
}

fn referent(b: &Builder) -> Access {
    Access::new(Storage::Ref, Base::Object, b.vm.referent_offset(), Location::Internal)
}

fn clear(b: &mut Builder, call: &Call) -> Option<Value> {
    let null = b.null();
    effect(b, Op::Store(referent(b)), &[call.args[0], null])
}

fn refers_to(b: &mut Builder, call: &Call) -> Option<Value> {
    let referent = b.load(referent(b).at(Location::Peek), &call.args[..1]);
    Some(b.compare(Condition::Eq, referent, call.args[1]))
}

fn access_flags(b: &mut Builder, call: &Call) -> Option<Value> {
    b.null_check(call.args[0]);
    let link = b.mirrored(call.args[0]);
    let flags = b.metadata(Storage::U16, link, class::ACCESS);
    Some(b.binary_with(Binary::And, flags, classfile::access::CLASS_FLAGS.into()))
}

/// Known once the caller-sensitive method is inlined.
fn caller_class(b: &mut Builder, _: &Call) -> Option<Value> {
    let vm = b.vm;
    let caller = {
        let mut frames = b.graph.frames(b.state?).map(|frame| vm.method(frame.method));
        frames.next().filter(|method| method.caller_sensitive)?;
        frames.find(|method| !method.forwards_calls)?
    };
    let link = b.class(caller.holder);
    Some(b.mirror(link))
}
