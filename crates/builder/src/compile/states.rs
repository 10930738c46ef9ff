//! Chooses where an image's code keeps the frame states that let its frames be deoptimized.
//!
//! A frame needs one to move to the JIT's code, and to leave code that has inlined a method which an agent redefines.
//! A state at every call would make a large build slower and its executable larger. So all loops have them, and no
//! frame repeats old bytecode. The methods nearest to `main`, whose frames last longest, have them at every call.

use compiler::States;
use rustc_hash::FxHashSet;
use vm::meta::LoaderKind;
use vm::{Link, Method};

/// How many of the program's methods have a state at every call.
const NEAREST: usize = 2000;

pub(super) enum StatePolicy {
    Open {
        nearest: FxHashSet<Link<Method>>,
    },
    /// A closed world takes no agent.
    Closed,
}

fn is_of_program(method: Link<Method>) -> bool {
    !matches!(method.holder.loader.kind, LoaderKind::Boot | LoaderKind::Platform)
}

impl StatePolicy {
    /// `reachable` is in the order in which the analysis has met them.
    pub(super) fn open(reachable: &[Link<Method>]) -> Self {
        Self::Open { nearest: reachable.iter().copied().filter(|&it| is_of_program(it)).take(NEAREST).collect() }
    }

    pub(super) fn takes_agents(&self) -> bool {
        matches!(self, Self::Open { .. })
    }

    pub(super) fn of(&self, method: Link<Method>) -> States {
        match self {
            Self::Open { nearest } if nearest.contains(&method) => States::Everywhere,
            Self::Open { .. } => States::InLoops,
            Self::Closed if is_of_program(method) => States::AtLoopHeads,
            Self::Closed => States::Nowhere,
        }
    }
}
