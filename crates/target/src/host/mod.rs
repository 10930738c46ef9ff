//! What only the machine that runs this process can do. Each architecture's `host` module has the same items.

pub mod c_abi;

use std::sync::atomic::Ordering::{Acquire, SeqCst};
use std::sync::atomic::fence;

pub(crate) use own::level;
pub use own::{ARCHITECTURE, flush_instructions, page_size, prefetch, replace_slot, signal};

#[cfg(target_arch = "aarch64")]
use crate::a64::host as own;
#[cfg(target_arch = "x86_64")]
use crate::x64::host as own;

/// Makes the plain load in `read` a volatile one.
#[inline]
pub fn load_volatile<T>(read: impl FnOnce() -> T) -> T {
    // There a volatile store is followed by no fence, and holds back only a load that acquires.
    if ARCHITECTURE == crate::Architecture::A64 {
        fence(SeqCst);
    }
    let value = read();
    fence(Acquire);
    value
}

/// The kernel repeats these system calls after a handler, so it has put the thread back before the instruction.
pub(crate) const REPEATED_CALLS: [std::ffi::c_long; 13] = {
    use libc::*;
    [
        SYS_accept,
        SYS_accept4,
        SYS_connect,
        SYS_fcntl,
        SYS_futex,
        SYS_openat,
        SYS_read,
        SYS_readv,
        SYS_recvfrom,
        SYS_wait4,
        SYS_waitid,
        SYS_write,
        SYS_writev,
    ]
};

/// Loops for which processors have instructions of their own: AES, GHASH, CRC-32C, Base64, chars and long
/// multiplication. A function that needs an extension does nothing without it, and says so.
pub mod bulk {
    pub use super::own::bulk::*;

    /// A cell, because a cipher may work in place.
    pub type Block = std::cell::Cell<[u8; 16]>;

    /// How a block cipher is applied. The block is the state that the next call goes on from.
    #[derive(Clone, Copy)]
    pub enum Mode<'a> {
        Encrypt,
        Decrypt,
        Count(&'a Block),
        EncryptChained(&'a Block),
        DecryptChained(&'a Block),
    }
}
