//! The interpreter, generated once as machine code through the portable assembler.
//!
//! Each instruction is a handler that ends in a jump through the dispatch table. Four registers hold the state, and
//! every call out of a handler saves that state in the frame and reloads it afterwards.

mod arithmetic;
pub(crate) mod barriers;
mod calls;
mod control;
pub(crate) mod emit;
mod objects;
mod observed;
mod transfer;

use std::mem::offset_of;

use crate::stack::interpreted::LOCALS;
pub use crate::stack::interpreted::{Header, InterpretedFrame, reference_maps};
use abi::metadata::{ARRAY_DATA, class};
use abi::{Convention, Order, RuntimeCall, ThreadLocal};
use emit::{ARG, BASE, KEPT, RESULT, SP, TEMP, argument, at, local};
use target::asm::{Access, Assembler, Cond, IntOp, Label, Mem, Reg, Size};
pub use transfer::{FrameContents, Resumption, take_over};

use crate::Method;
use crate::stubs::{RuntimeLabels, Stubs, mark};

/// The address of the current instruction.
const POSITION: Reg = KEPT[0];
/// The address of the first free slot of the operand stack.
const TOP: Reg = KEPT[1];
/// The address of the class's resolved entries.
const RESOLVED: Reg = KEPT[2];
/// The address of the dispatch table.
const TABLE: Reg = KEPT[3];

/// A field of the current frame's [`Header`].
macro_rules! header {
    ($field:ident) => {
        target::asm::Mem::at(
            $crate::interpreter::emit::SP,
            std::mem::offset_of!($crate::interpreter::Header, $field) as i32,
        )
    };
}
use header;

/// The slot `depth` below the top of the operand stack, where 1 is the topmost.
fn stack(depth: i32) -> Mem {
    Mem::at(TOP, -8 * depth)
}

/// The byte at `offset` in the current instruction.
fn operand(offset: i32) -> Mem {
    Mem::at(POSITION, offset)
}

/// A part of the class's resolved entry whose number is in `index`.
fn resolved_entry(index: Reg, part: u32) -> Mem {
    Mem::indexed(RESOLVED, index, 3, part as i32)
}

/// The local whose number is in `index`.
fn local_slot(index: Reg) -> Mem {
    Mem::indexed(SP, index, 3, LOCALS as i32)
}

struct Generator<'a> {
    asm: &'a mut Assembler,
    stubs: &'a Stubs,
    runtime: &'a RuntimeLabels,
    /// The position of each opcode's handler.
    table: [u32; 256],
    /// Throws a `NullPointerException` from the current instruction.
    null: Label,
}

/// Emits the interpreter and returns its dispatch tables, as positions in `asm`: the plain one, then the observed one.
pub(crate) fn generate(asm: &mut Assembler, stubs: &Stubs, runtime: &RuntimeLabels) -> [[u32; 256]; 2] {
    let null = asm.label();
    let mut generator = Generator { asm, stubs, runtime, table: [0; _], null };
    let from_stack = generator.method_entries();
    generator.asm.bind(null);
    generator.throw(RuntimeCall::ThrowNullPointer);
    generator.table = [generator.asm.position(); _];
    generator.throw(RuntimeCall::IllegalBytecode);
    generator.landing_pad();
    generator.take_over();
    generator.constants();
    generator.locals();
    generator.shuffles();
    generator.arithmetic();
    generator.branches();
    generator.arrays();
    generator.fields();
    generator.types();
    generator.monitors();
    generator.invokes(from_stack);
    generator.returns();
    let observed = generator.observed_table();
    mark(generator.asm, &stubs.interpreter_end);
    [generator.table, observed]
}

impl Generator<'_> {
    /// Starts the handler of `opcode`.
    fn handler(&mut self, opcode: u8) {
        self.asm.align(16);
        self.table[usize::from(opcode)] = self.asm.position();
    }

    /// Grows the operand stack by `slots`, which may be negative.
    fn grow(&mut self, slots: i32) {
        if slots != 0 {
            self.asm.int(IntOp::Add, Size::S64, TOP, 8 * slots);
        }
    }

    /// Pushes `value`, which takes `slots`, and goes on after an instruction of `length` bytes.
    fn push_and_next(&mut self, value: Reg, slots: i32, length: i32) {
        self.asm.store(Access::U64, stack(0), value);
        self.grow(slots);
        self.next(length);
    }

    /// Goes on after an instruction of `length` bytes.
    fn next(&mut self, length: i32) {
        self.asm.load(Access::U8, TEMP, operand(length));
        if length != 0 {
            self.asm.int(IntOp::Add, Size::S64, POSITION, length);
        }
        self.asm.load(Access::U32, TEMP, Mem::indexed(TABLE, TEMP, 2, 0));
        self.asm.int(IntOp::Add, Size::S64, TEMP, BASE);
        self.asm.jump_to(TEMP);
    }

    fn save_state(&mut self) {
        for (register, origin, field) in [(POSITION, BASE, header!(position)), (TOP, SP, header!(top))] {
            self.asm.mov(TEMP, register);
            self.asm.int(IntOp::Sub, Size::S64, TEMP, origin);
            self.asm.store(Access::U32, field, TEMP);
        }
    }

    fn load_state(&mut self) {
        for (register, origin, field) in [(POSITION, BASE, header!(position)), (TOP, SP, header!(top))] {
            self.asm.load(Access::U32, register, field);
            self.asm.int(IntOp::Add, Size::S64, register, origin);
        }
        self.load_tables();
    }

    fn load_tables(&mut self) {
        self.load_constants(RESOLVED);
        self.asm.load(Access::U32, RESOLVED, at(RESOLVED, class::RESOLVED));
        self.asm.lea(RESOLVED, at(RESOLVED, ARRAY_DATA));
        self.asm.load(Access::U32, TABLE, local(ThreadLocal::DispatchTable));
        self.asm.int(IntOp::Add, Size::S64, TABLE, BASE);
    }

    /// Loads the class of the current method.
    fn load_holder(&mut self, into: Reg) {
        self.asm.load(Access::U32, into, header!(method));
        self.asm.load(Access::U32, into, at(into, offset_of!(Method, holder)));
    }

    /// Loads the version of that class which has the method's constants.
    fn load_constants(&mut self, into: Reg) {
        self.asm.load(Access::U32, into, header!(method));
        self.asm.load(Access::U32, into, at(into, offset_of!(Method, constants)));
    }

    /// Calls the runtime with the arguments in `ARG`. Only the state and `RESULT` are good afterwards.
    fn call(&mut self, call: RuntimeCall) {
        let descriptor = call.descriptor();
        if !descriptor.safepoint {
            return self.asm.call(self.runtime.of(call));
        }
        self.save_state();
        if descriptor.convention == Convention::Preserving {
            crate::stubs::store_register_arguments(self.asm, descriptor.arguments.into());
            self.asm.call(self.runtime.of(call));
            self.asm.load(Access::U64, RESULT, argument(0));
        } else {
            self.asm.call(self.runtime.of(call));
        }
        self.load_state();
    }

    /// Makes a call that never returns.
    fn throw(&mut self, call: RuntimeCall) {
        self.save_state();
        self.asm.call(self.runtime.of(call));
        self.asm.trap();
    }

    /// Loads the reference `depth` below the top, and throws if it is null.
    fn load_non_null(&mut self, into: Reg, depth: i32) {
        self.asm.load(Access::U32, into, stack(depth));
        self.asm.branch(Cond::Eq, Size::S32, into, 0, self.null);
    }

    fn poll(&mut self, call: RuntimeCall) {
        let quiet = self.asm.label();
        self.asm.branch(Cond::Above, Size::S64, SP, local(ThreadLocal::PollLimit), quiet);
        self.call(call);
        self.asm.bind(quiet);
    }

    /// Adds one to the counter of the current method, and leaves the method in `RESULT` and the count in `TEMP`.
    fn count(&mut self) {
        self.asm.load(Access::U32, RESULT, header!(method));
        self.asm.load(Access::U32, TEMP, at(RESULT, offset_of!(Method, counter)));
        self.asm.int(IntOp::Add, Size::S32, TEMP, 1);
        self.asm.store(Access::U32, at(RESULT, offset_of!(Method, counter)), TEMP);
    }

    /// The unwinder has emptied the operand stack and moved the frame to its handler.
    fn landing_pad(&mut self) {
        mark(self.asm, &self.stubs.interpreter_landing_pad);
        self.load_state();
        self.push_and_next(RESULT, 1, 0);
    }

    /// Initializes `class` if need be. Registers other than `TEMP` keep their values, so none may hold a reference.
    fn ensure_initialized(&mut self, class: Reg) {
        let ready = self.asm.label();
        self.asm.load_ordered(Order::Acquire, Access::U8, TEMP, at(class, class::STATE));
        self.asm.branch(Cond::Eq, Size::S32, TEMP, i32::from(class::INITIALIZED), ready);
        self.save_state();
        self.asm.store(Access::U64, argument(0), class);
        self.asm.call(self.runtime.of(RuntimeCall::InitializeClass));
        self.asm.bind(ready);
    }

    /// Leaves in `RESULT` what the instruction's constant resolved to for `usage`, asking `call` on a miss. The call
    /// gets the current class or method, the index and the opcode.
    fn resolve(&mut self, usage: crate::meta::Use, call: RuntimeCall) {
        let done = self.asm.label();
        self.asm.load_big_endian(Access::U16, ARG[1], operand(1));
        self.resolve_index(usage, call, done);
        self.asm.bind(done);
    }

    /// Like [`Self::resolve`], with the index in `ARG[1]`. A hit goes to `done`, and a miss falls through.
    fn resolve_index(&mut self, usage: crate::meta::Use, call: RuntimeCall, done: Label) {
        self.asm.load_ordered(Order::Acquire, Access::U64, RESULT, resolved_entry(ARG[1], 0));
        self.asm.mov(TEMP, RESULT);
        self.asm.int(IntOp::Shr, Size::S64, TEMP, 32);
        self.asm.extend(Access::U32, RESULT, RESULT);
        self.asm.branch_test(Cond::Ne, Size::S32, TEMP, usage as i32, done);
        if call == RuntimeCall::ResolveField {
            self.asm.load(Access::U32, ARG[0], header!(method));
        } else {
            self.load_constants(ARG[0]);
        }
        self.asm.load(Access::U8, ARG[2], operand(0));
        self.call(call);
    }
}
