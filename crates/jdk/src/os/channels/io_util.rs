//! `sun.nio.ch.IOUtil`.

use vm::bindings::file_descriptor;
use vm::{Env, Handle, Natives, Result, natives, nothing};

use crate::os::convert::Descriptor;
use crate::os::errors::{channel_call, io_call, throw_io};
use crate::sys::{Errno, Fd, call, fd};

pub(in crate::os) const NATIVES: Natives = natives!(
    "sun/nio/ch/IOUtil",
    [
        ("configureBlocking", "(Ljava/io/FileDescriptor;Z)V", configure_blocking),
        ("drain", "(I)Z", drain),
        ("drain1", "(I)I", drain_one),
        ("fdLimit", "()I", |env: &mut Env| io_call(env, fd::limit).map(|limit| limit.min(i32::MAX as u64) as i32)),
        ("fdVal", "(Ljava/io/FileDescriptor;)I", |_: &mut Env, Descriptor(fd)| fd),
        ("initIDs", "()V", nothing),
        ("iovMax", "()I", |_: &mut Env| libc::UIO_MAXIOV),
        ("makePipe", "(Z)J", make_pipe),
        ("setfdVal", "(Ljava/io/FileDescriptor;I)V", |_: &mut Env, descriptor: Handle, fd: i32| file_descriptor::FD
            .set(descriptor, fd)),
        ("write1", "(IB)I", write_one),
        ("writevMax", "()J", |_: &mut Env| i64::from(i32::MAX)),
    ]
);

fn configure_blocking(env: &mut Env, Descriptor(fd): Descriptor, blocking: bool) -> Result<()> {
    io_call(env, || fd.set_flag(libc::O_NONBLOCK, !blocking))
}

/// Empties a descriptor that does not block, and says whether it held anything.
fn drain(env: &mut Env, fd: Fd) -> Result<bool> {
    let (mut buffer, mut total) = ([0; 16], 0);
    io_call(env, || {
        loop {
            let count = match call::read(fd, &mut buffer, None) {
                Err(Errno(libc::EAGAIN)) => 0,
                count => count?,
            };
            total += count;
            if count < buffer.len() {
                return Ok(total > 0);
            }
        }
    })
}

fn drain_one(env: &mut Env, fd: Fd) -> Result<i32> {
    channel_call(env, throw_io, || match call::read(fd, &mut [0], None) {
        Err(Errno(libc::EAGAIN)) => Ok(0),
        count => Ok(count? as i32),
    })
}

/// The reading end is in the upper half.
fn make_pipe(env: &mut Env, blocking: bool) -> Result<i64> {
    let [reader, writer] = io_call(env, || Fd::pipe(if blocking { 0 } else { libc::O_NONBLOCK }))?;
    Ok(i64::from(reader.0) << 32 | i64::from(writer.0))
}

fn write_one(env: &mut Env, fd: Fd, byte: i8) -> Result<i32> {
    channel_call(env, throw_io, || Ok(call::write(fd, &[byte as u8], None)? as i32))
}
