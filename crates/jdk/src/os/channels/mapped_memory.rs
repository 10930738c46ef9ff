//! `java.nio.MappedMemoryUtils`.

use vm::{Env, Handle, Natives, Result, natives, nothing};

use crate::os::errors::io_call;
use crate::sys::{Pointer, call};

pub(in crate::os) const NATIVES: Natives = natives!(
    "java/nio/MappedMemoryUtils",
    [
        ("force0", "(Ljava/io/FileDescriptor;JJ)V", force),
        ("isLoaded0", "(JJJ)Z", |env: &mut Env, start, size: i64| io_call(env, || call::is_resident(
            start,
            size as usize
        ))),
        ("load0", "(JJ)V", |env: &mut Env, start, size| advise(env, start, size, libc::MADV_WILLNEED)),
        ("registerNatives", "()V", nothing),
        ("unload0", "(JJ)V", |env: &mut Env, start, size| advise(env, start, size, libc::MADV_DONTNEED)),
    ]
);

fn advise(env: &mut Env, start: Pointer, size: i64, advice: i32) -> Result<()> {
    io_call(env, || call::madvise(start, size as usize, advice).map(drop))
}

fn force(env: &mut Env, _: Option<Handle>, start: Pointer, size: i64) -> Result<()> {
    io_call(env, || call::msync(start, size as usize, libc::MS_SYNC).map(drop))
}
