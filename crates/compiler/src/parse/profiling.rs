//! Counts branches and receivers in instrumented code. Threads race for the cells, which costs only precision.

use super::Parser;
use crate::builder::Label;
use crate::ir::{Access, Base, Binary, Condition, Location, Storage, Value};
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

    /// Counts the class of an object that is not null.
    pub(super) fn count_receiver(&mut self, receiver: Value) {
        let Some(counters) = self.counters(Counters::Receivers) else { return };
        let (class, mut done) = (self.b.class_of(receiver), Label::default());
        for row in 0..Counters::RECEIVER_ROWS {
            let [mut matches, mut taken] = [Label::default(), Label::default()];
            let recorded = self.b.load(cell(2 * row), &[counters]);
            self.b.goto_if(Condition::Eq, recorded, class, 0.7, &mut matches);
            self.b.goto_if_constant(Condition::Ne, recorded, 0, 0.999, &mut taken);
            self.b.store(cell(2 * row), &[counters], class);
            self.b.join(matches);
            self.count(Some(counters), 2 * row + 1);
            self.b.goto(&mut done, &[]);
            self.b.bind(taken);
        }
        self.count(Some(counters), 2 * Counters::RECEIVER_ROWS);
        self.b.join(done);
    }
}
