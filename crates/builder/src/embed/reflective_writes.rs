//! Finds the private and final fields that the program's reflection is likely to change.
//!
//! No analysis can name them all, and to suspect every field would keep many initializers of every large program from
//! running early. So a class that sets fields by reflection casts suspicion on its package, and on the names that it
//! spells.

use classfile::descriptor::package_name;
use classfile::{ClassFile, Constant, MemberRef};
use rustc_hash::FxHashSet;
use vm::meta::ClassFlags;
use vm::{Field, Link};

use crate::java::is_jdk;

#[derive(Clone, Default)]
pub(crate) struct ReflectiveWrites {
    packages: FxHashSet<Vec<u8>>,
    names: FxHashSet<Vec<u8>>,
}

fn opens_fields(method: MemberRef) -> bool {
    match method.class {
        b"java/lang/reflect/Field" => method.name.starts_with(b"set") && method.name != b"setAccessible",
        b"java/lang/invoke/MethodHandles" => method.name == b"privateLookupIn",
        b"java/lang/invoke/MethodHandles$Lookup" => method.name == b"unreflectSetter",
        _ => false,
    }
}

impl ReflectiveWrites {
    pub(crate) fn are_made_by(class: &ClassFile) -> bool {
        let methods = (0..).zip(class.constants.entries()).filter(|(_, it)| matches!(it, Constant::Method { .. }));
        methods.filter_map(|(index, _)| class.constants.member(index).ok()).any(opens_fields)
    }

    pub(crate) fn add(&mut self, class: &ClassFile) {
        self.packages.insert(package_name(class.name).to_vec());
        self.names.extend(class.constants.entries().iter().filter_map(|constant| match *constant {
            Constant::String { text } => class.constants.utf8(text).ok().map(<[u8]>::to_vec),
            _ => None,
        }));
    }

    /// Reflection cannot change a record or a lambda, and the JDK is closed to it.
    pub(crate) fn may_reach(&self, field: Link<Field>) -> bool {
        let holder = field.holder;
        let is_closed = !field.is_static() && holder.flags.has(ClassFlags::HIDDEN | ClassFlags::RECORD);
        !is_closed
            && !is_jdk(holder)
            && (self.packages.contains(package_name(&holder.name)) || self.names.contains(field.name.bytes()))
    }
}
