//! Bump allocation in the thread's buffer, which is already zeroed.
//!
//! The new object is an `int` until its header is written, so no stack map can name it before that. A fence then
//! keeps the header ahead of any store that shows the object to another thread. The runtime does the same for the
//! objects that it allocates.

use abi::metadata::class;
use abi::{RuntimeCall, ThreadLocal, object};

use crate::builder::{ARRAY_LENGTH, Builder, CLASS_OF, Label};
use crate::cfg::RARELY;
use crate::ir::{
    Access, Base, Binary, Condition, Constant, Fence, Location, Node, Op, Stamp, Storage, Type, Unary, Value,
};
use crate::specialization::{BoxCache, Boxing};
use crate::vm::{ClassId, ClassKind};

const TOP: Access = Access::thread_local(ThreadLocal::AllocationTop);
const END: Access = Access::thread_local(ThreadLocal::AllocationEnd);
/// A thread that allocates much gets neighbouring buffers. Zeroing one that is not in the cache would wait for each
/// line.
const NEXT_BUFFER: Access = Access::new(Storage::U8, Base::Object, object::MAX_BUFFER_SIZE, Location::Internal);
const COMMON: f32 = 0.1;

/// Takes `size` units of alignment from the buffer and writes the class.
fn bump(b: &mut Builder, link: Value, size: Value, slow: &mut Label) -> Value {
    let top = b.load(TOP, &[]);
    let (next, end) = (b.binary(Binary::Add, top, size), b.load(END, &[]));
    b.goto_if(Condition::UGt, next, end, RARELY, slow);
    b.store(TOP, &[], next);
    if b.graph.is_hot && b.frequency() >= COMMON {
        b.effect(Op::Prefetch(NEXT_BUFFER), &[next]);
    }
    b.store(CLASS_OF, &[top], link);
    top
}

fn finish(b: &mut Builder, raw: Value, slow: Label, call: RuntimeCall, args: &[Value], stamp: Stamp) -> Value {
    let mut done = Label::default();
    let object = b.unary(Unary::Bitcast, Type::Ref, raw);
    b.goto(&mut done, &[object]);
    b.bind(slow);
    let object = b.allocate_in_runtime(call, args);
    let object = b.join_with(done, object);
    b.refine(object, stamp);
    // After the merge, so that it shares a block with the fence of the constructor, and a back end can combine them.
    b.effect(Op::Fence(Fence::StoreStore), &[]);
    object
}

pub(super) fn instance(b: &mut Builder, class: ClassId) -> Value {
    let link = b.class(class);
    if b.is_cold() {
        return b.allocate_in_runtime(RuntimeCall::NewInstance, &[link]);
    }
    let mut slow = Label::default();
    let size = b.int((b.vm.class(class).instance_size / object::ALIGNMENT) as i32);
    let raw = bump(b, link, size, &mut slow);
    finish(b, raw, slow, RuntimeCall::NewInstance, &[link], Stamp::exactly(class))
}

pub(super) fn boxed(b: &mut Builder, class: ClassId, primitive: Value) -> Value {
    let Boxing { offset, storage, cache } = b.boxing(class).expect("only specialized code has boxes");
    let mut done = Label::default();
    match cache {
        BoxCache::None => {}
        BoxCache::Booleans(boxes) => {
            let ([no, yes], zero) = (boxes.map(|it| b.constant(Constant::Object(it))), b.int(0));
            return b.select(Condition::Ne, primitive, zero, yes, no);
        }
        BoxCache::Small(boxes) => {
            let (mut large, count) = (Label::default(), b.vm.array_length(boxes).unwrap_or(0));
            let (boxes, index) = (b.constant(Constant::Object(boxes)), b.binary_with(Binary::Add, primitive, 128));
            b.goto_if_constant(Condition::UGe, index, count.into(), 0.5, &mut large);
            let load = Node::new(Op::Load(Access::element(Storage::Ref)), Type::Ref, &[boxes, index]);
            let cached = super::barriers::emit(b, &load, &load.args);
            b.goto(&mut done, &[cached]);
            b.bind(large);
        }
    }
    let object = instance(b, class);
    b.store(Access::new(storage, Base::Object, offset, Location::New), &[object], primitive);
    b.effect(Op::Fence(Fence::StoreStore), &[]);
    let object = b.join_with(done, object);
    b.refine(object, Stamp::exactly(class));
    object
}

pub(super) fn array(b: &mut Builder, link: Value, length: Value, stamp: Stamp) -> Value {
    if b.is_cold() {
        return b.allocate_in_runtime(RuntimeCall::NewArray, &[link, length]);
    }
    let mut slow = Label::default();
    b.goto_if_constant(Condition::UGt, length, object::MAX_INLINE_ARRAY_LENGTH.into(), RARELY, &mut slow);
    let shift = match stamp.reference().class.map(|class| b.vm.class(class).kind) {
        Some(ClassKind::PrimitiveArray(storage)) => b.int(storage.shift().into()),
        Some(ClassKind::ReferenceArray(_)) => b.int(Storage::Ref.shift().into()),
        _ => b.metadata(Storage::U8, link, class::ELEMENT_SHIFT),
    };
    // Rounding up covers the padding before 8-byte elements, so one header size serves all arrays.
    let data = b.binary(Binary::Shl, length, shift);
    let padded = b.binary_with(Binary::Add, data, (object::array_base(0) + object::ALIGNMENT - 1).into());
    let size = b.binary_with(Binary::UShr, padded, object::REF_SHIFT.into());
    let raw = bump(b, link, size, &mut slow);
    b.store(ARRAY_LENGTH, &[raw], length);
    finish(b, raw, slow, RuntimeCall::NewArray, &[link, length], stamp)
}
