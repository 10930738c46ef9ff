//! What the heap tells of itself.

use std::time::Duration;

/// The bytes of a part of the heap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub used: u64,
    pub committed: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CollectorTotals {
    pub count: u64,
    pub time: Duration,
    pub last: LastCollection,
}

/// Eden, the survivors and the old generation.
pub type Pools = [Usage; 3];

/// Times count from the heap's creation.
#[derive(Clone, Copy, Debug, Default)]
pub struct LastCollection {
    pub start: Duration,
    pub end: Duration,
    pub cause: &'static str,
    pub before: Pools,
    pub after: Pools,
}

/// The figures behind `Runtime` and the management beans. They leave out the image heap.
#[derive(Clone, Copy, Debug)]
pub struct Statistics {
    pub used: u64,
    /// `Runtime.totalMemory`.
    pub committed: u64,
    /// `Runtime.maxMemory`.
    pub max: u64,
    pub pools: Pools,
    /// Each pool at its fullest.
    pub peaks: Pools,
    /// All bytes ever handed out, counting whole allocation buffers.
    pub allocated: u64,
    pub young_collections: CollectorTotals,
    pub full_collections: CollectorTotals,
}
