//! `java.util.zip`. zlib works on Java's arrays in place.
//!
//! A long call pins them. It is not cut into pieces, since that could change the bytes that deflating gives.
#![expect(unsafe_code, reason = "hands zlib parts of arrays that may overlap")]

pub(super) mod checksums;
pub(super) mod deflater;
pub(super) mod inflater;

use libz_rs_sys::{Z_DATA_ERROR, Z_MEM_ERROR, Z_OK, Z_STREAM_ERROR};
use vm::{Argument, Env, Handle, Kind, Result, Throw};

use crate::sys::Pointer;
use crate::sys::zlib::{Code, Progress, Stream};

impl Argument<'_> for Stream {
    const KIND: Kind = Kind::Long;

    fn from_bits(env: &Env, bits: u64) -> Option<Self> {
        Pointer::from_bits(env, bits).map(Self::from_handle)
    }
}

/// zlib takes up to a millisecond to deflate so many bytes, and as long to inflate so many.
const SHORT_DEFLATION: usize = 4 << 10;
const SHORT_INFLATION: usize = 128 << 10;

/// Bytes that stay valid until the next safepoint, and the array that they are in, if any.
#[derive(Clone, Copy)]
struct Bytes<'s>(*mut [u8], Option<Handle<'s>>);

impl<'s> Bytes<'s> {
    fn in_array(env: &mut Env, array: Handle<'s>, offset: i32, length: i32) -> Self {
        Self(&raw mut env.elements_mut(array)[offset as usize..][..length as usize], Some(array))
    }

    fn at(mut address: Pointer, length: i32) -> Self {
        Self(address.slice_mut(length as usize), None)
    }

    /// Hands a dictionary to zlib, which sums all of it.
    fn read<T>(self, env: &mut Env, reader: impl FnOnce(&[u8]) -> T) -> T {
        // SAFETY: see the type and `run`.
        run(env, self.0.len() > SHORT_INFLATION, &[self], || reader(unsafe { &*self.0 }))
    }
}

/// Runs `work` while the buffers stay valid. Long work runs in native state, with the arrays pinned.
fn run<T>(env: &mut Env, is_long: bool, buffers: &[Bytes], work: impl FnOnce() -> T) -> T {
    if !is_long {
        return work();
    }
    let (thread, arrays) = (env.thread(), buffers.iter().filter_map(|bytes| bytes.1));
    arrays.clone().for_each(|array| thread.pin(array));
    let result = env.blocking(work);
    arrays.for_each(|array| _ = thread.unpin(array));
    result
}

/// Both counts and two flags in one `long`, as Java takes them.
fn pack(progress: &Progress, finished: bool, unfinished_business: bool) -> i64 {
    progress.read as i64
        | (progress.written as i64) << 31
        | i64::from(finished) << 62
        | i64::from(unfinished_business) << 63
}

#[cold]
fn throw(env: &mut Env, code: Code) -> Throw {
    match code {
        Z_MEM_ERROR => env.throw_bare("java/lang/OutOfMemoryError"),
        Z_STREAM_ERROR | Z_DATA_ERROR => env.throw_bare("java/lang/IllegalArgumentException"),
        _ => env.throw("java/lang/InternalError", format!("zlib failed with code {code}")),
    }
}

fn check(env: &mut Env, code: Code) -> Result<()> {
    if code == Z_OK { Ok(()) } else { Err(throw(env, code)) }
}
