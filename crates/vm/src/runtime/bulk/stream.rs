//! ChaCha20 and Poly1305 (RFC 8439). Neither branches on a secret, nor uses one as an index.

use abi::CHACHA20_BYTES;

const BLOCKS: usize = CHACHA20_BYTES as usize / 64;

/// One word of each block. Rust's compiler turns the loops over it into vector instructions.
type Lanes = [u32; BLOCKS];

#[inline(always)]
fn mix<const ROTATION: u32>(words: &mut [Lanes; 16], sum: usize, term: usize, rotated: usize) {
    words[sum] = std::array::from_fn(|lane| words[sum][lane].wrapping_add(words[term][lane]));
    words[rotated] = std::array::from_fn(|lane| (words[rotated][lane] ^ words[sum][lane]).rotate_left(ROTATION));
}

#[inline(always)]
fn quarter_round(words: &mut [Lanes; 16], [a, b, c, d]: [usize; 4]) {
    mix::<16>(words, a, b, d);
    mix::<12>(words, c, d, b);
    mix::<8>(words, a, b, d);
    mix::<7>(words, c, d, b);
}

/// The key stream of consecutive blocks, from the one whose counter is in `state`.
#[inline(always)]
pub(super) fn chacha20(state: &[u32; 16], stream: &mut [[[u8; 4]; 16]; BLOCKS]) {
    let mut start = [[0; BLOCKS]; 16];
    start.iter_mut().zip(state).for_each(|(lanes, &word)| *lanes = [word; BLOCKS]);
    start[12] = std::array::from_fn(|lane| state[12].wrapping_add(lane as u32));
    let mut words = start;
    for _ in 0..10 {
        quarter_round(&mut words, [0, 4, 8, 12]);
        quarter_round(&mut words, [1, 5, 9, 13]);
        quarter_round(&mut words, [2, 6, 10, 14]);
        quarter_round(&mut words, [3, 7, 11, 15]);
        quarter_round(&mut words, [0, 5, 10, 15]);
        quarter_round(&mut words, [1, 6, 11, 12]);
        quarter_round(&mut words, [2, 7, 8, 13]);
        quarter_round(&mut words, [3, 4, 9, 14]);
    }
    for (words, start) in words.iter_mut().zip(start) {
        words.iter_mut().zip(start).for_each(|(word, start)| *word = word.wrapping_add(start));
    }
    // The transposition would otherwise keep the rounds from becoming vectors.
    let words = std::hint::black_box(&words);
    for (lane, block) in stream.iter_mut().enumerate() {
        block.iter_mut().zip(words).for_each(|(bytes, lanes)| *bytes = lanes[lane].to_le_bytes());
    }
}

/// A number modulo 2^130 - 5 as the library keeps it: five signed digits of about 26 bits.
type Limbs = [i64; 5];
/// The same in digits of 44, 44 and 42 bits, each of which may be a little too large.
type Digits = [u64; 3];

const LOW_26: u64 = (1 << 26) - 1;
const LOW_42: u64 = (1 << 42) - 1;
const LOW_44: u64 = (1 << 44) - 1;

fn from_limbs(limbs: &Limbs) -> Digits {
    // Adding a multiple of the modulus makes each limb positive.
    let modulus = [LOW_26 - 4, LOW_26, LOW_26, LOW_26, LOW_26];
    let limb = |index: usize| u128::from((64 * modulus[index]).wrapping_add_signed(limbs[index]));
    carry([limb(0) + (limb(1) << 26), (limb(2) << 8) + (limb(3) << 34), limb(4) << 16])
}

#[inline(always)]
fn carry([low, middle, high]: [u128; 3]) -> Digits {
    let middle = middle + (low >> 44);
    let high = high + (middle >> 44);
    // 2^130 is 5.
    let low = (low as u64 & LOW_44) + 5 * (high >> 42) as u64;
    [low & LOW_44, (middle as u64 & LOW_44) + (low >> 44), high as u64 & LOW_42]
}

/// The product, before its carries.
#[inline(always)]
fn multiply([a0, a1, a2]: Digits, [b0, b1, b2]: Digits) -> [u128; 3] {
    let sum =
        |[x, y, z]: Digits| [(a0, x), (a1, y), (a2, z)].into_iter().map(|(a, b)| u128::from(a) * u128::from(b)).sum();
    // 2^132 is 20.
    [sum([b0, 20 * b2, 20 * b1]), sum([b1, b0, 20 * b2]), sum([b2, b1, b0])]
}

/// Adds each block to `sum`, and then multiplies that by `key`.
pub(super) fn poly1305(sum: &mut Limbs, key: &Limbs, blocks: &[[u8; 16]]) {
    let plus = |[low, middle, high]: Digits, block: [u8; 16]| {
        let number = u128::from_le_bytes(block);
        [
            low + (number as u64 & LOW_44),
            middle + ((number >> 44) as u64 & LOW_44),
            high + ((number >> 88) as u64 | 1 << 40),
        ]
    };
    let (key, (pairs, last)) = (from_limbs(key), blocks.as_chunks::<2>());
    let square = carry(multiply(key, key));
    // The second product of a pair waits for nothing, and one carry serves both.
    let total = pairs.iter().fold(from_limbs(sum), |total, &[first, second]| {
        let products = [multiply(plus(total, first), square), multiply(plus([0; 3], second), key)];
        carry(std::array::from_fn(|index| products[0][index] + products[1][index]))
    });
    let [low, middle, high] = last.iter().fold(total, |total, &block| carry(multiply(plus(total, block), key)));

    let lower = u128::from(low) + (u128::from(middle) << 44);
    let upper = (lower >> 78) as u64 + (high << 10);
    let limb = |index: u32| (lower >> (26 * index)) as u64 & LOW_26;
    *sum = [limb(0), limb(1), limb(2), upper & LOW_26, upper >> 26].map(u64::cast_signed);
}
