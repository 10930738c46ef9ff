//! The x86-64 instruction set: encoding and instruction selection.
//!
//! This crate is internal to goblet: its API changes without notice.
