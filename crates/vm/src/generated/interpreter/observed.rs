//! The handlers that show an instruction before it runs: to the thread's observer, whose dispatch table is made here,
//! or to a debugger, which fills its own. Either table follows a plain one.

use abi::{RuntimeCall, ThreadLocal};
use classfile::opcode as op;
use target::asm::{Access, Cond, IntOp, Mem, Size};

use super::emit::{ARG, BASE, RESULT, SP, TEMP, argument, local};
use super::{Generator, POSITION, TABLE, header, operand};
use crate::observer::{FILTER_SIZE, TABLE_SIZE};
use crate::stubs::mark;

impl Generator<'_> {
    /// Whatever touches the heap, calls, or can close a loop is shown. So observed code cannot run long unseen.
    pub(super) fn observed_table(&mut self) -> [u32; 256] {
        let (proceed, leave) = (self.asm.label(), self.asm.label());
        let if_backward = self.asm.position();
        self.asm.load_big_endian(Access::I16, TEMP, operand(1));
        self.asm.branch(Cond::Gt, Size::S32, TEMP, 0, proceed);
        let (always, show) = (self.asm.position(), self.asm.here());
        mark(self.asm, &self.stubs.interpreter_show);
        self.call(RuntimeCall::Observe);
        self.asm.branch(Cond::Ne, Size::S32, RESULT, 0, leave);
        self.asm.bind(proceed);
        self.asm.load(Access::U8, TEMP, operand(0));
        self.asm.load(Access::U32, TEMP, Mem::indexed(TABLE, TEMP, 2, -(TABLE_SIZE as i32)));
        self.asm.int(IntOp::Add, Size::S64, TEMP, BASE);
        self.asm.jump_to(TEMP);

        mark(self.asm, &self.stubs.interpreter_show_if_marked);
        self.asm.branch(Cond::AboveEq, Size::S64, SP, local(ThreadLocal::ShownFrom), show);
        self.asm.mov(TEMP, POSITION);
        self.asm.int(IntOp::And, Size::S32, TEMP, FILTER_SIZE as i32 - 1);
        self.asm.load(Access::U8, TEMP, Mem::indexed(TABLE, TEMP, 0, TABLE_SIZE as i32));
        self.asm.branch(Cond::Ne, Size::S32, TEMP, 0, show);
        self.asm.jump(proceed);

        self.asm.bind(leave);
        self.asm.load(Access::U64, RESULT, argument(0));
        self.asm.load(Access::U32, ARG[0], header!(method));
        self.pop_frame(ARG[0]);
        self.asm.ret();

        std::array::from_fn(|opcode| match opcode as u8 {
            op::IFEQ..=op::GOTO | op::IFNULL | op::IFNONNULL => if_backward,
            op::IALOAD..=op::SALOAD | op::IASTORE..=op::SASTORE => always,
            op::JSR..=op::LOOKUPSWITCH | op::GOTO_W | op::JSR_W | op::WIDE | op::ATHROW => always,
            op::GETSTATIC..=op::INVOKEDYNAMIC | op::NEWARRAY | op::ANEWARRAY | op::MULTIANEWARRAY => always,
            _ => self.table[opcode],
        })
    }
}
