//! Verification by type checking (JVMS 4.10.1): one pass, in which every jump must agree with the stack map.

use super::frame::Frame;
use super::stack_map::StackMap;
use super::types::Type;
use super::{Error, Hierarchy, Outcome, Verifier, require};
use crate::bytecode::{self, InvokeKind};
use crate::{Bci, Instruction};

impl<'a, H: Hierarchy> Verifier<'a, H> {
    pub(super) fn check(&mut self) -> Outcome<(), H> {
        let catch_types = self.catch_types()?;
        self.check_local_variable_table()?;
        let map = self.read_stack_map()?;
        let (mut next, mut falls_through) = (Bci(0), true);
        while next.index() < self.method.bytes.len() {
            self.bci = next;
            if let Some(declared) = map.at(self.bci) {
                require!(!falls_through || self.fits(declared, None)?, "Instruction type does not match stack map");
                self.frame.clone_from(declared);
            } else {
                require!(falls_through, "Expecting a stack map frame");
            }
            let instruction;
            (instruction, next) = bytecode::decode(self.method.bytes, self.bci)?;
            self.check_instruction(&instruction, next, &map, &catch_types)?;
            falls_through = instruction.falls_through();
        }
        require!(!falls_through, "Control flow falls through code end");
        Ok(())
    }

    fn check_instruction(
        &mut self,
        instruction: &Instruction,
        next: Bci,
        map: &StackMap<'a>,
        catch_types: &[Type<'a>],
    ) -> Outcome<(), H> {
        let is_subroutine = matches!(instruction, Instruction::Jsr(_) | Instruction::Ret { .. });
        require!(!is_subroutine, "Bad instruction: {:02x}", self.bytes()[0]);
        self.check_operands(instruction)?;
        // A handler sees the locals from before the instruction. After a constructor threw, its object is neither
        // constructed nor fit to construct again, so the handler must accept both states, and can use it in neither.
        self.check_handlers(map, catch_types)?;
        let was_uninitialized = self.frame.this_uninitialized;
        self.execute(instruction, next)?;
        if matches!(instruction, Instruction::Invoke(InvokeKind::Special, _)) {
            let is_uninitialized = std::mem::replace(&mut self.frame.this_uninitialized, was_uninitialized);
            self.check_handlers(map, catch_types)?;
            self.frame.this_uninitialized = is_uninitialized;
        }
        for target in instruction.targets() {
            require!(
                self.fits(declared_at(map, target)?, None)?,
                "Inconsistent stackmap frames at branch target {target}"
            );
        }
        Ok(())
    }

    fn check_handlers(&mut self, map: &StackMap<'a>, catch_types: &[Type<'a>]) -> Outcome<(), H> {
        for (entry, &caught) in self.method.handlers.iter().zip(catch_types) {
            if entry.covers(self.bci) {
                let fits = self.fits(declared_at(map, entry.handler)?, Some(caught))?;
                require!(fits, "Stack map does not match the one at exception handler {}", entry.handler);
            }
        }
        Ok(())
    }

    /// Whether the current frame may go on as `declared`. An exception, if given, replaces the stack.
    fn fits(&mut self, declared: &Frame<'a>, exception: Option<Type<'a>>) -> Outcome<bool, H> {
        let depth = if exception.is_some() { 1 } else { self.frame.stack.len() };
        if depth != declared.stack.len() {
            return Ok(false);
        }
        for (index, &local) in declared.locals.iter().enumerate() {
            if !self.is_assignable(self.frame.local(index), local)? {
                return Ok(false);
            }
        }
        for (index, &operand) in declared.stack.iter().enumerate() {
            if !self.is_assignable(exception.unwrap_or_else(|| self.frame.stack[index]), operand)? {
                return Ok(false);
            }
        }
        Ok(declared.this_uninitialized || !self.frame.this_uninitialized)
    }

    fn check_local_variable_table(&self) -> Outcome<(), H> {
        for &(start, length) in &self.method.local_scopes {
            if !self.starts_instruction(start.index()) {
                return Err(Error::Format(format!("Illegal local variable table start_pc {start}")));
            }
            if !self.starts_instruction(start.index() + usize::from(length)) {
                return Err(Error::Format(format!("Illegal local variable table length {length}")));
            }
        }
        Ok(())
    }
}

fn declared_at<'m, 'a, E>(map: &'m StackMap<'a>, target: Bci) -> Result<&'m Frame<'a>, Error<E>> {
    map.at(target).ok_or_else(|| Error::Verify(format!("Expecting a stackmap frame at branch target {target}")))
}
