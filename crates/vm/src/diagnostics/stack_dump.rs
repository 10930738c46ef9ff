//! A thread's frames with the monitors that each one holds, for thread dumps.
//!
//! Entering a monitor records no frame. But the bytecode tells how many monitors a frame holds at its instruction, and
//! the lock stack lists them in the same order. Where compiled code has elided a lock the two counts differ. Code that
//! really enters a monitor may have to wait there, so it calls the runtime at that place. An elided lock has no call.

use std::ops::Range;

use abi::RuntimeCall;
use classfile::Bci;
use classfile::bytecode::{self, Instruction};
use target::Target;

use crate::frame::{Activation, Frame, FrameKind};
use crate::meta::{CompiledMethod, MethodFlags, StackMap};
use crate::monitor::LOCK_UNSTRUCTURED;
use crate::thread::Thread;
use crate::{Env, Handle, Link, continuation, world};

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

/// A running method.
#[derive(Clone, Copy)]
struct Level {
    at: Activation,
    /// Its frame, if the objects in that can be read.
    frame: Option<Frame>,
    /// The compiled code, and the method's scope in it.
    code: Option<(Link<CompiledMethod>, u16)>,
}

/// A monitor that the bytecode holds.
#[derive(Clone, Copy)]
struct Expected {
    /// A position in the levels.
    level: usize,
    /// Its `monitorenter`. A synchronized method has none.
    entry: Option<u16>,
}

impl<'s> StackDump<'s> {
    /// The platform thread's own part of the stack. The thread is the current one, or is stopped.
    pub fn of_carrier(env: &Env<'s>, thread: &Thread, max_depth: usize) -> Self {
        let levels = levels_of(thread.frames(), true);
        let part = levels.len() - thread.carrier_activations().count()..levels.len();
        Self::new(env, &levels, part, thread.locks(), thread.blocked_on(env), max_depth)
    }

    /// The part of the virtual thread that is mounted, or else all of it.
    pub fn of_mounted(env: &Env<'s>, thread: &Thread) -> Self {
        let part = 0..thread.activations().count();
        Self::new(env, &levels_of(thread.frames(), true), part, thread.locks(), thread.blocked_on(env), usize::MAX)
    }

    /// The stack of a continuation that is frozen, and the monitor that it waits for or in.
    pub fn of_frozen(env: &Env<'s>, continuation: Handle) -> Option<(Self, Option<Handle<'s>>)> {
        let (locks, awaited) = continuation::monitors(env, continuation)?;
        let levels = levels_of(continuation::frames(env, continuation), false);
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
        for &Level { at, .. } in &levels[part.clone()] {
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

fn levels_of(frames: impl Iterator<Item = Frame>, are_readable: bool) -> Vec<Level> {
    let levels = |frame: Frame| {
        let mut code = if let FrameKind::Compiled(code, map) = frame.kind { Some((code, map.scope)) } else { None };
        frame.activations().map(move |at| {
            let level = Level { at, frame: are_readable.then_some(frame), code };
            code = code.map(|(code, scope)| (code, code.scopes[usize::from(scope)].caller));
            level
        })
    };
    frames.flat_map(levels).collect()
}

impl Level {
    /// Whether compiled code never enters the monitor. Then it is elided, or the interpreter has entered it before it
    /// left its loop to this code.
    fn lacks(self, entry: Option<u16>) -> bool {
        self.code.is_some_and(|(code, scope)| {
            let is_there =
                |map: &StackMap| (map.scope, map.bci) == (scope, entry.unwrap_or(0)) && enters_monitor(code, map);
            (scope, entry) != (0, None) && !code.stack_maps.iter().any(is_there)
        })
    }

    fn can_hold(self, env: &Env, entry: Option<u16>, object: Handle) -> bool {
        let method = self.at.method;
        match (self.frame.map(|frame| frame.kind), entry) {
            (Some(FrameKind::Interpreted(frame)), None) => frame.locked() == object.get().bits(),
            (_, None) if method.is_static() => env.mirror(method.holder) == object,
            (_, None) => object.is_instance_of(method.holder),
            (_, Some(_)) => true,
        }
    }

    fn may_refer_to(self, object: Handle) -> bool {
        self.frame.is_none_or(|frame| {
            let mut is_found = false;
            frame.visit_roots(&mut |slot| is_found |= *slot == object.get().bits());
            is_found
        })
    }
}

/// The slot of a direct call ends at its return address.
#[expect(unsafe_code, reason = "reads machine code")]
fn enters_monitor(code: Link<CompiledMethod>, map: &StackMap) -> bool {
    let slot = code.start + map.return_offset.saturating_sub(4);
    // SAFETY: the bytes lie in code that a frame runs, which is readable.
    let bytes = unsafe { heap::range::address(slot).cast::<[u8; 4]>().read() };
    Target::HOST.destination(bytes, slot) == world().stubs.runtime_call(RuntimeCall::MonitorEnter)
}

/// For each of `locks`, oldest first, the position in `levels` of the method that entered it.
fn entering_levels(env: &Env, levels: &[Level], locks: &[u64]) -> Vec<Option<usize>> {
    if locks.is_empty() {
        return Vec::new();
    }
    let expected = levels.iter().enumerate().rev().flat_map(|(level, &Level { at, .. })| {
        let entries =
            at.method.is_synchronized().then_some(None).into_iter().chain(open_blocks(at).into_iter().map(Some));
        entries.map(move |entry| Expected { level, entry })
    });
    let mut expected: Vec<_> = expected.collect();
    let structured = locks.iter().filter(|&entry| entry & LOCK_UNSTRUCTURED == 0).count();
    // The newest method may still wait for its own monitor.
    if expected.len() > structured && levels[0].at.bci == 0 && !levels[0].at.method.is_native() {
        expected.pop_if(|newest| newest.level == 0);
    }
    let mut elided = expected.len().saturating_sub(structured);
    let lacking: Vec<_> = expected.iter().map(|it| elided > 0 && levels[it.level].lacks(it.entry)).collect();
    let has_inherited = lacking.iter().filter(|&&lacks| lacks).count() > elided;
    let mut expected = expected.into_iter().zip(lacking);
    let find = |&entry: &u64| {
        let object = env.nullable(entry as u32).filter(|_| entry & LOCK_UNSTRUCTURED == 0)?;
        let found = expected.find(|&(Expected { level, entry }, lacks)| {
            let level = levels[level];
            let is_inherited = || has_inherited && matches!(level.code, Some((_, 0))) && level.may_refer_to(object);
            let is_passed_over = elided > 0 && (lacks && !is_inherited() || !level.can_hold(env, entry, object));
            elided -= usize::from(is_passed_over);
            !is_passed_over
        });
        found.map(|(it, _)| it.level)
    };
    locks.iter().map(find).collect()
}

/// The `monitorenter`s that have run on the way to an instruction and have had no `monitorexit`, oldest first.
fn open_blocks(Activation { method, bci }: Activation) -> Vec<u16> {
    if !method.code.contains(&classfile::opcode::MONITORENTER) {
        return Vec::new();
    }
    let (mut seen, mut pending) = (vec![false; method.code.len()], vec![(Bci(0), Vec::new())]);
    while let Some((at, mut open)) = pending.pop() {
        if at.0 == bci {
            return open;
        }
        let is_new = seen.get_mut(at.index()).is_some_and(|seen| !std::mem::replace(seen, true));
        let Some(Ok((instruction, next))) = is_new.then(|| bytecode::decode(&method.code, at)) else { continue };
        for handler in method.info.handlers.iter().filter(|handler| (handler.start..handler.end).contains(&at.0)) {
            pending.push((Bci(handler.target), open.clone()));
            if handler.catch_type == 0 {
                break;
            }
        }
        match instruction {
            Instruction::MonitorEnter => open.push(at.0),
            Instruction::MonitorExit => _ = open.pop(),
            _ => {}
        }
        let targets = instruction.targets().chain(instruction.falls_through().then_some(next));
        pending.extend(targets.map(|to| (to, open.clone())));
    }
    Vec::new()
}
