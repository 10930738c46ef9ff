//! The portable assembler's instructions on x86-64.
//!
//! Every load acquires, every store releases, and an atomic update is a full fence. Java's argument and result
//! registers are C's.

use abi::frame::{RETURN_ADDRESS_SIZE, SLOT_SIZE};
use abi::{Fence, Order};
use asm_x64::encoder::Width::{Dword, Qword, Word};
use asm_x64::encoder::{Address, Alu, Encoder, Flags, Gpr, Packed, Rm, Scalar, Shift, Unary, Xmm};
use asm_x64::sequences;

use super::{DESCRIPTION, REGISTERS};
use crate::Target;
use crate::asm::{Access, Cond, FloatOp, Instructions, IntOp, Label, Location, Mem, Number, Reg, Size, Src};

const SCRATCH: Gpr = Gpr::R11;
const FLOAT_SCRATCH: [Xmm; 2] = [Xmm(0), Xmm(1)];
const SAVE_AREA: Src = Src::Imm(DESCRIPTION.frame.save_area_size as i32);
const FREE_IN_ENTRY_FRAME: Src =
    Src::Imm((DESCRIPTION.frame.entry_frame_size - SLOT_SIZE * REGISTERS.saved_for_c.len() as u32) as i32);

pub(crate) struct Assembler {
    target: Target,
    code: Encoder,
}

impl Instructions for Assembler {
    fn target(&self) -> Target {
        self.target
    }

    fn position(&self) -> u32 {
        Encoder::fixed_offset(self.code.mark())
    }

    fn finish(self: Box<Self>) -> Vec<u8> {
        self.code.finish().bytes
    }

    fn align(&mut self, alignment: u32) {
        self.code.nops((self.position().next_multiple_of(alignment) - self.position()) as usize);
    }

    fn label(&mut self) -> Label {
        Label(self.code.label().0)
    }

    fn bind(&mut self, label: Label) {
        self.code.bind(label.x64());
    }

    fn mov(&mut self, dst: Reg, src: Reg) {
        self.copy(dst.x64(), src.x64());
    }

    fn constant(&mut self, dst: Reg, value: u64) {
        if value == 0 { self.code.zero(dst.x64()) } else { self.code.mov_constant(dst.x64(), value) }
    }

    fn lea(&mut self, dst: Reg, address: Mem) {
        self.code.lea(Qword, dst.x64(), address.x64());
    }

    fn extend(&mut self, access: Access, dst: Reg, src: Reg) {
        self.widen(access, dst, src.x64().into());
    }

    fn sign_extend(&mut self, dst: Reg, src: Reg) {
        self.code.sign_extend(Qword, Dword, dst.x64(), src.x64());
    }

    fn load_ordered(&mut self, order: Order, access: Access, dst: Reg, src: Mem) {
        assert_ne!(order, Order::Release);
        self.widen(access, dst, src.x64().into());
    }

    fn store_ordered(&mut self, order: Order, access: Access, dst: Mem, src: Reg) {
        assert_ne!(order, Order::Acquire);
        self.code.store(access.width(), dst.x64(), src.x64());
        if order == Order::Volatile {
            self.fence(Fence::Full);
        }
    }

    fn store_constant(&mut self, access: Access, dst: Mem, value: i32) {
        self.code.store_immediate(access.width(), dst.x64(), value);
    }

    fn load_big_endian(&mut self, access: Access, dst: Reg, src: Mem) {
        self.code.zero_extend(access.width(), dst.x64(), src.x64());
        self.code.bswap(access.width().max(Dword), dst.x64());
        if access.width() <= Word {
            let shift = if matches!(access, Access::I8 | Access::I16) { Shift::Sar } else { Shift::Shr };
            self.code.shift_immediate(shift, Dword, dst.x64(), 32 - access.width().bits());
        }
    }

    fn compare_and_swap(&mut self, _: Order, size: Size, cell: Mem, expected: Reg, new: Reg, failed: Label) {
        if expected.x64() == Gpr::RAX {
            self.code.lock_cmpxchg(size.width(), cell.x64(), new.x64());
        } else {
            let swapped = |gpr| match gpr {
                Gpr::RAX => expected.x64(),
                _ if gpr == expected.x64() => Gpr::RAX,
                _ => gpr,
            };
            let cell =
                Address { base: cell.x64().base.map(swapped), index: cell.x64().index.map(swapped), ..cell.x64() };
            self.code.xchg(Qword, expected.x64(), Gpr::RAX);
            self.code.lock_cmpxchg(size.width(), cell, swapped(new.x64()));
            self.code.mov(Qword, Gpr::RAX, expected.x64());
        }
        self.code.jump_fixed(Some(Flags::Ne), failed.x64());
    }

    fn fence(&mut self, fence: Fence) {
        if fence == Fence::Full {
            self.code.fence();
        }
    }

    fn int_with(&mut self, op: IntOp, size: Size, dst: Reg, src: Src) {
        match op {
            IntOp::Add => self.alu(Alu::Add, size, dst, src),
            IntOp::Sub => self.alu(Alu::Sub, size, dst, src),
            IntOp::And => self.alu(Alu::And, size, dst, src),
            IntOp::Or => self.alu(Alu::Or, size, dst, src),
            IntOp::Xor => self.alu(Alu::Xor, size, dst, src),
            IntOp::Mul => match src {
                Src::Reg(src) => self.code.imul(size.width(), dst.x64(), src.x64()),
                Src::Mem(src) => self.code.imul(size.width(), dst.x64(), src.x64()),
                Src::Imm(factor) => self.code.imul_immediate(size.width(), dst.x64(), dst.x64(), factor),
            },
            IntOp::Shl => self.shift(Shift::Shl, size, dst, src),
            IntOp::Shr => self.shift(Shift::Shr, size, dst, src),
            IntOp::Sar => self.shift(Shift::Sar, size, dst, src),
            IntOp::Div => self.divide(Gpr::RAX, size, dst, src),
            IntOp::Rem => self.divide(Gpr::RDX, size, dst, src),
        }
    }

    fn negate(&mut self, size: Size, dst: Reg) {
        self.code.unary(Unary::Neg, size.width(), dst.x64());
    }

    fn float(&mut self, op: FloatOp, size: Size, dst: Reg, src: Reg) {
        let op = match op {
            FloatOp::Add => Scalar::Add,
            FloatOp::Sub => Scalar::Sub,
            FloatOp::Mul => Scalar::Mul,
            FloatOp::Div => Scalar::Div,
        };
        let [left, right] = self.load_floats(size, dst, src);
        self.code.scalar(op, size.width(), left, right);
        self.code.bits_from_xmm(size.width(), dst.x64(), left);
    }

    fn convert(&mut self, from: Number, to: Number, register: Reg) {
        use Number::{Double, Float, Int, Long};
        let (gpr, xmm) = (register.x64(), FLOAT_SCRATCH[0]);
        match (from, to) {
            (Int, Int) | (Long, Long) | (Float, Float) | (Double, Double) => {}
            (Int, Long) => self.sign_extend(register, register),
            (Long, Int) => self.extend(Access::U32, register, register),
            (Int | Long, Float | Double) => {
                // The conversion keeps the register's upper part, and would wait for whatever wrote it last.
                self.code.packed(Packed::Xor, xmm, xmm);
                self.code.int_to_scalar(to.width(), from.width(), xmm, gpr);
                self.code.bits_from_xmm(to.width(), gpr, xmm);
            }
            (Float | Double, Int | Long) => {
                self.code.bits_to_xmm(from.width(), xmm, gpr);
                sequences::saturating_truncate(&mut self.code, to.width(), from.width(), gpr, xmm);
            }
            (Float, Double) | (Double, Float) => {
                self.code.bits_to_xmm(from.width(), xmm, gpr);
                self.code.scalar(Scalar::Convert, from.width(), xmm, xmm);
                self.code.bits_from_xmm(to.width(), gpr, xmm);
            }
        }
    }

    fn compare_floats(&mut self, size: Size, dst: Reg, left: Reg, right: Reg, unordered: i32) {
        let [left, right] = self.load_floats(size, left, right);
        sequences::compare_floats(&mut self.code, size.width(), dst.x64(), left, right, unordered);
    }

    fn branch_with(&mut self, condition: Cond, size: Size, left: Reg, right: Src, target: Label) {
        match right {
            Src::Imm(0) => self.code.test(size.width(), left.x64(), left.x64()),
            right => self.alu(Alu::Cmp, size, left, right),
        }
        self.code.jump_fixed(Some(condition.flags()), target.x64());
    }

    fn branch_test(&mut self, condition: Cond, size: Size, register: Reg, mask: i32, target: Label) {
        assert!(matches!(condition, Cond::Eq | Cond::Ne));
        self.code.test_immediate(size.width(), register.x64(), mask);
        self.code.jump_fixed(Some(condition.flags()), target.x64());
    }

    fn jump(&mut self, target: Label) {
        self.code.jump_fixed(None, target.x64());
    }

    fn jump_to(&mut self, target: Reg) {
        self.code.jump_indirect(target.x64());
    }

    fn jump_at(&mut self, cell: Mem) {
        self.code.jump_indirect(cell.x64());
    }

    fn call(&mut self, target: Label) {
        self.code.call(target.x64());
    }

    fn call_to(&mut self, target: Reg) {
        self.code.call_indirect(target.x64());
    }

    fn ret(&mut self) {
        self.code.ret();
    }

    fn trap(&mut self) {
        self.code.trap();
    }

    fn enter_frame(&mut self, size: Src) {
        self.alu(Alu::Sub, Size::S64, Reg::SP, size);
    }

    fn leave_frame(&mut self, size: Src) {
        self.alu(Alu::Add, Size::S64, Reg::SP, size);
    }

    fn save_registers(&mut self) {
        self.enter_frame(SAVE_AREA);
        saved_general().for_each(|gpr| self.code.store(Qword, save_slot(gpr.0), gpr));
        (0..REGISTERS.float)
            .for_each(|number| self.code.store_scalar(Qword, save_slot(REGISTERS.general + number), Xmm(number)));
    }

    fn restore_registers(&mut self) {
        saved_general().for_each(|gpr| self.code.mov(Qword, gpr, save_slot(gpr.0)));
        for number in 0..REGISTERS.float {
            self.code.scalar(Scalar::Load, Qword, Xmm(number), save_slot(REGISTERS.general + number));
        }
        self.leave_frame(SAVE_AREA);
    }

    fn enter_from_c(&mut self) {
        REGISTERS.saved_for_c.iter().for_each(|&number| self.code.push(Gpr(number)));
        self.enter_frame(FREE_IN_ENTRY_FRAME);
    }

    fn return_to_c(&mut self) {
        self.leave_frame(FREE_IN_ENTRY_FRAME);
        REGISTERS.saved_for_c.iter().rev().for_each(|&number| self.code.pop(Gpr(number)));
        self.code.ret();
    }

    fn call_c(&mut self, cell: Mem) {
        self.code.call_indirect(cell.x64());
    }

    fn call_c_anchored(&mut self, cell: Mem, anchor: Mem) {
        self.code.lea(Qword, SCRATCH, Address::at(Gpr::RSP, -(RETURN_ADDRESS_SIZE as i32)));
        self.code.store(Qword, anchor.x64(), SCRATCH);
        self.call_c(cell);
    }

    fn jump_to_c(&mut self, cell: Mem) {
        self.jump_at(cell);
    }

    fn pass_to_c(&mut self, dst: Location, src: Reg) {
        match dst {
            Location::General(number) => self.copy(Gpr(number), src.x64()),
            Location::Vector(number) => self.code.bits_to_xmm(Qword, Xmm(number), src.x64()),
            Location::Stack(slot) => self.code.store(Qword, Address::at(Gpr::RSP, 8 * slot as i32), src.x64()),
        }
    }

    fn take_from_c(&mut self, dst: Reg, src: Location) {
        match src {
            Location::General(number) => self.copy(dst.x64(), Gpr(number)),
            Location::Vector(number) => self.code.bits_from_xmm(Qword, dst.x64(), Xmm(number)),
            Location::Stack(_) => unreachable!("a result is in a register"),
        }
    }
}

impl Assembler {
    pub(crate) fn new(target: Target) -> Self {
        Self { target, code: Encoder::default() }
    }

    fn copy(&mut self, dst: Gpr, src: Gpr) {
        if dst != src {
            self.code.mov(Qword, dst, src);
        }
    }

    fn widen(&mut self, access: Access, dst: Reg, src: Rm) {
        match access {
            Access::I8 | Access::I16 => self.code.sign_extend(Dword, access.width(), dst.x64(), src),
            _ => self.code.zero_extend(access.width(), dst.x64(), src),
        }
    }

    fn alu(&mut self, op: Alu, size: Size, dst: Reg, src: Src) {
        match src {
            Src::Reg(src) => self.code.alu(op, size.width(), dst.x64(), src.x64()),
            Src::Mem(src) => self.code.alu(op, size.width(), dst.x64(), src.x64()),
            Src::Imm(value) => self.code.alu_immediate(op, size.width(), dst.x64(), value),
        }
    }

    fn load_scratch(&mut self, size: Size, src: Src) {
        match src {
            Src::Reg(src) => self.code.mov(size.width(), SCRATCH, src.x64()),
            Src::Mem(src) => self.code.mov(size.width(), SCRATCH, src.x64()),
            Src::Imm(value) => self.code.store_immediate(size.width(), SCRATCH, value),
        }
    }

    fn shift(&mut self, op: Shift, size: Size, dst: Reg, count: Src) {
        let width = size.width();
        match count {
            Src::Imm(count) => self.code.shift_immediate(op, width, dst.x64(), count as u8 & (width.bits() - 1)),
            Src::Reg(count) if count.x64() == Gpr::RCX => self.code.shift(op, width, dst.x64()),
            _ => {
                self.load_scratch(Size::S32, count);
                self.code.xchg(Qword, SCRATCH, Gpr::RCX);
                self.code.shift(op, width, if dst.x64() == Gpr::RCX { SCRATCH } else { dst.x64() });
                self.code.mov(Qword, Gpr::RCX, SCRATCH);
            }
        }
    }

    fn divide(&mut self, result: Gpr, size: Size, dst: Reg, divisor: Src) {
        let borrowed = [Gpr::RAX, Gpr::RDX].into_iter().zip(FLOAT_SCRATCH).filter(|&(gpr, _)| gpr != dst.x64());
        self.load_scratch(size, divisor);
        borrowed.clone().for_each(|(gpr, xmm)| self.code.bits_to_xmm(Qword, xmm, gpr));
        self.copy(Gpr::RAX, dst.x64());
        sequences::divide(&mut self.code, size.width(), SCRATCH);
        self.copy(dst.x64(), result);
        borrowed.for_each(|(gpr, xmm)| self.code.bits_from_xmm(Qword, gpr, xmm));
    }

    fn load_floats(&mut self, size: Size, left: Reg, right: Reg) -> [Xmm; 2] {
        self.code.bits_to_xmm(size.width(), FLOAT_SCRATCH[0], left.x64());
        self.code.bits_to_xmm(size.width(), FLOAT_SCRATCH[1], right.x64());
        FLOAT_SCRATCH
    }
}

fn saved_general() -> impl Iterator<Item = Gpr> {
    (0..REGISTERS.general).map(Gpr).filter(|gpr| ![Gpr::RSP, Gpr::BASE, Gpr::THREAD].contains(gpr))
}

fn save_slot(index: u8) -> Address {
    Address::at(Gpr::RSP, 8 * i32::from(index))
}
