//! Copies the VM into an image, and puts that behind a runtime.
//!
//! `snapshot.rs` makes the copy, and `elf/` the file. `repack.rs` makes the archive of a closed world.
//!
//! - Metadata keeps the order of its allocation within a package, and objects that of a search from it. So the bytes
//!   depend only on the
//!   inputs.
//! - Start-up time is page faults. So what the rehearsed start touched is laid out together (`startup.rs`).
//! - What a run is not expected to touch is compressed (`shelves.rs`), and the run unpacks what it does touch.
//! - With `-g`, plain DWARF describes the code (`debug/`).

mod code;
mod debug;
mod elf;
mod forbidden;
mod graph;
mod layout;
mod repack;
mod shelves;
mod snapshot;
mod startup;

pub(crate) use self::elf::Contents;
pub use self::elf::{Product, Runtime};
pub(crate) use self::repack::repack;
pub(crate) use self::snapshot::{Written, snapshot};
