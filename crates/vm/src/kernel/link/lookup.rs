//! Finds the field or method that a name and a descriptor mean in a class (JVMS 5.4.3.2 to 5.4.3.4).

use classfile::access::{PUBLIC, STATIC};
use smallvec::SmallVec;

use crate::meta::{Dispatch, FieldFlags};
use crate::{Class, Field, Link, Method, Symbol};

pub fn find_field(class: Link<Class>, name: Symbol, descriptor: Symbol) -> Option<Link<Field>> {
    find_field_where(class, name, descriptor, |_| true)
}

/// Like [`find_field`], but a field that `is_wanted` refuses hides no other.
pub fn find_field_where(
    class: Link<Class>,
    name: Symbol,
    descriptor: Symbol,
    is_wanted: fn(&Field) -> bool,
) -> Option<Link<Field>> {
    let matches = |field: &Link<Field>| {
        field.name == name
            && field.descriptor == descriptor
            && !field.flags.has(FieldFlags::INJECTED)
            && is_wanted(field)
    };
    let mut supertypes = class.interfaces.iter().chain(&class.superclass);
    class
        .fields
        .iter()
        .copied()
        .find(matches)
        .or_else(|| supertypes.find_map(|&other| find_field_where(other, name, descriptor, is_wanted)))
}

/// Knows nothing of signature polymorphism. Where the JVMS allows any superinterface's method, it picks `java`'s.
pub fn find_method(class: Link<Class>, name: Symbol, descriptor: Symbol) -> Option<Link<Method>> {
    let is_member = |method: &Link<Method>| {
        method.holder == class || !class.is_interface() || method.access & (PUBLIC | STATIC) == PUBLIC
    };
    class.ancestry().find_map(|class| class.declared_method(name, descriptor)).filter(is_member).or_else(|| {
        match interface_methods(class.all_interfaces(), name, descriptor)[..] {
            [] => None,
            [only] => Some(only),
            ref all => sole_default(all)
                .or_else(|| interface_methods(superinterfaces(&class), name, descriptor).first().copied()),
        }
    })
}

pub(super) type Methods = SmallVec<[Link<Method>; 4]>;

/// The inheritable methods that the interfaces among `types` declare.
pub(super) fn interface_methods(
    types: impl IntoIterator<Item = Link<Class>>,
    name: Symbol,
    descriptor: Symbol,
) -> Methods {
    let interfaces = types.into_iter().filter(|class| class.is_interface());
    let declared = interfaces.filter_map(|class| class.declared_method(name, descriptor));
    declared.filter(|method| method.dispatch == Dispatch::Interface).collect()
}

/// Those of `all` that are maximally specific (JVMS 5.4.3.3) and have code.
pub(super) fn specific_defaults(all: &[Link<Method>]) -> Methods {
    let is_overridden =
        |method: Link<Method>| all.iter().any(|&other| other != method && other.holder.is_subtype_of(method.holder));
    all.iter().copied().filter(|&method| !method.is_abstract() && !is_overridden(method)).collect()
}

pub(super) fn sole_default(all: &[Link<Method>]) -> Option<Link<Method>> {
    if let [only] = specific_defaults(all)[..] { Some(only) } else { None }
}

/// All superinterfaces, with those of the direct supertypes before the direct ones.
pub(super) fn superinterfaces(class: &Class) -> Vec<Link<Class>> {
    fn add(class: &Class, all: &mut Vec<Link<Class>>) {
        for supertype in class.direct_supertypes() {
            if !all.contains(&supertype) {
                add(&supertype, all);
            }
        }
        for interface in &class.interfaces {
            if !all.contains(interface) {
                all.push(*interface);
            }
        }
    }
    let mut all = Vec::new();
    add(class, &mut all);
    all
}
