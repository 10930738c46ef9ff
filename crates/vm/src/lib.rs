//! The virtual machine: loading, linking, the interpreter, threads and exceptions.
//!
//! This crate is internal to goblet: its API changes without notice.
//!
//! Rust code works on a Java thread through an [`Env`]. Whatever can reach a safepoint takes `&mut Env`.
//!
//! Start at `isolate/` and the crate `meta` for the data, `kernel/link/` for how classes get there, and
//! `generated/interpreter/` for how they run.
//!
//! # Layers
//!
//! Each module uses only those before it. `goblet/tests/structure` checks that.
//!
//! 1. `clock`, `math`, `isolate/`: an isolate and its threads, with `Env`, handles and safepoints.
//! 2. `object/`: access to objects that exist, the root of the metadata, and the JDK's members.
//! 3. `code`, `stack/`, `dependencies`: where compiled code is, its frames and the interpreter's, and what it relies
//!    on.
//! 4. `gc/`, `sync/`: roots, pauses, the collector's thread and class unloading; blocking on a monitor.
//! 5. `kernel/`: loading, linking, allocation, calls and exceptions. These are mutually recursive.
//! 6. `continuation`, `monitor/`, `thread/`: Java's virtual threads, monitors and platform threads.
//! 7. `diagnostics/`: crash reports, heap dumps and thread dumps.
//! 8. `runtime/`: where generated code enters Rust, for a runtime call, a native method or a fault.
//! 9. `generated/`: the interpreter and the stubs.
//! 10. `debug`: what a debugger is shown.
//! 11. `start`, `tear_down`: an isolate's beginning and end.
//!
//! # Invariants
//!
//! - Only `object/bindings/` names the fields and methods of the JDK that Rust uses, here and in the crates above.
//! - An image is a copy of the metadata that `World` reaches, and of the heap. So state that must survive a build lives
//!   there or in Java objects. All other state belongs to the [`Isolate`], and never to a static.
//! - Links and references are offsets, so a thread must have entered the isolate that they belong to. Each wait that
//!   can last ends when that is torn down: use `Env::wait_for`, or `Component::wake` for a `Condvar`.
//! - Objects link to metadata only through four injected fields (`bindings::metadata_link`).
//! - A class numbers its constants anew when it is defined (`kernel/link/constants.rs`), and keeps only those that
//!   bytecode and attributes name. So an index in the VM is not the class file's.
//! - Resolution never initializes a class, and bytecode is never rewritten after loading. A build can resolve ahead,
//!   and code pages stay clean.
//! - What takes a class and a constant's index takes a method's `constants`, which may be a version of its class. There
//!   the class that accesses and that links is its `this`.
//! - Interface calls and interface type tests share one perfect hash table per class: constant time, hit or miss.
//! - A call that selects an abstract entry is finished by the runtime, which fails as HotSpot does
//!   (`kernel/link/selection.rs`).
//! - An object is registered for finalization by `Object`'s constructor: a stub for the interpreter, and a plugin that
//!   folds where the class is known.
//! - Rust holds objects in `Handle`s, which cannot outlive their scope. Whatever can reach a safepoint takes `&mut
//!   Env`, and slices of arrays borrow it.
//! - Optimized code has an arena of its own (`code.rs`). It is freed once the code was dropped, or a class that it
//!   names is unloaded, and no frame runs it. So a speculation keeps no class loaded.
//! - Loader constraints are recorded only where a custom loader takes part, since the built-in ones cannot disagree.
//! - A thread either polls or is in native state (`Env::blocking`). No Rust lock is held across a safepoint.
//!   Work that grows with an array goes through `Env::in_pieces`.
//! - The exception handler stub is written against the portable assembler, not as a snippet, since the interpreter
//!   needs it before any compiler has run. Its search is in `runtime/unwind.rs`, with the trace of `-Xlog:exceptions`.

pub mod clock;
pub mod code;
pub mod continuation;
pub mod debug;
pub mod dependencies;
mod diagnostics;
pub mod gc;
mod generated;
mod isolate;
mod kernel;
pub mod math;
pub mod monitor;
mod object;
mod runtime;
mod stack;
mod start;
mod sync;
mod tear_down;
pub mod thread;

pub use classfile::Kind;
pub use diagnostics::{crash, heap_dump, stack_dump};
pub use gc::unload;
pub use generated::{c_calls, interpreter, stubs};
pub use isolate::{
    Component, Config, Direction, Entered, Env, Extensions, Handle, HoldsLinks, Isolate, Library, LinkKey, LinkTable,
    LockedLinks, Native, Natives, NewClass, Pager, Persistent, Result, Throw, Tiering, Transformer, Value, isolate,
    listener, observer, waking_signals,
};
pub use kernel::call::Values;
pub use kernel::{backtrace, link, metaspace};
pub use meta::{self, Class, Field, Link, Loader, Method, Occupancy, Symbol};
pub use object::{Global, InternedString, JavaType, Known, Primitive, World, bindings, strings, world};
pub use runtime::native::{Argument, NativeFn, Returned, nothing};
pub use runtime::{excursion, watch_mapped_files};
pub use stack::frame;
pub use start::{ImageLayout, create, resume};
pub use tear_down::{Terminating, tear_down};

/// Ends the process after a failure that Java code cannot handle.
pub fn fatal(message: &str) -> ! {
    eprintln!("error: {message}");
    std::process::exit(1)
}
