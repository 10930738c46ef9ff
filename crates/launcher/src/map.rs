//! Finds the image in a running executable or library, and puts its pages into a reserved range.
#![expect(unsafe_code, reason = "remaps memory")]

use std::ffi::{CStr, OsStr, c_void};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{io, ptr, slice};

use abi::range::{CODE_START, HEAP_START, METADATA_START};
use image_format::elf::CODE_ADDRESS;
use image_format::packed::Contents;
use image_format::{Header, Links, Part};
use libc::{PROT_EXEC, PROT_NONE, PROT_READ, PROT_WRITE};
use target::{Pages, Target};
use vm::{ImageLayout, Link};

use crate::packed::{Packed, Region};

/// An image whose pages are mapped, read-only and private, outside the range.
#[derive(Clone)]
pub(crate) struct Mapped {
    header: Header,
    /// Not a slice, since [`Mapped::move_into_range`] takes pages from its middle.
    start: *const u8,
    code: *const [u8],
    has_debug_info: bool,
    /// Whether the pages stay here too, for further isolates.
    pub(crate) is_shared: bool,
    /// The name by which the dynamic linker has loaded it. Empty for an executable.
    pub(crate) file: &'static Path,
}

// SAFETY: the pages are read-only, and stay as long as the process.
unsafe impl Send for Mapped {}
// SAFETY: as above.
unsafe impl Sync for Mapped {}

/// A note of zeros, whose room a build gives to the program headers that it adds.
#[used]
#[unsafe(link_section = ".note.goblet")]
static PADDING: [u32; 72] = {
    let mut note = [0; _];
    note[1] = 4 * (note.len() as u32 - 3);
    note
};

/// The executable ends before its image does.
pub(crate) struct CutShort;

impl Mapped {
    /// The image in the last segments of this runtime's file. The program headers lead there, so no file is opened.
    pub(crate) fn own() -> Option<Result<Self, CutShort>> {
        let mut own: Option<libc::dl_phdr_info> = None;
        // SAFETY: `find_own` writes a value of this type.
        unsafe { libc::dl_iterate_phdr(Some(find_own), (&raw mut own).cast()) };
        let own = own?;
        // SAFETY: the C library has described the file that this code is in.
        let (mut loaded, name) = unsafe { (loaded_segments(&own).rev(), CStr::from_ptr(own.dlpi_name)) };
        let (image, code) = (loaded.next().filter(|(header, _)| header.p_flags == libc::PF_R)?.1, loaded.next()?);
        if !is_in_file(image) {
            return Some(Err(CutShort));
        }
        let (has_debug_info, file) = (code.0.p_vaddr == CODE_ADDRESS, Path::new(OsStr::from_bytes(name.to_bytes())));
        Some(Ok(Self { code: code.1, has_debug_info, file, ..Self::new(image)? }))
    }

    /// The image that is all of `file`, which nothing changes in place.
    pub(crate) fn file(file: &File) -> Option<Self> {
        let size = usize::try_from(file.metadata().ok()?.len()).ok()?;
        // SAFETY: the kernel picks the addresses, and the mapping stays for good.
        unsafe {
            let map = |size, protection, offset: usize| {
                let start =
                    libc::mmap(ptr::null_mut(), size, protection, libc::MAP_PRIVATE, file.as_raw_fd(), offset as _);
                (start != libc::MAP_FAILED).then(|| slice::from_raw_parts(start.cast::<u8>(), size))
            };
            let image = Self::new(map(size, PROT_READ, 0)?)?;
            let code = image.header.range(Part::Code);
            // A file system may forbid running code from it.
            // The image's pages may be larger than the kernel's, and it moves in whole ones.
            let size = code.len().next_multiple_of(image.header.links.page_size());
            Some(Self { code: map(size, PROT_READ | PROT_EXEC, code.start)?, ..image })
        }
    }

    fn new(image: &'static [u8]) -> Option<Self> {
        let header = *Header::of(image)?;
        Some(Self {
            header,
            start: image.as_ptr(),
            code: &[],
            has_debug_info: false,
            is_shared: false,
            file: Path::new(""),
        })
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
        remap(self.code.cast(), aside.cast(), size, 0)?;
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
        &self,
        range: &heap::AddressRange,
        heap: &mut heap::Config,
        compiler: &jit::Settings,
    ) -> io::Result<(ImageLayout, Option<jdk::Main>)> {
        let _entered = range.enter();
        let page = self.header.links.page_size();
        let size = |part| self.header.range(part).len().next_multiple_of(page) as u32;
        let start = |part| self.start.wrapping_add(self.header.range(part).start);
        let (read_only, writable) = (size(Part::ReadOnlyMetadata), size(Part::WritableMetadata));
        self.place(start(Part::ReadOnlyMetadata), METADATA_START, read_only + writable)?;
        protect(METADATA_START + read_only, writable, PROT_READ | PROT_WRITE)?;
        let code_size = self.code.len().next_multiple_of(page) as u32;
        self.place(start(Part::Heap), HEAP_START, size(Part::Heap))?;
        protect(HEAP_START, size(Part::Heap), PROT_READ | PROT_WRITE)?;
        if compiler.perf_map && !self.has_debug_info {
            // `perf` looks into a process's map only for code that belongs to no file.
            // SAFETY: the code part of the range is unused.
            unsafe { Pages::of_code(&*self.code)?.move_to(heap::address(CODE_START))? };
        } else {
            self.place(self.code.cast(), CODE_START, code_size)?;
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

    /// Puts some of the image's pages at `offset` in the range, with the protection that they have.
    fn place(&self, from: *const u8, offset: u32, size: u32) -> io::Result<()> {
        let (to, size) = (heap::address(offset), size as usize);
        match remap(from, to, size, if self.is_shared { libc::MREMAP_DONTUNMAP } else { 0 }) {
            // Before Linux 5.13, only a copy can leave the pages of a file in place.
            // SAFETY: they are readable, and the range is unused.
            Err(error) if self.is_shared && error.raw_os_error() == Some(libc::EINVAL) => unsafe {
                match offset {
                    CODE_START => Pages::of_code(slice::from_raw_parts(from, size))?.move_to(to),
                    _ => {
                        to.copy_from_nonoverlapping(from, size);
                        Ok(())
                    }
                }
            },
            moved => moved,
        }
    }
}

/// Each with its bytes.
///
/// # Safety
/// `file` describes a file that stays loaded.
unsafe fn loaded_segments(
    file: &libc::dl_phdr_info,
) -> impl DoubleEndedIterator<Item = (&'static libc::Elf64_Phdr, &'static [u8])> {
    // SAFETY: by the contract.
    let headers = unsafe { slice::from_raw_parts(file.dlpi_phdr, file.dlpi_phnum.into()) };
    headers.iter().filter(|header| header.p_type == libc::PT_LOAD).map(|header| {
        let start = ptr::with_exposed_provenance(file.dlpi_addr.wrapping_add(header.p_vaddr) as usize);
        // SAFETY: by the contract.
        (header, unsafe { slice::from_raw_parts(start, header.p_filesz as usize) })
    })
}

/// Copies the description of the file that holds this runtime to `found`.
unsafe extern "C" fn find_own(file: *mut libc::dl_phdr_info, _: usize, found: *mut c_void) -> i32 {
    // SAFETY: the C library keeps the file loaded meanwhile, and `found` is the caller's.
    unsafe {
        let is_own = loaded_segments(&*file).any(|(_, bytes)| bytes.as_ptr_range().contains(&(find_own as *const u8)));
        *found.cast() = is_own.then(|| *file);
        is_own.into()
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

fn remap(from: *const u8, to: *mut u8, size: usize, flags: i32) -> io::Result<()> {
    let flags = flags | libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
    // SAFETY: nothing refers to the pages at either place.
    match unsafe { libc::mremap(from.cast_mut().cast(), size, size, flags, to) } {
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
