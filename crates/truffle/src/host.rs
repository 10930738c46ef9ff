//! Host inlining: what Truffle's conventions tell about an interpreter that is compiled as Java, with no profile.
//!
//! The code that partial evaluation would keep is the interpreter's fast path. That is inlined, and the rest is rare.

use classfile::bytecode::{self, InvokeKind};
use classfile::{Bci, Instruction};
use vm::meta::Constant;
use vm::{Link, Method};

use crate::annotations;

/// So many instructions may come before the call that starts a slow path.
const LOOKAHEAD: usize = 4;

fn has_annotation(method: Link<Method>, names: &[&[u8]]) -> bool {
    annotations::of(method.constants, method.info.annotations)
        .any(|annotation| annotation.truffle_name().is_some_and(|name| names.contains(&name)))
}

/// Whether the method is called where nothing can inline it, and runs a node or the loop of a bytecode interpreter.
pub fn is_interpreter(method: Link<Method>) -> bool {
    let is_node = || method.holder.ancestry().any(|class| class.name == "com/oracle/truffle/api/nodes/Node");
    let executes = method.name.starts_with(b"execute") && method.name != "executeAndSpecialize";
    let runs = || executes || has_annotation(method, &[b"HostCompilerDirectives$BytecodeInterpreterSwitch"]);
    is_node() && runs() && !is_slow_path(method)
}

pub fn is_slow_path(method: Link<Method>) -> bool {
    has_annotation(method, &[b"CompilerDirectives$TruffleBoundary", b"HostCompilerDirectives$InliningCutoff"])
}

/// The probability of a branch that has a transfer to the interpreter on one side.
pub fn branch_probability(method: Link<Method>, bci: u16) -> Option<f32> {
    let (branch, next) = bytecode::decode(&method.code, Bci(bci)).ok()?;
    let transfers = |start| {
        let steps = std::iter::successors(bytecode::decode(&method.code, start).ok(), |(instruction, next)| {
            let goes_on = instruction.falls_through() && instruction.targets().next().is_none();
            goes_on.then(|| bytecode::decode(&method.code, *next).ok())?
        });
        steps.take(LOOKAHEAD).any(|(instruction, _)| {
            let Instruction::Invoke(InvokeKind::Static, index) = instruction else { return false };
            let callee = method.constants.constant(index);
            matches!(callee, Constant::Method(it) if it.name.starts_with(b"transferToInterpreter"))
        })
    };
    match (transfers(branch.targets().next()?), transfers(next)) {
        (true, false) => Some(0.0),
        (false, true) => Some(1.0),
        _ => None,
    }
}
