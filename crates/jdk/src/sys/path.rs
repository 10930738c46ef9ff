//! Files by name, real or embedded.

use std::borrow::Cow;
use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use super::call::{self, Plain};
use super::embedded::Place::{Embedded, Real};
use super::status::Status;
use super::{Errno, Fd, SysResult, embedded, installed, retry};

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

/// The path for a call that changes the file. An embedded one is read-only, unless a real copy can take its place.
pub(crate) fn writable(path: &CStr) -> SysResult<Cow<'_, CStr>> {
    writable_at(HERE, path)
}

pub(crate) fn writable_at(directory: Fd, path: &CStr) -> SysResult<Cow<'_, CStr>> {
    match embedded::find(directory, path) {
        Embedded(node) => installed::make_real(&node.or(Err(Errno(libc::EROFS)))?).map(Cow::Owned),
        Real(path) => Ok(path),
    }
}

/// Makes a call that may create a file, in a folder that may be only embedded so far.
pub(crate) fn create<T>(directory: Fd, path: &CStr, call: impl Fn(&CStr) -> SysResult<T>) -> SysResult<T> {
    let path = writable_at(directory, path)?;
    call(&path).or_else(|errno| {
        let parent = as_path(&path).parent().filter(|_| errno.0 == libc::ENOENT).ok_or(errno)?;
        let parent = c_string(Path::new(".").join(parent).into_os_string().into_vec());
        let Embedded(Ok(folder)) = embedded::find(directory, &parent) else { return Err(errno) };
        installed::make_real(&folder).and_then(|_| call(&path))
    })
}

pub(crate) fn open(path: &CStr, flags: i32, mode: u32) -> SysResult<Fd> {
    open_at(HERE, path, flags, mode)
}

pub(crate) fn open_at(directory: Fd, path: &CStr, flags: i32, mode: u32) -> SysResult<Fd> {
    let open = |path: &CStr| retry(|| call::openat(directory, path, flags, mode));
    if flags & libc::O_CREAT != 0 {
        return create(directory, path, open);
    } else if flags & (libc::O_ACCMODE | libc::O_TRUNC) != 0 {
        return open(&writable_at(directory, path)?);
    }
    match embedded::find(directory, path) {
        Embedded(Ok(node)) if flags & libc::O_DIRECTORY != 0 && node.file().is_ok() => Err(Errno(libc::ENOTDIR)),
        Embedded(node) => Ok(node?.open()),
        Real(path) => open(&path),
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
        Embedded(Ok(node)) if mode & libc::X_OK != 0 && node.status().mode & libc::S_IXUSR == 0 => {
            Err(Errno(libc::EACCES))
        }
        Embedded(Ok(node)) if mode & libc::W_OK != 0 => installed::check_writable(&node),
        Embedded(Ok(_)) => Ok(()),
        Real(path) => retry(|| call::access(&path, mode)).map(drop),
    }
}

/// Embedded files never change, so their watches are numbers that the kernel will not reach, and report nothing.
pub(crate) fn watch(inotify: Fd, path: &CStr, events: u32) -> SysResult<i32> {
    match writable(path) {
        Ok(path) => call::inotify_add_watch(inotify, &path, events),
        Err(_) => Ok(i32::MAX - (status(path)?.inode % (1 << 29)) as i32),
    }
}

pub(crate) fn make_directory(path: &CStr, mode: u32) -> SysResult<()> {
    match create(HERE, path, |path| call::mkdir(path, mode)) {
        Err(Errno(libc::EROFS | libc::EACCES)) if status(path).is_ok() => Err(Errno(libc::EEXIST)),
        made => made.map(drop),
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
        Real(beside) if embedded::is_under_root(HERE, path) => {
            status(&beside).map(|_| tidy(as_path(path)).into_os_string().into_vec())
        }
        Real(path) => Ok(std::fs::canonicalize(as_path(&path))?.into_os_string().into_vec()),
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
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(tidy.pop()),
            name => tidy.push(name),
        }
    }
    tidy
}

/// The sizes of the file system that holds a file. Under the root, there is no space.
pub(crate) fn file_system(path: &CStr) -> SysResult<libc::statvfs> {
    let of_real = |path: &CStr| retry(|| call::output(|result| call::statvfs(path, result)));
    match embedded::find(HERE, path) {
        Embedded(node) => installed::nearest_real_folder(&node?).map_or(Ok(Plain::zeroed()), |real| of_real(&real)),
        Real(path) => of_real(&path),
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
