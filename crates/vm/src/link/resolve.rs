//! Resolves symbolic references to classes, fields and methods (JVMS 5.4.3). Nothing here initializes a class.

use classfile::access as flag;

use super::define::incompatible;
use super::dispatch::maximally_specific;
use super::failures::remembering;
use super::{access, constraints, is_signature_polymorphic, linker, messages};
use crate::meta::{Constant, FieldFlags, MemberRef, Use};
use crate::{Class, Env, Field, Link, Method, Result, Symbol, Throw};

/// Verified code names only constants of the right kind, but reflection may be handed any index.
pub(super) fn wrong_constant(env: &mut Env, class: Link<Class>, index: u16) -> Throw {
    env.throw("java/lang/ClassFormatError", format!("Invalid constant pool index {index} in class file {}", class.name))
}

#[inline]
pub fn resolve_class(env: &mut Env, class: Link<Class>, index: u16) -> Result<Link<Class>> {
    match class.resolved.get(usize::from(index)).and_then(|entry| entry.class()) {
        Some(target) => Ok(target),
        None => resolve_class_slowly(env, class, index),
    }
}

fn resolve_class_slowly(env: &mut Env, class: Link<Class>, index: u16) -> Result<Link<Class>> {
    let Constant::Class(name) = class.constant(index) else { return Err(wrong_constant(env, class, index)) };
    let target = remembering(env, class, index, |env| {
        let target = env.require_class(class.loader, name)?;
        access::check_class(env, class, target).map(|()| target)
    })?;
    class.resolved[usize::from(index)].set_class(target);
    Ok(target)
}

/// Field lookup (JVMS 5.4.3.2).
pub fn find_field(class: Link<Class>, name: Symbol, descriptor: Symbol) -> Option<Link<Field>> {
    let matches = |field: &Link<Field>| {
        field.name == name && field.descriptor == descriptor && !field.flags.has(FieldFlags::INJECTED)
    };
    let mut supertypes = class.interfaces.iter().chain(&class.superclass);
    class
        .fields
        .iter()
        .copied()
        .find(matches)
        .or_else(|| supertypes.find_map(|&other| find_field(other, name, descriptor)))
}

/// Resolves the field that an instruction of `user` accesses.
pub fn resolve_field(env: &mut Env, user: Link<Method>, index: u16, how: Use) -> Result<Link<Field>> {
    let class = user.holder;
    let Constant::Field(member) = class.constant(index) else { return Err(wrong_constant(env, class, index)) };
    let entry = &class.resolved[usize::from(index)];
    if let Some(field) = entry.field(how) {
        return Ok(field);
    }
    let named = resolve_class(env, class, member.class)?;
    let field =
        find_field(named, member.name, member.descriptor).ok_or_else(|| messages::no_such_field(env, named, member))?;
    access::check_field(env, class, named, field)?;
    if field.is_static() != matches!(how, Use::GetStatic | Use::PutStatic) {
        let expected = if field.is_static() { "non-static" } else { "static" };
        return Err(incompatible(env, format!("Expected {expected} field {named}.{}", field.name)));
    }
    if field.is_final() && matches!(how, Use::PutField | Use::PutStatic) {
        access::check_final_update(env, user, field)?;
    }
    constraints::check_field(env, class, field)?;
    entry.set_field(field, how);
    Ok(field)
}

/// Method lookup (JVMS 5.4.3.3, 5.4.3.4), without signature polymorphism.
pub fn find_method(class: Link<Class>, name: Symbol, descriptor: Symbol) -> Option<Link<Method>> {
    let is_member = |method: &Link<Method>| {
        method.holder == class || !class.is_interface() || method.access & (flag::PUBLIC | flag::STATIC) == flag::PUBLIC
    };
    class.ancestry().find_map(|class| class.declared_method(name, descriptor)).filter(is_member).or_else(|| {
        let candidates = maximally_specific(class.all_interfaces(), name, descriptor);
        candidates.iter().find(|method| !method.is_abstract()).or(candidates.first()).copied()
    })
}

/// Like [`find_method`], but it also finds `invokeBasic` and the `linkTo…` methods, and throws.
pub fn lookup_method(env: &mut Env, class: Link<Class>, name: Symbol, descriptor: Symbol) -> Result<Link<Method>> {
    let found = is_signature_polymorphic(class, name).then(|| linker(name, descriptor)).flatten();
    let found = found.or_else(|| find_method(class, name, descriptor));
    found.filter(|method| !method.is_constructor() || method.holder == class).ok_or_else(|| {
        env.throw(
            "java/lang/NoSuchMethodError",
            format!("'{}'", messages::method_name(&class.java_name(), name, descriptor)),
        )
    })
}

/// What a call instruction resolved to.
#[derive(Clone, Copy, Debug)]
pub enum Callee {
    /// For `invokespecial` the method to run, and otherwise the one to dispatch on.
    Method(Link<Method>),
    /// A signature-polymorphic call, for [`super::link_call_site`].
    CallSite,
}

pub fn resolve_method(env: &mut Env, class: Link<Class>, index: u16, how: Use) -> Result<Callee> {
    let (member, names_interface) = match class.constant(index) {
        Constant::Method(member) => (member, false),
        Constant::InterfaceMethod(member) => (member, true),
        _ => return Err(wrong_constant(env, class, index)),
    };
    let entry = &class.resolved[usize::from(index)];
    if let Some(method) = entry.method(how) {
        return Ok(Callee::Method(method));
    }
    let MemberRef { name, descriptor, .. } = member;
    let named = resolve_class(env, class, member.class)?;
    if named.is_interface() != names_interface && matches!(how, Use::InvokeStatic | Use::InvokeSpecial) {
        let method = messages::method_name(&named.java_name(), name, descriptor);
        let tag = if names_interface { "Methodref" } else { "InterfaceMethodref" };
        return Err(incompatible(env, format!("Method '{method}' must be {tag} constant")));
    }
    if named.is_interface() != names_interface {
        let (found, expected) = if names_interface { ("class", "interface") } else { ("interface", "class") };
        return Err(incompatible(env, format!("Found {found} {named}, but {expected} was expected")));
    }
    if how == Use::InvokeVirtual && is_signature_polymorphic(named, name) && linker(name, descriptor).is_none() {
        return Ok(Callee::CallSite);
    }
    let method = lookup_method(env, named, name, descriptor)?;
    access::check_method(env, class, named, method)?;
    constraints::check_method(env, class, method)?;
    if method.is_static() != (how == Use::InvokeStatic) {
        let expected = match how {
            Use::InvokeStatic => "Expected static method",
            Use::InvokeVirtual => "Expecting non-static method",
            _ => "Expected instance not static method",
        };
        return Err(incompatible(env, format!("{expected} '{}'", method.external_name())));
    }
    let target = if how == Use::InvokeSpecial { special_target(env, class, named, method)? } else { method };
    // An entry has room for one method, so the rare call that selects another is resolved each time.
    if target == method {
        entry.set_method(method, how);
    }
    Ok(Callee::Method(target))
}

/// The method that `invokespecial` in `caller` runs, when it names `method` in `named` (JVMS 6.5).
pub fn special_target(
    env: &mut Env,
    caller: Link<Class>,
    named: Link<Class>,
    method: Link<Method>,
) -> Result<Link<Method>> {
    let is_super_call =
        !method.is_constructor() && !named.is_interface() && named != caller && caller.is_subtype_of(named);
    let start = caller.superclass.filter(|_| is_super_call).unwrap_or(named);
    let target =
        if start == named { method } else { find_method(start, method.name, method.descriptor).unwrap_or(method) };
    if target.holder.is_interface() && target.holder != start {
        let candidates = maximally_specific(start.all_interfaces(), target.name, target.descriptor);
        if candidates.iter().filter(|method| !method.is_abstract()).count() > 1 {
            return Err(messages::conflict(env, start, target));
        }
    }
    if target.is_abstract() {
        return Err(env.throw("java/lang/AbstractMethodError", format!("'{}'", target.external_name())));
    }
    Ok(target)
}
