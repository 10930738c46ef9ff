//! What the command line and the image say of the heap.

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
    /// The most threads that a young collection uses. By default it follows from the processors.
    pub workers: Option<usize>,
    /// Collect on one thread and read no clock, so that the same program always leaves the same heap.
    pub deterministic: bool,
    /// Check the heap before and after each collection.
    pub verify: bool,
    /// If more than 1, only one collection in so many is checked, since a check reads the whole heap.
    pub verify_interval: u32,
    /// Ask for a collection at every allocation, and poison what it frees.
    pub collect_always: bool,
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
