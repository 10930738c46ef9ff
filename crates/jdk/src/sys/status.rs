//! What `stat` says of a file.

use std::ffi::CStr;

use super::{Fd, SysResult, call, retry};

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
        let file = retry(|| call::output(|file| call::statx(directory, path, flags, wanted, file)))?;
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
