//! Files by name, real or embedded.

use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use super::call::{self, Plain};
use super::status::Status;
use super::{Errno, Fd, SysResult, embedded, retry};

const HERE: Fd = Fd::WORKING_DIRECTORY;

pub(crate) fn as_path(path: &CStr) -> &Path {
    Path::new(OsStr::from_bytes(path.to_bytes()))
}

/// The string that C code would see in `bytes`.
pub(crate) fn c_string(bytes: impl Into<Vec<u8>>) -> CString {
    let mut bytes = bytes.into();
    bytes.truncate(bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len()));
    CString::new(bytes).expect("cut at the first NUL")
}

/// Passes a path on to a call that changes the file, unless that is embedded.
pub(crate) fn writable(path: &CStr) -> SysResult<&CStr> {
    writable_at(HERE, path)
}

pub(crate) fn writable_at(directory: Fd, path: &CStr) -> SysResult<&CStr> {
    if embedded::find(directory, path).is_some() { Err(Errno(libc::EROFS)) } else { Ok(path) }
}

pub(crate) fn open(path: &CStr, flags: i32, mode: u32) -> SysResult<Fd> {
    open_at(HERE, path, flags, mode)
}

pub(crate) fn open_at(directory: Fd, path: &CStr, flags: i32, mode: u32) -> SysResult<Fd> {
    match embedded::find(directory, path) {
        Some(_) if flags & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) != 0 => Err(Errno(libc::EROFS)),
        Some(Ok(node)) if flags & libc::O_DIRECTORY != 0 && node.file().is_ok() => Err(Errno(libc::ENOTDIR)),
        Some(node) => Ok(node?.open()),
        None => retry(|| call::openat(directory, path, flags, mode)),
    }
}

pub(crate) fn status(path: &CStr) -> SysResult<Status> {
    status_at(HERE, path, 0)
}

pub(crate) fn status_at(directory: Fd, path: &CStr, flags: i32) -> SysResult<Status> {
    match embedded::find(directory, path) {
        Some(node) => Ok(node?.status()),
        None => Status::of_real_file(directory, path, flags),
    }
}

pub(crate) fn access(path: &CStr, mode: i32) -> SysResult<()> {
    match embedded::find(HERE, path).transpose()? {
        Some(_) if mode & libc::W_OK != 0 => Err(Errno(libc::EROFS)),
        Some(node) if mode & libc::X_OK != 0 && !node.status().is_directory() => Err(Errno(libc::EACCES)),
        Some(_) => Ok(()),
        None => retry(|| call::access(path, mode)).map(drop),
    }
}

/// Embedded files never change, so their watches are numbers that the kernel will not reach, and report nothing.
pub(crate) fn watch(inotify: Fd, path: &CStr, events: u32) -> SysResult<i32> {
    match embedded::find(HERE, path).transpose()? {
        Some(node) => Ok(i32::MAX - node.status().inode as i32),
        None => call::inotify_add_watch(inotify, path, events),
    }
}

pub(crate) fn make_directory(path: &CStr, mode: u32) -> SysResult<()> {
    match embedded::find(HERE, path) {
        Some(node) => Err(Errno(if node.is_ok() { libc::EEXIST } else { libc::EROFS })),
        None => call::mkdir(path, mode).map(drop),
    }
}

pub(crate) fn read_link(path: &CStr) -> SysResult<Vec<u8>> {
    match embedded::find(HERE, path) {
        Some(node) => node.and(Err(Errno(libc::EINVAL))),
        None => Ok(std::fs::read_link(as_path(path))?.into_os_string().into_vec()),
    }
}

/// The absolute path of an existing file, without links, `.` or `..`.
pub(crate) fn real(path: &CStr) -> SysResult<Vec<u8>> {
    match embedded::find(HERE, path) {
        Some(node) => Ok(node?.absolute_path().into_bytes()),
        None => Ok(std::fs::canonicalize(as_path(path))?.into_os_string().into_vec()),
    }
}

/// Like [`real`] for as much of the path as exists. The rest is tidied by its text alone.
pub(crate) fn canonical(path: &CStr) -> SysResult<Vec<u8>> {
    let whole = as_path(path);
    for prefix in whole.ancestors() {
        let mut resolved = match real(&c_string(prefix.as_os_str().as_bytes())) {
            Ok(resolved) => PathBuf::from(OsStr::from_bytes(&resolved)),
            Err(Errno(libc::ENOENT | libc::ENOTDIR | libc::EACCES)) => continue,
            Err(Errno(libc::ELOOP | libc::ENAMETOOLONG)) if prefix == whole => continue,
            Err(errno) => return Err(errno),
        };
        for component in whole.components().skip(prefix.components().count()) {
            match component {
                Component::ParentDir => drop(resolved.pop()),
                name => resolved.push(name),
            }
        }
        return Ok(resolved.into_os_string().into_vec());
    }
    Ok(path.to_bytes().to_vec())
}

/// The sizes of the file system that holds a file. The embedded one takes no space and has none.
pub(crate) fn file_system(path: &CStr) -> SysResult<libc::statvfs> {
    match embedded::find(HERE, path) {
        Some(node) => node.map(|_| Plain::zeroed()),
        None => retry(|| call::output(|result| call::statvfs(path, result))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn canonical_resolves_what_exists_and_tidies_the_rest() {
        let expected = format!("/proc/{}/b/c", std::process::id());
        assert_eq!(canonical(c"/proc/self/absent/../b/./c").unwrap(), expected.as_bytes());
        assert_eq!(canonical(c"/absent/../..").unwrap(), b"/");
    }
}
