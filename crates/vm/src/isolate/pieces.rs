//! Cuts work on a long range of memory into pieces, so that it does not hold up a safepoint.

use std::ops::Range;

use abi::PIECE_SIZE;

use crate::{Env, Result};

/// Which piece comes first. A copy to a higher address in the same memory must start with the last.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Ascending,
    Descending,
}

impl Env<'_> {
    /// Runs `work` on each piece of `0..bytes` until it fails, with a safepoint between any two. So `work` must take
    /// its addresses anew. Pieces start at multiples of [`PIECE_SIZE`], and an empty range has none.
    #[inline]
    pub fn in_pieces(
        &mut self,
        bytes: usize,
        direction: Direction,
        mut work: impl FnMut(&mut Self, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        const SIZE: usize = PIECE_SIZE as usize;
        let count = bytes.div_ceil(SIZE);
        for done in 0..count {
            if done > 0 {
                // Unlike `poll`, this leaves a request for anything but a safepoint to the next poll of Java code.
                self.blocking(|| ());
            }
            let start = SIZE * if direction == Direction::Ascending { done } else { count - 1 - done };
            work(self, start..bytes.min(start + SIZE))?;
        }
        Ok(())
    }
}
