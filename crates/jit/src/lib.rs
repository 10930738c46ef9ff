//! Joins the VM and the compiler.
//!
//! This crate is internal to goblet: its API changes without notice.
