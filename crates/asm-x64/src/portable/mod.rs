//! A small assembler that names no instruction set, in which the VM writes its interpreter and stubs.
//!
//! The code is position-independent. There are no flags. An operation takes any registers and changes only its
//! destination; floating-point values are bits in general registers. An access is plain unless it states an order.

mod operand;
#[cfg(test)]
mod tests;

pub use abi::{Fence, Order};
pub use operand::*;

pub use crate::encoder::Label;
use crate::encoder::Width::{Dword, Qword, Word};
use crate::encoder::{Address, Alu, Encoder, Flags, Gpr, Packed, Rm, Scalar, Shift, Unary, Xmm};
use crate::sequences;

const SCRATCH: Gpr = Gpr::R11;
const FLOAT_SCRATCH: [Xmm; 2] = [Xmm(0), Xmm(1)];
const CALLEE_SAVED: [Gpr; 6] = [Gpr::RBX, Gpr::RBP, Gpr::R12, Gpr::R13, Gpr::R14, Gpr::R15];
const REGISTERS: u8 = 16;

/// By how much [`Assembler::save_registers`] lowers the stack pointer.
pub const SAVE_AREA_SIZE: u32 = 2 * 8 * REGISTERS as u32 + 8;
/// By how much [`Assembler::save_kept`] lowers the stack pointer.
pub const KEPT_AREA_SIZE: u32 = 8 * CALLEE_SAVED.len() as u32;
pub const TRAMPOLINE_SIZE: usize = 16;

/// Code that names `method` as the callee and jumps through its entry cell.
pub fn trampoline(method: u32) -> [u8; TRAMPOLINE_SIZE] {
    let mut code = Encoder::with_capacity(TRAMPOLINE_SIZE);
    code.mov_constant(Gpr::RAX, method.into());
    code.mov(Dword, Gpr::R10, Address::indexed(Gpr::BASE, Gpr::RAX, 0, abi::metadata::method::ENTRY as i32));
    code.alu(Alu::Add, Qword, Gpr::R10, Gpr::BASE);
    code.jump_indirect(Gpr::R10);
    code.trap();
    code.finish().bytes.try_into().expect("a trampoline has a fixed size")
}

#[derive(Default)]
pub struct Assembler {
    code: Encoder,
}

impl Assembler {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn position(&self) -> u32 {
        Encoder::fixed_offset(self.code.mark())
    }

    pub fn finish(self) -> Vec<u8> {
        self.code.finish().bytes
    }

    pub fn align(&mut self, alignment: u32) {
        self.code.nops((self.position().next_multiple_of(alignment) - self.position()) as usize);
    }

    pub fn label(&mut self) -> Label {
        self.code.label()
    }

    pub fn bind(&mut self, label: Label) {
        self.code.bind(label);
    }

    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    pub fn offset_of(&self, label: Label) -> u32 {
        Encoder::fixed_offset(self.code.mark_of(label).expect("the label is bound"))
    }

    pub fn mov(&mut self, dst: Reg, src: Reg) {
        if dst != src {
            self.code.mov(Qword, dst.0, src.0);
        }
    }

    pub fn constant(&mut self, dst: Reg, value: u64) {
        if value == 0 { self.code.zero(dst.0) } else { self.code.mov_constant(dst.0, value) }
    }

    pub fn load(&mut self, access: Access, dst: Reg, src: Mem) {
        self.widen(access, dst, src.0.into());
    }

    pub fn store(&mut self, access: Access, dst: Mem, src: Reg) {
        self.code.store(access.width(), dst.0, src.0);
    }

    /// On x86-64 every load acquires.
    pub fn load_ordered(&mut self, order: Order, access: Access, dst: Reg, src: Mem) {
        assert_ne!(order, Order::Release);
        self.load(access, dst, src);
    }

    /// On x86-64 every store releases.
    pub fn store_ordered(&mut self, order: Order, access: Access, dst: Mem, src: Reg) {
        assert_ne!(order, Order::Acquire);
        self.store(access, dst, src);
        if order == Order::Volatile {
            self.fence(Fence::Full);
        }
    }

    /// A store of 64 bits sign-extends the value.
    pub fn store_constant(&mut self, access: Access, dst: Mem, value: i32) {
        self.code.store_immediate(access.width(), dst.0, value);
    }

    pub fn lea(&mut self, dst: Reg, address: Mem) {
        self.code.lea(Qword, dst.0, address.0);
    }

    pub fn lea_label(&mut self, dst: Reg, label: Label) {
        self.code.lea(Qword, dst.0, label);
    }

    pub fn load_big_endian(&mut self, access: Access, dst: Reg, src: Mem) {
        self.code.zero_extend(access.width(), dst.0, src.0);
        self.code.bswap(access.width().max(Dword), dst.0);
        if access.width() <= Word {
            let shift = if matches!(access, Access::I8 | Access::I16) { Shift::Sar } else { Shift::Shr };
            self.code.shift_immediate(shift, Dword, dst.0, 32 - access.width().bits());
        }
    }

    /// Gives what storing `src` and loading it again would.
    pub fn extend(&mut self, access: Access, dst: Reg, src: Reg) {
        self.widen(access, dst, src.0.into());
    }

    /// From 32 bits to 64.
    pub fn sign_extend(&mut self, dst: Reg, src: Reg) {
        self.code.sign_extend(Qword, Dword, dst.0, src.0);
    }

    fn widen(&mut self, access: Access, dst: Reg, src: Rm) {
        match access {
            Access::I8 | Access::I16 => self.code.sign_extend(Dword, access.width(), dst.0, src),
            _ => self.code.zero_extend(access.width(), dst.0, src),
        }
    }

    pub fn int(&mut self, op: IntOp, size: Size, dst: Reg, src: impl Into<Src>) {
        let src = src.into();
        match op {
            IntOp::Add => self.alu(Alu::Add, size, dst, src),
            IntOp::Sub => self.alu(Alu::Sub, size, dst, src),
            IntOp::And => self.alu(Alu::And, size, dst, src),
            IntOp::Or => self.alu(Alu::Or, size, dst, src),
            IntOp::Xor => self.alu(Alu::Xor, size, dst, src),
            IntOp::Mul => match src {
                Src::Reg(src) => self.code.imul(size.width(), dst.0, src.0),
                Src::Mem(src) => self.code.imul(size.width(), dst.0, src.0),
                Src::Imm(factor) => self.code.imul_immediate(size.width(), dst.0, dst.0, factor),
            },
            IntOp::Shl => self.shift(Shift::Shl, size, dst, src),
            IntOp::Shr => self.shift(Shift::Shr, size, dst, src),
            IntOp::Sar => self.shift(Shift::Sar, size, dst, src),
            IntOp::Div => self.divide(Gpr::RAX, size, dst, src),
            IntOp::Rem => self.divide(Gpr::RDX, size, dst, src),
        }
    }

    fn alu(&mut self, op: Alu, size: Size, dst: Reg, src: Src) {
        match src {
            Src::Reg(src) => self.code.alu(op, size.width(), dst.0, src.0),
            Src::Mem(src) => self.code.alu(op, size.width(), dst.0, src.0),
            Src::Imm(value) => self.code.alu_immediate(op, size.width(), dst.0, value),
        }
    }

    fn load_scratch(&mut self, size: Size, src: Src) {
        match src {
            Src::Reg(src) => self.code.mov(size.width(), SCRATCH, src.0),
            Src::Mem(src) => self.code.mov(size.width(), SCRATCH, src.0),
            Src::Imm(value) => self.code.store_immediate(size.width(), SCRATCH, value),
        }
    }

    fn shift(&mut self, op: Shift, size: Size, dst: Reg, count: Src) {
        let width = size.width();
        match count {
            Src::Imm(count) => self.code.shift_immediate(op, width, dst.0, count as u8 & (width.bits() - 1)),
            Src::Reg(Reg(Gpr::RCX)) => self.code.shift(op, width, dst.0),
            _ => {
                self.load_scratch(Size::S32, count);
                self.code.xchg(Qword, SCRATCH, Gpr::RCX);
                self.code.shift(op, width, if dst.0 == Gpr::RCX { SCRATCH } else { dst.0 });
                self.code.mov(Qword, Gpr::RCX, SCRATCH);
            }
        }
    }

    fn divide(&mut self, result: Gpr, size: Size, dst: Reg, divisor: Src) {
        let borrowed = [Gpr::RAX, Gpr::RDX].into_iter().zip(FLOAT_SCRATCH).filter(|&(gpr, _)| gpr != dst.0);
        self.load_scratch(size, divisor);
        borrowed.clone().for_each(|(gpr, xmm)| self.code.bits_to_xmm(Qword, xmm, gpr));
        self.mov(Reg(Gpr::RAX), dst);
        sequences::divide(&mut self.code, size.width(), SCRATCH);
        self.mov(dst, Reg(result));
        borrowed.for_each(|(gpr, xmm)| self.code.bits_from_xmm(Qword, gpr, xmm));
    }

    pub fn negate(&mut self, size: Size, dst: Reg) {
        self.code.unary(Unary::Neg, size.width(), dst.0);
    }

    pub fn float(&mut self, op: FloatOp, size: Size, dst: Reg, src: Reg) {
        let op = match op {
            FloatOp::Add => Scalar::Add,
            FloatOp::Sub => Scalar::Sub,
            FloatOp::Mul => Scalar::Mul,
            FloatOp::Div => Scalar::Div,
        };
        let [left, right] = self.load_floats(size, dst, src);
        self.code.scalar(op, size.width(), left, right);
        self.code.bits_from_xmm(size.width(), dst.0, left);
    }

    fn load_floats(&mut self, size: Size, left: Reg, right: Reg) -> [Xmm; 2] {
        self.code.bits_to_xmm(size.width(), FLOAT_SCRATCH[0], left.0);
        self.code.bits_to_xmm(size.width(), FLOAT_SCRATCH[1], right.0);
        FLOAT_SCRATCH
    }

    /// Converts in place, as Java's casts do.
    pub fn convert(&mut self, from: Number, to: Number, register: Reg) {
        use Number::{Double, Float, Int, Long};
        let (gpr, xmm) = (register.0, FLOAT_SCRATCH[0]);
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

    /// Sets `dst` to the `int` -1, 0 or 1, or to `unordered` if either value is NaN.
    pub fn compare_floats(&mut self, size: Size, dst: Reg, left: Reg, right: Reg, unordered: i32) {
        let [left, right] = self.load_floats(size, left, right);
        sequences::compare_floats(&mut self.code, size.width(), dst.0, left, right, unordered);
    }

    pub fn branch(&mut self, condition: Cond, size: Size, left: Reg, right: impl Into<Src>, target: Label) {
        match right.into() {
            Src::Imm(0) => self.code.test(size.width(), left.0, left.0),
            right => self.alu(Alu::Cmp, size, left, right),
        }
        self.code.jump_fixed(Some(condition.flags()), target);
    }

    /// [`Cond::Eq`] branches if no bit of `mask` is set, and [`Cond::Ne`] if any is.
    pub fn branch_test(&mut self, condition: Cond, size: Size, register: Reg, mask: i32, target: Label) {
        assert!(matches!(condition, Cond::Eq | Cond::Ne));
        self.code.test_immediate(size.width(), register.0, mask);
        self.code.jump_fixed(Some(condition.flags()), target);
    }

    pub fn jump(&mut self, target: Label) {
        self.code.jump_fixed(None, target);
    }

    pub fn jump_to(&mut self, target: Reg) {
        self.code.jump_indirect(target.0);
    }

    /// Jumps to the address that the word at `cell` holds.
    pub fn jump_at(&mut self, cell: Mem) {
        self.code.jump_indirect(cell.0);
    }

    /// Pushes the return address and jumps.
    pub fn call(&mut self, target: Label) {
        self.code.call(target);
    }

    pub fn call_to(&mut self, target: Reg) {
        self.code.call_indirect(target.0);
    }

    /// Calls the address that the word at `cell` holds.
    pub fn call_at(&mut self, cell: Mem) {
        self.code.call_indirect(cell.0);
    }

    pub fn ret(&mut self) {
        self.code.ret();
    }

    pub fn push(&mut self, register: Reg) {
        self.code.push(register.0);
    }

    pub fn pop(&mut self, register: Reg) {
        self.code.pop(register.0);
    }

    pub fn fence(&mut self, fence: Fence) {
        if fence == Fence::Full {
            self.code.fence();
        }
    }

    pub fn trap(&mut self) {
        self.code.trap();
    }

    /// Atomically stores `new` if the cell holds `expected`, and otherwise jumps to `failed`. Clobbers `expected`.
    pub fn compare_and_swap(&mut self, _: Order, size: Size, cell: Mem, expected: Reg, new: Reg, failed: Label) {
        if expected.0 == Gpr::RAX {
            self.code.lock_cmpxchg(size.width(), cell.0, new.0);
        } else {
            let swapped = |gpr| match gpr {
                Gpr::RAX => expected.0,
                _ if gpr == expected.0 => Gpr::RAX,
                _ => gpr,
            };
            let cell = Address { base: cell.0.base.map(swapped), index: cell.0.index.map(swapped), ..cell.0 };
            self.code.xchg(Qword, expected.0, Gpr::RAX);
            self.code.lock_cmpxchg(size.width(), cell, swapped(new.0));
            self.code.mov(Qword, Gpr::RAX, expected.0);
        }
        self.code.jump_fixed(Some(Flags::Ne), failed);
    }

    /// Saves every register that compiled code uses. At the entry of a call, this leaves the stack aligned.
    ///
    /// General register `n`, as stack maps count, is at `SP + 8 * n`. Floating-point registers follow.
    pub fn save_registers(&mut self) {
        self.int(IntOp::Sub, Size::S64, Reg::SP, SAVE_AREA_SIZE as i32);
        saved_general().for_each(|gpr| self.code.store(Qword, save_slot(gpr.0), gpr));
        (0..REGISTERS).for_each(|number| self.code.store_scalar(Qword, save_slot(REGISTERS + number), Xmm(number)));
    }

    pub fn restore_registers(&mut self) {
        saved_general().for_each(|gpr| self.code.mov(Qword, gpr, save_slot(gpr.0)));
        for number in 0..REGISTERS {
            self.code.scalar(Scalar::Load, Qword, Xmm(number), save_slot(REGISTERS + number));
        }
        self.int(IntOp::Add, Size::S64, Reg::SP, SAVE_AREA_SIZE as i32);
    }

    /// Pushes the registers that a C function must keep, [`Reg::BASE`] and [`Reg::THREAD`] among them.
    pub fn save_kept(&mut self) {
        CALLEE_SAVED.into_iter().for_each(|gpr| self.code.push(gpr));
    }

    pub fn restore_kept(&mut self) {
        CALLEE_SAVED.into_iter().rev().for_each(|gpr| self.code.pop(gpr));
    }
}

fn saved_general() -> impl Iterator<Item = Gpr> {
    (0..REGISTERS).map(Gpr).filter(|gpr| ![Gpr::RSP, Gpr::BASE, Gpr::THREAD].contains(gpr))
}

fn save_slot(index: u8) -> Address {
    Address::at(Gpr::RSP, 8 * i32::from(index))
}
