//! The natives of `jdk.internal.loader` and `jdk.internal.jimage` that open files.

pub(super) mod jimage;
pub(super) mod native_libraries;
pub(super) mod url_class_path;
