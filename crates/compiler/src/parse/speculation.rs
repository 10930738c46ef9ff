//! Frame states, and leaving what has never happened to the interpreter.
//!
//! Deoptimization is eager: only a call of `Deoptimize`, and that of `BudgetSpent` in a loop, has a state with values.

use abi::RuntimeCall;
use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::Parser;
use crate::builder::Label;
use crate::cfg::RARELY;
use crate::ir::{Condition, Departure, FrameState, FrameValues, Reference, Stamp, State, Type, Value};
use crate::types;

impl Parser<'_, '_> {
    /// Gives the nodes added next the position of the current instruction, and its handlers.
    pub(super) fn mark(&mut self) {
        let state = FrameState { method: self.method, bci: self.bci.0, caller: self.caller, values: None };
        self.b.state = Some(self.b.graph.states.push(state));
        self.b.catching =
            self.caller_catches || !self.locks.is_empty() || self.map.blocks[self.block].handler.is_some();
        self.b.guarding = self.b.specialization.is_some() && self.may_speculate();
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
        let mut values = FrameValues {
            locals,
            stack: self.slots(stack).to_vec(),
            locks: self.locks.to_vec(),
            ..FrameValues::default()
        };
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
        if self.b.specialization.is_some() {
            self.depart(Departure::Guess, &self.stack_before.clone());
        } else if self.b.is_reachable() {
            let state = self.capture(&self.stack_before.clone());
            let marked = self.b.state.replace(state);
            self.b.call_runtime(RuntimeCall::Deoptimize, Type::Void, &[]);
            self.b.state = marked;
        }
    }

    /// Before a test for `target`: counts the object's class, or bets that it is the only one seen so far. That makes
    /// the test one comparison, and decides the later ones.
    pub(super) fn profile_type_test(&mut self, object: Value, target: Value) {
        let (vm, known) = (self.b.vm, self.b.reference(object));
        let Some(target) = self.b.as_class(target).filter(|&class| !types::is_leaf(vm, class)) else { return };
        let seen = self.may_speculate().then(|| vm.only_class_seen(self.method, self.bci.0)).flatten();
        let seen = seen.filter(|&class| known.class.is_none_or(|bound| vm.is_subtype(class, bound)));
        if !self.unit.options.instrument && (seen.is_none() || types::is_instance(vm, known, target).is_some()) {
            return;
        }
        let mut passed = Label::default();
        self.b.goto_if_constant(Condition::Eq, object, 0, 0.05, &mut passed);
        self.count_receiver(object);
        if let Some(class) = seen {
            let (actual, expected) = (self.b.class_of(object), self.b.class(class));
            self.b.goto_if(Condition::Eq, actual, expected, 1.0 - RARELY, &mut passed);
            self.deoptimize();
        }
        self.b.join(passed);
        self.b
            .refine(object, Stamp::Reference(Reference { class: seen, exact: seen.is_some(), ..Reference::default() }));
    }

    /// What is still unresolved when a method is hot has never run.
    pub(super) fn reached_unresolved(&mut self) {
        // A handler's test is not an instruction that could run again.
        if self.map.blocks[self.block].is_code() && self.may_speculate() {
            self.deoptimize();
        }
    }
}
