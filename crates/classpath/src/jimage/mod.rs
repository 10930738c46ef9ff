//! The JDK's `lib/modules` file, which holds the classes and resources of all its modules.
//!
//! Besides `/MODULE/PATH` for each resource, an image has two trees of made-up entries. `/modules/MODULE/FOLDER` lists the
//! locations of a folder's children. `/packages/PACKAGE` lists the modules that have a folder for the package.

mod compression;
mod descriptor;
mod index;
mod writer;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use memmap2::Mmap;

pub use self::descriptor::ModuleDescriptor;
use self::index::{Index, Location, word};
pub(crate) use self::writer::ImageWriter;
use crate::{Error, Result, archive, mapping};

const MODULES_TREE: &str = "modules";
const PACKAGES_TREE: &str = "packages";

/// An open jimage. Opening reads only its header.
pub struct JImage {
    path: PathBuf,
    storage: Storage,
}

enum Storage {
    Mapped(Mmap),
    Embedded(archive::File<'static>),
}

/// A file of a module.
#[derive(Clone, Copy)]
pub struct Resource<'a> {
    image: &'a JImage,
    location: Location,
}

impl JImage {
    pub fn open(path: &Path) -> Result<JImage> {
        JImage { path: path.to_owned(), storage: Storage::Mapped(mapping::map(path)?) }.checked()
    }

    /// Opens the `lib/modules` that [`crate::ArchiveWriter::add_jdk`] wrote. It reads none of it, to spare start-up.
    pub fn embedded(file: archive::File<'static>) -> JImage {
        JImage { path: PathBuf::from("lib/modules"), storage: Storage::Embedded(file) }
    }

    fn checked(self) -> Result<JImage> {
        let head = self.head();
        if (word(head, 0), word(head, 1)) != (Some(index::MAGIC), Some(index::VERSION)) {
            return Err(self.damaged("it is not a jimage of version 1.0 for this machine"));
        }
        // `jlink` stores the packages last, so a file that lost any class has lost them too.
        if Index::new(head).is_none() || self.module_of_package(b"java/lang").is_none() {
            return Err(self.damaged("it is cut short"));
        }
        Ok(self)
    }

    fn damaged(&self, cause: impl Into<String>) -> Error {
        let hint = match self.storage {
            Storage::Mapped(_) => "install the JDK again, or name another with `--jdk`",
            Storage::Embedded(_) => "download or build this executable again",
        };
        Error::unreadable(&self.path, cause, hint)
    }

    /// The start of the image, as far as it is in memory. That is at least the index.
    pub fn head(&self) -> &[u8] {
        match &self.storage {
            Storage::Mapped(map) => map,
            Storage::Embedded(file) => file.stored_prefix(),
        }
    }

    fn index(&self) -> Index<'_> {
        Index::new(self.head()).unwrap_or_default()
    }

    fn content(&self, location: &Location) -> Option<Cow<'_, [u8]>> {
        let index = self.index();
        let start = index.size().checked_add(location.offset as usize)?;
        let length = if location.compressed_size == 0 { location.size } else { location.compressed_size };
        let stored = match &self.storage {
            Storage::Mapped(map) => Cow::Borrowed(map.get(start..)?.get(..length as usize)?),
            Storage::Embedded(file) => file.read(start as u64, length).ok()?,
        };
        if location.compressed_size == 0 { Some(stored) } else { compression::expand(&index, &stored).map(Cow::Owned) }
    }

    fn text(&self, offset: u64) -> &str {
        str::from_utf8(self.index().string(offset)).unwrap_or_default()
    }

    /// The file at `path`, such as `java/lang/Object.class`, in `module`.
    pub fn find(&self, module: &str, path: &str) -> Option<Resource<'_>> {
        let location = self.index().find(module.as_bytes(), &classfile::mutf8::from_str(path), b"")?;
        (!is_tree(module)).then_some(Resource { image: self, location })
    }

    /// The module that has files in `package`, which is written with slashes or dots.
    pub fn module_of_package(&self, package: &[u8]) -> Option<&str> {
        let dotted: Vec<u8> = package.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        let modules = self.content(&self.index().find(PACKAGES_TREE.as_bytes(), &dotted, b"")?)?;
        let (is_empty, name) = (0, 1);
        let module = modules.chunks_exact(8).find(|module| word(module, is_empty) == Some(0))?;
        Some(self.text(word(module, name)?.into()))
    }

    /// The class with this internal name, in whichever module has it.
    pub fn find_class(&self, name: &[u8]) -> Option<Resource<'_>> {
        let module = self.module_of_package(&name[..name.iter().rposition(|&byte| byte == b'/')?])?;
        Some(Resource { image: self, location: self.index().find(module.as_bytes(), name, b".class")? })
    }

    /// The module and the bytes of the class with this internal name. A damaged class counts as absent.
    pub fn class_bytes(&self, name: &[u8]) -> Option<(&str, Cow<'_, [u8]>)> {
        let class = self.find_class(name)?;
        Some((class.module(), self.content(&class.location)?))
    }

    /// The names of the modules, sorted.
    pub fn modules(&self) -> Vec<&str> {
        let offsets: BTreeSet<u64> = self.index().locations().map(|location| location.module).collect();
        let mut names: Vec<&str> =
            offsets.into_iter().map(|name| self.text(name)).filter(|name| !is_tree(name)).collect();
        names.sort_unstable();
        names
    }

    pub fn has_module(&self, module: &str) -> bool {
        self.find(module, "module-info.class").is_some()
    }

    /// The files of a module, in the order in which they are stored.
    pub fn resources(&self, module: &str) -> Vec<Resource<'_>> {
        let Some(info) = self.find(module, "module-info.class") else { return Vec::new() };
        let locations = self.index().locations().filter(|location| location.module == info.location.module);
        let mut resources: Vec<_> = locations.map(|location| Resource { image: self, location }).collect();
        resources.sort_by_key(|resource| resource.location.offset);
        resources
    }

    /// What the files of each module take where the image is kept, sorted by module.
    pub fn stored_sizes(&self) -> Vec<(&str, u64)> {
        let index = self.index();
        let mut spans = BTreeMap::<u64, Range<u64>>::new();
        for location in index.locations() {
            let start = location.offset.saturating_add(index.size() as u64);
            let length = if location.compressed_size == 0 { location.size } else { location.compressed_size };
            let span = spans.entry(location.module).or_insert(start..start);
            *span = span.start.min(start)..span.end.max(start.saturating_add(length));
        }
        let size = |span: Range<u64>| match &self.storage {
            Storage::Mapped(_) => span.end - span.start,
            Storage::Embedded(file) => file.stored_size(span),
        };
        let mut sizes: Vec<_> = spans.into_iter().map(|(name, span)| (self.text(name), size(span))).collect();
        sizes.retain(|(name, _)| !is_tree(name));
        sizes.sort_unstable();
        sizes
    }

    pub fn descriptor(&self, module: &str) -> Result<ModuleDescriptor> {
        let Some(info) = self.find(module, "module-info.class") else {
            let cause = format!("`{}` has no such module", self.path.display());
            return Err(Error::new(
                format!("cannot find the module `{module}`"),
                cause,
                "`java --list-modules` shows the names",
            ));
        };
        ModuleDescriptor::parse(&info.bytes()?).map_err(|error| self.damaged(format!("module `{module}`: {error}")))
    }
}

/// Whether this first part of a name stands for made-up entries. The tops of the trees have an empty one.
fn is_tree(module: &str) -> bool {
    matches!(module, "" | MODULES_TREE | PACKAGES_TREE)
}

impl<'a> Resource<'a> {
    pub fn module(&self) -> &'a str {
        self.image.text(self.location.module)
    }

    /// The path inside the module.
    pub fn path(&self) -> String {
        classfile::mutf8::to_str(&self.image.index().path(&self.location).concat()).into_owned()
    }

    pub fn size(&self) -> u64 {
        self.location.size
    }

    pub fn bytes(&self) -> Result<Cow<'a, [u8]>> {
        let damaged = || self.image.damaged(format!("its entry `/{}/{}` is damaged", self.module(), self.path()));
        self.image.content(&self.location).ok_or_else(damaged)
    }
}
