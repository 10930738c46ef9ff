//! `ThreadReference`, `ThreadGroupReference` and `StackFrame`.

use vm::bindings::{self, reference, thread_constants, thread_group, thread_holder, virtual_thread};
use vm::meta::MethodFlags;
use vm::stack_dump::StackDump;
use vm::{Env, Handle, Kind};

use super::class_file;
use crate::debugger::ids::{Typed, kind_of_tag};
use crate::debugger::stack::{self, Stack};
use crate::debugger::threads::{self, Status, ThreadId, is_virtual};
use crate::debugger::wire::{Error, Input, Outcome, Output, require};
use crate::debugger::{diversion, state};

fn suspensions(env: &Env, thread: Handle) -> u32 {
    if threads::is_alive(env, thread) { state().threads.suspensions(ThreadId::of(env, thread)) } else { 0 }
}

/// Runs `body` on the stack of a thread that is suspended.
fn with_stack<'s, T>(
    env: &mut Env<'s>,
    thread: Handle,
    body: impl FnOnce(&Env<'s>, &Stack) -> Outcome<T>,
) -> Outcome<T> {
    require(threads::is_alive(env, thread), Error::InvalidThread)?;
    require(suspensions(env, thread) > 0, Error::ThreadNotSuspended)?;
    Stack::of(env, thread, body)
}

pub(super) fn thread(env: &mut Env, number: u8, input: &mut Input, out: &mut Output) -> Outcome {
    let thread = input.thread(env)?;
    let id = ThreadId::of(env, thread);
    match number {
        // Name
        1 => _ = out.string(&env.thread_name(thread)),
        // Suspend
        2 => {
            state().change_suspension(env, Some(id), 1);
            threads::settle(env);
        }
        // Resume
        3 => state().change_suspension(env, Some(id), -1),
        // Status
        4 => _ = out.int(threads::status(env, thread) as i32).int(suspensions(env, thread) > 0),
        // ThreadGroup
        5 => _ = out.object(env, group_of(env, thread).filter(|_| threads::status(env, thread) != Status::Zombie)),
        // Frames
        6 => {
            let (first, length) = (input.int()?, input.int()?);
            with_stack(env, thread, |env, stack| {
                let count = stack.levels.len();
                let first = usize::try_from(first).ok().filter(|&first| first <= count).ok_or(Error::InvalidIndex)?;
                let end = if length == -1 { Some(count) } else { usize::try_from(length).ok().map(|it| first + it) };
                let depths = first..end.filter(|&end| end <= count).ok_or(Error::InvalidLength)?;
                out.list(depths, |out, depth| out.long(stack.id_at(depth)).location(env, stack.levels[depth].at));
                Ok(())
            })?;
        }
        // FrameCount
        7 => _ = out.count(with_stack(env, thread, |_, stack| Ok(stack.levels.len()))?),
        // OwnedMonitors
        8 => _ = out.list(monitors(env, thread)?.owned, |out, (object, _)| out.tagged(env, object)),
        // CurrentContendedMonitor
        9 => {
            let contended = monitors(env, thread)?.contended;
            out.tagged(env, contended);
        }
        // Stop
        10 => diversion::stop(env, thread, input.object(env)?)?,
        // Interrupt
        11 if is_virtual(thread) => {
            let outcome = virtual_thread::INTERRUPT.call(env, thread, &[]);
            outcome.map_err(|throw| env.catch(throw)).map_err(|_| Error::Internal)?;
        }
        11 => {
            bindings::thread::INTERRUPTED.set(thread, true);
            vm::thread::interrupt(env, thread);
        }
        // SuspendCount
        12 => _ = out.int(suspensions(env, thread).cast_signed()),
        // OwnedMonitorsStackDepthInfo
        13 => _ = out.list(monitors(env, thread)?.owned, |out, (object, depth)| out.tagged(env, object).int(depth)),
        // ForceEarlyReturn
        14 => diversion::force_return(env, thread, input.value(env)?)?,
        // IsVirtual
        15 => _ = out.boolean(is_virtual(thread)),
        _ => return Err(Error::NotImplemented),
    }
    Ok(())
}

#[derive(Default)]
struct Monitors<'s> {
    /// Each once, with the depth of the newest frame that has entered it, or -1.
    owned: Vec<(Handle<'s>, i32)>,
    /// The one that the thread waits to enter.
    contended: Option<Handle<'s>>,
}

fn monitors<'s>(env: &mut Env<'s>, thread: Handle) -> Outcome<Monitors<'s>> {
    with_stack(env, thread, |env, stack| {
        let (dump, awaited) = match stack::runner(env, &vm::thread::all_threads(), thread) {
            Some(carrier) if is_virtual(thread) => (StackDump::of_mounted(env, &carrier), carrier.blocked_on(env)),
            Some(own) if own.runs_virtual_thread() => (StackDump::of_carrier(env, &own, 0), None),
            Some(own) => (StackDump::of_carrier(env, &own, 0), own.blocked_on(env)),
            None if is_virtual(thread) => {
                virtual_thread::CONT.get(env, thread).and_then(|it| StackDump::of_frozen(env, it)).unwrap_or_default()
            }
            None => Default::default(),
        };
        // A dump leaves out the frames that stack traces do.
        let is_dumped = |&depth: &usize| !stack.levels[depth].at.method.flags.has(MethodFlags::HIDDEN);
        let depths: Vec<usize> = (0..stack.levels.len()).filter(is_dumped).collect();
        let contended = awaited.filter(|_| threads::status(env, thread) == Status::Monitor);
        let mut monitors = Monitors { contended, ..Monitors::default() };
        for held in dump.monitors {
            if monitors.owned.iter().all(|&(other, _)| other != held.object) {
                let depth = held.depth.and_then(|depth| depths.get(depth)).map_or(-1, |&depth| depth as i32);
                monitors.owned.push((held.object, depth));
            }
        }
        Ok(monitors)
    })
}

fn group_of<'s>(env: &Env<'s>, thread: Handle) -> Option<Handle<'s>> {
    match bindings::thread::HOLDER.get(env, thread) {
        Some(holder) => thread_holder::GROUP.get(env, holder),
        None => thread_constants::CLASS.loaded().and_then(|_| thread_constants::VIRTUAL_GROUP.get(env)),
    }
}

pub(super) fn thread_group(env: &mut Env, number: u8, input: &mut Input, out: &mut Output) -> Outcome {
    let group =
        input.object_where(env, |class| thread_group::CLASS.is_supertype_of(class), Error::InvalidThreadGroup)?;
    match number {
        // Name
        1 => out.string(&thread_group::NAME.get(env, group).map(|name| env.string(name)).unwrap_or_default()),
        // Parent
        2 => out.object(env, thread_group::PARENT.get(env, group)),
        // Children
        3 => {
            let env = &*env;
            let members = threads::platform_threads(env).into_iter().filter(|&it| group_of(env, it) == Some(group));
            let elements = |array: Option<Handle>| {
                Vec::from_iter(
                    array.iter().flat_map(|&it| (0..it.length()).filter_map(move |index| env.element(it, index))),
                )
            };
            let mut groups = elements(thread_group::GROUPS.get(env, group));
            let weak = elements(thread_group::WEAK_GROUPS.get(env, group));
            groups.extend(weak.into_iter().filter_map(|weak| reference::REFERENT.get(env, weak)));
            out.list(members, |out, member| out.object(env, member)).list(groups, |out, child| out.object(env, child))
        }
        _ => return Err(Error::NotImplemented),
    };
    Ok(())
}

pub(super) fn stack_frame(env: &mut Env, number: u8, input: &mut Input, out: &mut Output) -> Outcome {
    let (thread, frame) = (input.thread(env)?, input.long()?);
    // PopFrames
    if number == 4 {
        return diversion::pop(env, thread, frame);
    }
    let slot = |input: &mut Input| usize::try_from(input.int()?).map_err(|_| Error::InvalidSlot);
    with_stack(env, thread, |env, stack| {
        let depth = stack.depth_of(frame)?;
        let level = stack.levels[depth];
        match number {
            // GetValues
            1 => {
                let values = input.list(|input| {
                    let (slot, kind) = (slot(input)?, kind_of_tag(input.byte()?)?);
                    Ok(Typed(kind, level.local(env, slot, kind)?))
                })?;
                out.list(values, |out, value| out.value(env, value));
            }
            // SetValues
            2 => {
                for (slot, value) in input.list(|input| Ok((slot(input)?, input.value(env)?)))? {
                    let declared = class_file::local_type(level.at.method, level.at.bci, slot);
                    declared.filter(|_| value.0 == Kind::Reference).map(|it| value.as_a(&it)).transpose()?;
                    stack.set_local(env, depth, slot, value)?;
                }
            }
            // ThisObject
            3 => _ = out.tagged(env, level.receiver(env)?),
            _ => return Err(Error::NotImplemented),
        }
        Ok(())
    })
}
