//! Loops over whole strings and numbers that compiled code calls. The compiler's plugins have checked the ranges.
//!
//! The work goes in blocks without an early exit, which Rust's compiler turns into vector instructions.
#![expect(unsafe_code, reason = "generated code passes arrays as addresses")]

use std::slice::{from_raw_parts, from_raw_parts_mut};

use abi::RuntimeCall;
use smallvec::{SmallVec, smallvec};

const BLOCK: usize = 16;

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
    Some(match call {
        RuntimeCall::FindByte => leaf!((text: *const u8, count: u32, byte: u32) => {
            position(memchr::memchr(byte as u8, view(text, count)))
        }),
        RuntimeCall::FindBytes => leaf!((text: *const u8, count: u32, wanted: *const u8, length: u32) => {
            position(memchr::memmem::find(view(text, count), view(wanted, length)))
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
            leaf!((z: *mut u32, x: *const u32, x_count: u32, y: *const u32, y_count: u32) => {
                let product = multiply(&pack(view(x, x_count)), &pack(view(y, y_count)));
                unpack(view_mut(z, x_count + y_count), &product);
                0u32
            })
        }
        RuntimeCall::MultiplyModular => {
            leaf!((z: *mut u32, x: *const u32, y: *const u32, modulus: *const u32, count: u32, inverse: u64) => {
                let [x, y, modulus] = [x, y, modulus].map(|digits| pack(view(digits, count)));
                unpack(view_mut(z, count), &montgomery_reduce(multiply(&x, &y), &modulus, inverse));
                0u32
            })
        }
        _ => return None,
    })
}

unsafe fn view<'a, T>(data: *const T, count: u32) -> &'a [T] {
    // SAFETY: see `leaf`.
    unsafe { from_raw_parts(data, count as usize) }
}

unsafe fn view_mut<'a, T>(data: *mut T, count: u32) -> &'a mut [T] {
    // SAFETY: see `leaf`. What is read from the same array was copied out before.
    unsafe { from_raw_parts_mut(data, count as usize) }
}

fn position(found: Option<usize>) -> u32 {
    found.map_or(u32::MAX, |position| position as u32)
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
    let weight = |distance: usize| 31i32.wrapping_pow(distance as u32);
    let (blocks, rest) = elements.as_chunks::<STEP>();
    let hash = blocks.iter().fold(initial, |hash, block| {
        let terms =
            std::array::from_fn::<_, STEP, _>(|index| block[index].into().wrapping_mul(weight(STEP - 1 - index)));
        hash.wrapping_mul(weight(STEP)).wrapping_add(terms.into_iter().fold(0, i32::wrapping_add))
    });
    rest.iter().fold(hash, |hash, &element| hash.wrapping_mul(31).wrapping_add(element.into()))
}

/// A natural number in digits of 64 bits, the lowest first. `BigInteger` has digits of 32, the highest first.
type Digits = SmallVec<[u64; 130]>;

fn pack(digits: &[u32]) -> Digits {
    digits.rchunks(2).map(|pair| pair.iter().fold(0, |digit, &half| digit << 32 | u64::from(half))).collect()
}

fn unpack(to: &mut [u32], digits: &[u64]) {
    for (index, half) in to.iter_mut().rev().enumerate() {
        *half = (digits[index / 2] >> (index % 2 * 32)) as u32;
    }
}

/// Adds `x * factor` to `sum`, which is as long as `x`, and returns the carry.
fn add_product(sum: &mut [u64], x: &[u64], factor: u64) -> u64 {
    sum.iter_mut().zip(x).fold(0, |carry, (sum, &digit)| {
        let high;
        (*sum, high) = digit.carrying_mul_add(factor, *sum, carry);
        high
    })
}

fn multiply(x: &[u64], y: &[u64]) -> Digits {
    let mut product: Digits = smallvec![0; x.len() + y.len()];
    for (shift, &factor) in y.iter().enumerate() {
        product[shift + x.len()] = add_product(&mut product[shift..shift + x.len()], x, factor);
    }
    product
}

/// `value / 2^(64 * n)` modulo a modulus of `n` digits, where `inverse * modulus` is -1 modulo `2^64`.
fn montgomery_reduce(mut value: Digits, modulus: &[u64], inverse: u64) -> Digits {
    let (length, mut overflows) = (modulus.len(), false);
    for shift in 0..length {
        let factor = value[shift].wrapping_mul(inverse);
        let carry = add_product(&mut value[shift..shift + length], modulus, factor);
        (value[shift + length], overflows) = value[shift + length].carrying_add(carry, overflows);
    }
    value.drain(..length);
    while overflows || value.iter().rev().ge(modulus.iter().rev()) {
        let mut borrows = false;
        for (digit, &subtrahend) in value.iter_mut().zip(modulus) {
            (*digit, borrows) = digit.borrowing_sub(subtrahend, borrows);
        }
        overflows &= !borrows;
    }
    value
}
