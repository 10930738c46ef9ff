//! Counts branches and receivers in instrumented code. Threads race for the cells, which costs only precision.

use abi::RuntimeCall;

use super::Parser;
use crate::builder::{Builder, Label};
use crate::cfg::RARELY;
use crate::ir::{Access, Base, Binary, Condition, Location, Storage, Type, Value};
use crate::vm::Counters;

fn cell(index: u32) -> Access {
    Access::new(Storage::I32, Base::Link, 4 * index, Location::Internal)
}

impl Parser<'_, '_> {
    /// The link to the cells of the current instruction.
    pub(super) fn counters(&mut self, kind: Counters) -> Option<Value> {
        let link = self.unit.options.instrument.then(|| self.b.vm.counters(self.method, self.bci.0, kind))??;
        Some(self.b.int(link as i32))
    }

    pub(super) fn count(&mut self, counters: Option<Value>, index: u32) {
        if let Some(counters) = counters {
            let count = self.b.load(cell(index), &[counters]);
            let count = self.b.binary_with(Binary::Add, count, 1);
            self.b.store(cell(index), &[counters], count);
        }
    }

    pub(super) fn spend_on_call(&mut self) {
        self.spend(Counters::CALL_COST, false);
    }

    /// A frame can be deoptimized at the head of a loop if other code could be entered there.
    pub(super) fn spend_on_iteration(&mut self) {
        let is_plain = self.stack.is_empty() && self.map.blocks[self.block].is_code();
        self.spend(1, self.depth == 0 && is_plain);
    }

    /// Lowers the budget of the method being compiled, and calls the runtime if none is left.
    fn spend(&mut self, cost: u32, has_state: bool) {
        let Some(marked) = self.b.state.filter(|_| self.unit.options.instrument) else { return };
        let root = self.b.graph.frames(marked).last().map_or(self.method, |frame| frame.method);
        let Some(link) = self.b.vm.counters(root, 0, Counters::Budget) else { return };
        let (link, mut done) = (self.b.int(link as i32), Label::default());
        let budget = self.b.load(cell(0), &[link]);
        let budget = self.b.binary_with(Binary::Sub, budget, cost.into());
        self.b.store(cell(0), &[link], budget);
        self.b.goto_if_constant(Condition::Gt, budget, 0, 1.0 - RARELY, &mut done);
        if has_state {
            self.b.state = Some(self.capture(&[]));
        }
        // The runtime takes a state with values for a loop that the frame can leave the code at.
        let wants_values = std::mem::take(&mut self.b.wants_values);
        self.b.call_runtime(RuntimeCall::BudgetSpent, Type::Void, &[]);
        (self.b.state, self.b.wants_values) = (Some(marked), wants_values);
        self.b.join(done);
    }

    /// Counts the class of an object that is not null, with the link of the method that it selects, or 0. The first
    /// class that was seen needs no call.
    pub(super) fn count_receiver(&mut self, receiver: Value, selected: impl FnOnce(&mut Builder) -> Value) {
        let Some(counters) = self.counters(Counters::Receivers) else { return };
        let method = selected(self.b);
        let [mut other, mut done] = [Label::default(), Label::default()];
        let (class, first) = (self.b.class_of(receiver), self.b.load(cell(0), &[counters]));
        self.b.goto_if(Condition::Ne, first, class, 0.1, &mut other);
        self.count(Some(counters), 1);
        self.b.goto(&mut done, &[]);
        self.b.bind(other);
        self.b.call_runtime(RuntimeCall::CountReceiver, Type::Void, &[counters, class, method]);
        self.b.join(done);
    }
}
