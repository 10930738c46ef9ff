//! Guesses that let a dynamic language's method handles be inlined: where a mutable call site leads, and which way a
//! `guardWithTest` goes.
//!
//! All handles of one shape share their bytecode, so its profile and its failures say nothing of this one. These guesses
//! rest on the handles' own state, which a failure corrects.

use super::Parser;
use crate::builder::Label;
use crate::cfg::RARELY;
use crate::ir::{Access, Base, Condition, Constant, Location, Order, Storage, Value};
use crate::plugins::Call;

impl Parser<'_, '_> {
    /// The result of the call, if it is one of those and there is a guess.
    pub(super) fn guess_in_handle(&mut self, call: &Call) -> Option<Value> {
        if !self.unit.options.speculate || !call.info.is_boot {
            return None;
        }
        match (self.b.vm.class(call.info.holder).name, call.info.name) {
            (b"java/lang/invoke/MutableCallSite", b"getTarget") => self.guess_target(call, Order::Opaque),
            (b"java/lang/invoke/VolatileCallSite", b"getTarget") => self.guess_target(call, Order::Volatile),
            (b"java/lang/invoke/MethodHandleImpl", b"profileBoolean") => self.guess_test(call.args[0], call.args[1]),
            _ => None,
        }
    }

    fn guess_target(&mut self, call: &Call, order: Order) -> Option<Value> {
        let vm = self.b.vm;
        let target = vm.settled_target(self.as_object(call.args[0])?)?;
        let offset =
            vm.field_offset(vm.class(call.info.holder).superclass?, "target", "Ljava/lang/invoke/MethodHandle;")?;
        let actual =
            self.b.load(Access::new(Storage::Ref, Base::Object, offset, Location::Field).ordered(order), call.args);
        Some(self.expect(actual, Constant::Object(target)))
    }

    /// `counts` has how often the test has failed, and how often it has passed.
    fn guess_test(&mut self, outcome: Value, counts: Value) -> Option<Value> {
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
