//! Snippets: what each high-level operation is in terms of the lowered ones.
//!
//! They are written against the builder, so whatever is constant or known of their operands folds away.

mod allocation;
mod barriers;
mod monitors;
mod subtypes;
mod vectors;

use abi::RuntimeCall;
use abi::metadata::class;

use crate::builder::{Builder, Label};
use crate::cfg::RARELY;
use crate::ir::{Access, Base, Binary, Condition, Fence, Location, Node, Op, Order, Storage, Type, Value};

/// Builds the lowered form of a node, given the new operands. A null check without a handler is left for later.
pub(crate) fn lower(b: &mut Builder, node: &Node, args: &[Value]) -> Value {
    match node.op {
        Op::New(class) => return allocation::instance(b, class),
        Op::Box(class) => return allocation::boxed(b, class, args[0]),
        Op::BoxVector(class) => return vectors::boxed(b, class, args[0]),
        Op::UnboxVector(class) => return vectors::unboxed(b, class, args[0]),
        Op::Borrow => return args[0],
        Op::NewArray => return allocation::array(b, args[0], args[1], node.stamp),
        Op::InstanceOf => return subtypes::instance_of(b, args[0], args[1]),
        Op::IsSubtype => return subtypes::is_subtype(b, args[0], args[1]),
        Op::SelectMethod(dispatch) => return subtypes::select_method(b, dispatch, args[0]),
        Op::CompareThreeWay(unordered) => return compare_three_way(b, unordered, args[0], args[1]),
        Op::Binary(Binary::Rem) if node.ty.is_floating() => {
            let call = if node.ty.is_wide() { RuntimeCall::DoubleRemainder } else { RuntimeCall::FloatRemainder };
            return b.call_runtime(call, node.ty, args);
        }
        Op::NullCheck if b.catching || b.graph.explicit_null_checks => {
            throw_if_zero(b, args[0], RuntimeCall::ThrowNullPointer)
        }
        Op::ZeroCheck => throw_if_zero(b, args[0], RuntimeCall::ThrowDivisionByZero),
        Op::BoundsCheck => {
            let mut failed = Label::default();
            b.goto_if(Condition::UGe, args[0], args[1], RARELY, &mut failed);
            throw_at(b, failed, RuntimeCall::ThrowArrayIndex, args);
        }
        Op::CastCheck => subtypes::cast_check(b, args[0], args[1]),
        Op::StoreCheck => subtypes::store_check(b, args[0], args[1]),
        Op::InitializeClass => initialize_class(b, args[0]),
        Op::Publish => b.effect(Op::Fence(Fence::StoreStore), &[]),
        Op::MonitorEnter => monitors::enter(b, args[0]),
        Op::MonitorExit => monitors::exit(b, args[0]),
        _ => return barriers::emit(b, node, args),
    }
    b.zero(Type::Void)
}

/// Throws on the paths to `failed`.
fn throw_at(b: &mut Builder, failed: Label, call: RuntimeCall, args: &[Value]) {
    let passed = b.suspend();
    b.bind(failed);
    b.call_runtime(call, Type::Void, args);
    b.resume(passed);
}

/// Calls the runtime on the paths to `slow`, which then rejoin the current one.
fn finish_in_runtime(b: &mut Builder, slow: Label, call: RuntimeCall, args: &[Value]) {
    let mut done = Label::default();
    b.goto(&mut done, &[]);
    b.bind(slow);
    b.call_runtime(call, Type::Void, args);
    b.join(done);
}

fn throw_if_zero(b: &mut Builder, value: Value, call: RuntimeCall) {
    let mut failed = Label::default();
    b.goto_if_constant(Condition::Eq, value, 0, RARELY, &mut failed);
    throw_at(b, failed, call, &[]);
}

/// It acquires what the initializer stored.
const CLASS_STATE: Access =
    Access::new(Storage::U8, Base::Link, class::STATE, Location::Internal).ordered(Order::Acquire);

fn initialize_class(b: &mut Builder, link: Value) {
    let mut slow = Label::default();
    let state = b.load(CLASS_STATE, &[link]);
    b.goto_if_constant(Condition::Ne, state, class::INITIALIZED.into(), RARELY, &mut slow);
    finish_in_runtime(b, slow, RuntimeCall::InitializeClass, &[link]);
}

fn compare_three_way(b: &mut Builder, unordered: i8, x: Value, y: Value) -> Value {
    let greater = b.compare(if unordered > 0 { Condition::UGt } else { Condition::Gt }, x, y);
    let less = b.compare(if unordered < 0 { Condition::ULt } else { Condition::Lt }, x, y);
    b.binary(Binary::Sub, greater, less)
}
