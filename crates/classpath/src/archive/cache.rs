//! Keeps the last few unpacked blocks, since a stream reads a block in many small pieces and a class's neighbours tend
//! to be loaded with it.

use super::compressed::Unpacked;
use crate::frames::Decompressor;

const CAPACITY: usize = 6;

/// Allocates nothing until a compressed block is read.
#[derive(Default)]
pub(super) struct BlockCache {
    decompressor: Option<Decompressor>,
    /// Each block's index and contents, the most recently used last.
    blocks: Vec<(u64, Unpacked)>,
}

impl BlockCache {
    /// The contents of the block at `index`, which is stored as `frame`. `None` if it is damaged.
    pub(super) fn unpack(&mut self, index: u64, frame: &[u8]) -> Option<&mut Unpacked> {
        let contents = match self.blocks.iter().position(|block| block.0 == index) {
            Some(position) => self.blocks.remove(position).1,
            None => {
                let full = self.blocks.len() == CAPACITY;
                let mut contents = if full { self.blocks.remove(0).1 } else { Unpacked::default() };
                contents.fill(self.decompressor.get_or_insert_default(), frame)?;
                contents
            }
        };
        self.blocks.push((index, contents));
        self.blocks.last_mut().map(|block| &mut block.1)
    }
}
