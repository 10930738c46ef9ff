//! The address range, object layout, allocation and the collector.
//!
//! This crate is internal to goblet: its API changes without notice.
