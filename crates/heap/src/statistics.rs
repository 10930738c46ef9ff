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
    pub last: Report,
}

/// Eden, the survivors and the old generation.
pub type Pools = [Usage; 3];

/// A pause, or work that was done while the program ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    Young,
    /// A young collection that also starts a cycle.
    ConcurrentStart,
    /// A young collection that also tries to end a marking.
    Remark,
    /// A young collection that also evacuates old regions.
    Mixed,
    Full,
    /// From a cycle's start to the end of its marking, and from there to the end of its sweep.
    Mark,
    Sweep,
    /// All of a cycle, up to its last mixed collection.
    Cycle,
}

impl Phase {
    pub fn is_pause(self) -> bool {
        !matches!(self, Self::Mark | Self::Sweep | Self::Cycle)
    }

    /// In the words of G1, whose cycle has the same steps, since log viewers go by them.
    pub fn name(self) -> &'static str {
        match self {
            Self::Young => "Pause Young (Normal)",
            Self::ConcurrentStart => "Pause Young (Concurrent Start)",
            Self::Remark => "Pause Remark",
            Self::Mixed => "Pause Young (Mixed)",
            Self::Full => "Pause Full",
            Self::Mark => "Concurrent Mark",
            Self::Sweep => "Concurrent Rebuild Remembered Sets and Scrub Regions",
            Self::Cycle => "Concurrent Mark Cycle",
        }
    }
}

/// A phase that has ended. Times count from the heap's creation.
#[derive(Clone, Copy, Debug, Default)]
pub struct Report {
    /// Each pause has its own, but a remark shares that of its cycle with the concurrent phases.
    pub number: u64,
    pub phase: Phase,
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
    /// Mixed ones too.
    pub young_collections: CollectorTotals,
    pub full_collections: CollectorTotals,
    /// Their time is that of their remarks.
    pub cycles: CollectorTotals,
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

/// A line for each part, under the names of HotSpot's serial collector, as in the management beans.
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
