//! Joins a runtime and an image into one ELF executable.
//!
//! The runtime's loaded bytes stay where they are. The image follows as one more read-only segment, with a section for
//! each part, so `strip` and its kin keep it. The table of segments cannot grow in place, so the new one takes the
//! entry of the notes, which no loader needs. With debug information, the code comes first, in a segment of its own.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use classpath::{Error, Result};
use image_format::elf::{CODE_ADDRESS, IMAGE_ADDRESS, holds_a_program};
use image_format::{Image, Part};
use launcher::RUNTIME_MARK;
use object::elf::{self, FileHeader64, ProgramHeader64, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian as LE, U16, U32, U64, bytes_of, bytes_of_slice};
use target::Architecture;

use super::debug::{self, CodeSymbol, DebugInfo};

/// The kernel maps the neighbours of a faulting page in aligned runs of this size, which is also that of the largest
/// pages.
const FAULT_AROUND: usize = abi::range::MAX_PAGE_SIZE as usize;

/// The segments that a loader can do without, in the order in which they give up their entries.
const SPARE_SEGMENTS: [u32; 3] = [elf::PT_NOTE, elf::PT_GNU_PROPERTY, elf::PT_PHDR];

const BUILD_ID_SECTION: &[u8] = b".note.gnu.build-id";
/// A note's three numbers, and the name `GNU`.
const BUILD_ID_HEADER: usize = 16;

/// A goblet binary, without what is not loaded.
pub struct Runtime {
    loaded: Vec<u8>,
    header: FileHeader64<LE>,
    segments: Vec<ProgramHeader64<LE>>,
    sections: Vec<SectionHeader64<LE>>,
    section_names: Vec<u8>,
    symbols: Vec<Sym64<LE>>,
    symbol_names: Vec<u8>,
    /// Where its build identifier is in `loaded`. Empty if it has none.
    build_id: Range<usize>,
}

impl Runtime {
    /// Fails unless the file is a runtime that was built from the same sources as this builder, for `architecture`.
    pub fn open(path: &Path, architecture: Architecture) -> Result<Self> {
        let unusable = |cause: String| {
            let hint = format!("use a build of {RUNTIME_MARK} for Linux on {}", architecture.name());
            Error::new(format!("cannot use `{}` as the runtime", path.display()), cause, hint)
        };
        let bytes = std::fs::read(path).map_err(|error| unusable(error.to_string()))?;
        Self::parse(bytes, architecture).map_err(|cause| unusable(cause.to_string()))
    }

    /// Whether its executables need no shared library.
    pub fn is_static(&self) -> bool {
        self.segments.iter().all(|segment| segment.p_type(LE) != elf::PT_INTERP)
    }

    fn parse(mut bytes: Vec<u8>, architecture: Architecture) -> std::result::Result<Self, Box<dyn std::error::Error>> {
        let data = bytes.as_slice();
        let header = *FileHeader64::<LE>::parse(data).map_err(|_| "it is not a 64-bit ELF file")?;
        let table = header.sections(LE, data)?;
        if header.e_machine(LE) != architecture.elf_machine()
            || memchr::memmem::find(data, RUNTIME_MARK.as_bytes()).is_none()
        {
            return Err("it is another program, or another version".into());
        }
        if holds_a_program(data) {
            return Err("it already holds a program".into());
        }
        let segments = header.program_headers(LE, data)?.to_vec();
        let note = table.section_by_name(LE, BUILD_ID_SECTION).and_then(|(_, section)| section.file_range(LE));
        let build_id = note.map_or(0..0, |(start, size)| start as usize + BUILD_ID_HEADER..(start + size) as usize);

        let is_loaded = |section: &SectionHeader64<LE>| section.sh_flags(LE) & u64::from(elf::SHF_ALLOC) != 0;
        let loaded_count = table.iter().rposition(is_loaded).ok_or("it has no sections")? + 1;
        let mut sections: Vec<_> = table.iter().take(loaded_count).copied().collect();
        sections.iter_mut().filter(|section| !is_loaded(section)).for_each(|other| *other = section(0, elf::SHT_NULL));
        let contents = |index| Ok::<_, object::Error>(table.section(index)?.data(LE, data)?.to_vec());
        let section_names = contents(header.section_strings_index(LE, data)?)?;

        let symbol_table = table.symbols(LE, data, elf::SHT_SYMTAB)?;
        let is_kept = |symbol: &&Sym64<LE>| usize::from(symbol.st_shndx.get(LE)) < loaded_count;
        let symbols: Vec<_> = symbol_table.iter().skip(1).filter(is_kept).copied().collect();
        let symbol_names = if symbols.is_empty() { vec![0] } else { contents(symbol_table.string_section())? };

        let end = segments.iter().map(|segment| segment.p_offset(LE).saturating_add(segment.p_filesz(LE))).max();
        bytes.truncate(end.filter(|&end| end <= data.len() as u64).ok_or("it is cut short")? as usize);
        Ok(Self { loaded: bytes, header, segments, sections, section_names, symbols, symbol_names, build_id })
    }

    /// Writes the executable. With `debug`, it has a symbol table of the image's code and the runtime's own.
    pub(crate) fn write(mut self, image: &Image, debug: Option<&DebugInfo>, out: &mut dyn Write) -> io::Result<()> {
        self.loaded.resize(self.loaded.len().next_multiple_of(FAULT_AROUND), 0);
        let code_section = self.sections.len() + Part::Code as usize;
        let (code_offset, code_size) = (self.loaded.len() as u64, debug.map_or(0, |debug| debug.code.len()) as u64);
        let mut address = self.end_of_segments().next_multiple_of(FAULT_AROUND as u64);
        if let Some(debug) = debug {
            self.loaded.extend(&debug.code);
            self.loaded.resize(self.loaded.len().next_multiple_of(FAULT_AROUND), 0);
            self.add_segment(code_offset, CODE_ADDRESS, code_size, image.page_size())?;
            address = IMAGE_ADDRESS;
        }
        let mut trailer = Trailer { start: self.add_image(image, address)?, bytes: Vec::new() };
        if let Some(debug) = debug {
            let code = &mut self.sections[code_section];
            code.sh_flags.set(LE, (elf::SHF_ALLOC | elf::SHF_EXECINSTR).into());
            code.sh_addr.set(LE, CODE_ADDRESS);
            code.sh_offset.set(LE, code_offset);
            code.sh_size.set(LE, code_size);
            self.add_symbols(&debug.symbols, code_section, &mut trailer);
            for (name, contents) in &debug.sections {
                let section = self.named_section(name, elf::SHT_PROGBITS);
                self.sections.push(trailer.add(section, contents));
            }
            self.renew_build_id(&trailer.bytes);
        }
        let names = self.named_section(".shstrtab", elf::SHT_STRTAB);
        self.sections.push(trailer.add(names, &self.section_names));
        self.header.e_shstrndx.set(LE, self.sections.len() as u16 - 1);
        self.header.e_shnum.set(LE, self.sections.len() as u16);
        self.header.e_shoff.set(LE, trailer.append(bytes_of_slice(&self.sections)));

        let segment_table = self.header.e_phoff(LE) as usize;
        for (offset, bytes) in [(0, bytes_of(&self.header)), (segment_table, bytes_of_slice(&self.segments))] {
            self.loaded[offset..][..bytes.len()].copy_from_slice(bytes);
        }
        out.write_all(&self.loaded)?;
        image.write_to(out)?;
        out.write_all(&trailer.bytes)
    }

    fn named_section(&mut self, name: &str, kind: u32) -> SectionHeader64<LE> {
        section(add_string(&mut self.section_names, name), kind)
    }

    fn last_loaded_segment(&self) -> usize {
        self.segments.iter().rposition(|segment| segment.p_type(LE) == elf::PT_LOAD).unwrap_or_default()
    }

    fn end_of_segments(&self) -> u64 {
        self.segments.get(self.last_loaded_segment()).map_or(0, |last| last.p_vaddr(LE) + last.p_memsz(LE))
    }

    /// Adds a read-only segment after the others.
    fn add_segment(&mut self, offset: u64, address: u64, size: u64, page_size: usize) -> io::Result<()> {
        // A position-independent executable finds its own address by its `PT_PHDR`.
        let is_fixed = self.header.e_type(LE) == elf::ET_EXEC;
        let mut kinds = SPARE_SEGMENTS.into_iter().filter(|&kind| kind != elf::PT_PHDR || is_fixed);
        let spare = kinds.find_map(|kind| self.segments.iter().rposition(|segment| segment.p_type(LE) == kind));
        self.segments.remove(spare.ok_or_else(|| io::Error::other("the runtime has no program header to spare"))?);
        let segment = ProgramHeader64 {
            p_type: U32::new(LE, elf::PT_LOAD),
            p_flags: U32::new(LE, elf::PF_R),
            p_offset: U64::new(LE, offset),
            p_vaddr: U64::new(LE, address),
            p_paddr: U64::new(LE, address),
            p_filesz: U64::new(LE, size),
            p_memsz: U64::new(LE, size),
            p_align: U64::new(LE, page_size as u64),
        };
        self.segments.insert(self.last_loaded_segment() + 1, segment);
        Ok(())
    }

    /// Adds the image's segment and sections, and returns the offset of their end in the file.
    fn add_image(&mut self, image: &Image, address: u64) -> io::Result<u64> {
        let offset = self.loaded.len() as u64;
        let mut size = 0;
        for part in Part::ALL {
            let mut section = self.named_section(part.section_name(), elf::SHT_PROGBITS);
            let padded = image.part(part).len().next_multiple_of(image.page_size()) as u64;
            section.sh_flags.set(LE, elf::SHF_ALLOC.into());
            section.sh_addr.set(LE, address + size);
            section.sh_offset.set(LE, offset + size);
            section.sh_size.set(LE, padded);
            section.sh_addralign.set(LE, image.page_size() as u64);
            self.sections.push(section);
            size += padded;
        }
        self.add_segment(offset, address, size, image.page_size()).map(|()| offset + size)
    }

    /// `perf` keeps a copy of each file that it has seen, by this identifier, and takes the names from that.
    fn renew_build_id(&mut self, debug_sections: &[u8]) {
        let mut digest = blake3::Hasher::new().update(&self.loaded).update(debug_sections).finalize_xof();
        digest.fill(self.loaded.get_mut(self.build_id.clone()).unwrap_or_default());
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
