//! Method entry, calls and returns.

use std::mem::offset_of;

use abi::metadata::{ARRAY_DATA, class, resolved};
use abi::object::CLASS;
use abi::{Fence, Order, REGISTER_ARGUMENTS, RuntimeCall, ThreadLocal};
use classfile::{access, opcode as op};
use target::asm::{Access, Cond, IntOp, Label, Mem, Reg, Size};

use super::emit::{
    ARG, BASE, RESULT, SP, TEMP, argument, at, find_supertype, jump_to_entry, local, object_field, select,
};
use super::{Generator, POSITION, TOP, header, operand, resolved_entry, stack};
use crate::meta::{PoolEntry, Use};
use crate::stack::interpreted::LOCALS;
use crate::stubs::{ProcessPage, load_register_arguments, mark, process_slot, store_register_arguments};
use crate::{Class, Kind, Method};

/// A field of the method in `RESULT`.
macro_rules! method {
    ($field:ident) => {
        at(RESULT, offset_of!(Method, $field))
    };
}

const FIRST_LOCAL: i32 = LOCALS as i32;

#[derive(Clone, Copy, PartialEq)]
enum Towards {
    Slots,
    Thread,
}

impl Generator<'_> {
    /// Copies the arguments of the method in `RESULT` between the thread and the slots that `ARG[0]` points at.
    fn copy_arguments(&mut self, towards: Towards) {
        let [slot, kinds, end, word, value, _] = ARG;
        let (wide, done) = (self.asm.label(), self.asm.label());
        self.asm.load(Access::U32, kinds, method!(argument_kinds));
        self.asm.load(Access::U16, end, method!(argument_count));
        self.asm.int(IntOp::Add, Size::S32, end, kinds);
        self.asm.lea(word, argument(0));
        let next = self.asm.here();
        self.asm.branch(Cond::Eq, Size::S32, kinds, end, done);
        let (from, to) = if towards == Towards::Slots { (word, slot) } else { (slot, word) };
        self.asm.load(Access::U64, value, Mem::at(from, 0));
        self.asm.store(Access::U64, Mem::at(to, 0), value);
        self.asm.load(Access::U8, value, at(kinds, ARRAY_DATA));
        self.asm.int(IntOp::Add, Size::S32, kinds, 1);
        self.asm.int(IntOp::Add, Size::S64, word, 8);
        self.asm.int(IntOp::Add, Size::S64, slot, 8);
        self.asm.branch(Cond::Eq, Size::S32, value, Kind::Long as i32, wide);
        self.asm.branch(Cond::Ne, Size::S32, value, Kind::Double as i32, next);
        self.asm.bind(wide);
        self.asm.int(IntOp::Add, Size::S64, slot, 8);
        self.asm.jump(next);
        self.asm.bind(done);
    }

    /// Makes room for a frame of the method in `RESULT`. If there is none, the caller's call throws. A frame that fits
    /// only in the reserve is left to the poll at the entry.
    fn push_frame(&mut self) {
        self.asm.load(Access::U32, TOP, method!(frame_size));
        self.asm.lea(TEMP, Mem::at(SP, crate::kernel::overflow::RESERVED_STACK as i32));
        self.asm.int(IntOp::Sub, Size::S64, TEMP, TOP);
        let overflow = self.runtime.of(RuntimeCall::ThrowStackOverflow);
        self.asm.branch(Cond::BelowEq, Size::S64, TEMP, local(ThreadLocal::StackLimit), overflow);
        self.asm.enter_frame(TOP.into());
    }

    pub(super) fn pop_frame(&mut self, method: Reg) {
        self.asm.load(Access::U32, TEMP, at(method, offset_of!(Method, frame_size)));
        self.asm.leave_frame(TEMP.into());
    }

    /// Emits the entry that every caller can use, and returns one for interpreted callers, who point `ARG[0]` at the
    /// arguments on their operand stack.
    pub(super) fn method_entries(&mut self) -> Label {
        let start = self.asm.label();
        self.asm.align(16);
        mark(self.asm, &self.stubs.interpreter_entry);
        store_register_arguments(self.asm, REGISTER_ARGUMENTS);
        self.push_frame();
        self.asm.lea(ARG[0], Mem::at(SP, FIRST_LOCAL));
        self.copy_arguments(Towards::Slots);
        self.asm.jump(start);

        self.asm.align(16);
        let from_stack = self.asm.here();
        let [source, count, value, ..] = ARG;
        self.push_frame();
        self.asm.load(Access::U16, count, method!(argument_slots));
        self.asm.branch(Cond::Eq, Size::S32, count, 0, start);
        let next = self.asm.here();
        self.asm.int(IntOp::Sub, Size::S32, count, 1);
        self.asm.load(Access::U64, value, Mem::indexed(source, count, 3, 0));
        self.asm.store(Access::U64, super::local_slot(count), value);
        self.asm.branch(Cond::Ne, Size::S32, count, 0, next);
        self.asm.bind(start);
        self.start_method();
        from_stack
    }

    /// Completes a frame that has its arguments, and runs the method in `RESULT`.
    fn start_method(&mut self) {
        let (hot, synchronized, has_object) = (self.asm.label(), self.asm.label(), self.asm.label());
        self.asm.store(Access::U32, header!(method), RESULT);
        self.asm.store_constant(Access::U64, header!(locked), 0);
        self.asm.load(Access::U16, TOP, method!(max_locals));
        self.asm.lea(TOP, super::local_slot(TOP));
        self.load_code(POSITION);
        self.load_tables();
        self.poll(RuntimeCall::EntryPoll);
        self.count();
        self.asm.branch(Cond::AboveEq, Size::S32, TEMP, process_slot(offset_of!(ProcessPage, hot_threshold)), hot);
        let interpret = self.asm.here();
        self.asm.load(Access::U16, TEMP, method!(access));
        self.asm.branch_test(Cond::Ne, Size::S32, TEMP, access::SYNCHRONIZED.into(), synchronized);
        self.next(0);

        self.asm.bind(synchronized);
        self.asm.load(Access::U32, ARG[0], Mem::at(SP, FIRST_LOCAL));
        self.asm.branch_test(Cond::Eq, Size::S32, TEMP, access::STATIC.into(), has_object);
        self.load_holder(ARG[0]);
        self.asm.load(Access::U32, ARG[0], at(ARG[0], class::MIRROR));
        self.asm.bind(has_object);
        self.asm.store(Access::U32, header!(locked), ARG[0]);
        self.lock();
        self.next(0);

        mark(self.asm, &self.stubs.interpreter_begin);
        self.load_state();
        self.asm.load(Access::U32, RESULT, header!(method));
        self.asm.jump(interpret);

        self.asm.bind(hot);
        self.asm.mov(ARG[0], RESULT);
        self.call(RuntimeCall::HotMethod);
        self.asm.load(Access::U32, RESULT, header!(method));
        self.branch_if_interpreted(interpret);
        self.asm.lea(ARG[0], Mem::at(SP, FIRST_LOCAL));
        self.copy_arguments(Towards::Thread);
        load_register_arguments(self.asm);
        self.pop_frame(RESULT);
        jump_to_entry(self.asm);
    }

    fn branch_if_interpreted(&mut self, target: Label) {
        self.asm.load(Access::U32, TEMP, method!(entry));
        self.asm.branch(Cond::Eq, Size::S32, TEMP, self.stubs.interpreter_entry() as i32, target);
    }

    pub(super) fn invokes(&mut self, from_stack: Label) {
        let [receiver, index, slots, first, second, third] = ARG;
        let call = self.call_sequence(from_stack);
        let incompatible = self.asm.here();
        self.asm.mov(ARG[1], second);
        self.throw(RuntimeCall::ThrowIncompatibleReceiver);
        let illegal = self.asm.here();
        self.asm.mov(ARG[1], second);
        self.throw(RuntimeCall::ThrowIllegalReceiver);

        // Calls the linked call site whose entry `index` numbers.
        let call_site = self.asm.here();
        self.asm.load(Access::U32, RESULT, resolved_entry(index, resolved::LINK));
        self.asm.load(Access::U32, TEMP, resolved_entry(index, resolved::OBJECT));
        self.asm.store(Access::U64, stack(0), TEMP);
        self.grow(1);
        self.asm.jump(call);

        let load_receiver = |this: &mut Self, appendix: i32| {
            this.asm.load(Access::U16, slots, method!(argument_slots));
            this.asm.negate(Size::S64, slots);
            this.asm.load(Access::U32, receiver, Mem::indexed(TOP, slots, 3, 8 * appendix));
            this.asm.branch(Cond::Eq, Size::S32, receiver, 0, this.null);
        };
        let uses = [Use::InvokeVirtual, Use::InvokeSpecial, Use::InvokeStatic, Use::InvokeInterface];
        for (opcode, usage) in (op::INVOKEVIRTUAL..).zip(uses) {
            let (polymorphic, resolved) = (self.asm.label(), self.asm.label());
            self.handler(opcode);
            self.asm.store_constant(
                Access::U16,
                header!(call_length),
                if usage == Use::InvokeInterface { 5 } else { 3 },
            );
            let again = self.asm.here();
            self.asm.load_big_endian(Access::U16, index, operand(1));
            if usage == Use::InvokeVirtual {
                self.asm.load_ordered(Order::Acquire, Access::U32, TEMP, resolved_entry(index, resolved::OBJECT));
                self.asm.branch(Cond::AboveEq, Size::S32, TEMP, Use::LIMIT as i32, polymorphic);
            }
            self.resolve_index(usage, RuntimeCall::ResolveInvoke, resolved);
            self.asm.branch(Cond::Eq, Size::S32, RESULT, 0, again);
            self.asm.bind(resolved);
            if usage == Use::InvokeStatic {
                self.asm.load(Access::U32, first, method!(holder));
                self.ensure_initialized(first);
            } else {
                load_receiver(self, 0);
            }
            // The interface that the receiver must implement is as in `link::receiver_interface`.
            if usage == Use::InvokeSpecial {
                self.load_holder(second);
                self.asm.load(Access::U16, TEMP, at(second, class::ACCESS));
                self.asm.branch_test(Cond::Eq, Size::S32, TEMP, access::INTERFACE.into(), call);
                self.asm.load(Access::U32, TEMP, method!(name));
                self.asm.load(Access::U8, TEMP, at(TEMP, ARRAY_DATA));
                self.asm.branch(Cond::Eq, Size::S32, TEMP, b'<' as i32, call);
            } else if usage == Use::InvokeInterface {
                self.load_named_class(second);
            }
            if matches!(usage, Use::InvokeSpecial | Use::InvokeInterface) {
                self.asm.load(Access::U32, first, object_field(receiver, CLASS));
                let absent = if usage == Use::InvokeSpecial { illegal } else { incompatible };
                find_supertype(self.asm, first, second, third, absent);
            }
            if matches!(usage, Use::InvokeVirtual | Use::InvokeInterface) {
                select(self.asm, receiver, [first, second, third], incompatible);
            }
            self.asm.jump(call);
            self.asm.bind(polymorphic);
            if usage == Use::InvokeVirtual {
                self.asm.load(Access::U32, RESULT, resolved_entry(index, resolved::LINK));
                load_receiver(self, 1);
                self.asm.jump(call_site);
            }
        }

        self.handler(op::INVOKEDYNAMIC);
        self.asm.store_constant(Access::U16, header!(call_length), 5);
        let again = self.asm.here();
        self.asm.load_big_endian(Access::U16, index, operand(3));
        self.asm.load_ordered(Order::Acquire, Access::U32, TEMP, resolved_entry(index, resolved::OBJECT));
        self.asm.branch(Cond::Ne, Size::S32, TEMP, 0, call_site);
        self.load_constants(ARG[0]);
        self.call(RuntimeCall::LinkCallSite);
        self.asm.jump(again);
    }

    /// Loads the class that the instruction's resolved member constant names.
    fn load_named_class(&mut self, into: Reg) {
        self.load_constants(into);
        self.asm.load_big_endian(Access::U16, TEMP, operand(1));
        self.asm.int(IntOp::Mul, Size::S32, TEMP, size_of::<PoolEntry>() as i32);
        self.asm.int(IntOp::Add, Size::S32, TEMP, at(into, offset_of!(Class, pool)));
        self.asm.load(Access::U16, TEMP, at(TEMP, ARRAY_DATA as usize + offset_of!(PoolEntry, index)));
        self.asm.load(Access::U32, into, resolved_entry(TEMP, resolved::LINK));
    }

    /// Calls the method in `RESULT` with the arguments on the operand stack, and goes on with its result.
    fn call_sequence(&mut self, from_stack: Label) -> Label {
        let interpreted = self.asm.label();
        self.asm.align(16);
        let start = self.asm.here();
        self.asm.load(Access::U16, TEMP, method!(argument_slots));
        self.asm.int(IntOp::Shl, Size::S32, TEMP, 3);
        self.asm.int(IntOp::Sub, Size::S64, TOP, TEMP);
        self.asm.load(Access::U8, TEMP, method!(result_size));
        self.asm.store(Access::U16, header!(result_size), TEMP);
        self.save_state();
        self.asm.mov(ARG[0], TOP);
        self.branch_if_interpreted(interpreted);
        self.copy_arguments(Towards::Thread);
        load_register_arguments(self.asm);
        self.asm.load(Access::U32, TEMP, method!(entry));
        self.asm.int(IntOp::Add, Size::S64, TEMP, BASE);
        self.asm.call_to(TEMP);
        self.after_call();
        self.asm.bind(interpreted);
        self.asm.call(from_stack);
        mark(self.asm, &self.stubs.interpreter_return);
        self.after_call();
        start
    }

    fn after_call(&mut self) {
        self.load_state();
        self.asm.store(Access::U64, stack(0), RESULT);
        for (register, field) in [(TOP, header!(result_size)), (POSITION, header!(call_length))] {
            self.asm.load(Access::U16, TEMP, field);
            self.asm.int(IntOp::Add, Size::S64, register, TEMP);
        }
        self.next(0);
    }

    pub(super) fn returns(&mut self) {
        let (method, unbalanced) = (ARG[0], self.asm.here());
        self.throw(RuntimeCall::ThrowIllegalMonitorState);
        for (opcode, slots) in (op::IRETURN..=op::RETURN).zip([1, 2, 1, 2, 1, 0]) {
            let unlocked = self.asm.label();
            self.handler(opcode);
            self.asm.load(Access::U64, ARG[0], header!(locked));
            self.asm.branch(Cond::Eq, Size::S64, ARG[0], 0, unlocked);
            self.asm.load(Access::U32, TEMP, header!(entered));
            self.asm.branch(Cond::Ne, Size::S32, TEMP, 0, unbalanced);
            self.asm.store_constant(Access::U32, header!(locked), 0);
            self.unlock();
            self.asm.bind(unlocked);
            self.asm.load(Access::U32, method, header!(method));
            if slots > 0 {
                self.asm.load(Access::U64, RESULT, stack(slots));
            }
            if opcode == op::IRETURN {
                self.narrow_result(method);
            }
            if opcode == op::RETURN {
                // The method may be a constructor, whose final fields are frozen here.
                self.asm.fence(Fence::StoreStore);
            }
            self.pop_frame(method);
            self.asm.ret();
        }
    }

    /// `ireturn` narrows to the declared type (JVMS 6.5).
    fn narrow_result(&mut self, method: Reg) {
        let done = self.asm.label();
        self.asm.load(Access::U8, TEMP, at(method, offset_of!(Method, result)));
        self.asm.branch(Cond::Eq, Size::S32, TEMP, Kind::Int as i32, done);
        let kinds = [
            (Kind::Boolean, None),
            (Kind::Char, Some(Access::U16)),
            (Kind::Byte, Some(Access::I8)),
            (Kind::Short, Some(Access::I16)),
        ];
        for (kind, access) in kinds {
            let other = self.asm.label();
            self.asm.branch(Cond::Ne, Size::S32, TEMP, kind as i32, other);
            match access {
                Some(access) => self.asm.extend(access, RESULT, RESULT),
                None => self.asm.int(IntOp::And, Size::S32, RESULT, 1),
            }
            self.asm.jump(done);
            self.asm.bind(other);
        }
        self.asm.bind(done);
    }
}
