//! Loops over whole strings, numbers and messages that compiled code calls. The compiler's plugins have checked the
//! ranges, and have bounded them, since a leaf reaches no safepoint.
//!
//! The work goes in blocks without an early exit, which Rust's compiler turns into vector instructions.
#![expect(unsafe_code, reason = "generated code passes arrays as addresses")]

pub(super) mod crypto;
mod digits;
mod md5;
mod stream;

use std::cell::Cell;
use std::convert::identity;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use abi::{MAX_SCAN_SIZE, RuntimeCall, SEARCH_UNFINISHED};
use base64::engine::general_purpose::{GeneralPurpose, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use base64::{DecodeError, DecodeSliceError, Engine};
use target::host::bulk::Block;

const BLOCK: usize = 16;
const LANES: usize = 32;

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
        ($type:ty, $key:expr) => {
            leaf!((data: *const Cell<$type>, count: u32) => sort(view(data, count), $key))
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
            search(view(text, count), |text| memchr::memmem::find(text, view(wanted, length)))
        }),
        RuntimeCall::Mismatch => leaf!((left: *const u8, right: *const u8, bytes: usize) => {
            mismatch(from_raw_parts(left, bytes), from_raw_parts(right, bytes)).map_or(u64::MAX, |offset| offset as u64)
        }),
        RuntimeCall::CountAscii => leaf!((bytes: *const u8, count: u32) => count_ascii(view(bytes, count)) as u32),
        RuntimeCall::WidenBytes => leaf!((to: *mut u16, from: *const u8, count: u32) => {
            view_mut(to, count).iter_mut().zip(view(from, count)).for_each(|(to, &from)| *to = from.into());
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
        RuntimeCall::SortInts => sort!(i32, identity),
        RuntimeCall::SortLongs => sort!(i64, identity),
        RuntimeCall::SortFloats => sort!(i32, order_float),
        RuntimeCall::SortDoubles => sort!(i64, order_double),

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

/// Runs `find` on as much of the text as a leaf may scan.
#[inline(always)]
fn search<T>(text: &[T], find: impl FnOnce(&[T]) -> Option<usize>) -> u32 {
    let scanned = text.len().min(MAX_SCAN_SIZE as usize / size_of::<T>());
    let missing = if scanned < text.len() { SEARCH_UNFINISHED } else { -1 };
    find(&text[..scanned]).map_or(missing.cast_unsigned(), |position| position as u32)
}

/// Most texts are words, for which choosing among vector instructions takes longer than the search.
fn find_byte(text: &[u8], wanted: u8) -> Option<usize> {
    if text.len() < BLOCK { text.iter().position(|&byte| byte == wanted) } else { memchr::memchr(wanted, text) }
}

fn find_char(text: &[u16], wanted: u16) -> Option<usize> {
    let lacks = |block: &&[u16; BLOCK]| !block.iter().fold(false, |found, &char| found | (char == wanted));
    let passed = BLOCK * text.as_chunks::<BLOCK>().0.iter().take_while(lacks).count();
    Some(passed + text[passed..].iter().position(|&char| char == wanted)?)
}

fn mismatch(left: &[u8], right: &[u8]) -> Option<usize> {
    /// The bytes in the equal blocks at the start.
    #[inline(always)]
    fn equal_blocks<const N: usize>(left: &[u8], right: &[u8]) -> usize {
        let is_equal = |(a, b): &(&[u8; N], &[u8; N])| a.iter().zip(*b).fold(0, |all, (a, b)| all | a ^ b) == 0;
        N * left.as_chunks().0.iter().zip(right.as_chunks().0).take_while(is_equal).count()
    }
    let mut passed = 0;
    if left.len() >= 8 * LANES {
        passed = target::host::bulk::with_wide_vectors(|| equal_blocks::<{ 4 * LANES }>(left, right));
    }
    while let (Some(&a), Some(&b)) = (left[passed..].first_chunk(), right[passed..].first_chunk()) {
        match u64::from_le_bytes(a) ^ u64::from_le_bytes(b) {
            0 => passed += size_of::<u64>(),
            difference => return Some(passed + difference.trailing_zeros() as usize / 8),
        }
    }
    (passed..left.len()).find(|&index| left[index] != right[index])
}

fn count_ascii(bytes: &[u8]) -> usize {
    let blocks = bytes.as_chunks::<BLOCK>().0.iter();
    let whole =
        BLOCK * blocks.take_while(|&&block| u128::from_ne_bytes(block) & u128::from_ne_bytes([0x80; _]) == 0).count();
    whole + bytes[whole..].iter().take_while(|byte| byte.is_ascii()).count()
}

/// Copies up to the first char above `highest`, which is all ones, and returns how many that were.
fn narrow(to: &mut [u8], from: &[u16], highest: u16) -> usize {
    let mut done = 0;
    for (to, from) in to.as_chunks_mut::<BLOCK>().0.iter_mut().zip(from.as_chunks::<BLOCK>().0) {
        if from.iter().fold(0, |all, &char| all | char) > highest {
            break;
        }
        *to = from.map(|char| char as u8);
        done += BLOCK;
    }
    let rest = to[done..].iter_mut().zip(&from[done..]).take_while(|&(_, &char)| char <= highest);
    done + rest.map(|(to, &char)| *to = char as u8).count()
}

/// `31 * hash + element` for each element. Within a block, no product waits for another.
fn hash<T: Copy + Into<i32>>(elements: &[T], initial: i32) -> i32 {
    const STEP: usize = 8;
    let (mut initial, mut elements) = (initial, elements);
    if elements.len() >= 4 * LANES {
        let (rows, rest) = elements.as_chunks();
        (initial, elements) = (target::host::bulk::with_wide_vectors(|| hash_by_lanes(rows, initial)), rest);
    }
    let weight = |distance: usize| 31i32.wrapping_pow(distance as u32);
    let (blocks, rest) = elements.as_chunks::<STEP>();
    let hash = blocks.iter().fold(initial, |hash, block| {
        let terms =
            std::array::from_fn::<_, STEP, _>(|index| block[index].into().wrapping_mul(weight(STEP - 1 - index)));
        hash.wrapping_mul(weight(STEP)).wrapping_add(terms.into_iter().fold(0, i32::wrapping_add))
    });
    rest.iter().fold(hash, |hash, &element| hash.wrapping_mul(31).wrapping_add(element.into()))
}

/// Hashes each column on its own, and weighs them at the end.
#[inline(always)]
fn hash_by_lanes<T: Copy + Into<i32>>(rows: &[[T; LANES]], initial: i32) -> i32 {
    let mut lanes = [0; LANES];
    lanes[LANES - 1] = initial;
    for row in rows {
        for (lane, &element) in lanes.iter_mut().zip(row) {
            *lane = lane.wrapping_mul(31i32.wrapping_pow(LANES as u32)).wrapping_add(element.into());
        }
    }
    lanes.into_iter().fold(0, |hash, lane| hash.wrapping_mul(31).wrapping_add(lane))
}

/// Sorts a copy, since another thread may write to the array. This sort merges the runs that it finds, as Java's does.
/// `key` is its own inverse.
fn sort<T: Copy + Ord>(elements: &[Cell<T>], key: impl Fn(T) -> T) -> u32 {
    let mut keys: Vec<_> = elements.iter().map(|it| key(it.get())).collect();
    keys.sort();
    elements.iter().zip(keys).for_each(|(it, sorted)| it.set(key(sorted)));
    0
}

/// Between the bits of a `float` and an integer with the same order, in either direction.
fn order_float(bits: i32) -> i32 {
    bits ^ (bits >> 31 & i32::MAX)
}

fn order_double(bits: i64) -> i64 {
    bits ^ (bits >> 63 & i64::MAX)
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
