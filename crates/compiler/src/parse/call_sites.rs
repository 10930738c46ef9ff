//! Speculations that let a dynamic language's method handles be inlined: where a mutable call site leads, and which way
//! a `guardWithTest` goes.
//!
//! All handles of one shape share their bytecode, so its profile and its failures say nothing of this one. These
//! speculations rest on the handles' own state. The target of a call site is a dependency.

use super::Parser;
use crate::builder::Label;
use crate::cfg::RARELY;
use crate::ir::{Condition, Constant, Value};
use crate::plugins::Call;
use crate::record::Dependency;

impl Parser<'_, '_> {
    /// The result of the call, if it is one of those and can be predicted.
    pub(super) fn speculate_in_handle(&mut self, call: &Call) -> Option<Value> {
        if !self.unit.options.speculate || !call.info.is_boot {
            return None;
        }
        match (self.b.vm.class(call.info.holder).name, call.info.name) {
            (b"java/lang/invoke/MutableCallSite" | b"java/lang/invoke/VolatileCallSite", b"getTarget") => {
                self.constant_target(call.args[0])
            }
            (b"java/lang/invoke/MethodHandleImpl", b"profileBoolean") => self.guard_test(call.args[0], call.args[1]),
            _ => None,
        }
    }

    fn constant_target(&mut self, site: Value) -> Option<Value> {
        let site = self.as_object(site).filter(|_| self.can_depend())?;
        let target = self.b.vm.settled_target(site)?;
        self.unit.dependencies.push(Dependency::CallSiteTarget { site, target });
        Some(self.b.constant(Constant::Object(target)))
    }

    /// `counts` has how often the test has failed, and how often it has passed.
    fn guard_test(&mut self, outcome: Value, counts: Value) -> Option<Value> {
        let counts = self.as_object(counts)?;
        match [0, 1].map(|index| self.b.vm.element(counts, index).and_then(Constant::as_integer)) {
            [Some(0), Some(1..)] => Some(self.expect(outcome, Constant::Int(1))),
            [Some(1..), Some(0)] => Some(self.expect(outcome, Constant::Int(0))),
            _ => None,
        }
    }

    /// Deoptimizes unless the value is the constant, which it returns.
    fn expect(&mut self, actual: Value, expected: Constant) -> Value {
        let (expected, mut passed) = (self.b.constant(expected), Label::default());
        self.b.goto_if(Condition::Eq, actual, expected, 1.0 - RARELY, &mut passed);
        self.deoptimize();
        self.b.bind(passed);
        expected
    }
}
