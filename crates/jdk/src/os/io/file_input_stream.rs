//! `java.io.FileInputStream`.

use vm::{Env, Handle, Natives, Result, natives, nothing};

use super::stream::{self, Stream};
use crate::os::convert::Descriptor;
use crate::sys::Fd;

pub(in crate::os) const NATIVES: Natives = natives!(
    "java/io/FileInputStream",
    [
        ("available0", "()I", available),
        ("initIDs", "()V", nothing),
        ("isRegularFile0", "(Ljava/io/FileDescriptor;)Z", is_regular_file),
        ("length0", "()J", stream::length),
        ("open0", "(Ljava/lang/String;)V", open),
        ("position0", "()J", stream::position),
        ("read0", "()I", stream::read_byte),
        ("readBytes", "([BII)I", stream::read_bytes),
        ("skip0", "(J)J", skip),
    ]
);

fn available(env: &mut Env, stream: Stream) -> Result<i32> {
    Ok(stream.call(env, Fd::available)?.clamp(0, i32::MAX.into()) as i32)
}

fn is_regular_file(env: &mut Env, _: Handle, Descriptor(fd): Descriptor) -> bool {
    env.blocking(|| fd.status()).is_ok_and(|status| status.is_regular())
}

fn open(env: &mut Env, stream: Stream, name: Handle) -> Result<()> {
    stream.open(env, name, libc::O_RDONLY)
}

fn skip(env: &mut Env, stream: Stream, count: i64) -> Result<i64> {
    stream.call(env, |fd| fd.seek(count, libc::SEEK_CUR).map(|_| count))
}
