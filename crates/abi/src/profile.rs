//! The `u32` cells in which instrumented code counts the receivers of a call or the objects of a type test.
//!
//! A row is a link and a count, and belongs to the first link that finds it free. After the rows for classes come those
//! for methods, which count what the remaining classes select. The last cell counts all else.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub const CLASS_ROWS: usize = 3;
pub const METHOD_ROWS: usize = 4;
pub const RECEIVER_CELLS: usize = 2 * (CLASS_ROWS + METHOD_ROWS) + 1;

/// The count in the row that belongs to `link`, if it has one or finds one free. Zero is no link.
#[inline]
pub fn claim(rows: &[[AtomicU32; 2]], link: u32) -> Option<&AtomicU32> {
    let [owner, count] = rows.iter().find(|[owner, _]| link != 0 && [0, link].contains(&owner.load(Relaxed)))?;
    owner.store(link, Relaxed);
    Some(count)
}
