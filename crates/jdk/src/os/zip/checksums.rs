//! `java.util.zip.CRC32` and `Adler32`.

use vm::{Env, Handle, Natives, natives};

use crate::sys::Pointer;
use crate::sys::zlib::{adler32, crc32};

macro_rules! checksum {
    ($class:literal, $function:ident, $of_array:literal, $of_buffer:literal) => {
        natives!(
            $class,
            [
                ("update", "(II)I", |_: &mut Env, sum: i32, byte: i32| $function(sum, &[byte as u8])),
                ($of_array, "(I[BII)I", |env: &mut Env, sum: i32, array: Handle, offset: i32, length: i32| {
                    $function(sum, &env.elements(array)[offset as usize..][..length as usize])
                }),
                ($of_buffer, "(IJII)I", |_: &mut Env, sum: i32, buffer: Pointer, offset: i32, length: i32| {
                    $function(sum, &buffer.slice(offset as usize + length as usize)[offset as usize..])
                }),
            ]
        )
    };
}

pub(in crate::os) const CRC32: Natives = checksum!("java/util/zip/CRC32", crc32, "updateBytes0", "updateByteBuffer0");
pub(in crate::os) const ADLER32: Natives =
    checksum!("java/util/zip/Adler32", adler32, "updateBytes", "updateByteBuffer");
