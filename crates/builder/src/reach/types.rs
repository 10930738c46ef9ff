//! The classes that have instances, and what they make of a dispatched call.

use jit::{Identified, LikelyTarget};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vm::link::find_method;
use vm::meta::Dispatch;
use vm::{Class, Link, Method};

#[derive(Default)]
pub(crate) struct Types {
    /// For each type, its instantiated subtypes in the order they were found.
    instantiated: FxHashMap<Link<Class>, Vec<Link<Class>>>,
}

pub(super) fn supertypes(class: Link<Class>) -> impl Iterator<Item = Link<Class>> {
    class.ancestry().chain(class.all_interfaces())
}

pub(super) fn is_concrete(class: Link<Class>) -> bool {
    !class.is_abstract() && !class.is_interface()
}

/// What a call of `method` runs on an instance of `receiver`. An abstract receiver stands for a subtype that overrides
/// nothing.
pub(super) fn select(receiver: Link<Class>, method: Link<Method>) -> Option<Link<Method>> {
    let in_tables =
        (is_concrete(receiver) || method.dispatch == Dispatch::Direct).then(|| jit::select(receiver, method)).flatten();
    in_tables.or_else(|| find_method(receiver, method.name, method.descriptor).filter(|it| !it.is_abstract()))
}

/// How often a call goes where the analysis saw it go.
const CONFIDENCE: f32 = 0.98;

impl Types {
    /// Returns whether the class is new.
    pub(super) fn add(&mut self, class: Link<Class>) -> bool {
        let is_new = !self.instantiated(class).contains(&class);
        if is_new {
            supertypes(class).for_each(|supertype| self.instantiated.entry(supertype).or_default().push(class));
        }
        is_new
    }

    pub(crate) fn instantiated(&self, bound: Link<Class>) -> &[Link<Class>] {
        self.instantiated.get(&bound).map_or(&[], Vec::as_slice)
    }

    /// What a call of `method` runs on instances of all `bounds`, if that is at most two methods.
    pub(crate) fn likely_targets(&self, method: Link<Method>, bounds: &[Link<Class>]) -> SmallVec<[LikelyTarget; 2]> {
        let fewest = bounds.iter().map(|&bound| self.instantiated(bound)).min_by_key(|classes| classes.len());
        let receivers =
            fewest.unwrap_or_default().iter().filter(|class| bounds.iter().all(|&bound| class.is_subtype_of(bound)));
        let mut likely = SmallVec::<[LikelyTarget; 2]>::new();
        for (receiver, target) in receivers.filter_map(|&receiver| Some((receiver, jit::select(receiver, method)?))) {
            if let Some(known) = likely.iter_mut().find(|known| known.method == target.id()) {
                known.receiver = None;
            } else if likely.len() == likely.inline_size() {
                return SmallVec::new();
            } else {
                likely.push(LikelyTarget { method: target.id(), receiver: Some(receiver.id()), probability: 0.0 });
            }
        }
        let share = CONFIDENCE / likely.len() as f32;
        likely.iter_mut().for_each(|target| target.probability = share);
        likely
    }
}
