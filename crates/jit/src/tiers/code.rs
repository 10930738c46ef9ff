//! Code that the JIT made, with what it takes to move a frame into it.

use vm::interpreter::InterpretedFrame;
use vm::meta::CompiledMethod;
use vm::{Env, Link, Method};

/// What is compiled as one: a method from its start or, for on-stack replacement, from the head of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Unit {
    pub(super) method: Link<Method>,
    pub(super) entry: Option<u16>,
}

impl Unit {
    pub(super) fn whole(method: Link<Method>) -> Self {
        Self { method, entry: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tier {
    /// Counts what it does.
    Profiling,
    /// Speculates that the future is like the profile.
    Optimized,
}

pub(super) struct Code {
    pub(super) compiled: Link<CompiledMethod>,
    /// The locals that the entry at a loop takes as its arguments. One past the last is the method's monitor.
    pub(super) entry_locals: Vec<u16>,
}

impl Code {
    /// Passes the frame's locals as arguments, and returns where they are expected. No safepoint may come between.
    pub(super) fn enter(&self, env: &Env, frame: InterpretedFrame) -> u32 {
        for (position, &local) in self.entry_locals.iter().enumerate() {
            let bits = frame.slots().get(usize::from(local)).copied();
            env.thread().set_argument(position, bits.unwrap_or(frame.locked().into()));
        }
        self.compiled.start
    }
}
