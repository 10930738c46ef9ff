//! Where generated code enters Rust while a debugger is on. These entries take the place of the plain ones, which
//! therefore test for none.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use abi::RuntimeCall;
use abi::ThreadLocal::ShownFrom;
use abi::object::LOCKED;
use classfile::opcode;
use heap::range;

use super::{enter, native, serve};
use crate::frame::FrameKind;
use crate::stack::interpreted::{InterpretedFrame, newest_frame};
use crate::thread::Thread;
use crate::{Component, Env, Handle, Link, Method, Result, Throw, Value, isolate, monitor, world};

/// Each method runs on the thread that it tells of. Unless it says otherwise, it may block and run Java.
pub trait Debugger: Sync {
    /// The runtime is about to return to Java, or to unwind.
    fn attend(&self, env: &mut Env, pause: Pause);

    /// An interpreted call begins, while calls are shown. This must reach no safepoint.
    fn entering(&self, env: &mut Env, method: Link<Method>);

    /// The same for a native method, and with its result for its end.
    fn native(&self, env: &mut Env, method: Link<Method>, result: Option<Value>);

    /// The newest frame is about to run an instruction. If this gives a value, the frame returns that instead.
    fn instruction<'s>(&self, env: &mut Env<'s>, frame: InterpretedFrame) -> Result<Option<Value<'s>>>;

    /// Unless it `is_new`, it may be one that the runtime only passes on. If the instruction `can_restart` and this
    /// returns true, the exception is dropped and the instruction is shown again.
    fn thrown(&self, env: &mut Env, exception: Handle, is_new: bool, can_restart: bool) -> bool;

    /// While monitors are shown. A virtual thread that unmounts to wait begins again each time that it is mounted.
    fn monitor(&self, env: &mut Env, object: Handle, usage: MonitorUse);
}

/// Whether a thread can wait where it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    /// No safepoint may come.
    None,
    /// In the middle of an instruction.
    Call,
    /// Between two instructions.
    Poll,
}

#[derive(Clone, Copy)]
pub enum MonitorUse {
    /// Another thread has it.
    Contending,
    /// Whether it was contended or not.
    Entered,
    /// With the milliseconds of `Object.wait`.
    Waiting(i64),
    Waited,
}

pub(crate) struct Debugged {
    pub(crate) debugger: &'static dyn Debugger,
    pub(crate) shows_calls: AtomicBool,
    pub(crate) shows_monitors: AtomicBool,
}

impl Component for Debugged {}

pub(crate) fn debugged() -> &'static Debugged {
    isolate().existing_state().expect("a debugger is on")
}

impl Env<'_> {
    /// Has the debugger shown each instruction of this thread's frames from an address up, while frames are shown.
    pub fn show_frames_from(&self, sp: usize) {
        self.thread().word(ShownFrom).store(sp as u64, Relaxed);
    }

    fn is_newest_frame_shown(&self) -> bool {
        self.thread().frames().next().is_some_and(|it| it.sp as u64 >= self.thread().word(ShownFrom).load(Relaxed))
    }
}

pub(crate) extern "C" fn call_native(thread: &'static Thread, method: Link<Method>) -> u64 {
    enter(thread, |env| {
        let Debugged { debugger, shows_calls, shows_monitors } = debugged();
        let is_shown = shows_calls.load(Relaxed) && method.is_native();
        let waits = shows_monitors.load(Relaxed) && method.name == "wait0" && method.holder.superclass.is_none();
        let mut awaited = None;
        if is_shown || waits {
            let values = method.arguments().enumerate().map(|(at, it)| Value::from_bits(env, it, thread.argument(at)));
            let arguments: Vec<Value> = values.collect();
            if is_shown {
                debugger.native(env, method, None);
            }
            awaited = waits.then(|| arguments[0].object()).flatten().filter(|&it| monitor::holds_lock(env, it));
            awaited.inspect(|&object| debugger.monitor(env, object, MonitorUse::Waiting(arguments[1].long())));
            arguments.iter().enumerate().for_each(|(at, value)| thread.set_argument(at, value.bits()));
        }
        let outcome = native::call(env, method);
        if let (Ok(bits), true) = (&outcome, env.has_exception()) {
            // The thread is moving into a continuation or out of one.
            debugger.attend(env, Pause::None);
            return Ok(*bits);
        }
        let outcome = outcome.map(|bits| Value::from_bits(env, method.result, bits)).map_err(|throw| env.catch(throw));
        awaited.inspect(|&object| debugger.monitor(env, object, MonitorUse::Waited));
        let result = match outcome {
            Ok(result) => result,
            Err(exception) => return report(env, env.throw_object(exception), false),
        };
        if is_shown {
            debugger.native(env, method, Some(result));
        }
        debugger.attend(env, Pause::Call);
        Ok(result.bits())
    })
}

pub(crate) extern "C" fn call_runtime(thread: &'static Thread, call: usize) -> u64 {
    enter(thread, |env| {
        let (call, Debugged { debugger, shows_calls, shows_monitors }) = (RuntimeCall::ALL[call], debugged());
        let outcome = match call {
            RuntimeCall::Observe => return show_instruction(env).or_else(|throw| report(env, throw, false)),
            RuntimeCall::HotMethod if shows_calls.load(Relaxed) => {
                debugger.entering(env, newest_frame(env).method());
                return Ok(0);
            }
            RuntimeCall::HotMethod | RuntimeCall::HotLoop
                if shows_calls.load(Relaxed) || env.is_newest_frame_shown() =>
            {
                return Ok(0);
            }
            RuntimeCall::MonitorEnter if shows_monitors.load(Relaxed) => show_monitor_enter(env),
            _ => serve(env, call),
        };
        let pause = match (call, outcome.is_ok()) {
            // The JIT leaves each `athrow` to the interpreter. So its code only passes on what has been reported.
            (RuntimeCall::Throw, _) if !is_at_athrow(env) => Pause::None,
            (RuntimeCall::Deoptimize, _) => Pause::None,
            (_, false) => return report(env, Throw, call == RuntimeCall::Throw),
            (RuntimeCall::Poll | RuntimeCall::EntryPoll, _) => Pause::Poll,
            (RuntimeCall::MonitorEnter | RuntimeCall::ReturnFromC, _) if !env.has_exception() => Pause::Call,
            _ => Pause::None,
        };
        debugger.attend(env, pause);
        outcome
    })
}

fn show_instruction(env: &mut Env) -> Result<u64> {
    let frame = newest_frame(env);
    let Some(result) = debugged().debugger.instruction(env, frame)? else { return Ok(0) };
    monitor::exit_newest(env, frame.monitors());
    env.thread().set_argument(0, result.bits());
    Ok(1)
}

fn show_monitor_enter(env: &mut Env) -> Result<u64> {
    let (debugger, object) = (debugged().debugger, env.nullable(env.thread().argument(0) as u32));
    let object = object.expect("the caller has tested it");
    if object.get().status().load(Relaxed) & LOCKED != 0 && !monitor::holds_lock(env, object) {
        debugger.monitor(env, object, MonitorUse::Contending);
    }
    monitor::enter_from_java(env, object)?;
    if !env.has_exception() {
        debugger.monitor(env, object, MonitorUse::Entered);
    }
    Ok(0)
}

fn is_at_athrow(env: &Env) -> bool {
    matches!(env.thread().frames().next().map(|frame| frame.kind), Some(FrameKind::Interpreted(frame))
        if frame.method().code[usize::from(frame.bci())] == opcode::ATHROW)
}

/// Shows the pending exception to the debugger, and throws it.
fn report(env: &mut Env, throw: Throw, is_new: bool) -> Result<u64> {
    if env.isolate().is_terminating() {
        return Err(throw);
    }
    let exception = env.catch(throw);
    let newest = env.thread().frames().next();
    let restartable = newest.filter(|it| matches!(it.kind, FrameKind::Interpreted(frame) if frame.has_operands()));
    let restarts = debugged().debugger.thrown(env, exception, is_new, restartable.is_some());
    let throw = env.throw_object(exception);
    let Some(frame) = restartable.filter(|_| restarts) else { return Err(throw) };
    // The handler stub goes on there, and drops the exception.
    env.thread().set_argument(0, frame.sp as u64);
    env.thread().set_argument(1, range::address(world().stubs.interpreter_execute()).addr() as u64);
    Ok(0)
}
