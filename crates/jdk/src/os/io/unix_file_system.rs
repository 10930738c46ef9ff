//! `java.io.UnixFileSystem`. Most of its natives report any failure as `false` or zero.

use std::ffi::{CStr, CString};

use vm::bindings::file;
use vm::{Env, Handle, Natives, Result, natives, nothing};

use crate::os::convert::{decode, decode_all, encode};
use crate::os::errors::io_call;
use crate::sys::directory::Directory;
use crate::sys::path::{self, writable};
use crate::sys::{Errno, Fd, SysResult, call};

pub(in crate::os) const NATIVES: Natives = natives!(
    "java/io/UnixFileSystem",
    [
        ("canonicalize0", "(Ljava/lang/String;)Ljava/lang/String;", canonicalize),
        ("checkAccess0", "(Ljava/io/File;I)Z", check_access),
        ("createDirectory0", "(Ljava/io/File;)Z", create_directory),
        ("createFileExclusively0", "(Ljava/lang/String;)Z", create_file_exclusively),
        ("delete0", "(Ljava/io/File;)Z", delete),
        ("getBooleanAttributes0", "(Ljava/io/File;)I", boolean_attributes),
        ("getLastModifiedTime0", "(Ljava/io/File;)J", last_modified_time),
        ("getLength0", "(Ljava/io/File;)J", length),
        ("getNameMax0", "(Ljava/lang/String;)J", name_max),
        ("getSpace0", "(Ljava/io/File;I)J", space),
        ("initIDs", "()V", nothing),
        ("list0", "(Ljava/io/File;)[Ljava/lang/String;", list),
        ("rename0", "(Ljava/io/File;Ljava/io/File;)Z", rename),
        ("setLastModifiedTime0", "(Ljava/io/File;J)Z", set_last_modified_time),
        ("setPermission0", "(Ljava/io/File;IZZ)Z", set_permission),
        ("setReadOnly0", "(Ljava/io/File;)Z", set_read_only),
    ]
);

const HERE: Fd = Fd::WORKING_DIRECTORY;

fn path_of(env: &mut Env, file: Handle) -> Result<CString> {
    let path = file::PATH.get(env, file).ok_or_else(|| env.throw_null_pointer())?;
    encode(env, path)
}

/// Makes a call on a `File`, and forgets why it failed.
fn attempt<T>(env: &mut Env, file: Handle, call: impl FnOnce(&CStr) -> SysResult<T>) -> Result<Option<T>> {
    let path = path_of(env, file)?;
    Ok(env.blocking(|| call(&path)).ok())
}

fn succeeds<T>(env: &mut Env, file: Handle, call: impl FnOnce(&CStr) -> SysResult<T>) -> Result<bool> {
    Ok(attempt(env, file, call)?.is_some())
}

fn canonicalize<'s>(env: &mut Env<'s>, _: Handle, name: Handle) -> Result<Handle<'s>> {
    let name = encode(env, name)?;
    let canonical = io_call(env, || path::canonical(&name))?;
    decode(env, &canonical)
}

/// Java's bits for reading, writing and executing are those of `access` and of a file's mode.
fn check_access(env: &mut Env, _: Handle, file: Handle, access: i32) -> Result<bool> {
    succeeds(env, file, |path| path::access(path, access))
}

fn create_directory(env: &mut Env, _: Handle, file: Handle) -> Result<bool> {
    succeeds(env, file, |path| path::make_directory(path, 0o777))
}

fn create_file_exclusively(env: &mut Env, _: Handle, name: Handle) -> Result<bool> {
    let name = encode(env, name)?;
    io_call(env, || match path::open(&name, libc::O_RDWR | libc::O_CREAT | libc::O_EXCL, 0o666) {
        Err(Errno(libc::EEXIST)) => Ok(false),
        opened => opened?.close().map(|()| true),
    })
}

fn delete(env: &mut Env, _: Handle, file: Handle) -> Result<bool> {
    succeeds(env, file, |path| {
        let path = writable(path)?;
        call::unlinkat(HERE, &path, 0).or_else(|_| call::unlinkat(HERE, &path, libc::AT_REMOVEDIR))
    })
}

fn boolean_attributes(env: &mut Env, _: Handle, file: Handle) -> Result<i32> {
    const EXISTS: i32 = 1;
    const REGULAR: i32 = 2;
    const DIRECTORY: i32 = 4;
    Ok(match attempt(env, file, path::status)?.map(|status| status.kind()) {
        Some(libc::S_IFREG) => EXISTS | REGULAR,
        Some(libc::S_IFDIR) => EXISTS | DIRECTORY,
        Some(_) => EXISTS,
        None => 0,
    })
}

fn last_modified_time(env: &mut Env, _: Handle, file: Handle) -> Result<i64> {
    let modified = attempt(env, file, path::status)?.unwrap_or_default().modified;
    Ok(modified.seconds.saturating_mul(1000).saturating_add(modified.nanos / 1_000_000))
}

fn length(env: &mut Env, _: Handle, file: Handle) -> Result<i64> {
    Ok(attempt(env, file, path::status)?.map_or(0, |status| status.size))
}

fn name_max(env: &mut Env, _: Handle, name: Handle) -> Result<i64> {
    const NAME_MAX: i64 = 255;
    let name = encode(env, name)?;
    Ok(env.blocking(|| call::pathconf(&name, libc::_PC_NAME_MAX)).unwrap_or(NAME_MAX))
}

/// `which` is 0 for the total, 1 for what is free and 2 for what this user may take.
fn space(env: &mut Env, _: Handle, file: Handle, which: i32) -> Result<i64> {
    let bytes = |sizes: libc::statvfs| {
        [sizes.f_blocks, sizes.f_bfree, sizes.f_bavail][which as usize].wrapping_mul(sizes.f_frsize)
    };
    Ok(attempt(env, file, path::file_system)?.map_or(0, bytes) as i64)
}

fn list<'s>(env: &mut Env<'s>, _: Handle, file: Handle) -> Result<Option<Handle<'s>>> {
    let names = attempt(env, file, |path| Directory::open(path)?.collect::<SysResult<Vec<_>>>())?;
    names.map(|names| decode_all(env, &names)).transpose()
}

fn rename(env: &mut Env, _: Handle, from: Handle, to: Handle) -> Result<bool> {
    let to = path_of(env, to)?;
    succeeds(env, from, |from| path::create(HERE, &to, |to| call::renameat(HERE, &writable(from)?, HERE, to)))
}

fn set_last_modified_time(env: &mut Env, _: Handle, file: Handle, millis: i64) -> Result<bool> {
    let accessed = libc::timespec { tv_sec: 0, tv_nsec: libc::UTIME_OMIT };
    let modified = libc::timespec { tv_sec: millis / 1000, tv_nsec: millis % 1000 * 1_000_000 };
    succeeds(env, file, |path| call::utimensat(HERE, &writable(path)?, &[accessed, modified], 0))
}

fn set_permission(env: &mut Env, _: Handle, file: Handle, access: i32, enable: bool, owner_only: bool) -> Result<bool> {
    let bits = access as u32 * if owner_only { 0o100 } else { 0o111 };
    succeeds(env, file, |path| {
        let mode = path::status(path)?.mode;
        call::fchmodat(HERE, &writable(path)?, if enable { mode | bits } else { mode & !bits }, 0)
    })
}

fn set_read_only(env: &mut Env, this: Handle, file: Handle) -> Result<bool> {
    set_permission(env, this, file, libc::W_OK, false, false)
}
