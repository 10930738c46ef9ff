//! The one reserved address range, and every system call that acts on it.
//!
//! The parts that `abi::range` names come first, then the heap, then the collector's side tables.
#![expect(unsafe_code, reason = "maps memory")]

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::{io, ptr};

use abi::range::{CARD_SHIFT, CODE_END, CODE_START, HEAP_START, NULL_GUARD_END, PAGE_SIZE};

use crate::space::{old_capacity, room_for};
use crate::{GB, MB};

pub(crate) const PAGE: usize = PAGE_SIZE as usize;
pub(crate) const HUGE_PAGE: usize = 2 * MB;

/// What a reference can reach, less a margin that keeps generated code's sums from wrapping.
const MAX_SPAN: usize = 32 * GB - 64 * MB;
const MIN_SPAN: usize = HEAP_START as usize + 64 * MB;
/// The address space that stays free for stacks and `malloc` when `-Xmx` asks for all the rest.
const MIN_SPARE: usize = 192 * MB;
/// The image heap that a tight range makes room for. A larger one takes from the maximum heap.
const IMAGE_ALLOWANCE: usize = 64 * MB;
/// The side tables take 16 bytes for each card.
const BYTES_PER_SIDE_BYTE: usize = 32;

static BASE: AtomicUsize = AtomicUsize::new(0);
static PREFERRED_BASE: AtomicUsize = AtomicUsize::new(0);
static SPAN: AtomicUsize = AtomicUsize::new(0);
static REQUESTED_MAX: AtomicUsize = AtomicUsize::new(0);

#[derive(Debug, thiserror::Error)]
pub enum ReserveError {
    #[error("only {} MB of address space are free, but {} MB are needed; raise `ulimit -v`", .limit >> 20, .needed >> 20)]
    AddressSpace { limit: u64, needed: u64 },
    #[error("cannot reserve memory for the heap: {0}")]
    System(io::Error),
}

/// Reserves the range. Without `max_heap`, the maximum follows from the machine's memory when it is first needed.
/// Calls after the first that succeeded do nothing.
pub fn reserve(max_heap: Option<u64>) -> Result<(), ReserveError> {
    static RESERVING: Mutex<()> = Mutex::new(());
    let _reserving = RESERVING.lock().unwrap_or_else(PoisonError::into_inner);
    if base() != 0 {
        return Ok(());
    }
    let max_heap = max_heap.map(|bytes| (bytes as usize).min(largest_max()));
    let (least, mut span) = choose_span(max_heap, free_address_space())?;
    let start = loop {
        match map(mapping_size(span)) {
            Ok(start) => break start.next_multiple_of(HUGE_PAGE),
            // A kernel that does not overcommit refuses what it could not back.
            Err(_) if span > least => span = (span / 2).next_multiple_of(HUGE_PAGE).max(least),
            Err(error) => return Err(ReserveError::System(error)),
        }
    };
    protect(start, NULL_GUARD_END, libc::PROT_NONE)?;
    protect(start + CODE_START as usize, CODE_END - CODE_START, libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC)?;
    SPAN.store(span, Relaxed);
    REQUESTED_MAX.store(max_heap.unwrap_or(0), Relaxed);
    BASE.store(start, Relaxed);
    // Where huge pages are the default, each part that start-up touches would otherwise cost 2 MB.
    advise(0, mapping_size(span) - HUGE_PAGE, libc::MADV_NOHUGEPAGE);
    Ok(())
}

/// The largest maximum heap. Asking [`reserve`] for more gives this.
pub fn largest_max() -> usize {
    old_capacity(MAX_SPAN - HEAP_START as usize - IMAGE_ALLOWANCE)
}

/// Has [`reserve`] put the range at this multiple of 2 MB instead of a random one, if nothing is in the way.
pub fn prefer_base(address: usize) {
    PREFERRED_BASE.store(address, Relaxed);
}

/// The address of the range, or 0 before [`reserve`].
#[inline]
pub fn base() -> usize {
    BASE.load(Relaxed)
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
    SPAN.load(Relaxed)
}

pub(crate) fn requested_max() -> Option<usize> {
    Some(REQUESTED_MAX.load(Relaxed)).filter(|&bytes| bytes != 0)
}

/// A table that has one entry for each card of the range.
#[derive(Clone, Copy)]
pub(crate) enum SideTable {
    /// `u64`: a bit for each live word.
    Marks,
    /// `u32`: where the first live word moves.
    Destinations,
    /// `u32`: the object that covers the first byte.
    Starts,
}

impl SideTable {
    pub(crate) fn offset(self) -> usize {
        let bytes_before_per_card = match self {
            Self::Marks => 0,
            Self::Destinations => 8,
            Self::Starts => 12,
        };
        span() + bytes_before_per_card * (span() >> CARD_SHIFT)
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
    span + span / BYTES_PER_SIDE_BYTE + HUGE_PAGE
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
    // Each further arena of `malloc` would take 64 MB.
    #[cfg(target_env = "gnu")]
    // SAFETY: this only sets a parameter.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1)
    };
    let (mut fits, mut too_much) = (0, limit.rlim_cur as usize);
    while too_much - fits > HUGE_PAGE {
        let middle = fits.midpoint(too_much);
        match map(middle) {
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

fn map(bytes: usize) -> io::Result<usize> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    let hint = ptr::without_provenance_mut(PREFERRED_BASE.load(Relaxed));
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

fn advise(start: usize, end: usize, advice: i32) -> bool {
    // SAFETY: the pages are in the range, and the callers that change them are given dead memory.
    unsafe { libc::madvise(at(start), end - start, advice) == 0 }
}

/// A hint, which a kernel without transparent huge pages refuses.
pub fn prefer_huge_pages(start: usize, end: usize) {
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
        assert!(old_capacity(span - HEAP_START as usize) > 400 * MB);
        for max_heap in [MB, 100 * MB, 700 * MB] {
            let (least, span) = choose_span(Some(max_heap), 2 * GB).unwrap();
            assert!(old_capacity(least - HEAP_START as usize - IMAGE_ALLOWANCE) >= max_heap);
            assert!(mapping_size(span) + MIN_SPARE <= 2 * GB);
        }
        assert!(matches!(choose_span(Some(2 * GB), 2 * GB), Err(ReserveError::AddressSpace { .. })));
        assert!(matches!(choose_span(None, 512 * MB), Err(ReserveError::AddressSpace { .. })));
    }
}
