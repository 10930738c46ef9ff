//! Frame states, and the guards that deoptimize where something happens that never has before.

use std::cell::OnceCell;

use abi::RuntimeCall;
use classfile::Bci;

use super::Parser;
use super::blocks::BlockMap;
use crate::builder::Label;
use crate::cfg::RARELY;
use crate::ir::{Block, Condition, FrameState, FrameValues, Graph, Reason, Reference, Stamp, State, Type, Value};
use crate::types;
use crate::vm::MethodId;

/// Values as the JVM's stack holds them, where a wide one is followed by an empty slot.
pub(super) fn slots(graph: &Graph, values: &[Value]) -> impl Iterator<Item = Option<Value>> {
    values.iter().flat_map(|&value| [Some(value), None].into_iter().take(1 + usize::from(graph.ty(value).is_wide())))
}

/// A frame whose callee is being inlined. Most callees need no state with values, so its state is made only when one
/// asks.
pub(super) struct Waiting<'w> {
    position: (MethodId, Block, Bci),
    code: (&'w BlockMap, &'w [u8]),
    /// The locals, the stack and the locks.
    values: [&'w [Value]; 3],
    caller: Option<&'w dyn Caller>,
    state: OnceCell<State>,
}

/// Hides the lifetimes in a chain of [`Waiting`] frames.
pub(super) trait Caller {
    fn state(&self, graph: &mut Graph) -> State;
}

impl Caller for Waiting<'_> {
    fn state(&self, graph: &mut Graph) -> State {
        *self.state.get_or_init(|| {
            let state = self.describe(graph);
            graph.states.push(state)
        })
    }
}

impl<'w> Waiting<'w> {
    pub(super) fn new(
        position: (MethodId, Block, Bci),
        code: (&'w BlockMap, &'w [u8]),
        values: [&'w [Value]; 3],
        caller: Option<&'w dyn Caller>,
    ) -> Self {
        Self { position, code, values, caller, state: OnceCell::new() }
    }

    fn describe(&self, graph: &mut Graph) -> FrameState {
        let ((method, block, bci), (map, code), [locals, stack, locks]) = (self.position, self.code, self.values);
        let (live, row) = map.liveness_at(block, bci, code);
        let locals = locals.iter().enumerate().map(|(local, &it)| live.contains(row, local).then_some(it)).collect();
        let values = FrameValues {
            locals,
            stack: slots(graph, stack).collect(),
            locks: locks.to_vec(),
            ..FrameValues::default()
        };
        let caller = self.caller.map(|caller| caller.state(graph));
        FrameState { method, bci: bci.0, caller, values: Some(Box::new(values)) }
    }
}

impl Parser<'_, '_> {
    /// Gives the nodes added next the position of the current instruction, and its handlers.
    pub(super) fn mark(&mut self) {
        let state = FrameState { method: self.method, bci: self.bci.0, caller: self.caller, values: None };
        self.b.state = Some(self.b.graph.states.push(state));
        // Only a check that is caught has a state with values.
        self.b.catching = self.b.graph.is_inspected && self.block != Graph::ENTRY
            || self.caller_catches
            || !self.locks.is_empty()
            || self.map.blocks[self.block].handler.is_some();
        self.b.wants_values = self.wants_values();
        self.b.graph.has_try_blocks |= self.b.catching;
        self.b.guarding = self.b.specialization.is_some() && self.may_speculate();
    }

    /// The state at the current instruction with its values, given the stack.
    pub(super) fn describe(&mut self, stack: &[Value]) -> FrameState {
        let (map, code, caller) = (&*self.map, self.info.code, self.waiting_caller);
        Waiting::new((self.method, self.block, self.bci), (map, code), [&self.locals, stack, &self.locks], caller)
            .describe(&mut self.b.graph)
    }

    /// The same for a node that is added next, and so with the constants that values are known to equal here.
    pub(super) fn capture(&mut self, stack: &[Value]) -> State {
        let mut state = self.describe(stack);
        state.values.iter_mut().flat_map(|it| it.iter_mut()).for_each(|value| *value = self.b.settled(*value));
        self.b.graph.states.push(state)
    }

    pub(super) fn may_speculate(&self) -> bool {
        self.unit.options.speculate && self.b.vm.may_speculate(self.method, self.bci.0)
    }

    /// Has the interpreter run the current instruction, which must not have had an effect yet.
    pub(super) fn deoptimize(&mut self) {
        self.deoptimize_for(None, &self.stack_before.clone());
    }

    /// Has the interpreter go on at the current instruction, with this stack.
    pub(super) fn deoptimize_for(&mut self, reason: Option<Reason>, stack: &[Value]) {
        if self.b.is_reachable() {
            let state = self.capture(stack);
            self.b.graph.states[state].values.iter_mut().for_each(|values| values.reason = reason);
            let marked = self.b.state.replace(state);
            self.b.call_runtime(RuntimeCall::Deoptimize, Type::Void, &[]);
            self.b.state = marked;
        }
    }

    /// Before a test for `target`: profiles the object's class. That makes the test one comparison, and decides the
    /// later ones.
    pub(super) fn profile_type_test(&mut self, object: Value, target: Value) {
        let vm = self.b.vm;
        if let Some(target) = self.b.as_class(target).filter(|&class| !types::is_leaf(vm, class)) {
            self.profile_class(object, |known| types::is_instance(vm, known, target).is_some());
        }
    }

    /// Counts an object's class, or speculates that it is the only one seen so far unless its stamp `is_enough`.
    pub(super) fn profile_class(&mut self, object: Value, is_enough: impl FnOnce(Reference) -> bool) {
        let (vm, known) = (self.b.vm, self.b.reference(object));
        let seen = self.may_speculate().then(|| vm.only_class_seen(self.method, self.bci.0)).flatten();
        let seen = seen.filter(|&class| known.class.is_none_or(|bound| vm.is_subtype(class, bound)));
        if !self.unit.options.instrument && (seen.is_none() || is_enough(known)) {
            return;
        }
        let mut passed = Label::default();
        self.b.goto_if_constant(Condition::Eq, object, 0, 0.05, &mut passed);
        self.count_receiver(object, |b| b.int(0));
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
