//! The Java stack of a thread that crashed, which unlike any other walk may start between two safepoints.
#![expect(unsafe_code, reason = "reads frames")]

use super::{Registers, code_offset, line, native_stack};
use crate::frame::{Activation, Frame};
use crate::meta::MethodFlags;
use crate::stack::interpreted::InterpretedFrame;
use crate::thread::Thread;
use crate::{Env, Link, Method, code, world};

const MOST_FRAMES: usize = 100;

pub(super) fn print(thread: &Thread, registers: Option<Registers>) {
    // SAFETY: the thread is this one, which never goes on.
    let env = Env::new(unsafe { &*std::ptr::from_ref(thread) });
    let name = env.current_thread().map(|object| env.thread_name(object)).unwrap_or_default();
    line(format_args!("\nJava stack of the thread \"{name}\":"));
    match unrecorded_frame(thread, registers) {
        Some((method, caller_slot)) => {
            let file = method.holder.info.source_file.map_or("Unknown Source".to_owned(), |file| file.to_string());
            line(format_args!("\tat {}.{}({file})", method.holder, method.name));
            print_frames(std::iter::successors(Frame::returning_at(caller_slot), Frame::caller));
        }
        None => print_frames(thread.frames()),
    }
}

/// If the newest Java frame did not note itself in the thread: its method, and the place of its return address. That
/// frame either crashed itself, or was in a call that reaches no safepoint.
fn unrecorded_frame(thread: &Thread, registers: Option<Registers>) -> Option<(Link<Method>, usize)> {
    let Registers { pc, sp } = registers
        .filter(|registers| code_offset(registers.pc).is_some())
        .or_else(|| thread.is_running().then(native_stack::generated_caller)?)?;
    let pc = code_offset(pc)?;
    if world().stubs.is_in_interpreter(pc) {
        // SAFETY: the interpreter keeps its frame at the stack pointer.
        let method = unsafe { InterpretedFrame::at(sp) }.method();
        return Some((method, sp + method.frame_size as usize));
    }
    // Code without a frame may have its return address only in a register.
    let has_slot = |size| target::Target::HOST.frame().size_in_call(size) == size;
    code::find(pc).filter(|code| has_slot(code.frame_size)).map(|code| (code.method(), sp + code.frame_size as usize))
}

fn print_frames(frames: impl Iterator<Item = Frame>) {
    let is_shown = |activation: &Activation| !activation.method.flags.has(MethodFlags::HIDDEN);
    let mut activations = frames.flat_map(Frame::activations).filter(is_shown);
    activations.by_ref().take(MOST_FRAMES).for_each(|activation| line(format_args!("\tat {activation}")));
    if activations.next().is_some() {
        line(format_args!("\t..."));
    }
}
