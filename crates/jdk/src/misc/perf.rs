//! `jdk.internal.perf`. No tool can attach to read the counters, so they live in the heap, where an image keeps them.

use vm::bindings::byte_buffer;
use vm::{Env, Handle, Natives, Result, Value, natives, nothing};

use crate::sys::clock;

pub(crate) const PERF: Natives = natives!(
    "jdk/internal/perf/Perf",
    [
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
    _name: Handle,
    _: i32,
    _: i32,
    value: Handle,
    size: i32,
) -> Result<Value<'s>> {
    let mut bytes = env.elements::<u8>(value).to_vec();
    bytes.resize(env.array_length(size)?, 0);
    buffer_of(env, &bytes)
}
