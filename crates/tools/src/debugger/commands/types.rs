//! `ReferenceType`, `ClassType`, `InterfaceType`, `Method` and `ClassLoaderReference`.

use classfile::access;
use vm::meta::{Constant, FieldFlags};
use vm::{Class, Env, Known, Link, Symbol};

use super::{class_file, heap, objects};
use crate::debugger::ids::{is_prepared, signature, status};
use crate::debugger::invocation::{self, Target};
use crate::debugger::wire::{Error, Input, Outcome, Output, out_of_memory, require};
use crate::debugger::{arrays_of, classes, primitives};

pub(super) const INVOKE_METHOD: u8 = 3;
/// What marks a synthetic member, beside the class file's flag.
const SYNTHETIC: i32 = 0xf000_0000_u32.cast_signed();

impl Output {
    pub(super) fn generic(&mut self, signature: Option<Symbol>) -> &mut Self {
        self.name(signature.as_deref().unwrap_or_default())
    }

    fn member(&mut self, [name, descriptor]: [Symbol; 2], generic: Option<Option<Symbol>>, access: u16) -> &mut Self {
        self.name(&name).name(&descriptor);
        generic.inspect(|&generic| _ = self.generic(generic));
        self.int(i32::from(access) | if access & access::SYNTHETIC != 0 { SYNTHETIC } else { 0 })
    }
}

pub(super) fn reference_type(env: &mut Env, number: u8, input: &mut Input, out: &mut Output) -> Outcome {
    let class = input.class(env)?;
    let (info, has_file) = (class.current().info, !class.is_array() && !class.is_primitive());
    let prepared = || require(is_prepared(class) || !has_file, Error::ClassNotPrepared).map(|()| class.current());
    match number {
        // Signature
        1 => out.string(&signature(class)),
        // ClassLoader
        2 => out.object(env, class.loader.object.get().map(|loader| env.handle(loader))),
        // Modifiers
        3 => out.int(vm::link::modifiers(class) | if has_file { class.access & access::SUPER } else { 0 }),
        // Fields, FieldsWithGeneric
        4 | 14 => {
            let declared = prepared()?.fields.values().filter(|field| !field.flags.has(FieldFlags::INJECTED));
            out.list(declared, |out, it| {
                out.field(env, it).member([it.name, it.descriptor], (number == 14).then_some(it.signature), it.access)
            })
        }
        // Methods, MethodsWithGeneric
        5 | 15 => out.list(prepared()?.methods.values(), |out, it| {
            let generic = (number == 15).then_some(it.info.signature);
            out.method(env, it.current()).member([it.name, it.descriptor], generic, it.access)
        }),
        // GetValues
        6 => return objects::get_fields(env, None, input, out),
        // SourceFile
        7 => out.name(&info.source_file.ok_or(Error::AbsentInformation)?),
        // NestedTypes
        8 => out.list(classes(env).into_iter().filter(|&it| is_nested(it, class)), |out, it| out.tagged_class(env, it)),
        // Status
        9 => out.int(status(class)),
        // Interfaces
        10 => out.list(class.interfaces.values().filter(|_| has_file), |out, interface| out.class(env, interface)),
        // ClassObject
        11 => out.object(env, env.mirror(class)),
        // SourceDebugExtension
        12 => out.string(&class_file::debug_extension(class)?),
        // SignatureWithGeneric
        13 => out.string(&signature(class)).generic(info.signature),
        // Instances
        16 => out.list(heap::instances(env, class, input.int()?)?, |out, object| out.tagged(env, object)),
        // ClassFileVersion
        17 if has_file => out.int(class.current().version).int(info.minor_version),
        17 => return Err(Error::AbsentInformation),
        // ConstantPool
        18 => return class_file::constant_pool(class, out),
        // Module
        19 => out.object(env, class.module().object.get().map(|module| env.handle(module))),
        _ => return Err(Error::NotImplemented),
    };
    Ok(())
}

/// Whether `inner` is a member of `outer`, or is declared in its code.
fn is_nested(inner: Link<Class>, outer: Link<Class>) -> bool {
    let is_named = |index, name| matches!(inner.constant(index), Constant::Class(named) if named == name);
    let is_member = || {
        inner.info.inner_classes.iter().any(|row| is_named(row.inner, inner.name) && is_named(row.outer, outer.name))
    };
    inner.loader == outer.loader
        && !inner.is_array()
        && is_prepared(inner)
        && (is_named(inner.info.enclosing_class, outer.name) || is_member())
}

pub(super) fn class_type(env: &mut Env, number: u8, input: &mut Input, out: &mut Output) -> Outcome {
    let class = input.class(env)?;
    match number {
        // Superclass
        1 => _ = out.class(env, class.superclass.filter(|_| !class.is_interface())),
        // SetValues
        2 => objects::set_fields(env, None, input)?,
        // InvokeMethod, NewInstance
        INVOKE_METHOD | 4 => {
            let target = if number == INVOKE_METHOD { Target::Static } else { Target::Constructor };
            invocation::request(env, (target, class, input.thread(env)?), input, out)?;
        }
        _ => return Err(Error::NotImplemented),
    }
    Ok(())
}

pub(super) fn method(env: &mut Env, number: u8, input: &mut Input, out: &mut Output) -> Outcome {
    input.class(env)?;
    // IsObsolete
    if number == 4 {
        out.boolean(input.0.starts_with(&[0; 8]) || input.method(env).map(|_| false)?);
        return Ok(());
    }
    let method = input.method(env)?;
    match number {
        1 | 2 | 5 if method.is_native() => return Err(Error::NativeMethod),
        // LineTable
        1 => {
            let length = if method.has_bytecode() { method.code.len() } else { class_file::bytecode(method).len() };
            out.long(if length == 0 { u64::MAX } else { 0 }).long((length as u64).wrapping_sub(1));
            out.list(method.info.lines.values(), |out, line| out.long(line.start.into()).int(line.number));
        }
        // VariableTable, VariableTableWithGeneric
        2 | 5 => class_file::variable_table(method, number == 5, out)?,
        // Bytecodes
        3 => _ = out.bytes(&class_file::bytecode(method)),
        _ => return Err(Error::NotImplemented),
    }
    Ok(())
}

/// The classes that a loader has defined or was asked for, and the arrays of those and of primitives.
pub(super) fn visible_classes(env: &mut Env, input: &mut Input, out: &mut Output) -> Outcome {
    let is_loader = |class: Link<Class>| class.is_subtype_of(Known::ClassLoader.class());
    let object = input.nullable(env)?;
    require(object.is_none_or(|object| is_loader(object.class())), Error::InvalidClassLoader)?;
    let loader = vm::link::admit_loader(env, object).map_err(|throw| out_of_memory(env, throw))?;
    let all = loader.classes.iter().chain(primitives()).flat_map(arrays_of);
    out.list(all, |out, class| out.tagged_class(env, class));
    Ok(())
}
