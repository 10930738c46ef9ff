//! What the VM needs of x86-64. It knows nothing of the compiler.
//!
//! `encoder` writes instructions and relaxes branches. `portable` is the assembler that the VM's interpreter and stubs
//! are written in; its interface names no instruction set.
//!
//! This crate is internal to goblet: its API changes without notice.

pub mod bulk;
pub mod c_abi;
pub mod encoder;
pub mod portable;
pub mod sequences;
pub mod signal;
