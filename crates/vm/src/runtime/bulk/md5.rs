//! MD5's compression function (RFC 1321).

/// 2^32 times the absolute sines of 1 to 64.
#[rustfmt::skip]
const SINES: [u32; 64] = [
    0xd76a_a478, 0xe8c7_b756, 0x2420_70db, 0xc1bd_ceee, 0xf57c_0faf, 0x4787_c62a, 0xa830_4613, 0xfd46_9501,
    0x6980_98d8, 0x8b44_f7af, 0xffff_5bb1, 0x895c_d7be, 0x6b90_1122, 0xfd98_7193, 0xa679_438e, 0x49b4_0821,
    0xf61e_2562, 0xc040_b340, 0x265e_5a51, 0xe9b6_c7aa, 0xd62f_105d, 0x0244_1453, 0xd8a1_e681, 0xe7d3_fbc8,
    0x21e1_cde6, 0xc337_07d6, 0xf4d5_0d87, 0x455a_14ed, 0xa9e3_e905, 0xfcef_a3f8, 0x676f_02d9, 0x8d2a_4c8a,
    0xfffa_3942, 0x8771_f681, 0x6d9d_6122, 0xfde5_380c, 0xa4be_ea44, 0x4bde_cfa9, 0xf6bb_4b60, 0xbebf_bc70,
    0x289b_7ec6, 0xeaa1_27fa, 0xd4ef_3085, 0x0488_1d05, 0xd9d4_d039, 0xe6db_99e5, 0x1fa2_7cf8, 0xc4ac_5665,
    0xf429_2244, 0x432a_ff97, 0xab94_23a7, 0xfc93_a039, 0x655b_59c3, 0x8f0c_cc92, 0xffef_f47d, 0x8584_5dd1,
    0x6fa8_7e4f, 0xfe2c_e6e0, 0xa301_4314, 0x4e08_11a1, 0xf753_7e82, 0xbd3a_f235, 0x2ad7_d2bb, 0xeb86_d391,
];

const ROTATIONS: [[u32; 4]; 4] = [[7, 12, 17, 22], [5, 9, 14, 20], [4, 11, 16, 23], [6, 10, 15, 21]];

/// One of the 64 steps. Each waits for the `b` of the one before, so all that does not need it is added first.
#[inline(always)]
fn step<const ROUND: usize>([a, b, c, d]: [u32; 4], words: &[u32; 16], sines: &[u32; 64], index: usize) -> [u32; 4] {
    let word = [index, 5 * index + 1, 3 * index + 5, 7 * index][ROUND] % 16;
    let early = a.wrapping_add(sines[16 * ROUND + index]).wrapping_add(words[word]);
    let sum = match ROUND {
        0 => early.wrapping_add(d ^ (b & (c ^ d))),
        1 => early.wrapping_add(c & !d).wrapping_add(b & d),
        2 => early.wrapping_add(b ^ (c ^ d)),
        _ => early.wrapping_add(c ^ (b | !d)),
    };
    [d, b.wrapping_add(sum.rotate_left(ROTATIONS[ROUND][index % 4])), b, c]
}

#[inline(always)]
fn round<const ROUND: usize>(mut state: [u32; 4], words: &[u32; 16], sines: &[u32; 64]) -> [u32; 4] {
    for index in 0..16 {
        state = step::<ROUND>(state, words, sines, index);
    }
    state
}

pub(super) fn compress(state: &mut [u32; 4], blocks: &[[u8; 64]]) {
    // Rust's compiler would add a known constant last, where each step has to wait for it.
    let sines = std::hint::black_box(&SINES);
    for block in blocks {
        let words = &std::array::from_fn(|index| u32::from_le_bytes(block.as_chunks().0[index]));
        let half = round::<1>(round::<0>(*state, words, sines), words, sines);
        let mixed = round::<3>(round::<2>(half, words, sines), words, sines);
        state.iter_mut().zip(mixed).for_each(|(word, mixed)| *word = word.wrapping_add(mixed));
    }
}
