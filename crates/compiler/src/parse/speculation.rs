//! Frame states, and leaving what has never happened to the interpreter.
//!
//! Deoptimization is eager: only a call of `Deoptimize`, and that of `BudgetSpent` in a loop, has a state with values.

use abi::RuntimeCall;
use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::Parser;
use crate::ir::{FrameState, FrameValues, State, Type, Value};

impl Parser<'_, '_> {
    /// Gives the nodes added next the position of the current instruction, and its handlers.
    pub(super) fn mark(&mut self) {
        let state = FrameState { method: self.method, bci: self.bci.0, caller: self.caller, values: None };
        self.b.state = Some(self.b.graph.states.push(state));
        self.b.catching =
            self.caller_catches || !self.locks.is_empty() || self.map.blocks[self.block].handler.is_some();
    }

    /// The state at the current instruction with its values, given the stack.
    pub(super) fn capture(&mut self, stack: &[Value]) -> State {
        let (live, row) = if self.bci == self.map.blocks[self.block].start {
            (&self.map.live, self.block.index())
        } else {
            let within = self.liveness.get_or_insert_with(|| self.map.liveness_within(self.block, self.info.code));
            (&*within, self.bci.index() - self.map.blocks[self.block].start.index())
        };
        let locals =
            self.locals.iter().enumerate().map(|(local, &it)| live.contains(row, local).then_some(it)).collect();
        let mut values = FrameValues { locals, stack: self.slots(stack).to_vec(), locks: self.locks.to_vec() };
        values.iter_mut().for_each(|value| *value = self.b.settled(*value));
        let state = FrameState {
            method: self.method,
            bci: self.bci.0,
            caller: self.captured_caller,
            values: Some(Box::new(values)),
        };
        self.b.graph.states.push(state)
    }

    /// Values as the JVM's stack holds them, where a wide one is followed by an empty slot.
    pub(super) fn slots(&self, values: &[Value]) -> SmallVec<[Option<Value>; 8]> {
        let width = |value| 1 + usize::from(self.b.graph.ty(value).is_wide());
        values.iter().flat_map(|&value| [Some(value), None].into_iter().take(width(value))).collect()
    }

    pub(super) fn may_speculate(&self) -> bool {
        self.unit.options.speculate && self.b.vm.may_speculate(self.method, self.bci.0)
    }

    /// Has the interpreter run the current instruction, which must not have had an effect yet.
    pub(super) fn deoptimize(&mut self) {
        if self.b.is_reachable() {
            let state = self.capture(&self.stack_before.clone());
            let marked = self.b.state.replace(state);
            self.b.call_runtime(RuntimeCall::Deoptimize, Type::Void, &[]);
            self.b.state = marked;
        }
    }

    /// What is still unresolved when a method is hot has never run.
    pub(super) fn reached_unresolved(&mut self) {
        // A handler's test is not an instruction that could run again.
        if self.map.blocks[self.block].is_code() && self.may_speculate() {
            self.deoptimize();
        }
    }
}
