//! Class files: parsing, descriptors and bytecode.
//!
//! This crate is internal to goblet: its API changes without notice.
