//! `java.lang.ClassLoader` and `jdk.internal.loader.BootLoader`.

use std::sync::atomic::Ordering;

use vm::bindings::{assertion_status_directives, byte_buffer, module};
use vm::link::{self, Definition, Hidden, admit_loader};
use vm::meta::{LoaderKind, Package, TemporarySymbol};
use vm::metaspace::temporary_symbol;
use vm::{Class, Env, Handle, Known, Link, Natives, Result, Symbol, natives, nothing, world};

use crate::AssertionScope;
use crate::reflect::new_array_of;
use crate::sys::omitted;

pub(crate) const CLASS_LOADER: Natives = natives!(
    "java/lang/ClassLoader",
    [
        (
            "defineClass0",
            "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;[BIILjava/security/ProtectionDomain;ZILjava/lang/Object;)Ljava/lang/Class;",
            define_for_lookup,
        ),
        (
            "defineClass1",
            "(Ljava/lang/ClassLoader;Ljava/lang/String;[BIILjava/security/ProtectionDomain;Ljava/lang/String;)Ljava/lang/Class;",
            define_from_array,
        ),
        (
            "defineClass2",
            "(Ljava/lang/ClassLoader;Ljava/lang/String;Ljava/nio/ByteBuffer;IILjava/security/ProtectionDomain;Ljava/lang/String;)Ljava/lang/Class;",
            define_from_buffer,
        ),
        ("findBootstrapClass", "(Ljava/lang/String;)Ljava/lang/Class;", find_bootstrap_class),
        ("findLoadedClass0", "(Ljava/lang/String;)Ljava/lang/Class;", find_loaded_class),
        ("registerNatives", "()V", nothing),
        ("retrieveDirectives", "()Ljava/lang/AssertionStatusDirectives;", retrieve_directives),
    ]
);

pub(crate) const BOOT_LOADER: Natives = natives!(
    "jdk/internal/loader/BootLoader",
    [
        ("getSystemPackageLocation", "(Ljava/lang/String;)Ljava/lang/String;", system_package_location),
        ("getSystemPackageNames", "()[Ljava/lang/String;", system_package_names),
        ("setBootLoaderUnnamedModule0", "(Ljava/lang/Module;)V", set_unnamed_module),
    ]
);

type Object<'s> = Option<Handle<'s>>;

/// The flags of `defineClass0`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;
const VM_ANNOTATIONS: i32 = 8;

/// A class or package name, with slashes for its dots.
pub(super) fn internal_name(env: &Env, name: Handle) -> Vec<u8> {
    env.string_mutf8(name).into_iter().map(|byte| if byte == b'.' { b'/' } else { byte }).collect()
}

/// Defining a class runs Java, during which the array may move or change.
fn copy_of(env: &mut Env, array: Handle, offset: i32, length: i32) -> Result<Vec<u8>> {
    let part = env.elements::<u8>(array).get(offset as usize..).and_then(|rest| rest.get(..length as usize));
    part.map(<[u8]>::to_vec).ok_or_else(|| env.throw_bare("java/lang/ArrayIndexOutOfBoundsException"))
}

fn class_name(env: &mut Env, name: Object) -> Result<Option<TemporarySymbol>> {
    name.map(|name| temporary_symbol(env, &internal_name(env, name))).transpose()
}

fn definition<'a>(
    env: &mut Env,
    loader: Object,
    name: &Option<TemporarySymbol>,
    bytes: &'a [u8],
    protection_domain: Object<'a>,
) -> Result<Definition<'a>> {
    let blank = Definition::new(admit_loader(env, loader)?, bytes);
    Ok(Definition { name: name.as_deref().copied(), protection_domain, ..blank })
}

#[expect(clippy::too_many_arguments, reason = "the Java signature")]
pub(crate) fn define_from_array(
    env: &mut Env,
    loader: Object,
    name: Object,
    array: Handle,
    offset: i32,
    length: i32,
    domain: Object,
    source: Object,
) -> Result<Link<Class>> {
    let (bytes, source) = (copy_of(env, array, offset, length)?, source.map(|source| env.string(source)));
    let name = class_name(env, name)?;
    let definition = definition(env, loader, &name, &bytes, domain)?;
    link::define(env, Definition { source: source.as_deref(), ..definition })
}

#[expect(clippy::too_many_arguments, reason = "the Java signature")]
fn define_from_buffer(
    env: &mut Env,
    loader: Object,
    name: Object,
    buffer: Handle,
    offset: i32,
    length: i32,
    domain: Object,
    source: Object,
) -> Result<Link<Class>> {
    let (class, size) = (env.boot_class("[B")?, env.array_length(length)?);
    let array = env.new_array(class, size)?;
    byte_buffer::GET.call(env, buffer, &[offset.into(), array.into()])?;
    define_from_array(env, loader, name, array, 0, length, domain, source)
}

#[expect(clippy::too_many_arguments, reason = "the Java signature")]
fn define_for_lookup(
    env: &mut Env,
    loader: Object,
    lookup: Link<Class>,
    name: Object,
    array: Handle,
    offset: i32,
    length: i32,
    domain: Object,
    initialize: bool,
    flags: i32,
    class_data: Object,
) -> Result<Link<Class>> {
    let bytes = copy_of(env, array, offset, length)?;
    let nest_host = (flags & NESTMATE != 0).then(|| link::access::nest_host(env, lookup)).transpose()?;
    let hidden = Hidden { nest_host, strong: flags & STRONG != 0, privileged: flags & VM_ANNOTATIONS != 0 };
    let hidden = (flags & HIDDEN != 0).then_some(hidden);
    let name = class_name(env, name)?;
    let definition = definition(env, loader, &name, &bytes, domain)?;
    let class = link::define(env, Definition { class_data, hidden, ..definition })?;
    if initialize { env.initialize(class) } else { env.link_class(class) }.map(|()| class)
}

fn find_bootstrap_class(env: &mut Env, name: Object) -> Result<Option<Link<Class>>> {
    let Some(name) = class_name(env, name)? else { return Ok(None) };
    let found = link::find_boot_class(env, *name)?;
    if found.is_none() {
        omitted::class_missed(name.bytes());
    }
    Ok(found)
}

fn find_loaded_class(env: &mut Env, this: Handle, name: Object) -> Result<Option<Link<Class>>> {
    let loader = super::prepared_loader::loader_to_ask(env, Some(this))?;
    let Some(name) = name.map(|name| internal_name(env, name)) else { return Ok(None) };
    if loader.kind != LoaderKind::Custom {
        crate::closed_world::class_wanted(&name);
        omitted::class_wanted(&name);
    }
    Ok(Symbol::existing(name).and_then(|name| loader.find(name)))
}

fn retrieve_directives<'s>(env: &mut Env<'s>) -> Result<Handle<'s>> {
    let directives = assertion_status_directives::NEW.construct(env, &[])?;
    let (mut classes, mut packages) = (Vec::new(), Vec::new());
    for rule in &crate::options().assertions {
        match &rule.scope {
            AssertionScope::Program => assertion_status_directives::DEFLT.set(directives, rule.enabled),
            AssertionScope::Class(name) => classes.push((name, rule.enabled)),
            AssertionScope::Package(name) => packages.push((name, rule.enabled)),
        }
    }
    let booleans = env.boot_class("[Z")?;
    let lists = [
        (&classes, assertion_status_directives::CLASSES, assertion_status_directives::CLASS_ENABLED),
        (&packages, assertion_status_directives::PACKAGES, assertion_status_directives::PACKAGE_ENABLED),
    ];
    for (rules, names_field, enabled_field) in lists {
        let names = new_array_of(env, Known::String.class(), rules, |env, (name, _)| env.new_string(name))?;
        let enabled = env.new_array(booleans, rules.len())?;
        env.elements_mut(enabled).iter_mut().zip(rules).for_each(|(element, rule)| *element = u8::from(rule.1));
        names_field.set(directives, names);
        enabled_field.set(directives, enabled);
    }
    Ok(directives)
}

fn has_classes(package: &Link<Package>) -> bool {
    package.has_classes.load(Ordering::Relaxed) != 0
}

fn system_package_names<'s>(env: &mut Env<'s>) -> Result<Handle<'s>> {
    let packages = world().boot_loader().packages.iter().filter(has_classes);
    let packages: Vec<_> = packages
        .filter(|package| package.module().location.get().is_some() || package.module().name.is_none())
        .collect();
    new_array_of(env, Known::String.class(), &packages, |env, package| env.new_string_mutf8(&package.name))
}

fn system_package_location<'s>(env: &mut Env<'s>, name: Handle) -> Result<Object<'s>> {
    let package = Symbol::existing(env.string_mutf8(name)).and_then(|name| world().boot_loader().find_package(name));
    let Some(package) = package.filter(has_classes) else { return Ok(None) };
    if package.module().name.is_none() {
        let mut classes = world().boot_loader().classes.iter().filter(|class| class.package == package);
        let path = classes.find_map(|class| env.isolate().config.library.added_class_location(&class.name));
        return path.map(|path| env.new_string(&path)).transpose();
    }
    let location = package.module().location.get();
    location.map(|location| env.new_string_mutf8(location.as_slice())).transpose()
}

fn set_unnamed_module(_: &mut Env, object: Handle) {
    let loader = world().boot_loader();
    loader.unnamed_module.object.set(loader.arena, object.get());
    module::METADATA.set(object, loader.unnamed_module);
}
