//! A thread's frames with the monitors that each one holds, for thread dumps.
//!
//! Entering a monitor records no frame. But the bytecode tells how many monitors a frame holds at its instruction, and
//! the lock stack lists them in the same order. Where compiled code has elided a lock the two counts differ, and then
//! the objects in the frames decide what is passed over.

use std::ops::Range;

use classfile::Bci;
use classfile::bytecode::{self, Instruction};

use crate::frame::{Activation, Frame, FrameKind};
use crate::meta::MethodFlags;
use crate::monitor::LOCK_UNSTRUCTURED;
use crate::stack::interpreted::InterpretedFrame;
use crate::thread::Thread;
use crate::{Env, Handle, continuation};

#[derive(Default)]
pub struct StackDump<'s> {
    /// Newest first, without the hidden ones. Their classes stay loaded while the present handles last.
    pub frames: Vec<Activation>,
    /// Newest first, once for each time that it was entered. The monitor that the thread waits in is not held.
    pub monitors: Vec<HeldMonitor<'s>>,
    /// The entries of that one, which the thread takes again after its wait.
    pub released: Vec<HeldMonitor<'s>>,
}

#[derive(Clone, Copy)]
pub struct HeldMonitor<'s> {
    pub object: Handle<'s>,
    /// The position of the frame that entered it, which may be beyond those asked for. `None` if JNI did.
    pub depth: Option<usize>,
}

/// A running method, with its frame if the objects in that can be read.
type Level = (Activation, Option<InterpretedFrame>);

impl<'s> StackDump<'s> {
    /// The platform thread's own part of the stack. The thread is the current one, or is stopped.
    pub fn of_carrier(env: &Env<'s>, thread: &Thread, max_depth: usize) -> Self {
        let levels = levels_of(thread);
        let part = levels.len() - thread.carrier_activations().count()..levels.len();
        Self::new(env, &levels, part, thread.locks(), thread.blocked_on(env), max_depth)
    }

    /// The part of the virtual thread that is mounted, or else all of it.
    pub fn of_mounted(env: &Env<'s>, thread: &Thread) -> Self {
        let part = 0..thread.activations().count();
        Self::new(env, &levels_of(thread), part, thread.locks(), thread.blocked_on(env), usize::MAX)
    }

    /// The stack of a continuation that is frozen, and the monitor that it waits for or in.
    pub fn of_frozen(env: &Env<'s>, continuation: Handle) -> Option<(Self, Option<Handle<'s>>)> {
        let (locks, awaited) = continuation::monitors(env, continuation)?;
        let levels: Vec<_> = continuation::activations(env, continuation).into_iter().map(|at| (at, None)).collect();
        Some((Self::new(env, &levels, 0..levels.len(), &locks, awaited, usize::MAX), awaited))
    }

    fn new(
        env: &Env<'s>,
        levels: &[Level],
        part: Range<usize>,
        locks: &[u64],
        awaited: Option<Handle>,
        max_depth: usize,
    ) -> Self {
        let (mut frames, mut depths) = (Vec::new(), Vec::new());
        for &(at, _) in &levels[part.clone()] {
            depths.push(frames.len());
            frames.extend((!at.method.flags.has(MethodFlags::HIDDEN)).then_some(at));
        }
        frames.truncate(max_depth);
        frames.iter().for_each(|at| _ = env.mirror(at.method.holder));
        let held = locks.iter().zip(entering_levels(env, levels, locks)).rev().filter_map(|(&entry, level)| {
            let object = env.nullable(entry as u32)?;
            let is_own = level.is_none_or(|level| part.contains(&level));
            is_own.then(|| HeldMonitor { object, depth: level.map(|level| depths[level - part.start]) })
        });
        let (released, monitors) = held.partition(|held| Some(held.object) == awaited);
        Self { frames, monitors, released }
    }
}

fn levels_of(thread: &Thread) -> Vec<Level> {
    let levels = |frame: Frame| {
        let interpreted = if let FrameKind::Interpreted(frame) = frame.kind { Some(frame) } else { None };
        frame.activations().map(move |at| (at, interpreted))
    };
    thread.frames().flat_map(levels).collect()
}

/// For each of `locks`, oldest first, the position in `levels` of the method that entered it.
fn entering_levels(env: &Env, levels: &[Level], locks: &[u64]) -> Vec<Option<usize>> {
    if locks.is_empty() {
        return Vec::new();
    }
    // Each monitor that the bytecode holds, oldest first, with whether it is that of a synchronized method.
    let expected = levels.iter().enumerate().rev().flat_map(|(level, &(at, _))| {
        let of_method = at.method.is_synchronized().then_some((level, true));
        of_method.into_iter().chain(std::iter::repeat_n((level, false), open_blocks(at)))
    });
    let expected: Vec<_> = expected.collect();
    let can_be = |(level, of_method): (usize, bool), object: Handle| match levels[level] {
        (_, Some(frame)) if of_method => frame.locked() == object.get().bits(),
        (_, Some(frame)) => frame.slots().iter().any(|&slot| slot as u32 == object.get().bits()),
        (at, None) if of_method && at.method.is_static() => env.mirror(at.method.holder) == object,
        (at, None) => !of_method || object.is_instance_of(at.method.holder),
    };
    let structured = locks.iter().filter(|&entry| entry & LOCK_UNSTRUCTURED == 0);
    let (mut elided, mut expected) = (expected.len().saturating_sub(structured.count()), expected.into_iter());
    let find = |&entry: &u64| {
        let object = env.nullable(entry as u32).filter(|_| entry & LOCK_UNSTRUCTURED == 0)?;
        let found = expected.find(|&candidate| {
            let is_passed_over = elided > 0 && !can_be(candidate, object);
            elided -= usize::from(is_passed_over);
            !is_passed_over
        });
        found.map(|(level, _)| level)
    };
    locks.iter().map(find).collect()
}

/// How many more `monitorenter`s than `monitorexit`s have run on the way to an instruction.
fn open_blocks(Activation { method, bci }: Activation) -> usize {
    if !method.code.contains(&classfile::opcode::MONITORENTER) {
        return 0;
    }
    let (mut seen, mut pending) = (vec![false; method.code.len()], vec![(Bci(0), 0usize)]);
    while let Some((at, open)) = pending.pop() {
        if at.0 == bci {
            return open;
        }
        let is_new = seen.get_mut(at.index()).is_some_and(|seen| !std::mem::replace(seen, true));
        let Some(Ok((instruction, next))) = is_new.then(|| bytecode::decode(&method.code, at)) else { continue };
        for handler in method.info.handlers.iter().filter(|handler| (handler.start..handler.end).contains(&at.0)) {
            pending.push((Bci(handler.target), open));
            if handler.catch_type == 0 {
                break;
            }
        }
        let open = match instruction {
            Instruction::MonitorEnter => open + 1,
            Instruction::MonitorExit => open.saturating_sub(1),
            _ => open,
        };
        pending.extend(instruction.targets().chain(instruction.falls_through().then_some(next)).map(|to| (to, open)));
    }
    0
}
