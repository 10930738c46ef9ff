//! Gives loaded classes new method bodies, with the rules of `Instrumentation.redefineClasses`.
//!
//! The new class file becomes a [`Version`]. A method whose bytecode has not changed keeps running, with its compiled
//! code. For each of the others, all code that has compiled or inlined it is invalidated, and its entry then leads to
//! the new one. A frame that was running it goes on in the old bytecode, as on `java`.
//!
//! A version lives as long as its class.

use std::borrow::Cow;

use classfile::{ClassFile, access};
use rustc_hash::FxHashSet;

use super::constants::Pool;
use super::define::{Definition, Identity, blank, most_metadata, parse};
use super::dispatch::VtablePlan;
use super::equivalence::{Versions, all_match, run_alike};
use super::members::Converter;
use super::{all_classes, layout};
use crate::bindings::class;
use crate::isolate::ClassNatives;
use crate::meta::{ClassFlags, Constant, FieldFlags, LoaderKind, Resolved, Version};
use crate::metaspace::{self, Purpose};
use crate::{Class, Env, Handle, Link, Method, NewClass, Result, Symbol, dependencies, world};

pub fn is_modifiable(class: Link<Class>) -> bool {
    // The VM's stubs stand in for the frames of a continuation's methods.
    let is_continuation = class.loader.is_boot() && class.name == "jdk/internal/vm/Continuation";
    !(class.is_primitive() || class.is_array() || class.is_hidden() || is_continuation)
}

/// Changes all of the classes at once, or throws and changes none. The caller keeps them loaded.
pub fn redefine(env: &mut Env, definitions: &[(Link<Class>, &[u8])]) -> Result<()> {
    let mut versions: Vec<(Link<Class>, Cow<[u8]>)> = Vec::new();
    for &(class, bytes) in definitions {
        let given = NewClass { loader: class.loader, name: Some(class.name), protection_domain: None, bytes };
        let extension = env.isolate().config.extensions.transformer.zip(class.superclass);
        let extended = extension.map_or(Ok(None), |(it, base)| env.scope(|env| it.extend(env, given, base)))?;
        let bytes = extended.map_or(Cow::Borrowed(bytes), Cow::Owned);
        let version = env.scope(|env| derive(env, class, &bytes))?;
        // Of two for one class, the later wins.
        versions.retain(|(other, _)| other.this != class);
        versions.push((version, bytes));
    }
    while !try_to_publish(env, &versions)? {}
    env.scope(|env| drop_reflection_data(env, &versions.iter().map(|(version, _)| version.this).collect()));
    for (version, _) in &versions {
        env.isolate().listeners.each(|listener| listener.class_redefined(env, version.this));
    }
    Ok(())
}

/// False if another thread has redefined one of the classes meanwhile.
fn try_to_publish(env: &mut Env, versions: &[(Link<Class>, Cow<[u8]>)]) -> Result<bool> {
    let (mut changes, mut replaced) = (Vec::new(), FxHashSet::default());
    for &(version, ref bytes) in versions {
        let class = version.this;
        let _room = metaspace::reserve(env, Purpose::of(class.loader), bytes.len() + 4 * class.methods.len())?;
        let before = class.newest.get();
        let choose = |(old, new): (Link<Method>, Link<Method>)| {
            let is_changed = old.has_bytecode() && !run_alike(old, new);
            replaced.extend(is_changed.then_some(old));
            if is_changed { new } else { old }
        };
        let running = before.map_or(class.methods, |before| before.running);
        let running: Vec<_> = running.values().zip(version.methods.values()).map(choose).collect();
        let after = Version { class: version, running: class.arena.copy(&running), file: class.arena.copy(bytes) };
        changes.push((class, before, class.arena.add(after)));
    }
    Ok(dependencies::change_bytecode(env, &replaced, |_| {
        let is_unchanged = changes.iter().all(|&(class, before, _)| class.newest.get() == before);
        if is_unchanged {
            // A call waits in that entry for the new version, so no thread sees only a part of the change.
            replaced.iter().for_each(|method| method.set_entry(world().stubs.redefined_entry()));
            changes.iter().for_each(|&(class, _, after)| class.newest.set(after));
        }
        is_unchanged
    }))
}

/// The library keeps members and annotations, inherited ones too, until this count changes.
fn drop_reflection_data(env: &mut Env, redefined: &FxHashSet<Link<Class>>) {
    let is_affected =
        |class: Link<Class>| class.ancestry().chain(class.all_interfaces()).any(|it| redefined.contains(&it));
    let is_leaf = |class: &Link<Class>| class.is_final() || !class.is_abstract() && class.has_one_concrete_subtype();
    let mirrors: Vec<Handle> = match redefined.iter().all(is_leaf) {
        true => redefined.iter().map(|&class| env.mirror(class)).collect(),
        false => all_classes(env),
    };
    for mirror in mirrors.into_iter().filter(|mirror| is_affected(mirror.as_class())) {
        class::CLASS_REDEFINED_COUNT.set(mirror, class::CLASS_REDEFINED_COUNT.get(env, mirror).wrapping_add(1));
    }
}

/// A version of `class` that has passed all checks.
fn derive(env: &mut Env, class: Link<Class>, bytes: &[u8]) -> Result<Link<Class>> {
    if !is_modifiable(class) {
        return Err(env.throw("java/lang/UnsupportedOperationException", format!("{class} cannot be redefined")));
    }
    env.link_class(class)?;
    let definition =
        Definition { name: Some(class.name), is_transformed: true, ..Definition::new(class.loader, bytes) };
    let file = parse(env, &definition)?;
    if file.name != class.name.bytes() {
        return Err(env.throw("java/lang/NoClassDefFoundError", "class names don't match"));
    }
    let refuse = |env: &mut Env, change: &str| {
        let message = format!("class redefinition failed: attempted to {change}");
        env.throw("java/lang/UnsupportedOperationException", message)
    };
    if let Some(change) = changed_declaration(class, &file) {
        return Err(refuse(env, change));
    }
    let room = metaspace::reserve(env, Purpose::of(class.loader), most_metadata(&definition, &file))?;
    let version = create(class, &file).ok_or_else(|| {
        env.throw("java/lang/ClassFormatError", format!("More than 65535 constants and call sites in class {class}"))
    })?;
    drop(room);
    if changes_relatives(class, version, &file) {
        return Err(refuse(env, "change the class NestHost, NestMembers, Record, or PermittedSubclasses attribute"));
    }
    super::verify::verify(env, version).map(|()| version)
}

/// What the file would change of all that other classes, tables and instances were made for.
fn changed_declaration(class: Link<Class>, file: &ClassFile) -> Option<&'static str> {
    let interfaces = file.interfaces.iter().map(|index| file.constants.class_name(index).unwrap_or_default());
    if file.super_name != class.superclass.as_ref().map(|it| it.name.bytes())
        || !interfaces.eq(class.interfaces.iter().map(|it| it.name.bytes()))
    {
        return Some("change superclass or interfaces");
    }
    if (class.access ^ file.access) & access::CLASS_FLAGS & !(access::SYNTHETIC | access::SUPER) != 0 {
        return Some("change the class modifiers");
    }
    let fields = class.fields.iter().filter(|field| !field.flags.has(FieldFlags::INJECTED));
    let declared =
        file.fields.iter().map(|it| (it.name, it.descriptor, it.access & access::FIELD_FLAGS | it.implied_access));
    if !declared.eq(fields.map(|it| (it.name.bytes(), it.descriptor.bytes(), it.access))) {
        return Some("change the schema (add/remove fields)");
    }
    for method in &file.methods {
        let names = Symbol::existing(method.name).zip(Symbol::existing(method.descriptor));
        let Some(old) = names.and_then(|(name, descriptor)| class.declared_method(name, descriptor)) else {
            return Some("add a method");
        };
        if old.name != "<clinit>" && old.access != method.access & access::METHOD_FLAGS | method.implied_access {
            return Some("change method modifiers");
        }
    }
    (file.methods.len() != class.methods.len()).then_some("delete a method")
}

fn changes_relatives(class: Link<Class>, version: Link<Class>, file: &ClassFile) -> bool {
    let (versions, old, new) = (Versions(class, version), class.info, version.info);
    !(versions.same_constant(old.nest_host, new.nest_host)
        && versions.same_constants(old.nest_members, new.nest_members)
        && versions.same_constants(old.permitted_subclasses, new.permitted_subclasses)
        && class.flags.has(ClassFlags::SEALED) == file.permitted_subclasses.is_some()
        && all_match(&old.record_components, &new.record_components, |old, new| {
            (old.name, old.descriptor) == (new.name, new.descriptor)
        }))
}

/// `None` if it has too many constants.
fn create(class: Link<Class>, file: &ClassFile) -> Option<Link<Class>> {
    let (arena, loader) = (class.arena, class.loader);
    let mut pool = Pool::convert(file, arena)?;
    pool.set(file.this_class, Constant::Class(class.name));
    let plan = VtablePlan::new(file, &pool, class.package, class.superclass.as_deref());
    let natives = ClassNatives::of(class.name, matches!(loader.kind, LoaderKind::Boot | LoaderKind::Platform));
    let version = arena.cyclic(size_of::<Class>(), |constants| {
        let privileged = class.flags.has(ClassFlags::PRIVILEGED);
        let converter = Converter { file, pool: &pool, arena, holder: class, constants, privileged, hidden: false };
        let mut methods = converter.methods(&plan, &natives, !loader.is_boot()).to_vec();
        methods.sort_unstable_by_key(|method| method.slot);
        let layout = layout::Fields::of_version(file, class);
        let fields = converter.fields(&layout);
        let info = arena.add(converter.class_info(layout.end));
        let pool = pool.store(arena);
        Class {
            pool,
            resolved: arena.list((0..pool.len()).map(|_| Resolved::default())),
            methods: arena.copy(&methods),
            fields,
            superclass: class.superclass,
            interfaces: class.interfaces,
            access: class.access,
            flags: class.flags,
            arena,
            version: file.version.major.try_into().unwrap_or(u8::MAX),
            ..blank(class, Identity { name: class.name, package: class.package }, loader, info)
        }
    });
    version.resolved[usize::from(version.info.this_index)].set_class(class);
    Some(version)
}
