//! The optimizing compiler, from bytecode to lowered SSA. Start at [`compile`].
//!
//! This crate is internal to goblet: its API changes without notice.

mod builder;
pub mod cfg;
pub mod ir;
mod parse;
mod passes;
mod pipeline;
mod plugins;
pub mod record;
mod snippets;
pub mod specialization;
mod types;
pub mod vm;

pub use parse::{Cache, Inlining};
pub use pipeline::{Bailout, Compiled, Options, Timings, compile, run_pass};
