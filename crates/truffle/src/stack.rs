//! Finds the guest's frames on the stack, so that a call of a guest function has to record nothing.
//!
//! Each is an activation of `GobletCallTarget.execute`, whose locals are the call target, the node that called it and
//! the frame. Its code has a snapshot at each call, and only specialized code inlines it.

use std::sync::Arc;

use compiler::ir::Value;
use jit::{Deoptimizable, StoppedFrame};
use vm::frame::{Frame, FrameKind};
use vm::meta::{CompiledMethod, MethodFlags};
use vm::{Env, Handle, Link, Result};

use crate::code::Specialized;

const TARGET: usize = 0;
const CALL_NODE: usize = 1;
const FRAME: usize = 2;

/// The flags in the low bits of a guest frame's id, as in `GobletFrameInstance`.
const COMPILED: i64 = 1;
const INLINED: i64 = 2;
const VIRTUAL: i64 = 4;

struct GuestFrame {
    frame: Frame,
    /// With how many guest frames are inlined in this one, and the locals.
    compiled: Option<(Arc<Deoptimizable>, usize, [Option<Value>; 3])>,
    is_inlined: bool,
}

/// The code of a frame, if it is specialized or is that of `execute`. Most of a deep stack is neither.
fn runtime_code(frame: Frame) -> Option<Link<CompiledMethod>> {
    let FrameKind::Compiled(code, _) = frame.kind else { return None };
    let method = code.method();
    let is_root = || method.name.starts_with(b"run") && method.holder.name.starts_with(crate::RUNTIME_PREFIX);
    (method.flags.has(MethodFlags::INSPECTED) || is_root()).then_some(code)
}

fn guest_frames_in(frame: Frame) -> Vec<GuestFrame> {
    if let FrameKind::Interpreted(interpreted) = frame.kind {
        let is_guest = interpreted.method().flags.has(MethodFlags::INSPECTED);
        return Vec::from_iter(is_guest.then_some(GuestFrame { frame, compiled: None, is_inlined: false }));
    }
    let Some(installed) = runtime_code(frame).and_then(Deoptimizable::find_or_adopt) else { return Vec::new() };
    let frames = installed.at(frame).into_iter().flat_map(StoppedFrame::frames);
    let guests: Vec<_> = frames.filter(|it| it.0.method.flags.has(MethodFlags::INSPECTED)).collect();
    let guest = |(index, (_, values)): (usize, &(_, &compiler::ir::FrameValues))| {
        let locals = std::array::from_fn(|local| values.locals[local]);
        GuestFrame { frame, compiled: Some((installed.clone(), index, locals)), is_inlined: index + 1 < guests.len() }
    };
    guests.iter().enumerate().map(guest).collect()
}

impl GuestFrame {
    /// Stays the same while the frame is on the stack.
    fn position(&self) -> i64 {
        (self.frame.sp as i64) << 16 | (self.compiled.as_ref().map_or(0, |it| it.1) as i64) << 3
    }

    fn compiled_local(&self, local: usize) -> Option<(&Deoptimizable, StoppedFrame<'_>, Value)> {
        let (code, _, locals) = self.compiled.as_ref()?;
        Some((code, code.at(self.frame)?, locals[local]?))
    }

    fn local<'s>(&self, env: &mut Env<'s>, local: usize) -> Result<Option<Handle<'s>>> {
        match (self.frame.kind, self.compiled_local(local)) {
            (FrameKind::Interpreted(frame), _) => Ok(env.nullable(frame.slots()[local] as u32)),
            (_, Some((code, stopped, value))) => code.materializer(env, stopped).object(env, value),
            (_, None) => Ok(None),
        }
    }

    fn id(&self) -> i64 {
        let is_virtual = self.compiled_local(FRAME).map(|(_, stopped, value)| stopped.is_virtual(value));
        let is_compiled = self.compiled.as_ref().is_some_and(|it| it.0.owner::<Specialized>().is_some());
        let flags = [(is_compiled, COMPILED), (self.is_inlined, INLINED), (is_virtual == Some(true), VIRTUAL)];
        flags.iter().filter(|flag| flag.0).fold(self.position(), |id, flag| id | flag.1)
    }
}

/// Lists guest frames from the one with number `first`, as far as `ids` has room. `nodes` gets the call target and the
/// calling node of each. Returns how many there were.
pub(crate) fn list_frames(env: &mut Env, first: i32, nodes: Handle, ids: Handle) -> Result<i32> {
    let mut count = 0;
    for guest in env.thread().own_frames().flat_map(guest_frames_in).skip(first as usize).take(ids.length()) {
        env.scope(|env| {
            for (offset, local) in [TARGET, CALL_NODE].into_iter().enumerate() {
                let node = guest.local(env, local)?;
                env.set_element(nodes, 2 * count + offset, node);
            }
            env.elements_mut::<i64>(ids)[count] = guest.id();
            Ok(())
        })?;
        count += 1;
    }
    Ok(count as i32)
}

/// The `VirtualFrame` of a listed guest frame, or null if that has ended. Unless it is `writable`, it may be a copy.
pub(crate) fn frame_at<'s>(env: &mut Env<'s>, id: i64, target: Handle, writable: bool) -> Result<Option<Handle<'s>>> {
    let position = id & !(COMPILED | INLINED | VIRTUAL);
    for frame in env.thread().own_frames() {
        let guests = if frame.sp as i64 == position >> 16 { guest_frames_in(frame) } else { Vec::new() };
        let found = guests.into_iter().find(|guest| guest.position() == position);
        let is_wanted = found.is_some() && writable && id & VIRTUAL != 0;
        if let Some(code) = runtime_code(frame).and_then(Deoptimizable::find)
            && let Some(owner) = code.owner::<Specialized>().filter(|owner| is_wanted || owner.borrows)
            && let Some(stopped) = code.at(frame)
        {
            if writable {
                env.call_method(owner.object(env), "frameWasMaterialized", "()V", &[])?;
                code.materialize(env, stopped)?;
            } else {
                code.materializer(env, stopped).allocate_all(env)?;
            }
        }
        if frame.sp as i64 == position >> 16 {
            let Some(guest) = found else { break };
            let is_same = guest.local(env, TARGET)?.is_some_and(|it| it.get() == target.get());
            return if is_same { guest.local(env, FRAME) } else { Ok(None) };
        }
    }
    Ok(None)
}
