//! Class hierarchy analysis: a virtual call that has one target among the loaded classes needs no guard.
//!
//! It assumes that no class is loaded that gives the call another, and says so in a dependency. Calls through an
//! interface are left to guards, since the verifier does not prove that a receiver implements it.

use super::Parser;
use crate::ir::{Stamp, Value};
use crate::record::Dependency;
use crate::vm::{ClassKind, Dispatch, MethodId};

impl Parser<'_, '_> {
    /// The one method that the receiver, which is not null, can select so far.
    pub(super) fn devirtualize_by_hierarchy(
        &mut self,
        method: MethodId,
        dispatch: Dispatch,
        receiver: Value,
    ) -> Option<MethodId> {
        // A call that hardly runs is not worth a recompilation.
        if !self.can_depend() || self.b.is_cold() || !matches!(dispatch, Dispatch::Virtual { .. }) {
            return None;
        }
        let (vm, known) = (self.b.vm, self.b.reference(receiver).class);
        let holder = vm.method(method).holder;
        let is_bound = |&class: &_| vm.class(class).kind == ClassKind::Instance && vm.is_subtype(class, holder);
        let bound = known.filter(is_bound).unwrap_or(holder);
        let likely = vm.likely_targets(self.method, self.bci.0, method, known);
        let seen = if let [only] = likely[..] { only.receiver } else { None };

        let is_concrete = |&class: &_| !vm.class(class).slow_allocation && vm.is_subtype(class, bound);
        if vm.has_one_concrete_subtype(bound)
            && let Some(class) = [bound].into_iter().chain(seen).find(is_concrete)
        {
            let target = vm.select(class, method)?;
            self.unit.dependencies.push(Dependency::OneConcreteSubtype(bound));
            self.b.refine(receiver, Stamp::exactly(class));
            return Some(target);
        }
        // A guard on the only class that was seen also decides the calls that the target makes on its receiver.
        if seen.is_some() && likely[0].probability >= 1.0 - f32::EPSILON && self.may_speculate() {
            return None;
        }
        let target = vm.select(bound, method).filter(|&target| !vm.is_overridden(target))?;
        self.unit.dependencies.push(Dependency::NotOverridden(target));
        Some(target)
    }
}
