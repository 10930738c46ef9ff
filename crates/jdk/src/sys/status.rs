//! What `stat` says of a file.

use std::ffi::CStr;

use super::{Errno, Fd, SysResult, call, retry};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Time {
    pub(crate) seconds: i64,
    pub(crate) nanos: i64,
}

impl From<libc::statx_timestamp> for Time {
    fn from(time: libc::statx_timestamp) -> Self {
        Self { seconds: time.tv_sec, nanos: time.tv_nsec.into() }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Status {
    pub(crate) mode: u32,
    pub(crate) inode: u64,
    pub(crate) device: u64,
    pub(crate) represented_device: u64,
    pub(crate) links: u32,
    pub(crate) user: u32,
    pub(crate) group: u32,
    pub(crate) size: i64,
    pub(crate) accessed: Time,
    pub(crate) modified: Time,
    pub(crate) changed: Time,
    pub(crate) born: Option<Time>,
}

impl Status {
    /// Asks the kernel. `flags` are those of `fstatat`.
    pub(super) fn of_real_file(directory: Fd, path: &CStr, flags: i32) -> SysResult<Self> {
        let wanted = libc::STATX_BASIC_STATS | libc::STATX_BTIME;
        let file = match retry(|| call::output(|file| call::statx(directory, path, flags, wanted, file))) {
            // Linux before 4.11, and container runtimes that do not know the call.
            Err(Errno(libc::ENOSYS | libc::EPERM)) => return Self::without_birth(directory, path, flags),
            file => file?,
        };
        Ok(Self {
            mode: file.stx_mode.into(),
            inode: file.stx_ino,
            device: libc::makedev(file.stx_dev_major, file.stx_dev_minor),
            represented_device: libc::makedev(file.stx_rdev_major, file.stx_rdev_minor),
            links: file.stx_nlink,
            user: file.stx_uid,
            group: file.stx_gid,
            size: file.stx_size as i64,
            accessed: file.stx_atime.into(),
            modified: file.stx_mtime.into(),
            changed: file.stx_ctime.into(),
            born: (file.stx_mask & libc::STATX_BTIME != 0).then(|| file.stx_btime.into()),
        })
    }

    fn without_birth(directory: Fd, path: &CStr, flags: i32) -> SysResult<Self> {
        let file = retry(|| call::output(|file| call::fstatat64(directory, path, file, flags)))?;
        Ok(Self {
            mode: file.st_mode,
            inode: file.st_ino,
            device: file.st_dev,
            represented_device: file.st_rdev,
            links: file.st_nlink as u32,
            user: file.st_uid,
            group: file.st_gid,
            size: file.st_size,
            accessed: Time { seconds: file.st_atime, nanos: file.st_atime_nsec },
            modified: Time { seconds: file.st_mtime, nanos: file.st_mtime_nsec },
            changed: Time { seconds: file.st_ctime, nanos: file.st_ctime_nsec },
            born: None,
        })
    }

    /// One of the `S_IF` constants.
    pub(crate) fn kind(&self) -> u32 {
        self.mode & libc::S_IFMT
    }

    pub(crate) fn is_directory(&self) -> bool {
        self.kind() == libc::S_IFDIR
    }

    pub(crate) fn is_regular(&self) -> bool {
        self.kind() == libc::S_IFREG
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_call_for_old_kernels_says_the_same() {
        let status = Status::of_real_file(Fd::WORKING_DIRECTORY, c"Cargo.toml", 0).unwrap();
        let old = Status::without_birth(Fd::WORKING_DIRECTORY, c"Cargo.toml", 0).unwrap();
        assert_eq!(format!("{old:?}"), format!("{:?}", Status { born: None, accessed: old.accessed, ..status }));
    }
}
