//! Verification by type inference (JVMS 4.10.2): frames are merged where paths join, until none changes.
//!
//! Frames that hold different return addresses are kept apart, so a subroutine is verified once for each caller and
//! needs no rules of its own (Coglio, "Simple verification technique for complex Java bytecode subroutines", 2004).
//! [`crate::ReferenceMaps`] splits its states in the same way.

use std::collections::BTreeSet;

use super::frame::Frame;
use super::types::Type;
use super::{Error, Hierarchy, Outcome, Verifier, require};
use crate::bytecode::{self, DecodeError, InvokeKind};
use crate::reference_map::MAX_VARIANTS;
use crate::{Bci, Instruction};

struct Blocks<'a> {
    /// For each index where a block starts, a frame for each placement of return addresses.
    frames: Vec<Option<Vec<Frame<'a>>>>,
    /// The frames that changed since their block was last run, by start and number.
    changed: BTreeSet<(Bci, usize)>,
}

impl<'a, H: Hierarchy> Verifier<'a, H> {
    pub(super) fn infer(&mut self) -> Outcome<(), H> {
        let catch_types = self.catch_types()?;
        let mut blocks = self.find_blocks()?;
        self.flow_to(&mut blocks, Bci(0), None)?;
        while let Some((start, number)) = blocks.changed.pop_first() {
            self.bci = start;
            self.frame = blocks.frames[start.index()].get_or_insert_default()[number].clone();
            self.run_block(&mut blocks, &catch_types)?;
        }
        Ok(())
    }

    /// Also checks the operands of every instruction, since those that are never reached are not looked at again.
    fn find_blocks(&mut self) -> Outcome<Blocks<'a>, H> {
        let mut frames = vec![None; self.method.bytes.len()];
        for decoded in bytecode::instructions(self.method.bytes) {
            let instruction;
            (self.bci, instruction) = decoded?;
            self.check_operands(&instruction)?;
            for target in instruction.targets() {
                require!(self.starts_instruction(target.index()), "{}", DecodeError::BadTarget);
                frames[target.index()] = Some(Vec::new());
            }
        }
        for entry in self.method.handlers.iter() {
            frames.get_mut(entry.handler.index()).into_iter().for_each(|block| *block = Some(Vec::new()));
        }
        Ok(Blocks { frames, changed: BTreeSet::new() })
    }

    fn run_block(&mut self, blocks: &mut Blocks<'a>, catch_types: &[Type<'a>]) -> Outcome<(), H> {
        loop {
            let (instruction, next) = bytecode::decode(self.method.bytes, self.bci)?;
            self.flow_to_handlers(blocks, catch_types)?;
            self.execute(&instruction, next)?;
            // As in type checking, a handler must not use an object whose constructor threw.
            if matches!(instruction, Instruction::Invoke(InvokeKind::Special, _)) {
                self.flow_to_handlers(blocks, catch_types)?;
            }
            instruction.targets().try_for_each(|target| self.flow_to(blocks, target, None))?;
            if let Instruction::Ret { local } = instruction {
                let address @ Type::ReturnAddress(target) = self.frame.local(local.into()) else {
                    return Err(Error::Verify(format!("Register {local} does not contain return address")));
                };
                self.frame.replace_all(address, Type::Top);
                return self.flow_to(blocks, target, None);
            }
            if !instruction.falls_through() {
                return Ok(());
            }
            if !matches!(blocks.frames.get(next.index()), Some(None)) {
                return self.flow_to(blocks, next, None);
            }
            self.bci = next;
        }
    }

    fn flow_to_handlers(&mut self, blocks: &mut Blocks<'a>, catch_types: &[Type<'a>]) -> Outcome<(), H> {
        for (entry, &caught) in self.method.handlers.iter().zip(catch_types) {
            if entry.covers(self.bci) {
                require!(self.method.max_stack > 0, "Operand stack overflow");
                self.flow_to(blocks, entry.handler, Some(caught))?;
            }
        }
        Ok(())
    }

    /// Merges the current frame into the block at `start`. An exception, if given, replaces the stack.
    fn flow_to(&mut self, blocks: &mut Blocks<'a>, start: Bci, exception: Option<Type<'a>>) -> Outcome<(), H> {
        require!(start.index() < blocks.frames.len(), "Falling off the end of the code");
        let mut arriving = self.frame.clone();
        if let Some(exception) = exception {
            arriving.stack = vec![exception];
        }
        let frames = blocks.frames[start.index()].get_or_insert_default();
        let (depth, known_depth) = (arriving.stack.len(), frames.first().unwrap_or(&arriving).stack.len());
        require!(depth == known_depth, "Inconsistent stack height {depth} != {known_depth}");
        match frames.iter().position(|known| known.return_addresses().eq(arriving.return_addresses())) {
            Some(number) => {
                if self.merge(&mut frames[number], &arriving)? {
                    blocks.changed.insert((start, number));
                }
            }
            None => {
                require!(frames.len() < MAX_VARIANTS, "More than {MAX_VARIANTS} paths through subroutines");
                blocks.changed.insert((start, frames.len()));
                frames.push(arriving);
            }
        }
        Ok(())
    }

    /// Widens `known` to cover `arriving`, and says whether that changed it.
    fn merge(&mut self, known: &mut Frame<'a>, arriving: &Frame<'a>) -> Outcome<bool, H> {
        let mut changed = arriving.this_uninitialized && !known.this_uninitialized;
        known.this_uninitialized |= changed;
        for (index, local) in known.locals.iter_mut().enumerate() {
            let joined = self.join(*local, arriving.local(index));
            changed |= std::mem::replace(local, joined) != joined;
        }
        for (operand, &other) in known.stack.iter_mut().zip(&arriving.stack) {
            let joined = self.join(*operand, other);
            require!(joined != Type::Top, "Mismatched stack types");
            changed |= std::mem::replace(operand, joined) != joined;
        }
        Ok(changed)
    }

    fn join(&mut self, left: Type<'a>, right: Type<'a>) -> Type<'a> {
        if left == right {
            left
        } else if left.is_object() && right.is_object() {
            self.one_of([self.classes(&left), self.classes(&right)].concat())
        } else {
            Type::Top
        }
    }
}
