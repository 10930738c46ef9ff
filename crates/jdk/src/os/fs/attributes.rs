//! `sun.nio.fs.UnixNativeDispatcher`: reading and changing attributes.

use libc::AT_SYMLINK_NOFOLLOW as NO_FOLLOW;
use vm::bindings::{unix_file_attributes, unix_file_store_attributes};
use vm::{Env, Handle, Natives, Result, natives};

use super::unix_native_dispatcher::{CLASS, HERE};
use crate::os::errors::unix_call;
use crate::sys::path::{self, writable_at};
use crate::sys::status::Status;
use crate::sys::{Fd, Pointer, call};

pub(in crate::os) const NATIVES: Natives = natives!(
    CLASS,
    [
        ("chmod0", "(JI)V", |env: &mut Env, path: Pointer, mode: i32| chmod(env, HERE, path, mode, 0)),
        ("chown0", "(JII)V", |env: &mut Env, path: Pointer, user: i32, group: i32| chown(env, path, user, group, 0)),
        ("fchmod0", "(II)V", fchmod),
        ("fchmodat0", "(IJII)V", chmod),
        // On Linux a link has no mode of its own.
        ("fchmodatNoFollowSupported0", "()Z", |_: &mut Env| false),
        ("fchown0", "(III)V", fchown),
        ("fgetxattr0", "(IJJI)I", get_extended),
        ("flistxattr", "(IJI)I", list_extended),
        ("fremovexattr0", "(IJ)V", remove_extended),
        ("fsetxattr0", "(IJJI)V", set_extended),
        ("fstat0", "(ILsun/nio/fs/UnixFileAttributes;)V", fstat),
        ("fstatat0", "(IJILsun/nio/fs/UnixFileAttributes;)V", stat_at),
        ("futimens0", "(IJJ)V", futimens),
        ("lchown0", "(JII)V", |env: &mut Env, path: Pointer, user: i32, group: i32| chown(
            env, path, user, group, NO_FOLLOW
        )),
        ("lstat0", "(JLsun/nio/fs/UnixFileAttributes;)V", lstat),
        ("stat0", "(JLsun/nio/fs/UnixFileAttributes;)I", stat),
        ("statvfs0", "(JLsun/nio/fs/UnixFileStoreAttributes;)V", statvfs),
        ("utimensat0", "(IJJJI)V", utimensat),
    ]
);

fn chmod(env: &mut Env, directory: Fd, path: Pointer, mode: i32, flags: i32) -> Result<()> {
    unix_call(env, || call::fchmodat(directory, &writable_at(directory, path.c_str())?, mode as u32, flags).map(drop))
}

fn fchmod(env: &mut Env, fd: Fd, mode: i32) -> Result<()> {
    unix_call(env, || call::fchmod(fd.changeable()?, mode as u32).map(drop))
}

fn chown(env: &mut Env, path: Pointer, user: i32, group: i32, flags: i32) -> Result<()> {
    unix_call(env, || call::fchownat(HERE, &path::writable(path.c_str())?, user as u32, group as u32, flags).map(drop))
}

fn fchown(env: &mut Env, fd: Fd, user: i32, group: i32) -> Result<()> {
    unix_call(env, || call::fchown(fd.changeable()?, user as u32, group as u32).map(drop))
}

fn get_extended(env: &mut Env, fd: Fd, name: Pointer, value: Pointer, size: i32) -> Result<i32> {
    unix_call(env, || Ok(call::fgetxattr(fd, name.c_str(), value, size as usize)? as i32))
}

fn list_extended(env: &mut Env, fd: Fd, names: Pointer, size: i32) -> Result<i32> {
    unix_call(env, || Ok(if fd.is_embedded() { 0 } else { call::flistxattr(fd, names, size as usize)? as i32 }))
}

fn remove_extended(env: &mut Env, fd: Fd, name: Pointer) -> Result<()> {
    unix_call(env, || call::fremovexattr(fd.changeable()?, name.c_str()).map(drop))
}

fn set_extended(env: &mut Env, fd: Fd, name: Pointer, value: Pointer, size: i32) -> Result<()> {
    unix_call(env, || call::fsetxattr(fd.changeable()?, name.c_str(), value, size as usize, 0).map(drop))
}

fn timespec(nanos: i64) -> libc::timespec {
    libc::timespec { tv_sec: nanos.div_euclid(1_000_000_000), tv_nsec: nanos.rem_euclid(1_000_000_000) }
}

fn futimens(env: &mut Env, fd: Fd, accessed: i64, modified: i64) -> Result<()> {
    unix_call(env, || call::futimens(fd.changeable()?, &[accessed, modified].map(timespec)).map(drop))
}

fn utimensat(env: &mut Env, directory: Fd, path: Pointer, accessed: i64, modified: i64, flags: i32) -> Result<()> {
    let times = [accessed, modified].map(timespec);
    unix_call(env, || call::utimensat(directory, &writable_at(directory, path.c_str())?, &times, flags).map(drop))
}

fn fill(attributes: Handle, status: &Status) {
    let born = status.born.unwrap_or_default();
    unix_file_attributes::ST_MODE.set(attributes, status.mode as i32);
    unix_file_attributes::ST_INO.set(attributes, status.inode as i64);
    unix_file_attributes::ST_DEV.set(attributes, status.device as i64);
    unix_file_attributes::ST_RDEV.set(attributes, status.represented_device as i64);
    unix_file_attributes::ST_NLINK.set(attributes, status.links as i32);
    unix_file_attributes::ST_UID.set(attributes, status.user as i32);
    unix_file_attributes::ST_GID.set(attributes, status.group as i32);
    unix_file_attributes::ST_SIZE.set(attributes, status.size);
    unix_file_attributes::ST_ATIME_SEC.set(attributes, status.accessed.seconds);
    unix_file_attributes::ST_ATIME_NSEC.set(attributes, status.accessed.nanos);
    unix_file_attributes::ST_MTIME_SEC.set(attributes, status.modified.seconds);
    unix_file_attributes::ST_MTIME_NSEC.set(attributes, status.modified.nanos);
    unix_file_attributes::ST_CTIME_SEC.set(attributes, status.changed.seconds);
    unix_file_attributes::ST_CTIME_NSEC.set(attributes, status.changed.nanos);
    unix_file_attributes::ST_BIRTHTIME_SEC.set(attributes, born.seconds);
    unix_file_attributes::ST_BIRTHTIME_NSEC.set(attributes, born.nanos);
    unix_file_attributes::BIRTHTIME_AVAILABLE.set(attributes, status.born.is_some());
}

/// Returns the `errno`, or 0: `Files.exists` asks often, and needs no exception.
fn stat(env: &mut Env, path: Pointer, attributes: Handle) -> i32 {
    env.blocking(|| path::status(path.c_str())).map(|status| fill(attributes, &status)).err().map_or(0, |errno| errno.0)
}

fn lstat(env: &mut Env, path: Pointer, attributes: Handle) -> Result<()> {
    stat_at(env, HERE, path, NO_FOLLOW, attributes)
}

fn stat_at(env: &mut Env, directory: Fd, path: Pointer, flags: i32, attributes: Handle) -> Result<()> {
    unix_call(env, || path::status_at(directory, path.c_str(), flags)).map(|status| fill(attributes, &status))
}

fn fstat(env: &mut Env, fd: Fd, attributes: Handle) -> Result<()> {
    unix_call(env, || fd.status()).map(|status| fill(attributes, &status))
}

fn statvfs(env: &mut Env, path: Pointer, attributes: Handle) -> Result<()> {
    let sizes = unix_call(env, || path::file_system(path.c_str()))?;
    unix_file_store_attributes::F_FRSIZE.set(attributes, sizes.f_frsize as i64);
    unix_file_store_attributes::F_BLOCKS.set(attributes, sizes.f_blocks as i64);
    unix_file_store_attributes::F_BFREE.set(attributes, sizes.f_bfree as i64);
    unix_file_store_attributes::F_BAVAIL.set(attributes, sizes.f_bavail as i64);
    Ok(())
}
