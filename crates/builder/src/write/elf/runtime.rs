//! Reads a runtime, and makes room for more program headers in it.

use std::ops::Range;
use std::path::Path;

use classpath::{Error, Result};
use image_format::elf::{PADDING_SECTION, holds_a_program};
use launcher::RUNTIME_MARK;
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, ProgramHeader64, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use target::Architecture;

use super::section;

const BUILD_ID_SECTION: &[u8] = b".note.gnu.build-id";
/// A note's three numbers, and the name `GNU`.
const BUILD_ID_HEADER: usize = 16;
/// Where goblet carries the runtime that is a shared object.
const CARRIED_SECTION: &[u8] = b".goblet.library";

type Parsed<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What is made of a runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    Executable,
    /// An executable at an address of the kernel's choice.
    PositionIndependent,
    /// Only one with a main class exports `run_main`.
    Library {
        has_main: bool,
    },
}

/// A goblet binary, without what is not loaded.
pub struct Runtime {
    pub(crate) product: Product,
    pub(super) architecture: Architecture,
    pub(super) loaded: Vec<u8>,
    pub(super) header: FileHeader64<LE>,
    pub(super) segments: Vec<ProgramHeader64<LE>>,
    /// How many the file has room for.
    pub(super) most_segments: usize,
    pub(super) sections: Vec<SectionHeader64<LE>>,
    pub(super) section_names: Vec<u8>,
    pub(super) symbols: Vec<Sym64<LE>>,
    pub(super) symbol_names: Vec<u8>,
    /// Where its build identifier is in `loaded`.
    pub(super) build_id: Range<usize>,
}

impl Runtime {
    /// Fails unless the file is a runtime that was built from the same sources as this builder, for `architecture`.
    /// All but a plain executable need the runtime that is a shared object, or a goblet, which carries that.
    pub fn open(path: &Path, architecture: Architecture, product: Product) -> Result<Self> {
        let unusable = |cause: String| {
            let hint = format!("use a build of {RUNTIME_MARK} for Linux on {}", architecture.name());
            Error::new(format!("cannot use `{}` as the runtime", path.display()), cause, hint)
        };
        let bytes = std::fs::read(path).map_err(|error| unusable(error.to_string()))?;
        let carried = (product != Product::Executable).then(|| carried(&bytes)).flatten();
        Self::parse(carried.unwrap_or(bytes), architecture, product).map_err(|cause| unusable(cause.to_string()))
    }

    /// Whether its executables need no shared library.
    pub fn is_static(&self) -> bool {
        self.segments.iter().all(|segment| segment.p_type(LE) != elf::PT_INTERP)
    }

    fn parse(mut bytes: Vec<u8>, architecture: Architecture, product: Product) -> Parsed<Self> {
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
        match (header.e_type(LE), product) {
            (elf::ET_EXEC, Product::Executable)
            | (elf::ET_DYN, Product::PositionIndependent | Product::Library { .. }) => {}
            (_, Product::Executable) => {
                return Err("it is a shared object, which only `--shared` and `--pie` take".into());
            }
            _ => return Err("it is not a shared object, and carries none".into()),
        }
        let place = |name| table.section_by_name(LE, name)?.1.file_range(LE).map(|(start, size)| start..start + size);
        let build_id = place(BUILD_ID_SECTION).ok_or("it has no build identifier")?;
        let build_id = build_id.start as usize + BUILD_ID_HEADER..build_id.end as usize;
        let padding = place(PADDING_SECTION.as_bytes()).ok_or("it has no room for program headers")?;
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
        let mut runtime = Self {
            product,
            architecture,
            loaded: bytes,
            header,
            most_segments: segments.len(),
            segments,
            sections,
            section_names,
            symbols,
            symbol_names,
            build_id,
        };
        runtime.take_padding(padding).map(|()| runtime)
    }

    /// Moves what lies between the program headers and the padding to the padding's end. Nothing refers to that but
    /// headers.
    fn take_padding(&mut self, padding: Range<u64>) -> Parsed<()> {
        let size = padding.end - padding.start;
        let table_end = self.header.e_phoff(LE) + size_of_val(&self.segments[..]) as u64;
        let moved = table_end..=padding.start;
        for section in self.sections.iter_mut().filter(|section| moved.contains(&section.sh_offset(LE))) {
            if !matches!(section.sh_type(LE), elf::SHT_NOTE | elf::SHT_PROGBITS) {
                return Err("its linker has not put the notes behind the program headers".into());
            } else if section.sh_offset(LE) == padding.start {
                section.sh_type.set(LE, elf::SHT_PROGBITS);
                section.sh_size.set(LE, 0);
            }
            [&mut section.sh_offset, &mut section.sh_addr].into_iter().for_each(|it| it.set(LE, it.get(LE) + size));
        }
        for segment in self.segments.iter_mut().filter(|segment| moved.contains(&segment.p_offset(LE))) {
            let lost = if segment.p_offset(LE) + segment.p_filesz(LE) > padding.start { size } else { 0 };
            let ProgramHeader64 { p_offset, p_vaddr, p_paddr, p_filesz, p_memsz, .. } = segment;
            [p_offset, p_vaddr, p_paddr].into_iter().for_each(|it| it.set(LE, it.get(LE) + size));
            [p_filesz, p_memsz].into_iter().for_each(|it| it.set(LE, it.get(LE) - lost));
        }
        if moved.contains(&(self.build_id.start as u64)) {
            self.build_id = self.build_id.start + size as usize..self.build_id.end + size as usize;
        }
        let bytes = self.loaded.get_mut(table_end as usize..padding.end as usize).ok_or("it is cut short")?;
        bytes.rotate_right(size as usize);
        bytes[..size as usize].fill(0);
        self.most_segments += size as usize / size_of::<ProgramHeader64<LE>>();
        Ok(())
    }
}

fn carried(file: &[u8]) -> Option<Vec<u8>> {
    let table = FileHeader64::<LE>::parse(file).ok()?.sections(LE, file).ok()?;
    Some(table.section_by_name(LE, CARRIED_SECTION)?.1.data(LE, file).ok()?.to_vec())
}
