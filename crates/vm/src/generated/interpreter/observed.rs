//! The second dispatch table, which shows instructions to the thread's observer before they run.

use abi::RuntimeCall;
use classfile::opcode as op;
use target::asm::{Access, Cond, IntOp, Mem, Size};

use super::emit::{BASE, TEMP};
use super::{Generator, TABLE, operand};
use crate::observer::TABLE_SIZE;

impl Generator<'_> {
    /// Whatever touches the heap, calls, or can close a loop is shown. So observed code cannot run long unseen.
    pub(super) fn observed_table(&mut self) -> [u32; 256] {
        let proceed = self.asm.label();
        let if_backward = self.asm.position();
        self.asm.load_big_endian(Access::I16, TEMP, operand(1));
        self.asm.branch(Cond::Gt, Size::S32, TEMP, 0, proceed);
        let always = self.asm.position();
        self.call(RuntimeCall::Observe);
        self.asm.bind(proceed);
        self.asm.load(Access::U8, TEMP, operand(0));
        self.asm.load(Access::U32, TEMP, Mem::indexed(TABLE, TEMP, 2, -(TABLE_SIZE as i32)));
        self.asm.int(IntOp::Add, Size::S64, TEMP, BASE);
        self.asm.jump_to(TEMP);

        std::array::from_fn(|opcode| match opcode as u8 {
            op::IFEQ..=op::GOTO | op::IFNULL | op::IFNONNULL => if_backward,
            op::IALOAD..=op::SALOAD | op::IASTORE..=op::SASTORE => always,
            op::JSR..=op::LOOKUPSWITCH | op::GOTO_W | op::JSR_W | op::WIDE | op::ATHROW => always,
            op::GETSTATIC..=op::INVOKEDYNAMIC | op::NEWARRAY | op::ANEWARRAY | op::MULTIANEWARRAY => always,
            _ => self.table[opcode],
        })
    }
}
