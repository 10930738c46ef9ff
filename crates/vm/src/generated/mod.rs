//! The machine code that the VM generates: the interpreter, the stubs around it, and calls of C.

pub mod c_calls;
mod continuation;
pub mod interpreter;
pub mod stubs;
