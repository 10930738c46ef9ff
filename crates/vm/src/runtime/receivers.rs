//! Counts the receivers that instrumented code does not expect. Threads race for the cells, which costs only precision.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use abi::profile::{CLASS_ROWS, RECEIVER_CELLS, claim};

/// `class` and `method` are links, of which the second may be zero.
pub(super) fn count(cells: &[AtomicU32; RECEIVER_CELLS], class: u32, method: u32) {
    let (rows, others) = cells.as_chunks();
    let (classes, methods) = rows.split_at(CLASS_ROWS);
    let cell = claim(classes, class).or_else(|| claim(methods, method)).unwrap_or(&others[0]);
    cell.store(cell.load(Relaxed).saturating_add(1), Relaxed);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_beyond_their_rows_count_by_method() {
        let cells = [const { AtomicU32::new(0) }; _];
        let calls = [(1, 10), (2, 10), (3, 10), (2, 10), (4, 10), (5, 10), (6, 11), (7, 12), (8, 13), (9, 14), (9, 0)];
        calls.into_iter().for_each(|(class, method)| count(&cells, class, method));
        assert_eq!(cells.map(AtomicU32::into_inner), [1, 1, 2, 2, 3, 1, 10, 2, 11, 1, 12, 1, 13, 1, 2]);
    }
}
