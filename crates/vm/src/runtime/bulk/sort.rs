//! Sorting of primitives.

use std::cell::Cell;

/// From so many elements on, four passes over them take less time than comparing them.
const MANY: usize = 256;
/// If runs are this long on average, merging them is faster still.
const LONG_RUN: usize = 16;

/// Sorts a copy, since another thread may write to the array. `key` is its own inverse.
pub(super) fn by_key<T: Copy + Ord>(elements: &[Cell<T>], key: impl Fn(T) -> T, sort: impl Fn(&mut [T])) {
    let mut keys: Vec<_> = elements.iter().map(|it| key(it.get())).collect();
    sort(&mut keys);
    elements.iter().zip(keys).for_each(|(it, sorted)| it.set(key(sorted)));
}

/// The library's sort merges the runs that it finds, as Java's does. A radix sort takes the rest.
pub(super) fn ints(keys: &mut [i32]) {
    let descents = || keys.array_windows().filter(|[a, b]| a > b).count();
    if keys.len() < MANY || !(keys.len() / LONG_RUN..keys.len() - keys.len() / LONG_RUN).contains(&descents()) {
        return keys.sort();
    }
    let digits = |key: i32| (key ^ i32::MIN).to_le_bytes().map(usize::from);
    let mut places = [[0u32; 256]; 4];
    for &key in &*keys {
        places.iter_mut().zip(digits(key)).for_each(|(counts, digit)| counts[digit] += 1);
    }
    for counts in &mut places {
        counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    }
    let mut spare = vec![0; keys.len()];
    let (mut from, mut to) = (keys, &mut spare[..]);
    for (position, next) in places.iter_mut().enumerate() {
        for &key in &*from {
            let place = &mut next[((key ^ i32::MIN) >> (8 * position)) as u8 as usize];
            to[*place as usize] = key;
            *place += 1;
        }
        (from, to) = (to, from);
    }
}

/// Between the bits of a `float` and an integer with the same order, in either direction.
pub(super) fn order_float(bits: i32) -> i32 {
    bits ^ (bits >> 31 & i32::MAX)
}

pub(super) fn order_double(bits: i64) -> i64 {
    bits ^ (bits >> 63 & i64::MAX)
}

#[cfg(test)]
mod tests {
    #[test]
    fn ints_come_out_in_order() {
        for (length, spread) in [(10, 1), (256, -1_640_531_535), (5000, 214_013), (5000, 1), (5000, -3)] {
            let mut keys: Vec<_> = (0..length).map(|it: i32| it.wrapping_mul(spread).rotate_left(7) / 3).collect();
            let mut expected = keys.clone();
            expected.sort_unstable();
            super::ints(&mut keys);
            assert_eq!(keys, expected, "{length} {spread}");
        }
    }
}
