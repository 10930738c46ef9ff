//! Shows classes, compilations and executables, as text and as web pages.
//!
//! This crate is internal to goblet: its API changes without notice.
//!
//! It does no I/O. Every name comes from a program, so none reaches the output unescaped: text goes through
//! [`classfile::printable`], and pages through `page::Text`.

pub mod compilation;
pub mod executable;
mod listing;
pub mod page;
mod sbom;
mod sizes;
mod units;

pub use listing::Listing;
pub use sbom::sbom;
