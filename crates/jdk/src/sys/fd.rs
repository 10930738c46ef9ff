//! Open files, real or embedded.

use std::ffi::c_void;

use super::call::{self, Control, Plain};
use super::status::Status;
use super::{Errno, Pointer, SysResult, embedded, retry};

/// A file descriptor. Java code decides when it is closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Fd(pub(crate) i32);

/// A descriptor that Rust code closes.
pub(crate) struct Owned(pub(crate) Fd);

impl Owned {
    pub(crate) fn release(self) -> Fd {
        std::mem::ManuallyDrop::new(self).0
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // Nothing was written through it that a failure could lose.
        let _ = self.0.close();
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lock {
    Shared,
    Exclusive,
    None,
}

impl Fd {
    pub(crate) const CLOSED: Self = Self(-1);
    pub(crate) const WORKING_DIRECTORY: Self = Self(libc::AT_FDCWD);

    /// The end to read from, then the end to write to.
    pub(crate) fn pipe(flags: i32) -> SysResult<[Fd; 2]> {
        let mut ends = [0; 2];
        call::pipe2(&mut ends, flags | libc::O_CLOEXEC)?;
        Ok(ends.map(Fd::held))
    }

    pub(crate) fn is_embedded(self) -> bool {
        embedded::opened(self).is_some()
    }

    /// Passes the descriptor on to a call that changes the file's attributes, unless that is embedded.
    pub(crate) fn changeable(self) -> SysResult<Self> {
        if self.is_embedded() { Err(Errno(libc::EROFS)) } else { Ok(self) }
    }

    /// Reads at `offset`, or else at the position, which then advances.
    pub(crate) fn read(self, buffer: &mut [u8], offset: Option<i64>) -> SysResult<usize> {
        match embedded::opened(self) {
            Some(file) => file.read(buffer, offset),
            None => call::read(self, buffer, offset),
        }
    }

    /// Reads into the buffers of an array of `iovec`s.
    pub(crate) fn scatter(self, buffers: Pointer, count: i32) -> SysResult<usize> {
        match embedded::opened(self) {
            Some(file) => {
                buffers.buffers(count as usize).map(|(mut start, size)| file.read(start.slice_mut(size), None)).sum()
            }
            None => call::readv(self, buffers, count).map(|count| count as usize),
        }
    }

    pub(crate) fn write_all(self, mut bytes: &[u8]) -> SysResult<()> {
        while !bytes.is_empty() {
            bytes = &bytes[retry(|| call::write(self, bytes, None))?..];
        }
        Ok(())
    }

    pub(crate) fn seek(self, offset: i64, whence: i32) -> SysResult<i64> {
        match embedded::opened(self) {
            Some(file) => file.seek(offset, whence),
            None => call::lseek(self, offset, whence),
        }
    }

    pub(crate) fn position(self) -> SysResult<i64> {
        self.seek(0, libc::SEEK_CUR)
    }

    pub(crate) fn status(self) -> SysResult<Status> {
        match embedded::opened(self) {
            Some(file) => Ok(file.node.status()),
            None => Status::of_real_file(self, c"", libc::AT_EMPTY_PATH),
        }
    }

    pub(crate) fn size(self) -> SysResult<i64> {
        let status = self.status()?;
        if status.kind() != libc::S_IFBLK {
            return Ok(status.size);
        }
        // A block device reports no size, but has an end.
        let position = self.position()?;
        let end = self.seek(0, libc::SEEK_END)?;
        self.seek(position, libc::SEEK_SET).map(|_| end)
    }

    /// How many bytes can be read without waiting. Negative if the position is past the end.
    pub(crate) fn available(self) -> SysResult<i64> {
        let status = self.status()?;
        if matches!(status.kind(), libc::S_IFCHR | libc::S_IFIFO | libc::S_IFSOCK)
            && let Ok(count) = call::bytes_ready(self)
        {
            return Ok(count.into());
        }
        Ok(self.size()? - self.position()?)
    }

    pub(crate) fn sync(self, with_metadata: bool) -> SysResult<()> {
        if self.is_embedded() {
            return Ok(());
        }
        if with_metadata { call::fsync(self) } else { call::fdatasync(self) }.map(drop)
    }

    /// Locks or unlocks a range. A size of 0 reaches to the end, however the file grows.
    pub(crate) fn lock(self, kind: Lock, start: i64, size: i64, wait: bool) -> SysResult<()> {
        if self.is_embedded() {
            // Nobody can write to it, so a reader's lock is always free.
            return if kind == Lock::Exclusive { Err(Errno(libc::EBADF)) } else { Ok(()) };
        }
        let l_type = match kind {
            Lock::Shared => libc::F_RDLCK,
            Lock::Exclusive => libc::F_WRLCK,
            Lock::None => libc::F_UNLCK,
        } as i16;
        call::set_lock(self, &libc::flock { l_type, l_start: start, l_len: size, ..Plain::zeroed() }, wait).map(drop)
    }

    pub(crate) fn map(self, offset: i64, size: usize, protection: i32, flags: i32) -> SysResult<*mut c_void> {
        match embedded::opened(self) {
            Some(file) => call::mmap(file.node.copy_out(offset as u64, size as u64)?.0, 0, size, protection, flags),
            None => call::mmap(self, offset, size, protection, flags),
        }
    }

    pub(crate) fn flags(self) -> SysResult<i32> {
        call::fcntl(self, Control::GetFlags, 0)
    }

    pub(crate) fn set_flag(self, flag: i32, on: bool) -> SysResult<()> {
        let old = self.flags()?;
        let new = if on { old | flag } else { old & !flag };
        if new == old { Ok(()) } else { call::fcntl(self, Control::SetFlags, new).map(drop) }
    }

    /// Waits for `events`, and returns those that happened.
    pub(crate) fn poll(self, events: i16, millis: i32) -> SysResult<i16> {
        let mut fds = [libc::pollfd { fd: self.0, events, revents: 0 }];
        call::poll(&mut fds, millis).map(|_| fds[0].revents)
    }

    /// Another descriptor for the same open file, never one of the standard three.
    pub(crate) fn duplicate(self) -> SysResult<Fd> {
        match embedded::opened(self) {
            Some(file) => Ok(embedded::register(file)),
            None => call::fcntl(self, Control::DuplicateAbove, 3).map(Fd::held),
        }
    }

    pub(crate) fn close(self) -> SysResult<()> {
        if embedded::unregister(self) {
            return Ok(());
        }
        match call::close(self.disown()) {
            // Linux has released the descriptor all the same.
            Ok(_) | Err(Errno(libc::EINTR)) => Ok(()),
            Err(errno) => Err(errno),
        }
    }

    /// Lets go of the file but keeps the number taken, so that no other file gets it by accident.
    pub(crate) fn redirect_to_null(self) -> SysResult<()> {
        let null = Owned(call::openat(Self::WORKING_DIRECTORY, c"/dev/null", libc::O_WRONLY, 0)?);
        retry(|| call::dup2(null.0, self)).map(drop)
    }
}

fn limits() -> SysResult<libc::rlimit> {
    call::output(|limits| call::getrlimit(libc::RLIMIT_NOFILE, limits))
}

/// How many files the process may have open.
pub(crate) fn limit() -> SysResult<u64> {
    Ok(limits()?.rlim_cur)
}

/// Raises the soft limit on open files to the hard one, as `java` does. Where that is refused, the lower one serves.
pub(crate) fn raise_limit() {
    if let Ok(limits) = limits()
        && limits.rlim_cur < limits.rlim_max
    {
        let _ = call::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: limits.rlim_max, ..limits });
    }
}

/// Fills the place of each standard stream that the process was started without, so that no file gets its number and
/// with it what the program prints. The stand-in is an empty pipe: reading finds its end and writing fails, and it needs
/// no `/dev/null`.
pub fn fill_standard_streams() -> std::io::Result<()> {
    // A new descriptor has the lowest number that is free.
    for _ in (0..3).filter(|&number| call::fcntl(Fd(number), Control::GetFlags, 0) == Err(Errno(libc::EBADF))) {
        let mut ends = [0; 2];
        call::pipe2(&mut ends, 0)?;
        call::close(Fd(ends[1]))?;
    }
    Ok(())
}
