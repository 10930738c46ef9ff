//! Loops over whole strings, numbers and messages that compiled code calls. The compiler's plugins have checked the
//! ranges, and have bounded them, since a leaf reaches no safepoint.
#![expect(unsafe_code, reason = "generated code passes arrays as addresses")]

pub(super) mod crypto;
mod digits;
pub(super) mod long_scan;
mod md5;
mod sort;
mod stream;
mod text;

use std::cell::Cell;
use std::convert::identity;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use abi::RuntimeCall;
use base64::engine::general_purpose::{GeneralPurpose, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use base64::{DecodeError, DecodeSliceError, Engine};
use target::host::bulk::Block;
pub(super) use text::mismatch;
use text::{count_ascii, find_byte, find_bytes, find_char, find_chars, hash, narrow, search, widen};

pub(super) fn leaf(call: RuntimeCall) -> Option<*const ()> {
    /// Wraps a function whose slices are each an address and one of the `int` parameters.
    macro_rules! leaf {
        (($($name:ident: $type:ty),*) => $body:expr) => {{
            unsafe extern "C" fn leaf($($name: $type),*) -> u64 {
                // SAFETY: the ranges lie in arrays, which cannot move during a call that reaches no safepoint.
                u64::from(unsafe { $body })
            }
            leaf as *const ()
        }};
    }
    macro_rules! hash {
        ($type:ty) => {
            leaf!((data: *const $type, count: u32, initial: i32) => hash(view(data, count), initial) as u32)
        };
    }
    macro_rules! sort {
        ($type:ty, $key:expr, $sort:expr) => {
            leaf!((data: *const Cell<$type>, count: u32) => {
                sort::by_key(view(data, count), $key, $sort);
                0u32
            })
        };
    }
    macro_rules! aes {
        ($leaf:ident) => {
            leaf!((keys: *const u32, words: u32, to: *const Block, from: *const Block, bytes: u32) => {
                crypto::aes(RuntimeCall::$leaf, view(keys, words), [to, from, std::ptr::null()], bytes)
            })
        };
        ($leaf:ident with state) => {
            leaf!((keys: *const u32, words: u32, to: *const Block, from: *const Block, bytes: u32, state: *const Block) => {
                crypto::aes(RuntimeCall::$leaf, view(keys, words), [to, from, state], bytes)
            })
        };
    }
    macro_rules! digest {
        ($leaf:ident) => {
            leaf!((state: *mut u8, data: *const u8, bytes: u32) => {
                crypto::digest(RuntimeCall::$leaf, state, data, bytes);
                0u32
            })
        };
    }
    Some(match call {
        RuntimeCall::FindByte => leaf!((text: *const u8, count: u32, byte: u32) => {
            search(view(text, count), |text| find_byte(text, byte as u8))
        }),
        RuntimeCall::FindChar => leaf!((text: *const u16, count: u32, char: u32) => {
            search(view(text, count), |text| find_char(text, char as u16))
        }),
        RuntimeCall::FindBytes => leaf!((text: *const u8, count: u32, wanted: *const u8, length: u32) => {
            search(view(text, count), |text| find_bytes(text, view(wanted, length)))
        }),
        RuntimeCall::FindChars => leaf!((text: *const u16, count: u32, wanted: *const u16, length: u32) => {
            search(view(text, count), |text| find_chars(text, view(wanted, length)))
        }),
        RuntimeCall::FindBytesInChars => leaf!((text: *const u16, count: u32, wanted: *const u8, length: u32) => {
            search(view(text, count), |text| find_chars(text, view(wanted, length)))
        }),
        RuntimeCall::Mismatch => leaf!((left: *const u8, right: *const u8, bytes: usize) => {
            mismatch(from_raw_parts(left, bytes), from_raw_parts(right, bytes)).map_or(u64::MAX, |offset| offset as u64)
        }),
        RuntimeCall::CountAscii => leaf!((bytes: *const u8, count: u32) => count_ascii(view(bytes, count)) as u32),
        RuntimeCall::WidenBytes => leaf!((to: *mut u16, from: *const u8, count: u32) => {
            widen(view_mut(to, count), view(from, count));
            count
        }),
        RuntimeCall::NarrowChars => leaf!((to: *mut u8, from: *const u16, count: u32, highest: u32) => {
            narrow(view_mut(to, count), view(from, count), highest as u16) as u32
        }),
        RuntimeCall::HashUnsignedBytes => hash!(u8),
        RuntimeCall::HashBytes => hash!(i8),
        RuntimeCall::HashChars => hash!(u16),
        RuntimeCall::HashInts => hash!(i32),
        RuntimeCall::MultiplyDigits => {
            leaf!((z: *const Cell<u32>, x: *const Cell<u32>, x_count: u32, y: *const Cell<u32>, y_count: u32) => {
                digits::multiply(view(z, x_count + y_count), view(x, x_count), view(y, y_count));
                0u32
            })
        }
        RuntimeCall::MultiplyModular => leaf!((
            z: *const Cell<u32>, x: *const Cell<u32>, y: *const Cell<u32>, modulus: *const Cell<u32>, count: u32, inverse: u64
        ) => {
            digits::multiply_modular(view(z, count), view(x, count), view(y, count), view(modulus, count), inverse);
            0u32
        }),
        RuntimeCall::SortInts => sort!(i32, identity, sort::ints),
        RuntimeCall::SortLongs => sort!(i64, identity, <[i64]>::sort),
        RuntimeCall::SortFloats => sort!(i32, sort::order_float, sort::ints),
        RuntimeCall::SortDoubles => sort!(i64, sort::order_double, <[i64]>::sort),

        RuntimeCall::AesEncrypt => aes!(AesEncrypt),
        RuntimeCall::AesDecrypt => aes!(AesDecrypt),
        RuntimeCall::AesCount => aes!(AesCount with state),
        RuntimeCall::AesEncryptChained => aes!(AesEncryptChained with state),
        RuntimeCall::AesDecryptChained => aes!(AesDecryptChained with state),
        RuntimeCall::Ghash => leaf!((state: *mut [u64; 2], key: *const [u64; 2], data: *const u8, bytes: u32) => {
            crypto::ghash(state, key, data, bytes)
        }),
        RuntimeCall::ChaCha20 => leaf!((state: *const [u32; 16], to: *mut u8) => {
            let (state, to) = (&*state, &mut *to.cast());
            target::host::bulk::with_wide_vectors(#[inline(always)] || stream::chacha20(state, to));
            0u32
        }),
        RuntimeCall::Poly1305 => {
            leaf!((sum: *mut [i64; 5], key: *const [i64; 5], data: *const [u8; 16], bytes: u32) => {
                let key = *key;
                stream::poly1305(&mut *sum, &key, view(data, bytes / 16));
                0u32
            })
        }
        RuntimeCall::Md5 => digest!(Md5),
        RuntimeCall::Sha1 => digest!(Sha1),
        RuntimeCall::Sha256 => digest!(Sha256),
        RuntimeCall::Sha512 => digest!(Sha512),
        RuntimeCall::Crc32c => {
            leaf!((data: *const u8, count: u32, sum: u32) => target::host::bulk::crc32c(sum, view(data, count)))
        }
        RuntimeCall::EncodeBase64 => leaf!((to: *mut u8, from: *const u8, groups: u32, is_url: u32) => {
            encode_base64(is_url != 0, view_mut(to, 4 * groups), view(from, 3 * groups))
        }),
        RuntimeCall::DecodeBase64 => leaf!((to: *mut u8, from: *const u8, groups: u32, is_url: u32) => {
            decode_base64(is_url != 0, view_mut(to, 3 * groups), view(from, 4 * groups)) as u32
        }),
        _ => return None,
    })
}

unsafe fn view<'a, T>(data: *const T, count: u32) -> &'a [T] {
    // SAFETY: see `leaf`.
    unsafe { from_raw_parts(data, count as usize) }
}

unsafe fn view_mut<'a, T>(data: *mut T, count: u32) -> &'a mut [T] {
    // SAFETY: see `leaf`. The plugins rule out that the same array is read.
    unsafe { from_raw_parts_mut(data, count as usize) }
}

/// An engine for the groups that the processor's own loop leaves, and the alphabet's last two letters.
fn base64(is_url: bool) -> (&'static GeneralPurpose, [u8; 2]) {
    if is_url { (&URL_SAFE_NO_PAD, *b"-_") } else { (&STANDARD_NO_PAD, *b"+/") }
}

fn encode_base64(is_url: bool, to: &mut [u8], from: &[u8]) -> bool {
    let (engine, last) = base64(is_url);
    let done = target::host::bulk::encode_base64(to, from, last);
    engine.encode_slice(&from[3 * done..], &mut to[4 * done..]).is_ok()
}

fn decode_base64(is_url: bool, to: &mut [u8], from: &[u8]) -> usize {
    let (engine, last) = base64(is_url);
    let done = target::host::bulk::decode_base64(to, from, last);
    let (to, from) = (&mut to[3 * done..], &from[4 * done..]);
    let written = engine.decode_slice(from, to).or_else(|error| match error {
        DecodeSliceError::DecodeError(DecodeError::InvalidByte(index, _)) => {
            engine.decode_slice(&from[..index / 4 * 4], to)
        }
        error => Err(error),
    });
    3 * done + written.unwrap_or(0)
}
