//! What `-g` adds to an executable, so that debuggers and profilers treat its Java code like any other.

mod frames;
mod lines;
mod stubs;

use compiler::record::Record;
use gimli::write::{EndianVec, Sections};
use gimli::{Encoding, Format, LittleEndian};
use image_format::elf::RANGE_BASE;
use vm::{Link, Method};

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

/// A compiled method in the image.
pub(crate) struct Placed<'a> {
    pub(crate) method: Link<Method>,
    pub(crate) record: &'a Record,
    /// An offset in the range.
    pub(crate) start: u32,
}

/// A name for a run of the image's code.
pub(crate) struct CodeSymbol {
    pub(crate) name: String,
    /// An offset in the range.
    pub(crate) start: u32,
    pub(crate) size: u32,
}

pub(crate) struct DebugInfo {
    pub(crate) symbols: Vec<CodeSymbol>,
    /// DWARF, by the names of its sections.
    pub(crate) sections: Vec<(&'static str, Vec<u8>)>,
}

impl DebugInfo {
    /// `methods` are in the order of their addresses.
    pub(crate) fn new(target: target::Target, methods: &[Placed], trampolines: Vec<CodeSymbol>) -> Self {
        let mut stubs = stubs::all(target);
        stubs.extend(trampolines.into_iter().map(stubs::Stub::frameless));

        let mut dwarf = Sections::new(EndianVec::new(LittleEndian));
        lines::describe(methods).write(&mut dwarf).expect("the entries are well formed");
        frames::describe(target, methods, &stubs)
            .write_debug_frame(&mut dwarf.debug_frame)
            .expect("the rules are well formed");
        let mut sections = Vec::new();
        let Ok(()) = dwarf.for_each_mut(|id, section| {
            sections.extend((!section.slice().is_empty()).then(|| (id.name(), section.take())));
            Ok::<_, std::convert::Infallible>(())
        });

        let named = methods.iter().map(|Placed { method, record, start }| CodeSymbol {
            name: method.to_string(),
            start: *start,
            size: record.code.len() as u32,
        });
        Self { symbols: stubs.into_iter().map(|stub| stub.symbol).chain(named).collect(), sections }
    }
}

/// Where an offset in the range is, in a running executable and in its file.
pub(crate) fn address(offset: u32) -> u64 {
    RANGE_BASE + u64::from(offset)
}
