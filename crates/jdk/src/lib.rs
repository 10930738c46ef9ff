//! What the JDK's class library asks of a VM: native methods, boot and process state.
//!
//! This crate is internal to goblet: its API changes without notice.
