//! Searching and narrowing chars, in blocks. The caller does the chars that are left.
#![expect(unsafe_code, reason = "calls functions that need extensions")]

use std::arch::x86_64::{
    __m128i, __m256i, _mm_and_si128, _mm_cmpeq_epi16, _mm_movemask_epi8, _mm_or_si128, _mm_packus_epi16,
    _mm_set1_epi16, _mm_setzero_si128, _mm_subs_epu16, _mm256_and_si256, _mm256_cmpeq_epi16, _mm256_movemask_epi8,
    _mm256_or_si256, _mm256_packus_epi16, _mm256_permute4x64_epi64, _mm256_set1_epi16, _mm256_testc_si256,
};
use std::mem::transmute;

/// From so many chars on, AVX2 is worth a call.
const LONG: usize = 96;

/// Copies whole blocks of chars to bytes, up to one with a char above `highest`, which is all ones. Returns how many
/// chars that were.
#[inline]
pub fn narrow(to: &mut [u8], from: &[u16], highest: u16) -> usize {
    let is_wide = from.len() >= LONG && is_x86_feature_detected!("avx2");
    // SAFETY: the processor has the extension.
    let done = if is_wide { unsafe { narrow_long(to, from, highest) } } else { 0 };
    // SAFETY: blocks and vectors are plain bytes, and every processor has SSE2.
    let copy = |(to, &from): (&mut [u8; 16], &[u16; 16])| unsafe {
        let [low, high] = transmute::<[u16; 16], [__m128i; 2]>(from);
        let excess = _mm_subs_epu16(_mm_or_si128(low, high), _mm_set1_epi16(highest.cast_signed()));
        let fits = _mm_movemask_epi8(_mm_cmpeq_epi16(excess, _mm_setzero_si128())) == 0xffff;
        fits.then(|| *to = transmute::<__m128i, [u8; 16]>(_mm_packus_epi16(low, high)))
    };
    done + 16 * to[done..].as_chunks_mut().0.iter_mut().zip(from[done..].as_chunks().0).map_while(copy).count()
}

#[target_feature(enable = "avx2")]
fn narrow_long(to: &mut [u8], from: &[u16], highest: u16) -> usize {
    let mut done = 0;
    for (to, &from) in to.as_chunks_mut().0.iter_mut().zip(from.as_chunks().0) {
        // SAFETY: both types are plain bytes.
        let [low, high] = unsafe { transmute::<[u16; 32], [__m256i; 2]>(from) };
        if _mm256_testc_si256(_mm256_set1_epi16(highest.cast_signed()), _mm256_or_si256(low, high)) == 0 {
            break;
        }
        // Packing keeps the halves of a vector apart.
        let bytes = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packus_epi16(low, high));
        // SAFETY: both types are plain bytes.
        *to = unsafe { transmute::<__m256i, [u8; 32]>(bytes) };
        done += 32;
    }
    done
}

/// An index before which two texts lack a pair: the first char in the one, and the second at the same index in the
/// other. The second text is not the longer.
#[inline(always)]
pub fn skip_to_pair(firsts: &[u16], seconds: &[u16], pair: [u16; 2]) -> usize {
    let is_wide = seconds.len() >= LONG && is_x86_feature_detected!("avx2");
    // SAFETY: the processor has the extension.
    let mut passed = if is_wide { unsafe { skip_long(firsts, seconds, pair) } } else { 0 };
    for (&a, &b) in firsts[passed..].as_chunks().0.iter().zip(seconds[passed..].as_chunks().0) {
        // SAFETY: blocks and vectors are plain bytes, and every processor has SSE2.
        let found = unsafe {
            let equal = |block, char: u16| {
                _mm_cmpeq_epi16(transmute::<[u16; 8], __m128i>(block), _mm_set1_epi16(char.cast_signed()))
            };
            _mm_movemask_epi8(_mm_and_si128(equal(a, pair[0]), equal(b, pair[1])))
        };
        if found != 0 {
            return passed + found.trailing_zeros() as usize / 2;
        }
        passed += 8;
    }
    passed
}

#[target_feature(enable = "avx2")]
fn skip_long(firsts: &[u16], seconds: &[u16], pair: [u16; 2]) -> usize {
    let (first, second, mut passed) =
        (_mm256_set1_epi16(pair[0].cast_signed()), _mm256_set1_epi16(pair[1].cast_signed()), 0);
    for (&a, &b) in firsts.as_chunks().0.iter().zip(seconds.as_chunks().0) {
        // SAFETY: both types are plain bytes.
        let [a0, a1, b0, b1] = unsafe { transmute::<[[u16; 32]; 2], [__m256i; 4]>([a, b]) };
        let low = _mm256_and_si256(_mm256_cmpeq_epi16(a0, first), _mm256_cmpeq_epi16(b0, second));
        let high = _mm256_and_si256(_mm256_cmpeq_epi16(a1, first), _mm256_cmpeq_epi16(b1, second));
        if _mm256_movemask_epi8(_mm256_or_si256(low, high)) != 0 {
            break;
        }
        passed += 32;
    }
    passed
}
