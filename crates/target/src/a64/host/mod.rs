//! What only a process on AArch64 can do.
#![expect(unsafe_code, reason = "maintains caches, and changes running code")]

pub(crate) mod bulk;
pub(crate) mod c_abi;
pub mod signal;

use std::arch::{asm, is_aarch64_feature_detected};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::Architecture;

pub const ARCHITECTURE: Architecture = Architecture::A64;

/// The index of the newest processor whose features this one has.
pub(crate) fn level() -> u8 {
    is_aarch64_feature_detected!("lse").into()
}

/// The size of the kernel's pages: 4, 16 or 64 KB.
#[inline]
pub fn page_size() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::getauxval(libc::AT_PAGESZ) as usize }
}

/// Must follow each change of the `size` bytes of code at `start`, before another thread learns of it.
///
/// It brings the bytes from the data cache to the instruction caches, and then has each running thread drop what it
/// has fetched already. Before Linux 4.16, that last step is left to the thread's next interrupt.
pub fn flush_instructions(start: *const u8, size: usize) {
    let cache_type: usize;
    // SAFETY: Linux lets a process read this register and maintain the caches for memory that it can read.
    unsafe {
        asm!("mrs {}, ctr_el0", out(reg) cache_type, options(nomem, nostack, preserves_flags));
        let lines = |field: u32| {
            let line = 4usize << (cache_type >> field & 0xf);
            (start.addr() / line * line..start.addr() + size).step_by(line)
        };
        lines(16).for_each(|line| asm!("dc cvau, {}", in(reg) line, options(nostack, preserves_flags)));
        asm!("dsb ish", options(nostack, preserves_flags));
        lines(0).for_each(|line| asm!("ic ivau, {}", in(reg) line, options(nostack, preserves_flags)));
        asm!("dsb ish", "isb", options(nostack, preserves_flags));
    }
    // SAFETY: the call takes no address. A fault's handler may be here, so `errno` stays as it is.
    unsafe {
        let (errno, barrier) =
            (*libc::__errno_location(), |command: i32| libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0);
        _ = barrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE)
            || barrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE)
                && barrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
        *libc::__errno_location() = errno;
    }
}

/// Replaces the slot of a call or jump that other threads may be running. Each sees the old bytes or the new.
///
/// # Safety
/// `slot` is a `b` or `bl` in a writable view of code, and either destination is good.
#[inline]
pub unsafe fn replace_slot(slot: *mut u8, bytes: [u8; 4]) {
    // SAFETY: by the contract. An instruction is aligned.
    unsafe { AtomicU32::from_ptr(slot.cast()).store(u32::from_le_bytes(bytes), Relaxed) }
}

/// A hint that the memory will be read.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    // SAFETY: it never faults.
    unsafe { asm!("prfm pldl1keep, [{}]", in(reg) address.addr(), options(nomem, nostack, preserves_flags)) }
}
