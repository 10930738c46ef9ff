//! The frame states that let running code be invalidated.
//!
//! A safepoint after which a frame could go on needs a state with values: see [`Op::needs_values`]. Code with a
//! dependency has one at each. Other code only has to notice that a method which it has inlined is redefined, and may
//! lack some.
//!
//! [`Op::needs_values`]: crate::ir::Op::needs_values

use super::Parser;
use super::blocks::Role;
use crate::ir::{Block, Condition, Reason, State};
use crate::{Bailout, States};

impl Parser<'_, '_> {
    pub(super) fn can_depend(&self) -> bool {
        self.unit.options.can_depend
    }

    pub(super) fn is_in_loop(&self) -> bool {
        let cfg = &self.map.cfg;
        self.caller_loops || cfg.is_irreducible || cfg.loops_of(self.block).next().is_some()
    }

    /// Whether the safepoints of the current instruction get states with values.
    pub(super) fn wants_values(&self) -> bool {
        match self.unit.options.states {
            States::Nowhere | States::AtLoopHeads => false,
            States::InLoops => self.is_in_loop(),
            States::Everywhere => true,
        }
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
            self.b.graph[node].state = Some(state);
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
            self.b.awaiting_values.drain(..).for_each(|node| self.b.graph[node].state = Some(state));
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
                Some(this.b.vm.class_at(this.info.constants, index))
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
