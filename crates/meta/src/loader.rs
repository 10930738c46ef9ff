//! Class loaders, modules and packages.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::{Arena, Class, Entry, Link, LinkCell, List, Root, Symbol, Table, links, metadata};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum LoaderKind {
    Boot,
    Platform,
    Application,
    Custom,
}

#[repr(C)]
pub struct Loader {
    /// The `ClassLoader`. Empty for the boot loader.
    pub object: Root,
    /// The classes that it defined or was asked for.
    pub classes: Table<Class>,
    pub packages: Table<Package>,
    pub unnamed_module: Link<Module>,
    pub kind: LoaderKind,
    pub arena: Arena,
}

metadata!(Loader { object, classes, packages, unnamed_module } writable: true);

impl Loader {
    pub fn create(kind: LoaderKind, arena: Arena) -> Link<Self> {
        arena.cyclic(size_of::<Self>(), |this| Self {
            object: Root::default(),
            classes: Table::default(),
            packages: Table::default(),
            unnamed_module: Module::create(arena, None, this),
            kind,
            arena,
        })
    }

    pub fn is_boot(&self) -> bool {
        self.kind == LoaderKind::Boot
    }

    /// The class of that name which this loader defined or was asked for. Array classes are not listed.
    pub fn find(&self, name: Symbol) -> Option<Link<Class>> {
        self.classes.find(name.content_hash(), |class| class.name == name)
    }

    pub fn find_package(&self, name: Symbol) -> Option<Link<Package>> {
        self.packages.find(name.content_hash(), |package| package.name == name)
    }

    /// The package of that name, made as a part of `module` if it is new.
    pub fn package(&self, name: Symbol, module: Link<Module>) -> Link<Package> {
        let make = || Package::create(self.arena, name, module);
        self.packages.find_or_add(self.arena, name.content_hash(), |package| package.name == name, make)
    }
}

/// A loader whose classes wait for its object: see `vm::link::prepared`.
#[repr(C)]
pub struct PreparedLoader {
    pub loader: Link<Loader>,
    /// The class of the object.
    pub adopter: Link<Class>,
    /// Where the object must search, in that order.
    pub locations: List<Symbol>,
    /// All that `loader` defined, with hidden classes and arrays.
    pub classes: List<PreparedClass>,
}

metadata!(PreparedLoader { loader, adopter, locations, classes });

#[repr(C)]
pub struct PreparedClass {
    pub class: Link<Class>,
    /// An index in the locations, or [`PreparedClass::NOWHERE`].
    pub location: u32,
}

links!(PreparedClass { class });

impl PreparedClass {
    pub const NOWHERE: u32 = u32::MAX;
}

#[repr(C)]
pub struct Module {
    /// The `java.lang.Module`. Empty for `java.base` and the boot loader's unnamed module until the JDK defines them.
    pub object: Root,
    /// With dots. None for an unnamed module.
    pub name: Option<Symbol>,
    pub loader: Link<Loader>,
    pub version: LinkCell<crate::Array<u8>>,
    pub location: LinkCell<crate::Array<u8>>,
    pub reads: LinkCell<Edge>,
    /// [`Module::OPEN`] and [`Module::READS_UNNAMED`].
    pub flags: AtomicU32,
}

metadata!(Module { object, name, loader, version, location, reads } writable: true);

impl Module {
    pub const OPEN: u32 = 1;
    pub const READS_UNNAMED: u32 = 2;

    pub fn create(arena: Arena, name: Option<Symbol>, loader: Link<Loader>) -> Link<Self> {
        arena.add(Self {
            object: Root::default(),
            name,
            loader,
            version: LinkCell::default(),
            location: LinkCell::default(),
            reads: LinkCell::default(),
            flags: AtomicU32::new(0),
        })
    }

    /// Whether it is a module of the JDK whose natives are the VM's. Most tools are the application loader's, and only
    /// one of them has any.
    pub fn has_jdk_natives(&self) -> bool {
        match self.loader.kind {
            LoaderKind::Boot | LoaderKind::Platform => true,
            LoaderKind::Application => self.name.is_some_and(|name| name == "jdk.attach"),
            LoaderKind::Custom => false,
        }
    }

    pub fn has(&self, flag: u32) -> bool {
        self.flags.load(Ordering::Relaxed) & flag != 0
    }
}

/// A run-time package (JVMS 5.3): two classes are in the same one if their links are equal.
#[repr(C)]
pub struct Package {
    /// With slashes. Empty for the unnamed package.
    pub name: Symbol,
    module: Link<Module>,
    /// [`Package::TO_ALL`] and [`Package::TO_UNNAMED`].
    pub exported: AtomicU32,
    pub exported_to: LinkCell<Edge>,
    /// 1 once a class was defined in it.
    pub has_classes: AtomicU32,
}

metadata!(Package { name, module, exported_to } writable: true);

impl Package {
    pub const TO_ALL: u32 = 1;
    pub const TO_UNNAMED: u32 = 2;

    /// A package that no loader lists yet.
    pub fn create(arena: Arena, name: Symbol, module: Link<Module>) -> Link<Self> {
        let (exported, exported_to, has_classes) = Default::default();
        arena.add(Self { name: arena.symbol(name), module, exported, exported_to, has_classes })
    }

    pub fn module(&self) -> Link<Module> {
        self.module
    }
}

impl Entry for Package {
    fn hash(&self) -> u32 {
        self.name.content_hash()
    }
}

/// A list of modules.
#[repr(C)]
pub struct Edge {
    pub module: Link<Module>,
    pub next: LinkCell<Edge>,
}

metadata!(Edge { module, next } writable: true);
