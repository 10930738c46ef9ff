//! Answers the compiler's questions about a run that has not happened yet.
//!
//! A dispatched call with one or two targets among the instantiated classes is inlined behind a guard, with a real call
//! as the fall-back. So image code assumes nothing that loading a class can break.

use classfile::bytecode::decode;
use classfile::{Bci, Instruction};
use jit::{Call, LikelyTarget, Oracle, Profiled};
use smallvec::SmallVec;
use target::Target;
use vm::{Field, Link, Method};

use crate::reach::Types;

/// What training saw, and elsewhere what the analysis expects.
pub(crate) struct Expectations<'a> {
    pub(crate) types: &'a Types,
    /// None in a build without training.
    pub(crate) profiles: Option<Profiled>,
    pub(crate) target: Target,
    /// Whether the method belongs to a Truffle interpreter, and has no profile.
    pub(crate) is_interpreter: bool,
}

impl Oracle for Expectations<'_> {
    fn likely_targets(&self, call: Call) -> SmallVec<[LikelyTarget; 2]> {
        if let Some(seen) = self.profiles.as_ref().map(|it| it.likely_targets(call)).filter(|seen| !seen.is_empty()) {
            return seen;
        }
        // A call that a method handle became has no instruction of its own.
        let named = match decode(&call.caller.code, Bci(call.bci)) {
            Ok((Instruction::Invoke(_, index), _)) => call.caller.holder.named_by(index),
            _ => None,
        };
        let named = named.filter(|class| class.is_subtype_of(call.callee.holder));
        let bounds: SmallVec<[_; 3]> = [Some(call.callee.holder), named, call.bound].into_iter().flatten().collect();
        self.types.likely_targets(call.callee, &bounds)
    }

    fn branch_probability(&self, method: Link<Method>, bci: u16) -> Option<f32> {
        let seen = self.profiles.as_ref().and_then(|it| it.branch_probability(method, bci));
        seen.or_else(|| self.is_interpreter.then(|| truffle::host::branch_probability(method, bci))?)
    }

    fn is_slow_path(&self, method: Link<Method>) -> bool {
        self.is_interpreter && truffle::host::is_slow_path(method)
    }

    fn switch_probabilities(&self, method: Link<Method>, bci: u16) -> Option<Vec<f32>> {
        self.profiles.as_ref()?.switch_probabilities(method, bci)
    }

    fn is_constant(&self, field: Link<Field>) -> bool {
        !jdk::resume::is_process_state(field) && !vm::link::prepared::is_set_by_adoption(field)
    }

    fn is_for_image(&self) -> bool {
        true
    }

    fn target(&self) -> Target {
        self.target
    }
}
