//! Arrays, fields, allocation, type tests and monitors.

use std::mem::offset_of;

use abi::barrier::Load;
use abi::metadata::class;
use abi::object::{ARRAY_LENGTH, CLASS, CONTENDED, LOCKED, REF_SHIFT, STATUS, array_base};
use abi::{Fence, Order, RuntimeCall, ThreadLocal};
use classfile::{access, opcode as op};
use target::asm::{Access, Cond, IntOp, Label, Mem, Reg, Size};

use super::barriers::{load_reference, store_reference};
use super::emit::{ARG, BASE, RESULT, TEMP, at, local, object_field};
use super::{Generator, TOP, header, operand, stack};
use crate::meta::Use;
use crate::{Class, Field, Kind};

fn access_of(kind: Kind) -> Access {
    match kind {
        Kind::Boolean | Kind::Byte => Access::I8,
        Kind::Char => Access::U16,
        Kind::Short => Access::I16,
        Kind::Long | Kind::Double => Access::U64,
        _ => Access::U32,
    }
}

/// The most common first, since a field access tests them in turn.
const FIELD_KINDS: [Kind; 9] = [
    Kind::Reference,
    Kind::Int,
    Kind::Boolean,
    Kind::Long,
    Kind::Byte,
    Kind::Char,
    Kind::Double,
    Kind::Float,
    Kind::Short,
];

impl Generator<'_> {
    fn load(&mut self, order: Order, kind: Kind, load: Load, dst: Reg, slot: Mem) {
        match kind {
            Kind::Reference => load_reference(self.asm, load, order, dst, slot),
            _ => self.asm.load_ordered(order, access_of(kind), dst, slot),
        }
    }

    /// Stores `value`, which it may change, at the address in `slot`.
    fn store(&mut self, order: Order, kind: Kind, slot: Reg, value: Reg) {
        if kind == Kind::Boolean {
            self.asm.int(IntOp::And, Size::S32, value, 1);
        }
        match kind {
            Kind::Reference => store_reference(self.asm, order, slot, value),
            _ => self.asm.store_ordered(order, access_of(kind), Mem::at(slot, 0), value),
        }
    }

    /// Falls through if `class` is a subtype of `target`. Both are `ARG[0]` and `ARG[1]`, and are lost.
    fn check_subtype(&mut self, fails: Label) {
        let [class, target, ..] = ARG;
        let passes = self.asm.label();
        self.asm.load(Access::U16, TEMP, at(target, class::CHECK_OFFSET));
        self.asm.int(IntOp::Add, Size::S32, TEMP, class);
        self.asm.branch(Cond::Eq, Size::S32, target, at(TEMP, 0), passes);
        self.call(RuntimeCall::IsSubtype);
        self.asm.branch(Cond::Eq, Size::S32, RESULT, 0, fails);
        self.asm.bind(passes);
    }

    pub(super) fn arrays(&mut self) {
        let [index, length, array, slot, value, _] = ARG;
        let out_of_bounds = self.asm.here();
        self.throw(RuntimeCall::ThrowArrayIndex);
        let wrong_type = self.asm.here();
        self.asm.load(Access::U32, ARG[0], stack(3));
        self.asm.load(Access::U32, ARG[1], stack(1));
        self.call(RuntimeCall::CheckArrayStore);
        self.asm.trap();

        // Checks the array and index below `above` slots, and leaves the element's address in `slot`.
        let locate = |this: &mut Self, kind: Kind, above: i32| {
            let shift = kind.size().ilog2();
            this.load_non_null(array, above + 2);
            this.asm.load(Access::U32, index, stack(above + 1));
            this.asm.load(Access::U32, length, object_field(array, ARRAY_LENGTH));
            this.asm.branch(Cond::AboveEq, Size::S32, index, length, out_of_bounds);
            this.asm.lea(slot, object_field(array, array_base(shift)));
            this.asm.lea(slot, Mem::indexed(slot, index, shift, 0));
        };
        use Kind::{Byte, Char, Double, Float, Int, Long, Reference, Short};
        for (number, kind) in (0..).zip([Int, Long, Float, Double, Reference, Byte, Char, Short]) {
            let slots = kind.slots() as i32;
            self.handler(op::IALOAD + number);
            locate(self, kind, 0);
            self.load(Order::Plain, kind, Load::Strong, RESULT, Mem::at(slot, 0));
            self.asm.store(Access::U64, stack(2), RESULT);
            self.grow(slots - 2);
            self.next(1);

            self.handler(op::IASTORE + number);
            locate(self, kind, slots);
            self.asm.load(Access::U64, value, stack(slots));
            let ready = self.asm.label();
            if kind == Reference {
                self.asm.branch(Cond::Eq, Size::S32, value, 0, ready);
                self.asm.load(Access::U32, ARG[0], object_field(value, CLASS));
                self.asm.load(Access::U32, ARG[1], object_field(array, CLASS));
                self.asm.load(Access::U32, ARG[1], at(ARG[1], class::COMPONENT));
                self.check_subtype(wrong_type);
                locate(self, kind, slots);
                self.asm.load(Access::U64, value, stack(slots));
            } else if kind == Byte {
                self.asm.load(Access::U32, TEMP, object_field(array, CLASS));
                self.asm.load(Access::U32, TEMP, at(TEMP, class::COMPONENT));
                self.asm.load(Access::U8, TEMP, at(TEMP, offset_of!(Class, kind)));
                self.asm.branch(Cond::Ne, Size::S32, TEMP, Kind::Boolean as i32, ready);
                self.asm.int(IntOp::And, Size::S32, value, 1);
            }
            self.asm.bind(ready);
            self.store(Order::Plain, kind, slot, value);
            self.grow(-2 - slots);
            self.next(1);
        }
        self.handler(op::ARRAYLENGTH);
        self.load_non_null(array, 1);
        self.asm.load(Access::U32, RESULT, object_field(array, ARRAY_LENGTH));
        self.asm.store(Access::U64, stack(1), RESULT);
        self.next(1);
    }

    pub(super) fn fields(&mut self) {
        let [object, slot, value, field_kind, holder, _] = ARG;
        let uses = [
            (op::GETFIELD, Use::GetField),
            (op::PUTFIELD, Use::PutField),
            (op::GETSTATIC, Use::GetStatic),
            (op::PUTSTATIC, Use::PutStatic),
        ];
        for (opcode, usage) in uses {
            let (is_static, is_get) =
                (matches!(usage, Use::GetStatic | Use::PutStatic), matches!(usage, Use::GetField | Use::GetStatic));
            self.handler(opcode);
            self.resolve(usage, RuntimeCall::ResolveField);
            if is_static {
                self.asm.load(Access::U32, holder, at(RESULT, offset_of!(Field, holder)));
                self.ensure_initialized(holder);
            }
            self.asm.load(Access::U8, field_kind, at(RESULT, offset_of!(Field, kind)));
            self.asm.load(Access::U32, slot, at(RESULT, offset_of!(Field, offset)));
            self.asm.int(IntOp::Add, Size::S64, slot, BASE);
            for kind in FIELD_KINDS {
                let (other, slots) = (self.asm.label(), kind.slots() as i32);
                let operands = i32::from(!is_static) + if is_get { 0 } else { slots };
                self.asm.branch(Cond::Ne, Size::S32, field_kind, kind as i32, other);
                if is_static {
                    let statics =
                        if kind == Kind::Reference { class::STATIC_REFERENCES } else { class::STATIC_PRIMITIVES };
                    self.asm.load(Access::U32, object, at(holder, statics));
                } else {
                    self.load_non_null(object, operands);
                }
                let address = Mem::indexed(slot, object, REF_SHIFT, 0);
                if is_get {
                    // The field may be volatile or a referent, and such a load costs less than finding out.
                    self.load(Order::Volatile, kind, if is_static { Load::Strong } else { Load::Weak }, value, address);
                    self.asm.store(Access::U64, stack(operands), value);
                    self.grow(slots - operands);
                } else {
                    self.asm.lea(slot, address);
                    self.asm.load(Access::U64, value, stack(slots));
                    self.grow(-operands);
                    let plain = self.asm.label();
                    self.asm.load(Access::U16, TEMP, at(RESULT, offset_of!(Field, access)));
                    self.asm.branch_test(Cond::Eq, Size::S32, TEMP, access::VOLATILE.into(), plain);
                    self.store(Order::Volatile, kind, slot, value);
                    self.next(3);
                    self.asm.bind(plain);
                    self.store(Order::Plain, kind, slot, value);
                }
                self.next(3);
                self.asm.bind(other);
            }
            self.asm.trap();
        }
    }

    fn resolve_class(&mut self) {
        self.resolve(Use::Class, RuntimeCall::ResolveClass);
    }

    pub(super) fn types(&mut self) {
        self.new_instance();

        let known = self.asm.label();
        self.handler(op::ANEWARRAY);
        self.resolve_class();
        self.asm.mov(ARG[0], RESULT);
        self.asm.load_ordered(Order::Acquire, Access::U32, RESULT, at(RESULT, class::ARRAY_CLASS));
        self.asm.branch(Cond::Ne, Size::S32, RESULT, 0, known);
        self.call(RuntimeCall::ResolveArrayClass);
        self.asm.bind(known);
        self.asm.mov(ARG[0], RESULT);
        self.asm.load(Access::U32, ARG[1], stack(1));
        self.call(RuntimeCall::NewArray);
        self.asm.store(Access::U64, stack(1), RESULT);
        self.next(3);

        self.handler(op::NEWARRAY);
        self.asm.load(Access::U8, ARG[0], operand(1));
        self.asm.load(Access::U32, ARG[1], stack(1));
        self.call(RuntimeCall::NewPrimitiveArray);
        self.asm.store(Access::U64, stack(1), RESULT);
        self.next(2);

        self.handler(op::MULTIANEWARRAY);
        self.resolve_class();
        self.asm.mov(ARG[0], RESULT);
        self.asm.load(Access::U8, ARG[1], operand(3));
        self.call(RuntimeCall::NewMultiArrayFromStack);
        self.asm.load(Access::U8, TEMP, operand(3));
        self.asm.int(IntOp::Shl, Size::S32, TEMP, 3);
        self.asm.int(IntOp::Sub, Size::S64, TOP, TEMP);
        self.push_and_next(RESULT, 1, 4);

        for opcode in [op::CHECKCAST, op::INSTANCEOF] {
            let (fails, done) = (self.asm.label(), self.asm.label());
            self.handler(opcode);
            self.asm.load(Access::U32, TEMP, stack(1));
            self.asm.branch(Cond::Eq, Size::S32, TEMP, 0, done);
            self.resolve_class();
            self.asm.mov(ARG[1], RESULT);
            self.asm.load(Access::U32, ARG[0], stack(1));
            self.asm.load(Access::U32, ARG[0], object_field(ARG[0], CLASS));
            self.check_subtype(fails);
            if opcode == op::INSTANCEOF {
                self.asm.store_constant(Access::U64, stack(1), 1);
            }
            self.asm.bind(done);
            self.next(3);
            self.asm.bind(fails);
            if opcode == op::INSTANCEOF {
                self.asm.store_constant(Access::U64, stack(1), 0);
                self.next(3);
            } else {
                self.resolve_class();
                self.asm.mov(ARG[1], RESULT);
                self.asm.load(Access::U32, ARG[0], stack(1));
                self.throw(RuntimeCall::ThrowClassCast);
            }
        }
    }

    fn new_instance(&mut self) {
        let [class, end, ..] = ARG;
        let (slow, done) = (self.asm.label(), self.asm.label());
        self.handler(op::NEW);
        self.resolve_class();
        self.asm.mov(class, RESULT);
        // The state, with the flag for slow allocation as its high byte.
        const _: () = assert!(class::SLOW_ALLOCATION == class::STATE + 1);
        self.asm.load_ordered(Order::Acquire, Access::U16, TEMP, at(class, class::STATE));
        self.asm.branch(Cond::Ne, Size::S32, TEMP, i32::from(class::INITIALIZED), slow);
        self.asm.load(Access::U32, RESULT, local(ThreadLocal::AllocationTop));
        self.asm.load(Access::U32, end, at(class, class::INSTANCE_SIZE));
        self.asm.int(IntOp::Shr, Size::S32, end, REF_SHIFT as i32);
        self.asm.int(IntOp::Add, Size::S32, end, RESULT);
        self.asm.branch(Cond::Above, Size::S32, end, local(ThreadLocal::AllocationEnd), slow);
        self.asm.store(Access::U32, local(ThreadLocal::AllocationTop), end);
        self.asm.store(Access::U32, object_field(RESULT, CLASS), class);
        self.asm.fence(Fence::StoreStore);
        self.asm.bind(done);
        self.push_and_next(RESULT, 1, 3);
        self.asm.bind(slow);
        self.call(RuntimeCall::NewInstance);
        self.asm.jump(done);
    }

    /// Locking is structured (JVMS 2.11.10): a frame exits only its own monitors, and all of them. Compiled callers
    /// rely on that.
    pub(super) fn monitors(&mut self) {
        let [object, entered, newest, ..] = ARG;
        self.handler(op::MONITORENTER);
        self.load_non_null(object, 1);
        self.lock();
        self.asm.load(Access::U32, entered, header!(entered));
        self.asm.int(IntOp::Add, Size::S32, entered, 1);
        self.asm.store(Access::U32, header!(entered), entered);
        self.grow(-1);
        self.next(1);

        let (unusual, done) = (self.asm.label(), self.asm.label());
        self.handler(op::MONITOREXIT);
        self.load_non_null(object, 1);
        self.asm.load(Access::U32, entered, header!(entered));
        self.asm.branch(Cond::Le, Size::S32, entered, 0, unusual);
        self.asm.load(Access::U64, newest, local(ThreadLocal::LockTop));
        self.asm.branch(Cond::Ne, Size::S32, object, Mem::at(newest, -8), unusual);
        self.asm.int(IntOp::Sub, Size::S32, entered, 1);
        self.asm.store(Access::U32, header!(entered), entered);
        self.unlock();
        self.asm.jump(done);
        self.asm.bind(unusual);
        self.call(RuntimeCall::MonitorExitOutOfOrder);
        self.asm.bind(done);
        self.grow(-1);
        self.next(1);
    }

    /// Takes the monitor of the object in `ARG[0]`.
    pub(super) fn lock(&mut self) {
        let [object, top, free, locked, ..] = ARG;
        let (slow, done) = (self.asm.label(), self.asm.label());
        self.asm.load(Access::U64, top, local(ThreadLocal::LockTop));
        self.asm.branch(Cond::Eq, Size::S64, top, local(ThreadLocal::LockEnd), slow);
        self.asm.load(Access::U32, locked, object_field(object, STATUS));
        self.asm.mov(free, locked);
        self.asm.int(IntOp::And, Size::S32, free, !LOCKED as i32);
        self.asm.int(IntOp::Or, Size::S32, locked, LOCKED as i32);
        self.asm.compare_and_swap(Order::Acquire, Size::S32, object_field(object, STATUS), free, locked, slow);
        self.asm.store(Access::U64, Mem::at(top, 0), object);
        self.asm.int(IntOp::Add, Size::S64, top, 8);
        self.asm.store(Access::U64, local(ThreadLocal::LockTop), top);
        self.asm.jump(done);
        self.asm.bind(slow);
        self.call(RuntimeCall::MonitorEnter);
        self.asm.bind(done);
    }

    /// Releases the monitor of the object in `ARG[0]`.
    pub(super) fn unlock(&mut self) {
        let [object, top, quiet, free, ..] = ARG;
        let (slow, done) = (self.asm.label(), self.asm.label());
        self.asm.load(Access::U64, top, local(ThreadLocal::LockTop));
        self.asm.int(IntOp::Sub, Size::S64, top, 8);
        self.asm.branch(Cond::Ne, Size::S64, object, Mem::at(top, 0), slow);
        self.asm.load(Access::U32, quiet, object_field(object, STATUS));
        self.asm.int(IntOp::And, Size::S32, quiet, !CONTENDED as i32);
        self.asm.mov(free, quiet);
        self.asm.int(IntOp::And, Size::S32, free, !LOCKED as i32);
        self.asm.compare_and_swap(Order::Release, Size::S32, object_field(object, STATUS), quiet, free, slow);
        self.asm.store(Access::U64, local(ThreadLocal::LockTop), top);
        self.asm.jump(done);
        self.asm.bind(slow);
        self.call(RuntimeCall::MonitorExit);
        self.asm.bind(done);
    }
}
