//! What the compiler may assume of a field: that it is constant, or that it changes only when the thread synchronizes.
#![expect(unsafe_code, reason = "reads fields and elements by their offsets")]

use compiler::ir::{Constant, Location};
use compiler::vm::FieldInfo;
use heap::ObjRef;
use vm::meta::{ClassFlags, FieldFlags};
use vm::{Class, Field, Link};

use super::View;
use super::objects::{Slot, read};
use crate::ids::Identified;

/// The packages of the JDK that no reflection opens in practice, and whose speed rests on folding final fields.
const TRUSTED_PACKAGES: &[&str] = &[
    "java/lang",
    "java/lang/invoke",
    "java/util/concurrent/atomic",
    "jdk/internal/foreign",
    "jdk/internal/foreign/layout",
    "jdk/internal/reflect",
    "sun/invoke/util",
];
const TRUSTED_CLASSES: &[&str] =
    &["java/util/Optional", "java/util/OptionalDouble", "java/util/OptionalInt", "java/util/OptionalLong"];

/// Fields that are declared `final`, and that the VM writes anyway.
fn is_rewritten(field: Link<Field>) -> bool {
    let holder = field.holder;
    holder.loader.is_boot()
        && ((holder.name == "java/lang/System" && ["in", "out", "err"].iter().any(|&name| field.name == name))
            || (holder.name == "java/lang/invoke/CallSite" && field.name == "target"))
}

/// The plain fields whose changes every thread must see by its next safepoint, so that no load of one may be reused.
const ASYNCHRONOUS: &[(&str, &str)] = &[
    // The collector clears it.
    ("java/lang/ref/Reference", "referent"),
    // `MutableCallSite.syncAll` and `SwitchPoint` promise it.
    ("java/lang/invoke/CallSite", "target"),
    ARENA_STATE,
];

/// Closing a shared arena frees its memory once each thread has been seen outside an access. Only code that is then
/// deoptimized may reuse a load of this.
const ARENA_STATE: (&str, &str) = ("jdk/internal/foreign/MemorySessionImpl", "state");

pub(super) fn is_arena_state(field: Link<Field>) -> bool {
    field.name == ARENA_STATE.1 && field.holder.name == ARENA_STATE.0 && field.holder.loader.is_boot()
}

fn is_asynchronous(field: Link<Field>) -> bool {
    field.holder.loader.is_boot()
        && ASYNCHRONOUS.iter().any(|&(class, name)| field.name == name && field.holder.name == class)
}

/// An interpreter that is partially evaluated promises it of all its final fields, and so `trusts_all`.
pub fn is_trusted_final(field: Link<Field>, trusts_all: bool) -> bool {
    let holder = field.holder;
    let is_listed = || {
        TRUSTED_PACKAGES.iter().any(|&name| holder.package.name == name)
            || TRUSTED_CLASSES.iter().any(|&name| holder.name == name)
    };
    field.is_truly_final()
        && !field.is_static()
        && (trusts_all
            || holder.flags.has(ClassFlags::HIDDEN | ClassFlags::RECORD)
            || (holder.loader.is_boot() && is_listed()))
        && !is_rewritten(field)
}

impl View<'_> {
    pub(super) fn field_info(&self, field: Link<Field>) -> FieldInfo {
        let location = match field {
            _ if is_asynchronous(field) => Location::Internal,
            _ if is_trusted_final(field, self.oracle.specialization().is_some()) => Location::Final,
            _ => Location::Field,
        };
        FieldInfo {
            id: field.id(),
            holder: field.holder.id(),
            offset: field.offset,
            storage: super::storage(field.kind),
            location,
            order: if field.is_volatile() { abi::Order::Volatile } else { abi::Order::Plain },
            is_stable: field.flags.has(FieldFlags::STABLE),
        }
    }

    /// The thread must not be in native state.
    pub(super) fn constant_value(&self, field: Link<Field>, receiver: Option<ObjRef>) -> Option<Constant> {
        let (object, is_final) = if field.is_static() {
            let is_final = field.is_truly_final() && field.holder.is_initialized() && !is_rewritten(field);
            (field.statics().get()?, is_final)
        } else {
            (receiver.filter(|&object| Class::of(object).is_subtype_of(field.holder))?, is_trusted_final(field, false))
        };
        let is_stable = field.flags.has(FieldFlags::STABLE);
        if !(is_final || is_stable) || !self.oracle.is_constant(field) {
            return None;
        }
        // SAFETY: the object is the holder's statics, or an instance of the holder.
        let value = self.constant(unsafe { read(object, field.offset as usize, field.kind) })?;
        // Reflection and deserialization may yet fill the stable field of an instance, final or not.
        let is_settled = is_final && (field.is_static() || !is_stable);
        (is_settled || value != Constant::zero(value.ty())).then_some(value)
    }

    /// The thread must not be in native state.
    pub(super) fn element_value(&self, array: ObjRef, index: u32) -> Option<Constant> {
        let class = Class::of(array);
        let (kind, shift) = (class.component?.kind, u32::from(class.shape.element_shift));
        if index >= array.array_length() {
            return None;
        }
        let offset = abi::object::array_base(shift) as usize + ((index as usize) << shift);
        // SAFETY: the index is within the array.
        self.constant(unsafe { read(array, offset, kind) })
    }

    fn constant(&self, slot: Slot) -> Option<Constant> {
        match slot {
            Slot::Primitive(value) => Some(value),
            Slot::Reference(None) => Some(Constant::Null),
            Slot::Reference(Some(object)) => self.embed(object).map(Constant::Object),
        }
    }
}
