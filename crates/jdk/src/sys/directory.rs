//! Listings of directories, real or embedded.

#![expect(unsafe_code, reason = "wraps the C library's directory streams")]

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::ptr::NonNull;

use super::fd::Owned;
use super::{Errno, Fd, SysResult, embedded, installed, path};

/// An open directory, which yields the names in it, without `.` and `..`.
pub(crate) enum Directory {
    /// With the embedded names that show in it, and that the stream has not given yet.
    Real(NonNull<libc::DIR>, BTreeSet<Vec<u8>>),
    Embedded {
        names: std::collections::btree_set::IntoIter<Vec<u8>>,
        _fd: Owned,
    },
}

impl Directory {
    pub(crate) fn open(path: &CStr) -> SysResult<Self> {
        let fd = Owned(path::open(path, libc::O_RDONLY | libc::O_DIRECTORY, 0)?);
        Self::adopt(fd.0).inspect(|_| _ = fd.release())
    }

    /// Takes the descriptor over, if it succeeds.
    pub(crate) fn adopt(fd: Fd) -> SysResult<Self> {
        match embedded::opened(fd) {
            Some(file) => Ok(Self::Embedded { names: file.node.children()?.into_iter(), _fd: Owned(fd) }),
            None => {
                // SAFETY: takes only an integer.
                let stream = NonNull::new(unsafe { libc::fdopendir(fd.0) }).ok_or_else(Errno::last)?;
                Ok(Self::Real(stream, installed::children_of_open(fd.disown())))
            }
        }
    }
}

impl Iterator for Directory {
    type Item = SysResult<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        let (stream, shown) = match self {
            Self::Real(stream, shown) => (stream.as_ptr(), shown),
            Self::Embedded { names, .. } => return names.next().map(Ok),
        };
        loop {
            // SAFETY: the stream is open and ours alone, and its entry is valid until the next call. Only `errno` tells
            // the end from a failure.
            let name = unsafe {
                *libc::__errno_location() = 0;
                NonNull::new(libc::readdir(stream))
                    .map(|entry| CStr::from_ptr((&raw const (*entry.as_ptr()).d_name).cast()))
            };
            match name.map(CStr::to_bytes) {
                Some(b"." | b"..") => {}
                Some(name) => return Some(Ok(shown.take(name).unwrap_or_else(|| name.to_vec()))),
                None if Errno::last().0 != 0 => return Some(Err(Errno::last())),
                None => return shown.pop_first().map(Ok),
            }
        }
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        if let Self::Real(stream, _) = self {
            // SAFETY: the stream is open, and is not used again.
            unsafe { libc::closedir(stream.as_ptr()) };
        }
    }
}
