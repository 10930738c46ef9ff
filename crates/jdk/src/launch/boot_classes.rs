//! Where the boot loader reads classes: the JDK, `--patch-module` and `-Xbootclasspath/a`.

use std::borrow::Cow;
use std::sync::{OnceLock, RwLock};

use classpath::{ClassPath, JImage, Jar};
use vm::Symbol;
use vm::bindings::{self, ClassBytes, Mismatch};

use crate::Options;
use crate::sys::embedded;

pub(super) struct BootClasses {
    jdk: JImage,
    additions: Vec<Addition>,
    /// What agents have added, each with its path.
    appended: RwLock<Vec<(String, Place)>>,
}

struct Addition {
    /// None for the unnamed module.
    module: Option<String>,
    path: String,
    /// A path that cannot be read has no classes, as on `java`.
    places: OnceLock<Vec<Place>>,
}

enum Place {
    Real(ClassPath),
    EmbeddedJar(Box<Jar>),
    /// Its path in the archive.
    EmbeddedFolder(String),
}

impl Place {
    fn open(path: &str) -> Option<Self> {
        let Some(under_root) = embedded::path_under_root(path) else {
            return ClassPath::parse(path.as_ref()).ok().map(Self::Real);
        };
        let inside = &under_root[embedded::ROOT.len()..];
        match embedded::archive()?.file(inside) {
            Some(_) => embedded::open_jar(path).ok().map(|jar| Self::EmbeddedJar(Box::new(jar))),
            None => Some(Self::EmbeddedFolder(inside.to_owned())),
        }
    }

    fn class_bytes(&self, internal_name: &[u8]) -> Option<Cow<'_, [u8]>> {
        let file = format!("{}.class", classfile::mutf8::to_str(internal_name));
        match self {
            Self::Real(class_path) => Some(class_path.read(&file).ok()??.1),
            Self::EmbeddedJar(jar) => jar.read(&file).ok()?,
            Self::EmbeddedFolder(folder) => embedded::archive()?.file(format!("{folder}/{file}"))?.read_all().ok(),
        }
    }
}

impl BootClasses {
    pub(super) fn new(jdk: JImage, options: &Options) -> Self {
        let additions = options.properties.iter().filter_map(|(name, value)| {
            let (module, path) = match name.as_str() {
                "jdk.boot.class.path.append" => (None, value.as_str()),
                _ if name.starts_with("jdk.module.patch.") => value.split_once('=').map(|it| (Some(it.0), it.1))?,
                _ => return None,
            };
            Some(Addition { module: module.map(str::to_owned), path: path.to_owned(), places: OnceLock::new() })
        });
        Self { jdk, additions: additions.collect(), appended: RwLock::default() }
    }

    fn added(&self, module: Option<&[u8]>, internal_name: &[u8]) -> Option<Cow<'_, [u8]>> {
        self.additions.iter().filter(|addition| addition.module.as_deref().map(str::as_bytes) == module).find_map(
            |addition| {
                let places = addition.places.get_or_init(|| addition.path.split(':').filter_map(Place::open).collect());
                places.iter().find_map(|place| place.class_bytes(internal_name))
            },
        )
    }

    pub(super) fn find(&self, internal_name: &[u8]) -> Option<(&str, Cow<'_, [u8]>)> {
        crate::closed_world::class_wanted(internal_name);
        self.jdk.class_bytes(internal_name)
    }

    pub(super) fn find_added(&self, module: Option<Symbol>, internal_name: &[u8]) -> Option<Cow<'_, [u8]>> {
        let appended = || Some(self.in_appended(internal_name).filter(|_| module.is_none())?.1.into());
        self.added(module.as_ref().map(AsRef::as_ref), internal_name).or_else(appended)
    }

    fn in_appended(&self, internal_name: &[u8]) -> Option<(String, Vec<u8>)> {
        let appended = self.appended.read().unwrap();
        appended.iter().find_map(|(path, place)| Some((path.clone(), place.class_bytes(internal_name)?.into())))
    }

    pub(super) fn append(&self, path: &str) {
        self.appended.write().unwrap().extend(Place::open(path).map(|place| (path.to_owned(), place)));
    }

    /// The jar or folder that gives the boot loader's unnamed module a class.
    pub(super) fn location(&self, internal_name: &[u8]) -> Option<String> {
        let unnamed = self.additions.iter().filter(|addition| addition.module.is_none());
        let has = |path: &&str| Place::open(path).is_some_and(|place| place.class_bytes(internal_name).is_some());
        let named = unnamed.flat_map(|addition| addition.path.split(':')).find(has).map(str::to_owned);
        named.or_else(|| Some(self.in_appended(internal_name)?.0))
    }

    pub(super) fn check_bindings(&self) -> Result<(), Mismatch> {
        bindings::check(|name| {
            let Some(module) = self.jdk.module_of_package(classfile::descriptor::package_name(name.as_bytes())) else {
                return ClassBytes::NoModule;
            };
            let patched = self.added(Some(module.as_bytes()), name.as_bytes());
            let bytes = patched.or_else(|| Some(self.jdk.class_bytes(name.as_bytes())?.1));
            bytes.map_or(ClassBytes::Missing, ClassBytes::Found)
        })
    }
}
