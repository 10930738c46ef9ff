//! All that the VM asks of a collector. [`Roots`] is what the collector asks of the VM.

use std::sync::Arc;
use std::time::Duration;

use logging::Log;

use crate::{AddressRange, Config, ObjRef, Roots, Statistics, Watermark};

/// [`Heap`](crate::Heap) has no other public method. The VM names that type, so no call is dispatched.
pub trait Collector: Sync {
    /// Makes the heap of `range`, which has none yet. It makes no system call, unless `log` wants its sizes.
    fn new(range: &AddressRange, config: Config, log: Arc<Log>) -> Self;

    /// Returns `bytes` of zeroed memory, whose header the caller writes before its next safepoint. `None` asks for a
    /// collection. Generated code calls this only when the buffer has no room.
    fn allocate(&self, tlab: &mut Tlab, bytes: usize) -> Option<ObjRef>;

    /// Collects, unless collection is suspended. The world is stopped, and every allocation buffer has been dropped.
    /// `roots` must not call this heap's methods.
    fn collect(&self, cause: Cause, roots: &mut dyn Roots) -> Collection;

    /// Keeps a live object at its address until [`unpin`](Self::unpin). Pins nest. `false` means that the collector
    /// cannot, and the caller must reach no safepoint for as long as it uses the address.
    #[must_use]
    fn pin(&self, object: ObjRef) -> bool;

    /// Undoes one call of [`pin`](Self::pin), and returns what that returned.
    #[must_use]
    fn unpin(&self, object: ObjRef) -> bool;

    /// Until the matching [`resume`](Self::resume), nothing moves, and allocation fails only at the maximum heap.
    /// The caller drops its buffer first. Suspensions nest.
    fn suspend_collection(&self) -> Watermark;

    fn resume(&self);

    /// Until this is called, referents are strong.
    fn set_reference_layout(&self, layout: ReferenceLayout);

    /// The value for `SoftReference.clock`, which the VM stores after each collection. It starts at zero.
    fn soft_clock(&self) -> i64;

    fn statistics(&self) -> Statistics;

    /// `pool` is an index into [`Pools`](crate::Pools).
    fn reset_peak(&self, pool: usize);

    /// The time since the heap was made.
    fn age(&self) -> Duration;

    /// Visits every object in address order, the image's first. Dead ones are among them unless a full collection
    /// just ran. The world must be stopped.
    fn for_each_object(&self, visit: impl FnMut(ObjRef));

    /// Panics, naming the object at fault, unless the heap is consistent. The world must be stopped.
    fn verify(&self);
}

/// A thread's allocation buffer, in the units of a reference. The memory from `top` to `end` is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Tlab {
    pub top: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// An allocation of so many bytes was refused.
    Allocation(usize),
    /// `System.gc`: a full collection.
    Explicit,
    /// Metadata or code has grown: a full collection, to unload classes.
    Metadata,
    /// A full collection that clears soft references. If the allocation still fails, memory has run out.
    LastResort(usize),
}

impl Cause {
    /// As logs and notifications give it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Allocation(_) => "Allocation Failure",
            Self::Explicit => "System.gc()",
            Self::Metadata => "Metadata GC Threshold",
            Self::LastResort(_) => "Last Resort",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Collection {
    pub full: bool,
    /// The head and tail of the references that became pending, linked through `discovered`.
    pub pending: Option<(ObjRef, ObjRef)>,
}

/// The byte offsets of the fields of `Reference`, and of `SoftReference.timestamp`.
#[derive(Clone, Copy, Debug)]
pub struct ReferenceLayout {
    pub referent: u32,
    pub discovered: u32,
    pub next: u32,
    pub timestamp: u32,
}
