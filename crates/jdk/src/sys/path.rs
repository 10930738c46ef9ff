//! Files by name, real or embedded.

use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use super::call::{self, Plain};
use super::embedded::Place::{Embedded, Real};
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
    if embedded::is_under_root(directory, path) { Err(Errno(libc::EROFS)) } else { Ok(path) }
}

pub(crate) fn open(path: &CStr, flags: i32, mode: u32) -> SysResult<Fd> {
    open_at(HERE, path, flags, mode)
}

pub(crate) fn open_at(directory: Fd, path: &CStr, flags: i32, mode: u32) -> SysResult<Fd> {
    if flags & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) != 0 {
        writable_at(directory, path)?;
    }
    match embedded::find(directory, path) {
        Embedded(Ok(node)) if flags & libc::O_DIRECTORY != 0 && node.file().is_ok() => Err(Errno(libc::ENOTDIR)),
        Embedded(node) => Ok(node?.open()),
        Real(path) => retry(|| call::openat(directory, &path, flags, mode)),
    }
}

pub(crate) fn status(path: &CStr) -> SysResult<Status> {
    status_at(HERE, path, 0)
}

pub(crate) fn status_at(directory: Fd, path: &CStr, flags: i32) -> SysResult<Status> {
    match embedded::find(directory, path) {
        Embedded(node) => Ok(node?.status()),
        Real(path) => Status::of_real_file(directory, &path, flags),
    }
}

pub(crate) fn access(path: &CStr, mode: i32) -> SysResult<()> {
    match embedded::find(HERE, path) {
        Embedded(Err(errno)) => Err(errno),
        _ if mode & libc::W_OK != 0 && embedded::is_under_root(HERE, path) => Err(Errno(libc::EROFS)),
        Embedded(Ok(node)) if mode & libc::X_OK != 0 && !node.status().is_directory() => Err(Errno(libc::EACCES)),
        Embedded(Ok(_)) => Ok(()),
        Real(path) => retry(|| call::access(&path, mode)).map(drop),
    }
}

/// Embedded files never change, so their watches are numbers that the kernel will not reach, and report nothing.
pub(crate) fn watch(inotify: Fd, path: &CStr, events: u32) -> SysResult<i32> {
    match embedded::find(HERE, path) {
        Embedded(node) => Ok(i32::MAX - node?.status().inode as i32),
        Real(path) => call::inotify_add_watch(inotify, &path, events),
    }
}

pub(crate) fn make_directory(path: &CStr, mode: u32) -> SysResult<()> {
    match writable(path) {
        Err(_) if status(path).is_ok() => Err(Errno(libc::EEXIST)),
        path => call::mkdir(path?, mode).map(drop),
    }
}

pub(crate) fn read_link(path: &CStr) -> SysResult<Vec<u8>> {
    match embedded::find(HERE, path) {
        Embedded(node) => node.and(Err(Errno(libc::EINVAL))),
        Real(path) => Ok(std::fs::read_link(as_path(&path))?.into_os_string().into_vec()),
    }
}

/// The absolute path of an existing file, without links, `.` or `..`.
pub(crate) fn real(path: &CStr) -> SysResult<Vec<u8>> {
    match embedded::find(HERE, path) {
        Embedded(node) => Ok(node?.absolute_path().into_bytes()),
        // A class loader refuses a resource whose real path leaves its folder.
        Real(beside) if *beside != *path => status(&beside).map(|_| tidy(as_path(path)).into_os_string().into_vec()),
        Real(_) => Ok(std::fs::canonicalize(as_path(path))?.into_os_string().into_vec()),
    }
}

/// Like [`real`] for as much of the path as exists. The rest is tidied by its text alone.
pub(crate) fn canonical(path: &CStr) -> SysResult<Vec<u8>> {
    let whole = as_path(path);
    for prefix in whole.ancestors() {
        let resolved = match real(&c_string(prefix.as_os_str().as_bytes())) {
            Ok(resolved) => PathBuf::from(OsStr::from_bytes(&resolved)),
            Err(Errno(libc::ENOENT | libc::ENOTDIR | libc::EACCES)) => continue,
            Err(Errno(libc::ELOOP | libc::ENAMETOOLONG)) if prefix == whole => continue,
            Err(errno) => return Err(errno),
        };
        let rest: PathBuf = whole.components().skip(prefix.components().count()).collect();
        return Ok(tidy(&resolved.join(rest)).into_os_string().into_vec());
    }
    Ok(path.to_bytes().to_vec())
}

/// Takes `.` and `..` out of an absolute path, by its text alone.
pub(super) fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(tidy.pop()),
            name => tidy.push(name),
        }
    }
    tidy
}

/// The sizes of the file system that holds a file. The embedded one takes no space and has none.
pub(crate) fn file_system(path: &CStr) -> SysResult<libc::statvfs> {
    match embedded::find(HERE, path) {
        Embedded(node) => node.map(|_| Plain::zeroed()),
        Real(path) => retry(|| call::output(|result| call::statvfs(&path, result))),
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
