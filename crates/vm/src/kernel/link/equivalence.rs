//! Compares the parts of two versions of a class, whose constants have different indices.

use classfile::{Instruction, bytecode};

use crate::meta::{Constant, Handler, List};
use crate::{Class, Link, Method};

/// Dynamic constants can name one another in a circle. Deeper ones count as different.
const MAX_DEPTH: u32 = 6;

#[derive(Clone, Copy)]
pub(super) struct Versions(pub(super) Link<Class>, pub(super) Link<Class>);

pub(super) fn all_match<T>(left: &[T], right: &[T], matches: impl Fn(&T, &T) -> bool) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| matches(left, right))
}

impl Versions {
    pub(super) fn same_constant(self, left: u16, right: u16) -> bool {
        self.same_within(left, right, MAX_DEPTH)
    }

    /// In any order.
    pub(super) fn same_constants(self, left: List<u16>, right: List<u16>) -> bool {
        left.len() == right.len() && left.iter().all(|&it| right.iter().any(|&other| self.same_constant(it, other)))
    }

    fn same_within(self, left: u16, right: u16, depth: u32) -> bool {
        use Constant::*;
        let same = |left: u16, right: u16| depth > 0 && self.same_within(left, right, depth - 1);
        match (self.0.constant(left), self.1.constant(right)) {
            (Unused, Unused) => true,
            (Integer(left), Integer(right)) => left == right,
            (Long(left), Long(right)) => left == right,
            (Float(left), Float(right)) => left.to_bits() == right.to_bits(),
            (Double(left), Double(right)) => left.to_bits() == right.to_bits(),
            (Utf8(left), Utf8(right))
            | (Class(left), Class(right))
            | (String(left), String(right))
            | (MethodType(left), MethodType(right)) => left == right,
            (Field(left), Field(right))
            | (Method(left), Method(right))
            | (InterfaceMethod(left), InterfaceMethod(right)) => {
                (left.name, left.descriptor) == (right.name, right.descriptor) && same(left.class, right.class)
            }
            (MethodHandle { kind, member }, MethodHandle { kind: other_kind, member: other }) => {
                kind == other_kind && same(member, other)
            }
            (Dynamic { bootstrap, name, descriptor }, Dynamic { bootstrap: other, name: n, descriptor: d })
            | (
                InvokeDynamic { bootstrap, name, descriptor },
                InvokeDynamic { bootstrap: other, name: n, descriptor: d },
            ) => {
                let (left, right) =
                    (&self.0.info.bootstraps[usize::from(bootstrap)], &self.1.info.bootstraps[usize::from(other)]);
                (name, descriptor) == (n, d)
                    && same(left.method_handle as u16, right.method_handle as u16)
                    && all_match(&left.arguments, &right.arguments, |&left, &right| same(left, right))
            }
            _ => false,
        }
    }
}

/// Whether nothing could tell a run of one from a run of the other, not even a stack trace.
pub(super) fn run_alike(left: Link<Method>, right: Link<Method>) -> bool {
    let versions = Versions(left.constants, right.constants);
    let same_handler = |left: &Handler, right: &Handler| {
        (left.start, left.end, left.target) == (right.start, right.end, right.target)
            && versions.same_constant(left.catch_type, right.catch_type)
    };
    let same_instruction = |(at, instruction): (classfile::Bci, Instruction)| {
        let (Ok((other, end)), start) = (bytecode::decode(&right.code, at), at.index()) else { return false };
        match instruction.constant().zip(other.constant()) {
            Some((index, other)) => {
                // What follows the index is a count, except in `invokedynamic`.
                let rest = if let Instruction::InvokeDynamic { .. } = instruction { end.index() } else { start + 3 };
                let rest = rest.min(end.index())..end.index();
                left.code[start] == right.code[start]
                    && versions.same_constant(index, other)
                    && left.code[rest.clone()] == right.code[rest]
            }
            None => left.code[start..end.index()] == right.code[start..end.index()],
        }
    };
    (left.code.len(), left.max_locals, left.max_stack) == (right.code.len(), right.max_locals, right.max_stack)
        && left.constants.info.source_file == right.constants.info.source_file
        && all_match(&left.info.lines, &right.info.lines, |it, other| {
            (it.start, it.number) == (other.start, other.number)
        })
        && all_match(&left.info.handlers, &right.info.handlers, same_handler)
        && (right.info.local_variables.is_empty()
            || all_match(&left.info.local_variables, &right.info.local_variables, |it, other| {
                (it.start, it.length, it.slot) == (other.start, other.length, other.slot)
                    && versions.same_constant(it.name, other.name)
            }))
        && bytecode::instructions(&left.code).all(|found| found.is_ok_and(same_instruction))
}
