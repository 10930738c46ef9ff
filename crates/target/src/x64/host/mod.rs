//! What only a process on x86-64 can do.

pub(crate) mod bulk;
pub(crate) mod c_abi;
pub mod signal;

use crate::Architecture;

pub const ARCHITECTURE: Architecture = Architecture::X64;

/// The index of the newest processor whose features this one has.
pub(crate) fn level() -> u8 {
    let has_vectors = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    let has_bits = is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2");
    (has_vectors && has_bits && is_x86_feature_detected!("lzcnt")).into()
}

/// The size of the kernel's pages.
#[inline]
pub fn page_size() -> usize {
    4 << 10
}

/// Must follow each change of the `size` bytes of code at `start`, before another thread learns of it. x86-64 keeps its
/// instruction cache coherent.
#[inline]
pub fn flush_instructions(_start: *const u8, _size: usize) {}

/// Replaces the slot of a call or jump that other threads may be running. Each sees the old bytes or the new.
///
/// # Safety
/// `slot` is in a writable view of code, within one [`atomic_block`](crate::CodeFormat::atomic_block), and either destination
/// is good.
#[inline]
#[expect(unsafe_code, reason = "changes running code")]
pub unsafe fn replace_slot(slot: *mut u8, bytes: [u8; 4]) {
    // SAFETY: by the contract. It is one store, which need not be aligned.
    unsafe {
        std::arch::asm!("mov [{}], {:e}", in(reg) slot, in(reg) u32::from_le_bytes(bytes), options(nostack, preserves_flags));
    }
}

/// A hint that the memory will be read.
#[inline(always)]
#[expect(unsafe_code, reason = "an intrinsic")]
pub fn prefetch(address: *const u8) {
    // SAFETY: it never faults.
    unsafe { std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast()) }
}
