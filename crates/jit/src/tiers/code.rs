//! Code that the JIT made, with what it takes to move a frame into it and out of it.

use compiler::record::Record;
use vm::frame::Frame;
use vm::interpreter::{self, InterpretedFrame};
use vm::meta::{Arena, CompiledMethod};
use vm::{Env, Link, Method};

use crate::{Exits, Objects};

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
    /// Bets that the future is like the profile.
    Optimized,
}

pub(super) struct Code {
    pub(super) unit: Unit,
    pub(super) tier: Tier,
    pub(super) compiled: Link<CompiledMethod>,
    /// The locals that the entry at a loop takes as its arguments. One past the last is the method's monitor.
    entry_locals: Vec<u16>,
    exits: Exits,
}

impl Code {
    /// The thread is in the heap.
    pub(super) fn new(
        (unit, tier): (Unit, Tier),
        compiled: Link<CompiledMethod>,
        arena: Arena,
        record: Record,
        objects: &Objects<'_>,
    ) -> Self {
        let entry_locals = record.entry_locals.clone();
        Self { unit, tier, compiled, entry_locals, exits: Exits::new(record, objects, arena) }
    }

    /// Passes the frame's locals as arguments, and returns where they are expected. No safepoint may come between.
    pub(super) fn enter(&self, env: &Env, frame: InterpretedFrame) -> u32 {
        for (position, &local) in self.entry_locals.iter().enumerate() {
            let bits = frame.slots().get(usize::from(local)).copied();
            env.thread().set_argument(position, bits.unwrap_or(frame.locked().into()));
        }
        self.compiled.start
    }

    pub(super) fn can_leave(&self, frame: Frame) -> bool {
        self.exits.at(frame).is_some()
    }

    /// Has the thread's newest frame, which runs this code, go on in the interpreter. No safepoint may come between.
    pub(super) fn leave(&self, env: &Env, frame: Frame) {
        let exit = self.exits.at(frame).expect("the site has the values of its frames");
        interpreter::take_over(
            env,
            frame,
            &exit.contents(&|_| unreachable!("only specialized code has virtual objects")),
        );
    }
}
