//! Finds the exact classes that the Vector API's plugins need.
//!
//! The API dispatches on its vectors inside the library, where all programs share one profile. So the class of a vector
//! must be known before a call enters the library:
//!
//! - A variable of a loop is assumed to keep the class of vector that it starts with. If a back edge brings something
//!   else, the method is parsed again without that assumption.
//! - If only the back edge brings a known class, as after an entry at the loop, the method is parsed again with a guard
//!   before the loop.
//! - Any other vector is profiled where the program calls one of its methods.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Parser;
use crate::builder::Label;
use crate::cfg::RARELY;
use crate::ir::{Block, Condition, Stamp, Type, Value};
use crate::plugins::Call;
use crate::plugins::vector::{self, Site};
use crate::vm::{ClassId, MethodId};

/// After this many parses, no variable of a loop is assumed to have a class.
const MAX_PARSES: u32 = 6;

/// What earlier parses have found out about the variables of loops.
#[derive(Default)]
pub(super) struct LoopClasses {
    /// By method, header and parameter: the class that back edges bring, or `None` if they disagree.
    brought: FxHashMap<(MethodId, u16, usize), Option<ClassId>>,
    has_changed: bool,
    parses: u32,
}

impl LoopClasses {
    /// Whether the parse that has just ended must be repeated.
    pub(super) fn is_outdated(&mut self) -> bool {
        self.parses += 1;
        std::mem::take(&mut self.has_changed)
    }
}

impl Parser<'_, '_> {
    /// Replaces a call of `VectorSupport`, if it is one and has a plugin that accepts it.
    pub(super) fn call_vector_support(&mut self, call: &Call) -> Option<Value> {
        let plugin = vector::find(self.b.vm, call.info)?;
        let mut site = Site::new(self.b, call);
        let (result, unexpected) = (plugin(&mut site), site.unexpected);
        if unexpected.is_empty() {
            return result;
        }
        let (mut done, results) = (Label::default(), usize::from(result.is_some() && call.returns.ty != Type::Void));
        self.b.goto(&mut done, &result.as_slice()[..results]);
        self.b.bind(unexpected);
        if self.may_speculate() {
            self.deoptimize();
        }
        let Some(result) = result else {
            self.b.join(done);
            return None;
        };
        let invoked = call.invoke(self.b);
        if self.b.graph.ty(result) == Type::Ref && self.b.graph.as_constant(result).is_none() {
            self.b.refine(invoked, self.b.graph[result].stamp);
        }
        self.b.goto(&mut done, &[invoked][..results]);
        Some(self.b.bind(done).and_then(|values| values.first().copied()).unwrap_or(result))
    }

    /// Before a direct call: profiles the receiver, if the call enters the API.
    pub(super) fn profile_vector(&mut self, method: MethodId, receiver: Value) {
        let (vm, options) = (self.b.vm, self.unit.options);
        if (options.instrument || (options.speculate && !self.b.reference(receiver).exact))
            && vector::is_in_api(vm, &vm.method(method))
            && !vector::is_in_api(vm, &self.info)
        {
            self.profile_class(receiver, |_| false);
        }
    }

    fn vector_class(&self, stamp: Stamp) -> Option<ClassId> {
        let known = Some(stamp.reference()).filter(|it| it.exact && it.non_null)?;
        known.class.filter(|&class| self.b.vm.vector_class(class).is_some())
    }

    /// The stamps of a header's parameters, which start with these values. The frame is the one at the header.
    pub(super) fn assume_classes(&mut self, header: Block, entry: &[Value]) -> SmallVec<[(Value, Stamp); 8]> {
        let may_assume = self.unit.loop_classes.parses < MAX_PARSES && self.map.blocks[header].is_code();
        let assume = |(index, &value): (usize, &Value)| {
            if self.b.graph.ty(value) != Type::Ref || !may_assume {
                return (value, Stamp::Any);
            }
            let brought = self.unit.loop_classes.brought.get(&(self.method, self.bci.0, index)).copied();
            let class = match (self.vector_class(self.b.stamp(value)), brought) {
                (_, Some(None)) => None,
                (None, Some(Some(class))) => self.guard_class(value, class).then_some(class),
                (known, _) => known,
            };
            (value, class.map_or(Stamp::Any, Stamp::exactly))
        };
        entry.iter().enumerate().map(assume).collect()
    }

    /// Returns whether it has added the guard, which must be able to pass.
    fn guard_class(&mut self, object: Value, class: ClassId) -> bool {
        let known = self.b.reference(object);
        if !self.may_speculate() || known.always_null || known.exact {
            return false;
        }
        let (mut failed, expected) = (Label::default(), self.b.class(class));
        self.mark();
        self.b.goto_if_constant(Condition::Eq, object, 0, RARELY, &mut failed);
        let actual = self.b.class_of(object);
        self.b.goto_if(Condition::Ne, actual, expected, RARELY, &mut failed);
        let passed = self.b.suspend();
        self.b.bind(failed);
        self.deoptimize_for(None, &self.stack.clone());
        self.b.resume(passed);
        true
    }

    /// Compares what a back edge to a block of bytecode brings with what its `header` assumes.
    pub(super) fn check_classes(&mut self, block: Block, header: Block, args: &[Value]) {
        for (index, &arg) in args.iter().enumerate().filter(|it| self.b.graph.ty(*it.1) == Type::Ref) {
            let assumed = self.b.graph[self.b.graph[header].params[index]].stamp.reference().class;
            let (brought, key) =
                (self.vector_class(self.b.stamp(arg)), (self.method, self.map.blocks[block].start.0, index));
            let classes = &mut self.unit.loop_classes;
            let may_guard = self.unit.options.speculate && classes.parses < MAX_PARSES;
            if brought != assumed && (assumed.is_some() || (may_guard && !classes.brought.contains_key(&key))) {
                classes.brought.insert(key, brought.filter(|_| assumed.is_none()));
                classes.has_changed = true;
            }
        }
    }
}
