//! Writes a shared library whose functions only jump to addresses in this process.
//!
//! That is how goblet stands in for a library that another names as a dependency, with no linker at hand.

use libc::{ET_DYN, PF_R, PF_W, PF_X, PT_DYNAMIC, PT_GNU_STACK, PT_LOAD};

use target::{Target, host};

const PAGE: usize = Target::HOST.page_size() as usize;
const FILE_HEADER_SIZE: usize = size_of::<libc::Elf64_Ehdr>();
const SEGMENT_HEADER_SIZE: usize = size_of::<libc::Elf64_Phdr>();
const SYMBOL_SIZE: usize = size_of::<libc::Elf64_Sym>();
const SEGMENTS: usize = 4;

const DT_NULL: usize = 0;
const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_STRSZ: usize = 10;
const DT_SYMENT: usize = 11;
const DT_SONAME: usize = 14;

/// `STB_GLOBAL` and `STT_FUNC`.
const GLOBAL_FUNCTION: usize = 0x12;
/// The file has no sections. Any index that is not special says that a symbol is defined, relative to the library.
const SOME_SECTION: usize = 1;

/// Appends numbers, each with its width in bytes.
fn put(bytes: &mut Vec<u8>, fields: &[(usize, usize)]) {
    fields.iter().for_each(|&(value, width)| bytes.extend(&value.to_le_bytes()[..width]));
}

/// The file of the library `name`. Each address in it equals its offset.
pub(super) fn write(name: &str, functions: &[(&str, usize)]) -> Vec<u8> {
    let code_start = FILE_HEADER_SIZE + SEGMENTS * SEGMENT_HEADER_SIZE;
    let (mut code, mut symbols, mut strings) = (Vec::new(), vec![0; SYMBOL_SIZE], format!("\0{name}\0").into_bytes());
    for &(name, address) in functions {
        put(&mut symbols, &[(strings.len(), 4), (GLOBAL_FUNCTION, 1), (0, 1), (SOME_SECTION, 2)]);
        put(&mut symbols, &[(code_start + code.len(), 8), (0, 8)]);
        strings.extend(name.bytes().chain([0]));
        code.extend(host::c_abi::forwarder(address));
    }
    // One bucket, whose chain leads from the last symbol to the first.
    let mut hash = Vec::new();
    put(&mut hash, &[(1, 4), (functions.len() + 1, 4), (functions.len(), 4), (0, 4)]);
    (0..functions.len()).for_each(|previous| put(&mut hash, &[(previous, 4)]));

    let mut file = vec![0; code_start];
    let mut append = |part: &[u8], alignment| {
        file.resize(file.len().next_multiple_of(alignment), 0);
        file.extend(part);
        file.len() - part.len()
    };
    append(&code, 1);
    let entries = [
        (DT_SYMTAB, append(&symbols, 8)),
        (DT_SYMENT, SYMBOL_SIZE),
        (DT_HASH, append(&hash, 8)),
        (DT_STRTAB, append(&strings, 1)),
        (DT_STRSZ, strings.len()),
        (DT_SONAME, 1),
        (DT_NULL, 0),
    ];
    let mut dynamic = Vec::new();
    entries.into_iter().for_each(|(tag, value)| put(&mut dynamic, &[(tag, 8), (value, 8)]));
    // The dynamic linker writes to these entries, so they have a page of their own.
    let dynamic_start = append(&dynamic, PAGE);
    file[..code_start].copy_from_slice(&headers(dynamic_start, dynamic.len()));
    file
}

fn headers(dynamic_start: usize, dynamic_size: usize) -> Vec<u8> {
    // 64 bits, little-endian, version 1.
    let mut bytes = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    put(
        &mut bytes,
        &[
            (ET_DYN.into(), 2),
            (host::ARCHITECTURE.elf_machine().into(), 2),
            (1, 4),
            (0, 8),
            (FILE_HEADER_SIZE, 8),
            (0, 8),
        ],
    );
    put(&mut bytes, &[(0, 4), (FILE_HEADER_SIZE, 2), (SEGMENT_HEADER_SIZE, 2), (SEGMENTS, 2), (0, 6)]);
    let segments: [_; SEGMENTS] = [
        (PT_LOAD, PF_R | PF_X, 0, dynamic_start),
        (PT_LOAD, PF_R | PF_W, dynamic_start, dynamic_size),
        (PT_DYNAMIC, PF_R | PF_W, dynamic_start, dynamic_size),
        // Without it, loading the library would make every stack executable.
        (PT_GNU_STACK, PF_R | PF_W, 0, 0),
    ];
    for (kind, flags, start, size) in segments {
        put(&mut bytes, &[(kind as usize, 4), (flags as usize, 4)]);
        put(&mut bytes, &[start, start, start, size, size, PAGE].map(|value| (value, 8)));
    }
    bytes
}
