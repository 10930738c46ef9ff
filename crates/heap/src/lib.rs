//! The address range, object layout, allocation and the collector.
//!
//! This crate is internal to goblet: its API changes without notice.

mod allocate;
mod cards;
mod collect;
mod full;
mod heap;
mod machine;
mod object;
mod policy;
pub mod range;
mod references;
mod roots;
mod space;
mod spare_descriptor;
mod starts;
#[cfg(test)]
mod tests;
mod verify;
mod young;

pub use allocate::{Tlab, Watermark};
pub use cards::{dirty_card, dirty_cards};
pub use collect::{Cause, Collection};
pub use heap::{CollectorTotals, Config, Heap, LastCollection, Pools, Statistics, Usage};
pub use machine::{Memory, affinity, available_processors, physical_memory};
pub use object::{ObjRef, Shape, ShapeKind};
pub use policy::Shares;
pub use range::{address, base};
pub use references::ReferenceLayout;
pub use roots::{Roots, Tracer};
pub use space::{is_immortal, is_young};
pub use spare_descriptor::with_spare_descriptor;
pub use starts::ObjectStartsBuilder;

const KB: usize = 1 << 10;
const MB: usize = 1 << 20;
const GB: usize = 1 << 30;
