//! `java.util.zip`. zlib works on Java's arrays in place: it never blocks, so nothing moves them meanwhile.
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

/// Bytes that stay valid until the next safepoint.
#[derive(Clone, Copy)]
struct Bytes(*mut [u8]);

impl Bytes {
    fn in_array(env: &mut Env, array: Handle, offset: i32, length: i32) -> Self {
        Self(&raw mut env.elements_mut(array)[offset as usize..][..length as usize])
    }

    fn at(mut address: Pointer, length: i32) -> Self {
        Self(address.slice_mut(length as usize))
    }

    fn read<T>(self, reader: impl FnOnce(&[u8]) -> T) -> T {
        // SAFETY: see the type.
        reader(unsafe { &*self.0 })
    }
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
