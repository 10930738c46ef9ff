//! The portable assembler's instructions on AArch64.
//!
//! Few instructions can name the stack pointer, so the others get a copy of it. C's arguments are one register below
//! Java's, and move at each crossing.

use abi::frame::{MIN_SIZE, RETURN_ADDRESS_SIZE, SLOT_SIZE};
use abi::{Fence, Order};
use asm_a64::Width::{W, X};
use asm_a64::reg::{self, ARGUMENTS, IP0, IP1, LR, SP, ZR};
use asm_a64::{self as a64, Address, Alu, Encoder, Op, Shift, Transfer, Update, Width};

use super::{DESCRIPTION, REGISTERS};
use crate::Target;
use crate::asm::{Access, Cond, FloatOp, Instructions, IntOp, Label, Location, Mem, Number, Reg, Size, Src};

const FLOAT_SCRATCH: [u8; 2] = [30, 31];
const LOAD_WORD: Transfer = Transfer::load(3);
const STORE_WORD: Transfer = Transfer::store(3);

fn number(register: Reg) -> u8 {
    if register == Reg::SP { SP } else { REGISTERS.number(register) }
}

fn address(Mem { base, index, displacement }: Mem) -> Address {
    Address { base: number(base), index: index.map(|(index, shift)| (number(index), shift as u8)), displacement }
}

fn width(size: Size) -> Width {
    if size == Size::S64 { X } else { W }
}

/// The logarithm of its size, and whether it is signed.
fn shape(access: Access) -> (u8, bool) {
    match access {
        Access::I8 => (0, true),
        Access::U8 => (0, false),
        Access::I16 => (1, true),
        Access::U16 => (1, false),
        Access::U32 => (2, false),
        Access::U64 => (3, false),
    }
}

fn flags(condition: Cond) -> a64::Cond {
    use a64::Cond::*;
    [Eq, Ne, Lt, Le, Gt, Ge, Lo, Ls, Hi, Hs][condition as usize]
}

fn label(label: Label) -> a64::Label {
    a64::Label(label.0)
}

pub(crate) struct Assembler {
    target: Target,
    code: Encoder,
}

impl Instructions for Assembler {
    fn target(&self) -> Target {
        self.target
    }

    fn position(&self) -> u32 {
        self.code.size()
    }

    fn finish(self: Box<Self>) -> Vec<u8> {
        self.code.finish().expect("stubs are small")
    }

    fn align(&mut self, alignment: u32) {
        self.code.align(alignment);
    }

    fn label(&mut self) -> Label {
        Label(self.code.label().0)
    }

    fn bind(&mut self, bound: Label) {
        self.code.bind(label(bound));
    }

    fn mov(&mut self, dst: Reg, src: Reg) {
        self.copy(number(dst), number(src));
        if dst == Reg::BASE {
            self.code.lea(reg::TABLE, Address::at(reg::BASE, abi::range::BARRIER_TABLE as i32));
        }
    }

    fn constant(&mut self, dst: Reg, value: u64) {
        self.code.constant(X, number(dst), value);
    }

    fn lea(&mut self, dst: Reg, of: Mem) {
        self.code.lea(number(dst), address(of));
    }

    fn extend(&mut self, access: Access, dst: Reg, src: Reg) {
        self.widen(access, number(dst), number(src));
    }

    fn sign_extend(&mut self, dst: Reg, src: Reg) {
        self.code.put(Op::extract(true, X, 0, 32).d(number(dst)).n(number(src)));
    }

    fn load_ordered(&mut self, order: Order, access: Access, dst: Reg, src: Mem) {
        assert_ne!(order, Order::Release);
        let ((size, is_signed), loaded) = (shape(access), if dst == Reg::SP { IP1 } else { number(dst) });
        if order.acquires() {
            self.code.load_acquire(size, loaded, address(src));
            if is_signed {
                self.widen(access, loaded, loaded);
            }
        } else {
            let load = if is_signed { Transfer::load_signed(size, W) } else { Transfer::load(size) };
            self.code.access(load, loaded, address(src));
        }
        self.copy(number(dst), loaded);
    }

    fn store_ordered(&mut self, order: Order, access: Access, dst: Mem, src: Reg) {
        assert_ne!(order, Order::Acquire);
        let (size, src) = (shape(access).0, self.operand(X, src.into()));
        if order.releases() {
            self.code.store_release(size, src, address(dst));
        } else {
            self.code.access(Transfer::store(size), src, address(dst));
        }
    }

    fn store_constant(&mut self, access: Access, dst: Mem, value: i32) {
        let src = self.operand(X, value.into());
        self.code.access(Transfer::store(shape(access).0), src, address(dst));
    }

    fn load_big_endian(&mut self, access: Access, dst: Reg, src: Mem) {
        let ((size, is_signed), dst) = (shape(access), number(dst));
        self.code.access(Transfer::load(size), dst, address(src));
        self.code.put(Op::rev(if size == 3 { X } else { W }).d(dst).n(dst));
        if size < 2 {
            self.code.put(Op::extract(is_signed, W, 32 - (8 << size), 8 << size).d(dst).n(dst));
        }
    }

    fn compare_and_swap(&mut self, order: Order, size: Size, cell: Mem, expected: Reg, new: Reg, failed: Label) {
        let has_lse = self.target.processor().has_atomics;
        let update = Update { order, width: width(size), cell: address(cell), has_lse };
        self.code.compare_and_swap(update, number(expected), number(new));
        self.code.jump_if(a64::Cond::Ne, label(failed));
    }

    fn fence(&mut self, fence: Fence) {
        self.code.fence(fence);
    }

    fn int_with(&mut self, op: IntOp, size: Size, dst: Reg, src: Src) {
        let (width, dst) = (width(size), number(dst));
        match op {
            IntOp::Add => self.alu(Alu::Add, width, dst, dst, src),
            IntOp::Sub => self.alu(Alu::Sub, width, dst, dst, src),
            IntOp::And => self.logic(Alu::And, width, dst, src),
            IntOp::Or => self.logic(Alu::Orr, width, dst, src),
            IntOp::Xor => self.logic(Alu::Eor, width, dst, src),
            IntOp::Shl => self.shift(Shift::Lsl, width, dst, src),
            IntOp::Shr => self.shift(Shift::Lsr, width, dst, src),
            IntOp::Sar => self.shift(Shift::Asr, width, dst, src),
            IntOp::Mul => self.update(Op::mul(width), width, dst, src),
            IntOp::Div => self.update(Op::divide(true, width), width, dst, src),
            IntOp::Rem => {
                let divisor = self.operand(width, src);
                self.code.put(Op::divide(true, width).d(IP0).n(dst).m(divisor));
                self.code.put(Op::msub(width).d(dst).n(IP0).m(divisor).a(dst));
            }
        }
    }

    fn negate(&mut self, size: Size, dst: Reg) {
        self.code.alu(Alu::Sub, width(size), number(dst), ZR, number(dst));
    }

    fn float(&mut self, op: FloatOp, size: Size, dst: Reg, src: Reg) {
        let op = match op {
            FloatOp::Add => Op::fadd,
            FloatOp::Sub => Op::fsub,
            FloatOp::Mul => Op::fmul,
            FloatOp::Div => Op::fdiv,
        };
        let [left, right] = self.load_floats(size, dst, src);
        self.code.put(op(width(size)).d(left).n(left).m(right));
        self.code.put(Op::bits_from_float(width(size)).d(number(dst)).n(left));
    }

    fn convert(&mut self, from: Number, to: Number, register: Reg) {
        use Number::{Double, Float, Int, Long};
        let (general, float) = (number(register), FLOAT_SCRATCH[0]);
        let [source, result] = [from, to].map(|it| if matches!(it, Long | Double) { X } else { W });
        let (enter, leave) =
            (Op::bits_to_float(source).d(float).n(general), Op::bits_from_float(result).d(general).n(float));
        let steps: &[Op] = match (from, to) {
            (Int, Int) | (Long, Long) | (Float, Float) | (Double, Double) => &[],
            (Int, Long) => return self.sign_extend(register, register),
            (Long, Int) => return self.extend(Access::U32, register, register),
            (Int | Long, Float | Double) => &[Op::scvtf(result, source).d(float).n(general), leave],
            (Float | Double, Int | Long) => &[enter, Op::fcvtzs(result, source).d(general).n(float)],
            (Float, Double) | (Double, Float) => &[enter, Op::fcvt(result).d(float).n(float), leave],
        };
        steps.iter().for_each(|&step| self.code.put(step));
    }

    fn compare_floats(&mut self, size: Size, dst: Reg, left: Reg, right: Reg, unordered: i32) {
        let ([left, right], dst) = (self.load_floats(size, left, right), number(dst));
        self.code.put(Op::fcmp(width(size)).n(left).m(right));
        self.code.put(Op::cset(a64::Cond::Ne).d(dst));
        // After NaN, "plus" holds and "greater or equal" does not.
        let stays = if unordered < 0 { a64::Cond::Ge } else { a64::Cond::Pl };
        self.code.put(Op::csinv(W, stays).d(dst).n(dst).m(ZR));
    }

    fn branch_with(&mut self, condition: Cond, size: Size, left: Reg, right: Src, target: Label) {
        if matches!(condition, Cond::Eq | Cond::Ne) && right == Src::Imm(0) {
            return self.code.jump_if_zero(condition == Cond::Eq, width(size), number(left), label(target));
        }
        self.alu(Alu::Subs, width(size), ZR, number(left), right);
        self.code.jump_if(flags(condition), label(target));
    }

    fn branch_test(&mut self, condition: Cond, size: Size, register: Reg, mask: i32, target: Label) {
        assert!(matches!(condition, Cond::Eq | Cond::Ne));
        self.alu(Alu::Ands, width(size), ZR, number(register), mask.into());
        self.code.jump_if(flags(condition), label(target));
    }

    fn jump(&mut self, target: Label) {
        self.code.jump(label(target));
    }

    fn jump_to(&mut self, target: Reg) {
        self.code.put(Op::BR.n(number(target)));
    }

    fn jump_at(&mut self, cell: Mem) {
        self.code.access(LOAD_WORD, IP1, address(cell));
        self.code.put(Op::BR.n(IP1));
    }

    fn call(&mut self, target: Label) {
        self.code.call(label(target));
    }

    fn call_to(&mut self, target: Reg) {
        self.code.put(Op::BLR.n(number(target)));
    }

    fn ret(&mut self) {
        self.code.put(Op::RET);
    }

    fn trap(&mut self) {
        self.code.put(Op::BRK);
    }

    fn enter_frame(&mut self, size: Src) {
        if let Src::Imm(size) = size {
            return self.code.enter_frame(size as u32);
        }
        let size = self.operand(X, size);
        self.code.lea(IP0, Address::at(SP, -(RETURN_ADDRESS_SIZE as i32)));
        self.code.alu(Alu::Sub, X, SP, IP0, size);
        self.code.access(STORE_WORD, LR, Address::at(IP0, 0));
    }

    fn leave_frame(&mut self, size: Src) {
        if let Src::Imm(size) = size {
            return self.code.leave_frame(size as u32);
        }
        self.alu(Alu::Add, X, IP0, SP, size);
        self.code.access(LOAD_WORD, LR, Address::at(IP0, 0));
        self.code.lea(SP, Address::at(IP0, RETURN_ADDRESS_SIZE as i32));
    }

    fn save_registers(&mut self) {
        self.code.enter_frame(DESCRIPTION.frame.save_area_size);
        self.transfer_all(STORE_WORD);
    }

    fn restore_registers(&mut self) {
        self.transfer_all(LOAD_WORD);
        self.code.leave_frame(DESCRIPTION.frame.save_area_size);
    }

    fn enter_from_c(&mut self) {
        self.code.enter_frame(DESCRIPTION.frame.entry_frame_size);
        self.transfer_kept(STORE_WORD);
        ARGUMENTS.into_iter().rev().for_each(|java| self.copy(java, java - 1));
    }

    fn return_to_c(&mut self) {
        self.transfer_kept(LOAD_WORD);
        self.code.leave_frame(DESCRIPTION.frame.entry_frame_size);
        self.ret();
    }

    fn call_c(&mut self, cell: Mem) {
        self.go_to_c(Op::BLR, cell);
    }

    /// C does not put its return address on the stack, so a small frame in between does.
    fn call_c_anchored(&mut self, cell: Mem, anchor: Mem) {
        assert!(cell.base != Reg::SP && anchor.base != Reg::SP);
        let start = self.code.label();
        self.code.jump(start);
        let between = self.code.here();
        self.code.enter_frame(MIN_SIZE);
        self.code.lea(IP1, Address::at(SP, MIN_SIZE as i32));
        self.code.access(STORE_WORD, IP1, address(anchor));
        self.call_c(cell);
        self.code.leave_frame(MIN_SIZE);
        self.ret();
        self.code.bind(start);
        self.code.call(between);
    }

    fn jump_to_c(&mut self, cell: Mem) {
        self.go_to_c(Op::BR, cell);
    }

    fn pass_to_c(&mut self, dst: Location, src: Reg) {
        match dst {
            Location::General(dst) => self.copy(dst, number(src)),
            Location::Vector(dst) => self.code.put(Op::bits_to_float(X).d(dst).n(number(src))),
            Location::Stack(slot) => self.code.access(STORE_WORD, number(src), Address::at(SP, 8 * slot as i32)),
        }
    }

    fn take_from_c(&mut self, dst: Reg, src: Location) {
        match src {
            Location::General(src) => self.copy(number(dst), src),
            Location::Vector(src) => self.code.put(Op::bits_from_float(X).d(number(dst)).n(src)),
            Location::Stack(_) => unreachable!("a result is in a register"),
        }
    }
}

impl Assembler {
    pub(crate) fn new(target: Target) -> Self {
        Self { target, code: Encoder::default() }
    }

    fn copy(&mut self, dst: u8, src: u8) {
        if dst != src {
            self.code.mov(X, dst, src);
        }
    }

    fn widen(&mut self, access: Access, dst: u8, src: u8) {
        match shape(access) {
            (3, _) => self.copy(dst, src),
            (2, _) => self.code.mov(W, dst, src),
            (size, is_signed) => self.code.put(Op::extract(is_signed, W, 0, 8 << size).d(dst).n(src)),
        }
    }

    /// A register that has the value, and is not the stack pointer.
    fn operand(&mut self, width: Width, src: Src) -> u8 {
        match src {
            Src::Reg(Reg::SP) => self.copy(IP1, SP),
            Src::Reg(register) => return number(register),
            Src::Imm(0) => return ZR,
            Src::Imm(value) => self.code.constant(width, IP1, i64::from(value) as u64),
            Src::Mem(cell) => self.code.access(Transfer::load(width.shift()), IP1, address(cell)),
        }
        IP1
    }

    fn alu(&mut self, op: Alu, width: Width, dst: u8, left: u8, right: Src) {
        if let Src::Imm(value) = right {
            return self.code.alu_constant(op, width, dst, left, value.into());
        }
        let right = self.operand(width, right);
        self.code.alu(op, width, dst, left, right);
    }

    fn logic(&mut self, op: Alu, width: Width, dst: u8, src: Src) {
        let changed = if dst == SP { IP0 } else { dst };
        self.copy(changed, dst);
        self.alu(op, width, changed, changed, src);
        self.copy(dst, changed);
    }

    fn update(&mut self, op: Op, width: Width, dst: u8, src: Src) {
        let src = self.operand(width, src);
        self.code.put(op.d(dst).n(dst).m(src));
    }

    fn shift(&mut self, shift: Shift, width: Width, dst: u8, count: Src) {
        match count {
            Src::Imm(count) => self.code.put(Op::shift(shift, width, count as u32).d(dst).n(dst)),
            _ => self.update(Op::shift_by(shift, width), W, dst, count),
        }
    }

    fn load_floats(&mut self, size: Size, left: Reg, right: Reg) -> [u8; 2] {
        for (float, general) in FLOAT_SCRATCH.into_iter().zip([left, right]) {
            self.code.put(Op::bits_to_float(width(size)).d(float).n(number(general)));
        }
        FLOAT_SCRATCH
    }

    fn go_to_c(&mut self, branch: Op, cell: Mem) {
        self.code.access(LOAD_WORD, IP1, address(cell));
        ARGUMENTS.into_iter().for_each(|java| self.copy(java - 1, java));
        self.code.put(branch.n(IP1));
    }

    fn transfer_slots(&mut self, transfer: Transfer, registers: impl Iterator<Item = (u8, u32)>) {
        self.code.mark();
        for (register, slot) in registers {
            self.code.access_or_join(transfer, register, Address::at(SP, (SLOT_SIZE * slot) as i32));
        }
    }

    fn transfer_all(&mut self, transfer: Transfer) {
        for (mask, first, is_float) in [(reg::GENERAL, 0, false), (reg::FLOAT, REGISTERS.general, true)] {
            let registers = (0..32).filter(|number| mask >> number & 1 != 0);
            self.transfer_slots(transfer.floating(is_float), registers.map(|number| (number, (first + number).into())));
        }
    }

    fn transfer_kept(&mut self, transfer: Transfer) {
        let slots = (0..DESCRIPTION.frame.entry_frame_size / SLOT_SIZE).rev();
        self.transfer_slots(transfer, REGISTERS.saved_for_c.iter().copied().zip(slots));
    }
}
