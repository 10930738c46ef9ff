//! The code that moves a thread into a continuation and out of it.
//!
//! The runtime gets here the way it throws: the handler stub sets the stack pointer and jumps, with an object as the
//! result. So no Rust frame is left between a continuation and the code that runs it.

use std::mem::offset_of;

use abi::RuntimeCall;
use abi::frame::{MIN_SIZE, RETURN_ADDRESS_SIZE};
use target::asm::{Access, Assembler, Cond, IntOp, Mem, Size};

use crate::Method;
use crate::interpreter::emit::{ARG, BASE, KEPT, RESULT, SMALLEST_FRAME, SP, TEMP, argument, at};
use crate::stubs::{RuntimeLabels, Stubs, call_leaf, mark};

/// The first of the thread's arguments that these stubs take. The handler stub takes those before.
const OPERANDS: usize = 2;

pub(crate) fn generate(asm: &mut Assembler, stubs: &Stubs, runtime: &RuntimeLabels) {
    // In the frame of `enterSpecial`, with the continuation. Its operand is the method to call.
    mark(asm, &stubs.continuation_start);
    asm.mov(ARG[0], RESULT);
    asm.constant(ARG[1], 0);
    asm.load(Access::U32, RESULT, argument(OPERANDS));
    asm.load(Access::U32, TEMP, at(RESULT, offset_of!(Method, entry)));
    asm.int(IntOp::Add, Size::S64, TEMP, BASE);
    asm.call_to(TEMP);
    // Returning zero from a native frame also ends `doYield`.
    mark(asm, &stubs.continuation_return);
    asm.constant(RESULT, 0);
    asm.leave_frame(SMALLEST_FRAME);
    asm.ret();

    // Below that frame, with the object of the monitor if there is one. The operands are the address and the size of
    // the words to copy, where to go on, and the stack pointer of that frame.
    mark(asm, &stubs.continuation_thaw);
    let [source, size, word, ..] = ARG;
    asm.load(Access::U64, TEMP, argument(OPERANDS + 3));
    asm.lea(word, Mem::at(BASE, stubs.continuation_return() as i32));
    asm.store(Access::U64, Mem::at(TEMP, -(RETURN_ADDRESS_SIZE as i32)), word);
    asm.load(Access::U64, source, argument(OPERANDS));
    asm.load(Access::U64, size, argument(OPERANDS + 1));
    let next = asm.here();
    asm.int(IntOp::Sub, Size::S64, size, 8);
    asm.load(Access::U64, word, Mem::indexed(source, size, 0, 0));
    asm.store(Access::U64, Mem::indexed(SP, size, 0, 0), word);
    asm.branch(Cond::Ne, Size::S64, size, 0, next);
    asm.jump_at(argument(OPERANDS + 2));

    // With the result of the call that has returned. It returns once more, to the frame that is thawed.
    mark(asm, &stubs.return_barrier);
    asm.mov(ARG[0], SP);
    asm.int(IntOp::Sub, Size::S64, SP, (MIN_SIZE + RETURN_ADDRESS_SIZE) as i32);
    asm.mov(KEPT[0], RESULT);
    call_leaf(asm, RuntimeCall::ThawSegment);
    asm.mov(RESULT, KEPT[0]);
    asm.leave_frame(SMALLEST_FRAME);
    asm.ret();

    mark(asm, &stubs.repeat_monitor_enter);
    asm.store(Access::U64, argument(0), RESULT);
    asm.restore_registers();
    asm.jump(runtime.of(RuntimeCall::MonitorEnter));

    mark(asm, &stubs.repeat_wait);
    asm.mov(ARG[0], RESULT);
    asm.constant(ARG[1], 0);
    asm.load(Access::U32, RESULT, Mem::at(SP, 0));
    asm.leave_frame(SMALLEST_FRAME);
    asm.lea(TEMP, Mem::at(BASE, stubs.native_entry() as i32));
    asm.jump_to(TEMP);
}
