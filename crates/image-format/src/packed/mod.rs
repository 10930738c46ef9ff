//! Metadata and code that are stored compressed, in pieces that a run unpacks one by one as it first touches them.
//!
//! ```text
//! count    a little-endian 32-bit word: the number of pieces
//! ends     such a word for each piece: where its frame ends
//! frames   one zstd frame for each piece
//! ```
//!
//! A frame of metadata has it [in columns](columns). One of code has its calls' targets in place of their distances,
//! since those repeat.

mod columns;

use classpath::frames::{Compressor, Decompressor};
use rayon::prelude::*;
use target::Target;

pub use self::columns::Form;

/// What the bytes are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Metadata,
    Code,
}

/// How to cut and compress.
#[derive(Clone, Copy)]
pub struct Packer {
    pub target: Target,
    pub piece_size: usize,
    pub level: i32,
}

impl Packer {
    /// `blocks` has the offset, size and form of each block in `bytes`, in order.
    pub fn pack_metadata(self, bytes: &[u8], blocks: &[(u32, u32, Form)]) -> Vec<u8> {
        self.pack(bytes, |start, piece| {
            let blocks = &blocks[blocks.partition_point(|block| (block.0 as usize) < start)..];
            let blocks = blocks.iter().map(|&(at, size, form)| columns::Block {
                start: at as usize - start,
                size: size as usize,
                form,
            });
            columns::split(&piece, blocks.take_while(|block| block.start + block.size <= piece.len()))
        })
    }

    pub fn pack_code(self, bytes: &[u8]) -> Vec<u8> {
        self.pack(bytes, |start, mut piece| {
            self.target.map_calls(&mut piece, |at, distance| distance.wrapping_add((start + at) as u32));
            vec![piece]
        })
    }

    /// Compresses on all cores. No bytes give none.
    fn pack(self, bytes: &[u8], prepare: impl Fn(usize, Vec<u8>) -> Vec<Vec<u8>> + Sync) -> Vec<u8> {
        let compress = |compressor: &mut Compressor, (index, bytes): (usize, &[u8])| {
            let mut piece = bytes.to_vec();
            piece.resize(self.piece_size, 0);
            compressor.compress(&prepare(index * self.piece_size, piece))
        };
        let pieces = bytes.par_chunks(self.piece_size).enumerate();
        let frames: Vec<_> = pieces.map_init(|| Compressor::new(self.level), compress).collect();
        let ends = frames.iter().scan(0, |end, frame| Some(*end + frame.len() as u32).inspect(|&next| *end = next));
        let count = (!frames.is_empty()).then_some(frames.len() as u32);
        let mut packed: Vec<u8> = count.into_iter().chain(ends).flat_map(u32::to_le_bytes).collect();
        frames.iter().for_each(|frame| packed.extend_from_slice(frame));
        packed
    }
}

/// Undoes what a [`Packer`] has done for this machine.
#[derive(Default)]
pub struct Unpacker {
    decompressor: Decompressor,
    parts: Vec<u8>,
    scratch: Vec<u8>,
}

impl Unpacker {
    /// Fills `piece`, which is zeroed and has the size of one. `None` if the bytes are damaged.
    pub fn unpack(&mut self, packed: &[u8], contents: Contents, index: usize, piece: &mut [u8]) -> Option<()> {
        let word = |index: usize| packed.as_chunks().0.get(index).map(|&word| u32::from_le_bytes(word) as usize);
        let frames = packed.get(4 * (1 + word(0).filter(|&count| index < count)?)..)?;
        let frame = frames.get(if index == 0 { 0 } else { word(index)? }..word(index + 1)?)?;
        self.decompressor.decompress(frame, 4 * piece.len(), &mut self.parts)?;
        if contents == Contents::Metadata {
            return columns::join(&self.parts, &mut self.scratch, piece);
        }
        let start = index * piece.len();
        piece.copy_from_slice(Some(&self.parts).filter(|parts| parts.len() == piece.len())?);
        Target::HOST.map_calls(piece, |at, target| target.wrapping_sub((start + at) as u32));
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_blocks_come_back_as_they_were() {
        let mut random = fastrand::Rng::with_seed(18);
        let (mut bytes, mut blocks) = (Vec::new(), Vec::new());
        for _ in 0..3000 {
            let stride = [1, 2, 4, 8, 12, 16, 36, 64][random.usize(..8)];
            let form = Form { stride, is_array: stride < 36, has_columns: random.bool() };
            let (start, length) = (bytes.len(), if random.u8(..50) == 0 { 700 } else { random.u32(..9) });
            let mut size = usize::from(stride) + if random.u8(..20) == 0 { 4 } else { 0 };
            if form.is_array {
                bytes.extend([length, random.u32(..)].into_iter().flat_map(u32::to_le_bytes));
                size = length as usize * usize::from(stride);
            }
            bytes.extend((0..size).map(|_| [0, 0xe8, random.u8(..)][random.usize(..3)]));
            blocks.push((start as u32, (bytes.len() - start) as u32, form));
            bytes.resize(bytes.len().next_multiple_of(8), 0);
        }
        let packer = Packer { target: Target::HOST, piece_size: 4096, level: 3 };
        let all =
            [(packer.pack_metadata(&bytes, &blocks), Contents::Metadata), (packer.pack_code(&bytes), Contents::Code)];
        for (mut packed, contents) in all {
            let mut unpacker = Unpacker::default();
            for (index, expected) in bytes.chunks(4096).enumerate() {
                let mut piece = [0; 4096];
                assert_eq!(unpacker.unpack(&packed, contents, index, &mut piece), Some(()));
                assert_eq!(&piece[..expected.len()], expected);
            }
            let place = packed.len() - 9;
            packed[place] ^= 1;
            assert_eq!(unpacker.unpack(&packed, contents, (bytes.len() - 1) / 4096, &mut [0; 4096]), None);
        }
    }
}
