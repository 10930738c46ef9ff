//! Files mapped into memory.
#![expect(unsafe_code, reason = "maps files")]

use std::fs::{self, File};
use std::io;
use std::path::Path;

use memmap2::Mmap;

use crate::{Error, Result};

pub(crate) fn map(path: &Path) -> Result<Mmap> {
    let open = || {
        // Asked before opening, because opening a pipe would wait for its writer.
        match fs::metadata(path)?.file_type() {
            kind if kind.is_file() => {}
            kind if kind.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            _ => return Err(io::Error::other("it is not a regular file")),
        }
        // SAFETY: the mapping is read-only. As with `java`, a JDK or a jar must not be rewritten in place while in use.
        unsafe { Mmap::map(&File::open(path)?) }
    };
    open().map_err(|error| Error::io(path, &error))
}
