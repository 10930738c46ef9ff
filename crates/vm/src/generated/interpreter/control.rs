//! Branches, switches and subroutines.

use std::mem::offset_of;

use abi::RuntimeCall;
use abi::metadata::ARRAY_DATA;
use classfile::opcode as op;
use target::asm::{Access, Cond, IntOp, Label, Mem, Reg, Size};

use super::emit::{ARG, RESULT, at};
use super::{Generator, POSITION, header, operand, stack};
use crate::Method;

/// The distance of a jump, from the start of its instruction.
const DISTANCE: Reg = ARG[0];

impl Generator<'_> {
    /// Loads the address of the current method's first instruction.
    pub(super) fn load_code(&mut self, into: Reg) {
        self.asm.load(Access::U32, into, header!(method));
        self.asm.load(Access::U32, into, at(into, offset_of!(Method, code)));
        self.asm.lea(into, at(into, ARRAY_DATA));
    }

    pub(super) fn branches(&mut self) {
        let backward = self.loop_head();

        let conditions = [Cond::Eq, Cond::Ne, Cond::Lt, Cond::Ge, Cond::Gt, Cond::Le];
        let with_zero = (op::IFEQ..).zip(conditions).chain([(op::IFNULL, Cond::Eq), (op::IFNONNULL, Cond::Ne)]);
        let with_other =
            (op::IF_ICMPEQ..).zip(conditions).chain([(op::IF_ACMPEQ, Cond::Eq), (op::IF_ACMPNE, Cond::Ne)]);
        for ((opcode, condition), operands) in with_zero.map(|test| (test, 1)).chain(with_other.map(|test| (test, 2))) {
            let taken = self.asm.label();
            self.handler(opcode);
            self.grow(-operands);
            self.asm.load(Access::U32, RESULT, stack(0));
            if operands == 1 {
                self.asm.branch(condition, Size::S32, RESULT, 0, taken);
            } else {
                self.asm.branch(condition, Size::S32, RESULT, stack(-1), taken);
            }
            self.next(3);
            self.asm.bind(taken);
            self.asm.load_big_endian(Access::I16, DISTANCE, operand(1));
            self.jump(backward);
        }
        for (goto, jsr, access, length) in
            [(op::GOTO, op::JSR, Access::I16, 3), (op::GOTO_W, op::JSR_W, Access::U32, 5)]
        {
            // A return address is the index of the next instruction, so that frames hold no address.
            self.handler(jsr);
            self.load_code(ARG[1]);
            self.asm.lea(RESULT, operand(length));
            self.asm.int(IntOp::Sub, Size::S64, RESULT, ARG[1]);
            self.asm.store(Access::U64, stack(0), RESULT);
            self.grow(1);
            self.table[usize::from(goto)] = self.asm.position();
            self.asm.load_big_endian(access, DISTANCE, operand(1));
            self.jump(backward);
        }
        self.table_switch(backward);
        self.lookup_switch(backward);
        self.handler(op::ATHROW);
        self.load_non_null(ARG[0], 1);
        self.throw(RuntimeCall::Throw);
    }

    /// Moves by `DISTANCE`. A loop counts and polls at its head.
    fn jump(&mut self, backward: Label) {
        self.asm.sign_extend(DISTANCE, DISTANCE);
        self.asm.int(IntOp::Add, Size::S64, POSITION, DISTANCE);
        self.asm.branch(Cond::Le, Size::S64, DISTANCE, 0, backward);
        self.next(0);
    }

    /// Pops the key into `RESULT`, and loads the address of the switch's default. Code starts at a multiple of 8.
    fn start_switch(&mut self, opcode: u8, words: Reg) {
        self.handler(opcode);
        self.grow(-1);
        self.asm.load(Access::U32, RESULT, stack(0));
        self.asm.lea(words, operand(4));
        self.asm.int(IntOp::And, Size::S64, words, -4);
    }

    fn table_switch(&mut self, backward: Label) {
        let [_, words, low, high, ..] = ARG;
        let chosen = self.asm.label();
        self.start_switch(op::TABLESWITCH, words);
        self.asm.load_big_endian(Access::U32, low, Mem::at(words, 4));
        self.asm.load_big_endian(Access::U32, high, Mem::at(words, 8));
        self.asm.int(IntOp::Sub, Size::S32, RESULT, low);
        self.asm.int(IntOp::Sub, Size::S32, high, low);
        self.asm.branch(Cond::Above, Size::S32, RESULT, high, chosen);
        self.asm.lea(words, Mem::indexed(words, RESULT, 2, 12));
        self.asm.bind(chosen);
        self.asm.load_big_endian(Access::U32, DISTANCE, Mem::at(words, 0));
        self.jump(backward);
    }

    /// A binary search.
    fn lookup_switch(&mut self, backward: Label) {
        let [_, words, low, high, middle, key] = ARG;
        let (below, found, chosen) = (self.asm.label(), self.asm.label(), self.asm.label());
        self.start_switch(op::LOOKUPSWITCH, words);
        self.asm.constant(low, 0);
        self.asm.load_big_endian(Access::U32, middle, Mem::at(words, 4));
        self.asm.bind(below);
        self.asm.mov(high, middle);
        let search = self.asm.here();
        self.asm.branch(Cond::AboveEq, Size::S32, low, high, chosen);
        self.asm.lea(middle, Mem::indexed(low, high, 0, 0));
        self.asm.int(IntOp::Shr, Size::S32, middle, 1);
        self.asm.load_big_endian(Access::U32, key, Mem::indexed(words, middle, 3, 8));
        self.asm.branch(Cond::Eq, Size::S32, RESULT, key, found);
        self.asm.branch(Cond::Lt, Size::S32, RESULT, key, below);
        self.asm.lea(low, Mem::at(middle, 1));
        self.asm.jump(search);
        self.asm.bind(found);
        self.asm.lea(words, Mem::indexed(words, middle, 3, 12));
        self.asm.bind(chosen);
        self.asm.load_big_endian(Access::U32, DISTANCE, Mem::at(words, 0));
        self.jump(backward);
    }
}
