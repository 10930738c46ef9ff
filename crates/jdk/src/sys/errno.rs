//! Failures of system calls.

use std::{fmt, io};

/// The C library's `errno`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Errno(pub(crate) i32);

pub(crate) type SysResult<T> = Result<T, Errno>;

impl Errno {
    pub(crate) fn last() -> Self {
        io::Error::last_os_error().into()
    }

    /// Whether `copy_file_range` failed because of the kinds of its files, so that plain reads and writes may work.
    pub(crate) fn rules_out_direct_copy(self) -> bool {
        matches!(self.0, libc::EINVAL | libc::EXDEV | libc::ENOSYS | libc::EOPNOTSUPP | libc::EBADF | libc::EPERM)
    }
}

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Self {
        Self(error.raw_os_error().unwrap_or(libc::EIO))
    }
}

impl From<Errno> for io::Error {
    fn from(errno: Errno) -> Self {
        Self::from_raw_os_error(errno.0)
    }
}

/// Prints the text of `strerror`, which is what Java programs find in their exceptions.
impl fmt::Display for Errno {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = io::Error::from_raw_os_error(self.0).to_string();
        f.write_str(text.rsplit_once(" (os error").map_or(&text, |(message, _)| message))
    }
}

/// Repeats a call for as long as signals interrupt it, unless the isolate is being torn down.
pub(crate) fn retry<T>(mut call: impl FnMut() -> SysResult<T>) -> SysResult<T> {
    loop {
        match call() {
            Err(Errno(libc::EINTR)) if !vm::Isolate::current().is_some_and(vm::Isolate::is_terminating) => {}
            result => return result,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prints_as_strerror() {
        assert_eq!(Errno(libc::ENOENT).to_string(), "No such file or directory");
    }
}
