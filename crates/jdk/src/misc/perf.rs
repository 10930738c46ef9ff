//! `jdk.internal.perf`. The library's counters live in the heap, where an image keeps them. Tools see only its texts.

use std::os::fd::AsRawFd;

use vm::bindings::{buffer, byte_buffer, direct_byte_buffer};
use vm::{Env, Handle, Natives, Result, Value, natives, nothing};

use crate::process::perf_data;
use crate::sys::{Fd, Pointer, call, clock};

pub(crate) const PERF: Natives = natives!(
    "jdk/internal/perf/Perf",
    [
        ("attach0", "(I)Ljava/nio/ByteBuffer;", attach),
        ("detach", "(Ljava/nio/ByteBuffer;)V", detach),
        ("createByteArray", "(Ljava/lang/String;II[BI)Ljava/nio/ByteBuffer;", create_byte_array),
        ("createLong", "(Ljava/lang/String;IIJ)Ljava/nio/ByteBuffer;", create_long),
        ("highResCounter", "()J", |_: &mut Env| clock::monotonic_nanos()),
        ("highResFrequency", "()J", |_: &mut Env| clock::NANOS_PER_SECOND),
        ("registerNatives", "()V", nothing),
    ]
);

/// Nothing reads the times of class loading, and they would make each build differ.
pub(crate) const PERF_COUNTER: Natives =
    natives!("jdk/internal/perf/PerfCounter", [("addElapsedTimeFrom", "(J)V", nothing), ("addTime", "(J)V", nothing),]);

fn buffer_of<'s>(env: &mut Env<'s>, bytes: &[u8]) -> Result<Value<'s>> {
    let array = env.new_primitive_array(bytes)?;
    byte_buffer::WRAP.call(env, &[array.into()])
}

fn create_long<'s>(
    env: &mut Env<'s>,
    _: Handle,
    _name: Handle,
    _variability: i32,
    _units: i32,
    value: i64,
) -> Result<Value<'s>> {
    buffer_of(env, &value.to_ne_bytes())
}

fn create_byte_array<'s>(
    env: &mut Env<'s>,
    _: Handle,
    name: Handle,
    _: i32,
    _: i32,
    value: Handle,
    size: i32,
) -> Result<Value<'s>> {
    let mut bytes = env.elements::<u8>(value).to_vec();
    perf_data::add_text(&env.string(name), bytes.split(|&byte| byte == 0).next().unwrap_or_default());
    bytes.resize(env.array_length(size)?, 0);
    buffer_of(env, &bytes)
}

/// The id 0 means this VM.
fn attach<'s>(env: &mut Env<'s>, _: Handle, process: i32) -> Result<Value<'s>> {
    if process == 0 {
        return buffer_of(env, &perf_data::contents());
    }
    let Some(file) = env.blocking(|| perf_data::open(process)) else {
        return Err(env.throw("java/lang/IllegalArgumentException", "Process not found"));
    };
    let size = file.metadata().map_or(0, |status| status.len().min(i32::MAX as u64));
    let start = call::mmap(Fd(file.as_raw_fd()), 0, size as usize, libc::PROT_READ, libc::MAP_SHARED);
    let start = start.map_err(|errno| env.throw("java/io/IOException", errno))?.expose_provenance();
    direct_byte_buffer::NEW.construct(env, &[(start as i64).into(), (size as i64).into()]).map(Into::into)
}

#[expect(unsafe_code, reason = "a buffer holds its mapping's address")]
fn detach(env: &mut Env, _: Handle, mapped: Handle) {
    // SAFETY: the library passes only what `attach` mapped, once nothing else refers to it.
    let start = unsafe { Pointer::new(buffer::ADDRESS.get(env, mapped) as u64) };
    _ = call::munmap(start, buffer::CAPACITY.get(env, mapped) as usize);
}
