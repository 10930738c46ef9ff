//! Unpacks [compressed metadata and code](image_format::packed) a piece at a time, as a run first touches them.
//!
//! Their pages start out inaccessible, and the handler of the fault fills them. So no system call may be given an
//! address in them that nothing has read.

#![expect(unsafe_code, reason = "maps memory")]

use std::io;
use std::ops::Range;
use std::sync::Mutex;

use image_format::packed::{Contents, Unpacker};
use target::Pages;

/// So many threads never fault on one piece at once. Beyond it, the fault has another cause, and would come for ever.
const MAX_FAULTS: u32 = 1 << 20;

/// After how many pieces the compressed bytes stop counting as resident.
const RELEASE_PERIOD: usize = 32;

/// Some pages of the range, and what fills them.
pub(crate) struct Region {
    pub(crate) offsets: Range<u32>,
    pub(crate) contents: Contents,
    pub(crate) packed: &'static [u8],
}

pub(crate) struct Packed {
    regions: [Region; 2],
    piece_size: usize,
    /// A run that unpacks much also reads much of this, and all that it reads it copies.
    archive: &'static [u8],
    /// Nothing touches the regions while it holds this. A run that needs no piece allocates none of it.
    state: Mutex<Option<State>>,
}

struct State {
    unpacker: Unpacker,
    /// By region and piece.
    faults: [Vec<u32>; 2],
    unpacked: usize,
}

impl Packed {
    /// The regions must be inaccessible.
    pub(crate) fn new(regions: [Region; 2], piece_size: usize, archive: &'static [u8]) -> Self {
        Self { regions, piece_size, archive, state: Mutex::new(None) }
    }

    /// The piece is filled elsewhere and then moved, so that no other thread sees a part of it.
    fn unpack(&self, unpacker: &mut Unpacker, region: &Region, index: usize) -> io::Result<()> {
        let piece = Pages::writable(self.piece_size)?;
        // SAFETY: the new mapping is ours alone.
        let bytes = unsafe { std::slice::from_raw_parts_mut(piece.start(), piece.size()) };
        let unpacked = unpacker.unpack(region.packed, region.contents, index, bytes);
        unpacked.ok_or_else(|| io::Error::other("it is damaged; download or build it again"))?;
        let piece = if region.contents == Contents::Code { piece.into_code()? } else { piece };
        // SAFETY: the pages that it replaces were never accessible.
        unsafe { piece.move_to(heap::address(region.offsets.start + (index * self.piece_size) as u32)) }
    }
}

/// Unmaps what was read of a part of the image, with the neighbouring pages that the kernel has mapped along.
fn release(part: &'static [u8]) {
    // SAFETY: a part starts on a page. These are the file's and read-only, so they come back when they are read.
    unsafe { libc::madvise(part.as_ptr().cast_mut().cast(), part.len(), libc::MADV_DONTNEED) };
}

impl vm::Pager for Packed {
    /// It may allocate, since the allocator never touches metadata.
    fn fill(&self, address: usize) -> bool {
        let Ok(offset) = u32::try_from(address.wrapping_sub(heap::range::base())) else { return false };
        let Some(number) = self.regions.iter().position(|it| it.offsets.contains(&offset)) else { return false };
        let region = &self.regions[number];
        let index = (offset - region.offsets.start) as usize / self.piece_size;
        let mut state = self.state.lock().unwrap();
        let State { unpacker, faults, unpacked } = state.get_or_insert_with(|| State {
            unpacker: Unpacker::default(),
            unpacked: 0,
            faults: self.regions.each_ref().map(|region| vec![0; region.offsets.len() / self.piece_size]),
        });
        let faults = &mut faults[number][index];
        *faults += 1;
        if *faults == 1 {
            if let Err(error) = self.unpack(unpacker, region, index) {
                vm::fatal(&format!("cannot unpack a part of this executable: {error}"));
            }
            *unpacked += 1;
            if unpacked.is_multiple_of(RELEASE_PERIOD) {
                self.regions.iter().map(|region| region.packed).chain([self.archive]).for_each(release);
            }
        }
        *faults < MAX_FAULTS
    }
}
