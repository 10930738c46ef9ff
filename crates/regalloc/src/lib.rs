//! The trace register allocator and its checker.
//!
//! This crate is internal to goblet: its API changes without notice.
