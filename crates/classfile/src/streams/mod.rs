//! Splits class files into streams of like values, which compress to about half of what the files themselves do.
//!
//! `walk.rs` goes through a class file once for both directions, so joining gives back the very bytes that were split.
//! It stores each number as its distance from a prediction (`models.rs`). The predictions follow `javac`'s habits, and
//! a file that breaks them only takes more room.

mod coder;
mod models;
mod walk;

use self::coder::{Joiner, Splitter};
pub use self::coder::{put_number, take_number};

#[derive(Clone, Copy)]
enum Stream {
    Text,
    Tags,
    PoolReferences,
    Members,
    Names,
    Opcodes,
    Operands,
    Branches,
    Constants,
    Positions,
    Lines,
    Variables,
    Frames,
    Other,
}

pub const COUNT: usize = Stream::Other as usize + 1;

/// Appends the parts of `file` to `streams`. If it is no class file, that changes nothing and returns false.
pub fn split(file: &[u8], streams: &mut [Vec<u8>; COUNT]) -> bool {
    let lengths = streams.each_ref().map(Vec::len);
    let mut splitter = Splitter { file, position: 0, streams };
    let is_split = walk::class(&mut splitter).is_some() && splitter.position == file.len();
    if !is_split {
        streams.iter_mut().zip(lengths).for_each(|(stream, length)| stream.truncate(length));
    }
    is_split
}

/// Replaces the contents of `file` with the class file that these streams start with. `None` if they are damaged.
pub fn join(streams: [&[u8]; COUNT], file: &mut Vec<u8>) -> Option<()> {
    file.clear();
    walk::class(&mut Joiner { streams, file })
}
