//! All that the VM asks of a collector. [`Roots`] is what the collector asks of the VM.

use std::sync::Arc;
use std::time::Duration;

use logging::Log;

use crate::{AddressRange, Config, ObjRef, Report, Reservation, Roots, Statistics, Watermark};

/// [`Heap`](crate::Heap) has no other public method. The VM names that type, so no call is dispatched.
pub trait Collector: Sync {
    /// Makes the heap of `range`, which has none yet. It makes no system call, unless `log` wants its sizes.
    fn new(range: &AddressRange, config: Config, log: Arc<Log>) -> Self;

    /// Asks for `bytes` of zeroed memory. Generated code calls this only when the buffer has no room.
    fn allocate(&self, tlab: &mut Tlab, bytes: usize, has_references: bool) -> Allocation;

    /// Gives the memory of a reservation that has been [zeroed](Reservation::zero).
    fn publish(&self, reservation: Reservation) -> ObjRef;

    /// Makes one pause, unless collection is suspended. The world is stopped, and every allocation buffer has been
    /// dropped. `roots` must not call this heap's methods.
    fn collect(&self, cause: Cause, roots: &mut dyn Roots) -> Collection;

    /// Works while the program runs, and returns soon after `must_stop` has become true. One thread calls this over and
    /// over, once a [`Collection`] has asked for it. The world cannot be stopped during a call.
    fn work(&self, roots: &mut dyn Roots, must_stop: &(dyn Fn() -> bool + Sync)) -> Next;

    /// Gives the free memory that will not be needed soon back to the system. The world may stop meanwhile.
    fn trim(&self);

    /// What has ended since the last call, oldest first.
    fn take_reports(&self) -> Vec<Report>;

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

    /// Visits every object in address order, the image's first. Dead ones may be among them unless a full collection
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

#[must_use]
pub enum Allocation {
    /// The caller writes its header before the next safepoint.
    Ready(ObjRef),
    /// The memory of a large object, which takes a while to zero.
    Reserved(Reservation),
    /// The program is outrunning the collector. The caller waits so long, and asks again.
    Delayed(Duration),
    /// It takes a collection.
    Refused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// An allocation of so many bytes was refused.
    Allocation(usize),
    /// `System.gc`: a full collection.
    Explicit,
    /// `System.gc`, where an option asks for a cycle instead.
    ExplicitCycle,
    /// Metadata has grown: a cycle starts, to unload classes.
    MetadataGrowth,
    /// Metadata or code needs room now: a full collection, to unload classes.
    Metadata,
    /// A full collection that clears soft references. If the allocation still fails, memory has run out.
    LastResort(usize),
    /// The concurrent work needs a pause to get on.
    Cycle,
    /// The same, to end a marking and unload classes.
    Remark,
}

impl Cause {
    /// As logs and notifications give it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Allocation(_) => "Allocation Failure",
            Self::Explicit | Self::ExplicitCycle => "System.gc()",
            Self::MetadataGrowth | Self::Metadata => "Metadata GC Threshold",
            Self::LastResort(_) => "Last Resort",
            Self::Cycle | Self::Remark => "Concurrent Cycle",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Collection {
    pub full: bool,
    /// The head and tail of the references that became pending, linked through `discovered`.
    pub pending: Option<(ObjRef, ObjRef)>,
    /// Whether [`Collector::work`] has something to do.
    pub has_work: bool,
}

/// What the thread that calls [`Collector::work`] does before its next call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// It lets the world stop, if another thread wants that.
    Poll,
    Collect(Cause),
    Trim,
    /// It sleeps until a [`Collection`] has work, or at most so long.
    Rest(Option<Duration>),
}

/// The byte offsets of the fields of `Reference`, and of `SoftReference.timestamp`.
#[derive(Clone, Copy, Debug)]
pub struct ReferenceLayout {
    pub referent: u32,
    pub discovered: u32,
    pub next: u32,
    pub timestamp: u32,
}
