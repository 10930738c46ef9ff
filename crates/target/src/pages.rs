//! Memory for generated code, of which no page is ever both writable and executable.
//!
//! Code that does not change is written first and made executable afterwards. Code that changes while it runs lies in
//! shared memory, and is written through a second *view* of that. A kernel that never lets a page become executable
//! (`PR_SET_MDWE`) still allows the latter.

#![expect(unsafe_code, reason = "maps memory")]

use std::ffi::c_void;
use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd};
use std::{io, ptr};

use libc::{MAP_ANONYMOUS, MAP_PRIVATE, MAP_SHARED, MREMAP_MAYMOVE, PROT_EXEC, PROT_NONE, PROT_READ, PROT_WRITE};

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
                let code = Self::new(self.size, PROT_NONE, MAP_PRIVATE)?;
                // SAFETY: the addresses are those of `code`, and all three have one size.
                unsafe {
                    Self::share_code(code.start, self.size, self.size)?
                        .start
                        .copy_from_nonoverlapping(self.start, self.size)
                };
                code
            }
        };
        crate::host::flush_instructions(code.start, code.size);
        Ok(code)
    }

    /// Maps executable zeros, and returns a [`Self::view`] of at least the first `viewed` bytes.
    ///
    /// # Safety
    /// Nothing uses the pages at `start`, which stay the caller's.
    pub unsafe fn share_code(start: *mut u8, size: usize, viewed: usize) -> io::Result<Self> {
        // SAFETY: by the contract, or the kernel picks the addresses.
        let map = |at: *mut u8, access, flags, file| unsafe {
            mapped(libc::mmap(at.cast(), size, PROT_READ | access, flags | MAP_SHARED | libc::MAP_NORESERVE, file, 0))
        };
        map(start, PROT_EXEC, MAP_ANONYMOUS | libc::MAP_FIXED, -1)?;
        // SAFETY: it is shared now.
        unsafe { Self::view(start, viewed) }.or_else(|_| {
            // Emulators make no second view. A file has one, but also limits of its own: on descriptors and on sizes.
            // SAFETY: the name is a C string, and the descriptor is new.
            let file = unsafe {
                let number = libc::syscall(libc::SYS_memfd_create, c"code".as_ptr(), libc::MFD_CLOEXEC);
                (number >= 0).then(|| File::from_raw_fd(number as i32)).ok_or_else(io::Error::last_os_error)?
            };
            file.set_len(size as u64)?;
            map(start, PROT_EXEC, libc::MAP_FIXED, file.as_raw_fd())?;
            map(ptr::null_mut(), PROT_WRITE, 0, file.as_raw_fd()).map(|start| Self { start, size })
        })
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
