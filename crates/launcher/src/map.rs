//! Finds the image in a running executable, and moves its pages into the reserved range.
#![expect(unsafe_code, reason = "remaps memory")]

use std::ffi::c_void;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::{io, ptr, slice};

use abi::range::{CODE_START, HEAP_START, METADATA_START};
use image_format::packed::Contents;
use image_format::{Header, Links, Part};
use libc::{PROT_EXEC, PROT_NONE, PROT_READ, PROT_WRITE};
use target::Target;
use vm::{ImageLayout, Link};

use crate::packed::{Packed, Region};

/// An image whose pages are mapped, read-only and private, outside the range.
pub(crate) struct Mapped {
    header: Header,
    /// Not a slice, since [`Mapped::move_into_range`] takes pages from its middle.
    start: *const u8,
    code: *const [u8],
    /// Whether the code has a segment of its own.
    has_debug_info: bool,
}

/// The executable ends before its image does.
pub(crate) struct CutShort;

impl Mapped {
    /// The image in the last segment of this executable. The program headers lead there, so no file is opened.
    pub(crate) fn own() -> Option<Result<Self, CutShort>> {
        unsafe extern "C" fn first(info: *mut libc::dl_phdr_info, _: usize, found: *mut c_void) -> i32 {
            // SAFETY: the C library describes the executable, whose segments are mapped, and `found` is the caller's.
            unsafe {
                let segments = slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into());
                let loaded = segments.iter().rev().filter(|segment| segment.p_type == libc::PT_LOAD);
                let mut added = loaded.take_while(|segment| segment.p_flags == libc::PF_R).map(|segment| {
                    let start = ptr::with_exposed_provenance::<u8>(((*info).dlpi_addr + segment.p_vaddr) as usize);
                    slice::from_raw_parts(start, segment.p_filesz as usize)
                });
                *found.cast() = [added.next(), added.next()];
            }
            1
        }
        let mut segments: [Option<&'static [u8]>; 2] = [None; 2];
        // SAFETY: `first` writes a value of this type.
        unsafe { libc::dl_iterate_phdr(Some(first), (&raw mut segments).cast()) };
        if !is_in_file(segments[0]?) {
            return Some(Err(CutShort));
        }
        let image = Self::new(segments[0]?)?;
        Some(Ok(match segments[1] {
            Some(code) => Self { code, has_debug_info: true, ..image },
            None => image,
        }))
    }

    /// The image that is all of `file`, which nothing changes in place.
    pub(crate) fn file(file: &File) -> Option<Self> {
        let size = usize::try_from(file.metadata().ok()?.len()).ok()?;
        // SAFETY: the kernel picks the addresses, and the mapping stays for good.
        unsafe {
            let start = libc::mmap(ptr::null_mut(), size, PROT_READ, libc::MAP_PRIVATE, file.as_raw_fd(), 0);
            // A file system may forbid running code from it.
            let runs = start != libc::MAP_FAILED && libc::mprotect(start, size, PROT_READ | PROT_EXEC) == 0;
            runs.then(|| Self::new(slice::from_raw_parts(start.cast(), size)))?
        }
    }

    fn new(image: &'static [u8]) -> Option<Self> {
        let header = *Header::of(image)?;
        Some(Self { header, start: image.as_ptr(), code: &image[header.range(Part::Code)], has_debug_info: false })
    }

    pub(crate) fn has_debug_info(&self) -> bool {
        self.has_debug_info
    }

    /// Moves the code out of the place where the debug information says that the range is. The pages come back
    /// to the same address, with the breakpoints that a debugger has put in them.
    pub(crate) fn make_way_for_range(&mut self) -> io::Result<()> {
        let (size, flags) = (self.code.len(), libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the kernel picks the addresses.
        let aside = unsafe { libc::mmap(ptr::null_mut(), size, PROT_NONE, flags, -1, 0) };
        if aside == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        remap(self.code.cast(), aside.cast(), size)?;
        self.code = ptr::slice_from_raw_parts(aside.cast(), size);
        Ok(())
    }

    /// A part that stays where it is.
    fn part(&self, part: Part) -> &'static [u8] {
        let range = self.header.range(part);
        // SAFETY: the header was checked against the size of the image.
        unsafe { slice::from_raw_parts(self.start.add(range.start), range.len()) }
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.header.words(self.part(Part::Header))
    }

    pub(crate) fn target(&self) -> Target {
        self.header.links.target()
    }

    pub(crate) fn archive(&self) -> &'static [u8] {
        self.part(Part::Archive)
    }

    /// Puts metadata, code and heap at their offsets in `range`, which is unused.
    pub(crate) fn move_into_range(
        self,
        range: &heap::AddressRange,
        heap: &mut heap::Config,
        compiler: &jit::Settings,
    ) -> io::Result<(ImageLayout, Option<jdk::Main>)> {
        let _entered = range.enter();
        let page = self.header.links.page_size();
        let size = |part| self.header.range(part).len().next_multiple_of(page) as u32;
        let start = |part| self.start.wrapping_add(self.header.range(part).start);
        let (read_only, writable) = (size(Part::ReadOnlyMetadata), size(Part::WritableMetadata));
        remap(start(Part::ReadOnlyMetadata), heap::address(METADATA_START), (read_only + writable) as usize)?;
        protect(METADATA_START + read_only, writable, PROT_READ | PROT_WRITE)?;
        let code_size = self.code.len().next_multiple_of(page) as u32;
        remap(start(Part::Heap), heap::address(HEAP_START), size(Part::Heap) as usize)?;
        protect(HEAP_START, size(Part::Heap), PROT_READ | PROT_WRITE)?;
        if compiler.perf_map && !self.has_debug_info {
            // `perf` looks into a process's map only for code that belongs to no file.
            // SAFETY: the code part of the range is writable and unused.
            unsafe { heap::address(CODE_START).copy_from_nonoverlapping(self.code.cast(), self.code.len()) };
        } else {
            remap(self.code.cast(), heap::address(CODE_START), code_size as usize)?;
            protect(CODE_START, code_size, PROT_READ | PROT_EXEC)?;
        }
        heap.image_heap_bytes = size(Part::Heap);
        heap.image_object_starts = self.part(Part::ObjectStarts);
        let Links { world, main_class, main_method, metadata_pieces, code_pieces, .. } = self.header.links;
        let piece_size = usize::from(self.header.links.piece_size) << 10;
        let region = |start: u32, pieces: u32, contents, part| {
            let size = pieces * piece_size as u32;
            let hidden = if size > 0 { protect(start, size, PROT_NONE) } else { Ok(()) };
            hidden.map(|()| Region { offsets: start..start + size, contents, packed: self.part(part) })
        };
        let metadata_end = METADATA_START + read_only + writable;
        let metadata = region(metadata_end, metadata_pieces, Contents::Metadata, Part::PackedMetadata)?;
        let code = region(CODE_START + code_size, code_pieces, Contents::Code, Part::PackedCode)?;
        let (metadata_end, code_end) = (metadata.offsets.end, code.offsets.end);
        let pager =
            (metadata_pieces > 0).then(|| Box::new(Packed::new([metadata, code], piece_size, self.archive())) as _);
        // SAFETY: the writer put metadata of these types there.
        let (world, class, method) =
            unsafe { (Link::from_offset(world), Link::from_offset(main_class), Link::from_offset(main_method)) };
        let world = world.ok_or(io::ErrorKind::InvalidData)?;
        let main = class.zip(method).map(|(class, method)| jdk::Main { class, method });
        Ok((ImageLayout { world, metadata_end, code_end, pager }, main))
    }
}

/// Whether the file reaches the last page of a segment. Touching a page beyond its end would raise `SIGBUS`, but a
/// system call just fails.
fn is_in_file(segment: &[u8]) -> bool {
    const NO_SUCH_ACTION: i32 = -1;
    let Some(last) = segment.last_chunk::<{ size_of::<u64>() }>() else { return true };
    // SAFETY: the kernel reads the set, then finds that it is asked for no action that it knows, and changes nothing.
    unsafe { libc::syscall(libc::SYS_rt_sigprocmask, NO_SUCH_ACTION, last.as_ptr(), ptr::null::<u8>(), last.len()) };
    io::Error::last_os_error().raw_os_error() != Some(libc::EFAULT)
}

fn remap(from: *const u8, to: *mut u8, size: usize) -> io::Result<()> {
    // SAFETY: nothing refers to the pages at either place.
    match unsafe { libc::mremap(from.cast_mut().cast(), size, size, libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED, to) } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

fn protect(offset: u32, size: u32, protection: i32) -> io::Result<()> {
    // SAFETY: the pages are the image's, and nothing uses them yet.
    match unsafe { libc::mprotect(heap::address(offset).cast(), size as usize, protection) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
