//! Shows classes, compilations and executables, as text and as web pages.
//!
//! This crate is internal to goblet: its API changes without notice.
//!
//! It does no I/O. Every name comes from a program, so none reaches the output unescaped: text goes through
//! [`classfile::printable`], and pages through `page::Text`.
//!
//! Turns a class file, a `jit::Transcript` or an [`Executable`] into text, JSON or a page.
//!
//! - Pages have no script: their tabs are radio buttons, and the treemap is laid out in Rust.
//! - `listing/` reads attributes from their bytes, so it shows what the VM passes over and goes on after a damaged one.
//! - The inventory is the image's last part, and is made from the build's own state (`builder/src/inventory/`). So
//!   inspecting an executable maps no metadata and starts no VM.
//! - The analysis notes the first cause of each method, and which method it was scanning as each class was made. The
//!   inventory keeps only the chains that end in a class.

pub mod compilation;
pub mod executable;
mod file;
mod listing;
pub mod page;
mod sbom;
mod sizes;
mod units;

pub use file::{Executable, Sizes};
pub use listing::Listing;
pub use sbom::sbom;
