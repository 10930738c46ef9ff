//! The loops of [`crate::host::bulk`], with NEON and the extensions for AES, polynomials and CRC.

use std::arch::aarch64::*;
use std::arch::is_aarch64_feature_detected;
use std::mem::transmute;

use crate::host::bulk::{Block, Mode};

/// How many independent blocks hide the latency of a round or a multiplication.
const BATCH: usize = 4;

/// Runs `work`. Every processor has NEON, and goblet uses nothing wider.
#[inline]
pub fn with_wide_vectors<T>(work: impl FnOnce() -> T) -> T {
    work()
}

fn vector(bytes: [u8; 16]) -> uint8x16_t {
    // SAFETY: both types are 16 plain bytes.
    unsafe { transmute(bytes) }
}

fn bytes(vector: uint8x16_t) -> [u8; 16] {
    // SAFETY: both types are 16 plain bytes.
    unsafe { transmute(vector) }
}

/// `schedule` has the round keys as big-endian words. One for decryption is that of the equivalent inverse cipher
/// (FIPS 197, 5.3.5), with its last round key first.
pub fn aes(mode: Mode<'_>, schedule: &[u32], to: &[Block], from: &[Block]) -> bool {
    if !is_aarch64_feature_detected!("aes") || ![44, 52, 60].contains(&schedule.len()) {
        return false;
    }
    let mut keys = [vector([0; 16]); 15];
    let keys = &mut keys[..schedule.len() / 4];
    for (key, words) in keys.iter_mut().zip(schedule.as_chunks::<4>().0) {
        *key = vector(words.iter().fold(0, |key, &word| key << 32 | u128::from(word)).to_be_bytes());
    }
    if matches!(mode, Mode::Decrypt | Mode::DecryptChained(_)) {
        keys.rotate_left(1);
    }
    let count = to.len().min(from.len());
    let batched = if matches!(mode, Mode::EncryptChained(_)) { 0 } else { count - count % BATCH };
    // SAFETY: the processor has the extension.
    unsafe {
        apply::<BATCH>(mode, keys, &to[..batched], &from[..batched]);
        apply::<1>(mode, keys, &to[batched..], &from[batched..]);
    }
    true
}

#[target_feature(enable = "aes")]
fn apply<const N: usize>(mode: Mode<'_>, keys: &[uint8x16_t], to: &[Block], from: &[Block]) {
    let [rounds @ .., before_last, last] = keys else { unreachable!("a schedule has at least 11 keys") };
    let decrypts = matches!(mode, Mode::Decrypt | Mode::DecryptChained(_));
    for (to, from) in to.as_chunks::<N>().0.iter().zip(from.as_chunks::<N>().0) {
        let inputs = from.each_ref().map(|block| vector(block.get()));
        let mut states = inputs.map(|input| match mode {
            Mode::Count(next) => vector(next.replace(u128::from_be_bytes(next.get()).wrapping_add(1).to_be_bytes())),
            Mode::EncryptChained(previous) => veorq_u8(input, vector(previous.get())),
            _ => input,
        });
        // The instructions add the key before the substitution, and so the last key is left over.
        for &key in rounds {
            let round = |it| if decrypts { vaesimcq_u8(vaesdq_u8(it, key)) } else { vaesmcq_u8(vaeseq_u8(it, key)) };
            states = states.map(round);
        }
        for ((to, state), input) in to.iter().zip(states).zip(inputs) {
            let state = if decrypts { vaesdq_u8(state, *before_last) } else { vaeseq_u8(state, *before_last) };
            let output = veorq_u8(state, *last);
            to.set(bytes(match mode {
                Mode::Count(_) => veorq_u8(output, input),
                Mode::DecryptChained(previous) => veorq_u8(output, vector(previous.replace(bytes(input)))),
                _ => output,
            }));
            if let Mode::EncryptChained(previous) = mode {
                previous.set(bytes(output));
            }
        }
    }
}

/// Hashes blocks into `state`. That and the key are blocks read as big-endian numbers.
pub fn ghash(state: &mut u128, key: u128, blocks: &[[u8; 16]]) -> bool {
    // SAFETY: the processor has the extension, whose name in Rust covers `pmull`.
    is_aarch64_feature_detected!("aes").then(|| *state = unsafe { hash_blocks(*state, key, blocks) }).is_some()
}

/// The upper half of POLYVAL's modulus. GHASH is POLYVAL on reversed bytes, with the key times x (RFC 8452).
const MODULUS: u64 = 0xc2 << 56;

#[target_feature(enable = "aes")]
fn hash_blocks(state: u128, key: u128, blocks: &[[u8; 16]]) -> u128 {
    let key = (key << 1) ^ ((key >> 127) * (u128::from(MODULUS) << 64 | 1));
    let mut powers = [key; BATCH];
    for index in 1..BATCH.min(blocks.len()) {
        powers[index] = sum_of_products([(powers[index - 1], key)].into_iter());
    }
    blocks.chunks(BATCH).fold(state, |mut state, batch| {
        let terms = batch.iter().map(|&block| u128::from_be_bytes(block) ^ std::mem::take(&mut state));
        sum_of_products(terms.zip(powers[..batch.len()].iter().rev().copied()))
    })
}

/// In POLYVAL's field, where a product is also divided by x^128.
#[inline]
#[target_feature(enable = "aes")]
fn sum_of_products(factors: impl Iterator<Item = (u128, u128)>) -> u128 {
    let [mut low, mut middle, mut high] = [0; 3];
    for (a, b) in factors {
        let [a0, a1, b0, b1] = [a, a >> 64, b, b >> 64].map(|half| half as u64);
        low ^= vmull_p64(a0, b0);
        middle ^= vmull_p64(a0, b1) ^ vmull_p64(a1, b0);
        high ^= vmull_p64(a1, b1);
    }
    let reduce = |it: u128| it.rotate_left(64) ^ vmull_p64(it as u64, MODULUS);
    reduce(reduce(low ^ middle << 64)) ^ high ^ middle >> 64
}

/// Adds `x * factor` to the start of `sum`, and returns the carry. The lowest digit is first.
#[inline]
pub fn add_product(sum: &mut [u64], x: &[u64], factor: u64) -> u64 {
    sum[..x.len()].iter_mut().zip(x).fold(0, |mut carry, (sum, &digit)| {
        (*sum, carry) = digit.carrying_mul_add(factor, *sum, carry);
        carry
    })
}

/// Goes on from `sum`, which is not inverted before or after.
pub fn crc32c(sum: u32, bytes: &[u8]) -> u32 {
    #[target_feature(enable = "crc")]
    fn update(sum: u32, bytes: &[u8]) -> u32 {
        let (words, rest) = bytes.as_chunks();
        let sum = words.iter().fold(sum, |sum, &word| __crc32cd(sum, u64::from_le_bytes(word)));
        rest.iter().fold(sum, |sum, &byte| __crc32cb(sum, byte))
    }
    if is_aarch64_feature_detected!("crc") {
        // SAFETY: the processor has the extension.
        return unsafe { update(sum, bytes) };
    }
    let step = |sum: u32, _| (sum >> 1) ^ (0x82f6_3b78 * (sum & 1));
    bytes.iter().fold(sum, |sum, &byte| (0..8).fold(sum ^ u32::from(byte), step))
}

/// Copies whole blocks of chars to bytes, up to one with a char above `highest`. Returns how many chars that were.
#[inline]
pub fn narrow(to: &mut [u8], from: &[u16], highest: u16) -> usize {
    // SAFETY: every processor has NEON, and a block has the bytes of two vectors.
    let copy = |(to, from): (&mut [u8; 16], &[u16; 16])| unsafe {
        let uint16x8x2_t(low, high) = vld1q_u16_x2(from.as_ptr());
        let fits = vmaxvq_u16(vmaxq_u16(low, high)) <= highest;
        fits.then(|| *to = bytes(vmovn_high_u16(vmovn_u16(low), high)))
    };
    16 * to.as_chunks_mut().0.iter_mut().zip(from.as_chunks().0).map_while(copy).count()
}

/// An index before which two texts lack a pair: the first char in the one, and the second at the same index in the
/// other. The second text is not the longer.
#[inline]
pub fn skip_to_pair(firsts: &[u16], seconds: &[u16], pair: [u16; 2]) -> usize {
    // SAFETY: every processor has NEON, and a block has the bytes of a vector.
    let lacks = |&(a, b): &(&[u16; 8], &[u16; 8])| unsafe {
        let equal = |block: &[u16; 8], char| vceqq_u16(vld1q_u16(block.as_ptr()), vdupq_n_u16(char));
        vmaxvq_u16(vandq_u16(equal(a, pair[0]), equal(b, pair[1]))) == 0
    };
    8 * firsts.as_chunks().0.iter().zip(seconds.as_chunks().0).take_while(lacks).count()
}

fn alphabet(last: [u8; 2]) -> [u8; 64] {
    let mut letters = *b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    letters[62..].copy_from_slice(&last);
    letters
}

/// `last` are the letters for 62 and 63. Returns how many groups it has encoded.
pub fn encode_base64(to: &mut [u8], from: &[u8], last: [u8; 2]) -> usize {
    // SAFETY: every processor has NEON, and each block has the bytes that are moved.
    let encode = |(to, from): (&mut [u8; 64], &[u8; 48])| unsafe {
        let (letters, uint8x16x3_t(a, b, c)) = (vld1q_u8_x4(alphabet(last).as_ptr()), vld3q_u8(from.as_ptr()));
        let digits =
            [vshrq_n_u8::<2>(a), vsliq_n_u8::<4>(vshrq_n_u8::<4>(b), a), vsliq_n_u8::<2>(vshrq_n_u8::<6>(c), b), c];
        let [a, b, c, d] = digits.map(|digit| vqtbl4q_u8(letters, vandq_u8(digit, vdupq_n_u8(63))));
        vst4q_u8(to.as_mut_ptr(), uint8x16x4_t(a, b, c, d));
    };
    16 * to.as_chunks_mut().0.iter_mut().zip(from.as_chunks().0).map(encode).count()
}

/// The same for decoding. It stops before 16 groups that have anything but letters.
pub fn decode_base64(to: &mut [u8], from: &[u8], last: [u8; 2]) -> usize {
    if from.len() < 64 {
        return 0;
    }
    let mut digits = [u8::MAX; 128];
    alphabet(last).into_iter().zip(0..).for_each(|(letter, digit)| digits[usize::from(letter) % 128] = digit);
    // SAFETY: every processor has NEON, and each block has the bytes that are moved.
    let decode = |(to, from): (&mut [u8; 48], &[u8; 64])| unsafe {
        let (low, high) = (vld1q_u8_x4(digits.as_ptr()), vld1q_u8_x4(digits[64..].as_ptr()));
        let digit = |it| vqtbx4q_u8(vqtbx4q_u8(vdupq_n_u8(u8::MAX), low, it), high, vsubq_u8(it, vdupq_n_u8(64)));
        let uint8x16x4_t(a, b, c, d) = vld4q_u8(from.as_ptr());
        let [a, b, c, d] = [a, b, c, d].map(digit);
        let joined = uint8x16x3_t(
            vsliq_n_u8::<2>(vshrq_n_u8::<4>(b), a),
            vsliq_n_u8::<4>(vshrq_n_u8::<2>(c), b),
            vsliq_n_u8::<6>(d, c),
        );
        (vmaxvq_u8(vorrq_u8(vorrq_u8(a, b), vorrq_u8(c, d))) < 64).then(|| vst3q_u8(to.as_mut_ptr(), joined))
    };
    16 * to.as_chunks_mut().0.iter_mut().zip(from.as_chunks().0).map_while(decode).count()
}
