//! A compressed block: one zstd frame, of some *members* that follow one another in a file.
//!
//! A member that is a class file is [split into streams](classfile::streams), and any other goes whole into one more
//! stream. The frame has the number of members, what each has in each stream, and then the streams. So reading one
//! class unpacks the frame, and joins only that class.

use std::ops::Range;

use classfile::streams::{self, put_number, take_number};

use super::format::LARGE_BLOCK_SIZE;
use crate::frames::{Compressor, Decompressor};

/// Level 12 makes the JDK 3% smaller, and takes three times as long.
pub(super) const LEVEL: i32 = 9;
/// A class file's streams may be longer than it is, but not by this much.
const MAX_CONTENT_SIZE: usize = 4 * LARGE_BLOCK_SIZE;

pub(super) fn compress(compressor: &mut Compressor, members: &[&[u8]]) -> Vec<u8> {
    let (mut table, mut split, mut whole) = (Vec::new(), <[Vec<u8>; streams::COUNT]>::default(), Vec::new());
    put_number(&mut table, members.len() as u32);
    for member in members {
        let before = split.each_ref().map(Vec::len);
        // Alone, a small class is not worth the tables of its streams.
        let is_split = (members.len() > 1 || member.len() > 8 << 10) && streams::split(member, &mut split);
        put_number(&mut table, (member.len() as u32) << 1 | u32::from(is_split));
        match is_split {
            true => split.iter().zip(before).for_each(|(it, old)| put_number(&mut table, (it.len() - old) as u32)),
            false => whole.extend_from_slice(member),
        }
    }
    let parts: Vec<_> = [table].into_iter().chain(split).chain([whole]).filter(|it| !it.is_empty()).collect();
    compressor.compress(&parts)
}

struct Member {
    /// In the block.
    range: Range<u32>,
    is_split: bool,
    /// Where it starts in each stream.
    starts: [u32; streams::COUNT + 1],
}

/// The contents of a frame.
#[derive(Default)]
pub(super) struct Unpacked {
    content: Vec<u8>,
    members: Vec<Member>,
    /// Where each stream starts in `content`.
    streams: [usize; streams::COUNT + 1],
    /// The member that was joined last, with its bytes.
    joined: (Option<usize>, Vec<u8>),
}

impl Unpacked {
    /// `None` if the frame is damaged.
    pub(super) fn fill(&mut self, decompressor: &mut Decompressor, frame: &[u8]) -> Option<()> {
        self.joined.0 = None;
        self.members.clear();
        decompressor.decompress(frame, MAX_CONTENT_SIZE, &mut self.content)?;

        let (mut table, mut end, mut ends) = (&self.content[..], 0_u32, [0_u32; streams::COUNT + 1]);
        for _ in 0..take_number(&mut table)? {
            let (head, start) = (take_number(&mut table)?, end);
            let (length, is_split) = (head >> 1, head & 1 != 0);
            end = start.checked_add(length)?;
            self.members.push(Member { range: start..end, is_split, starts: ends });
            let [split @ .., whole] = &mut ends;
            match is_split {
                true => {
                    for end in split {
                        *end = end.checked_add(take_number(&mut table)?)?;
                    }
                }
                false => *whole += length,
            }
        }
        let mut start = self.content.len() - table.len();
        for (stream, length) in self.streams.iter_mut().zip(ends) {
            (*stream, start) = (start, start + length as usize);
        }
        Some(())
    }

    /// The bytes from `offset` in the block to the end of the member that is there.
    pub(super) fn rest_of_member(&mut self, offset: u32) -> Option<&[u8]> {
        let position = self.members.partition_point(|member| member.range.end <= offset);
        let Member { range, is_split, starts } = self.members.get(position)?;
        let stream = |number: usize| self.content.get(self.streams[number] + starts[number] as usize..);
        if *is_split && self.joined.0 != Some(position) {
            self.joined.0 = None;
            streams::join(std::array::from_fn(|number| stream(number).unwrap_or_default()), &mut self.joined.1)?;
            self.joined.0 = Some(position);
        }
        let bytes = if *is_split { &self.joined.1 } else { stream(streams::COUNT)? };
        bytes.get((offset - range.start) as usize..range.len())
    }
}
