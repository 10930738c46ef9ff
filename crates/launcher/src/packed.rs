//! Unpacks [compressed metadata](image_format::packed) a piece at a time, as a run first touches it.
//!
//! Its pages start out inaccessible, and the handler of the fault fills them. So no system call may be given an address
//! in metadata that nothing has read.
#![expect(unsafe_code, reason = "maps memory")]

use std::io;
use std::sync::Mutex;

use abi::range::METADATA_START;
use classpath::Archive;
use image_format::packed::FILE;
use libc::{MAP_ANONYMOUS, MAP_FAILED, MAP_POPULATE, MAP_PRIVATE, PROT_NONE, PROT_READ, PROT_WRITE};

pub(crate) struct Packed {
    archive: Archive<'static>,
    piece_size: usize,
    size: usize,
    /// Nothing touches metadata while it holds this.
    is_unpacked: Mutex<Vec<bool>>,
}

impl Packed {
    /// Makes the metadata of the current range inaccessible, to be served from `bytes`.
    pub(crate) fn mount(bytes: &'static [u8], piece_size: usize) -> io::Result<Self> {
        let archive = Archive::new(bytes).ok_or(io::ErrorKind::InvalidData)?;
        let size = archive.file(FILE).ok_or(io::ErrorKind::InvalidData)?.size() as usize;
        // SAFETY: the range is reserved, and holds no metadata yet.
        if unsafe { libc::mprotect(heap::address(METADATA_START).cast(), size, PROT_NONE) } != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { archive, piece_size, size, is_unpacked: Mutex::new(vec![false; size / piece_size]) })
    }

    /// The offset in the range where the metadata ends.
    pub(crate) fn end(&self) -> u32 {
        METADATA_START + self.size as u32
    }

    /// The piece is filled elsewhere and then moved, so that no other thread sees a part of it.
    fn unpack(&self, offset: usize) -> io::Result<()> {
        let file = self.archive.file(FILE).ok_or(io::ErrorKind::InvalidData)?;
        let size = self.piece_size;
        let (access, flags) = (PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE);
        // SAFETY: the new mapping is ours alone, and the one that it replaces was never accessible.
        unsafe {
            let piece = libc::mmap(std::ptr::null_mut(), size, access, flags, -1, 0);
            if piece == MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            file.read_at(offset as u64, std::slice::from_raw_parts_mut(piece.cast(), size))?;
            let place = heap::address(METADATA_START + offset as u32);
            match libc::mremap(piece, size, size, libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED, place) {
                MAP_FAILED => Err(io::Error::last_os_error()),
                _ => Ok(()),
            }
        }
    }
}

impl vm::Pager for Packed {
    /// It may allocate, since the allocator never touches metadata.
    fn fill(&self, address: usize) -> bool {
        let index = address.wrapping_sub(heap::address(METADATA_START).addr()) / self.piece_size;
        let mut is_unpacked = self.is_unpacked.lock().unwrap();
        match is_unpacked.get_mut(index) {
            None => false,
            // Another thread faulted first.
            Some(true) => true,
            Some(is_unpacked) => {
                if let Err(error) = self.unpack(index * self.piece_size) {
                    vm::fatal(&format!("cannot unpack this executable's classes: {error}"));
                }
                *is_unpacked = true;
                true
            }
        }
    }
}
