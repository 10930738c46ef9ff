//! The natives of `java.lang` that deal with processes.

pub(super) mod process_environment;
pub(super) mod process_handle;
pub(super) mod process_impl;
