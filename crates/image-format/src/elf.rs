//! Where an executable keeps its image: in its last loaded segment, which is read-only.
//!
//! Debuggers and profilers expect code to run at the address that the file gives it. So an executable with debug
//! information asks for its range at [`RANGE_BASE`], and has its code in one more segment, at its place in that range.

use abi::range::CODE_START;
use object::LittleEndian as LE;
use object::elf::FileHeader64;
use object::read::elf::FileHeader;

use crate::Part;

pub const RANGE_BASE: u64 = 4 << 30;
pub const CODE_ADDRESS: u64 = RANGE_BASE + CODE_START as u64;
/// The rest of the image lies beyond the largest range, since the kernel puts `malloc`'s heap behind the last segment.
pub const IMAGE_ADDRESS: u64 = RANGE_BASE + (64 << 30);

/// Whether these are the bytes of an executable that goblet built.
pub fn holds_a_program(file: &[u8]) -> bool {
    let sections = FileHeader64::<LE>::parse(file).and_then(|header| header.sections(LE, file));
    sections.is_ok_and(|table| table.section_by_name(LE, Part::Header.section_name().as_bytes()).is_some())
}
