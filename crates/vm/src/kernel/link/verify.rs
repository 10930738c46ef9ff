//! Shows a class's metadata to the bytecode verifier (JVMS 5.4.1), and loads the classes that it asks about.

use classfile::verify::{self, Body, Error, Hierarchy, Operand, Subject};
use classfile::{Bci, ExceptionHandler, MemberRef, access};

use super::{find_field, find_method};
use crate::meta::{self, Constant, FieldFlags};
use crate::{Class, Env, Link, Method, Result, Symbol, Throw};

/// As in `java`, what the boot loader defines is trusted.
pub(super) fn verify(env: &mut Env, class: Link<Class>) -> Result<()> {
    if class.loader.is_boot() || class.is_array() {
        return Ok(());
    }
    verify::verify(&subject(&class), &mut Loading { env, class: class.this }).map_err(|error| match error {
        Error::Verify(message) => env.throw("java/lang/VerifyError", message),
        Error::Format(message) => env.throw("java/lang/ClassFormatError", message),
        Error::Hierarchy(throw) => throw,
    })
}

fn subject(class: &Class) -> Subject<'_> {
    let fields = class.fields.iter().filter(|field| !field.flags.has(FieldFlags::INJECTED));
    Subject {
        major_version: class.version.into(),
        name: class.name.bytes(),
        super_name: class.superclass.as_ref().map(|superclass| superclass.name.bytes()),
        interfaces: class.interfaces.iter().map(|interface| interface.name.bytes()).collect(),
        fields: fields.map(|field| (field.name.bytes(), field.descriptor.bytes())).collect(),
        operands: class.pool.iter().map(|entry| operand(class, entry.decode())).collect(),
        bodies: class.methods.iter().filter(|method| !method.code.is_empty()).map(|method| body(method)).collect(),
    }
}

fn operand<'a>(holder: &'a Class, constant: Constant) -> Operand<'a> {
    let member = |operand: fn(MemberRef<'a>) -> Operand<'a>, member: meta::MemberRef| {
        let Constant::Class(class) = holder.constant(member.class) else { return Operand::None };
        operand(MemberRef {
            class: class.kept_by(holder),
            name: member.name.kept_by(holder),
            descriptor: member.descriptor.kept_by(holder),
        })
    };
    match constant {
        Constant::Unused | Constant::Utf8(_) => Operand::None,
        Constant::Integer(_) => Operand::Value(b"I"),
        Constant::Float(_) => Operand::Value(b"F"),
        Constant::Long(_) => Operand::Value(b"J"),
        Constant::Double(_) => Operand::Value(b"D"),
        Constant::String(_) => Operand::Value(b"Ljava/lang/String;"),
        Constant::MethodHandle { .. } => Operand::Value(b"Ljava/lang/invoke/MethodHandle;"),
        Constant::MethodType(_) => Operand::Value(b"Ljava/lang/invoke/MethodType;"),
        Constant::Dynamic { descriptor, .. } => Operand::Value(descriptor.kept_by(holder)),
        Constant::Class(name) => Operand::Class(name.kept_by(holder)),
        Constant::Field(field) => member(Operand::Field, field),
        Constant::Method(method) => member(Operand::Method, method),
        Constant::InterfaceMethod(method) => member(Operand::InterfaceMethod, method),
        Constant::InvokeDynamic { name, descriptor, .. } => {
            Operand::CallSite { name: name.kept_by(holder), descriptor: descriptor.kept_by(holder) }
        }
    }
}

fn body(method: &Method) -> Body<'_> {
    let handlers = method.info.handlers.iter().map(|entry| ExceptionHandler {
        start: Bci(entry.start),
        end: Bci(entry.end),
        handler: Bci(entry.target),
        catch_type: entry.catch_type,
    });
    Body {
        name: method.name.bytes(),
        descriptor: method.descriptor.bytes(),
        is_static: method.is_static(),
        max_locals: method.max_locals,
        max_stack: method.max_stack,
        bytes: method.code.as_slice(),
        handlers: handlers.collect(),
        stack_map_table: method.info.stack_map.as_slice(),
        local_scopes: method.info.local_variables.iter().map(|local| (Bci(local.start), local.length)).collect(),
    }
}

/// The classes as the loader of `class` sees them.
struct Loading<'s, 'e> {
    env: &'e mut Env<'s>,
    class: Link<Class>,
}

impl Loading<'_, '_> {
    fn load(&mut self, name: &[u8]) -> Result<Link<Class>> {
        // No loader finds a hidden class by its name.
        if name == self.class.name.bytes() {
            return Ok(self.class);
        }
        self.env.require_class(self.class.loader, *Symbol::temporary(name))
    }
}

impl Hierarchy for Loading<'_, '_> {
    type Error = Throw;

    fn is_interface(&mut self, class: &[u8]) -> Result<bool> {
        Ok(self.load(class)?.is_interface())
    }

    fn is_subclass(&mut self, class: &[u8], ancestor: &[u8]) -> Result<bool> {
        let (ancestor, class) = (self.load(ancestor)?, self.load(class)?);
        Ok(class.ancestry().any(|class| class == ancestor))
    }

    fn is_protected_elsewhere(&mut self, member: MemberRef) -> bool {
        let Some(named) = self.class.ancestry().skip(1).find(|class| class.name.bytes() == member.class) else {
            return false;
        };
        let (name, descriptor) = (Symbol::temporary(member.name), Symbol::temporary(member.descriptor));
        let found = if member.descriptor.starts_with(b"(") {
            find_method(named, *name, *descriptor).map(|method| (method.access, method.holder))
        } else {
            find_field(named, *name, *descriptor).map(|field| (field.access, field.holder))
        };
        found.is_some_and(|(flags, holder)| flags & access::PROTECTED != 0 && holder.package != self.class.package)
    }
}
