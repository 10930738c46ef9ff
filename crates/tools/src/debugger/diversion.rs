//! Makes a thread throw, return early or pop frames. It does that itself, in the place of its next instruction.
//!
//! To pop a frame, the thread returns from it with a zero. Its caller is then interpreted, and is shown the instruction
//! after the call. There the thread takes the result back, and restores the arguments.

use classfile::{descriptor, opcode};
use vm::frame::Activation;
use vm::interpreter::InterpretedFrame;
use vm::{Env, Handle, Kind, Known, Persistent, Result, Value};

use super::ids::{Kept, Typed};
use super::stack::{self, Level, Stack};
use super::threads::{self, Hold, ThreadId};
use super::wire::{Error, Outcome, require};
use super::{arming, await_change, hooks, state};

pub(super) enum Diversion {
    /// One is being prepared, while the thread is suspended.
    Announced,
    Throw(Persistent),
    Return(Kept),
    /// So many more frames, and then the call is made again.
    Pop(usize, Call),
    Repeat(Call, Vec<Kept>),
}

/// The instruction that has made the oldest of the popped frames.
#[derive(Clone, Copy)]
pub(super) struct Call {
    bci: u16,
    slots: usize,
    /// Where the thread was held before.
    hold: Hold,
}

impl Diversion {
    /// Whether it takes place while the thread is suspended.
    pub(super) fn is_immediate(&self) -> bool {
        matches!(self, Self::Pop(..) | Self::Repeat(..))
    }
}

/// The instructions must be routed, and the frames marked, before the thread acts on it.
fn begin(env: &mut Env, id: ThreadId, diversion: Diversion) {
    state().threads.entry(id).diversion = Some(Diversion::Announced);
    arming::update(env);
    arming::leave_compiled_frames(env);
    let mut state = state();
    state.threads.entry(id).diversion = Some(diversion);
    state.publish();
}

/// Where a thread is held, if it can leave its newest frame from there.
fn leavable(id: ThreadId, levels: &[Level]) -> Outcome<Hold> {
    let state = state();
    require(state.threads.suspensions(id) > 0, Error::ThreadNotSuspended)?;
    let newest = levels.first().ok_or(Error::NoMoreFrames)?;
    let own = state.threads.get(id).filter(|own| own.diversion.is_none() && own.invocation.is_none());
    let hold = own.and_then(|own| own.hold).filter(|hold| hold.is_between_instructions && newest.position == 0);
    hold.ok_or(Error::OpaqueFrame)
}

/// `ThreadReference.Stop`.
pub(super) fn stop(env: &mut Env, thread: Handle, exception: Handle) -> Outcome {
    require(exception.is_instance_of(Known::Throwable.class()), Error::InvalidObject)?;
    require(threads::is_alive(env, thread), Error::InvalidThread)?;
    let id = ThreadId::of(env, thread);
    if threads::is_virtual(thread) {
        Stack::of(env, thread, |_, stack| leavable(id, &stack.levels))?;
    }
    let mut state = state();
    state.threads.entry(id).diversion = Some(Diversion::Throw(Persistent::new(exception)));
    state.publish();
    drop(state);
    arming::update(env);
    arming::leave_compiled_frames(env);
    // As on `java`. It ends a sleep or a wait.
    if !threads::is_virtual(thread) {
        vm::bindings::thread::INTERRUPTED.set(thread, true);
        vm::thread::interrupt(env, thread);
    }
    Ok(())
}

/// `ThreadReference.ForceEarlyReturn`. It takes place once the thread is resumed.
pub(super) fn force_return(env: &mut Env, thread: Handle, value: Typed) -> Outcome {
    let id = ThreadId::of(env, thread);
    let method = Stack::of(env, thread, |_, stack| leavable(id, &stack.levels).map(|_| stack.levels[0].at.method))?;
    value.as_a(descriptor::return_type(&method.descriptor))?;
    begin(env, id, Diversion::Return(Kept::new(value)));
    Ok(())
}

/// The slots that a call takes from the operand stack.
fn operand_slots(Activation { method, bci }: Activation) -> Option<usize> {
    let &[kind @ opcode::INVOKEVIRTUAL..=opcode::INVOKEDYNAMIC, high, low, ..] = method.code.get(usize::from(bci)..)?
    else {
        return None;
    };
    let has_receiver = !matches!(kind, opcode::INVOKESTATIC | opcode::INVOKEDYNAMIC);
    let slots = descriptor::parameter_slots(method.constants.descriptor_of(u16::from_be_bytes([high, low])));
    Some(slots + usize::from(has_receiver))
}

/// `StackFrame.PopFrames`. Returns once the thread is held at the call.
pub(super) fn pop(env: &mut Env, thread: Handle, frame: u64) -> Outcome {
    let id = ThreadId::of(env, thread);
    let diversion = Stack::of(env, thread, |_, stack| {
        require(state().threads.suspensions(id) > 0, Error::ThreadNotSuspended)?;
        let count = stack.depth_of(frame)? + 1;
        let (caller, oldest) = (stack.levels.get(count).ok_or(Error::NoMoreFrames)?, stack.levels[count - 1].at.method);
        let hold = leavable(id, &stack.levels)?;
        let is_plain = caller.position == count && stack.levels[..count].iter().all(|it| it.at.method.has_bytecode());
        // A method handle's linker passes on fewer arguments than it takes.
        let slots = operand_slots(caller.at).filter(|&slots| is_plain && slots <= oldest.argument_slots.into());
        Ok(Diversion::Pop(count, Call { bci: caller.at.bci, slots: slots.ok_or(Error::OpaqueFrame)?, hold }))
    })?;
    begin(env, id, diversion);
    loop {
        let state = state();
        if state.threads.diversion(id).is_none() || !await_change(env, state) {
            break;
        }
    }
    arming::update(env);
    Ok(())
}

/// The current thread is `id`, and is about to run an instruction in `frame`. Returns what that is to return instead.
pub(super) fn follow<'s>(env: &mut Env<'s>, id: ThreadId, frame: InterpretedFrame) -> Result<Option<Value<'s>>> {
    let method = frame.method();
    loop {
        let mut locked = state();
        let Some(own) = locked.threads.existing(id) else { return Ok(None) };
        let Some(diversion) = own.diversion.take() else { return Ok(None) };
        let outcome = match diversion {
            Diversion::Announced => unreachable!("only the thread that prepares it resumes this one"),
            Diversion::Throw(exception) => Err(exception.get(env).expect("a strong root")),
            Diversion::Return(value) => Ok(value.get(env)),
            Diversion::Pop(count, call) => {
                let argument = |slot| Kept::new(Typed(Kind::Long, frame.local(env, slot)));
                own.diversion = Some(match count {
                    1 => Diversion::Repeat(call, (0..call.slots).map(argument).collect()),
                    _ => Diversion::Pop(count - 1, call),
                });
                return Ok(Some(Value::from_bits(env, method.result, 0)));
            }
            Diversion::Repeat(call, arguments) => {
                frame.repeat_call(call.bci, &arguments.iter().map(|it| it.get(env)).collect::<Vec<_>>());
                own.hold = Some(call.hold);
                let levels: Vec<_> = stack::own_levels(env).collect();
                locked.steps(id).for_each(|step| step.begin(&levels));
                locked.publish();
                drop(locked);
                threads::hold(env, id, call.hold);
                continue;
            }
        };
        locked.publish();
        drop(locked);
        arming::update(env);
        let value = outcome.map_err(|exception| env.throw_object(exception))?;
        hooks::report_exit(env, Typed(method.result, value), false);
        return Ok(Some(value));
    }
}
