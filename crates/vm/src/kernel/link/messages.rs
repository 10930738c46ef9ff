//! Linkage errors. Programs and their users match on these messages, so they say what `java` says.

use classfile::descriptor::{method_source_name, source_name};

use super::define::incompatible;
use crate::bindings::class_loader;
use crate::meta::{LoaderKind, Module};
use crate::{Class, Env, Link, Loader, Method, Symbol, Throw};

pub fn method_name(class: &str, name: Symbol, descriptor: Symbol) -> String {
    method_source_name(class, &name.to_string(), &descriptor)
}

pub fn loader_name(env: &Env, loader: Link<Loader>) -> String {
    let Some(object) = loader.object.get().map(|object| env.handle(object)) else { return "'bootstrap'".to_owned() };
    class_loader::NAME_AND_ID.get(env, object).map_or_else(|| object.class().java_name(), |name| env.string(name))
}

pub(super) fn module_name(env: &Env, module: Link<Module>) -> String {
    let hash = || module.object.get().map_or(0, |object| env.identity_hash(env.handle(object)));
    module.name.map_or_else(|| format!("unnamed module @{:#010x}", hash()), |name| format!("module {name}"))
}

fn home(env: &Env, class: Link<Class>) -> String {
    let module = class.module().name.map_or_else(|| "unnamed module".to_owned(), |name| format!("module {name}"));
    format!("in {module} of loader {}", loader_name(env, class.loader))
}

/// `is in module java.base of loader 'bootstrap'`.
pub fn place(env: &Env, class: Link<Class>) -> String {
    format!("is {}", home(env, class))
}

/// `a.B is in unnamed module of loader 'x' @1, parent loader 'app'`.
pub(super) fn place_with_parent(env: &Env, class: Link<Class>) -> String {
    let custom = class.loader.object.get().filter(|_| class.loader.kind == LoaderKind::Custom);
    let parent = custom.map(|loader| super::loader_of(env, class_loader::PARENT.get(env, env.handle(loader))));
    let parent = parent.map(|parent| format!(", parent loader {}", loader_name(env, parent))).unwrap_or_default();
    format!("{class} {}{parent}", place(env, class))
}

/// Where two classes are.
pub fn places(env: &Env, first: Link<Class>, second: Link<Class>) -> String {
    if first.module() == second.module() {
        format!("{first} and {second} are {}", home(env, first))
    } else {
        format!("{first} {}; {second} {}", place(env, first), place(env, second))
    }
}

pub(super) fn kind_of(class: Link<Class>) -> &'static str {
    match (class.is_interface(), class.is_abstract()) {
        (true, _) => "interface",
        (false, true) => "abstract class",
        (false, false) => "class",
    }
}

pub(super) fn duplicate(env: &mut Env, class: Link<Class>) -> Throw {
    let (loader, kind, place) = (loader_name(env, class.loader), kind_of(class), place_with_parent(env, class));
    let message = format!("loader {loader} attempted duplicate {kind} definition for {class}. ({place})");
    env.throw("java/lang/LinkageError", message)
}

/// The class that declares what a reference to `named` resolved to, as `java` sees it.
pub(super) fn resolved_holder(named: Link<Class>, method: Link<Method>) -> Link<Class> {
    if super::is_overpass(named, method) { named } else { method.holder }
}

pub(super) fn resolved(named: Link<Class>, method: Link<Method>) -> String {
    method_name(&resolved_holder(named, method).java_name(), method.name, method.descriptor)
}

pub(super) fn no_such_field(env: &mut Env, class: Link<Class>, name: Symbol, descriptor: Symbol) -> Throw {
    let message = format!("Class {class} does not have member field '{} {name}'", source_name(&descriptor));
    env.throw("java/lang/NoSuchFieldError", message)
}

pub fn class_cast(env: &mut Env, class: Link<Class>, target: Link<Class>) -> Throw {
    let message = format!("class {class} cannot be cast to class {target} ({})", places(env, class, target));
    env.throw("java/lang/ClassCastException", message)
}

pub fn does_not_implement(env: &mut Env, class: Link<Class>, interface: Link<Class>) -> Throw {
    incompatible(env, format!("Class {class} does not implement the requested interface {interface}"))
}

/// The error for an `invokespecial` that has no code to run.
pub(super) fn abstract_method(env: &mut Env, class: Link<Class>, method: Link<Method>) -> Throw {
    let name = method_name(&class.java_name(), method.name, method.descriptor);
    env.throw("java/lang/AbstractMethodError", format!("'{name}'"))
}

/// The error for `invokespecial` in `interface` on an instance of `class`.
pub(crate) fn illegal_receiver(env: &mut Env, class: Link<Class>, interface: Link<Class>) -> Throw {
    let message = format!("Receiver class {class} must be the current class or a subtype of interface {interface}");
    env.throw("java/lang/IllegalAccessError", message)
}
