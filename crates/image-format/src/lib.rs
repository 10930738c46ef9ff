//! The format of an image: what `builder` writes, `launcher` maps and `inspect` reads.
//!
//! This crate is internal to goblet: its API changes without notice.
//!
//! Start at `layout.rs`, which has the header and the parts. `elf.rs` says where an executable keeps them.
//!
//! - An image is mapped, never parsed, and holds no address of a process. So a start costs the same for any number of
//!   classes.
//! - The format has no versions. An image fits only a runtime with the same digest of the sources
//!   (`launcher::RUNTIME_MARK`), so executables and caches are rebuilt and never migrated.
//! - The crate knows no VM and does no I/O of its own, so a file can be read without running any of it.

pub mod elf;
pub mod entry_points;
pub mod inventory;
mod layout;
pub mod packed;

pub use layout::{Header, Image, Links, Part, Snapshot};

/// The folder of the archive that is `java.home`.
pub const JDK_HOME: &str = "jdk";
/// The JDK's classes in the archive.
pub const MODULES_FILE: &str = "jdk/lib/modules";
