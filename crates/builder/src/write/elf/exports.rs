//! Gives the runtime that is a shared object its product's exports: a library's API, or none for an executable.
//!
//! The dynamic symbol table cannot grow in place, so a new one gets a segment. Relocations name imports by their
//! positions, so those keep them. The hash table is System V's, which lets the symbols have any order.

use std::io;

use image_format::entry_points::EntryPoint;
use object::elf::{self, Dyn64, Sym64};
use object::read::elf::ProgramHeader;
use object::{LittleEndian as LE, U16, U32, U64, bytes_of_slice};
use target::Target;

use super::{Product, Runtime, add_string};

/// The runtime's functions that only a build uses.
const ENTER: &[u8] = b"goblet_enter";
const START: &[u8] = b"goblet_start";

fn unfit() -> io::Error {
    io::Error::other("the runtime's dynamic symbols are not as goblet's linker options make them")
}

struct Table {
    symbols: Vec<Sym64<LE>>,
    versions: Vec<U16<LE>>,
    names: Vec<u8>,
}

impl Table {
    fn name(&self, symbol: &Sym64<LE>) -> &[u8] {
        self.names[symbol.st_name.get(LE) as usize..].split(|&byte| byte == 0).next().unwrap_or_default()
    }

    fn add(&mut self, symbol: Sym64<LE>) {
        self.symbols.push(symbol);
        self.versions.push(U16::new(LE, elf::VER_NDX_GLOBAL));
    }

    /// The numbers of buckets and of symbols, each bucket's first symbol, and each symbol's next.
    fn hash(&self) -> Vec<U32<LE>> {
        let count = self.symbols.len();
        let (mut buckets, mut chains) = (vec![0; count], vec![0; count]);
        for (index, symbol) in self.symbols.iter().enumerate().filter(|(_, symbol)| is_defined(symbol)) {
            chains[index] = std::mem::replace(&mut buckets[elf::hash(self.name(symbol)) as usize % count], index);
        }
        [count, count].into_iter().chain(buckets).chain(chains).map(|word| U32::new(LE, word as u32)).collect()
    }
}

fn is_defined(symbol: &Sym64<LE>) -> bool {
    symbol.st_shndx.get(LE) != elf::SHN_UNDEF
}

impl Runtime {
    pub(super) fn export(&mut self, entry_points: &str, page: usize) -> io::Result<()> {
        let find = |kind| self.sections.iter().position(|it| it.sh_type.get(LE) == kind).ok_or_else(unfit);
        let [symbols, versions, hash] = [find(elf::SHT_DYNSYM)?, find(elf::SHT_GNU_VERSYM)?, find(elf::SHT_GNU_HASH)?];
        let names = self.sections[symbols].sh_link.get(LE) as usize;
        let mut table =
            Table { symbols: self.read(symbols)?, versions: self.read(versions)?, names: self.read(names)? };
        let own = table.symbols.split_off(table.symbols.iter().rposition(|it| !is_defined(it)).ok_or_else(unfit)? + 1);
        table.versions.truncate(table.symbols.len());
        let address = |name| own.iter().find(|it| table.name(it) == name).map(|it| it.st_value).ok_or_else(unfit);
        let (enter, start) = (address(ENTER)?, address(START)?);

        if let Product::Library { has_main } = self.product {
            self.segments.retain(|segment| segment.p_type(LE) != elf::PT_INTERP);
            let entries: Vec<_> = EntryPoint::all(entry_points).map(|entry| entry.symbol).collect();
            for symbol in own {
                let name = table.name(&symbol);
                let is_hidden = [ENTER, START].contains(&name) || name == b"run_main" && !has_main;
                if !is_hidden && !entries.iter().any(|entry| entry.as_bytes() == name) {
                    table.add(symbol);
                }
            }
            self.add_thunks(&entries, enter.get(LE), &mut table, page);
        } else {
            self.header.e_entry = start;
        }

        let hashed = table.hash();
        let parts = [
            (symbols, elf::DT_SYMTAB, bytes_of_slice(&table.symbols)),
            (hash, elf::DT_HASH, bytes_of_slice(&hashed)),
            (versions, elf::DT_VERSYM, bytes_of_slice(&table.versions)),
            (names, elf::DT_STRTAB, &table.names[..]),
        ];
        let place = self.add_segment(None, parts.iter().map(|(.., bytes)| bytes.len()).sum(), 0, page, page);
        let mut values = vec![(elf::DT_STRSZ, table.names.len() as u64)];
        for (index, tag, bytes) in parts {
            let place = place.part(self.loaded.len() - place.offset as usize, bytes.len());
            let alignment = if tag == elf::DT_HASH { 4 } else { self.sections[index].sh_addralign.get(LE) };
            place.describe(&mut self.sections[index], 0, alignment as usize);
            self.loaded.extend(bytes);
            values.push((tag, place.address));
        }
        let named = self.named_section(".hash", elf::SHT_HASH);
        let section = &mut self.sections[hash];
        (section.sh_name, section.sh_type, section.sh_entsize) = (named.sh_name, named.sh_type, U64::new(LE, 4));
        self.change_dynamic(&values)
    }

    fn read<T: object::Pod>(&self, section: usize) -> io::Result<Vec<T>> {
        let (start, size) = (self.sections[section].sh_offset.get(LE), self.sections[section].sh_size.get(LE));
        let bytes = self.loaded.get(start as usize..(start + size) as usize).ok_or_else(unfit)?;
        object::slice_from_all_bytes(bytes).map(<[T]>::to_vec).map_err(|()| unfit())
    }

    /// Exports a function for each name that is not empty, which takes its position to `enter`.
    fn add_thunks(&mut self, names: &[&str], enter: u64, table: &mut Table, page: usize) {
        let target = Target::baseline(self.architecture);
        let size = target.entry_thunk(0, 0).len();
        let place = self.add_segment(None, size * names.len().max(1), elf::PF_X, page, page);
        let section = U16::new(LE, self.sections.len() as u16);
        self.add_section(".goblet.entries", place, elf::SHF_EXECINSTR, size);
        for (number, name) in names.iter().enumerate() {
            let address = place.part(size * number, size).address;
            self.loaded.extend(target.entry_thunk(number as u32, enter.wrapping_sub(address) as i32));
            if !name.is_empty() {
                let st_name = U32::new(LE, add_string(&mut table.names, name));
                let (st_value, st_size) = (U64::new(LE, address), U64::new(LE, size as u64));
                let st_info = elf::STB_GLOBAL << 4 | elf::STT_FUNC;
                table.add(Sym64 { st_name, st_info, st_other: 0, st_shndx: section, st_value, st_size });
            }
        }
    }

    fn change_dynamic(&mut self, values: &[(u32, u64)]) -> io::Result<()> {
        let segment = self.segments.iter().find(|segment| segment.p_type(LE) == elf::PT_DYNAMIC).ok_or_else(unfit)?;
        let bytes = &mut self.loaded[segment.p_offset(LE) as usize..][..segment.p_filesz(LE) as usize];
        for entry in object::slice_from_all_bytes_mut::<Dyn64<LE>>(bytes).map_err(|()| unfit())? {
            let (mut tag, mut value) = (entry.d_tag.get(LE) as u32, entry.d_val.get(LE));
            match tag {
                elf::DT_GNU_HASH => tag = elf::DT_HASH,
                elf::DT_FLAGS_1 if self.product == Product::PositionIndependent => value |= u64::from(elf::DF_1_PIE),
                // All libraries would have that name. The dynamic linker gives a debugger its tables in this entry.
                elf::DT_SONAME => (tag, value) = (elf::DT_DEBUG, 0),
                _ => {}
            }
            entry.d_tag.set(LE, tag.into());
            entry.d_val.set(LE, values.iter().find(|&&(changed, _)| changed == tag).map_or(value, |&(_, new)| new));
        }
        Ok(())
    }
}
