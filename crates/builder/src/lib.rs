//! Builds executables: boots the JDK in this process, prepares the program in that VM, and writes the VM's state behind
//! a copy of the runtime. `launcher` is the way back.
//!
//! This crate is internal to goblet: its API changes without notice.
//!
//! Start at `build.rs`, which passes each stage's output to the later ones. `jdk_image.rs` and `transcribe.rs` run some
//! of the same stages, for `goblet run` and `goblet inspect`.
//!
//! - The archive is mounted before the boot, so the build's VM knows every file by the path that it has in the
//!   executable. The jars are open and indexed in the image, and a run that loads no class reads none of them.
//! - The same inputs give the same bytes: the build's VM sees a neutral platform, and the image's order follows from
//!   the order in which its one Java thread allocated metadata.
//! - No Java runs once `boot::suspend` has.
//! - The cache is keyed by the identity and change time of the JDK's `lib/modules`, since hashing 146 MB would take
//!   longer than a warm build. Each entry carries a digest, so a damaged one is made again and cannot pass into an
//!   executable.
//!
//! # Layers
//!
//! 1. `java`, `nodes`, `progress`, `output`, `cache`, `requests`, `exclusions`, `options`: what several stages use.
//! 2. `embed`: packs and mounts the archive. Its output is `Embedded`.
//! 3. `boot`: boots the JDK, loads the main class and rehearses a start. Its output is `Roots`.
//! 4. `initialize`: runs a class initializer that the analysis meets, if no run could tell. It gives a `Verdict` on
//!    each.
//! 5. `reach`: finds what the program runs. Its output is a `Prediction`, and `Kept` for a closed world.
//! 6. `hosted`: runs GraalVM's features, before the build's own analysis. Its output is `Settled`.
//! 7. `compile`: compiles what was reached. Its output is a `Compilation`.
//! 8. `write`: copies the VM, and joins the copy to the runtime. Its output is `Written`, and then the file.
//! 9. `inventory`: records what the executable holds, and why.
//! 10. `build`, `jdk_image`, `transcribe`: the drivers.

mod boot;
mod build;
mod cache;
mod compile;
mod embed;
mod exclusions;
mod hosted;
mod initialize;
mod inventory;
mod java;
mod jdk_image;
mod nodes;
mod options;
mod output;
mod progress;
mod reach;
mod requests;
mod transcribe;
mod write;

pub use build::{Plan, Summary, build};
pub use exclusions::Exclusions;
pub use hosted::{Hosted, JdkChanges};
pub use initialize::InitializationPolicy;
pub use jdk_image::cached_jdk_image;
pub use options::{BuildOptions, NamedResources, Program};
pub use output::{check_file, write_file};
pub use progress::{Progress, Stage};
pub use requests::Requests;
pub use transcribe::Methods;
pub use write::{Product, Runtime};
