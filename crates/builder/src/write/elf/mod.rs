//! Joins a runtime and an image into one ELF executable or library.
//!
//! The runtime's loaded bytes stay where they are. The image's code follows as one more segment, and the rest of it as
//! a read-only one. Each part has a section, so `strip` and its kin keep it.

mod exports;
mod runtime;

use std::io::{self, Write};

use image_format::elf::{CODE_ADDRESS, IMAGE_ADDRESS};
use image_format::{Image, Part};
use object::elf::{self, ProgramHeader64, SectionHeader64, Sym64};
use object::read::elf::ProgramHeader;
use object::{LittleEndian as LE, U16, U32, U64, bytes_of, bytes_of_slice};
use rayon::prelude::*;

pub use self::runtime::{Product, Runtime};
use super::debug::{self, CodeSymbol, DebugInfo};

/// The kernel maps the neighbours of a faulting page in aligned runs of this size, which is also that of the largest
/// pages.
const FAULT_AROUND: usize = abi::range::MAX_PAGE_SIZE as usize;

/// What goes behind a runtime.
pub(crate) struct Contents<'a> {
    /// Without its code.
    pub(crate) image: &'a Image<'a>,
    pub(crate) code: &'a [u8],
    /// With this, the file has a symbol table of the image's code and the runtime's own.
    pub(crate) debug: Option<&'a DebugInfo>,
    /// The [table](image_format::entry_points) of those that a library exports.
    pub(crate) entry_points: &'a str,
}

/// Where some bytes are in the file, and in memory.
#[derive(Clone, Copy)]
struct Place {
    offset: u64,
    address: u64,
    size: u64,
}

impl Place {
    fn part(self, start: usize, size: usize) -> Self {
        Self { offset: self.offset + start as u64, address: self.address + start as u64, size: size as u64 }
    }

    fn describe(self, section: &mut SectionHeader64<LE>, flags: u32, alignment: usize) {
        section.sh_flags.set(LE, (elf::SHF_ALLOC | flags).into());
        section.sh_addr.set(LE, self.address);
        section.sh_offset.set(LE, self.offset);
        section.sh_size.set(LE, self.size);
        section.sh_addralign.set(LE, alignment as u64);
    }
}

impl Runtime {
    pub(crate) fn write(mut self, contents: &Contents, out: &mut dyn Write) -> io::Result<()> {
        let &Contents { image, code, debug, entry_points } = contents;
        let page = image.page_size();
        if self.product != Product::Executable {
            self.export(entry_points, page)?;
        }
        let code_size = code.len().next_multiple_of(page);
        let code_place = self.add_segment(debug.map(|_| CODE_ADDRESS), code_size, elf::PF_X, FAULT_AROUND, page);
        self.loaded.extend(code);
        let code_section = self.sections.len();
        self.add_section(Part::Code.section_name(), code_place, elf::SHF_EXECINSTR, page);

        let sizes = Part::ALL.map(|part| image.part(part).len().next_multiple_of(page));
        let place = self.add_segment(debug.map(|_| IMAGE_ADDRESS), sizes.iter().sum(), 0, FAULT_AROUND, page);
        for (index, part) in Part::ALL.into_iter().enumerate().filter(|&(_, part)| part != Part::Code) {
            self.add_section(part.section_name(), place.part(sizes[..index].iter().sum(), sizes[index]), 0, page);
        }
        let mut trailer = Trailer { start: place.offset + place.size, bytes: Vec::new() };
        if let Some(debug) = debug {
            self.add_symbols(&debug.symbols, code_section, &mut trailer);
            for (name, contents) in &debug.sections {
                let section = self.named_section(name, elf::SHT_PROGBITS);
                self.sections.push(trailer.add(section, contents));
            }
        }
        self.write_headers(&mut trailer)?;
        self.renew_build_id(image, &trailer);
        out.write_all(&self.loaded)?;
        image.write_to(out)?;
        out.write_all(&trailer.bytes)
    }

    fn write_headers(&mut self, trailer: &mut Trailer) -> io::Result<()> {
        if self.segments.len() > self.most_segments {
            return Err(io::Error::other("the runtime has no room for its program headers"));
        }
        let names = self.named_section(".shstrtab", elf::SHT_STRTAB);
        self.sections.push(trailer.add(names, &self.section_names));
        self.header.e_shstrndx.set(LE, self.sections.len() as u16 - 1);
        self.header.e_shnum.set(LE, self.sections.len() as u16);
        self.header.e_shoff.set(LE, trailer.append(bytes_of_slice(&self.sections)));
        self.header.e_phnum.set(LE, self.segments.len() as u16);
        let size = U64::new(LE, size_of_val(&self.segments[..]) as u64);
        let own = self.segments.iter_mut().filter(|segment| segment.p_type(LE) == elf::PT_PHDR);
        own.for_each(|segment| (segment.p_filesz, segment.p_memsz) = (size, size));
        let segment_table = self.header.e_phoff.get(LE) as usize;
        for (offset, bytes) in [(0, bytes_of(&self.header)), (segment_table, bytes_of_slice(&self.segments))] {
            self.loaded[offset..][..bytes.len()].copy_from_slice(bytes);
        }
        Ok(())
    }

    fn named_section(&mut self, name: &str, kind: u32) -> SectionHeader64<LE> {
        section(add_string(&mut self.section_names, name), kind)
    }

    fn add_section(&mut self, name: &str, place: Place, flags: u32, alignment: usize) {
        let mut section = self.named_section(name, elf::SHT_PROGBITS);
        place.describe(&mut section, flags, alignment);
        self.sections.push(section);
    }

    /// Adds a readable segment after the others, whose bytes are the next in the file.
    fn add_segment(&mut self, address: Option<u64>, size: usize, flags: u32, alignment: usize, page: usize) -> Place {
        let last = self.segments.iter().rposition(|segment| segment.p_type(LE) == elf::PT_LOAD).unwrap_or_default();
        let end = self.segments[last].p_vaddr(LE) + self.segments[last].p_memsz(LE);
        self.loaded.resize(self.loaded.len().next_multiple_of(alignment), 0);
        let address = address.unwrap_or(end.next_multiple_of(alignment as u64));
        let place = Place { offset: self.loaded.len() as u64, address, size: size as u64 };
        let segment = ProgramHeader64 {
            p_type: U32::new(LE, elf::PT_LOAD),
            p_flags: U32::new(LE, elf::PF_R | flags),
            p_offset: U64::new(LE, place.offset),
            p_vaddr: U64::new(LE, address),
            p_paddr: U64::new(LE, address),
            p_filesz: U64::new(LE, place.size),
            p_memsz: U64::new(LE, place.size),
            p_align: U64::new(LE, page as u64),
        };
        self.segments.insert(last + 1, segment);
        place
    }

    /// Core dumps, package managers and `perf` tell files apart by this identifier.
    fn renew_build_id(&mut self, image: &Image, trailer: &Trailer) {
        let parts: Vec<_> =
            Part::ALL.map(|it| image.part(it)).into_iter().chain([&*self.loaded, &trailer.bytes]).collect();
        let digests: Vec<_> = parts.par_iter().map(|part| *blake3::hash(part).as_bytes()).collect();
        let mut digest = blake3::Hasher::new().update(digests.as_flattened()).finalize_xof();
        digest.fill(&mut self.loaded[self.build_id.clone()]);
    }

    fn add_symbols(&mut self, code: &[CodeSymbol], code_section: usize, trailer: &mut Trailer) {
        let mut symbols = vec![Sym64::default()];
        symbols.extend(code.iter().map(|symbol| Sym64 {
            st_name: U32::new(LE, add_string(&mut self.symbol_names, &symbol.name)),
            st_info: elf::STB_LOCAL << 4 | elf::STT_FUNC,
            st_other: 0,
            st_shndx: U16::new(LE, code_section as u16),
            st_value: U64::new(LE, debug::address(symbol.start)),
            st_size: U64::new(LE, symbol.size.into()),
        }));
        symbols.append(&mut self.symbols);

        let mut table = self.named_section(".symtab", elf::SHT_SYMTAB);
        table.sh_link.set(LE, self.sections.len() as u32 + 1);
        table.sh_info.set(LE, symbols.iter().take_while(|symbol| symbol.st_bind() == elf::STB_LOCAL).count() as u32);
        table.sh_entsize.set(LE, size_of::<Sym64<LE>>() as u64);
        table.sh_addralign.set(LE, 8);
        self.sections.push(trailer.add(table, bytes_of_slice(&symbols)));
        let names = self.named_section(".strtab", elf::SHT_STRTAB);
        self.sections.push(trailer.add(names, &self.symbol_names));
    }
}

/// The end of the file, which is not loaded.
struct Trailer {
    start: u64,
    bytes: Vec<u8>,
}

impl Trailer {
    /// Returns the offset in the file.
    fn append(&mut self, bytes: &[u8]) -> u64 {
        self.bytes.resize(self.bytes.len().next_multiple_of(8), 0);
        self.bytes.extend_from_slice(bytes);
        self.start + (self.bytes.len() - bytes.len()) as u64
    }

    fn add(&mut self, mut section: SectionHeader64<LE>, contents: &[u8]) -> SectionHeader64<LE> {
        section.sh_offset.set(LE, self.append(contents));
        section.sh_size.set(LE, contents.len() as u64);
        section
    }
}

fn add_string(table: &mut Vec<u8>, text: &str) -> u32 {
    let offset = table.len() as u32;
    table.extend(text.bytes().chain([0]));
    offset
}

fn section(name: u32, kind: u32) -> SectionHeader64<LE> {
    let (word, wide) = (U32::default(), U64::default());
    SectionHeader64 {
        sh_name: U32::new(LE, name),
        sh_type: U32::new(LE, kind),
        sh_flags: wide,
        sh_addr: wide,
        sh_offset: wide,
        sh_size: wide,
        sh_link: word,
        sh_info: word,
        sh_addralign: wide,
        sh_entsize: wide,
    }
}
