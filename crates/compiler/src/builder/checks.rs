//! The JVM's checks and type tests, left out where their outcome is known.

use abi::RuntimeCall;

use super::{Builder, CLASS_OF, Label};
use crate::cfg::RARELY;
use crate::ir::{Condition, Location, Op, Stamp, Type, Value};
use crate::types;
use crate::vm::ClassId;

impl Builder<'_> {
    pub(crate) fn null_check(&mut self, object: Value) {
        self.check(Op::NullCheck, &[object]);
    }

    pub(super) fn check(&mut self, op: Op, args: &[Value]) {
        match op {
            Op::NullCheck | Op::ZeroCheck => {
                let zero = self.zero(self.graph.ty(args[0]));
                let failure =
                    if op == Op::NullCheck { RuntimeCall::ThrowNullPointer } else { RuntimeCall::ThrowDivisionByZero };
                self.require((Condition::Ne, args[0], zero), op, args, failure);
            }
            Op::BoundsCheck => self.require((Condition::ULt, args[0], args[1]), op, args, RuntimeCall::ThrowArrayIndex),
            Op::CastCheck => self.cast_check(args[0], args[1]),
            Op::StoreCheck if self.accepts(args[0], args[1]) => {}
            _ => _ = self.numbered(op, Type::Void, args, Stamp::Any),
        }
    }

    fn require(&mut self, (condition, a, b): (Condition, Value, Value), op: Op, args: &[Value], failure: RuntimeCall) {
        match self.decide(condition, a, b) {
            Some(true) => {}
            _ if self.guarding => self.guard(condition, a, b),
            Some(false) => {
                self.call_runtime(failure, Type::Void, &args[..failure.descriptor().arguments.into()]);
            }
            None => {
                self.append(op, Type::Void, args, Stamp::Any);
                self.learn(condition, a, b);
            }
        }
    }

    /// Goes on only if the condition holds.
    pub(crate) fn guard(&mut self, condition: Condition, a: Value, b: Value) {
        let mut failed = std::mem::take(&mut self.failed);
        self.goto_if(condition.negated(self.graph.ty(a)), a, b, RARELY, &mut failed);
        self.failed = failed;
    }

    /// Records that the class is initialized, or that this thread is initializing it. That says nothing of its
    /// superclass, whose initializer may have initialized it, and may still be running on another thread or have failed.
    pub(crate) fn assume_initialized(&mut self, class: ClassId) {
        if !self.vm.class(class).is_initialized {
            let link = self.class(class);
            self.record_equal(Op::InitializeClass, Type::Void, &[link], link);
        }
    }

    /// Whether the object is known to be an instance of the class or not, supposing that it is not null.
    fn decide_instance(&self, object: Value, link: Value) -> Option<bool> {
        let tested = self.find_equal(Op::InstanceOf, Type::Int, &[object, link]);
        if tested.is_some_and(|test| self.range(test).min == 1) {
            return Some(true);
        }
        types::is_instance(self.vm, self.reference(object), self.as_class(link)?)
    }

    fn cast_check(&mut self, object: Value, link: Value) {
        if self.reference(object).always_null || self.decide_instance(object, link) == Some(true) {
            return;
        }
        if self.guarding {
            let mut is_null = Label::default();
            self.goto_if_constant(Condition::Eq, object, 0, 0.01, &mut is_null);
            let (is_instance, zero) = (self.instance_of(object, link), self.int(0));
            self.guard(Condition::Ne, is_instance, zero);
            self.join(is_null);
        } else {
            self.numbered(Op::CastCheck, Type::Void, &[object, link], Stamp::Any);
        }
        if let Some(class) = self.as_class(link) {
            self.refine(object, types::instance(self.vm, class, false));
        }
    }

    pub(crate) fn instance_of(&mut self, object: Value, link: Value) -> Value {
        match self.decide_instance(object, link) {
            _ if self.reference(object).always_null => self.int(0),
            Some(false) => self.int(0),
            Some(true) => {
                let null = self.null();
                self.compare(Condition::Ne, object, null)
            }
            None => self.numbered(Op::InstanceOf, Type::Int, &[object, link], Stamp::BOOLEAN),
        }
    }

    pub(crate) fn is_subtype(&mut self, link: Value, supertype: Value) -> Value {
        match (self.as_class(link), self.as_class(supertype)) {
            _ if link == supertype => self.int(1),
            (Some(class), Some(supertype)) => self.int(self.vm.is_subtype(class, supertype).into()),
            _ if self.graph[link].op == Op::Load(CLASS_OF) => self.instance_of(self.graph[link].args[0], supertype),
            _ => self.numbered(Op::IsSubtype, Type::Int, &[link, supertype], Stamp::BOOLEAN),
        }
    }

    /// Whether storing the value in the array is known to succeed.
    pub(crate) fn accepts(&self, array: Value, value: Value) -> bool {
        let (of_array, of_value) = (self.reference(array), self.reference(value));
        let node = &self.graph[value];
        let came_from_it =
            matches!(node.op, Op::Load(access) if access.location == Location::Element && node.args[0] == array);
        let component = of_array.class.filter(|_| of_array.exact).and_then(|class| types::component(self.vm, class));
        of_value.always_null
            || came_from_it
            || component.is_some_and(|component| types::is_instance(self.vm, of_value, component) == Some(true))
    }

    pub(crate) fn new_array(&mut self, link: Value, length: Value) -> Value {
        let stamp = match (self.as_class(link), &self.graph[link]) {
            (Some(class), _) => Stamp::exactly(class),
            (None, node) if node.op == Op::Load(CLASS_OF) => self.stamp(node.args[0]),
            _ => Stamp::NON_NULL,
        };
        if self.guarding {
            let zero = self.int(0);
            self.guard(Condition::Ge, length, zero);
        }
        let array = self.append(Op::NewArray, Type::Ref, &[link, length], stamp);
        self.refine(array, Stamp::NON_NULL);
        self.refine(length, Stamp::between(0, i32::MAX.into()));
        array
    }
}
