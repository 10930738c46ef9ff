//! Where classes come from: folders, jars, the JDK's jimage and the archive that a built executable carries.
//!
//! [`Jdk`] finds the class library, and [`JImage`] reads it. [`ClassPath`] searches a program's folders and jars.
//! [`ArchiveWriter`] packs all of these into one block of bytes, which [`Archive`] reads in place.
//!
//! - `selection.rs` decides which files of a folder go into an executable.
//! - Every error has a failure, a cause and a remedy, because users see them as they are.
//! - Opening an archive reads four words, so start-up does not grow with the number of files.
//! - A file in the archive is a list of blocks, each stored or compressed alone. Jars are stored, so they can be
//!   borrowed. Class files are split into streams before they are compressed.
//! - The embedded `lib/modules` is an ordinary uncompressed jimage, in a file whose first block, the index, is stored.
//!   The class library and the boot loader search that in place, and reading a class unpacks one block.
//! - `pack_module` depends only on the module, so a build can cache its result. `add_jdk` copies the blocks of the
//!   chosen modules and writes a new index.
//! - A jar entry may unpack to 1 GiB at most, so that a small hostile jar cannot fill the memory.

pub mod archive;
mod class_path;
mod error;
mod folder;
pub mod frames;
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
pub use class_path::{Changes, ClassPath, Entry, Found, Source, expand_class_path, expand_wildcard};
pub use error::{Error, Result};
pub use folder::Folder;
pub use jar::{Jar, write_jar};
pub use jdk::Jdk;
pub use jimage::{JImage, ModuleDescriptor, Resource};
pub use manifest::Manifest;
pub use own_sources::{OwnJar, OwnSources, cache_folder};
pub use selection::{Include, Selection, Share};
pub use trimmed_jdk::{OLD_RELEASES, PACK_VERSION, PackedModule, pack_module, pack_old_releases, pack_resources};
