//! The x86-64 encoder, which the back end and the portable assembler share.
//!
//! `encoder` writes instructions and relaxes branches. `sequences` has the few instructions that give a conversion, a
//! division or a comparison Java's meaning.
//!
//! This crate is internal to goblet: its API changes without notice.

pub mod encoder;
pub mod sequences;
