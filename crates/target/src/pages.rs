//! Memory for generated code, of which no page is ever both writable and executable.
//!
//! Code that does not change is written first and made executable afterwards. Code that changes while it runs lies in
//! shared memory, and is written through a second *view* of that. A kernel that never lets a page become executable
//! (`PR_SET_MDWE`) still allows the latter.

#![expect(unsafe_code, reason = "maps memory")]

use std::ffi::c_void;
use std::{io, ptr};

use libc::{MAP_ANONYMOUS, MAP_PRIVATE, MAP_SHARED, MREMAP_MAYMOVE, PROT_EXEC, PROT_READ, PROT_WRITE};

/// A mapping, which ends when this is dropped.
pub struct Pages {
    start: *mut u8,
    size: usize,
}

// SAFETY: this only owns addresses.
unsafe impl Send for Pages {}
// SAFETY: as above.
unsafe impl Sync for Pages {}

fn mapped(start: *mut c_void) -> io::Result<*mut u8> {
    if start == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(start.cast()) }
}

impl Pages {
    fn new(size: usize, protection: i32, flags: i32) -> io::Result<Self> {
        // SAFETY: the kernel picks addresses that nothing uses.
        let start = unsafe { libc::mmap(ptr::null_mut(), size, protection, flags | MAP_ANONYMOUS, -1, 0) };
        mapped(start).map(|start| Self { start, size })
    }

    /// Writable zeros, which are about to be filled.
    pub fn writable(size: usize) -> io::Result<Self> {
        Self::new(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | libc::MAP_POPULATE)
    }

    /// An executable copy of `code`.
    pub fn of_code(code: &[u8]) -> io::Result<Self> {
        let pages = Self::writable(code.len())?;
        // SAFETY: the pages are new, and have that size.
        unsafe { pages.start.copy_from_nonoverlapping(code.as_ptr(), code.len()) };
        pages.into_code()
    }

    /// Turns [`Self::writable`] pages into executable ones, which may have another address.
    pub fn into_code(self) -> io::Result<Self> {
        let code = match self.protect(PROT_READ | PROT_EXEC) {
            Ok(()) => self,
            Err(_) => {
                let code = Self::new(self.size, PROT_READ | PROT_EXEC, MAP_SHARED)?;
                // SAFETY: the mapping is shared, and all three have one size.
                unsafe { Self::view(code.start, self.size)?.start.copy_from_nonoverlapping(self.start, self.size) };
                code
            }
        };
        crate::host::flush_instructions(code.start, code.size);
        Ok(code)
    }

    /// Maps executable zeros that a [`Self::view`] can write.
    ///
    /// # Safety
    /// Nothing uses the pages at `start`, which stay the caller's.
    pub unsafe fn share_code(start: *mut u8, size: usize) -> io::Result<()> {
        let flags = MAP_SHARED | MAP_ANONYMOUS | libc::MAP_FIXED | libc::MAP_NORESERVE;
        // SAFETY: by the contract.
        mapped(unsafe { libc::mmap(start.cast(), size, PROT_READ | PROT_EXEC, flags, -1, 0) }).map(drop)
    }

    /// The same memory once more, writable and not executable.
    ///
    /// # Safety
    /// `start` begins a shared mapping of at least `size` bytes.
    pub unsafe fn view(start: *mut u8, size: usize) -> io::Result<Self> {
        // SAFETY: with an old size of zero, the old mapping stays as it is.
        let view = Self { start: mapped(unsafe { libc::mremap(start.cast(), 0, size, MREMAP_MAYMOVE) })?, size };
        view.protect(PROT_READ | PROT_WRITE).map(|()| view)
    }

    fn protect(&self, protection: i32) -> io::Result<()> {
        // SAFETY: the pages are this value's.
        let failed = unsafe { libc::mprotect(self.start.cast(), self.size, protection) } != 0;
        if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
    }

    /// Puts the pages at `place` in one step, so that no thread finds a gap there.
    ///
    /// # Safety
    /// They can stand in for what is there, and the caller owns those addresses.
    pub unsafe fn move_to(self, place: *mut u8) -> io::Result<()> {
        let (size, flags) = (self.size, MREMAP_MAYMOVE | libc::MREMAP_FIXED);
        // SAFETY: by the contract.
        mapped(unsafe { libc::mremap(self.start.cast(), size, size, flags, place) }).map(|_| std::mem::forget(self))
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }

    pub fn size(&self) -> usize {
        self.size
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the pages are this value's.
        unsafe { libc::munmap(self.start.cast(), self.size) };
    }
}
