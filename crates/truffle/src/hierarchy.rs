//! Finds the calls that have only one target among the classes in use. Interpreters count on those being inlined.

use std::sync::atomic::Ordering::Relaxed;

use compiler::vm::LikelyTarget;
use jit::{Identified, select};
use rustc_hash::FxHashMap;
use vm::{Class, Link, Method};

/// For each class or interface: how many classes had been loaded, and which of them below it can have instances.
#[derive(Default)]
pub(crate) struct Hierarchy(FxHashMap<Link<Class>, (u32, Vec<Link<Class>>)>);

impl Hierarchy {
    /// The target of `method` for every instance of `bound` that can exist so far. A class that comes later, or that is
    /// hidden or another loader's, fails the guard.
    pub(crate) fn only_target(&mut self, method: Link<Method>, bound: Link<Class>) -> Option<LikelyTarget> {
        if bound.loader.is_boot() {
            return None;
        }
        let (all, (count, below)) = (&bound.loader.classes, self.0.entry(bound).or_default());
        let loaded = vm::world().meta.loaded_classes.load(Relaxed);
        // More classes cannot make several targets one.
        if *count != loaded && (below.iter().all(|it| !it.is_initialized()) || only_target(method, below).is_some()) {
            let fits =
                |class: &Link<Class>| class.is_subtype_of(bound) && !class.is_abstract() && !class.is_interface();
            (*count, *below) = (loaded, all.iter().filter(fits).collect());
        }
        only_target(method, below)
    }
}

fn only_target(method: Link<Method>, classes: &[Link<Class>]) -> Option<LikelyTarget> {
    let mut classes = classes.iter().copied().filter(|class| class.is_initialized());
    let first = classes.next()?;
    let (target, mut receiver) = (select(first, method)?, Some(first.id()));
    for class in classes {
        select(class, method).filter(|&it| it == target)?;
        receiver = None;
    }
    Some(LikelyTarget { method: target.id(), receiver, probability: 1.0 })
}
