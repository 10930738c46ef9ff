//! Builds executables, and starts them.
//!
//! This crate is internal to goblet: its API changes without notice.
//!
//! [`build`] boots the JDK in this process, lets each [`Feature`] work on that VM, and writes its state next to a copy of
//! the runtime. In the copy, [`start`] takes the VM up again.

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
