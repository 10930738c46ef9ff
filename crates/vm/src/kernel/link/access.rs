//! Access control (JVMS 5.4.4).

use classfile::access::{ABSTRACT, PRIVATE, PROTECTED, PUBLIC, STATIC};

use super::define::incompatible;
use super::modules::{is_exported, reads};
use super::{messages, resolve_class};
use crate::meta::{ClassFlags, Constant};
use crate::{Class, Env, Field, Link, Method, Result, Throw, world};

pub fn can_access_class(from: Link<Class>, target: Link<Class>) -> bool {
    let target = target.element();
    // Until the JDK has defined its modules, only `java.base` runs.
    let before_modules = world().java_base().object.get().is_none();
    let visible =
        || before_modules || (reads(from.module(), target.module()) && is_exported(target.package, from.module()));
    target.is_primitive() || from.package == target.package || (target.is_public() && visible())
}

fn illegal(env: &mut Env, message: String) -> Throw {
    env.throw("java/lang/IllegalAccessError", message)
}

/// Why the modules keep `from` from a public class.
fn module_complaint(env: &Env, from: Link<Class>, target: Link<Class>) -> String {
    let (mine, theirs) = (messages::module_name(env, from.module()), messages::module_name(env, target.module()));
    let reason = if reads(from.module(), target.module()) {
        format!("{theirs} does not export {} to {mine}", target.package.name.dotted())
    } else {
        format!("{mine} does not read {theirs}")
    };
    format!("class {from} (in {mine}) cannot access class {target} (in {theirs}) because {reason}")
}

pub fn check_class(env: &mut Env, from: Link<Class>, target: Link<Class>) -> Result<()> {
    if can_access_class(from, target) {
        return Ok(());
    }
    let target = target.element();
    let message = if target.is_public() {
        module_complaint(env, from, target)
    } else {
        format!("failed to access class {target} from class {from} ({})", messages::places(env, target, from))
    };
    Err(illegal(env, message))
}

/// Why a sealed `supertype` does not permit `class`.
fn sealing_complaint(env: &Env, class: Link<Class>, supertype: Link<Class>) -> Option<String> {
    let names_class = |&index: &u16| matches!(supertype.constant(index), Constant::Class(name) if name == class.name);
    let within = |place: String, class: Link<Class>| {
        format!("{class} is in {place} {}", messages::loader_name(env, class.loader))
    };
    let module = |class: Link<Class>| {
        let name = class.module().name.map_or("unnamed module".into(), |name| name.to_string());
        within(format!("module '{name}' with loader"), class)
    };
    let package =
        |class: Link<Class>| within(format!("package '{}' with classloader", class.package.name.dotted()), class);
    Some(if !supertype.flags.has(ClassFlags::SEALED) {
        return None;
    } else if supertype.module() != class.module() {
        format!("Failed same module check: subclass {}, and sealed class {}", module(class), module(supertype))
    } else if !class.is_public() && class.package != supertype.package {
        format!(
            "Failed same package check: non-public subclass {}, and sealed class {}",
            package(class),
            package(supertype)
        )
    } else if !supertype.info.permitted_subclasses.iter().any(names_class) {
        format!("Failed listed permitted subclass check: class {class} is not a permitted subclass of {supertype}")
    } else {
        return None;
    })
}

/// Checks that a new class may extend and implement what it names, and override what it does. Of several faults, it
/// reports the one that `java` does.
pub(super) fn check_supertypes(env: &mut Env, class: Link<Class>) -> Result<()> {
    for supertype in class.superclass.into_iter().chain(class.interfaces.iter().rev().copied()) {
        let role = if supertype.is_interface() { "superinterface" } else { "superclass" };
        if let Some(complaint) = sealing_complaint(env, class, supertype) {
            return Err(incompatible(env, complaint));
        }
        if !can_access_class(class, supertype) {
            let message = if supertype.is_public() {
                format!(
                    "{role} {} failed: {}",
                    if supertype.is_interface() { "check" } else { "access check" },
                    module_complaint(env, class, supertype)
                )
            } else {
                let is_abstract = if supertype.is_abstract() && !supertype.is_interface() { "abstract " } else { "" };
                format!(
                    "class {class} cannot access its {is_abstract}{role} {supertype} ({})",
                    messages::places(env, class, supertype)
                )
            };
            return Err(illegal(env, message));
        }
    }
    let overridden = super::dispatch::overridden_final(class);
    overridden.map_or(Ok(()), |method| Err(incompatible(env, format!("class {class} overrides final method {method}"))))
}

/// The host of the nest that `class` is in. A class whose claim does not hold is its own host.
pub fn nest_host(env: &mut Env, class: Link<Class>) -> Result<Link<Class>> {
    if let Some(host) = class.nest_host.get() {
        return Ok(host);
    }
    let host = claimed_host(env, class)?.unwrap_or(class);
    class.nest_host.set(host);
    Ok(host)
}

/// Whether [`nest_host`] will ask no loader.
pub fn is_nest_known(class: Link<Class>) -> bool {
    let Constant::Class(host) = class.constant(class.info.nest_host) else { return true };
    class.nest_host.get().is_some() || class.loader.find(host).is_some()
}

/// The host that `class` names, or why that is not its host.
fn claimed_host(env: &mut Env, class: Link<Class>) -> Result<std::result::Result<Link<Class>, String>> {
    let Constant::Class(name) = class.constant(class.info.nest_host) else { return Ok(Ok(class)) };
    let host = match resolve_class(env, class, class.info.nest_host) {
        Ok(host) => host,
        Err(throw) => {
            let error = match env.catch_only(throw, "java/lang/VirtualMachineError") {
                Ok(grave) => return Err(env.throw_object(grave)),
                Err(throw) => env.catch(throw),
            };
            let detail = env.message_of(error).map(|message| format!(": {message}")).unwrap_or_default();
            return Ok(Err(format!(
                "Nest host resolution of {class} with host {name} failed: {}{detail}",
                error.class()
            )));
        }
    };
    let names_class = |&index: &u16| matches!(host.constant(index), Constant::Class(name) if name == class.name);
    let reason = if host.package != class.package {
        "types are in different packages"
    } else if !host.info.nest_members.iter().any(names_class) {
        "current type is not listed as a nest member"
    } else {
        return Ok(Ok(host));
    };
    let [mine, theirs] = [class, host].map(|class| messages::loader_name(env, class.loader));
    Ok(Err(format!("Type {class} (loader: {mine}) is not a nest member of type {host} (loader: {theirs}): {reason}")))
}

/// Whether `from` may use a member of `holder` with the flags `access`, which it reaches through `named`.
pub fn can_access_member(
    env: &mut Env,
    from: Link<Class>,
    named: Link<Class>,
    holder: Link<Class>,
    access: u16,
) -> Result<bool> {
    if access & PUBLIC != 0 || from == holder {
        return Ok(true);
    }
    if access & PRIVATE != 0 {
        return Ok(nest_host(env, from)? == nest_host(env, holder)?);
    }
    let related = access & STATIC != 0 || named.is_subtype_of(from) || from.is_subtype_of(named);
    let inherits = !from.is_interface() && from.is_subtype_of(holder);
    Ok(from.package == holder.package || (access & PROTECTED != 0 && inherits && related))
}

fn refuse_member<T>(env: &mut Env, from: Link<Class>, holder: Link<Class>, access: u16, member: String) -> Result<T> {
    let adjectives = [(ABSTRACT, "abstract "), (PROTECTED, "protected "), (PRIVATE, "private ")];
    let adjectives: String = adjectives.iter().filter(|(flag, _)| access & flag != 0).map(|(_, word)| *word).collect();
    let mut message =
        format!("class {from} tried to access {adjectives}{member} ({})", messages::places(env, from, holder));
    let mut false_claims = Vec::new();
    for class in [from, holder].into_iter().filter(|class| access & PRIVATE != 0 && !class.is_hidden()) {
        false_claims.extend(claimed_host(env, class)?.err());
    }
    if !false_claims.is_empty() {
        message += &format!(", ({})", false_claims.join(", "));
    }
    Err(illegal(env, message))
}

pub fn check_field(env: &mut Env, from: Link<Class>, named: Link<Class>, field: Link<Field>) -> Result<()> {
    if can_access_member(env, from, named, field.holder, field.access)? {
        return Ok(());
    }
    refuse_member(env, from, field.holder, field.access, format!("field {field}"))
}

pub fn check_method(env: &mut Env, from: Link<Class>, named: Link<Class>, method: Link<Method>) -> Result<()> {
    // An array's `clone` is public (JLS 10.7).
    if (named.is_array() && method.name == "clone")
        || can_access_member(env, from, named, method.holder, method.access)?
    {
        return Ok(());
    }
    refuse_member(env, from, method.holder, method.access, format!("method '{}'", method.external_name()))
}

/// Only its own class writes a final field, and since Java 9 only in an initializer.
pub(super) fn check_final_update(
    env: &mut Env,
    user: Link<Method>,
    named: Link<Class>,
    field: Link<Field>,
) -> Result<()> {
    let (kind, initializer) = if field.is_static() { ("static", "<clinit>") } else { ("non-static", "<init>") };
    let origin = if user.holder != field.holder {
        format!("a different class ({}) than the field's declaring class", user.holder)
    } else if user.holder.guards_final_fields() && user.name != initializer {
        format!("a different method ({}) than the initializer method {initializer} ", user.name)
    } else {
        return Ok(());
    };
    Err(illegal(env, format!("Update to {kind} final field {named}.{} attempted from {origin}", field.name)))
}
