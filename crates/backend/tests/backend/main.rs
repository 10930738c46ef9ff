//! Compiles IR text, runs the code and checks what it did.
#![expect(unsafe_code, reason = "runs generated code")]

mod a64;
mod arithmetic;
mod control;

mod machine;
mod memory;
mod x64;
