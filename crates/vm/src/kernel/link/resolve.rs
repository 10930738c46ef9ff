//! Resolves symbolic references to classes, fields and methods (JVMS 5.4.3). Nothing here initializes a class.

use super::define::incompatible;
use super::failures::resolve_once;
use super::messages::{self, method_name};
use super::selection::select_special;
use super::{access, constraints, find_field, find_method, is_signature_polymorphic, linker};
use crate::meta::{Constant, MemberRef, Resolved, Use};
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
    let load = |env: &mut Env| {
        let target = env.require_class(class.loader, name)?;
        access::check_class(env, class.this, target).map(|()| target)
    };
    resolve_once(env, class, index, load, Resolved::set_class)?;
    Ok(class.resolved[usize::from(index)].class().expect("a resolved class"))
}

/// Like [`find_field`], but throws.
pub fn lookup_field(env: &mut Env, named: Link<Class>, name: Symbol, descriptor: Symbol) -> Result<Link<Field>> {
    find_field(named, name, descriptor).ok_or_else(|| messages::no_such_field(env, named, name, descriptor))
}

/// Resolves the field that an instruction of `user` accesses.
pub fn resolve_field(env: &mut Env, user: Link<Method>, index: u16, how: Use) -> Result<Link<Field>> {
    let class = user.constants;
    let Constant::Field(member) = class.constant(index) else { return Err(wrong_constant(env, class, index)) };
    let entry = &class.resolved[usize::from(index)];
    if let Some(field) = entry.field(how) {
        return Ok(field);
    }
    let named = resolve_class(env, class, member.class)?;
    let field = lookup_field(env, named, member.name, member.descriptor)?;
    access::check_field(env, class.this, named, field)?;
    if field.is_static() != matches!(how, Use::GetStatic | Use::PutStatic) {
        let expected = if field.is_static() { "non-static" } else { "static" };
        return Err(incompatible(env, format!("Expected {expected} field {named}.{}", field.name)));
    }
    let is_final_store = field.is_final() && matches!(how, Use::PutField | Use::PutStatic);
    if is_final_store {
        access::check_final_update(env, user, named, field)?;
    }
    constraints::check_field(env, class.this, field)?;
    // All methods share the entry. If one of them must not store through it, each store is checked.
    if !(is_final_store && class.guards_final_fields() && class.pool[usize::from(index)].has_late_store()) {
        entry.set_field(field, how);
    }
    Ok(field)
}

/// What a call instruction resolved to.
#[derive(Clone, Copy, Debug)]
pub enum Callee {
    /// For `invokespecial` the method to run, if [`check_special`] passes. Otherwise the one to dispatch on.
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
        let method = method_name(&named.java_name(), name, descriptor);
        let tag = if names_interface { "Methodref" } else { "InterfaceMethodref" };
        return Err(incompatible(env, format!("Method '{method}' must be {tag} constant")));
    }
    if how == Use::InvokeVirtual && is_signature_polymorphic(named, name) && linker(name, descriptor).is_none() {
        return Ok(Callee::CallSite);
    }
    let reference = MethodReference { caller: Some(class.this), is_constrained: true, named, name, descriptor, how };
    let method = reference.resolve(env)?;
    let target = reference.target(env, method)?;
    // An entry has room for one method, so the rare call that selects another is resolved each time.
    if target == method && !(how == Use::InvokeSpecial && target.is_abstract()) {
        entry.set_method(method, how);
    }
    Ok(Callee::Method(target))
}

/// How an instruction or a method handle names a method.
#[derive(Clone, Copy)]
pub struct MethodReference {
    /// Without one, there is no access control.
    pub caller: Option<Link<Class>>,
    /// Whether the caller's loader must agree about the types in the descriptor.
    pub is_constrained: bool,
    pub named: Link<Class>,
    pub name: Symbol,
    pub descriptor: Symbol,
    pub how: Use,
}

impl MethodReference {
    /// For `invokespecial` the method to run, and otherwise the one to dispatch on.
    pub fn link(self, env: &mut Env) -> Result<Link<Method>> {
        let target = self.resolve(env).and_then(|method| self.target(env, method))?;
        if self.how == Use::InvokeSpecial && target.is_abstract() {
            return Err(messages::abstract_method(env, self.named, target));
        }
        Ok(target)
    }

    fn resolve(self, env: &mut Env) -> Result<Link<Method>> {
        let Self { caller, named, name, descriptor, how, .. } = self;
        if how == if named.is_interface() { Use::InvokeVirtual } else { Use::InvokeInterface } {
            let (found, expected) = if named.is_interface() { ("interface", "class") } else { ("class", "interface") };
            return Err(incompatible(env, format!("Found {found} {named}, but {expected} was expected")));
        }
        let as_named = || method_name(&named.java_name(), name, descriptor);
        let found = is_signature_polymorphic(named, name).then(|| linker(name, descriptor)).flatten();
        let Some(method) = found.or_else(|| find_method(named, name, descriptor)) else {
            return Err(env.throw("java/lang/NoSuchMethodError", format!("'{}'", as_named())));
        };
        caller.map_or(Ok(()), |caller| access::check_method(env, caller, named, method))?;
        self.constrain(env, method)?;
        if method.is_constructor() && method.holder != named {
            let message = format!("{named}: method '{}' not found", method_name("", name, descriptor));
            return Err(env.throw("java/lang/NoSuchMethodError", message));
        }
        let is_indirect = |caller: &Link<Class>| *caller != named && !caller.interfaces.contains(&named);
        let complaint = match (how, method.is_static(), named.is_interface()) {
            (Use::InvokeStatic, true, _) => None,
            (Use::InvokeStatic, false, _) => {
                Some(format!("Expected static method '{}'", messages::resolved(named, method)))
            }
            (_, true, true) => Some(format!("Expected instance not static method '{}'", as_named())),
            (_, true, false) => Some(format!("Expecting non-static method '{}'", method.external_name())),
            (Use::InvokeSpecial, _, true) => caller.filter(is_indirect).map(|caller| {
                let method = messages::resolved(named, method);
                format!("Interface method reference: '{method}', is not in a direct superinterface of {caller}")
            }),
            _ => None,
        };
        complaint.map_or(Ok(method), |complaint| Err(incompatible(env, complaint)))
    }

    fn target(self, env: &mut Env, method: Link<Method>) -> Result<Link<Method>> {
        if self.how != Use::InvokeSpecial {
            return Ok(method);
        }
        let target = select_special(env, self.caller, self.named, method)?;
        if target != method {
            self.constrain(env, target)?;
        }
        Ok(target)
    }

    fn constrain(self, env: &mut Env, method: Link<Method>) -> Result<()> {
        let caller = self.caller.filter(|_| self.is_constrained);
        caller.map_or(Ok(()), |caller| constraints::check_method(env, caller, self.named, method))
    }
}

/// The interface that the receiver of the resolved call at `index` must implement, if the call has one. The verifier
/// lets any object pass for an interface (JVMS 4.10.1.2).
pub fn receiver_interface(class: Link<Class>, index: u16, how: Use, method: Link<Method>) -> Option<Link<Class>> {
    match how {
        Use::InvokeInterface => class.named_by(index),
        Use::InvokeSpecial if class.is_interface() && !method.is_constructor() => Some(class.this),
        _ => None,
    }
}

/// The last checks of the `invokespecial` that resolved the constant at `index` to `target`.
pub(crate) fn check_special(
    env: &mut Env,
    class: Link<Class>,
    index: u16,
    target: Link<Method>,
    receiver: Option<Link<Class>>,
) -> Result<()> {
    match receiver.zip(receiver_interface(class, index, Use::InvokeSpecial, target)) {
        Some((receiver, interface)) if !receiver.is_subtype_of(interface) => {
            Err(messages::illegal_receiver(env, receiver, interface))
        }
        _ if target.is_abstract() => {
            Err(messages::abstract_method(env, class.named_by(index).expect("a resolved class"), target))
        }
        _ => Ok(()),
    }
}
