//! Writes a file so that it appears whole or not at all.
//!
//! The bytes go to a file without a name, which the kernel drops however the process ends. Where the file system has no
//! such files, they go to a temporary one while signals wait.
#![expect(unsafe_code, reason = "links a file and blocks signals")]

use std::ffi::CString;
use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use classpath::{Error, Result};
use tempfile::Builder;

/// Permissions, before the process's mask applies.
const EXECUTABLE: u32 = 0o777;
pub(crate) const DATA: u32 = 0o666;

const BUFFER_SIZE: usize = 1 << 16;

/// Linux caches a file in pieces as large as its writes, and a fault maps a whole piece. Those of 2 MB would add a
/// tenth to an executable's resident memory, and nothing to its speed.
struct InPieces<'a>(&'a File);

impl Write for InPieces<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(&bytes[..bytes.len().min(BUFFER_SIZE)])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Fails if [`write`] is bound to, so that a build can say so before it does its work.
fn check(path: &Path) -> io::Result<()> {
    match path.metadata() {
        Ok(found) if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(found) if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        _ if path.as_os_str().as_bytes().ends_with(b"/") => Err(io::ErrorKind::IsADirectory.into()),
        _ => tempfile::tempfile_in(folder_of(path)).map(drop),
    }
}

/// Replaces `path` with what `contents` writes.
pub(crate) fn write(path: &Path, mode: u32, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(BUFFER_SIZE, InPieces(file));
        contents(&mut out).and_then(|()| out.flush())
    };
    let folder = folder_of(path);
    let unnamed = OpenOptions::new().write(true).mode(mode).custom_flags(libc::O_TMPFILE).open(folder).ok();
    let mut names = Builder::new();
    names.prefix(".goblet").permissions(Permissions::from_mode(mode));
    match unnamed.filter(|file| Path::new(&own_path(file)).exists()) {
        Some(file) => {
            fill(&file)?;
            let _held = HeldSignals::new();
            let named = names.make_in(folder, |name| link(&file, name))?;
            // A file that is open for writing cannot be run.
            drop(file);
            Ok(named.persist(path).map_err(|failure| failure.error)?)
        }
        None => {
            let _held = HeldSignals::new();
            let named = names.tempfile_in(folder)?;
            fill(named.as_file())?;
            named.into_temp_path().persist(path).map_err(|failure| failure.error)
        }
    }
}

/// Fails if [`write_executable`] is bound to.
pub(crate) fn check_executable(path: &Path) -> Result<()> {
    check(path).map_err(|error| unwritable_executable(path, &error))
}

/// Replaces the file that `-o` names, and returns its size.
pub(crate) fn write_executable(path: &Path, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<u64> {
    let written = write(path, EXECUTABLE, contents).and_then(|()| path.metadata());
    written.map(|file| file.len()).map_err(|error| unwritable_executable(path, &error))
}

fn unwritable_executable(path: &Path, error: &io::Error) -> Error {
    let (cause, hint) = match error.kind() {
        io::ErrorKind::NotFound if !folder_of(path).exists() => {
            ("its folder does not exist".to_owned(), "make the folder, or name another file with `-o`")
        }
        io::ErrorKind::IsADirectory => ("it is a folder".to_owned(), "name a file with `-o`"),
        io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
            ("its folder is not writable".to_owned(), "name a file in another folder with `-o`")
        }
        io::ErrorKind::StorageFull => {
            ("the device is full".to_owned(), "free some space, or name another file with `-o`")
        }
        _ => (error.to_string(), "name another file with `-o`"),
    };
    Error::new(format!("cannot write `{}`", path.display()), cause, hint)
}

/// Fails if [`write_file`] is bound to.
pub fn check_file(path: &Path, option: &str) -> Result<()> {
    check(path).map_err(|error| unwritable(path, &error, option))
}

/// Replaces a file of data, such as a report. `option` is the one that named it.
pub fn write_file(path: &Path, contents: &[u8], option: &str) -> Result<()> {
    check_file(path, option)?;
    write(path, DATA, |out| out.write_all(contents)).map_err(|error| unwritable(path, &error, option))
}

fn unwritable(path: &Path, error: &io::Error, option: &str) -> Error {
    let cause = if folder_of(path).exists() { error.to_string() } else { "its folder does not exist".to_owned() };
    Error::new(format!("cannot write `{}`", path.display()), cause, format!("name another file with `{option}`"))
}

fn own_path(file: &File) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

fn link(file: &File, name: &Path) -> io::Result<()> {
    let (from, to) = (CString::new(own_path(file))?, CString::new(name.as_os_str().as_bytes())?);
    // SAFETY: both paths are C strings.
    match unsafe { libc::linkat(libc::AT_FDCWD, from.as_ptr(), libc::AT_FDCWD, to.as_ptr(), libc::AT_SYMLINK_FOLLOW) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// While it lives, the signals that end a process are noted instead. A mask would only cover the calling thread.
struct HeldSignals([libc::sighandler_t; ENDING_SIGNALS.len()]);

const ENDING_SIGNALS: [i32; 4] = [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM];
static NOTED: AtomicI32 = AtomicI32::new(0);

impl HeldSignals {
    fn new() -> Self {
        extern "C" fn note(signal: i32) {
            NOTED.store(signal, Relaxed);
        }
        // SAFETY: the handler only stores to an atomic.
        Self(ENDING_SIGNALS.map(|signal| unsafe { libc::signal(signal, note as extern "C" fn(i32) as usize) }))
    }
}

impl Drop for HeldSignals {
    fn drop(&mut self) {
        // SAFETY: these are the handlers that were in place.
        unsafe {
            ENDING_SIGNALS.into_iter().zip(self.0).for_each(|(signal, handler)| _ = libc::signal(signal, handler));
            match NOTED.swap(0, Relaxed) {
                0 => {}
                signal => _ = libc::raise(signal),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_earlier_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        write(&path, EXECUTABLE, |out| out.write_all(b"first")).unwrap();
        let failing = |out: &mut dyn Write| out.write_all(&[0; 1 << 20]).and(Err(io::ErrorKind::StorageFull.into()));
        assert_eq!(write(&path, EXECUTABLE, failing).unwrap_err().kind(), io::ErrorKind::StorageFull);
        assert_eq!(std::fs::read(&path).unwrap(), b"first");
        assert_ne!(path.metadata().unwrap().permissions().mode() & 0o100, 0);
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn only_a_file_in_a_folder_can_be_written() {
        let folder = tempfile::tempdir().unwrap();
        assert!(check(&folder.path().join("out")).is_ok());
        assert_eq!(check(folder.path()).unwrap_err().kind(), io::ErrorKind::IsADirectory);
        assert_eq!(check(&folder.path().join("absent/out")).unwrap_err().kind(), io::ErrorKind::NotFound);
    }
}
