//! A poll that has its frame's locals, so that the runtime can move the frame to better code.

use abi::{RuntimeCall, ThreadLocal, loop_poll};

use crate::builder::{Builder, Label};
use crate::cfg::RARELY;
use crate::ir::{Access, Condition, Constant, Storage, Type, Value};

fn argument(storage: Storage, position: usize) -> Access {
    let first = Access::thread_local(ThreadLocal::Arguments);
    Access { storage, offset: first.offset + 8 * position as i32, ..first }
}

pub(super) fn with_locals(b: &mut Builder, locals: &[Value]) {
    let (limit, mut done) = (b.load(Access::thread_local(ThreadLocal::PollLimit), &[]), Label::default());
    b.goto_if_constant(Condition::Ne, limit, -1, 1.0 - RARELY, &mut done);
    let (mut passed, mut wide) = (0, 0);
    for (index, &local) in locals.iter().enumerate() {
        let storage = match b.graph.ty(local) {
            ty if b.graph.as_constant(local) == Some(Constant::zero(ty)) => continue,
            Type::Int | Type::Void => Storage::I32,
            Type::Long => Storage::I64,
            Type::Float => Storage::F32,
            Type::Double => Storage::F64,
            Type::Ref => Storage::Ref,
        };
        b.store(argument(storage, loop_poll::LOCALS + index), &[], local);
        passed |= 1 << index;
        wide |= i64::from(storage.ty().is_wide()) << index;
    }
    let masks = [passed, wide].map(|mask| b.integer(Type::Long, mask));
    b.call_runtime(RuntimeCall::LoopPoll, Type::Void, &masks);
    b.join(done);
}
