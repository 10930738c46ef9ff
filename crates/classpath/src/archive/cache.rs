//! Keeps the last few unpacked blocks, since a stream reads a block in many small pieces and a class's neighbours tend
//! to be loaded with it.

use zstd::zstd_safe::DCtx;

use super::format::LARGE_BLOCK_SIZE;

const CAPACITY: usize = 4;

/// Allocates nothing until a compressed block is read.
#[derive(Default)]
pub(super) struct BlockCache {
    context: Option<DCtx<'static>>,
    /// Each block's index and contents, the most recently used last.
    blocks: Vec<(u64, Vec<u8>)>,
}

impl BlockCache {
    /// The contents of the block at `index`, which is stored as `frame`. `None` if it is damaged.
    pub(super) fn unpack(&mut self, index: u64, frame: &[u8]) -> Option<&[u8]> {
        let contents = match self.blocks.iter().position(|block| block.0 == index) {
            Some(position) => self.blocks.remove(position).1,
            None => {
                let full = self.blocks.len() == CAPACITY;
                let mut buffer = if full { self.blocks.remove(0).1 } else { Vec::with_capacity(LARGE_BLOCK_SIZE) };
                self.context.get_or_insert_with(DCtx::create).decompress(&mut buffer, frame).ok()?;
                buffer
            }
        };
        self.blocks.push((index, contents));
        self.blocks.last().map(|block| block.1.as_slice())
    }
}
