//! The virtual machine: loading, linking, the interpreter, threads and exceptions.
//!
//! This crate is internal to goblet: its API changes without notice.
//!
//! Rust code works on a Java thread through an [`Env`]. Whatever can reach a safepoint takes `&mut Env`.
//!
//! Start at the crate `meta` for the data, `link/` for how classes get there, and `interpreter/` and `stubs.rs` for the
//! generated code. `runtime/` is where that code enters Rust. `crash/` reports faults and panics, and `heap_dump/`
//! writes HPROF.
//!
//! - Only `bindings/` names the fields and methods of the JDK that Rust uses, here and in the crates above.
//! - An image is a copy of the metadata that `World` reaches, and of the heap. So state that must survive a build lives
//!   there or in Java objects. All other state belongs to the [`Isolate`], and never to a static.
//! - Objects link to metadata only through four injected fields (`bindings::metadata_link`).
//! - A class numbers its constants anew when it is defined (`link/constants.rs`), and keeps only those that bytecode
//!   and attributes name. So an index in the VM is not the class file's.
//! - Resolution never initializes a class, and bytecode is never rewritten after loading. A build can resolve ahead,
//!   and code pages stay clean.
//! - Interface calls and interface type tests share one perfect hash table per class: constant time, hit or miss.
//! - A call that selects an abstract entry is finished by the runtime, which fails as HotSpot does
//!   (`link/selection.rs`).
//! - An object is registered for finalization by `Object`'s constructor: a stub for the interpreter, and a plugin that
//!   folds where the class is known.
//! - Rust holds objects in `Handle`s. Whatever can reach a safepoint takes `&mut Env`, and slices of arrays borrow it.
//! - Optimized code has an arena of its own (`code.rs`). It is freed once the code was dropped, or a class that it
//!   names is unloaded, and no frame runs it. So a speculation keeps no class loaded.
//! - Loader constraints are recorded only where a custom loader takes part, since the built-in ones cannot disagree.
//! - A thread either polls or is in native state (`Env::blocking`). No Rust lock is held across a safepoint.
//! - The exception handler stub is written against the portable assembler, not as a snippet, since the interpreter
//!   needs it before any compiler has run. Its search is in `runtime/unwind.rs`, with the trace of `-Xlog:exceptions`.

pub mod backtrace;
pub mod bindings;
mod call;
pub mod code;
pub mod continuation;
pub mod crash;
pub mod dependencies;
mod env;
mod exception;
mod field;
pub mod frame;
pub mod gc;
mod handle;
pub mod heap_dump;
pub mod interpreter;
mod isolate;
pub mod link;
pub mod math;
pub mod metaspace;
pub mod monitor;
mod native;
mod object;
pub mod observer;
mod runtime;
pub mod stack_dump;
mod start;
pub mod strings;
pub mod stubs;
mod tear_down;
pub mod thread;
pub mod unload;
mod value;
mod world;

pub use classfile::Kind;
pub use env::Env;
pub use exception::{Result, Throw};
pub use field::JavaType;
pub use handle::{Global, Handle, Persistent};
pub use isolate::{Component, Config, Entered, Hooks, Isolate, Library, Pager, isolate, isolate as vm};
pub use meta::{self, Class, Field, Link, Loader, Method, Occupancy, Symbol};
pub use native::{Argument, Native, NativeFn, Natives, Returned, nothing};
pub use object::Primitive;
pub use start::{ImageLayout, create, resume};
pub use tear_down::{Terminating, tear_down};
pub use value::Value;
pub use world::{InternedString, Known, World, world};

/// Ends the process after a failure that Java code cannot handle.
pub fn fatal(message: &str) -> ! {
    eprintln!("error: {message}");
    std::process::exit(1)
}
