//! The locals that hold a value before each instruction, whether anything reads it or not. A debugger may.
//!
//! A local counts if every path has stored the same kind in it. As in the collector's maps of interpreted frames, each
//! instruction in the range of a handler is a path to that. So an entry at a loop never takes a stale reference.

use classfile::{Bci, Instruction, Kind, bytecode, descriptor};

use crate::vm::{Handler, MethodInfo};

/// A wide value is in the first of its two slots.
type Kinds = Box<[Option<Kind>]>;

/// By bytecode index.
pub(super) struct DefinedLocals(Vec<Option<Kinds>>);

impl DefinedLocals {
    /// A method with subroutines gets a wrong answer, and is not compiled.
    pub(super) fn new(info: &MethodInfo, handlers: &[Handler]) -> Self {
        let (mut first, mut slot) = (vec![None; info.max_locals.into()].into_boxed_slice(), 0);
        let receiver = (!info.is_static).then_some(Kind::Reference);
        for kind in receiver.into_iter().chain(descriptor::parameter_kinds(info.descriptor)) {
            store(&mut first, slot, kind.on_stack());
            slot += kind.slots();
        }
        let (mut defined, mut work) = (Self(vec![None; info.code.len()]), Vec::new());
        defined.merge(Bci(0), &first, &mut work);
        while let Some(bci) = work.pop() {
            let (Some(mut kinds), Ok((instruction, next))) =
                (defined.0[bci.index()].clone(), bytecode::decode(info.code, bci))
            else {
                continue;
            };
            for handler in handlers.iter().filter(|handler| (handler.start..handler.end).contains(&bci.0)) {
                defined.merge(Bci(handler.target), &kinds, &mut work);
            }
            if let Instruction::Store { kind, local } = instruction {
                store(&mut kinds, local.into(), kind);
            }
            for successor in instruction.targets().chain(instruction.falls_through().then_some(next)) {
                defined.merge(successor, &kinds, &mut work);
            }
        }
        defined
    }

    fn merge(&mut self, bci: Bci, incoming: &Kinds, work: &mut Vec<Bci>) {
        let Some(known) = self.0.get_mut(bci.index()) else { return };
        let merged = match known {
            Some(known) => known.iter().zip(incoming).map(|(known, new)| known.filter(|_| known == new)).collect(),
            None => incoming.clone(),
        };
        if known.replace(merged) != *known {
            work.push(bci);
        }
    }

    pub(super) fn at(&self, bci: Bci) -> impl Iterator<Item = (u16, Kind)> {
        (0..).zip(self.0[bci.index()].iter().flatten()).filter_map(|(local, &kind)| Some((local, kind?)))
    }
}

fn store(kinds: &mut Kinds, local: usize, kind: Kind) {
    if let Some(before) = local.checked_sub(1) {
        kinds[before].take_if(|kind| kind.slots() == 2);
    }
    kinds[local..local + kind.slots()].fill(None);
    kinds[local] = Some(kind);
}
