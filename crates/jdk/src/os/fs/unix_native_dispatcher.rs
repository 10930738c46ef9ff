//! `sun.nio.fs.UnixNativeDispatcher`: opening, naming and listing files. Java passes paths as C strings.

use std::os::unix::ffi::OsStrExt;

use vm::{Env, Handle, Natives, Result, natives};

use crate::os::convert::nullable_bytes;
use crate::os::errors::{throw_unix, unix_call};
use crate::sys::directory::Directory;
use crate::sys::path::{self, create, writable};
use crate::sys::{Errno, Fd, Pointer, call};

pub(super) const CLASS: &str = "sun/nio/fs/UnixNativeDispatcher";

pub(in crate::os) const NATIVES: Natives = natives!(
    CLASS,
    [
        ("access0", "(JI)I", access),
        ("close0", "(I)V", |env: &mut Env, fd: Fd| unix_call(env, || fd.close())),
        ("closedir", "(J)V", |env: &mut Env, directory: Pointer| env.blocking(|| drop(directory.take::<Directory>()))),
        ("dup", "(I)I", |env: &mut Env, fd: Fd| unix_call(env, || fd.duplicate())),
        ("fdopendir", "(I)J", |env: &mut Env, fd: Fd| unix_call(env, || Directory::adopt(fd).map(Pointer::lend))),
        ("getcwd", "()[B", working_directory),
        ("init", "()I", capabilities),
        ("link0", "(JJ)V", link),
        ("mkdir0", "(JI)V", make_directory),
        ("mknod0", "(JIJ)V", make_node),
        ("open0", "(JII)I", |env: &mut Env, path: Pointer, flags: i32, mode: i32| open(env, HERE, path, flags, mode)),
        ("openat0", "(IJII)I", open),
        ("opendir0", "(J)J", open_directory),
        ("read0", "(IJI)I", read),
        ("readdir0", "(J)[B", read_directory),
        ("readlink0", "(J)[B", read_link),
        ("realpath0", "(J)[B", real_path),
        ("rename0", "(JJ)V", |env: &mut Env, from: Pointer, to: Pointer| rename(env, HERE, from, HERE, to)),
        ("renameat0", "(IJIJ)V", rename),
        ("rmdir0", "(J)V", |env: &mut Env, path: Pointer| unlink(env, HERE, path, libc::AT_REMOVEDIR)),
        ("strerror", "(I)[B", |env: &mut Env<'s>, errno: i32| env
            .new_primitive_array(Errno(errno).to_string().as_bytes())),
        ("symlink0", "(JJ)V", symlink),
        ("unlink0", "(J)V", |env: &mut Env, path: Pointer| unlink(env, HERE, path, 0)),
        ("unlinkat0", "(IJI)V", unlink),
        ("write0", "(IJI)I", write),
    ]
);

pub(super) const HERE: Fd = Fd::WORKING_DIRECTORY;

fn capabilities(_: &mut Env) -> i32 {
    const RELATIVE_CALLS: i32 = 1 << 1;
    const EXTENDED_ATTRIBUTES: i32 = 1 << 3;
    const BIRTH_TIMES: i32 = 1 << 16;
    RELATIVE_CALLS | EXTENDED_ATTRIBUTES | BIRTH_TIMES
}

/// Returns the `errno`, or 0.
fn access(env: &mut Env, path: Pointer, mode: i32) -> i32 {
    env.blocking(|| path::access(path.c_str(), mode)).err().map_or(0, |errno| errno.0)
}

fn working_directory<'s>(env: &mut Env<'s>) -> Result<Handle<'s>> {
    let directory = std::env::current_dir().map_err(|error| throw_unix(env, error.into()))?;
    env.new_primitive_array(directory.as_os_str().as_bytes())
}

fn link(env: &mut Env, existing: Pointer, new: Pointer) -> Result<()> {
    unix_call(env, || create(HERE, new.c_str(), |new| call::link(&writable(existing.c_str())?, new)).map(drop))
}

fn make_directory(env: &mut Env, path: Pointer, mode: i32) -> Result<()> {
    unix_call(env, || path::make_directory(path.c_str(), mode as u32))
}

fn make_node(env: &mut Env, path: Pointer, mode: i32, device: i64) -> Result<()> {
    unix_call(env, || create(HERE, path.c_str(), |path| call::mknod(path, mode as u32, device as u64)).map(drop))
}

fn open(env: &mut Env, directory: Fd, path: Pointer, flags: i32, mode: i32) -> Result<Fd> {
    let flags = crate::options().architecture.open_flags_on_host(flags);
    unix_call(env, || path::open_at(directory, path.c_str(), flags, mode as u32))
}

fn open_directory(env: &mut Env, path: Pointer) -> Result<i64> {
    unix_call(env, || Directory::open(path.c_str()).map(Pointer::lend))
}

fn read(env: &mut Env, fd: Fd, mut buffer: Pointer, size: i32) -> Result<i32> {
    unix_call(env, || Ok(fd.read(buffer.slice_mut(size as usize), None)? as i32))
}

fn read_directory<'s>(env: &mut Env<'s>, mut directory: Pointer) -> Result<Option<Handle<'s>>> {
    let name = unix_call(env, || directory.lent::<Directory>().next().transpose())?;
    nullable_bytes(env, name)
}

fn read_link<'s>(env: &mut Env<'s>, path: Pointer) -> Result<Handle<'s>> {
    let target = unix_call(env, || path::read_link(path.c_str()))?;
    env.new_primitive_array(&target)
}

fn real_path<'s>(env: &mut Env<'s>, path: Pointer) -> Result<Handle<'s>> {
    let real = unix_call(env, || path::real(path.c_str()))?;
    env.new_primitive_array(&real)
}

fn rename(env: &mut Env, from_directory: Fd, from: Pointer, to_directory: Fd, to: Pointer) -> Result<()> {
    unix_call(env, || {
        let from = path::writable_at(from_directory, from.c_str())?;
        create(to_directory, to.c_str(), |to| call::renameat(from_directory, &from, to_directory, to)).map(drop)
    })
}

fn symlink(env: &mut Env, target: Pointer, link: Pointer) -> Result<()> {
    unix_call(env, || create(HERE, link.c_str(), |link| call::symlink(target.c_str(), link)).map(drop))
}

fn unlink(env: &mut Env, directory: Fd, path: Pointer, flags: i32) -> Result<()> {
    unix_call(env, || call::unlinkat(directory, &path::writable_at(directory, path.c_str())?, flags).map(drop))
}

fn write(env: &mut Env, fd: Fd, bytes: Pointer, size: i32) -> Result<i32> {
    unix_call(env, || Ok(call::write(fd, bytes.slice(size as usize), None)? as i32))
}
