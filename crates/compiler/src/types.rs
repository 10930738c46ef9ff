//! Reasoning about stamps that needs the class hierarchy.

use crate::ir::{Reference, Stamp};
use crate::vm::{ClassId, ClassKind, Vm};

pub(crate) fn component(vm: &dyn Vm, class: ClassId) -> Option<ClassId> {
    match vm.class(class).kind {
        ClassKind::ReferenceArray(component) => Some(component),
        _ => None,
    }
}

/// The innermost component of an array of references, and any other class itself.
fn element(vm: &dyn Vm, class: ClassId) -> ClassId {
    component(vm, class).map_or(class, |component| element(vm, component))
}

/// Whether the class has no subtype but itself.
pub(crate) fn is_leaf(vm: &dyn Vm, class: ClassId) -> bool {
    let info = vm.class(class);
    match info.kind {
        ClassKind::Instance => info.is_final,
        ClassKind::Interface => false,
        ClassKind::ReferenceArray(component) => is_leaf(vm, component),
        ClassKind::PrimitiveArray(_) | ClassKind::Primitive => true,
    }
}

fn involves_interface(vm: &dyn Vm, class: ClassId) -> bool {
    vm.class(element(vm, class)).kind == ClassKind::Interface
}

pub(crate) fn instance(vm: &dyn Vm, class: ClassId, non_null: bool) -> Stamp {
    Stamp::Reference(Reference { class: Some(class), exact: is_leaf(vm, class), non_null, always_null: false })
}

/// What the verifier guarantees of a reference whose type has this descriptor in `context`. It does not check
/// interfaces (JVMS 4.10.1.2), so of an array of them only `Object[]` is certain.
pub(crate) fn declared_reference(vm: &dyn Vm, context: ClassId, descriptor: &[u8]) -> Stamp {
    let class = match descriptor {
        b"Ljava/lang/Object;" => None,
        [b'[', b'L' | b'[', ..] => (vm.class_named(context, descriptor).filter(|&it| !involves_interface(vm, it)))
            .or_else(|| object_array(vm, context)),
        [b'L' | b'[', ..] => vm.class_named(context, descriptor).filter(|&it| !involves_interface(vm, it)),
        _ => None,
    };
    class.map_or(Stamp::Any, |class| instance(vm, class, false))
}

/// What is known of a value read from a field or returned from a method, both of which narrow small integers.
pub(crate) fn declared(vm: &dyn Vm, context: ClassId, descriptor: &[u8]) -> Stamp {
    match descriptor {
        b"Z" => Stamp::BOOLEAN,
        b"B" => Stamp::between(i8::MIN.into(), i8::MAX.into()),
        b"S" => Stamp::between(i16::MIN.into(), i16::MAX.into()),
        b"C" => Stamp::between(0, u16::MAX.into()),
        _ => declared_reference(vm, context, descriptor),
    }
}

/// The class `Object[]`.
pub(crate) fn object_array(vm: &dyn Vm, any_class: ClassId) -> Option<ClassId> {
    let object = std::iter::successors(Some(any_class), |&class| vm.class(class).superclass).last()?;
    vm.array_class(object).filter(|_| is_object(vm, object))
}

fn is_object(vm: &dyn Vm, class: ClassId) -> bool {
    let info = vm.class(class);
    info.superclass.is_none() && info.kind == ClassKind::Instance
}

/// Whether an object with this stamp is certain to be an instance of `target`, or certain not to be.
pub(crate) fn is_instance(vm: &dyn Vm, object: Reference, target: ClassId) -> Option<bool> {
    let Some(class) = object.class else { return is_object(vm, target).then_some(true) };
    if vm.is_subtype(class, target) {
        return Some(true);
    }
    let is_related = || vm.is_subtype(target, class) || involves_interface(vm, class) || involves_interface(vm, target);
    (object.exact || !is_related()).then_some(false)
}

/// What holds of a value that has one stamp or the other.
pub(crate) fn union(vm: &dyn Vm, a: Stamp, b: Stamp) -> Stamp {
    match (a, b) {
        _ if a == b => a,
        (Stamp::Integer(a), Stamp::Integer(b)) => Stamp::Integer(a.union(b)),
        (Stamp::Reference(null), Stamp::Reference(other)) | (Stamp::Reference(other), Stamp::Reference(null))
            if null.always_null =>
        {
            Stamp::Reference(Reference { non_null: false, ..other })
        }
        (Stamp::Reference(a), Stamp::Reference(b)) => Stamp::Reference(Reference {
            class: a.class.zip(b.class).and_then(|(a, b)| common_supertype(vm, a, b)),
            exact: a.exact && b.exact && a.class == b.class,
            non_null: a.non_null && b.non_null,
            always_null: false,
        }),
        _ => Stamp::Any,
    }
}

fn common_supertype(vm: &dyn Vm, a: ClassId, b: ClassId) -> Option<ClassId> {
    if a == b || vm.is_subtype(a, b) {
        return Some(b);
    }
    std::iter::successors(Some(a), |&class| vm.class(class).superclass).find(|&class| vm.is_subtype(b, class))
}

/// What holds of a value that has both stamps. Where one stamp cannot say all of it, the newer prevails; where they
/// contradict each other the code is dead, and the older stays.
pub(crate) fn intersection(vm: &dyn Vm, older: Stamp, newer: Stamp) -> Stamp {
    match (older, newer) {
        (Stamp::Any, _) => newer,
        (Stamp::Integer(a), Stamp::Integer(b)) => Stamp::Integer(a.intersection(b).unwrap_or(a)),
        (Stamp::Reference(a), Stamp::Reference(b)) if !a.always_null => {
            if b.always_null {
                return if a.non_null { older } else { newer };
            }
            let keeps_class = match (a.class, b.class) {
                (Some(old), Some(new)) => a.exact || (!b.exact && (old == new || vm.is_subtype(old, new))),
                (_, new) => new.is_none(),
            };
            Stamp::Reference(Reference { non_null: a.non_null || b.non_null, ..if keeps_class { a } else { b } })
        }
        _ => older,
    }
}
