//! The loops of [`crate::host::bulk`]. Asking for extensions is slow in a virtual machine, so nothing asks before its
//! first use.
#![expect(unsafe_code, reason = "calls functions that need extensions")]

mod base64;
mod chars;

use std::arch::asm;
use std::arch::x86_64::{
    __m128i, _mm_aesdec_si128, _mm_aesdeclast_si128, _mm_aesenc_si128, _mm_aesenclast_si128, _mm_clmulepi64_si128,
    _mm_crc32_u8, _mm_crc32_u64, _mm_cvtsi64_si128, _mm_cvtsi128_si64, _mm_set_epi8, _mm_setzero_si128,
    _mm_shuffle_epi8, _mm_shuffle_epi32, _mm_slli_si128, _mm_srli_si128, _mm_xor_si128,
};

use std::mem::transmute;

pub use base64::{decode_base64, encode_base64};
pub use chars::{narrow, skip_to_pair};

use crate::host::bulk::{Block, Mode};

/// How many independent blocks it takes to hide the latency of a round or a multiplication.
const BATCH: usize = 8;
const MAX_ROUND_KEYS: usize = 15;

/// Runs `work`, compiled for AVX2 if the processor has it. That reaches only what `work` inlines.
#[inline]
pub fn with_wide_vectors<T>(work: impl FnOnce() -> T) -> T {
    #[target_feature(enable = "avx2")]
    fn run<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    // SAFETY: the processor has the extension.
    if is_x86_feature_detected!("avx2") { unsafe { run(work) } } else { work() }
}

fn vector(bytes: [u8; 16]) -> __m128i {
    // SAFETY: both types are 16 plain bytes.
    unsafe { transmute(bytes) }
}

fn bytes(vector: __m128i) -> [u8; 16] {
    // SAFETY: both types are 16 plain bytes.
    unsafe { transmute(vector) }
}

/// `schedule` has the round keys as big-endian words. One for decryption is that of the equivalent inverse cipher
/// (FIPS 197, 5.3.5), with its last round key first.
pub fn aes(mode: Mode<'_>, schedule: &[u32], to: &[Block], from: &[Block]) -> bool {
    let is_possible = is_x86_feature_detected!("aes") && is_x86_feature_detected!("ssse3");
    // SAFETY: the processor has the extensions.
    is_possible && [44, 52, 60].contains(&schedule.len()) && unsafe { apply(mode, schedule, to, from) }
}

#[target_feature(enable = "aes,ssse3")]
fn apply(mode: Mode<'_>, schedule: &[u32], to: &[Block], from: &[Block]) -> bool {
    let mut keys = [_mm_setzero_si128(); MAX_ROUND_KEYS];
    let keys = &mut keys[..schedule.len() / 4];
    let swap_words = _mm_set_epi8(12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3);
    for (key, &words) in keys.iter_mut().zip(schedule.as_chunks::<4>().0) {
        // SAFETY: both types are 16 plain bytes.
        *key = _mm_shuffle_epi8(unsafe { transmute::<[u32; 4], __m128i>(words) }, swap_words);
    }
    let ((to_batches, to_rest), (from_batches, from_rest)) = (to.as_chunks::<BATCH>(), from.as_chunks::<BATCH>());
    for (to, from) in to_batches.iter().zip(from_batches) {
        apply_to_batch(mode, keys, to, from);
    }
    for (to, from) in to_rest.iter().zip(from_rest) {
        apply_to_batch(mode, keys, std::array::from_ref(to), std::array::from_ref(from));
    }
    true
}

#[target_feature(enable = "aes,ssse3")]
fn apply_to_batch<const N: usize>(mode: Mode<'_>, keys: &[__m128i], to: &[Block; N], from: &[Block; N]) {
    let input = from.each_ref().map(|block| vector(block.get()));
    let mut output = input;
    match mode {
        Mode::Encrypt => encrypt(keys, &mut output),
        Mode::Decrypt => decrypt(keys, &mut output),
        Mode::Count(counter) => {
            let mut next = u128::from_be_bytes(counter.get());
            for block in &mut output {
                (*block, next) = (vector(next.to_be_bytes()), next.wrapping_add(1));
            }
            counter.set(next.to_be_bytes());
            encrypt(keys, &mut output);
            for (block, &input) in output.iter_mut().zip(&input) {
                *block = _mm_xor_si128(*block, input);
            }
        }
        Mode::EncryptChained(previous) => {
            for block in &mut output {
                *block = _mm_xor_si128(*block, vector(previous.get()));
                encrypt(keys, std::array::from_mut(block));
                previous.set(bytes(*block));
            }
        }
        Mode::DecryptChained(previous) => {
            decrypt(keys, &mut output);
            for (block, &input) in output.iter_mut().zip(&input) {
                *block = _mm_xor_si128(*block, vector(previous.replace(bytes(input))));
            }
        }
    }
    to.iter().zip(output).for_each(|(to, block)| to.set(bytes(block)));
}

#[inline]
#[target_feature(enable = "aes")]
fn encrypt<const N: usize>(keys: &[__m128i], blocks: &mut [__m128i; N]) {
    let [first, middle @ .., last] = keys else { unreachable!("a schedule has at least 11 keys") };
    blocks.iter_mut().for_each(|block| *block = _mm_xor_si128(*block, *first));
    for key in middle {
        blocks.iter_mut().for_each(|block| *block = _mm_aesenc_si128(*block, *key));
    }
    blocks.iter_mut().for_each(|block| *block = _mm_aesenclast_si128(*block, *last));
}

#[inline]
#[target_feature(enable = "aes")]
fn decrypt<const N: usize>(keys: &[__m128i], blocks: &mut [__m128i; N]) {
    let [last, first, middle @ ..] = keys else { unreachable!("a schedule has at least 11 keys") };
    blocks.iter_mut().for_each(|block| *block = _mm_xor_si128(*block, *first));
    for key in middle {
        blocks.iter_mut().for_each(|block| *block = _mm_aesdec_si128(*block, *key));
    }
    blocks.iter_mut().for_each(|block| *block = _mm_aesdeclast_si128(*block, *last));
}

/// Hashes blocks into `state`. That and the key are blocks read as big-endian numbers.
pub fn ghash(state: &mut u128, key: u128, blocks: &[[u8; 16]]) -> bool {
    let is_possible = is_x86_feature_detected!("pclmulqdq") && is_x86_feature_detected!("ssse3");
    if is_possible {
        // SAFETY: the processor has the extensions.
        *state = unsafe { hash_blocks(*state, key, blocks) };
    }
    is_possible
}

/// The terms of POLYVAL's modulus below x^128. GHASH is POLYVAL on reversed bytes, with the key times x (RFC 8452).
const MODULUS: u128 = 0xc2 << 120 | 1;

#[target_feature(enable = "pclmulqdq,ssse3")]
fn hash_blocks(state: u128, key: u128, blocks: &[[u8; 16]]) -> u128 {
    let key = vector(((key << 1) ^ (MODULUS & (key.cast_signed() >> 127).cast_unsigned())).to_le_bytes());
    let reverse = _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    let mut state = vector(state.to_le_bytes());
    let (batches, rest) = blocks.as_chunks::<BATCH>();
    if !batches.is_empty() {
        let mut powers = [key; BATCH];
        for index in (0..BATCH - 1).rev() {
            powers[index] = sum_of_products([powers[index + 1]], [key]);
        }
        for batch in batches {
            let mut terms = batch.map(vector);
            terms.iter_mut().for_each(|term| *term = _mm_shuffle_epi8(*term, reverse));
            terms[0] = _mm_xor_si128(terms[0], state);
            state = sum_of_products(terms, powers);
        }
    }
    for &block in rest {
        state = sum_of_products([_mm_xor_si128(state, _mm_shuffle_epi8(vector(block), reverse))], [key]);
    }
    u128::from_le_bytes(bytes(state))
}

/// In POLYVAL's field, where a product is also divided by x^128. One reduction serves all terms.
#[inline]
#[target_feature(enable = "pclmulqdq")]
fn sum_of_products<const N: usize>(left: [__m128i; N], right: [__m128i; N]) -> __m128i {
    const SWAP_HALVES: i32 = 0b01_00_11_10;
    let [mut low, mut middle, mut high] = [_mm_setzero_si128(); 3];
    for (&a, &b) in left.iter().zip(&right) {
        low = _mm_xor_si128(low, _mm_clmulepi64_si128::<0x00>(a, b));
        middle = _mm_xor_si128(middle, _mm_clmulepi64_si128::<0x01>(a, b));
        middle = _mm_xor_si128(middle, _mm_clmulepi64_si128::<0x10>(a, b));
        high = _mm_xor_si128(high, _mm_clmulepi64_si128::<0x11>(a, b));
    }
    low = _mm_xor_si128(low, _mm_slli_si128::<8>(middle));
    high = _mm_xor_si128(high, _mm_srli_si128::<8>(middle));
    for _ in 0..2 {
        let multiple = _mm_clmulepi64_si128::<0x10>(low, vector(MODULUS.to_le_bytes()));
        low = _mm_xor_si128(_mm_shuffle_epi32::<SWAP_HALVES>(low), multiple);
    }
    _mm_xor_si128(low, high)
}

/// Adds `x * factor` to the start of `sum`, and returns the carry. The lowest digit is first.
#[inline]
pub fn add_product(sum: &mut [u64], x: &[u64], factor: u64) -> u64 {
    const UNROLLED: usize = 4;
    let has_two_carries = is_x86_feature_detected!("adx") && is_x86_feature_detected!("bmi2");
    let groups = if has_two_carries { x.len() / UNROLLED } else { 0 };
    let (first, grouped) = x.split_at(x.len() - groups * UNROLLED);
    let (first_sum, grouped_sum) = sum[..x.len()].split_at_mut(first.len());
    let mut carry = 0;
    for (sum, &digit) in first_sum.iter_mut().zip(first) {
        (*sum, carry) = digit.carrying_mul_add(factor, *sum, carry);
    }
    if groups == 0 {
        return carry;
    }
    // The high halves add up through the carry flag and the old sum through the overflow flag, so the loop's own
    // instructions must change neither.
    // SAFETY: the processor has the extensions, and both slices have so many groups.
    unsafe {
        asm!(
            "xor {low:e}, {low:e}",
            "2:",
            ".irp at, 0, 16",
            "mulx {high}, {low}, [{x} + \\at]",
            "adcx {low}, {carry}",
            "adox {low}, [{sum} + \\at]",
            "mov [{sum} + \\at], {low}",
            "mulx {carry}, {low}, [{x} + \\at + 8]",
            "adcx {low}, {high}",
            "adox {low}, [{sum} + \\at + 8]",
            "mov [{sum} + \\at + 8], {low}",
            ".endr",
            "lea {x}, [{x} + 32]",
            "lea {sum}, [{sum} + 32]",
            "lea rcx, [rcx - 1]",
            "jrcxz 3f",
            "jmp 2b",
            "3:",
            "adcx {carry}, rcx",
            "adox {carry}, rcx",
            x = inout(reg) grouped.as_ptr() => _,
            sum = inout(reg) grouped_sum.as_mut_ptr() => _,
            carry = inout(reg) carry,
            low = out(reg) _,
            high = out(reg) _,
            inout("rcx") groups => _,
            in("rdx") factor,
            options(nostack),
        );
    }
    carry
}

/// Goes on from `sum`, which is not inverted before or after.
pub fn crc32c(sum: u32, bytes: &[u8]) -> u32 {
    #[target_feature(enable = "sse4.2")]
    fn update(sum: u32, bytes: &[u8]) -> u32 {
        let (words, rest) = bytes.as_chunks();
        let sum = words.iter().fold(sum.into(), |sum, &word| _mm_crc32_u64(sum, u64::from_le_bytes(word)));
        rest.iter().fold(sum as u32, |sum, &byte| _mm_crc32_u8(sum, byte))
    }
    let rounds = bytes.as_chunks().0.as_chunks().0.as_chunks().0;
    let has_streams = !rounds.is_empty() && is_x86_feature_detected!("pclmulqdq");
    // SAFETY: SSE4.2 is part of x86-64-v2, which all generated code needs. The processor has the other extension.
    unsafe {
        if has_streams { update(in_streams(sum, rounds), &bytes[size_of_val(rounds)..]) } else { update(sum, bytes) }
    }
}

/// The words of each of three streams, which together hide the latency of the instruction.
const CRC_STREAM: usize = 64;

/// What to multiply a sum by, to pass over so many words. The product and its reduction bring x^33 more.
const fn crc_factor(words: usize) -> u64 {
    const POLYNOMIAL: u32 = 0x82f6_3b78;
    let (mut power, mut exponent) = (1 << 31, 64 * words - 33);
    while exponent > 0 {
        power = (power >> 1) ^ (POLYNOMIAL * (power & 1));
        exponent -= 1;
    }
    power as u64
}

#[target_feature(enable = "sse4.2,pclmulqdq")]
fn in_streams(sum: u32, rounds: &[[[[u8; 8]; CRC_STREAM]; 3]]) -> u32 {
    let pass = |sum: u64, factor: u64| {
        let [sum, factor] = [sum, factor].map(|it| _mm_cvtsi64_si128(it.cast_signed()));
        _mm_crc32_u64(0, _mm_cvtsi128_si64(_mm_clmulepi64_si128::<0>(sum, factor)).cast_unsigned())
    };
    let mut sum = u64::from(sum);
    for streams in rounds {
        let mut sums = [sum, 0, 0];
        for index in 0..CRC_STREAM {
            for (sum, stream) in sums.iter_mut().zip(streams) {
                *sum = _mm_crc32_u64(*sum, u64::from_le_bytes(stream[index]));
            }
        }
        sum = pass(sums[0], const { crc_factor(2 * CRC_STREAM) })
            ^ pass(sums[1], const { crc_factor(CRC_STREAM) })
            ^ sums[2];
    }
    sum as u32
}
