//! Moves a running method between the interpreter and compiled code.
#![expect(unsafe_code, reason = "replaces a frame")]

use std::cell::RefCell;
use std::mem::offset_of;

use abi::RuntimeCall;
use classfile::opcode;
use heap::range;
use target::asm::{Access, Cond, IntOp, Label, Mem, Size};

use super::emit::{ARG, BASE, RESULT, SP, TEMP, argument};
use super::{Generator, Header, header};
use crate::frame::{Activation, Frame};
use crate::stack::interpreted::LOCALS;
use crate::stubs::{ProcessPage, load_register_arguments, mark, process_slot};
use crate::{Env, world};

/// What an interpreted frame is to hold. A `long` or `double` takes two slots and is in the first.
pub struct FrameContents {
    pub activation: Activation,
    pub locals: Vec<u64>,
    pub stack: Vec<u64>,
    /// The object that a synchronized method has locked. Zero in any other, and in one that is yet to enter its
    /// monitor.
    pub locked: u32,
    /// How many monitors it holds, that one included.
    pub monitors: usize,
}

/// What the newest of the interpreted frames does first.
#[derive(Clone, Copy)]
pub enum Resumption {
    Execute,
    /// Goes on after its call, with this result, which takes so many slots.
    Return {
        bits: u64,
        slots: u16,
    },
    /// Throws this reference from its instruction.
    Throw(u32),
}

/// Makes the call that `frame` has made return into interpreted frames that replace it.
///
/// Each of `contents` but the first has popped the arguments of its call, and waits for the one before. Their
/// references are no roots, so the thread must return without reaching a safepoint.
pub fn take_over(env: &Env, frame: Frame, contents: &[FrameContents], resumption: Resumption) {
    // The new frames overlap the runtime's own, so they are built aside, and copied once it has returned.
    thread_local!(static FRAMES: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) });
    let stubs = &world().stubs;
    let is_unlocked = contents[0].activation.method.is_synchronized() && contents[0].locked == 0;
    let (next, result, mut result_size) = match resumption {
        Resumption::Execute if is_unlocked => (stubs.interpreter_begin(), 0, 0),
        Resumption::Execute => (stubs.interpreter_execute(), 0, 0),
        Resumption::Return { bits, slots } => (stubs.interpreter_return(), bits as usize, 8 * slots),
        Resumption::Throw(exception) => (stubs.interpreter_throw(), exception as usize, 0),
    };
    FRAMES.with_borrow_mut(|words| {
        words.clear();
        for frame in contents {
            if !words.is_empty() {
                words.push(range::address(stubs.interpreter_return()).addr() as u64);
            }
            write_frame(words, frame, result_size);
            result_size = frame.activation.method.result_size.into();
        }
        let size = size_of_val(&words[..]);
        let (sp, next) = (frame.sp + frame.size() - size, range::address(next).addr());
        for (index, word) in [sp, words.as_ptr().addr(), size, result, next].into_iter().enumerate() {
            env.thread().set_argument(TRANSFER + index, word as u64);
        }
    });
    let return_address = std::ptr::with_exposed_provenance_mut::<usize>(abi::frame::return_slot_into(frame.sp));
    // SAFETY: the return address into a frame is just below it, and this frame's thread is the current one.
    unsafe { return_address.write(range::address(stubs.interpreter_take_over()).addr()) };
}

/// The first of the thread's arguments that describe the new frames. The stubs on the way there use those before.
const TRANSFER: usize = 2;

fn write_frame(words: &mut Vec<u64>, contents: &FrameContents, result_size: u16) {
    let Activation { method, bci } = contents.activation;
    let is_long_call = matches!(method.code[usize::from(bci)], opcode::INVOKEINTERFACE | opcode::INVOKEDYNAMIC);
    let header = Header {
        method,
        position: method.code.data_offset() + u32::from(bci),
        top: LOCALS + 8 * (u32::from(method.max_locals) + contents.stack.len() as u32),
        locked: contents.locked,
        entered: contents.monitors as i32 - i32::from(contents.locked != 0),
        result_size,
        call_length: if is_long_call { 5 } else { 3 },
    };
    let end = words.len() + method.frame_size as usize / 8;
    // SAFETY: a header is plain words without padding.
    words.extend(unsafe { std::mem::transmute::<Header, [u64; LOCALS as usize / 8]>(header) });
    debug_assert_eq!(contents.locals.len(), usize::from(method.max_locals));
    words.extend(contents.locals.iter().chain(&contents.stack));
    words.resize(end, 0);
}

impl Generator<'_> {
    /// Where [`take_over`] sends the thread.
    pub(super) fn take_over(&mut self) {
        let [source, size, word, ..] = ARG;
        mark(self.asm, &self.stubs.interpreter_take_over);
        for (index, register) in [SP, source, size].into_iter().enumerate() {
            self.asm.load(Access::U64, register, argument(TRANSFER + index));
        }
        let next = self.asm.here();
        self.asm.int(IntOp::Sub, Size::S64, size, 8);
        self.asm.load(Access::U64, word, Mem::indexed(source, size, 0, 0));
        self.asm.store(Access::U64, Mem::indexed(SP, size, 0, 0), word);
        self.asm.branch(Cond::Ne, Size::S64, size, 0, next);
        self.asm.load(Access::U64, RESULT, argument(TRANSFER + 3));
        self.asm.jump_at(argument(TRANSFER + 4));

        mark(self.asm, &self.stubs.interpreter_execute);
        self.load_state();
        self.next(0);

        mark(self.asm, &self.stubs.interpreter_throw);
        self.load_state();
        self.asm.mov(ARG[0], RESULT);
        self.throw(RuntimeCall::Throw);
    }

    /// Emits what a backward jump does at its target: count, poll, and move to compiled code if the runtime has some.
    pub(super) fn loop_head(&mut self) -> Label {
        let (start, hot) = (self.asm.here(), self.asm.label());
        self.count();
        self.asm.branch(Cond::AboveEq, Size::S32, TEMP, process_slot(offset_of!(ProcessPage, hot_threshold)), hot);
        let interpret = self.asm.here();
        self.poll(RuntimeCall::Poll);
        self.next(0);

        self.asm.bind(hot);
        self.call(RuntimeCall::HotLoop);
        self.asm.branch(Cond::Eq, Size::S32, RESULT, 0, interpret);
        self.asm.load(Access::U32, ARG[0], header!(method));
        self.pop_frame(ARG[0]);
        load_register_arguments(self.asm);
        self.asm.int(IntOp::Add, Size::S64, RESULT, BASE);
        self.asm.jump_to(RESULT);
        start
    }
}
