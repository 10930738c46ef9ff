//! Searching, comparing, converting and hashing text.
//!
//! The work goes in blocks without an early exit, which Rust's compiler turns into vector instructions.

use abi::{MAX_SCAN_SIZE, SEARCH_UNFINISHED};
use target::host::bulk::with_wide_vectors;

const BLOCK: usize = 16;
const LANES: usize = 32;

/// Runs `find` on as much of the text as a leaf may scan.
#[inline(always)]
pub(super) fn search<T>(text: &[T], find: impl FnOnce(&[T]) -> Option<usize>) -> u32 {
    let scanned = text.len().min(MAX_SCAN_SIZE as usize / size_of::<T>());
    let missing = if scanned < text.len() { SEARCH_UNFINISHED } else { -1 };
    find(&text[..scanned]).map_or(missing.cast_unsigned(), |position| position as u32)
}

/// Most texts are words, for which choosing among vector instructions takes longer than the search.
#[inline(always)]
pub(super) fn find_byte(text: &[u8], wanted: u8) -> Option<usize> {
    if text.len() < BLOCK { text.iter().position(|&byte| byte == wanted) } else { memchr::memchr(wanted, text) }
}

/// In a short text, the library's hashing takes longer than trying each place that has the first byte.
#[inline(always)]
pub(super) fn find_bytes(text: &[u8], wanted: &[u8]) -> Option<usize> {
    if text.len() >= 2 * LANES {
        return memchr::memmem::find(text, wanted);
    }
    let (first, rest) = wanted.split_first()?;
    text.windows(wanted.len()).position(|it| it[0] == *first && it[1..].iter().zip(rest).all(|(a, b)| a == b))
}

#[inline(always)]
pub(super) fn find_char(text: &[u16], wanted: u16) -> Option<usize> {
    find_pair(text, text, [wanted; 2])
}

/// The first index at which one text has the first char and the other has the second.
#[inline(always)]
fn find_pair(firsts: &[u16], seconds: &[u16], [first, second]: [u16; 2]) -> Option<usize> {
    let passed = target::host::bulk::skip_to_pair(firsts, seconds, [first, second]);
    Some(passed + firsts[passed..].iter().zip(&seconds[passed..]).position(|(&a, &b)| a == first && b == second)?)
}

/// It takes the product of the lengths at worst, so `wanted` must be short.
#[inline(always)]
pub(super) fn find_chars<T: Copy + Into<u16>>(text: &[u16], wanted: &[T]) -> Option<usize> {
    let (ends, mut start) = ([wanted.first()?, wanted.last()?].map(|&it| it.into()), 0);
    loop {
        start += find_pair(text.get(start..)?, text.get(start + wanted.len() - 1..)?, ends)?;
        if text[start..].iter().zip(wanted).all(|(&char, &other)| char == other.into()) {
            return Some(start);
        }
        start += 1;
    }
}

pub(in crate::runtime) fn mismatch(left: &[u8], right: &[u8]) -> Option<usize> {
    /// The bytes in the equal blocks at the start.
    #[inline(always)]
    fn equal_blocks<const N: usize>(left: &[u8], right: &[u8]) -> usize {
        let is_equal = |(a, b): &(&[u8; N], &[u8; N])| a.iter().zip(*b).fold(0, |all, (a, b)| all | a ^ b) == 0;
        N * left.as_chunks().0.iter().zip(right.as_chunks().0).take_while(is_equal).count()
    }
    let mut passed = 0;
    if left.len() >= 8 * LANES {
        passed = with_wide_vectors(
            #[inline(always)]
            || equal_blocks::<{ 4 * LANES }>(left, right),
        );
    }
    while let (Some(&a), Some(&b)) = (left[passed..].first_chunk(), right[passed..].first_chunk()) {
        match u64::from_le_bytes(a) ^ u64::from_le_bytes(b) {
            0 => passed += size_of::<u64>(),
            difference => return Some(passed + difference.trailing_zeros() as usize / 8),
        }
    }
    (passed..left.len()).find(|&index| left[index] != right[index])
}

pub(super) fn count_ascii(bytes: &[u8]) -> usize {
    /// The bytes in the blocks of so many words at the start that are all ASCII.
    #[inline(always)]
    fn ascii_blocks<const N: usize>(bytes: &[u8]) -> usize {
        let is_ascii = |block: &&[[u8; 8]; N]| {
            block.iter().fold(0, |all, &word| all | u64::from_ne_bytes(word)) & u64::from_ne_bytes([0x80; _]) == 0
        };
        8 * N * bytes.as_chunks().0.as_chunks().0.iter().take_while(is_ascii).count()
    }
    let long = if bytes.len() >= 8 * LANES {
        with_wide_vectors(
            #[inline(always)]
            || ascii_blocks::<16>(bytes),
        )
    } else {
        0
    };
    let whole = long + ascii_blocks::<2>(&bytes[long..]);
    whole + bytes[whole..].iter().take_while(|byte| byte.is_ascii()).count()
}

pub(super) fn widen(to: &mut [u16], from: &[u8]) {
    #[inline(always)]
    fn copy(to: &mut [u16], from: &[u8]) {
        to.iter_mut().zip(from).for_each(|(to, &from)| *to = from.into());
    }
    if from.len() >= 4 * LANES {
        with_wide_vectors(
            #[inline(always)]
            || copy(to, from),
        )
    } else {
        copy(to, from)
    }
}

/// Copies up to the first char above `highest`, which is all ones, and returns how many that were.
pub(super) fn narrow(to: &mut [u8], from: &[u16], highest: u16) -> usize {
    let done = target::host::bulk::narrow(to, from, highest);
    let rest = to[done..].iter_mut().zip(&from[done..]).take_while(|&(_, &char)| char <= highest);
    done + rest.map(|(to, &char)| *to = char as u8).count()
}

/// `31 * hash + element` for each element. Within a block, no product waits for another.
#[inline(always)]
pub(super) fn hash<T: Copy + Into<i32>>(elements: &[T], initial: i32) -> i32 {
    const STEP: usize = 8;
    let (mut initial, mut elements) = (initial, elements);
    if elements.len() >= 4 * LANES {
        let (rows, rest) = elements.as_chunks();
        (initial, elements) = (
            with_wide_vectors(
                #[inline(always)]
                || hash_by_lanes(rows, initial),
            ),
            rest,
        );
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
    // The sum would otherwise draw some of the lanes out of their vectors.
    std::hint::black_box(lanes).into_iter().fold(0, |hash, lane| hash.wrapping_mul(31).wrapping_add(lane))
}
