//! `sun.nio.ch.UnixFileDispatcherImpl`, its Linux subclass, and `FileKey`.

use vm::{Env, Handle, Natives, Result, natives, nothing};

use super::transfer::transfers;
use crate::os::convert::Descriptor;
use crate::os::errors::{channel_call, count_or_end, io_call, status, throw_io};
use crate::os::io::file_descriptor::close_number;
use crate::sys::fd::Lock;
use crate::sys::signal::without_broken_pipe;
use crate::sys::{Errno, Pointer, SysResult, call};

const CLASS: &str = "sun/nio/ch/UnixFileDispatcherImpl";

pub(in crate::os) const TRANSFERS: Natives = transfers!(CLASS, throw_io, throw_io);

pub(in crate::os) const NATIVES: Natives = natives!(
    CLASS,
    [
        ("allocationGranularity0", "()J", |_: &mut Env| target::host::page_size() as i64),
        ("available0", "(Ljava/io/FileDescriptor;)I", available),
        ("closeIntFD", "(I)V", close_number),
        ("force0", "(Ljava/io/FileDescriptor;Z)I", force),
        ("isOther0", "(Ljava/io/FileDescriptor;)Z", is_other),
        ("lock0", "(Ljava/io/FileDescriptor;ZJJZ)I", lock),
        ("map0", "(Ljava/io/FileDescriptor;IJJZ)J", map),
        ("pread0", "(Ljava/io/FileDescriptor;JIJ)I", read_at),
        ("pwrite0", "(Ljava/io/FileDescriptor;JIJ)I", write_at),
        ("release0", "(Ljava/io/FileDescriptor;JJ)V", release),
        ("seek0", "(Ljava/io/FileDescriptor;J)J", seek),
        ("setDirect0", "(Ljava/io/FileDescriptor;)I", set_direct),
        ("size0", "(Ljava/io/FileDescriptor;)J", |env: &mut Env, Descriptor(fd)| io_call(env, || fd.size())),
        ("truncate0", "(Ljava/io/FileDescriptor;J)I", truncate),
        ("unmap0", "(JJ)I", |env: &mut Env, start: Pointer, size: i64| io_call(env, || call::munmap(
            start,
            size as usize
        ))),
    ]
);

pub(in crate::os) const LINUX: Natives = natives!(
    "sun/nio/ch/FileDispatcherImpl",
    [
        ("init0", "()V", nothing),
        ("transferFrom0", "(Ljava/io/FileDescriptor;Ljava/io/FileDescriptor;JJZ)J", transfer_from),
        ("transferTo0", "(Ljava/io/FileDescriptor;JJLjava/io/FileDescriptor;Z)J", transfer_to),
    ]
);

pub(in crate::os) const FILE_KEY: Natives =
    natives!("sun/nio/ch/FileKey", [("init", "(Ljava/io/FileDescriptor;[J)V", file_key)]);

fn available(env: &mut Env, Descriptor(fd): Descriptor) -> Result<i32> {
    Ok(io_call(env, || fd.available())?.clamp(0, i32::MAX.into()) as i32)
}

fn force(env: &mut Env, Descriptor(fd): Descriptor, with_metadata: bool) -> Result<i32> {
    channel_call(env, throw_io, || fd.sync(with_metadata).map(|()| 0))
}

fn is_other(env: &mut Env, Descriptor(fd): Descriptor) -> Result<bool> {
    Ok(!matches!(io_call(env, || fd.status())?.kind(), libc::S_IFREG | libc::S_IFDIR | libc::S_IFLNK))
}

/// Java locks to the end of any file with the largest size, and POSIX with zero.
fn lock_size(size: i64) -> i64 {
    if size == i64::MAX { 0 } else { size }
}

fn lock(env: &mut Env, Descriptor(fd): Descriptor, wait: bool, start: i64, size: i64, shared: bool) -> Result<i32> {
    const NO_LOCK: i32 = -1;
    const LOCKED: i32 = 0;
    const INTERRUPTED: i32 = 2;
    let kind = if shared { Lock::Shared } else { Lock::Exclusive };
    match env.blocking(|| fd.lock(kind, start, lock_size(size), wait)) {
        Ok(()) => Ok(LOCKED),
        Err(Errno(libc::EAGAIN | libc::EACCES)) if !wait => Ok(NO_LOCK),
        Err(Errno(libc::EINTR)) => Ok(INTERRUPTED),
        Err(errno) => Err(throw_io(env, errno)),
    }
}

fn release(env: &mut Env, Descriptor(fd): Descriptor, start: i64, size: i64) -> Result<()> {
    io_call(env, || fd.lock(Lock::None, start, lock_size(size), false))
}

fn map(env: &mut Env, Descriptor(fd): Descriptor, mode: i32, offset: i64, size: i64, synchronous: bool) -> Result<i64> {
    const READ_ONLY: i32 = 0;
    const PRIVATE: i32 = 2;
    let protection = if mode == READ_ONLY { libc::PROT_READ } else { libc::PROT_READ | libc::PROT_WRITE };
    let flags = match mode {
        PRIVATE => libc::MAP_PRIVATE,
        _ if synchronous => libc::MAP_SHARED_VALIDATE | libc::MAP_SYNC,
        _ => libc::MAP_SHARED,
    };
    match env.blocking(|| fd.map(offset, size as usize, protection, flags)) {
        Ok(start) => Ok(start.expose_provenance() as i64),
        // Java then collects forgotten mappings, and tries again.
        Err(Errno(libc::ENOMEM)) => Err(env.throw("java/lang/OutOfMemoryError", "Map failed")),
        Err(errno) => Err(throw_io(env, errno)),
    }
}

fn read_at(env: &mut Env, Descriptor(fd): Descriptor, mut buffer: Pointer, size: i32, offset: i64) -> Result<i32> {
    channel_call(env, throw_io, || fd.read(buffer.slice_mut(size as usize), Some(offset)).map(count_or_end))
}

fn write_at(env: &mut Env, Descriptor(fd): Descriptor, bytes: Pointer, size: i32, offset: i64) -> Result<i32> {
    channel_call(env, throw_io, || Ok(call::write(fd, bytes.slice(size as usize), Some(offset))? as i32))
}

/// A negative position only asks for the current one.
fn seek(env: &mut Env, Descriptor(fd): Descriptor, position: i64) -> Result<i64> {
    io_call(env, || if position < 0 { fd.position() } else { fd.seek(position, libc::SEEK_SET) })
}

/// Returns the alignment that transfers then need.
fn set_direct(env: &mut Env, Descriptor(fd): Descriptor) -> Result<i32> {
    io_call(env, || {
        fd.set_flag(libc::O_DIRECT, true)?;
        Ok(call::output(|sizes| call::fstatvfs(fd, sizes))?.f_frsize as i32)
    })
}

fn truncate(env: &mut Env, Descriptor(fd): Descriptor, size: i64) -> Result<i32> {
    channel_call(env, throw_io, || call::ftruncate(fd, size))
}

/// Where the kernel cannot move the bytes itself, as for embedded files, Java falls back on buffers.
fn transfer(env: &mut Env, copy: impl FnOnce() -> SysResult<isize>) -> Result<i64> {
    channel_call(env, throw_io, || match copy() {
        Err(errno) if errno.rules_out_direct_copy() => Ok(status::UNSUPPORTED_CASE.into()),
        count => Ok(count? as i64),
    })
}

fn transfer_from(
    env: &mut Env,
    Descriptor(from): Descriptor,
    Descriptor(to): Descriptor,
    mut offset: i64,
    size: i64,
) -> Result<i64> {
    transfer(env, || call::copy_file_range(from, None, to, Some(&mut offset), size as usize, 0))
}

fn transfer_to(
    env: &mut Env,
    Descriptor(from): Descriptor,
    mut offset: i64,
    size: i64,
    Descriptor(to): Descriptor,
) -> Result<i64> {
    transfer(env, || match call::copy_file_range(from, Some(&mut offset), to, None, size as usize, 0) {
        Err(errno) if errno.rules_out_direct_copy() => {
            without_broken_pipe(|| call::sendfile(to, from, Some(&mut offset), size as usize))
        }
        count => count,
    })
}

fn file_key(env: &mut Env, Descriptor(fd): Descriptor, key: Handle) -> Result<()> {
    let status = io_call(env, || fd.status())?;
    env.elements_mut(key).copy_from_slice(&[status.device as i64, status.inode as i64]);
    Ok(())
}
