//! The frame states that let running code be invalidated.
//!
//! Each safepoint after which a frame could go on gets a state with values: see [`Op::needs_values`]. Whether the code
//! has a dependency is known only once it is parsed. So the states are made in any case, and dropped if it has none.
//!
//! [`Op::needs_values`]: crate::ir::Op::needs_values

use super::Parser;
use super::blocks::Role;
use crate::ir::{Block, Condition, Graph, Reason, State, Value};
use crate::{Bailout, Invalidation};

/// The nodes that have got values, each with the state that it had before.
#[derive(Default)]
pub(super) struct Attached(Vec<(Value, Option<State>)>);

impl Attached {
    fn attach(&mut self, graph: &mut Graph, node: Value, state: State) {
        self.0.push((node, graph[node].state.replace(state)));
    }

    pub(super) fn undo(self, graph: &mut Graph) {
        self.0.into_iter().for_each(|(node, state)| graph[node].state = state);
        graph.can_be_invalidated = false;
    }
}

impl Parser<'_, '_> {
    pub(super) fn can_depend(&self) -> bool {
        self.unit.options.invalidation != Invalidation::Never
    }

    /// Gives the nodes that the current instruction has added so far their states. If it is a call, it has popped its
    /// arguments and not pushed its result.
    pub(super) fn attach_states(&mut self) {
        let mut states = [None; 2];
        while let Some(node) = self.b.awaiting_values.pop() {
            let completes = self.b.graph[node].op.completes_instruction();
            let state = *states[usize::from(completes)].get_or_insert_with(|| {
                let state = self.describe(&if completes { &self.stack } else { &self.stack_before }.clone());
                self.b.graph.states.push(state)
            });
            self.unit.attached.attach(&mut self.b.graph, node, state);
        }
    }

    /// The same for a poll, which belongs to no instruction.
    pub(super) fn attach_state_between_instructions(&mut self) {
        self.attach_each(|this| {
            let state = this.describe(&this.stack.clone());
            this.b.graph.states.push(state)
        });
    }

    /// The same before the first instruction. A synchronized method's frame that lists no monitor is yet to enter it,
    /// and so needs its receiver.
    pub(super) fn attach_state_at_entry(&mut self) {
        self.attach_each(|this| {
            let mut state = this.describe(&[]);
            if this.info.is_synchronized && !this.info.is_static {
                state.values.iter_mut().for_each(|values| values.locals[0] = Some(this.args[0]));
            }
            this.b.graph.states.push(state)
        });
    }

    /// The same for a real call of the method that is being inlined.
    pub(super) fn attach_state_of_caller(&mut self) {
        self.attach_each(|this| this.waiting_caller.expect("the method is inlined").state(&mut this.b.graph));
    }

    fn attach_each(&mut self, make: impl FnOnce(&mut Self) -> State) {
        if !self.b.awaiting_values.is_empty() {
            let state = make(self);
            self.b.awaiting_values.drain(..).for_each(|node| self.unit.attached.attach(&mut self.b.graph, node, state));
        }
    }

    /// Leads the exception on the stack from the current instruction to a chain of tests for its handlers.
    ///
    /// A test belongs to no instruction, so it has no state in which to resolve its class. The interpreter has resolved
    /// that if any exception has come so far. Else the tests before it are made here, and the rest deoptimize.
    pub(super) fn goto_handler(&mut self, handler: Block) -> Result<(), Bailout> {
        if !self.can_depend() {
            return self.goto(handler);
        }
        let (map, exception) = (self.map.clone(), self.stack[0]);
        let tests = || std::iter::successors(Some(handler), |&test| map.blocks[test].handler);
        let class_of = |this: &Self, test: Block| match map.blocks[test].role {
            Role::Catch { catch_type: index @ 1.. } => {
                this.resolve_catch_type(index);
                Some(this.b.vm.class_at(this.info.holder, index))
            }
            _ => None,
        };
        let classes: Vec<_> = tests().map_while(|test| class_of(self, test)).collect();
        if !classes.contains(&None) {
            return self.goto(handler);
        }
        for (test, class) in tests().zip(classes.into_iter().map_while(|class| class)) {
            // A loop must be entered through its header.
            if map.cfg.is_irreducible || map.cfg.loop_headed_by(test).is_some() {
                return Err(Bailout::NoState);
            }
            let class = self.b.class(class);
            let (is_instance, zero) = (self.b.instance_of(exception, class), self.b.int(0));
            let [matches, differs] = self.b.branch(Condition::Ne, is_instance, zero, 0.99);
            self.b.resume(matches);
            self.goto(map.block_at(map.blocks[test].start))?;
            self.b.resume(differs);
        }
        self.deoptimize_for(Some(Reason::Exception), &[exception]);
        Ok(())
    }
}
