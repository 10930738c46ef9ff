//! The address range, object layout, allocation and the collector.
//!
//! The rest of goblet sees the collector through three things. Start at `collector.rs`.
//!
//! | Interface | Job |
//! |---|---|
//! | [`Collector`] | Allocation, pauses, concurrent work and statistics |
//! | [`ReferenceSlot`], [`ReferenceSlots`] | Loads and stores of references, with the barriers of `abi::barrier` |
//! | [`Roots`], [`Shape`] | What the collector asks of the VM: the references outside the heap, and each class's layout |
//!
//! `generational/` is the collector. Nothing outside it and `abi::barrier` knows of cards or regions. To keep roots out
//! of the pauses that cannot move them, the VM has [`is_immortal`] and [`Watchlist`].
//!
//! - A process can have several ranges, each with its heap. References are offsets, so they mean the range that the
//!   thread has entered (`AddressRange::enter`). The only statics here hold facts of the machine.
//! - Before the first collection or large allocation, the heap reads no file and starts no thread. Short programs stay
//!   small.
//! - `Config::deterministic` takes away threads and the clock. Builds need it, because the time of a collection decides
//!   which weak references an image holds.
//!
//! This crate is internal to goblet: its API changes without notice.

mod access;
pub mod code;
mod collector;
mod config;
mod current;
mod generational;
mod machine;
mod object;
pub mod range;
mod roots;
mod spare_descriptor;
mod statistics;

pub use abi::barrier::Load;
pub use access::{ReferenceSlot, ReferenceSlots, copy_contents, load_weak_root, raw_address};
pub use collector::{Allocation, Cause, Collection, Collector, Next, ReferenceLayout, Tlab};
pub use config::{Config, Shares};
pub use generational::{Heap, ObjectStartsBuilder, Reservation, Watchlist, Watermark, is_immortal};
pub use machine::{Memory, affinity, available_processors, physical_memory};
pub use object::{ObjRef, Shape, ShapeKind};
pub use range::{AddressRange, address, base};
pub use roots::{Purpose, Roots, Tracer};
pub use spare_descriptor::with_spare_descriptor;
pub use statistics::{CollectorTotals, Phase, Pools, Report, Statistics, Usage};

const KB: usize = 1 << 10;
const MB: usize = 1 << 20;
const GB: usize = 1 << 30;
