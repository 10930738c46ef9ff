//! Maps an image and resumes the VM in it. With the crates below it, this is the runtime that every executable carries.
//!
//! This crate is internal to goblet: its API changes without notice.
//!
//! Start at [`start`], which runs an executable's own image. [`JdkImage`] does the same for the cached image of the JDK
//! that `goblet run` starts from. A library starts isolates on request ([`c_api`]).
//!
//! - It links no builder: `builder` depends on this crate, so Cargo refuses the reverse. `goblet-runtime` and
//!   `goblet-static-runtime` name no other crate of goblet's.
//! - Those two are more links of the same compiled crates (`goblet/build.rs`), so code asks at run time whether it is
//!   static.
//! - The image is two read-only segments. At start, `mremap` moves its metadata, code and heap into the range, so no
//!   file is opened. If there can be more isolates, it maps them once more instead, and all share the clean pages.
//!   The compressed parts stay inaccessible until a fault asks for them.
//! - Start-up time is page faults, at about 5 µs each. So the binary groups its start-up functions (`goblet/start.ld`),
//!   is not position-independent, loads no library but libc, and starts no thread until one has work: the library's
//!   helpers at the first collection, the signal dispatcher with the first hook or thread, and the JIT's sampler after
//!   2 ms of processor time.
//! - With `-g` the range has a fixed address, and the code a segment at its place in it. So a breakpoint that is set
//!   before the start stays valid.
//!
//! # Layers
//!
//! 1. `argfile`, `variables`, `settings`, `java_line`, `java_command`: the options of a start.
//! 2. `packed`, `map`, `program`: an image's pages, and the program that it holds.
//! 3. `isolates/`: further isolates, entry points and a library's C API.
//! 4. `second_vm`, `start`, `jdk_image`: booting a process's first VM, or resuming it.

pub mod argfile;
mod isolates;
mod java_command;
pub mod java_line;
mod jdk_image;
mod map;
mod packed;
mod program;
mod second_vm;
mod settings;
mod start;
mod variables;

pub use isolates::{EXTENSIONS, c_api, enter};
pub use java_command::{Action, JavaCommand, boot_failure, is_source};
pub use jdk_image::JdkImage;
pub use settings::{Settings, State, VmOptions, check_options, embedded_path};
pub use start::{boot_and_run, start};

/// Every runtime holds this text, for its crash reports. An image only fits a runtime that has the same.
pub const RUNTIME_MARK: &str = concat!("goblet ", env!("CARGO_PKG_VERSION"), " (sources ", env!("SOURCES_DIGEST"), ")");
