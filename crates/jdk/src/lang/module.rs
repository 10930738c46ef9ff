//! `java.lang.Module`, which tells the VM what access control must know.

use std::sync::Mutex;
use std::sync::atomic::Ordering;

use vm::bindings::{class, module};
use vm::link::{admit_loader, modules};
use vm::meta::{LoaderKind, Module, Package};
use vm::metaspace::{self, Purpose};
use vm::{Env, Handle, Kind, Link, Natives, Result, Symbol, natives, world};

use super::class_loader::internal_name;

pub(crate) const NATIVES: Natives = natives!(
    "java/lang/Module",
    [
        ("addExports0", "(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V", add_exports),
        ("addExportsToAll0", "(Ljava/lang/Module;Ljava/lang/String;)V", |env: &mut Env, from, name| {
            export_widely(env, from, name, Package::TO_ALL)
        }),
        ("addExportsToAllUnnamed0", "(Ljava/lang/Module;Ljava/lang/String;)V", |env: &mut Env, from, name| {
            export_widely(env, from, name, Package::TO_UNNAMED)
        }),
        ("addReads0", "(Ljava/lang/Module;Ljava/lang/Module;)V", add_reads),
        ("defineModule0", "(Ljava/lang/Module;ZLjava/lang/String;Ljava/lang/String;[Ljava/lang/Object;)V", define),
    ]
);

const ILLEGAL_ARGUMENT: &str = "java/lang/IllegalArgumentException";

/// At most what a package takes beside its name, with its share of the tables.
const PACKAGE_SIZE: usize = 128;

/// Held while a module claims its packages, which reaches no safepoint.
#[derive(Default)]
struct PackageLock(Mutex<()>);

impl vm::Component for PackageLock {}

fn define(
    env: &mut Env,
    object: Handle,
    is_open: bool,
    version: Option<Handle>,
    location: Option<Handle>,
    packages: Handle,
) -> Result<()> {
    let name =
        module::NAME.get(env, object).ok_or_else(|| env.throw(ILLEGAL_ARGUMENT, "Module name cannot be null"))?;
    let (name, loader) = (env.string_mutf8(name), admit_loader(env, module::LOADER.get(env, object))?);
    let [version, location] = [version, location].map(|text| text.map(|text| env.string_mutf8(text)));
    let packages = (0..packages.length()).filter_map(|index| env.element(packages, index));
    let packages: Vec<_> = packages.map(|package| internal_name(env, package)).collect();
    let texts = packages.iter().chain([&name]).chain(&version).chain(&location);
    let _room = metaspace::reserve(env, Purpose::of(loader), texts.map(|text| text.len() + PACKAGE_SIZE).sum())?;
    // The loader keeps the names only if it takes the module.
    let symbols = (Symbol::temporary(name), packages.iter().map(Symbol::temporary).collect::<Vec<_>>());
    let (name, packages) = (*symbols.0, symbols.1.iter().map(|name| **name).collect::<Vec<_>>());
    let is_jdk = matches!(loader.kind, LoaderKind::Boot | LoaderKind::Platform);
    if let Some(package) = packages.iter().find(|&&name| !is_jdk && (name == "java" || name.starts_with(b"java/"))) {
        let class = loader.object.get().map(|loader| env.handle(loader).class().java_name()).unwrap_or_default();
        let message = format!(
            "Class loader (instance of): {class} tried to define prohibited package name: {}",
            package.dotted()
        );
        return Err(env.throw(ILLEGAL_ARGUMENT, message));
    }

    let changing = env.isolate().state::<PackageLock>().0.lock().unwrap();
    let is_base = loader.is_boot() && name == "java.base";
    if let Some(taken) = packages.iter().find_map(|&name| loader.find_package(name)).filter(|_| !is_base) {
        drop(changing);
        let owner =
            taken.module().name.map_or("the unnamed module".into(), |other| format!("another module, {other},"));
        let message = format!(
            "Package {} for module {name} is already in {owner} defined to the class loader",
            taken.name.dotted()
        );
        return Err(env.throw("java/lang/IllegalStateException", message));
    }
    let module = if is_base {
        world().java_base()
    } else {
        Module::create(loader.arena, Some(loader.arena.symbol(name)), loader)
    };
    for (cell, text) in [(&module.version, version), (&module.location, location)] {
        text.and_then(|text| loader.arena.copy(&text).0).inspect(|&text| cell.set(text));
    }
    module.flags.fetch_or(if is_open { Module::OPEN } else { 0 }, Ordering::Relaxed);
    module.object.set(loader.arena, object.get());
    module::METADATA.set(object, module);
    packages.iter().for_each(|&name| _ = loader.package(name, module));
    if is_base {
        adopt_early_classes(env, object);
    }
    Ok(())
}

/// Every class so far is in `java.base`, which had no object when they were loaded.
fn adopt_early_classes(env: &Env, base: Handle) {
    let primitives = Kind::PRIMITIVES.into_iter().chain([Kind::Void]).map(|kind| world().primitive(kind));
    for element in world().boot_loader().classes.iter().chain(primitives) {
        for class in std::iter::successors(Some(element), |class| class.array_class.get()) {
            class::MODULE.set(env.mirror(class), base);
        }
    }
}

/// An unnamed module is linked when the VM first meets its loader.
fn module_of(env: &mut Env, object: Handle) -> Result<Link<Module>> {
    // Each caller may add an edge.
    let _room = metaspace::reserve(env, Purpose::Linking, 0)?;
    let unnamed = || admit_loader(env, module::LOADER.get(env, object)).map(|loader| loader.unnamed_module);
    module::METADATA.get(object.get()).map_or_else(unnamed, Ok)
}

/// With no `to`, the module reads every unnamed one.
fn add_reads(env: &mut Env, from: Handle, to: Option<Handle>) -> Result<()> {
    let from = module_of(env, from)?;
    match to {
        None => _ = from.flags.fetch_or(Module::READS_UNNAMED, Ordering::Relaxed),
        Some(to) => modules::add_reads(from, module_of(env, to)?),
    }
    Ok(())
}

/// The package to export, unless the module exports all that it has anyway.
fn closed_package(env: &mut Env, from: Handle, name: Handle) -> Result<Option<Link<Package>>> {
    let module = module_of(env, from)?;
    let Some(module_name) = module.name.filter(|_| !module.has(Module::OPEN)) else { return Ok(None) };
    let package = Symbol::existing(internal_name(env, name)).and_then(|name| module.loader.find_package(name));
    package.filter(|package| package.module() == module).map(Some).ok_or_else(|| {
        env.throw(ILLEGAL_ARGUMENT, format!("package {} not found in from_module {module_name}", env.string(name)))
    })
}

fn add_exports(env: &mut Env, from: Handle, name: Handle, to: Handle) -> Result<()> {
    if let Some(package) = closed_package(env, from, name)? {
        modules::add_exports(package, module_of(env, to)?);
    }
    Ok(())
}

fn export_widely(env: &mut Env, from: Handle, name: Handle, audience: u32) -> Result<()> {
    closed_package(env, from, name)?.inspect(|package| _ = package.exported.fetch_or(audience, Ordering::Relaxed));
    Ok(())
}
