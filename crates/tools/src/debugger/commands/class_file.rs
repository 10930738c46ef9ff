//! What only a class's file has: the types of locals, a source map, and code with the file's own constant indices.

use classfile::{ClassFile, Code, mutf8};
use vm::{Class, Link, Method};

use crate::debugger::wire::{Error, Outcome, Output, require};

/// The magic number and the versions.
const POOL_START: usize = 8;

fn with_file<T>(class: Link<Class>, read: impl FnOnce(&ClassFile, &[u8]) -> Option<T>) -> Outcome<T> {
    require(!class.is_array() && !class.is_primitive(), Error::AbsentInformation)?;
    let bytes = vm::link::class_file(class);
    ClassFile::parse_trusted(&bytes).ok().and_then(|file| read(&file, &bytes)).ok_or(Error::AbsentInformation)
}

fn with_code<T>(method: Link<Method>, read: impl FnOnce(&ClassFile, &Code) -> Option<T>) -> Outcome<T> {
    with_file(method.holder, |file, _| {
        let is_it = |it: &&classfile::Method| (it.name, it.descriptor) == (&method.name, &method.descriptor);
        read(file, file.methods.iter().find(is_it)?.code.as_ref()?)
    })
}

pub(crate) fn debug_extension(class: Link<Class>) -> Outcome<String> {
    with_file(class, |file, _| {
        let is_it = |name| file.constants.utf8(name).is_ok_and(|name| name == b"SourceDebugExtension");
        let text = file.attributes.iter().find(|attribute| is_it(attribute.name_index))?.data;
        Some(if mutf8::is_valid(text, true) { mutf8::to_str(text) } else { String::from_utf8_lossy(text) }.into_owned())
    })
}

pub(super) fn constant_pool(class: Link<Class>, out: &mut Output) -> Outcome {
    with_file(class, |file, bytes| {
        let entries = bytes.get(POOL_START + 2..POOL_START + classfile::ConstantPool::size(&bytes[POOL_START..])?)?;
        out.count(file.constants.entries().len()).bytes(entries);
        Some(())
    })
}

/// Empty if it has none.
pub(super) fn bytecode(method: Link<Method>) -> Vec<u8> {
    with_code(method, |_, code| Some(code.bytes.to_vec())).unwrap_or_default()
}

pub(super) fn variable_table(method: Link<Method>, is_generic: bool, out: &mut Output) -> Outcome {
    with_code(method, |file, code| {
        let text = |index| file.constants.utf8(index).unwrap_or_default();
        // A compiler gives a method without variables no table.
        file.methods.iter().filter_map(|other| other.code.as_ref()).flat_map(Code::local_variables).next()?;
        out.int(method.argument_slots).list(code.local_variables(), |out, local| {
            out.long(local.start.0.into()).name(text(local.name)).name(text(local.descriptor));
            if is_generic {
                let generic = code.local_variable_types().find(|it| (it.start, it.slot) == (local.start, local.slot));
                out.name(generic.map_or(b"", |generic| text(generic.descriptor)));
            }
            out.int(local.length).int(local.slot)
        });
        Some(())
    })
}

/// The descriptor of the variable in a slot, if the class has it.
pub(super) fn local_type(method: Link<Method>, bci: u16, slot: usize) -> Option<Vec<u8>> {
    let found = with_code(method, |file, code| {
        let is_in_scope = |start: u16, length| bci.checked_sub(start).is_some_and(|distance| distance < length);
        let local =
            code.local_variables().find(|it| usize::from(it.slot) == slot && is_in_scope(it.start.0, it.length))?;
        file.constants.utf8(local.descriptor).ok().map(<[u8]>::to_vec)
    });
    found.ok().filter(|_| !method.is_obsolete())
}
