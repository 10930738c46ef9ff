//! Keeps the facts that class hierarchy analysis asks for, as classes are defined.
//!
//! They are a flag in each method and a count in each class, with no links from a class to its subclasses. So an image
//! carries them for nothing, and unloading leaves them alone: they then only say less than they could.

use crate::dependencies::{self, Dependency};
use crate::{Class, Env, Link, Method};

/// Accounts for a new class, before any instance of it can exist.
pub(super) fn add(env: &mut Env, class: Link<Class>) {
    if class.is_interface() {
        return;
    }
    let broken = |_: &Env| {
        let bounds = counted_in(class).filter(|bound| bound.has_one_concrete_subtype());
        newly_overridden(class).map(Dependency::NotOverridden).chain(bounds.map(Dependency::OneConcreteSubtype))
    };
    dependencies::change(env, broken, |_| {
        newly_overridden(class).for_each(|method| method.set_overridden());
        counted_in(class).for_each(|bound| bound.count_concrete_subtype());
    });
}

fn newly_overridden(class: Link<Class>) -> impl Iterator<Item = Link<Method>> {
    let slots = class.superclass.into_iter().flat_map(move |superclass| {
        (0..superclass.vtable().len()).map(move |slot| (superclass.vtable()[slot], class.vtable()[slot]))
    });
    slots.filter(|(inherited, own)| inherited != own && !inherited.is_overridden()).map(|(inherited, _)| inherited)
}

/// The class and its superclasses, as far as their counts change.
fn counted_in(class: Link<Class>) -> impl Iterator<Item = Link<Class>> {
    let ancestry = std::iter::successors(Some(class), |class| class.superclass);
    ancestry.take_while(move |bound| !class.is_abstract() && !bound.has_many_concrete_subtypes())
}
