//! Constants, locals, stack shuffles and arithmetic.

use std::mem::offset_of;

use abi::RuntimeCall;
use abi::metadata::{ARRAY_DATA, class, resolved};
use classfile::opcode as op;
use target::asm::{Access, Cond, FloatOp, IntOp, Mem, Number, Size};

use super::emit::{ARG, RESULT, SP, TEMP, at};
use super::{Generator, POSITION, local_slot, operand, resolved_entry, stack};
use crate::Class;
use crate::meta::{PoolEntry, tag};
use crate::stack::interpreted::LOCALS;

/// The slots of `int`, `long`, `float`, `double` and a reference, in the order that opcodes come in.
const SLOTS: [i32; 5] = [1, 2, 1, 2, 1];

fn size_of_slots(slots: i32) -> Size {
    if slots == 2 { Size::S64 } else { Size::S32 }
}

impl Generator<'_> {
    pub(super) fn constants(&mut self) {
        self.handler(op::NOP);
        self.next(1);
        let ints =
            (-1..=5).map(|value: i32| (op::ICONST_0.wrapping_add_signed(value as i8), u64::from(value as u32), 1));
        let longs = (0..2).map(|value| (op::LCONST_0 + value, u64::from(value), 2));
        let floats = (0..3).map(|value| (op::FCONST_0 + value, f32::from(value).to_bits().into(), 1));
        let doubles = (0..2).map(|value| (op::DCONST_0 + value, f64::from(value).to_bits(), 2));
        for (opcode, bits, slots) in ints.chain(longs).chain(floats).chain(doubles).chain([(op::ACONST_NULL, 0, 1)]) {
            self.handler(opcode);
            self.asm.constant(RESULT, bits);
            self.push_and_next(RESULT, slots, 1);
        }
        self.handler(op::BIPUSH);
        self.asm.load(Access::I8, RESULT, operand(1));
        self.push_and_next(RESULT, 1, 2);
        self.handler(op::SIPUSH);
        self.asm.load_big_endian(Access::I16, RESULT, operand(1));
        self.push_and_next(RESULT, 1, 3);
        for (opcode, slots, length) in [(op::LDC, 1, 2), (op::LDC_W, 1, 3), (op::LDC2_W, 2, 3)] {
            self.handler(opcode);
            self.load_constant(slots, length);
        }
    }

    fn load_constant(&mut self, slots: i32, length: i32) {
        let [class, index, entry, kind, ..] = ARG;
        let (not_number, not_string, slow, done) =
            (self.asm.label(), self.asm.label(), self.asm.label(), self.asm.label());
        if length == 2 {
            self.asm.load(Access::U8, index, operand(1));
        } else {
            self.asm.load_big_endian(Access::U16, index, operand(1));
        }
        self.load_constants(class);
        self.asm.mov(entry, index);
        self.asm.int(IntOp::Mul, Size::S32, entry, size_of::<PoolEntry>() as i32);
        self.asm.int(IntOp::Add, Size::S32, entry, at(class, offset_of!(Class, pool)));
        self.asm.load(Access::U8, kind, at(entry, ARRAY_DATA));
        self.asm.branch(Cond::Above, Size::S32, kind, i32::from(tag::DOUBLE), not_number);
        self.asm.load(Access::U64, RESULT, at(entry, ARRAY_DATA as usize + offset_of!(PoolEntry, words)));
        self.asm.bind(done);
        self.push_and_next(RESULT, slots, length);

        self.asm.bind(not_number);
        self.asm.branch(Cond::Ne, Size::S32, kind, i32::from(tag::STRING), not_string);
        self.asm.load_ordered(abi::Order::Acquire, Access::U32, RESULT, resolved_entry(index, resolved::OBJECT));
        self.asm.branch(Cond::Ne, Size::S32, RESULT, 0, done);
        self.asm.bind(not_string);
        self.asm.branch(Cond::Ne, Size::S32, kind, i32::from(tag::CLASS), slow);
        self.asm.load_ordered(abi::Order::Acquire, Access::U32, RESULT, resolved_entry(index, resolved::LINK));
        self.asm.branch(Cond::Eq, Size::S32, RESULT, 0, slow);
        self.asm.load(Access::U32, RESULT, at(RESULT, class::MIRROR));
        self.asm.jump(done);
        self.asm.bind(slow);
        self.call(RuntimeCall::LoadConstant);
        self.asm.jump(done);
    }

    pub(super) fn locals(&mut self) {
        let index = ARG[0];
        for (kind, slots) in (0..).zip(SLOTS) {
            self.handler(op::ILOAD + kind);
            self.asm.load(Access::U8, index, operand(1));
            self.load_local(local_slot(index), slots, 2);
            self.handler(op::ISTORE + kind);
            self.asm.load(Access::U8, index, operand(1));
            self.store_local(local_slot(index), slots, 2);
            for number in 0..4 {
                let slot = Mem::at(SP, LOCALS as i32 + 8 * i32::from(number));
                self.handler(op::ILOAD_0 + 4 * kind + number);
                self.load_local(slot, slots, 1);
                self.handler(op::ISTORE_0 + 4 * kind + number);
                self.store_local(slot, slots, 1);
            }
        }
        self.handler(op::IINC);
        self.asm.load(Access::U8, index, operand(1));
        self.asm.load(Access::I8, RESULT, operand(2));
        self.increment(3);
        self.wide();
    }

    fn load_local(&mut self, slot: Mem, slots: i32, length: i32) {
        self.asm.load(Access::U64, RESULT, slot);
        self.push_and_next(RESULT, slots, length);
    }

    fn store_local(&mut self, slot: Mem, slots: i32, length: i32) {
        self.asm.load(Access::U64, RESULT, stack(slots));
        self.asm.store(Access::U64, slot, RESULT);
        self.grow(-slots);
        self.next(length);
    }

    /// Adds `RESULT` to the local that `ARG[0]` numbers.
    fn increment(&mut self, length: i32) {
        self.asm.int(IntOp::Add, Size::S32, RESULT, local_slot(ARG[0]));
        self.asm.store(Access::U64, local_slot(ARG[0]), RESULT);
        self.next(length);
    }

    fn wide(&mut self) {
        let [index, opcode, ..] = ARG;
        self.handler(op::WIDE);
        self.asm.load(Access::U8, opcode, operand(1));
        self.asm.load_big_endian(Access::U16, index, operand(2));
        for (kind, slots) in (0..).zip(SLOTS) {
            for (first, is_load) in [(op::ILOAD, true), (op::ISTORE, false)] {
                let other = self.asm.label();
                self.asm.branch(Cond::Ne, Size::S32, opcode, i32::from(first + kind), other);
                if is_load {
                    self.load_local(local_slot(index), slots, 4);
                } else {
                    self.store_local(local_slot(index), slots, 4);
                }
                self.asm.bind(other);
            }
        }
        let is_ret = self.asm.label();
        self.asm.branch(Cond::Eq, Size::S32, opcode, i32::from(op::RET), is_ret);
        self.asm.load_big_endian(Access::I16, RESULT, operand(4));
        self.increment(6);
        self.handler(op::RET);
        self.asm.load(Access::U8, index, operand(1));
        self.asm.bind(is_ret);
        self.load_code(POSITION);
        self.asm.int(IntOp::Add, Size::S64, POSITION, local_slot(index));
        self.next(0);
    }

    pub(super) fn shuffles(&mut self) {
        // The slots that each takes, and what it leaves in their place, numbered from the deepest.
        let shuffles: [(u8, i32, &[usize]); 9] = [
            (op::POP, 1, &[]),
            (op::POP2, 2, &[]),
            (op::DUP, 1, &[0, 0]),
            (op::DUP_X1, 2, &[1, 0, 1]),
            (op::DUP_X2, 3, &[2, 0, 1, 2]),
            (op::DUP2, 2, &[0, 1, 0, 1]),
            (op::DUP2_X1, 3, &[1, 2, 0, 1, 2]),
            (op::DUP2_X2, 4, &[2, 3, 0, 1, 2, 3]),
            (op::SWAP, 2, &[1, 0]),
        ];
        for (opcode, taken, left) in shuffles {
            self.handler(opcode);
            for slot in (0..taken).filter(|&slot| left.contains(&(slot as usize))) {
                self.asm.load(Access::U64, ARG[slot as usize], stack(taken - slot));
            }
            for (position, &slot) in left.iter().enumerate().filter(|&(position, &slot)| position != slot) {
                self.asm.store(Access::U64, stack(taken - position as i32), ARG[slot]);
            }
            self.grow(left.len() as i32 - taken);
            self.next(1);
        }
    }

    /// Replaces operands of `left` and `right` slots, which `compute` finds in `ARG[0]` and `ARG[1]`, by a result of
    /// `result` slots, which it leaves in `ARG[0]`.
    fn operation(&mut self, opcode: u8, [left, right, result]: [i32; 3], compute: impl FnOnce(&mut Self)) {
        self.handler(opcode);
        self.asm.load(Access::U64, ARG[0], stack(left + right));
        if right != 0 {
            self.asm.load(Access::U64, ARG[1], stack(right));
        }
        compute(self);
        self.asm.store(Access::U64, stack(left + right), ARG[0]);
        self.grow(result - left - right);
        self.next(1);
    }

    pub(super) fn arithmetic(&mut self) {
        let [left, right, ..] = ARG;
        let by_zero = self.asm.here();
        self.throw(RuntimeCall::ThrowDivisionByZero);
        for (wide, slots) in [(0, 1), (1, 2)] {
            let size = size_of_slots(slots);
            let binary = [(op::IADD, IntOp::Add), (op::ISUB, IntOp::Sub), (op::IMUL, IntOp::Mul)];
            let bitwise = [(op::IAND, IntOp::And), (op::IOR, IntOp::Or), (op::IXOR, IntOp::Xor)];
            for (opcode, operator) in binary.into_iter().chain(bitwise) {
                self.operation(opcode + wide, [slots; 3], |this| this.asm.int(operator, size, left, right));
            }
            for (opcode, operator) in [(op::IDIV, IntOp::Div), (op::IREM, IntOp::Rem)] {
                self.operation(opcode + wide, [slots; 3], |this| {
                    this.asm.branch(Cond::Eq, size, right, 0, by_zero);
                    this.asm.int(operator, size, left, right);
                });
            }
            for (opcode, operator) in [(op::ISHL, IntOp::Shl), (op::ISHR, IntOp::Sar), (op::IUSHR, IntOp::Shr)] {
                self.operation(opcode + wide, [slots, 1, slots], |this| this.asm.int(operator, size, left, right));
            }
            self.operation(op::INEG + wide, [slots, 0, slots], |this| this.asm.negate(size, left));
            self.float_arithmetic(wide, slots);
        }
        self.operation(op::LCMP, [2, 2, 1], |this| {
            let done = this.asm.label();
            this.asm.mov(TEMP, left);
            for (result, condition) in [(-1i32, Cond::Lt), (0, Cond::Eq), (1, Cond::Gt)] {
                this.asm.constant(left, u64::from(result as u32));
                this.asm.branch(condition, Size::S64, TEMP, right, done);
            }
            this.asm.bind(done);
        });
        let numbers = [Number::Int, Number::Long, Number::Float, Number::Double];
        let pairs = (0..4).flat_map(|from| (0..4).filter(move |&to| to != from).map(move |to| (from, to)));
        for (opcode, (from, to)) in (op::I2L..).zip(pairs) {
            self.operation(opcode, [SLOTS[from], 0, SLOTS[to]], |this| {
                this.asm.convert(numbers[from], numbers[to], left)
            });
        }
        for (opcode, access) in [(op::I2B, Access::I8), (op::I2C, Access::U16), (op::I2S, Access::I16)] {
            self.operation(opcode, [1, 0, 1], |this| this.asm.extend(access, left, left));
        }
    }

    fn float_arithmetic(&mut self, wide: u8, slots: i32) {
        let [left, right, ..] = ARG;
        let size = size_of_slots(slots);
        let binary =
            [(op::FADD, FloatOp::Add), (op::FSUB, FloatOp::Sub), (op::FMUL, FloatOp::Mul), (op::FDIV, FloatOp::Div)];
        for (opcode, operator) in binary {
            self.operation(opcode + wide, [slots; 3], |this| this.asm.float(operator, size, left, right));
        }
        self.operation(op::FREM + wide, [slots; 3], |this| {
            this.call(if slots == 2 { RuntimeCall::DoubleRemainder } else { RuntimeCall::FloatRemainder });
            this.asm.mov(left, RESULT);
        });
        self.operation(op::FNEG + wide, [slots, 0, slots], |this| {
            this.asm.constant(right, 1 << (32 * slots - 1));
            this.asm.int(IntOp::Xor, size, left, right);
        });
        for (opcode, unordered) in [(op::FCMPL, -1), (op::FCMPG, 1)] {
            self.operation(opcode + 2 * wide, [slots, slots, 1], |this| {
                this.asm.compare_floats(size, left, left, right, unordered)
            });
        }
    }
}
