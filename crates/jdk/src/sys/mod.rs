//! The operating system, as the natives in [`crate::os`] see it. Nothing here knows of Java.
//!
//! [`call`] lists the C library's functions. [`fd`], [`path`] and [`directory`] put the [`embedded`] files in front of
//! the real ones, so that no native has to tell them apart. An embedded folder can have a real one [`beside`] the
//! executable behind it, and the program's files also show as [`installed`] in the executable's folder. A
//! guest isolate's descriptors and memory are among its [`holdings`].

pub mod beside;
pub(crate) mod call;
pub mod clock;
pub(crate) mod directory;
pub mod embedded;
mod errno;
mod exec;
pub(crate) mod fd;
mod forwarding_library;
pub(crate) mod holdings;
pub mod installed;
pub(crate) mod interfaces;
pub mod leftovers;
pub(crate) mod library;
pub mod locale;
pub(crate) mod mounts;
pub mod omitted;
pub(crate) mod path;
pub mod platform;
mod pointer;
pub mod process;
pub mod procfs;
pub mod resolver;
pub mod second_vm;
pub(crate) mod signal;
pub(crate) mod socket;
pub(crate) mod spawn;
pub(crate) mod static_libc;
pub(crate) mod status;
pub(crate) mod time_zone;
pub mod trust;
pub(crate) mod users;
pub(crate) mod zlib;

pub(crate) use errno::{Errno, SysResult, retry};
pub(crate) use fd::Fd;
pub use fd::fill_standard_streams;
pub use path::tidy;
pub(crate) use pointer::Pointer;
