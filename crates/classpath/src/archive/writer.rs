//! Writes an archive. The bytes depend only on the paths and contents, not on their order or the number of threads.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use rayon::prelude::*;

use super::Node;
use super::compressed;
use super::format::{BLOCK_SIZE, BlockRecord, DIRECTORY, Header, LARGE_BLOCK_SIZE, MAGIC, NodeRecord, Record};
use crate::frames::Compressor;
use crate::jar::write_stored;
use crate::{Error, Folder, Result};

/// A run of a file's bytes, as it will be stored.
#[derive(Clone)]
pub(crate) struct Block<'a> {
    pub(crate) length: u64,
    /// Compressed if shorter than `length`.
    pub(crate) data: Cow<'a, [u8]>,
}

impl<'a> Block<'a> {
    pub(crate) fn stored(data: impl Into<Cow<'a, [u8]>>) -> Self {
        let data = data.into();
        Block { length: data.len() as u64, data }
    }

    /// Compresses a file that consists of `members` on all cores, in blocks of about `size` bytes.
    ///
    /// Blocks end between members where they can, so that reading one unpacks a single block.
    pub(crate) fn compress_all<'m>(members: impl IntoIterator<Item = &'m [u8]>, size: usize) -> Vec<Self> {
        let (mut groups, mut room) = (Vec::<Vec<&[u8]>>::new(), 0);
        for member in members {
            let is_class = member.starts_with(&[0xca, 0xfe, 0xba, 0xbe]);
            for piece in member.chunks(if is_class { LARGE_BLOCK_SIZE } else { size }) {
                match groups.last_mut().filter(|_| piece.len() <= room) {
                    Some(group) => group.push(piece),
                    None => {
                        groups.push(vec![piece]);
                        room = size;
                    }
                }
                room = room.saturating_sub(piece.len());
            }
        }
        let compress = |compressor: &mut Compressor, group: &Vec<&[u8]>| {
            let (length, frame) = (group.iter().map(|it| it.len()).sum(), compressed::compress(compressor, group));
            Block { length: length as u64, data: if frame.len() < length { frame } else { group.concat() }.into() }
        };
        groups.par_iter().map_init(|| Compressor::new(compressed::LEVEL), compress).collect()
    }

    /// The same for a jar that stores these files.
    pub(crate) fn compress_jar(files: &[(&str, Cow<[u8]>)], size: usize) -> Vec<Self> {
        let (jar, starts) = write_stored(files.iter().map(|(name, bytes)| (name, bytes)));
        let edges = starts.iter().zip(files).flat_map(|(&start, (_, bytes))| [start, start + bytes.len()]);
        let edges: Vec<_> = [0].into_iter().chain(edges).chain([jar.len()]).collect();
        Self::compress_all(edges.windows(2).map(|edges| &jar[edges[0]..edges[1]]), size)
    }
}

enum Tree<'a> {
    File(Vec<Block<'a>>),
    Directory(BTreeMap<String, Tree<'a>>),
}

/// A file tree being put together. Paths are relative and use `/`, and the directories on a path are made as needed.
pub struct ArchiveWriter<'a> {
    root: Tree<'a>,
}

impl Default for ArchiveWriter<'_> {
    fn default() -> Self {
        ArchiveWriter { root: Tree::Directory(BTreeMap::new()) }
    }
}

impl<'a> ArchiveWriter<'a> {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file that can be borrowed as one slice, such as a jar.
    pub fn add_stored(&mut self, path: &str, bytes: impl Into<Cow<'a, [u8]>>) -> Result<()> {
        self.add_blocks(path, vec![Block::stored(bytes)])
    }

    pub fn add_compressed(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        self.add_blocks(path, Block::compress_all([bytes], BLOCK_SIZE))
    }

    /// Adds a jar of these files. It stores them as they are, and the archive compresses them all together.
    pub fn add_jar(&mut self, path: &str, files: &[(&str, Cow<[u8]>)]) -> Result<()> {
        self.add_blocks(path, Block::compress_jar(files, BLOCK_SIZE))
    }

    /// Adds a file or directory of another archive as it is stored, without the parts whose new paths are not `wanted`.
    pub fn add_copy(&mut self, path: &str, node: Node<'a>, wanted: &mut dyn FnMut(&str, Node) -> bool) -> Result<()> {
        match node {
            _ if !wanted(path, node) => Ok(()),
            Node::File(file) => self.add_blocks(path, file.blocks().ok_or_else(|| taken(path))?),
            Node::Directory(directory) => {
                self.add_directory(path)?;
                let within = |child: Node| format!("{path}/{}", child.name()).trim_start_matches('/').to_owned();
                directory.children().try_for_each(|child| self.add_copy(&within(child), child, wanted))
            }
        }
    }

    /// Like [`Self::add_compressed`], for a file that may be there already.
    pub fn replace(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
        self.directory(parent).map(|siblings| siblings.remove(name));
        self.add_compressed(path, bytes)
    }

    pub fn add_directory(&mut self, path: &str) -> Result<()> {
        self.directory(path).map(drop).ok_or_else(|| taken(path))
    }

    /// Adds the files under `folder` whose contents are `wanted`, compressed. Links are followed.
    pub fn add_folder(&mut self, path: &str, folder: &Folder, wanted: impl Fn(&[u8]) -> bool) -> Result<()> {
        self.add_directory(path)?;
        let listing = folder.list()?;
        listing.folders.iter().try_for_each(|name| self.add_directory(&format!("{path}/{name}")))?;
        for name in &listing.files {
            let contents = folder.read_listed(name)?;
            if wanted(&contents) {
                self.add_compressed(&format!("{path}/{name}"), &contents)?;
            }
        }
        Ok(())
    }

    pub(crate) fn add_blocks(&mut self, path: &str, mut blocks: Vec<Block<'a>>) -> Result<()> {
        blocks.retain(|block| block.length > 0);
        let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
        let free = |siblings: &&mut BTreeMap<_, _>| !matches!(name, "" | "." | "..") && !siblings.contains_key(name);
        self.directory(parent).filter(free).ok_or_else(|| taken(path))?.insert(name.to_owned(), Tree::File(blocks));
        Ok(())
    }

    fn directory(&mut self, path: &str) -> Option<&mut BTreeMap<String, Tree<'a>>> {
        let mut tree = &mut self.root;
        for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
            let Tree::Directory(children) = tree else { return None };
            if name == ".." {
                return None;
            }
            tree = children.entry(name.to_owned()).or_insert_with(|| Tree::Directory(BTreeMap::new()));
        }
        if let Tree::Directory(children) = tree { Some(children) } else { None }
    }

    /// The number of bytes that [`Self::write_to`] writes.
    pub fn size(&self) -> u64 {
        self.pieces().iter().map(|piece| piece.len() as u64).sum()
    }

    pub fn write_to(&self, out: &mut impl Write) -> io::Result<()> {
        self.pieces().iter().try_for_each(|piece| out.write_all(piece))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.pieces().concat()
    }

    /// The tables, and then the data of each block.
    fn pieces(&self) -> Vec<Cow<'_, [u8]>> {
        let (mut nodes, mut blocks, mut names) = (Vec::new(), Vec::new(), Vec::new());
        let (mut data, mut data_start) = (Vec::new(), 0);
        let (mut order, mut next) = (vec![("", &self.root)], 0);
        while let Some(&(name, tree)) = order.get(next) {
            next += 1;
            let (first, count, size) = match tree {
                Tree::Directory(children) => {
                    order.extend(children.iter().map(|(name, child)| (name.as_str(), child)));
                    (order.len() - children.len(), children.len(), DIRECTORY)
                }
                Tree::File(file) => {
                    let mut start = 0;
                    for block in file {
                        let (length, data_length) = (block.length, block.data.len() as u64);
                        BlockRecord { start, length, data_start, data_length }.write(&mut blocks);
                        data.push(Cow::Borrowed(&*block.data));
                        start += length;
                        data_start += data_length;
                    }
                    (data.len() - file.len(), file.len(), start)
                }
            };
            let (name_start, name_length) = (names.len() as u64, name.len() as u64);
            NodeRecord { name_start, name_length, size, first: first as u64, count: count as u64 }.write(&mut nodes);
            names.extend_from_slice(name.as_bytes());
        }
        let mut header = Vec::new();
        Header { magic: MAGIC, nodes: order.len() as u64, blocks: data.len() as u64, names_size: names.len() as u64 }
            .write(&mut header);
        [header, nodes, blocks, names].into_iter().map(Cow::Owned).chain(data).collect()
    }
}

fn taken(path: &str) -> Error {
    let cause = "another file has that path, or it leads outside the executable's files";
    Error::new(format!("cannot embed `{path}`"), cause, "rename or move the file")
}
