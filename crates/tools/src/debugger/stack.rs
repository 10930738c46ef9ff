//! A thread's frames as the debugger sees them, and their locals.

use std::sync::Arc;

use abi::ThreadLocal::CurrentThread;
use jit::Deoptimizable;
use vm::bindings::{continuation, virtual_thread};
use vm::frame::{Activation, Frame, FrameKind};
use vm::meta::MethodFlags;
use vm::thread::{Thread, stop_the_world};
use vm::{Env, Handle, Kind, Link, Method, Value};

use super::ids::Typed;
use super::threads::is_virtual;
use super::wire::{Error, Outcome, require};

/// A method that is running.
#[derive(Clone, Copy)]
pub(super) struct Level {
    pub(super) at: Activation,
    pub(super) frame: Frame,
    /// How many of its callees are inlined in that frame.
    inlined: usize,
    /// How many newer methods and calls from Rust there are, seen or not.
    pub(super) position: usize,
}

/// Newest first. It is good while the thread stays where it is and, if that is not mounted, until the next safepoint.
#[derive(Default)]
pub(super) struct Stack {
    pub(super) levels: Vec<Level>,
    is_frozen: bool,
}

/// The methods that the VM makes up are not, nor those that move a virtual thread on and off its carrier.
pub(super) fn is_visible(method: Link<Method>) -> bool {
    let class = method.holder;
    let is_transition = (continuation::CLASS.is(class) || virtual_thread::CLASS.is(class))
        && (method.is_native() || method.flags.has(MethodFlags::HIDDEN) && method.name.starts_with(b"yield"));
    !is_transition && !method.is_abstract() && class.methods.get(usize::from(method.slot)) == Some(&method.original())
}

fn levels(frames: impl Iterator<Item = Frame>) -> impl Iterator<Item = Level> {
    let each = frames.flat_map(|frame| {
        let entry = matches!(frame.kind, FrameKind::Entry).then_some(None);
        frame.activations().enumerate().map(move |(inlined, at)| Some((at, frame, inlined))).chain(entry)
    });
    let all = each
        .enumerate()
        .filter_map(|(position, level)| level.map(|(at, frame, inlined)| Level { at, frame, inlined, position }));
    all.filter(|level| is_visible(level.at.method))
}

/// The levels of the current thread, newest first.
pub(super) fn own_levels(env: &Env) -> impl Iterator<Item = Level> + use<> {
    levels(env.thread().own_frames())
}

/// The VM thread that runs the code of `thread` now. The world is stopped.
pub(super) fn runner(env: &Env, all: &[Arc<Thread>], thread: Handle) -> Option<Arc<Thread>> {
    let carries = |it: &&Arc<Thread>| it.reference(CurrentThread) == thread.get().bits() && it.runs_virtual_thread();
    if is_virtual(thread) { all.iter().find(carries).cloned() } else { vm::thread::find(env, thread) }
}

impl Stack {
    /// Runs `body` while the world is stopped. The classes of the frames stay loaded as long as the present handles.
    pub(super) fn of<'s, T>(env: &mut Env<'s>, thread: Handle, body: impl FnOnce(&Env<'s>, &Self) -> T) -> T {
        stop_the_world(env, |env, all| {
            let stack = match runner(env, all, thread).inspect(|it| it.forget_roots()) {
                Some(carrier) if is_virtual(thread) => Self::new(carrier.own_frames(), false),
                Some(own) => Self::new(own.carrier_frames(), false),
                None => {
                    let frozen = is_virtual(thread).then(|| virtual_thread::CONT.get(env, thread)).flatten();
                    Self::new(frozen.into_iter().flat_map(|it| vm::continuation::readable_frames(env, it)), true)
                }
            };
            stack.levels.iter().for_each(|level| _ = env.mirror(level.at.method.holder));
            body(env, &stack)
        })
    }

    fn new(frames: impl Iterator<Item = Frame>, is_frozen: bool) -> Self {
        Self { levels: levels(frames).collect(), is_frozen }
    }

    /// A frame's identifier has its method and its height, which newer frames do not change.
    pub(super) fn id_at(&self, depth: usize) -> u64 {
        u64::from(self.levels[depth].at.method.offset()) << 32 | (self.levels.len() - depth) as u64
    }

    pub(super) fn depth_of(&self, id: u64) -> Outcome<usize> {
        let depth = self.levels.len().checked_sub(id as u32 as usize);
        depth.filter(|&depth| depth < self.levels.len() && self.id_at(depth) == id).ok_or(Error::InvalidFrame)
    }

    /// The frames of a virtual thread that is not mounted cannot be changed, as on `java`.
    pub(super) fn set_local(&self, env: &Env, depth: usize, slot: usize, Typed(kind, value): Typed) -> Outcome {
        require(!self.is_frozen, Error::OpaqueFrame)?;
        let level = self.levels[depth];
        level.local(env, slot, kind)?;
        match level.frame.kind {
            FrameKind::Interpreted(frame) => frame.set_local(slot, value),
            _ => level.code()?.set_local(level.frame, level.inlined, slot, value),
        }
        Ok(())
    }
}

impl Level {
    fn code(self) -> Outcome<Arc<Deoptimizable>> {
        Deoptimizable::of(self.frame).ok_or(Error::OpaqueFrame)
    }

    /// A reference is never taken for a primitive, nor the reverse.
    pub(super) fn local<'s>(self, env: &Env<'s>, slot: usize, kind: Kind) -> Outcome<Value<'s>> {
        require(self.at.method.has_bytecode(), Error::OpaqueFrame)?;
        require(kind != Kind::Void, Error::InvalidTag)?;
        require(slot + kind.slots() <= self.at.method.max_locals.into(), Error::InvalidSlot)?;
        let value = match self.frame.kind {
            FrameKind::Interpreted(frame) => frame.local(env, slot),
            _ => self.code()?.local(env, self.frame, self.inlined, slot).ok_or(Error::OpaqueFrame)?,
        };
        require(matches!(value, Value::Object(_)) == (kind == Kind::Reference), Error::TypeMismatch)?;
        Ok(Value::from_bits(env, kind, value.bits()))
    }

    /// `None` in a static or a native method.
    pub(super) fn receiver<'s>(self, env: &Env<'s>) -> Outcome<Option<Handle<'s>>> {
        let method = self.at.method;
        if method.is_static() || !method.has_bytecode() {
            return Ok(None);
        }
        self.local(env, 0, Kind::Reference).map(Value::object)
    }
}
