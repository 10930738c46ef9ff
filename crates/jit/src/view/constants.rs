//! What the compiler may assume of a field: that it is constant, or that it changes only when the thread synchronizes.
#![expect(unsafe_code, reason = "reads fields and elements by their offsets")]

use compiler::ir::{Constant, Location};
use compiler::vm::FieldInfo;
use heap::ObjRef;
use vm::bindings::{Member, call_site, memory_session_impl, reference, system};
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
    "jdk/incubator/vector",
    "jdk/internal/foreign",
    "jdk/internal/foreign/layout",
    "jdk/internal/reflect",
    "sun/invoke/util",
];
const TRUSTED_CLASSES: &[&str] =
    &["java/util/Optional", "java/util/OptionalDouble", "java/util/OptionalInt", "java/util/OptionalLong"];

/// Fields that are declared `final`, and that the VM writes anyway.
const REWRITTEN: [Member; 4] =
    [system::IN.member(), system::OUT.member(), system::ERR.member(), call_site::TARGET.member()];

/// The plain fields whose changes every thread must see by its next safepoint, so that no load of one may be reused.
const ASYNCHRONOUS: [Member; 3] = [
    // The collector clears it.
    reference::REFERENT.member(),
    // `MutableCallSite.syncAll` and `SwitchPoint` promise it.
    call_site::TARGET.member(),
    // Closing a shared arena frees its memory once each thread has been seen outside an access. Only code that is then
    // deoptimized may reuse a load of this.
    memory_session_impl::STATE.member(),
];

fn is_among(members: &[Member], field: Link<Field>) -> bool {
    field.holder.loader.is_boot() && members.iter().any(|member| member.is(field))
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
        && !is_among(&REWRITTEN, field)
}

impl View<'_> {
    pub(super) fn field_info(&self, field: Link<Field>) -> FieldInfo {
        let location = match field {
            _ if is_among(&ASYNCHRONOUS, field) => Location::Internal,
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
            let is_final = field.is_truly_final() && field.holder.is_initialized() && !is_among(&REWRITTEN, field);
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
