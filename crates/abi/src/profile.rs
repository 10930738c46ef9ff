//! The `u32` cells in which instrumented code counts the receivers of a call or the objects of a type test.
//!
//! A row is a link and a count, and belongs to the first link that finds it free. After the rows for classes come those
//! for methods, which count what the remaining classes select. The last cell counts all else.

pub const CLASS_ROWS: usize = 3;
pub const METHOD_ROWS: usize = 4;
pub const RECEIVER_CELLS: usize = 2 * (CLASS_ROWS + METHOD_ROWS) + 1;
