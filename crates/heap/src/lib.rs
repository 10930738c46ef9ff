//! The address range, object layout, allocation and the collector.
//!
//! Start at `collect.rs`. The VM appears only as the `Roots` trait and as the `Shape` at the start of each class. A
//! young collection (`young/`) copies depth first, and starts more threads once it has found enough to copy. A full
//! collection (`full/`) marks into a side bitmap and slides everything into the old generation. `policy.rs` holds every
//! sizing rule.
//!
//! - A process can have several ranges, each with its heap. References are offsets, so they mean the range that the
//!   thread has entered (`AddressRange::enter`). The only statics here hold facts of the machine.
//! - The spaces lie in the order image, old, survivor, eden, survivor, so one comparison classifies a reference.
//! - Old, survivor and eden together never exceed the maximum heap, and the old generation has addresses for all of it.
//!   So promotion cannot fail, and live data can fill `-Xmx`.
//! - The old generation's free memory is zero, so a large array costs nothing until it is used.
//! - Every space can be walked: a header without a class is a filler, and a zero word is one word of filler.
//! - A slot outside the young generation that points into it has a dirty card. A card of the image that was ever dirty
//!   stays *remembered* while it points out of the image, so no collection reads the rest of the image.
//! - Before the first collection or large allocation, the heap reads no file and uses small pages. Short programs stay
//!   small.
//! - `Config::deterministic` takes away threads and the clock. Builds need it, because the time of a collection decides
//!   which weak references an image holds.
//!
//! This crate is internal to goblet: its API changes without notice.

mod allocate;
mod cards;
mod collect;
mod current;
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
pub use range::{AddressRange, address, base};
pub use references::ReferenceLayout;
pub use roots::{Roots, Tracer};
pub use space::{is_immortal, is_young};
pub use spare_descriptor::with_spare_descriptor;
pub use starts::ObjectStartsBuilder;

const KB: usize = 1 << 10;
const MB: usize = 1 << 20;
const GB: usize = 1 << 30;
