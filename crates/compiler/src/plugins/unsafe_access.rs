//! `jdk.internal.misc.Unsafe`, whose accessors are named for an action, a type and an ordering.
//!
//! An access may overlap any field or element, unless its base is an array of primitives that cannot hold static
//! fields, or null, or it is made for a memory segment or a buffer.

use abi::{PIECE_SIZE, RuntimeCall};

use super::bulk::require_at_most;
use super::{Call, Plugin, Plugins, Signature, effect};
use crate::builder::{Builder, Label};
use crate::ir::{Access, Base, Condition, Fence, Location, Op, Order, Stamp, Storage, Type, Value, Values};
use crate::vm::{ClassInfo, ClassKind};

const OTHERS: Plugins = &[
    ("loadFence", "", |b, _| effect(b, Op::Fence(Fence::Acquire), &[])),
    ("storeFence", "", |b, _| effect(b, Op::Fence(Fence::Release), &[])),
    ("storeStoreFence", "", |b, _| effect(b, Op::Fence(Fence::StoreStore), &[])),
    ("fullFence", "", |b, _| effect(b, Op::Fence(Fence::Full), &[])),
    ("allocateInstance", "", allocate_instance),
    ("copyMemory0", "", |b, call| in_one_piece(b, call, RuntimeCall::CopyMemory, call.args[5])),
    ("setMemory0", "", |b, call| in_one_piece(b, call, RuntimeCall::SetMemory, call.args[3])),
];

type Action = fn(Access) -> Op;

/// Each with the number of values that it takes. A name that starts another comes after it.
const ACTIONS: &[(&str, Action, usize)] = &[
    ("compareAndSet", Op::CompareAndSet, 2),
    ("weakCompareAndSet", Op::CompareAndSet, 2),
    ("compareAndExchange", Op::CompareAndExchange, 2),
    ("getAndSet", Op::Exchange, 1),
    ("getAndAdd", Op::FetchAdd, 1),
    ("get", Op::Load, 0),
    ("put", Op::Store, 1),
];

const TYPES: &[(&str, Storage)] = &[
    ("Reference", Storage::Ref),
    ("Int", Storage::I32),
    ("Long", Storage::I64),
    ("Boolean", Storage::U8),
    ("Byte", Storage::I8),
    ("Short", Storage::I16),
    ("Char", Storage::U16),
    ("Float", Storage::F32),
    ("Double", Storage::F64),
];

pub(super) fn find(method: Signature) -> Option<Plugin> {
    if decode(method).is_some() { Some(access) } else { super::find_in(OTHERS, method) }
}

/// The operation of an accessor that takes an object and an offset.
fn decode((name, descriptor): Signature) -> Option<(Action, Access)> {
    let (action, values, rest) =
        ACTIONS.iter().find_map(|it| Some((it.1, it.2, name.strip_prefix(it.0.as_bytes())?)))?;
    let (storage, ordering) = TYPES.iter().find_map(|it| Some((it.1, rest.strip_prefix(it.0.as_bytes())?)))?;
    let access = Access::new(storage, Base::Object, 0, Location::Any).indexed(0);
    let order = match (action(access), ordering) {
        (Op::Load(_) | Op::Store(_), b"" | b"Unaligned") => Order::Plain,
        (Op::Load(_) | Op::Store(_), b"Opaque") => Order::Opaque,
        (Op::Load(_) | Op::Store(_), b"Volatile") => Order::Volatile,
        (Op::Load(_), b"Acquire") => Order::Acquire,
        (Op::Store(_), b"Release") => Order::Release,
        // The class library builds the other atomic updates from these.
        _ if !matches!(storage, Storage::Ref | Storage::I32 | Storage::I64) => return None,
        (_, b"") => Order::Volatile,
        (_, b"Plain") => Order::Plain,
        (_, b"Acquire") => Order::Acquire,
        (_, b"Release") => Order::Release,
        _ => return None,
    };
    let fits = descriptor.starts_with(b"(Ljava/lang/Object;J")
        && classfile::descriptor::parameters(descriptor).count() == 2 + values;
    fits.then_some((action, access.ordered(order)))
}

fn access(b: &mut Builder, call: &Call) -> Option<Value> {
    let (action, in_object) = decode((call.info.name, call.info.descriptor))?;
    let &[_, object, offset, ref values @ ..] = call.args else { return None };
    let emit = |b: &mut Builder, access: Access, address: &[Value]| {
        let (access, mut args): (_, Values) = b.canonical_address(access, address);
        args.extend_from_slice(values);
        let stamp = if let Op::CompareAndSet(_) = action(access) { Stamp::BOOLEAN } else { Stamp::Any };
        b.emit(action(access), call.returns.ty, &args, stamp)
    };
    // Without an object the offset is an address. References are only ever in objects.
    let [mut raw, mut done] = [Label::default(), Label::default()];
    if in_object.storage != Storage::Ref {
        b.goto_if_constant(Condition::Eq, object, 0, 0.35, &mut raw);
    }
    let in_bytes = in_object.at(Location::Bytes);
    let kind = b.reference(object).class.map(|class| b.vm.class(class).kind);
    // A `long[]` may hold a class's static fields.
    let is_in_bytes = matches!(kind, Some(ClassKind::PrimitiveArray(storage)) if storage != Storage::I64)
        || (in_object.storage != Storage::Ref && is_scoped(b));
    let result = emit(b, if is_in_bytes { in_bytes } else { in_object }, &[object, offset]);
    let result = if call.returns.ty == Type::Void { b.int(0) } else { result };
    b.goto(&mut done, &[result]);
    b.bind(raw);
    let other = emit(b, Access { base: Base::Raw, shift: None, ..in_bytes }, &[offset]);
    let result = b.join_with(done, if call.returns.ty == Type::Void { result } else { other });
    if let Op::Load(Access { storage: Storage::U8, .. }) = action(in_object) {
        let zero = b.int(0);
        return Some(b.compare(Condition::Ne, result, zero));
    }
    Some(result)
}

/// Whether `ScopedMemoryAccess` makes the call, perhaps through other accessors. Its bases are the program's own arrays
/// of primitives.
fn is_scoped(b: &Builder) -> bool {
    let methods = b.state.into_iter().flat_map(|state| b.graph.frames(state)).map(|frame| b.vm.method(frame.method));
    let mut holders = methods.map(|method| method.is_boot.then(|| b.vm.class(method.holder).name));
    holders.find(|&name| name != Some(b"jdk/internal/misc/Unsafe"))
        == Some(Some(b"jdk/internal/misc/ScopedMemoryAccess"))
}

/// Passes the arguments to a leaf, unless there are too many bytes for one.
fn in_one_piece(b: &mut Builder, call: &Call, leaf: RuntimeCall, bytes: Value) -> Option<Value> {
    if b.is_cold() {
        return None;
    }
    let (mut slow, nothing) = (Label::default(), b.int(0));
    require_at_most(b, bytes, PIECE_SIZE, &mut slow);
    b.call_runtime(leaf, Type::Void, &call.args[1..]);
    Some(call.or_invoke(b, nothing, slow))
}

fn allocate_instance(b: &mut Builder, call: &Call) -> Option<Value> {
    b.graph.as_constant(call.args[1]).filter(|_| b.reference(call.args[1]).non_null)?;
    let link = b.mirrored(call.args[1]);
    let class = b.as_class(link)?;
    let is_plain = |info: &ClassInfo| info.kind == ClassKind::Instance && !info.slow_allocation;
    let info = Some(b.vm.class(class)).filter(|info| is_plain(info) && info.name != b"java/lang/Class")?;
    if !info.is_initialized {
        b.effect(Op::InitializeClass, &[link]);
    }
    Some(b.emit(Op::New(class), Type::Ref, &[], Stamp::Any))
}
