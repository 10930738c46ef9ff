//! Base64 on AVX2, eight groups at a time. The caller does the groups that are left.
#![expect(unsafe_code, reason = "calls functions that need extensions")]

use std::arch::x86_64::{
    __m256i, _mm256_add_epi8, _mm256_and_si256, _mm256_cmpeq_epi8, _mm256_cmpgt_epi8, _mm256_madd_epi16,
    _mm256_maddubs_epi16, _mm256_movemask_epi8, _mm256_mulhi_epu16, _mm256_mullo_epi16, _mm256_or_si256,
    _mm256_permutevar8x32_epi32, _mm256_set1_epi8, _mm256_set1_epi32, _mm256_setr_epi32, _mm256_shuffle_epi8,
    _mm256_sub_epi8, _mm256_subs_epu8,
};
use std::mem::transmute;

const GROUPS: usize = 8;

/// The two halves of a vector, which most instructions keep apart.
type Halves = [[u8; 16]; 2];

fn vector(halves: Halves) -> __m256i {
    // SAFETY: both types are 32 plain bytes.
    unsafe { transmute(halves) }
}

fn bytes(vector: __m256i) -> [u8; 32] {
    // SAFETY: both types are 32 plain bytes.
    unsafe { transmute(vector) }
}

/// `last` are the letters for 62 and 63. Returns how many groups it has encoded.
pub fn encode_base64(to: &mut [u8], from: &[u8], last: [u8; 2]) -> usize {
    // SAFETY: the processor has the extension.
    if is_x86_feature_detected!("avx2") { unsafe { encode(to, from, last) } } else { 0 }
}

/// The same for decoding. It stops before eight groups that have anything but letters.
pub fn decode_base64(to: &mut [u8], from: &[u8], last: [u8; 2]) -> usize {
    // SAFETY: the processor has the extension.
    if is_x86_feature_detected!("avx2") { unsafe { decode(to, from, last) } } else { 0 }
}

#[target_feature(enable = "avx2")]
fn encode(to: &mut [u8], from: &[u8], last: [u8; 2]) -> usize {
    // A group's bytes a, b and c become the two 16-bit numbers ab and bc. The second half starts 4 bytes early.
    let spread =
        vector([0, 4].map(|start| std::array::from_fn(|at| (start + at / 4 * 3 + [1, 0, 2, 1][at % 4]) as u8)));
    // What to add to a digit, by its class: a capital, a small letter, one of the ten numerals, or one of the last two.
    let mut offsets = [b'0'.wrapping_sub(52); 16];
    (offsets[0], offsets[1]) = (b'A', b'a' - 26);
    (offsets[12], offsets[13]) = (last[0].wrapping_sub(62), last[1].wrapping_sub(63));
    let offsets = vector([offsets; 2]);

    let pairs = to.as_chunks_mut::<{ 4 * GROUPS }>().0.iter_mut().zip(from.as_chunks::<{ 3 * GROUPS }>().0);
    let count = pairs.len();
    for (to, from) in pairs {
        let halves = [0, 8].map(|start| *from[start..].first_chunk().expect("24 bytes have it"));
        let words = _mm256_shuffle_epi8(vector(halves), spread);
        // Multiplying shifts the two numbers of a group by different amounts, so that each digit gets a byte.
        let select = |mask| _mm256_and_si256(words, _mm256_set1_epi32(mask));
        let first_and_third = _mm256_mulhi_epu16(select(0x0fc0_fc00), _mm256_set1_epi32(1 << 26 | 1 << 6));
        let second_and_fourth = _mm256_mullo_epi16(select(0x003f_03f0), _mm256_set1_epi32(1 << 24 | 1 << 4));
        let digits = _mm256_or_si256(first_and_third, second_and_fourth);
        let beyond_letters = _mm256_subs_epu8(digits, _mm256_set1_epi8(51));
        let classes = _mm256_sub_epi8(beyond_letters, _mm256_cmpgt_epi8(digits, _mm256_set1_epi8(25)));
        *to = bytes(_mm256_add_epi8(digits, _mm256_shuffle_epi8(offsets, classes)));
    }
    GROUPS * count
}

#[target_feature(enable = "avx2")]
fn decode(to: &mut [u8], from: &[u8], last: [u8; 2]) -> usize {
    let all = |byte: u8| _mm256_set1_epi8(byte.cast_signed());
    // Each group is then a 32-bit number, whose low three bytes go out from the highest on.
    let gather = vector([std::array::from_fn(|at| (at / 3 * 4 + 2 - at % 3) as u8); 2]);
    let mut done = 0;
    for (to, from) in to.as_chunks_mut::<{ 3 * GROUPS }>().0.iter_mut().zip(from.as_chunks::<16>().0.as_chunks().0) {
        let letters = vector(*from);
        let between = |low: u8, high: u8| {
            _mm256_and_si256(_mm256_cmpgt_epi8(letters, all(low - 1)), _mm256_cmpgt_epi8(all(high + 1), letters))
        };
        let classes = [
            (between(b'A', b'Z'), 0u8.wrapping_sub(b'A')),
            (between(b'a', b'z'), 26u8.wrapping_sub(b'a')),
            (between(b'0', b'9'), 52 - b'0'),
            (_mm256_cmpeq_epi8(letters, all(last[0])), 62u8.wrapping_sub(last[0])),
            (_mm256_cmpeq_epi8(letters, all(last[1])), 63u8.wrapping_sub(last[1])),
        ];
        let (mut is_known, mut offsets) = (all(0), all(0));
        for (is_member, offset) in classes {
            is_known = _mm256_or_si256(is_known, is_member);
            offsets = _mm256_or_si256(offsets, _mm256_and_si256(is_member, all(offset)));
        }
        if _mm256_movemask_epi8(is_known) != -1 {
            break;
        }
        let pairs = _mm256_maddubs_epi16(_mm256_add_epi8(letters, offsets), _mm256_set1_epi32(0x0140_0140));
        let groups = _mm256_shuffle_epi8(_mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 1 << 12)), gather);
        let joined = _mm256_permutevar8x32_epi32(groups, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0));
        to.copy_from_slice(&bytes(joined)[..3 * GROUPS]);
        done += GROUPS;
    }
    done
}
