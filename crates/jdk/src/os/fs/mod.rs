//! `sun.nio.fs`, which implements `java.nio.file`.

pub(super) mod attributes;
pub(super) mod copy;
pub(super) mod linux_native_dispatcher;
pub(super) mod linux_watch_service;
pub(super) mod principals;
pub(super) mod unix_native_dispatcher;
