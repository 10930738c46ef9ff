//! The virtual machine: loading, linking, the interpreter, threads and exceptions.
//!
//! This crate is internal to goblet: its API changes without notice.
