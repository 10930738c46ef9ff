//! Gives the analysis the metadata of any class by its name, without loading it.
//!
//! A class is the image's, or else is derived from its file and stays unknown to its loader. Names are looked up as the
//! built-in loaders do between them: in the JDK's modules, and then in the program.

use classfile::descriptor::package_name;
use classfile::{ClassFile, mutf8};
use rustc_hash::{FxHashMap, FxHashSet};
use vm::meta::{Arena, LoaderKind, Module, Package};
use vm::{Class, Link, Loader, Method, Symbol, world};

use super::files::{Files, Place};

/// Whether a built-in loader answers with this class of the image when it is asked for its name.
pub(super) fn is_found_by_name(class: Link<Class>) -> bool {
    class.loader.kind != LoaderKind::Custom && !class.is_hidden() && !class.is_array() && !class.is_primitive()
}

pub(super) struct Classes<'a> {
    files: &'a Files<'a>,
    jdk_modules: FxHashSet<Symbol>,
    /// The built-in loaders that have defined a class, the boot loader first and the application's last.
    loaders: Vec<Link<Loader>>,
    /// `None` for a class that no run can load.
    by_name: FxHashMap<Symbol, Option<Link<Class>>>,
    /// Classes of the image, derived again with the bytecode that the runtime replaces.
    originals: FxHashMap<Link<Class>, Option<Link<Class>>>,
    /// The paths of the class files that were asked for.
    pub(super) read: FxHashSet<&'a str>,
    /// The classes that were derived since the analysis last took them.
    pub(super) new: Vec<Link<Class>>,
}

impl<'a> Classes<'a> {
    pub(super) fn new(files: &'a Files<'a>, jdk_modules: &[String], in_image: &[Link<Class>]) -> Self {
        let named = || in_image.iter().copied().filter(|&class| is_found_by_name(class));
        let kinds = [LoaderKind::Boot, LoaderKind::Platform, LoaderKind::Application];
        let loader_of = |kind| named().map(|class| class.loader).find(|loader| loader.kind == kind);
        Self {
            files,
            jdk_modules: jdk_modules.iter().map(Symbol::new).collect(),
            loaders: kinds.into_iter().filter_map(loader_of).collect(),
            by_name: named().map(|class| (class.name, Some(class))).collect(),
            originals: FxHashMap::default(),
            read: FxHashSet::default(),
            new: Vec::new(),
        }
    }

    /// The loader does not tell, since the application's also defines the JDK's tools.
    pub(super) fn is_of_program(&self, class: Link<Class>) -> bool {
        !class.module().name.is_some_and(|module| self.jdk_modules.contains(&module))
    }

    /// Notes that a run may read the file of this class, and those of its supertypes, even if it then fails to load.
    pub(super) fn find(&mut self, name: Symbol) -> Option<Link<Class>> {
        if let Some(&known) = self.by_name.get(&name) {
            return known;
        }
        // This also ends the search in a class that is its own supertype.
        self.by_name.insert(name, None);
        let class = self.derive(name)?;
        self.by_name.insert(name, Some(class));
        self.new.push(class);
        Some(class)
    }

    /// A method of the image that the runtime implements, as its class file has it.
    pub(super) fn original(&mut self, method: Link<Method>) -> Option<Link<Method>> {
        let class = self.originals.get(&method.holder).copied().unwrap_or_else(|| self.derive(method.holder.name));
        self.originals.insert(method.holder, class);
        class?.declared_method(method.name, method.descriptor)
    }

    fn derive(&mut self, name: Symbol) -> Option<Link<Class>> {
        let (path, place, bytes) = self.files.read(&format!("{}.class", mutf8::to_str(&name)))?;
        self.read.insert(path);
        let file = match place {
            Place::Jdk(_) => ClassFile::parse_trusted(&bytes),
            Place::Program(_) => ClassFile::parse(&bytes),
        };
        let file = file.ok().filter(|file| file.name == name.bytes())?;
        let interfaces = file.interfaces.iter().filter_map(|index| file.constants.class_name(index).ok());
        let interfaces: Vec<_> = interfaces.map(|name| self.find(Symbol::new(name))).collect();
        let superclass = match file.super_name {
            Some(name) => Some(self.find(Symbol::new(name))?),
            None => None,
        };
        let package = self.package(Symbol::new(package_name(&name)), place);
        vm::link::derive_unloaded(&file, package, superclass, interfaces.into_iter().collect::<Option<_>>()?)
    }

    /// The run-time package decides which methods override one another, so it must be that of the image's classes.
    fn package(&self, name: Symbol, place: Place) -> Link<Package> {
        let (boot, last) = (world().boot_loader(), self.loaders[self.loaders.len() - 1]);
        let Place::Jdk(resource) = place else { return last.package(name, last.unnamed_module) };
        self.loaders.iter().find_map(|loader| loader.find_package(name)).unwrap_or_else(|| {
            let module = match resource.module() {
                "java.base" => world().java_base(),
                other => Module::create(Arena::PERMANENT, Some(Symbol::new(other)), boot),
            };
            boot.package(name, module)
        })
    }
}
