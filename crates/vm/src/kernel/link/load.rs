//! Finds classes by name (JVMS 5.3).

use classfile::descriptor;
use classfile::descriptor::package_name;

use super::define::Origin;
use super::{Definition, array, constraints, define, mirror, prepared};
use crate::bindings::{class_loader, module};
use crate::meta::{Arena, LoaderKind, lock_tables};
use crate::metaspace::{Purpose, temporary_symbol};
use crate::observer::Service;
use crate::sync::lock;
use crate::{Class, Env, Handle, Kind, Known, Link, Loader, Result, Symbol, isolate, metaspace, world};

/// The VM's side of a `ClassLoader`, where null is the boot loader.
pub fn loader_of(env: &Env, object: Option<Handle>) -> Link<Loader> {
    let Some(object) = object else { return world().boot_loader() };
    class_loader::METADATA.get(object.get()).unwrap_or_else(|| {
        let _one_at_a_time = lock_tables();
        class_loader::METADATA.get(object.get()).unwrap_or_else(|| {
            let class = object.class();
            let kind = match (class.loader.is_boot(), class.name.bytes()) {
                (true, b"jdk/internal/loader/ClassLoaders$PlatformClassLoader") => LoaderKind::Platform,
                (true, b"jdk/internal/loader/ClassLoaders$AppClassLoader") => LoaderKind::Application,
                _ => LoaderKind::Custom,
            };
            let loader =
                Loader::create(kind, if kind == LoaderKind::Custom { Arena::unloadable() } else { Arena::PERMANENT });
            bind(env, object, loader);
            loader
        })
    })
}

/// Like [`loader_of`], for any loader that the program has made: a new one takes metadata.
pub fn admit_loader(env: &mut Env, object: Option<Handle>) -> Result<Link<Loader>> {
    let is_new = object.is_some_and(|object| class_loader::METADATA.get(object.get()).is_none());
    let _room = is_new.then(|| metaspace::reserve(env, Purpose::Program, 0)).transpose()?;
    Ok(loader_of(env, object))
}

pub(super) fn bind(env: &Env, object: Handle, loader: Link<Loader>) {
    loader.object.set(loader.arena, object.get());
    loader.arena.set_owner(Some(loader.part(|loader| &loader.object)));
    if let Some(module) = class_loader::UNNAMED_MODULE.get(env, object) {
        loader.unnamed_module.object.set(loader.arena, module.get());
        module::METADATA.set(module, loader.unnamed_module);
    }
    class_loader::METADATA.set(object, loader);
}

/// Loads a class, not an array class, with the boot loader.
pub fn find_boot_class(env: &mut Env, name: Symbol) -> Result<Option<Link<Class>>> {
    let loader = world().boot_loader();
    if let Some(class) = loader.find(name) {
        return Ok(Some(class));
    }
    let classes = &isolate().config.library;
    let package = Symbol::existing(package_name(&name)).and_then(|package| loader.find_package(package));
    let in_jdk = classes.find_class(&name);
    // The other modules in the JDK's image belong to another loader, or are not in the boot layer (yet).
    let in_base = in_jdk.as_ref().is_some_and(|&(module, _)| module == "java.base");
    let module = package.map_or(if in_base { world().java_base() } else { loader.unnamed_module }, |it| it.module());
    let (origin, source, bytes) = match (classes.find_added_class(module.name, &name), in_jdk) {
        (Some(bytes), _) => (Origin::BootPath(module), None, bytes),
        (None, Some((source, bytes))) if module.name.is_some() => (Origin::Jdk, Some(source), bytes),
        _ => return Ok(None),
    };
    define(env, Definition { name: Some(name), origin, source, ..Definition::new(loader, &bytes) }).map(Some)
}

/// The class that a field descriptor or `V` names, as `loader` sees it.
pub fn class_of_descriptor(env: &mut Env, loader: Link<Loader>, descriptor: &[u8]) -> Result<Link<Class>> {
    match Kind::of(descriptor) {
        Kind::Reference => {
            env.require_class(loader, *Symbol::temporary(descriptor::class_name(descriptor).unwrap_or(descriptor)))
        }
        primitive => Ok(world().primitive(primitive)),
    }
}

impl Env<'_> {
    /// Loads a class or array class as `Class.forName` does: a missing one is a `ClassNotFoundException`.
    pub fn load_class(&mut self, loader: Link<Loader>, name: Symbol) -> Result<Link<Class>> {
        if let Some(class) = loader.find(name) {
            return Ok(class);
        }
        let found = match name.bytes() {
            [b'[', component @ ..] => self.load_array_class(loader, component)?,
            _ if loader.is_boot() => find_boot_class(self, name)?,
            _ => self.scope(|env| env.serve(Service::Load(loader), |env| env.ask_loader(loader, name)))?,
        };
        found.ok_or_else(|| self.throw("java/lang/ClassNotFoundException", name))
    }

    /// Like [`Env::load_class`], for a name that the program has made up.
    pub fn load_named(&mut self, loader: Link<Loader>, name: &[u8]) -> Result<Link<Class>> {
        let name = temporary_symbol(self, name)?;
        self.load_class(loader, *name)
    }

    fn load_array_class(&mut self, loader: Link<Loader>, component: &[u8]) -> Result<Option<Link<Class>>> {
        let component = match component {
            [b'[', ..] if descriptor::dimensions(component) < 255 => self.load_named(loader, component)?,
            [b'L', name @ .., b';'] if !name.starts_with(b"[") => self.load_named(loader, name)?,
            &[letter] => match Kind::from_letter(letter).filter(|kind| Kind::PRIMITIVES.contains(kind)) {
                Some(kind) => world().primitive(kind),
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        self.array_class(component).map(Some)
    }

    fn ask_loader(&mut self, loader: Link<Loader>, name: Symbol) -> Result<Option<Link<Class>>> {
        self.check_stack()?;
        if let Some(bytes) = prepared::class_bytes(loader, name) {
            return define(self, Definition { name: Some(name), ..Definition::new(loader, &bytes) }).map(Some);
        }
        let object = self.handle(loader.object.get().expect("only the boot loader has no object"));
        let dotted: Vec<u8> = name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        let argument = self.new_string_mutf8(&dotted)?;
        // Loaders from before parallel loading count on the VM to lock them.
        let serial = class_loader::PARALLEL_LOCK_MAP.get(self, object).is_none();
        if serial {
            lock::enter(self, object)?;
        }
        let answer = match loader.find(name) {
            Some(class) => Ok(Some(class)),
            None => class_loader::LOAD_CLASS
                .call(self, object, &[argument.into()])
                .map(|class| class.object().map(Handle::as_class)),
        };
        if serial {
            lock::try_exit(self, object);
        }
        let Some(class) = answer?.filter(|class| class.name == name) else { return Ok(None) };
        let _room = metaspace::reserve(self, Purpose::Linking, loader.classes.bytes_to_grow())?;
        constraints::record(self, loader, class).map(Some)
    }

    /// Loads a class that another one names: a missing one is a `NoClassDefFoundError`.
    pub fn require_class(&mut self, loader: Link<Loader>, name: Symbol) -> Result<Link<Class>> {
        self.load_class(loader, name).map_err(|throw| {
            match self.catch_only(throw, "java/lang/ClassNotFoundException") {
                Ok(cause) => self.throw_caused("java/lang/NoClassDefFoundError", name, cause),
                Err(throw) => throw,
            }
        })
    }

    /// Loads a class or array class of the boot loader.
    pub fn boot_class(&mut self, name: &str) -> Result<Link<Class>> {
        self.require_class(world().boot_loader(), *Symbol::temporary(name))
    }

    /// Loads and initializes a class of the boot loader.
    pub fn initialized_class(&mut self, name: &str) -> Result<Link<Class>> {
        let class = self.boot_class(name)?;
        self.initialize(class)?;
        Ok(class)
    }
}

/// Loads the classes that the VM cannot do without. They get their objects last, since those are instances of them.
pub(crate) fn load_known_classes(env: &mut Env) -> Result<()> {
    for &(known, name) in Known::ALL {
        let class = env.boot_class(name)?;
        world().known[known as usize].set(class);
    }
    let mut early: Vec<_> = world().boot_loader().classes.iter().collect();
    for kind in Kind::PRIMITIVES.into_iter().chain([Kind::Void]) {
        let class = array::primitive_class(kind);
        world().primitive_cell(kind).set(class);
        early.push(class);
        if kind != Kind::Void {
            early.push(env.array_class(class)?);
        }
    }
    early.push(Known::ObjectArray.class());
    world().has_mirrors.store(1, std::sync::atomic::Ordering::Relaxed);
    early.into_iter().try_for_each(|class| mirror::create(env, class, None, None))
}
