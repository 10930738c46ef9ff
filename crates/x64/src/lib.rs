//! Everything that knows x86-64: the encoder, the portable assembler on top of it, and the compiler's back end.
//!
//! This crate is internal to goblet: its API changes without notice.

pub mod backend;
pub mod bulk;
pub mod c_abi;
pub mod encoder;
pub mod portable;
mod sequences;
pub mod signal;
