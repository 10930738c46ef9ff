//! Products of `BigInteger`'s magnitudes, which have digits of 32 bits, the highest first.
//!
//! The work is done in digits of 64 bits, the lowest first.

use std::cell::Cell;

use smallvec::SmallVec;
use target::host::bulk::add_product;

/// A product may overwrite a factor.
pub(super) type Magnitude = [Cell<u32>];

/// Enough for Montgomery's product of 4096 bits.
type Scratch = SmallVec<[u64; 5 * 64]>;

fn pack<'a>(to: &'a mut [u64], magnitude: &Magnitude) -> &'a [u64] {
    let (odd, pairs) = magnitude.as_rchunks::<2>();
    for (digit, [high, low]) in to.iter_mut().zip(pairs.iter().rev()) {
        *digit = u64::from(high.get()) << 32 | u64::from(low.get());
    }
    if let [highest] = odd {
        to[pairs.len()] = highest.get().into();
    }
    to
}

fn unpack(magnitude: &Magnitude, digits: &[u64]) {
    let (odd, pairs) = magnitude.as_rchunks::<2>();
    for (&digit, [high, low]) in digits.iter().zip(pairs.iter().rev()) {
        high.set((digit >> 32) as u32);
        low.set(digit as u32);
    }
    if let [highest] = odd {
        highest.set(digits[pairs.len()] as u32);
    }
}

/// Packs the factors into `scratch`, which is zero, and returns their product and what is left.
fn multiply_in<'a>(scratch: &'a mut [u64], x: &Magnitude, y: &Magnitude) -> (&'a mut [u64], &'a mut [u64]) {
    let (first, rest) = scratch.split_at_mut(x.len().div_ceil(2));
    let (second, rest) = rest.split_at_mut(y.len().div_ceil(2));
    let (product, rest) = rest.split_at_mut(first.len() + second.len());
    let (x, y) = (pack(first, x), pack(second, y));
    let (short, long) = if x.len() < y.len() { (x, y) } else { (y, x) };
    for (shift, &factor) in short.iter().enumerate() {
        product[shift + long.len()] = add_product(&mut product[shift..], long, factor);
    }
    (product, rest)
}

pub(super) fn multiply(product: &Magnitude, x: &Magnitude, y: &Magnitude) {
    let mut scratch = Scratch::new();
    scratch.resize(x.len() + y.len() + 2, 0);
    unpack(product, multiply_in(&mut scratch, x, y).0);
}

/// `x * y / 2^(64 * n)` modulo a modulus of `n` digits, where `inverse * modulus` is -1 modulo `2^64`.
pub(super) fn multiply_modular(product: &Magnitude, x: &Magnitude, y: &Magnitude, modulus: &Magnitude, inverse: u64) {
    let (length, mut overflows) = (modulus.len() / 2, false);
    let mut scratch = Scratch::new();
    scratch.resize(5 * length, 0);
    let (value, rest) = multiply_in(&mut scratch, x, y);
    let modulus = pack(rest, modulus);
    for shift in 0..length {
        let factor = value[shift].wrapping_mul(inverse);
        let carry = add_product(&mut value[shift..], modulus, factor);
        (value[shift + length], overflows) = value[shift + length].carrying_add(carry, overflows);
    }
    let value = &mut value[length..];
    while overflows || value.iter().rev().ge(modulus.iter().rev()) {
        let mut borrows = false;
        for (digit, &subtrahend) in value.iter_mut().zip(modulus) {
            (*digit, borrows) = digit.borrowing_sub(subtrahend, borrows);
        }
        overflows &= !borrows;
    }
    unpack(product, value);
}
