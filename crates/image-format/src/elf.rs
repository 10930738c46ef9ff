//! Where an executable or a library keeps its image: in its last loaded segment, which is read-only. The code is in
//! the segment before that, which is executable from the start, since a kernel may never let it become so.
//!
//! Debuggers and profilers expect code to run at the address that the file gives it. So an executable with debug
//! information asks for its range at [`RANGE_BASE`], and has its code's segment at its place in that range.

use abi::range::CODE_START;
use object::LittleEndian as LE;
use object::elf::FileHeader64;
use object::read::elf::FileHeader;

use crate::Part;

/// The section of a runtime whose room a build gives to more program headers. It is a note, so that every linker puts
/// it right behind those.
pub const PADDING_SECTION: &str = ".note.goblet";

pub const RANGE_BASE: u64 = 4 << 30;
pub const CODE_ADDRESS: u64 = RANGE_BASE + CODE_START as u64;
/// The rest of the image lies beyond the largest range, since the kernel puts `malloc`'s heap behind the last segment.
pub const IMAGE_ADDRESS: u64 = RANGE_BASE + (64 << 30);

/// Whether these are the bytes of an executable that goblet built.
pub fn holds_a_program(file: &[u8]) -> bool {
    let sections = FileHeader64::<LE>::parse(file).and_then(|header| header.sections(LE, file));
    sections.is_ok_and(|table| table.section_by_name(LE, Part::Header.section_name().as_bytes()).is_some())
}
