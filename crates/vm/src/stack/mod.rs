//! The frames of a thread's stack: walking them, and finding their references.

pub mod frame;
pub(crate) mod interpreted;
pub(crate) mod segment;
