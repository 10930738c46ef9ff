//! The optimizing compiler, from bytecode to lowered SSA.
//!
//! This crate is internal to goblet: its API changes without notice.

pub mod cfg;
pub mod ir;
pub mod record;
pub mod vm;
