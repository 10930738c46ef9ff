//! Where classes come from: folders, jars, the JDK's jimage and the archive that a built executable carries.
//!
//! [`Jdk`] finds the class library, and [`JImage`] reads it. [`ClassPath`] searches a program's folders and jars.
//! [`ArchiveWriter`] packs all of these into one block of bytes, which [`Archive`] reads in place.

pub mod archive;
mod class_path;
mod error;
mod folder;
mod jar;
mod jdk;
mod jimage;
mod manifest;
mod mapping;
mod own_sources;
pub mod properties;
mod selection;
mod trimmed_jdk;

pub use archive::{Archive, ArchiveWriter};
pub use class_path::{ClassPath, Entry, Found, Source, expand_class_path};
pub use error::{Error, Result};
pub use folder::Folder;
pub use jar::{Jar, write_jar};
pub use jdk::Jdk;
pub use jimage::{JImage, ModuleDescriptor, Resource};
pub use manifest::Manifest;
pub use own_sources::{OwnJar, OwnSources, cache_folder};
pub use selection::{Include, Selection, Share};
pub use trimmed_jdk::{PACK_VERSION, PackedModule, pack_module, pack_resources};
