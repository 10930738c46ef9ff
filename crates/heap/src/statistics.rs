//! What the heap tells of itself.

use std::fmt;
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

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self { used: a.used + b.used, committed: a.committed + b.committed })
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "total {}K, used {}K", self.committed >> 10, self.used >> 10)
    }
}

/// A line for each part, under the names of HotSpot's serial collector, as in the log and the management beans.
impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [eden, survivors, old] = self.pools;
        writeln!(f, "Heap       {}, max {}K", self.pools.into_iter().sum::<Usage>(), self.max >> 10)?;
        writeln!(f, "DefNew     {}", [eden, survivors].into_iter().sum::<Usage>())?;
        for (name, Usage { used, committed }) in [("eden", eden), ("from", survivors)] {
            writeln!(f, " {name} space {}K, {:3}% used", committed >> 10, used * 100 / committed.max(1))?;
        }
        write!(f, "Tenured    {old}")
    }
}
