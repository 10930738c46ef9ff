//! The build pipeline: analysis, build-time initialization, snapshot and ELF.
//!
//! This crate is internal to goblet: its API changes without notice.
