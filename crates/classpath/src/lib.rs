//! Where classes come from: folders, jars, the JDK's jimage and the embedded archive.
//!
//! This crate is internal to goblet: its API changes without notice.
