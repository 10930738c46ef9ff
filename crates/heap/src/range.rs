//! An isolate's reserved address range, and every system call that acts on it.
//!
//! The parts that `abi::range` names come first, then the heap, then the collector's side tables. A process can have
//! several ranges. The free functions here, and every link and reference, mean the one that the thread has entered.
#![expect(unsafe_code, reason = "maps memory")]

use std::marker::PhantomData;
use std::sync::atomic::{AtomicPtr, AtomicU32};
use std::{io, ptr};

use abi::range::{HEAP_START, METADATA_START, NULL_GUARD_END, RANGE_HEADER};

pub use crate::current::base;
use crate::current::set_base;
use crate::generational::{BLOCK, CARD, capacity, room_for};
use crate::{GB, MB};

pub(crate) const PAGE: usize = target::Target::HOST.page_size() as usize;
pub(crate) const HUGE_PAGE: usize = 2 * MB;

/// What a reference can reach, less a margin that keeps generated code's sums from wrapping.
const MAX_SPAN: usize = 32 * GB - 64 * MB;
const MIN_SPAN: usize = HEAP_START as usize + 64 * MB;
/// The address space that stays free for stacks and `malloc` when `-Xmx` asks for all the rest.
const MIN_SPARE: usize = 192 * MB;
/// The image heap that a tight range makes room for. A larger one takes from the maximum heap.
const IMAGE_ALLOWANCE: usize = 64 * MB;

/// What code without any context finds from the base alone.
#[derive(Default)]
pub struct Header {
    span: usize,
    /// The first reference beyond the image heap.
    pub(crate) first_mortal: AtomicU32,
    pub(crate) code: crate::code::Writer,
    /// The state of the two layers that share the range with the heap. Each sets and reads its own.
    pub metadata_space: AtomicPtr<()>,
    pub isolate: AtomicPtr<()>,
}

const _: () = assert!(size_of::<Header>() <= (METADATA_START - RANGE_HEADER) as usize);

/// The header of the current range.
#[inline]
pub fn header() -> &'static Header {
    debug_assert!(base() != 0, "this thread has entered no isolate");
    // SAFETY: `reserve` wrote it, and the range stays mapped while a thread is in it.
    unsafe { &*at(RANGE_HEADER as usize) }
}

#[derive(Debug, thiserror::Error)]
pub enum ReserveError {
    #[error("only {} MB of address space are free, but {} MB are needed; raise `ulimit -v`", .limit >> 20, .needed >> 20)]
    AddressSpace { limit: u64, needed: u64 },
    #[error("cannot reserve memory for the heap: {0}")]
    System(io::Error),
}

/// A reserved range. Dropping it unmaps it, with all that was mapped into it.
pub struct AddressRange {
    base: usize,
    /// The whole mapping, in which the base is aligned.
    mapping: std::ops::Range<usize>,
    pub(crate) max_heap: Option<usize>,
}

impl AddressRange {
    /// Without `max_heap`, the maximum follows from the machine's memory when it is first needed.
    pub fn reserve(max_heap: Option<u64>) -> Result<Self, ReserveError> {
        Self::reserve_at(None, max_heap)
    }

    /// The same in a process whose `malloc` is another's to tune.
    pub fn reserve_as_guest(max_heap: Option<u64>) -> Result<Self, ReserveError> {
        Self::reserve_within(None, max_heap, free_address_space())
    }

    /// Puts the range at `preferred_base`, a multiple of 2 MB, if nothing is in the way.
    pub fn reserve_at(preferred_base: Option<usize>, max_heap: Option<u64>) -> Result<Self, ReserveError> {
        let free = free_address_space();
        // Each further arena of `malloc` would take 64 MB.
        #[cfg(target_env = "gnu")]
        if free != usize::MAX {
            // SAFETY: this only sets a parameter.
            unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
        }
        Self::reserve_within(preferred_base, max_heap, free)
    }

    fn reserve_within(preferred_base: Option<usize>, max_heap: Option<u64>, free: usize) -> Result<Self, ReserveError> {
        let max_heap = max_heap.map(|bytes| (bytes as usize).min(largest_max()));
        let (least, mut span) = choose_span(max_heap, free)?;
        let start = loop {
            match map(preferred_base, mapping_size(span)) {
                Ok(start) => break start,
                // A kernel that does not overcommit refuses what it could not back.
                Err(_) if span > least => span = (span / 2).next_multiple_of(HUGE_PAGE).max(least),
                Err(error) => return Err(ReserveError::System(error)),
            }
        };
        let base = start.next_multiple_of(HUGE_PAGE);
        let range =
            Self { base, mapping: start..start + mapping_size(span), max_heap: max_heap.filter(|&max| max != 0) };
        let entered = range.enter();
        // Where huge pages are the default, each part that start-up touches would otherwise cost 2 MB.
        advise(0, mapping_size(span) - HUGE_PAGE, libc::MADV_NOHUGEPAGE);
        // SAFETY: the page is in the new mapping, which nothing uses yet.
        unsafe { at::<Header>(RANGE_HEADER as usize).write(Header { span, ..Header::default() }) };
        drop(entered);
        protect(base, NULL_GUARD_END, libc::PROT_NONE).map(|()| range)
    }

    pub fn base(&self) -> usize {
        self.base
    }

    /// Makes this the calling thread's current range, until the result is dropped.
    #[inline]
    pub fn enter(&self) -> Entered<'_> {
        Entered::at(self.base)
    }
}

impl Drop for AddressRange {
    fn drop(&mut self) {
        let entered = self.enter();
        header().code.close();
        drop(entered);
        // SAFETY: the mapping is this value's, and no `Entered` borrows it.
        unsafe { libc::munmap(ptr::with_exposed_provenance_mut(self.mapping.start), self.mapping.len()) };
    }
}

/// A thread's stay in a range. Stays nest: dropping one returns to the range before it.
#[must_use]
pub struct Entered<'a> {
    previous: usize,
    range: PhantomData<(&'a AddressRange, *const ())>,
}

impl Entered<'_> {
    /// The range at `new_base` outlives the result.
    #[inline]
    pub(crate) fn at(new_base: usize) -> Self {
        let previous = base();
        set_base(new_base);
        Self { previous, range: PhantomData }
    }
}

impl Drop for Entered<'_> {
    #[inline]
    fn drop(&mut self) {
        set_base(self.previous);
    }
}

/// The largest maximum heap. Asking [`AddressRange::reserve`] for more gives this.
pub fn largest_max() -> usize {
    capacity(MAX_SPAN - HEAP_START as usize - IMAGE_ALLOWANCE)
}

#[inline]
pub fn address(offset: u32) -> *mut u8 {
    at(offset as usize)
}

#[inline]
pub(crate) fn at<T>(offset: usize) -> *mut T {
    ptr::with_exposed_provenance_mut(base() + offset)
}

/// The offset at which the heap ends.
pub fn span() -> usize {
    header().span
}

/// A table that follows the heap.
#[derive(Clone, Copy)]
pub(crate) enum SideTable {
    /// A `u64` for each card: the mark bitmap.
    Marks,
    /// A `u32` for each card: where a full collection moves its first object.
    Destinations,
    /// A `u32` for each card: the object that covers its first byte.
    Starts,
    /// A `u32` for each block: the words of the marked objects that start in it.
    LiveWords,
    /// A `u32` for each block: the number of its claim, if collection was suspended then.
    Claims,
}

impl SideTable {
    /// How many bytes of the range one byte of each table stands for.
    const RATIOS: [usize; 5] = [CARD / 8, CARD / 4, CARD / 4, BLOCK / 4, BLOCK / 4];

    /// The size of the first `count` tables.
    #[inline]
    fn total_size(count: usize, span: usize) -> usize {
        Self::RATIOS[..count].iter().map(|ratio| span / ratio).sum()
    }

    #[inline]
    pub(crate) fn offset(self) -> usize {
        span() + Self::total_size(self as usize, span())
    }

    /// Zeroes the entries of some blocks, and gives back their pages.
    pub(crate) fn clear(self, blocks: &std::ops::Range<usize>) {
        let ratio = Self::RATIOS[self as usize];
        release(self.offset() + blocks.start / ratio, self.offset() + blocks.end / ratio);
    }
}

/// The least and the preferred span for a process with `limit` bytes of address space.
fn choose_span(max_heap: Option<usize>, limit: usize) -> Result<(usize, usize), ReserveError> {
    let least = match max_heap {
        Some(bytes) => (HEAP_START as usize + IMAGE_ALLOWANCE + room_for(bytes)).clamp(MIN_SPAN, MAX_SPAN),
        None => MIN_SPAN + IMAGE_ALLOWANCE,
    };
    let needed = mapping_size(least) + MIN_SPARE;
    if needed > limit {
        return Err(ReserveError::AddressSpace { limit: limit as u64, needed: needed as u64 });
    }
    // A heap of no stated size shares what is left with stacks and `malloc`.
    let share = if max_heap.is_some() { 8 } else { 2 };
    let extra = (limit - needed) / share / HUGE_PAGE * HUGE_PAGE;
    Ok((least, (least + extra).min(MAX_SPAN)))
}

fn mapping_size(span: usize) -> usize {
    span + SideTable::total_size(SideTable::RATIOS.len(), span).next_multiple_of(PAGE) + HUGE_PAGE
}

/// Gives back the free pages of `malloc`, which keeps those between live blocks however many they are.
pub fn trim_c_heap() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it has no requirements.
    unsafe {
        libc::malloc_trim(0)
    };
}

/// What `ulimit -v` leaves beside the executable and the files that are already mapped.
fn free_address_space() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is writable. A failure leaves it infinite.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    if limit.rlim_cur as usize >= 2 * MAX_SPAN {
        return usize::MAX;
    }
    let (mut fits, mut too_much) = (0, limit.rlim_cur as usize);
    while too_much - fits > HUGE_PAGE {
        let middle = fits.midpoint(too_much);
        match map(None, middle) {
            Ok(start) => {
                // SAFETY: nothing knows of the mapping.
                unsafe { libc::munmap(ptr::with_exposed_provenance_mut(start), middle) };
                fits = middle;
            }
            Err(_) => too_much = middle,
        }
    }
    fits
}

fn map(hint: Option<usize>, bytes: usize) -> io::Result<usize> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    let hint = ptr::without_provenance_mut(hint.unwrap_or(0));
    // SAFETY: the kernel picks addresses that nothing uses.
    let start = unsafe { libc::mmap(hint, bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
    if start == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(start.expose_provenance()) }
}

fn protect(start: usize, bytes: u32, protection: i32) -> Result<(), ReserveError> {
    // SAFETY: the pages are in the new mapping, which nothing uses yet.
    match unsafe { libc::mprotect(ptr::with_exposed_provenance_mut(start), bytes as usize, protection) } {
        0 => Ok(()),
        _ => Err(ReserveError::System(io::Error::last_os_error())),
    }
}

pub(crate) fn advise(start: usize, end: usize, advice: i32) -> bool {
    // SAFETY: the pages are in the range, and the callers that change them are given dead memory.
    unsafe { libc::madvise(at(start), end - start, advice) == 0 }
}

/// A hint, which a kernel without transparent huge pages refuses.
pub(crate) fn prefer_huge_pages(start: usize, end: usize) {
    if start < end {
        advise(start, end, libc::MADV_HUGEPAGE);
    }
}

/// Zeroes memory that holds nothing live.
pub(crate) fn zero(start: usize, end: usize) {
    // SAFETY: the offsets are in the range, and no reference leads there.
    unsafe { at::<u8>(start).write_bytes(0, end.saturating_sub(start)) };
}

/// Zeroes memory that holds nothing live, giving its whole pages back to the system.
pub(crate) fn release(start: usize, end: usize) {
    let (first_page, last_page) = (start.next_multiple_of(PAGE), end / PAGE * PAGE);
    if first_page < last_page && advise(first_page, last_page, libc::MADV_DONTNEED) {
        zero(start, first_page);
        zero(last_page, end);
    } else {
        zero(start, end);
    }
}

/// Gives the whole pages between two offsets back to the system.
///
/// # Safety
/// Nothing needs what they hold.
pub unsafe fn discard(start: usize, end: usize) {
    let (first_page, last_page) = (start.next_multiple_of(PAGE), end / PAGE * PAGE);
    if first_page < last_page {
        advise(first_page, last_page, libc::MADV_DONTNEED);
    }
}

/// Overwrites freed objects with a word that leads into the null guard, both as a class and as a reference.
pub(crate) fn poison(start: usize, end: usize) {
    // SAFETY: as in `zero`; objects are aligned.
    unsafe { std::slice::from_raw_parts_mut(at::<u32>(start), (end - start) / 4) }.fill(0x1_BAD0);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unlimited_process_gets_the_whole_span() {
        assert_eq!(choose_span(None, usize::MAX).unwrap().1, MAX_SPAN);
        assert_eq!(choose_span(Some(largest_max()), usize::MAX).unwrap().1, MAX_SPAN);
        assert!(largest_max() >= 28 * GB);
    }

    #[test]
    fn a_limited_process_keeps_room_for_stacks() {
        let (_, span) = choose_span(None, 2 * GB).unwrap();
        assert!(2 * GB - mapping_size(span) > 600 * MB);
        assert!(capacity(span - HEAP_START as usize) > 400 * MB);
        for max_heap in [MB, 100 * MB, 700 * MB] {
            let (least, span) = choose_span(Some(max_heap), 2 * GB).unwrap();
            assert!(capacity(least - HEAP_START as usize - IMAGE_ALLOWANCE) >= max_heap);
            assert!(mapping_size(span) + MIN_SPARE <= 2 * GB);
        }
        assert!(matches!(choose_span(Some(2 * GB), 2 * GB), Err(ReserveError::AddressSpace { .. })));
        assert!(matches!(choose_span(None, 512 * MB), Err(ReserveError::AddressSpace { .. })));
    }
}
