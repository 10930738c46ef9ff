//! The layouts and conventions that generated code and the runtime share.
//!
//! This crate is internal to goblet: its API changes without notice.

pub mod metadata;
pub mod object;
pub mod profile;
pub mod range;
mod runtime_call;
mod thread_local;

pub use runtime_call::{Convention, Descriptor, RuntimeCall, loop_poll};
pub use thread_local::{LocalKind, ThreadLocal};

/// How many arguments of a call travel in registers. The rest travel in [`ThreadLocal::Arguments`].
pub const REGISTER_ARGUMENTS: usize = 6;

/// The most arguments that a call has: 255 (JVMS 4.3.3) and a linker's appendix.
pub const MAX_ARGUMENTS: usize = 256;
