//! What the kernel says of how this process was started.
#![expect(unsafe_code, reason = "reads the auxiliary vector")]

use std::ffi::{CStr, c_ulong};
use std::path::PathBuf;
use std::sync::OnceLock;

use super::path::as_path;

fn auxiliary(kind: c_ulong) -> c_ulong {
    // SAFETY: takes only an integer.
    unsafe { libc::getauxval(kind) }
}

/// Whether the process has rights that its user lacks: it is set-user-ID or set-group-ID, or its file has capabilities.
pub fn is_privileged() -> bool {
    auxiliary(libc::AT_SECURE) != 0
}

/// Where the executable really lies, whatever link it was started by.
pub(super) fn executable() -> Option<PathBuf> {
    // A container may have no `/proc`.
    let as_started = |_| {
        // SAFETY: every kernel since 2.6.26 passes this C string, which lies on the first stack.
        as_path(unsafe { CStr::from_ptr(std::ptr::with_exposed_provenance(auxiliary(libc::AT_EXECFN) as usize)) })
            .canonicalize()
    };
    std::env::current_exe().or_else(as_started).ok()
}

/// The file of the library that this runtime is, unless it is an executable.
static LIBRARY: OnceLock<PathBuf> = OnceLock::new();

/// Says that the process is another program's, which has loaded this runtime from `file`.
pub fn become_library(file: PathBuf) {
    LIBRARY.get_or_init(|| file.canonicalize().unwrap_or(file));
}

pub(crate) fn is_library() -> bool {
    LIBRARY.get().is_some()
}

/// The executable or the library that holds the image.
pub(crate) fn image_file() -> Option<PathBuf> {
    LIBRARY.get().cloned().or_else(executable)
}

pub(super) fn image_folder() -> Option<PathBuf> {
    Some(image_file()?.parent()?.to_owned())
}

/// The user and the group whose rights the process has.
pub fn effective_identity() -> (u32, u32) {
    // SAFETY: these calls take nothing and cannot fail.
    unsafe { (libc::geteuid(), libc::getegid()) }
}

/// The user and the group of the process at the other end of a Unix socket.
pub fn peer_identity(socket: &impl std::os::fd::AsRawFd) -> Option<(u32, u32)> {
    let peer = super::socket::option::<libc::ucred>(super::Fd(socket.as_raw_fd()), libc::SOL_SOCKET, libc::SO_PEERCRED);
    peer.ok().map(|peer| (peer.uid, peer.gid))
}
