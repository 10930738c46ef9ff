//! The read-only file tree that a built executable carries.
//!
//! It is queried in place: opening reads four words, however many files there are. A file is a list of blocks, each
//! stored or compressed by itself, so any part of it can be read without the rest.

mod cache;
mod compressed;
mod format;
mod writer;

use std::borrow::Cow;
use std::io;
use std::ops::RangeBounds;
use std::sync::{Mutex, PoisonError};

use self::cache::BlockCache;
pub(crate) use self::format::{BLOCK_SIZE, LARGE_BLOCK_SIZE};
use self::format::{BlockRecord, DIRECTORY, Header, MAGIC, NodeRecord, Record};
pub use self::writer::ArchiveWriter;
pub(crate) use self::writer::Block;

pub struct Archive<'a> {
    nodes: &'a [u8],
    blocks: &'a [u8],
    names: &'a [u8],
    data: &'a [u8],
    cache: Mutex<BlockCache>,
}

#[derive(Clone, Copy)]
pub enum Node<'a> {
    File(File<'a>),
    Directory(Directory<'a>),
}

#[derive(Clone, Copy)]
pub struct File<'a>(Handle<'a>);

#[derive(Clone, Copy)]
pub struct Directory<'a>(Handle<'a>);

#[derive(Clone, Copy)]
struct Handle<'a> {
    archive: &'a Archive<'a>,
    id: u64,
    record: NodeRecord,
}

impl<'a> Archive<'a> {
    /// `None` unless `bytes` are a whole archive, as [`ArchiveWriter`] writes it.
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let header = Header::read(bytes, 0).filter(|header| header.magic == MAGIC)?;
        let mut data = &bytes[Header::SIZE..];
        let mut table = |count: u64, size: usize| data.split_off(..(count as usize).checked_mul(size)?);
        let nodes = table(header.nodes, NodeRecord::SIZE)?;
        let blocks = table(header.blocks, BlockRecord::SIZE)?;
        let names = table(header.names_size, 1)?;
        let archive = Archive { nodes, blocks, names, data, cache: Mutex::default() };
        if let Some(last) = header.blocks.checked_sub(1) {
            archive.block(last)?;
        }
        Some(archive)
    }

    /// What is at `path`, from the root. Empty parts and `.` are skipped, and `..` goes up.
    pub fn lookup(&self, path: impl AsRef<[u8]>) -> Option<Node<'_>> {
        let (mut node, mut parents) = (self.node(0)?, Vec::new());
        for name in path.as_ref().split(|&byte| byte == b'/') {
            let Node::Directory(directory) = node else { return None };
            node = match name {
                b"" | b"." => node,
                b".." => parents.pop()?,
                _ => {
                    parents.push(node);
                    directory.child(name)?
                }
            };
        }
        Some(node)
    }

    /// The file at `path`.
    pub fn file(&self, path: impl AsRef<[u8]>) -> Option<File<'_>> {
        if let Node::File(file) = self.lookup(path)? { Some(file) } else { None }
    }

    /// The node with this [`Node::id`].
    pub fn node(&self, id: u64) -> Option<Node<'_>> {
        let handle = Handle { archive: self, id, record: NodeRecord::read(self.nodes, id)? };
        Some(if handle.record.size == DIRECTORY {
            Node::Directory(Directory(handle))
        } else {
            Node::File(File(handle))
        })
    }

    fn block(&self, index: u64) -> Option<(BlockRecord, &'a [u8])> {
        let block = BlockRecord::read(self.blocks, index)?;
        Some((block, slice(self.data, block.data_start, block.data_length)?))
    }
}

impl<'a> Node<'a> {
    fn handle(&self) -> &Handle<'a> {
        let (Node::File(File(handle)) | Node::Directory(Directory(handle))) = self;
        handle
    }

    /// A small number that no other node of the archive has. The root's is 0.
    pub fn id(&self) -> u64 {
        self.handle().id
    }

    /// The last part of the path.
    pub fn name(&self) -> &'a str {
        let Handle { archive, record, .. } = self.handle();
        slice(archive.names, record.name_start, record.name_length)
            .and_then(|name| str::from_utf8(name).ok())
            .unwrap_or_default()
    }
}

impl<'a> Directory<'a> {
    /// Sorted by name.
    pub fn children(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let Handle { archive, record, .. } = self.0;
        (record.first..record.first.saturating_add(record.count)).map_while(|id| archive.node(id))
    }

    pub fn child(&self, name: &[u8]) -> Option<Node<'a>> {
        let Handle { archive, record, .. } = self.0;
        let id = last_where(&record, |id| archive.node(id).is_some_and(|child| child.name().as_bytes() <= name))?;
        archive.node(id).filter(|child| child.name().as_bytes() == name)
    }
}

impl<'a> File<'a> {
    pub fn size(&self) -> u64 {
        self.0.record.size
    }

    /// What the blocks that start in `range` of the file take in the archive.
    pub fn stored_size(&self, range: impl RangeBounds<u64>) -> u64 {
        let Handle { archive, record, .. } = self.0;
        let blocks = (record.first..record.first.saturating_add(record.count)).map_while(|index| archive.block(index));
        blocks.filter(|(block, _)| range.contains(&block.start)).map(|(block, _)| block.data_length).sum()
    }

    /// The whole file, if it is stored uncompressed.
    pub fn as_slice(&self) -> Option<&'a [u8]> {
        Some(self.stored_prefix()).filter(|prefix| prefix.len() as u64 == self.size())
    }

    /// The file's first block if that is not compressed, or else nothing. For a jimage it is the index.
    pub fn stored_prefix(&self) -> &'a [u8] {
        self.stored_from(0).unwrap_or_default()
    }

    /// Reads from `offset` until `buffer` is full or the file ends, and says how many bytes that was.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.size().saturating_sub(offset).min(buffer.len() as u64) as usize;
        let mut done = 0;
        while done < count {
            done += self.read_block(offset + done as u64, &mut buffer[done..count]).ok_or_else(damaged)?;
        }
        Ok(count)
    }

    /// Exactly `length` bytes from `offset`, borrowed where they are stored uncompressed.
    pub fn read(&self, offset: u64, length: u64) -> io::Result<Cow<'a, [u8]>> {
        if length > self.size().saturating_sub(offset) {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if let Some(stored) = self.stored_from(offset).and_then(|stored| stored.get(..length as usize)) {
            return Ok(Cow::Borrowed(stored));
        }
        let mut bytes = vec![0; length as usize];
        self.read_at(offset, &mut bytes)?;
        Ok(Cow::Owned(bytes))
    }

    pub fn read_all(&self) -> io::Result<Cow<'a, [u8]>> {
        self.read(0, self.size())
    }

    /// The blocks as they are stored, for copying to another archive.
    pub(crate) fn blocks(&self) -> Option<Vec<Block<'a>>> {
        let Handle { archive, record, .. } = self.0;
        let block = |index| archive.block(index).map(|(block, data)| Block { length: block.length, data: data.into() });
        (record.first..record.first.checked_add(record.count)?).map(block).collect()
    }

    /// The index of the block that holds `offset`, the block, and its data.
    fn block_at(&self, offset: u64) -> Option<(u64, BlockRecord, &'a [u8])> {
        let Handle { archive, record, .. } = self.0;
        let index = last_where(&record, |index| archive.block(index).is_some_and(|(block, _)| block.start <= offset))?;
        archive.block(index).map(|(block, data)| (index, block, data))
    }

    fn stored_from(&self, offset: u64) -> Option<&'a [u8]> {
        let (_, block, data) = self.block_at(offset).filter(|(_, block, _)| block.data_length == block.length)?;
        data.get((offset - block.start) as usize..)
    }

    /// Copies at least one byte, from the block that holds `offset`.
    fn read_block(&self, offset: u64, buffer: &mut [u8]) -> Option<usize> {
        let (index, block, data) = self.block_at(offset)?;
        let mut copy = |rest: &[u8]| {
            let count = Some(rest.len().min(buffer.len())).filter(|&count| count > 0)?;
            buffer[..count].copy_from_slice(&rest[..count]);
            Some(count)
        };
        if block.data_length == block.length {
            return copy(data.get((offset - block.start) as usize..)?);
        }
        let mut cache = self.0.archive.cache.lock().unwrap_or_else(PoisonError::into_inner);
        copy(cache.unpack(index, data)?.rest_of_member(u32::try_from(offset - block.start).ok()?)?)
    }
}

/// Binary search among a node's children or blocks, for the last that `holds`.
fn last_where(node: &NodeRecord, holds: impl Fn(u64) -> bool) -> Option<u64> {
    let (mut low, mut high, mut found) = (node.first, node.first.checked_add(node.count)?, None);
    while low < high {
        let middle = low.midpoint(high);
        if holds(middle) {
            (found, low) = (Some(middle), middle + 1);
        } else {
            high = middle;
        }
    }
    found
}

fn slice(bytes: &[u8], start: u64, length: u64) -> Option<&[u8]> {
    bytes.get(start as usize..)?.get(..length as usize)
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the files inside this executable are damaged")
}
