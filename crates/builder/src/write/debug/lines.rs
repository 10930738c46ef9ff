//! The methods in the code, inlined ones too, and the source line of each instruction.

use compiler::record::{Position, Scope};
use gimli::LineEncoding;
use gimli::write::{
    Address, AttributeValue, Dwarf, FileId, LineProgram, LineString, Range, RangeList, StringTable, Unit, UnitEntryId,
};
use jit::Linked;
use rustc_hash::FxHashMap;
use vm::{Class, Link, Method};

use super::{ENCODING, Placed, address};

/// A debugger reads a whole unit when it needs any of it.
const METHODS_PER_UNIT: usize = 128;

pub(super) fn describe(methods: &[Placed]) -> Dwarf {
    let mut dwarf = Dwarf::new();
    for (number, methods) in methods.chunks(METHODS_PER_UNIT).enumerate() {
        let mut writer = UnitWriter::new(&mut dwarf.strings, &format!("Java code {number}"), methods);
        methods.iter().for_each(|method| writer.add(method));
        let unit = writer.unit;
        dwarf.units.add(unit);
    }
    dwarf
}

/// As in a source tree: `java/util/Map.java`.
fn source_path(class: Link<Class>) -> Vec<u8> {
    let name = class.name.bytes();
    let folder = &name[..name.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1)];
    let file = class.info.source_file.as_deref().filter(|file| !file.is_empty());
    file.map_or(name.to_vec(), |file| [folder, file].concat())
}

/// A class file without line numbers counts as one line, since a debugger passes over code that has none.
fn line(scope: Scope) -> u64 {
    scope.method.link().line_at(scope.bci).unwrap_or(0).max(1).into()
}

/// The entry of each inlined call, by the position of the call and the callee, with the code that it covers.
type InlinedCalls = FxHashMap<(u32, Link<Method>), (UnitEntryId, Vec<std::ops::Range<u64>>)>;

struct UnitWriter<'a> {
    unit: Unit,
    strings: &'a mut StringTable,
    start: u64,
    files: FxHashMap<Link<Class>, FileId>,
    /// What the inlined calls of a method refer to.
    origins: FxHashMap<Link<Method>, UnitEntryId>,
}

impl<'a> UnitWriter<'a> {
    fn new(strings: &'a mut StringTable, name: &str, methods: &[Placed]) -> Self {
        let text = |text: &str| LineString::String(text.into());
        let lines = LineProgram::new(ENCODING, LineEncoding::default(), text("."), None, text(name), None);
        let (first, last) = (&methods[0], &methods[methods.len() - 1]);
        let (mut unit, start) = (Unit::new(ENCODING, lines), address(first.start));
        let root = unit.get_mut(unit.root());
        root.set(gimli::DW_AT_name, AttributeValue::String(name.into()));
        root.set(gimli::DW_AT_producer, AttributeValue::StringRef(strings.add("goblet")));
        // gdb reads `DW_LANG_Java` as C++, and would print each name with `(void)` after it.
        root.set(gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C));
        root.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(start)));
        let size = address(last.start) + last.record.code.len() as u64 - start;
        root.set(gimli::DW_AT_high_pc, AttributeValue::Udata(size));
        Self { unit, strings, start, files: FxHashMap::default(), origins: FxHashMap::default() }
    }

    fn file(&mut self, method: Link<Method>) -> FileId {
        let lines = &mut self.unit.line_program;
        let add = || lines.add_file(LineString::String(source_path(method.holder)), lines.default_directory(), None);
        *self.files.entry(method.holder).or_insert_with(add)
    }

    fn subprogram(&mut self, method: Link<Method>) -> UnitEntryId {
        let (name, file) = (self.strings.add(format!("{}.{}", method.holder, method.name)), self.file(method));
        let id = self.unit.add(self.unit.root(), gimli::DW_TAG_subprogram);
        let entry = self.unit.get_mut(id);
        entry.set(gimli::DW_AT_name, AttributeValue::StringRef(name));
        entry.set(gimli::DW_AT_decl_file, AttributeValue::FileIndex(Some(file)));
        id
    }

    fn origin(&mut self, method: Link<Method>) -> UnitEntryId {
        self.origins.get(&method).copied().unwrap_or_else(|| {
            let id = self.subprogram(method);
            self.unit.get_mut(id).set(gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
            *self.origins.entry(method).or_insert(id)
        })
    }

    fn add(&mut self, &Placed { method, record, start }: &Placed) {
        let (start, size, root) = (address(start), record.code.len() as u32, self.subprogram(method));
        let entry = self.unit.get_mut(root);
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(start)));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(size.into()));
        let positions = record.debug.as_ref().map_or(&[][..], |debug| &debug.positions);
        self.add_rows(method, &record.scopes, positions, start, size);

        let mut calls = InlinedCalls::default();
        let ends = positions.iter().skip(1).map(|next| next.offset).chain([size]);
        for (position, end) in positions.iter().zip(ends) {
            let code = start + u64::from(position.offset)..start + u64::from(end);
            self.cover(&mut calls, &record.scopes, position.scope, root, &code);
        }
        // The order of the map depends on links, and the order of the range lists shows in the file.
        let mut calls: Vec<_> = calls.into_iter().collect();
        calls.sort_by_key(|((call, _), (_, code))| (*call, code[0].start));
        for (_, (id, code)) in calls {
            let pairs =
                code.iter().map(|it| Range::OffsetPair { begin: it.start - self.start, end: it.end - self.start });
            let list = self.unit.ranges.add(RangeList(pairs.collect()));
            self.unit.get_mut(id).set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
        }
    }

    /// Adds `code` to the inlined call that a position is in, and to those around it. Returns the entry of that call.
    fn cover(
        &mut self,
        calls: &mut InlinedCalls,
        scopes: &[Scope],
        position: u32,
        root: UnitEntryId,
        code: &std::ops::Range<u64>,
    ) -> UnitEntryId {
        let Scope { method, caller: Some(call), .. } = scopes[position as usize] else { return root };
        let parent = self.cover(calls, scopes, call, root, code);
        let (id, covered) = calls.entry((call, method.link())).or_insert_with(|| {
            let caller = scopes[call as usize];
            let (origin, file) = (self.origin(method.link()), self.file(caller.method.link()));
            let id = self.unit.add(parent, gimli::DW_TAG_inlined_subroutine);
            let entry = self.unit.get_mut(id);
            entry.set(gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
            entry.set(gimli::DW_AT_call_file, AttributeValue::FileIndex(Some(file)));
            entry.set(gimli::DW_AT_call_line, AttributeValue::Udata(line(caller)));
            (id, Vec::new())
        });
        match covered.last_mut() {
            Some(last) if last.end == code.start => last.end = code.end,
            _ => covered.push(code.clone()),
        }
        *id
    }

    /// A breakpoint goes to a row that is a *statement*. In code that marks the starts of its lines, only those are.
    fn add_rows(&mut self, method: Link<Method>, scopes: &[Scope], positions: &[Position], start: u64, size: u32) {
        let marked: Vec<_> = positions.iter().filter(|it| it.starts_line).map(|it| scopes[it.scope as usize]).collect();
        let entry = Scope { method: jit::Identified::id(method), bci: 0, caller: None };
        let rows =
            positions.iter().map(|position| (position.offset, scopes[position.scope as usize], position.starts_line));
        self.unit.line_program.begin_sequence(Some(Address::Constant(start)));
        let mut in_prologue = true;
        for (offset, scope, starts_line) in std::iter::once((0, entry, false)).chain(rows) {
            let file = self.file(scope.method.link());
            let row = self.unit.line_program.row();
            (row.address_offset, row.file, row.line) = (offset.into(), file, line(scope));
            row.is_statement = starts_line || offset == 0 || marked.iter().all(|it| it.method != scope.method);
            row.prologue_end = starts_line && std::mem::take(&mut in_prologue);
            self.unit.line_program.generate_row();
        }
        self.unit.line_program.end_sequence(size.into());
    }
}
