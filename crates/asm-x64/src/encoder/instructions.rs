//! One method for each form of instruction. Operands come in Intel's order: the destination first.

use super::Width::{Byte, Dword, Qword, Word};
use super::*;

/// All of an instruction that comes before its operands.
#[derive(Clone, Copy)]
struct Opcode {
    /// An operand-size or SSE prefix, or zero.
    prefix: u8,
    wide: bool,
    /// One to three bytes, the first in the highest place.
    code: u32,
    /// Whether each operand, if a register, is a byte: `sil` and its kin exist only after a REX prefix.
    byte_reg: bool,
    byte_rm: bool,
    immediate_size: u8,
}

impl Opcode {
    const fn new(width: Width, code: u32) -> Self {
        let prefix = if matches!(width, Word) { 0x66 } else { 0 };
        Self { prefix, wide: matches!(width, Qword), code, byte_reg: false, byte_rm: false, immediate_size: 0 }
    }

    /// An instruction whose byte form has the opcode just below `code`.
    const fn sized(width: Width, code: u32) -> Self {
        let byte = matches!(width, Byte);
        Self { byte_reg: byte, byte_rm: byte, ..Self::new(width, code - byte as u32) }
    }

    const fn scalar(precision: Width, code: u32) -> Self {
        Self::new(Dword, 0x0f00 | code).prefixed(if matches!(precision, Qword) { 0xf2 } else { 0xf3 })
    }

    const fn prefixed(self, prefix: u8) -> Self {
        Self { prefix, ..self }
    }
}

impl Encoder {
    #[inline]
    fn byte(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    fn instruction(&mut self, opcode: Opcode, reg: u8, rm: Rm) {
        debug_assert!(!matches!(rm, Rm::Memory(Address { index: Some(Gpr::RSP), .. })));
        let (index, base) = rm.registers();
        if opcode.prefix != 0 {
            self.byte(opcode.prefix);
        }
        let rex = u8::from(opcode.wide) << 3 | (reg >> 3) << 2 | (index >> 3) << 1 | base >> 3;
        if rex != 0 || (opcode.byte_reg && reg >= 4) || (opcode.byte_rm && matches!(rm, Rm::Register(4..))) {
            self.byte(0x40 | rex);
        }
        if opcode.code > 0xffff {
            self.byte((opcode.code >> 16) as u8);
        }
        if opcode.code > 0xff {
            self.byte((opcode.code >> 8) as u8);
        }
        self.byte(opcode.code as u8);
        self.operands(reg, rm, opcode.immediate_size);
    }

    /// An instruction for floating point. If it `merges`, it also reads its destination.
    fn sse(&mut self, opcode: Opcode, reg: u8, rm: Rm, merges: bool) {
        if !self.prefers_vex {
            return self.instruction(opcode, reg, rm);
        }
        let (prefix, map) = (vex::prefix_number(opcode.prefix), vex::map_number((opcode.code >> 8) as u8));
        let op =
            Vex { prefix, map, opcode: opcode.code as u8, wide: opcode.wide, length: Length::Xmm, extension: None };
        self.vex_opcode(op, reg, if merges { reg } else { 0 }, rm);
        self.operands(reg, rm, opcode.immediate_size);
    }

    pub(super) fn operands(&mut self, reg: u8, rm: Rm, immediate_size: u8) {
        let reg = (reg & 7) << 3;
        match rm {
            Rm::Register(number) => self.byte(0xc0 | reg | number & 7),
            Rm::Memory(address) => self.address(reg, address),
            Rm::Label(label) => {
                self.byte(reg | 5);
                self.distance(Origin::After(4 + immediate_size), label);
            }
        }
    }

    fn address(&mut self, reg: u8, address: Address) {
        const SIB: u8 = 4;
        const NO_BASE: u8 = 5;
        debug_assert!(address.shift <= 3);
        let base = address.base.map_or(NO_BASE, |gpr| gpr.0 & 7);
        let (mode, size) = match address.displacement {
            _ if address.base.is_none() => (0, 4),
            _ if address.relocated => (0x80, 4),
            0 if base != NO_BASE => (0, 0),
            -128..=127 => (0x40, 1),
            _ => (0x80, 4),
        };
        if address.index.is_some() || address.base.is_none() || base == SIB {
            let index = address.index.map_or(SIB, |gpr| gpr.0 & 7);
            self.data(&[mode | reg | SIB, address.shift << 6 | index << 3 | base]);
        } else {
            self.byte(mode | reg | base);
        }
        self.last_displacement = self.mark();
        self.immediate(address.displacement, size);
    }

    fn immediate(&mut self, value: i32, size: u8) {
        self.data(&value.to_le_bytes()[..size.into()]);
    }

    fn with_immediate(&mut self, opcode: Opcode, reg: u8, rm: Rm, value: i32, size: u8) {
        self.instruction(Opcode { immediate_size: size, byte_reg: false, ..opcode }, reg, rm);
        self.immediate(value, size);
    }

    /// An instruction whose immediate has the operand's size, up to four bytes.
    fn with_full_immediate(&mut self, width: Width, code: u32, reg: u8, rm: Rm, immediate: Immediate) {
        let value = match immediate {
            Immediate::Known(value) => value,
            Immediate::Relocated => 0,
        };
        self.with_immediate(Opcode::sized(width, code), reg, rm, value, width.min(Dword).bits() / 8);
    }

    /// An instruction that has its register in the last byte of the opcode.
    fn compact(&mut self, wide: bool, opcode: &[u8], register: Gpr) {
        if wide || register.0 >= 8 {
            self.byte(0x40 | u8::from(wide) << 3 | register.0 >> 3);
        }
        self.data(opcode);
        *self.bytes.last_mut().expect("an opcode") |= register.0 & 7;
    }

    pub fn mov(&mut self, width: Width, dst: Gpr, src: impl Into<Rm>) {
        self.instruction(Opcode::sized(width, 0x8b), dst.0, src.into());
    }

    pub fn store(&mut self, width: Width, dst: impl Into<Rm>, src: Gpr) {
        self.instruction(Opcode::sized(width, 0x89), src.0, dst.into());
    }

    pub fn store_immediate(&mut self, width: Width, dst: impl Into<Rm>, value: impl Into<Immediate>) {
        self.with_full_immediate(width, 0xc7, 0, dst.into(), value.into());
    }

    /// Leaves the flags alone. A value that fits 32 bits ends the instruction, so it can be relocated.
    pub fn mov_constant(&mut self, dst: Gpr, value: u64) {
        if let Ok(value) = u32::try_from(value) {
            self.compact(false, &[0xb8], dst);
            self.data(&value.to_le_bytes());
        } else if let Ok(value) = i32::try_from(value as i64) {
            self.store_immediate(Qword, dst, value);
        } else {
            self.compact(true, &[0xb8], dst);
            self.data(&value.to_le_bytes());
        }
    }

    /// Clobbers the flags.
    pub fn zero(&mut self, dst: Gpr) {
        self.alu(Alu::Xor, Dword, dst, dst);
    }

    pub fn zero_extend(&mut self, from: Width, dst: Gpr, src: impl Into<Rm>) {
        match from {
            Byte => self.instruction(Opcode { byte_rm: true, ..Opcode::new(Dword, 0x0fb6) }, dst.0, src.into()),
            Word => self.instruction(Opcode::new(Dword, 0x0fb7), dst.0, src.into()),
            Dword | Qword => self.mov(from, dst, src),
        }
    }

    pub fn sign_extend(&mut self, to: Width, from: Width, dst: Gpr, src: impl Into<Rm>) {
        match from {
            _ if from == to => self.mov(to, dst, src),
            Byte => self.instruction(Opcode { byte_rm: true, ..Opcode::new(to, 0x0fbe) }, dst.0, src.into()),
            Word => self.instruction(Opcode::new(to, 0x0fbf), dst.0, src.into()),
            Dword | Qword => self.instruction(Opcode::new(Qword, 0x63), dst.0, src.into()),
        }
    }

    pub fn lea(&mut self, width: Width, dst: Gpr, address: impl Into<Rm>) {
        self.instruction(Opcode::new(width, 0x8d), dst.0, address.into());
    }

    pub fn alu(&mut self, op: Alu, width: Width, dst: Gpr, src: impl Into<Rm>) {
        self.instruction(Opcode::sized(width, (op as u32) << 3 | 3), dst.0, src.into());
    }

    /// The form whose first operand may be in memory.
    pub fn alu_into(&mut self, op: Alu, width: Width, dst: impl Into<Rm>, src: Gpr) {
        self.instruction(Opcode::sized(width, (op as u32) << 3 | 1), src.0, dst.into());
    }

    pub fn alu_immediate(&mut self, op: Alu, width: Width, dst: impl Into<Rm>, value: impl Into<Immediate>) {
        match value.into() {
            Immediate::Known(value @ -128..=127) if width != Byte => {
                self.with_immediate(Opcode::new(width, 0x83), op as u8, dst.into(), value, 1);
            }
            value => self.with_full_immediate(width, 0x81, op as u8, dst.into(), value),
        }
    }

    pub fn test(&mut self, width: Width, left: impl Into<Rm>, right: Gpr) {
        self.instruction(Opcode::sized(width, 0x85), right.0, left.into());
    }

    pub fn test_immediate(&mut self, width: Width, left: impl Into<Rm>, mask: impl Into<Immediate>) {
        let mask = mask.into();
        // The sign flag is clear either way, so the byte form sets the same flags.
        let width = if matches!(mask, Immediate::Known(0..=127)) { Byte } else { width };
        self.with_full_immediate(width, 0xf7, 0, left.into(), mask);
    }

    pub fn imul(&mut self, width: Width, dst: Gpr, src: impl Into<Rm>) {
        self.instruction(Opcode::new(width, 0x0faf), dst.0, src.into());
    }

    pub fn imul_immediate(&mut self, width: Width, dst: Gpr, src: impl Into<Rm>, factor: i32) {
        let (code, size) = if i8::try_from(factor).is_ok() { (0x6b, 1) } else { (0x69, 4) };
        self.with_immediate(Opcode::new(width, code), dst.0, src.into(), factor, size);
    }

    pub fn unary(&mut self, op: Unary, width: Width, operand: impl Into<Rm>) {
        self.instruction(Opcode::new(width, 0xf7), op as u8, operand.into());
    }

    /// `cdq` or `cqo`: fills `rdx` with the sign of `rax`.
    pub fn spread_sign(&mut self, width: Width) {
        self.data(if width == Qword { &[0x48, 0x99] } else { &[0x99] });
    }

    /// Shifts by `cl`.
    pub fn shift(&mut self, op: Shift, width: Width, operand: impl Into<Rm>) {
        self.instruction(Opcode::new(width, 0xd3), op as u8, operand.into());
    }

    pub fn shift_immediate(&mut self, op: Shift, width: Width, operand: impl Into<Rm>, count: u8) {
        match count {
            1 => self.instruction(Opcode::new(width, 0xd1), op as u8, operand.into()),
            _ => self.with_immediate(Opcode::new(width, 0xc1), op as u8, operand.into(), count.into(), 1),
        }
    }

    pub fn bit_count(&mut self, op: BitCount, width: Width, dst: Gpr, src: impl Into<Rm>) {
        let opcode = match op {
            BitCount::Popcnt => Opcode::new(width, 0x0fb8).prefixed(0xf3),
            BitCount::Lzcnt => Opcode::new(width, 0x0fbd).prefixed(0xf3),
            BitCount::Tzcnt => Opcode::new(width, 0x0fbc).prefixed(0xf3),
            BitCount::Bsf => Opcode::new(width, 0x0fbc),
            BitCount::Bsr => Opcode::new(width, 0x0fbd),
        };
        self.instruction(opcode, dst.0, src.into());
    }

    pub fn complement_bit(&mut self, width: Width, operand: Gpr, bit: u8) {
        self.with_immediate(Opcode::new(width, 0x0fba), 7, operand.into(), bit.into(), 1);
    }

    pub fn bswap(&mut self, width: Width, operand: Gpr) {
        self.compact(width == Qword, &[0x0f, 0xc8], operand);
    }

    pub fn cmov(&mut self, condition: Flags, width: Width, dst: Gpr, src: impl Into<Rm>) {
        self.instruction(Opcode::new(width, 0x0f40 | condition as u32), dst.0, src.into());
    }

    /// Writes only the low byte.
    pub fn set(&mut self, condition: Flags, dst: Gpr) {
        self.instruction(Opcode { byte_rm: true, ..Opcode::new(Dword, 0x0f90 | condition as u32) }, 0, dst.into());
    }

    pub fn xchg(&mut self, width: Width, left: impl Into<Rm>, right: Gpr) {
        self.instruction(Opcode::sized(width, 0x87), right.0, left.into());
    }

    pub fn lock_cmpxchg(&mut self, width: Width, address: Address, new: Gpr) {
        self.byte(0xf0);
        self.instruction(Opcode::sized(width, 0x0fb1), new.0, address.into());
    }

    pub fn lock_xadd(&mut self, width: Width, address: Address, operand: Gpr) {
        self.byte(0xf0);
        self.instruction(Opcode::sized(width, 0x0fc1), operand.0, address.into());
    }

    /// Orders earlier stores before later loads. A locked no-op is cheaper than `mfence`, and below the stack
    /// pointer it depends on nothing that the frame holds.
    pub fn fence(&mut self) {
        self.byte(0xf0);
        self.alu_immediate(Alu::Add, Dword, Address::at(Gpr::RSP, -64), 0);
    }

    pub fn push(&mut self, register: Gpr) {
        self.compact(false, &[0x50], register);
    }

    pub fn pop(&mut self, register: Gpr) {
        self.compact(false, &[0x58], register);
    }

    /// Copies a word through the stack. Addresses relative to the stack pointer mean what they did before.
    pub fn copy_word(&mut self, dst: Address, src: Address) {
        self.instruction(Opcode::new(Dword, 0xff), 6, src.into());
        self.instruction(Opcode::new(Dword, 0x8f), 0, dst.into());
    }

    pub fn call(&mut self, target: Label) {
        self.byte(0xe8);
        self.distance(Origin::After(4), target);
    }

    /// A call whose distance a linker fills in.
    pub fn call_relocated(&mut self) {
        self.data(&[0xe8, 0, 0, 0, 0]);
    }

    pub fn call_indirect(&mut self, target: impl Into<Rm>) {
        self.instruction(Opcode::new(Dword, 0xff), 2, target.into());
    }

    pub fn jump_indirect(&mut self, target: impl Into<Rm>) {
        self.instruction(Opcode::new(Dword, 0xff), 4, target.into());
    }

    pub fn ret(&mut self) {
        self.byte(0xc3);
    }

    pub fn trap(&mut self) {
        self.byte(INT3);
    }

    /// Into the second level of the cache.
    pub fn prefetch(&mut self, address: Address) {
        self.instruction(Opcode::new(Dword, 0x0f18), 2, address.into());
    }

    pub fn pause(&mut self) {
        self.data(&[0xf3, 0x90]);
    }

    pub fn scalar(&mut self, op: Scalar, precision: Width, dst: Xmm, src: impl Into<Rm>) {
        let src = src.into();
        self.sse(
            Opcode::scalar(precision, op as u32),
            dst.0,
            src,
            op != Scalar::Load || matches!(src, Rm::Register(_)),
        );
    }

    pub fn store_scalar(&mut self, precision: Width, dst: Address, src: Xmm) {
        self.sse(Opcode::scalar(precision, 0x11), src.0, dst.into(), false);
    }

    pub fn packed(&mut self, op: Packed, dst: Xmm, src: impl Into<Rm>) {
        self.sse(Opcode::new(Dword, 0x0f00 | op as u32), dst.0, src.into(), op != Packed::Move);
    }

    /// Sets the flags as an unsigned comparison does. An unordered result sets zero, parity and carry.
    pub fn compare_scalar(&mut self, precision: Width, left: Xmm, right: impl Into<Rm>) {
        let prefix = if precision == Qword { 0x66 } else { 0 };
        self.sse(Opcode::new(Dword, 0x0f2e).prefixed(prefix), left.0, right.into(), false);
    }

    pub fn round(&mut self, mode: Rounding, precision: Width, dst: Xmm, src: impl Into<Rm>) {
        const QUIET: i32 = 8;
        let code = if precision == Qword { 0x0f_3a0b } else { 0x0f_3a0a };
        self.sse(Opcode { immediate_size: 1, ..Opcode::new(Dword, code).prefixed(0x66) }, dst.0, src.into(), true);
        self.immediate(mode as i32 | QUIET, 1);
    }

    pub fn int_to_scalar(&mut self, precision: Width, from: Width, dst: Xmm, src: impl Into<Rm>) {
        self.sse(Opcode { wide: from == Qword, ..Opcode::scalar(precision, 0x2a) }, dst.0, src.into(), true);
    }

    /// Gives the least integer for NaN and for values out of range.
    pub fn truncate_scalar(&mut self, to: Width, precision: Width, dst: Gpr, src: impl Into<Rm>) {
        self.sse(Opcode { wide: to == Qword, ..Opcode::scalar(precision, 0x2c) }, dst.0, src.into(), false);
    }

    pub fn bits_to_xmm(&mut self, width: Width, dst: Xmm, src: impl Into<Rm>) {
        self.sse(Opcode::new(width, 0x0f6e).prefixed(0x66), dst.0, src.into(), false);
    }

    pub fn bits_from_xmm(&mut self, width: Width, dst: impl Into<Rm>, src: Xmm) {
        self.sse(Opcode::new(width, 0x0f7e).prefixed(0x66), src.0, dst.into(), false);
    }
}
