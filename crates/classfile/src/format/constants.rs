//! Each constant refers to constants of the right kinds, and those spell legal names (JVMS 4.4).

use super::{check_field, check_method, names};
use crate::constant::invalid_index;
use crate::error::ensure;
use crate::mutf8::{self, to_str};
use crate::{ClassFile, Constant, Error, ReferenceKind, Result};

pub(super) fn check(class: &ClassFile) -> Result<()> {
    class
        .constants
        .entries()
        .iter()
        .enumerate()
        .try_for_each(|(index, &constant)| check_constant(class, index as u16, constant))?;
    for bootstrap in &class.bootstrap_methods {
        let is_handle = matches!(class.constants.get(bootstrap.method), Constant::MethodHandle { .. });
        ensure!(is_handle, "bootstrap_method_index {} has bad constant type", bootstrap.method);
        for argument in bootstrap.arguments.iter() {
            ensure!(class.constants.get(argument).is_loadable(), "argument_index {argument} has bad constant type");
        }
    }
    Ok(())
}

fn check_constant(class: &ClassFile, index: u16, constant: Constant) -> Result<()> {
    let (pool, major) = (&class.constants, class.version.major);
    let needs_version = |first: u16, tag: u8| {
        ensure!(major >= first, "Class file version does not support constant tag {tag}");
        Ok(())
    };
    // The name and the descriptor are checked at their `NameAndType`. A user only has to take the right sort.
    let typed_as = |name_and_type, is_method: bool| {
        let (name, descriptor) = pool.name_and_type(name_and_type)?;
        match (is_method, descriptor.starts_with(b"(")) {
            (true, false) => check_method(name, descriptor, major),
            (false, true) => check_field(name, descriptor, major),
            _ => Ok(()),
        }
    };
    let has_bootstrap = |number: u16| {
        ensure!(!class.bootstrap_methods.is_empty(), "Missing BootstrapMethods attribute");
        ensure!(usize::from(number) < class.bootstrap_methods.len(), "Short length on BootstrapMethods");
        Ok(())
    };
    match constant {
        Constant::Unusable | Constant::Integer(_) | Constant::Float(_) | Constant::Long(_) | Constant::Double(_) => {}
        Constant::Utf8(text) => ensure!(mutf8::is_valid(text, major < 48), "Illegal UTF8 string in constant pool"),
        Constant::Class { name } => {
            let name = pool.utf8(name)?;
            let is_legal = names::is_class_name(name) && (name.starts_with(b"[") || names::suits_version(name, major));
            ensure!(is_legal, "Illegal class name \"{}\"", to_str(name));
        }
        Constant::String { text } => _ = pool.utf8(text)?,
        Constant::NameAndType { .. } => {
            let (name, descriptor) = pool.name_and_type(index)?;
            if descriptor.starts_with(b"(") {
                check_method(name, descriptor, major)
            } else {
                check_field(name, descriptor, major)
            }?;
        }
        Constant::Field { class, name_and_type } => pool.class_name(class).and(typed_as(name_and_type, false))?,
        Constant::InterfaceMethod { class, name_and_type } => {
            pool.class_name(class).and(typed_as(name_and_type, true))?
        }
        Constant::Method { name_and_type, .. } => {
            let name = pool.member(index)?.name;
            typed_as(name_and_type, true)?;
            ensure!(name != b"<clinit>", "Bad method name at constant pool index {name_and_type}");
        }
        Constant::MethodHandle { kind, member } => needs_version(51, 15).and(check_handle(class, kind, member))?,
        Constant::MethodType { descriptor } => {
            needs_version(51, 16)?;
            let descriptor = pool.utf8(descriptor)?;
            if !names::is_method_descriptor(descriptor) {
                return Err(super::illegal_signature("Method", b"", descriptor));
            }
        }
        Constant::Dynamic { bootstrap_method, name_and_type } => {
            needs_version(55, 17).and(typed_as(name_and_type, false)).and(has_bootstrap(bootstrap_method))?;
        }
        Constant::InvokeDynamic { bootstrap_method, name_and_type } => {
            needs_version(51, 18).and(typed_as(name_and_type, true)).and(has_bootstrap(bootstrap_method))?;
        }
        Constant::Module { .. } => return Err(Error::format(format_args!("Unknown constant tag 19"))),
        Constant::Package { .. } => return Err(Error::format(format_args!("Unknown constant tag 20"))),
    }
    Ok(())
}

fn check_handle(class: &ClassFile, kind: ReferenceKind, member: u16) -> Result<()> {
    use ReferenceKind::*;
    match (kind, class.constants.get(member)) {
        (GetField | GetStatic | PutField | PutStatic, Constant::Field { .. }) => return Ok(()),
        (InvokeVirtual | InvokeStatic | InvokeSpecial | NewInvokeSpecial, Constant::Method { .. }) => {}
        (InvokeStatic | InvokeSpecial, Constant::InterfaceMethod { .. }) if class.version.major >= 52 => {}
        (InvokeInterface, Constant::InterfaceMethod { .. }) => {}
        _ => return Err(invalid_index(member)),
    }
    let name = class.constants.member(member)?.name;
    if kind == NewInvokeSpecial {
        ensure!(name == b"<init>", "Bad constructor name at constant pool index {member}");
    } else {
        ensure!(!name.starts_with(b"<"), "Bad method name at constant pool index {member}");
    }
    Ok(())
}
