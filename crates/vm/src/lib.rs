//! The virtual machine: loading, linking, the interpreter, threads and exceptions.
//!
//! This crate is internal to goblet: its API changes without notice.
//!
//! Rust code works on a Java thread through an [`Env`]. Whatever can reach a safepoint takes `&mut Env`.

pub mod backtrace;
mod call;
pub mod code;
pub mod continuation;
pub mod crash;
mod env;
mod exception;
mod field;
pub mod frame;
pub mod gc;
mod handle;
pub mod heap_dump;
pub mod interpreter;
pub mod link;
pub mod math;
pub mod meta;
pub mod metaspace;
pub mod monitor;
mod native;
mod object;
pub mod observer;
mod room;
mod runtime;
pub mod stack_dump;
mod start;
pub mod strings;
pub mod stubs;
pub mod thread;
pub mod unload;
mod value;

pub use classfile::Kind;
pub use env::Env;
pub use exception::{Result, Throw};
pub use field::{JavaField, JavaType, LinkField, links};
pub use handle::{Global, Handle, Persistent};
pub use meta::{Class, Field, Known, Link, Loader, Method, Symbol, world};
pub use native::{Argument, Native, NativeFn, Natives, Returned, nothing};
pub use object::Primitive;
pub use room::Occupancy;
pub use runtime::fill_pages_with;
pub use start::{BootClasses, ClassFinder, Config, ForeignNative, Hooks, ImageLayout, Vm, create, resume, vm};
pub use value::Value;

/// Ends the process after a failure that Java code cannot handle.
pub fn fatal(message: &str) -> ! {
    eprintln!("error: {message}");
    std::process::exit(1)
}
