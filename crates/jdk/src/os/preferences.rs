//! `java.util.prefs.FileSystemPreferences`. Its natives return an `errno` instead of throwing.

use vm::{Env, Handle, Natives, Result, natives};

use super::convert::encode;
use crate::sys::fd::{Lock, Owned};
use crate::sys::{Fd, SysResult, call, path};

pub(super) const NATIVES: Natives = natives!(
    "java/util/prefs/FileSystemPreferences",
    [
        ("chmod", "(Ljava/lang/String;I)I", chmod),
        ("lockFile0", "(Ljava/lang/String;IZ)[I", lock_file),
        ("unlockFile0", "(I)I", |env: &mut Env, fd: Fd| errno_of(env.blocking(|| fd.close()))),
    ]
);

fn errno_of<T>(result: SysResult<T>) -> i32 {
    result.err().map_or(0, |errno| errno.0)
}

fn chmod(env: &mut Env, name: Handle, mode: i32) -> Result<i32> {
    let name = encode(env, name)?;
    Ok(errno_of(env.blocking(|| call::fchmodat(Fd::WORKING_DIRECTORY, &name, mode as u32, 0))))
}

/// Returns the descriptor that holds the lock, or else 0, and then the `errno`.
fn lock_file<'s>(env: &mut Env<'s>, name: Handle, mode: i32, shared: bool) -> Result<Handle<'s>> {
    let name = encode(env, name)?;
    let locked = env.blocking(|| {
        let (flags, kind) =
            if shared { (libc::O_RDONLY, Lock::Shared) } else { (libc::O_WRONLY | libc::O_CREAT, Lock::Exclusive) };
        let is_new = path::status(&name).is_err();
        let file = Owned(path::open(&name, flags, mode as u32)?);
        if is_new {
            // Other users must be able to lock it, whatever the umask.
            call::fchmod(file.0, mode as u32)?;
        }
        file.0.lock(kind, 0, 0, false).map(|()| file.release())
    });
    env.new_primitive_array(&[locked.map_or(0, |fd| fd.0), errno_of(locked)])
}
