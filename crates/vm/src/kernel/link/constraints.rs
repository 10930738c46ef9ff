//! Loader constraints (JVMS 5.3.4): two loaders whose classes pass each other a type must mean one class by its name.
//!
//! Only a custom loader can disagree with another, and none defines a class in `java.*`. So most programs never
//! record a constraint, and an image holds none.

use std::sync::MutexGuard;

use classfile::descriptor;
use rustc_hash::FxHashMap;

use super::lookup::superinterfaces;
use super::messages::{self, kind_of, loader_name, place_with_parent};
use super::selection::{Selected, search, select_virtually};
use crate::meta::{Dispatch, Freed, LoaderKind, TemporarySymbol};
use crate::{Class, Env, Field, HoldsLinks, Link, Loader, Method, Result, Symbol, Throw};

/// What is asked of a name that a loader has yet to load.
struct Promise {
    /// Keeps the symbol in its key.
    _name: TemporarySymbol,
    class: Option<Link<Class>>,
    /// While no class is fixed: the loaders that must agree, which have not loaded the name either.
    peers: Vec<Link<Loader>>,
}

#[derive(Default)]
pub(super) struct Promises(FxHashMap<(Symbol, Link<Loader>), Promise>);

/// Nothing reaches a safepoint while it holds these.
fn promises() -> MutexGuard<'static, Promises> {
    super::state().constraints.lock().unwrap()
}

impl Promises {
    fn of(&mut self, name: Symbol, loader: Link<Loader>) -> &mut Promise {
        let blank = || Promise { _name: Symbol::temporary(name), class: None, peers: Vec::new() };
        self.0.entry((name, loader)).or_insert_with(blank)
    }

    fn meaning(&self, name: Symbol, loader: Link<Loader>) -> Option<Link<Class>> {
        loader.find(name).or_else(|| self.0.get(&(name, loader))?.class)
    }

    /// Binds `loaders`, and all that must agree with them, to `class`.
    fn fix(&mut self, class: Link<Class>, mut loaders: Vec<Link<Loader>>) {
        while let Some(loader) = loaders.pop() {
            if loader.find(class.name).is_none() {
                let promise = self.of(class.name, loader);
                promise.class = Some(class);
                loaders.append(&mut promise.peers);
            }
        }
    }

    /// Returns whether the loaders can still agree.
    fn impose(&mut self, name: Symbol, first: Link<Loader>, second: Link<Loader>) -> bool {
        match (self.meaning(name, first), self.meaning(name, second)) {
            (Some(one), Some(other)) => return one == other,
            (Some(class), None) => self.fix(class, vec![second]),
            (None, Some(class)) => self.fix(class, vec![first]),
            (None, None) => {
                let peers = &mut self.of(name, first).peers;
                if !peers.contains(&second) {
                    peers.push(second);
                    self.of(name, second).peers.push(first);
                }
            }
        }
        true
    }
}

/// Notes that `loader` answers its name with `class`, and returns the class that it answered first.
pub fn record(env: &mut Env, loader: Link<Loader>, class: Link<Class>) -> Result<Link<Class>> {
    let (name, mut promises) = (class.name, promises());
    if let Some(known) = loader.find(name) {
        return Ok(known);
    }
    if let Some(other) = promises.meaning(name, loader).filter(|&promised| promised != class) {
        drop(promises);
        return Err(broken_promise(env, loader, class, other));
    }
    loader.arena.retain(class);
    if class.loader == loader {
        crate::bindings::bind(class);
    }
    loader.classes.add(&crate::meta::lock_tables(), loader.arena, class);
    if let Some(promise) = promises.0.remove(&(name, loader)) {
        promises.fix(class, promise.peers);
    }
    Ok(class)
}

/// Throws as [`record`] would, and notes nothing.
pub(super) fn check_promise(env: &mut Env, loader: Link<Loader>, class: Link<Class>) -> Result<()> {
    let promised = promises().0.get(&(class.name, loader)).and_then(|promise| promise.class);
    promised.filter(|&other| other != class).map_or(Ok(()), |other| Err(broken_promise(env, loader, class, other)))
}

fn broken_promise(env: &mut Env, loader: Link<Loader>, class: Link<Class>, other: Link<Class>) -> Throw {
    let (mine, theirs) = (loader_name(env, loader), loader_name(env, other.loader));
    let problem = format!(
        ": loader {mine} wants to load {} {class}. A different {} with the same name was previously loaded by \
         {theirs}. ({})",
        kind_of(class),
        kind_of(other),
        place_with_parent(env, other)
    );
    violation(env, problem)
}

impl HoldsLinks for Promises {
    fn forget(&mut self, freed: &Freed) {
        self.0.retain(|&(_, loader), promise| {
            promise.peers.retain(|&peer| !freed.has(peer));
            !freed.has(loader) && promise.class.map_or(!promise.peers.is_empty(), |class| !freed.has(class))
        });
    }
}

fn violation(env: &mut Env, problem: String) -> Throw {
    env.throw("java/lang/LinkageError", format!("loader constraint violation{problem}"))
}

/// The classes in a field or method descriptor that the loaders of two classes could disagree about.
fn disputable(descriptor: &Symbol, first: Link<Class>, second: Link<Class>) -> impl Iterator<Item = TemporarySymbol> {
    let (first, second) = (first.loader, second.loader);
    let may_differ = first != second && (first.kind == LoaderKind::Custom || second.kind == LoaderKind::Custom);
    let types = may_differ.then_some(descriptor.bytes()).into_iter().flat_map(|text| {
        let is_method = text.starts_with(b"(");
        let parameters = descriptor::parameters(if is_method { text } else { b"" });
        parameters.chain([if is_method { descriptor::return_type(text) } else { text }])
    });
    let names = types.filter_map(|named| descriptor::class_name(&named[descriptor::dimensions(named)..]));
    names.filter(|name| !name.starts_with(b"java/")).map(Symbol::temporary)
}

/// Constrains the types in a descriptor. Returns one that the loaders of the classes disagree about.
fn disagreement(descriptor: Symbol, first: Link<Class>, second: Link<Class>) -> Option<TemporarySymbol> {
    disputable(&descriptor, first, second).find(|name| !promises().impose(**name, first.loader, second.loader))
}

/// Whether a use of the descriptor between the classes would bind neither's loader further.
pub fn are_settled(descriptor: Symbol, first: Link<Class>, second: Link<Class>) -> bool {
    disputable(&descriptor, first, second).all(|name| {
        let promises = promises();
        [first, second].iter().all(|class| promises.meaning(*name, class.loader).is_some())
    })
}

fn places(env: &Env, first: Link<Class>, second: Link<Class>) -> String {
    format!("({}; {})", place_with_parent(env, first), place_with_parent(env, second))
}

pub fn check_field(env: &mut Env, user: Link<Class>, field: Link<Field>) -> Result<()> {
    let holder = field.holder;
    if disagreement(field.descriptor, user, holder).is_none() {
        return Ok(());
    }
    let name = Symbol::temporary(descriptor::class_name(&field.descriptor).unwrap_or(&field.descriptor));
    let (mine, theirs, name) = (loader_name(env, user.loader), loader_name(env, holder.loader), name.dotted());
    let problem = format!(
        ": when resolving field \"{}\" of type {name}, the class loader {mine} of the current class, {user}, and the \
         class loader {theirs} for the field's defining {}, {holder}, have different Class objects for type {name} {}",
        field.name,
        kind_of(holder),
        places(env, user, holder)
    );
    Err(violation(env, problem))
}

/// A class of the loader that a reference to `method` in `named` must agree with.
pub fn method_holder(named: Link<Class>, method: Link<Method>) -> Link<Class> {
    if named.loader == method.holder.loader { method.holder } else { messages::resolved_holder(named, method) }
}

pub(super) fn check_method(env: &mut Env, user: Link<Class>, named: Link<Class>, method: Link<Method>) -> Result<()> {
    let Some(name) = disagreement(method.descriptor, user, method_holder(named, method)) else { return Ok(()) };
    let (name, holder) = (name.to_string(), messages::resolved_holder(named, method));
    let problem = format!(
        ": when resolving {}method '{}' the class loader {} of the current class, {}, and the class loader {} for the \
         method's defining class, {}, have different Class objects for the type {name} used in the signature {}",
        if named.is_interface() { "interface " } else { "" },
        messages::method_name(&named.java_name(), method.name, method.descriptor),
        loader_name(env, user.loader),
        user.name,
        loader_name(env, holder.loader),
        holder.name,
        places(env, user, holder)
    );
    Err(violation(env, problem))
}

/// Constrains each method that `class` selects to agree with the one that it stands in for (JVMS 5.4.2).
pub(super) fn check_overrides(env: &mut Env, class: Link<Class>) -> Result<()> {
    if class.loader.kind != LoaderKind::Custom {
        return Ok(());
    }
    let inherited = class.superclass.as_deref().map_or(&[][..], Class::vtable);
    for (overridden, &chosen) in inherited.iter().zip(class.vtable()).filter(|(before, after)| before != after) {
        check_override(env, class, chosen, overridden.holder)?;
    }
    let Some(superclass) = class.superclass.filter(|_| !class.is_interface()) else { return Ok(()) };
    let interfaces = superinterfaces(&class);
    let supertypes = class.ancestry().chain(interfaces.iter().copied());
    let foreign: Vec<_> = supertypes.filter(|supertype| supertype.loader != class.loader).collect();
    let is_at_risk = |method: &Link<Method>| {
        let knows = |other: Link<Class>| {
            other.is_subtype_of(method.holder) || other.declared_method(method.name, method.descriptor).is_some()
        };
        method.dispatch == Dispatch::Interface
            && foreign
                .iter()
                .any(|&other| knows(other) && disputable(&method.descriptor, class, other).next().is_some())
    };
    let methods: Vec<_> =
        interfaces.iter().flat_map(|interface| interface.methods.values()).filter(is_at_risk).collect();
    // What the superclass has from an interface is in no virtual table, but it is overridden all the same.
    for method in &methods {
        let overridden = match select_virtually(&superclass, method) {
            Some(Selected::Method(before)) if before.holder.is_interface() => before.holder,
            Some(Selected::Overpass(holder)) => holder,
            _ => continue,
        };
        if let Some(Selected::Method(chosen)) = select_virtually(&class, method) {
            check_override(env, class, chosen, overridden)?;
        }
    }
    for interface in interfaces {
        for &method in methods.iter().filter(|method| interface.is_subtype_of(method.holder)) {
            if let Some(Selected::Method(chosen)) = search(&class, &method, false)
                && chosen.is_public()
                && !chosen.is_abstract()
                && chosen.holder.loader != interface.loader
                && messages::resolved_holder(interface, method) == interface
            {
                check_implementation(env, class, chosen, interface)?;
            }
        }
    }
    Ok(())
}

fn check_override(env: &mut Env, class: Link<Class>, chosen: Link<Method>, supertype: Link<Class>) -> Result<()> {
    let Some(name) = disagreement(chosen.descriptor, chosen.holder, supertype) else { return Ok(()) };
    let problem = format!(
        " for class {class}: when selecting overriding method '{}' the class loader {} of the selected method's type {}, \
         and the class loader {} for its super type {supertype} have different Class objects for the type {} used in the \
         signature {}",
        chosen.external_name(),
        loader_name(env, chosen.holder.loader),
        chosen.holder,
        loader_name(env, supertype.loader),
        name.dotted(),
        places(env, chosen.holder, supertype)
    );
    Err(violation(env, problem))
}

fn check_implementation(env: &mut Env, class: Link<Class>, chosen: Link<Method>, interface: Link<Class>) -> Result<()> {
    let holder = chosen.holder;
    let Some(name) = disagreement(chosen.descriptor, holder, interface) else { return Ok(()) };
    let problem = format!(
        " in interface itable initialization for class {class}: when selecting method '{}' the class loader {} for super \
         interface {interface}, and the class loader {} of the selected method's {}, {holder} have different Class objects \
         for the type {} used in the signature {}",
        messages::method_name(&interface.java_name(), chosen.name, chosen.descriptor),
        loader_name(env, interface.loader),
        loader_name(env, holder.loader),
        kind_of(holder),
        name.dotted(),
        places(env, interface, holder)
    );
    Err(violation(env, problem))
}
