//! The machine code that every VM generates once: the interpreter and the stubs around it.

mod continuation;
pub mod interpreter;
pub mod stubs;
