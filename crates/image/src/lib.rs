//! Builds executables, and starts them.
//!
//! This crate is internal to goblet: its API changes without notice.
//!
//! [`build`] boots the JDK in this process, lets each [`Feature`] work on that VM, and writes its state next to a copy of
//! the runtime. In the copy, [`start`] takes the VM up again.
//!
//! Start at `build.rs`. It packs the archive (`embed/`), boots the JDK, runs each `Feature`'s hooks, copies the VM
//! (`write/`) and puts the copy behind the runtime (`elf.rs`). `start.rs` is the way back. `jdk_image.rs` makes the
//! same kind of image of the JDK alone, which `goblet run` keeps in the cache.
//!
//! - The archive is mounted before the boot, so the build's VM knows every file by the path that it has in the
//!   executable. The jars are open and indexed in the image, and a run that loads no class reads none of them.
//! - The build's VM sees a neutral platform: one processor, `/` as its directory, UTF-8, no environment. Metadata keeps
//!   the order of its allocation and objects that of a search from it. So the bytes depend only on the inputs, provided
//!   that no compiler thread allocates metadata.
//! - No Java runs and nothing is collected once compilation starts, because records name objects by their references.
//! - The image is one read-only segment, which takes the program header of the runtime's notes. At start, `mremap`
//!   moves its metadata, code and heap into the range, so no file is opened.
//! - Start-up time is page faults, at about 5 µs each. A build rehearses the start, a printed line and the shutdown,
//!   and lays out together what that touched (`write/startup.rs`). For the same reason the binary groups its start-up
//!   functions (`goblet/start.ld`), is not position-independent, loads no library but libc, and starts no thread until
//!   one has work: the library's helpers at the first collection, the signal dispatcher with the first hook or thread,
//!   and the JIT's sampler after 2 ms of processor time.
//! - With `-g` the range has a fixed address, and the code a segment at its place in it. So plain DWARF describes the
//!   code (`debug/`), and a breakpoint that is set before the start stays valid.
//! - The small and the static runtime are more links of the same compiled crates (`goblet/build.rs`), so code asks at
//!   run time whether it is static. An image fits only a runtime with the same digest of the sources.
//! - The cache is keyed by the identity and change time of the JDK's `lib/modules`, since hashing 146 MB would take
//!   longer than a warm build. Each entry carries a digest, so a damaged one is made again and cannot pass into an
//!   executable.

mod analysis;
pub mod argfile;
mod build;
mod cache;
mod closed_world;
mod compile;
mod debug;
mod elf;
mod embed;
mod entry;
mod fat_jar;
mod feature;
mod format;
mod hosted;
mod initialize;
pub mod inventory;
mod jdk_image;
mod languages;
mod map;
mod output;
mod packed;
mod prepare;
mod process_state;
mod requests;
mod settings;
mod start;
mod trained;
mod transcribe;
mod variables;
mod write;

pub use build::{BuildOptions, Program, Summary, build};
pub use cache::Cache;
pub use classpath::{Error, Result};
pub use closed_world::ClosedWorld;
pub use elf::is_static_runtime;
pub use embed::NamedResources;
pub use feature::{Build, Feature, Progress, Stage};
pub use hosted::Hosted;
pub use initialize::InitializationPolicy;
pub use jdk_image::JdkImage;
pub use output::{check_file, write_file};
pub use prepare::Prepare;
pub use requests::Requests;
pub use settings::check_options;
pub use start::{start, start_jit};
pub use transcribe::Methods;
pub use variables::Variable;
pub use write::Compiled;
