//! `java.util.zip.CRC32` and `Adler32`.

use std::ops::Range;

use vm::{Direction, Env, Handle, Natives, Result, natives};

use crate::sys::Pointer;
use crate::sys::zlib::{adler32, crc32};

fn fold(env: &mut Env, mut sum: i32, length: i32, update: impl Fn(&Env, i32, Range<usize>) -> i32) -> Result<i32> {
    env.in_pieces(length as usize, Direction::Ascending, |env, piece| {
        sum = update(env, sum, piece);
        Ok(())
    })?;
    Ok(sum)
}

macro_rules! checksum {
    ($class:literal, $function:ident, $of_array:literal, $of_buffer:literal) => {
        natives!(
            $class,
            [
                ("update", "(II)I", |_: &mut Env, sum: i32, byte: i32| $function(sum, &[byte as u8])),
                ($of_array, "(I[BII)I", |env: &mut Env, sum: i32, array: Handle, offset: i32, length: i32| {
                    fold(env, sum, length, |env, sum, piece| {
                        $function(sum, &env.elements(array)[offset as usize..][piece])
                    })
                }),
                ($of_buffer, "(IJII)I", |env: &mut Env, sum: i32, buffer: Pointer, offset: i32, length: i32| {
                    let bytes = &buffer.slice(offset as usize + length as usize)[offset as usize..];
                    fold(env, sum, length, |_, sum, piece| $function(sum, &bytes[piece]))
                }),
            ]
        )
    };
}

pub(in crate::os) const CRC32: Natives = checksum!("java/util/zip/CRC32", crc32, "updateBytes0", "updateByteBuffer0");
pub(in crate::os) const ADLER32: Natives =
    checksum!("java/util/zip/Adler32", adler32, "updateBytes", "updateByteBuffer");
