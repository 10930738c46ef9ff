//! `java.io.RandomAccessFile`.

use vm::{Env, Handle, Natives, Result, natives, nothing};

use super::stream::{self, Stream};
use crate::sys::call;

pub(in crate::os) const NATIVES: Natives = natives!(
    "java/io/RandomAccessFile",
    [
        ("getFilePointer", "()J", stream::position),
        ("initIDs", "()V", nothing),
        ("length0", "()J", stream::length),
        ("open0", "(Ljava/lang/String;I)V", open),
        ("read0", "()I", stream::read_byte),
        ("readBytes0", "([BII)I", stream::read_bytes),
        ("seek0", "(J)V", seek),
        ("setLength0", "(J)V", set_length),
        ("write0", "(I)V", stream::write_byte),
        ("writeBytes0", "([BII)V", stream::write_bytes),
    ]
);

/// The class's mode bits, and the flags that each stands for.
const MODES: [(i32, i32); 3] = [(2, libc::O_RDWR | libc::O_CREAT), (4, libc::O_SYNC), (8, libc::O_DSYNC)];

fn open(env: &mut Env, stream: Stream, name: Handle, mode: i32) -> Result<()> {
    let flags = MODES.iter().filter(|(bit, _)| mode & bit != 0).fold(libc::O_RDONLY, |all, (_, flags)| all | flags);
    stream.open(env, name, flags)
}

fn seek(env: &mut Env, stream: Stream, position: i64) -> Result<()> {
    stream.call(env, |fd| fd.seek(position, libc::SEEK_SET).map(drop))
}

fn set_length(env: &mut Env, stream: Stream, length: i64) -> Result<()> {
    stream.call(env, |fd| {
        call::ftruncate(fd, length)?;
        if fd.position()? > length { fd.seek(length, libc::SEEK_SET).map(drop) } else { Ok(()) }
    })
}
