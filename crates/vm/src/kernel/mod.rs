//! Class loading and linking, allocation, calls of Java, and making exceptions.
//!
//! These modules form the VM's one cycle, because the JVM specification does: linking a class can throw, an exception
//! is an object whose constructor is Java code, and allocating or calling loads and initializes classes. Whatever does
//! not take part in that recursion belongs in a layer below or above.

mod allocate;
pub mod backtrace;
mod boxes;
pub(crate) mod call;
mod exception;
pub mod link;
pub mod metaspace;
pub(crate) mod overflow;
mod strings;
