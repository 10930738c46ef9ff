//! Surveys what an initializer leaves behind.
//!
//! It assumes that the class's statics are the only way to what the initializer made. Caches are the exception, and
//! they hold nothing that a program can change.

use std::sync::atomic::Ordering::Relaxed;

use heap::{ObjRef, ShapeKind};
use rustc_hash::FxHashMap;
use vm::bindings::throwable;
use vm::{Class, Env, Field, Kind, Known, Link};

use super::Reason;
use super::access::Memory;
use crate::java::is_jdk;

/// What one class's statics may add to an image. A large buffer is cheaper to allocate than to read from a file.
const MAX_KEPT_BYTES: usize = 2 << 20;

/// Checks the objects that `class` made and keeps, and notes the arrays that only one static field leads to.
pub(super) fn survey(env: &Env, memory: &mut Memory, class: Link<Class>) -> Result<(), Reason> {
    // An image's objects are never collected, which a weak reference or a cleaner of the program could notice.
    let is_program = !is_jdk(class);
    let variables =
        class.fields.iter().filter(|it| it.is_static() && !it.is_truly_final() && it.kind == Kind::Reference);
    let mut values = variables.filter_map(|&field| env.field(None, field).object());
    if is_program && values.any(|value| value.class() != Known::String.class() && memory.is_own(class, value.get())) {
        return Err(Reason::Keeps("an object that a run could let go of"));
    }
    let mut references = FxHashMap::<ObjRef, u32>::default();
    let (mut pending, mut bytes) = (Vec::from_iter(class.static_references.get()), 0);
    while let Some(object) = pending.pop() {
        bytes += object.size();
        let kind = Class::of(object);
        if let Some(rule) = jdk::resume::forbidden(kind).filter(|rule| rule.applies_to(env, object)) {
            return Err(Reason::Keeps(rule.what));
        }
        if kind.is_subtype_of(Known::Throwable.class()) && throwable::BACKTRACE.bits(object) != 0 {
            return Err(Reason::Keeps("a stack trace"));
        }
        if is_program && kind.shape.kind == ShapeKind::WeakReference {
            return Err(Reason::Keeps("a weak reference"));
        }
        object.for_each_reference_slot(|slot| {
            if let Some(next) = ObjRef::from_bits(slot.load(Relaxed)).filter(|&next| memory.is_own(class, next)) {
                let count = references.entry(next).or_default();
                *count += 1;
                pending.extend((*count == 1).then_some(next));
            }
        });
    }
    if bytes > MAX_KEPT_BYTES {
        return Err(Reason::TooLarge);
    }
    let tables = class.fields.iter().filter(|field| field.is_static() && field.descriptor.starts_with(b"["));
    let is_alone = |field: &&Link<Field>| {
        env.field(None, **field).object().is_some_and(|array| references.get(&array.get()) == Some(&1))
    };
    memory.unaliased.extend(tables.filter(is_alone));
    Ok(())
}
