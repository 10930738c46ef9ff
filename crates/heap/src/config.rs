//! What the command line and the image say of the heap.

use std::time::Duration;

const DEFAULT_PAUSE_MILLIS: u32 = 15;

#[derive(Clone, Copy, Debug, Default)]
pub struct Config {
    /// The size of the image heap, at `abi::range::HEAP_START`. Its objects never move or die.
    pub image_heap_bytes: u32,
    /// What [`ObjectStartsBuilder`](crate::ObjectStartsBuilder) made for the image heap.
    pub image_object_starts: &'static [u8],
    /// `-Xms`.
    pub initial_bytes: Option<u64>,
    /// `-XX:MinHeapSize`.
    pub min_bytes: Option<u64>,
    pub shares: Shares,
    /// `-Xmn`: fixes the size of eden.
    pub young_bytes: Option<u64>,
    /// `-XX:MaxGCPauseMillis`.
    pub pause_millis: Option<u32>,
    /// `-XX:ParallelGCThreads`: the most threads that a pause uses. By default it follows from the processors.
    pub workers: Option<usize>,
    /// `-XX:ConcGCThreads`: the same while the program runs.
    pub concurrent_workers: Option<usize>,
    /// Collect on one thread and read no clock, so that the same program always leaves the same heap.
    pub deterministic: bool,
    /// Check the heap before and after each collection.
    pub verify: bool,
    /// If more than 1, only one collection in so many is checked, since a check reads the whole heap.
    pub verify_interval: u32,
    /// Ask for a collection at every allocation, and poison what it frees.
    pub collect_always: bool,
    /// Start a cycle as soon as one has ended, evacuate every region in it, and poison what that frees.
    pub collect_continuously: bool,
}

impl Config {
    pub fn pause_goal(&self) -> Duration {
        Duration::from_millis(self.pause_millis.unwrap_or(DEFAULT_PAUSE_MILLIS).into())
    }

    pub fn threads(&self) -> usize {
        // Beyond this many, threads mostly wait for memory.
        const FULLY_USED: usize = 8;
        let default = || {
            let processors = crate::available_processors();
            processors.min(FULLY_USED) + processors.saturating_sub(FULLY_USED) * 5 / 8
        };
        if self.deterministic { 1 } else { self.workers.unwrap_or_else(default) }
    }

    pub fn concurrent_threads(&self) -> usize {
        self.concurrent_workers.unwrap_or_else(|| self.threads().div_ceil(4))
    }
}

/// How the heap's sizes follow from the memory, where no option states them.
#[derive(Clone, Copy, Debug)]
pub struct Shares {
    /// `-XX:MaxRAM`, which stands in for the machine's memory.
    pub memory: Option<u64>,
    /// `-XX:MaxRAMPercentage`.
    pub max_percent: f64,
    /// `-XX:MinRAMPercentage`, which despite its name gives the maximum on a small machine.
    pub min_percent: f64,
    /// `-XX:InitialRAMPercentage`.
    pub initial_percent: f64,
}

impl Default for Shares {
    fn default() -> Self {
        Self { memory: None, max_percent: 25.0, min_percent: 50.0, initial_percent: 0.0 }
    }
}
