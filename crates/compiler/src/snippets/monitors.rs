//! Uncontended locking, and re-entering a monitor.

use abi::{RuntimeCall, ThreadLocal, object};

use super::finish_in_runtime;
use crate::builder::{Builder, Label};
use crate::cfg::RARELY;
use crate::ir::{Access, Base, Binary, Condition, Exit, Location, Op, Order, Stamp, Storage, Type, Value};

const TOP: Access = Access::thread_local(ThreadLocal::LockTop);
const END: Access = Access::thread_local(ThreadLocal::LockEnd);
const STATUS: Access = Access::new(Storage::I32, Base::Object, object::STATUS, Location::Internal);

const ENTRY_SIZE: i32 = 8;

/// The two halves of the entry that is `index` entries above an address in the lock stack.
const fn entry(index: i32) -> (Access, Access) {
    let monitor = Access { offset: index * ENTRY_SIZE, ..Access::new(Storage::Ref, Base::Raw, 0, Location::Internal) };
    (monitor, Access { storage: Storage::I32, offset: monitor.offset + 4, ..monitor })
}
const _: () = assert!(object::LOCK_REENTERED == 1 << 32, "the upper half of an entry is its flag");

fn change_status(b: &mut Builder, order: Order, monitor: Value, old: Value, new: Value, slow: &mut Label) {
    let changed = b.emit(Op::CompareAndSet(STATUS.ordered(order)), Type::Int, &[monitor, old, new], Stamp::BOOLEAN);
    b.goto_if_constant(Condition::Eq, changed, 0, RARELY, slow);
}

pub(super) fn enter(b: &mut Builder, monitor: Value) {
    let [mut slow, mut locked, mut push] = std::array::from_fn(|_| Label::default());
    if b.is_cold() {
        b.goto(&mut slow, &[]);
    }
    let (top, end) = (b.load(TOP, &[]), b.load(END, &[]));
    b.goto_if(Condition::Eq, top, end, RARELY, &mut slow);
    let status = b.load(STATUS, &[monitor]);
    b.goto_if_constant(Condition::AnyBits, status, object::LOCKED.into(), 0.1, &mut locked);
    let taken = b.binary_with(Binary::Or, status, object::LOCKED.into());
    change_status(b, Order::Acquire, monitor, status, taken, &mut slow);
    let [no, yes] = [0, 1].map(|flag| b.int(flag));
    b.goto(&mut push, &[no]);

    b.bind(locked);
    if b.graph.is_hot && b.is_reachable() {
        search(b, top, monitor, &mut slow);
    } else {
        let last = b.load(entry(-1).0, &[top]);
        b.goto_if(Condition::Ne, last, monitor, RARELY, &mut slow);
    }

    let reentered = b.join_with(push, yes);
    b.store(entry(0).0, &[top], monitor);
    b.store(entry(0).1, &[top], reentered);
    let next = b.binary_with(Binary::Add, top, ENTRY_SIZE.into());
    b.store(TOP, &[], next);
    finish_in_runtime(b, slow, RuntimeCall::MonitorEnter, &[monitor]);
}

/// Goes to `absent` unless the lock stack has the monitor.
fn search(b: &mut Builder, top: Value, monitor: Value, absent: &mut Label) {
    let (header, mut found) = (b.begin_loop(&[(top, Stamp::Any)], []), Label::default());
    let above = b.graph[header].params[0];
    let held = b.load(entry(-1).0, &[above]);
    b.goto_if(Condition::Eq, held, monitor, 0.8, &mut found);
    b.goto_if_constant(Condition::Eq, held, 0, 0.1, absent);
    let next = b.binary_with(Binary::Sub, above, ENTRY_SIZE.into());
    b.end(Exit::Jump(header, [next][..].into()));
    b.bind(found);
}

/// It assumes that the newest entry is the monitor's. The interpreter lets no callee leave the lock stack changed, and
/// JNI keeps its entries below those of all frames.
pub(super) fn exit(b: &mut Builder, monitor: Value) {
    let [mut slow, mut pop] = std::array::from_fn(|_| Label::default());
    if b.is_cold() {
        b.goto(&mut slow, &[]);
    }
    let top = b.load(TOP, &[]);
    let reentered = b.load(entry(-1).1, &[top]);
    b.goto_if_constant(Condition::Ne, reentered, 0, 0.1, &mut pop);
    let status = b.load(STATUS, &[monitor]);
    b.goto_if_constant(Condition::AnyBits, status, object::CONTENDED.into(), RARELY, &mut slow);
    let released = b.binary_with(Binary::And, status, !i64::from(object::LOCKED));
    change_status(b, Order::Release, monitor, status, released, &mut slow);

    b.join(pop);
    let previous = b.binary_with(Binary::Sub, top, ENTRY_SIZE.into());
    b.store(TOP, &[], previous);
    finish_in_runtime(b, slow, RuntimeCall::MonitorExit, &[monitor]);
}
