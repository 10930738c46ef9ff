//! How a build tells of its course.

use std::fmt;

/// In the order in which a build passes through them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Packing,
    Booting,
    Analyzing,
    Compiling,
    Writing,
}

impl Stage {
    pub const ALL: [Self; 5] = [Self::Packing, Self::Booting, Self::Analyzing, Self::Compiling, Self::Writing];
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Packing => "Packing",
            Self::Booting => "Booting",
            Self::Analyzing => "Analyzing",
            Self::Compiling => "Compiling",
            Self::Writing => "Writing",
        })
    }
}

/// Receives a build's progress, from any thread. `()` ignores it.
pub trait Progress: Sync {
    /// A stage begins, and the one before it has ended.
    fn stage(&self, _stage: Stage) {}

    /// The stage has done `done` of `total` steps. The total may grow.
    fn advance(&self, _done: usize, _total: usize) {}

    fn warn(&self, _message: &str) {}

    /// Something that the user may want to know, and need not act on.
    fn note(&self, _message: &str) {}
}

impl Progress for () {}
