//! Finds the calls that have only one target among the classes in use. Interpreters count on those being inlined.

use compiler::vm::LikelyTarget;
use jit::{Identified, select};
use vm::{Class, Link, Method};

/// The target of `method` for every instance of `bound` that can exist so far. A class that comes later, or that is
/// hidden or another loader's, fails the guard.
pub(crate) fn only_target(method: Link<Method>, bound: Link<Class>) -> Option<LikelyTarget> {
    if bound.loader.is_boot() {
        return None;
    }
    let has_instances = |class: &Link<Class>| class.is_initialized() && !class.is_abstract() && !class.is_interface();
    let mut classes = bound.loader.classes.iter().filter(|class| class.is_subtype_of(bound)).filter(has_instances);
    let first = classes.next()?;
    let (target, mut receiver) = (select(first, method)?, Some(first.id()));
    for class in classes {
        select(class, method).filter(|&it| it == target)?;
        receiver = None;
    }
    Some(LikelyTarget { method: target.id(), receiver, probability: 1.0 })
}
