//! The parts of an isolate's reserved address range, as byte offsets from its base.

const KB: u32 = 1 << 10;
const MB: u32 = 1 << 20;

/// Nothing below this offset is mapped, so reading any field of null faults.
pub const NULL_GUARD_END: u32 = MB;
/// The VM's cache of the compiled methods at return addresses. Here, only the pages that are used cost anything.
pub const CODE_LOOKUP_CACHE: u32 = PROCESS_PAGE - 16 * KB;
/// 4 KB of process addresses (the Rust functions that stubs call). It is never part of an image.
pub const PROCESS_PAGE: u32 = METADATA_START - 4 * KB;
/// The end of that page describes the range, and leads to the isolate that owns it.
pub const RANGE_HEADER: u32 = METADATA_START - 128;
/// Classes, methods, constant pools and code tables.
pub const METADATA_START: u32 = NULL_GUARD_END + MAX_PAGE_SIZE;
pub const METADATA_END: u32 = 448 * MB;
/// Stubs, the interpreter and compiled methods, all within reach of a 32-bit displacement.
pub const CODE_START: u32 = METADATA_END;
pub const CODE_END: u32 = 640 * MB;
/// The table that [`crate::barrier`] writes. The collector has its entries for the offsets below the heap.
pub const BARRIER_TABLE: u32 = CODE_END;
/// The image heap, followed by the run-time heap.
pub const HEAP_START: u32 = BARRIER_TABLE + 64 * MB;

/// Each part that is mapped or protected on its own starts at a multiple of this, so the range suits pages of any
/// size up to it.
pub const MAX_PAGE_SIZE: u32 = 64 << 10;

const _: () =
    assert!((NULL_GUARD_END | METADATA_START | CODE_START | CODE_END | HEAP_START).is_multiple_of(MAX_PAGE_SIZE));
