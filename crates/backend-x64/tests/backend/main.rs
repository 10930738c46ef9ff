//! Compiles IR text, runs the code and checks what it did.
#![expect(unsafe_code, reason = "runs generated code")]

mod arithmetic;
mod control;
mod listing;
mod machine;
mod memory;
