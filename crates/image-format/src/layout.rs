//! How an image lies in a file: a header, then its parts, each on pages of its own so that it can be mapped.
//! The target, which the header names, says how large those are.
#![expect(unsafe_code, reason = "declares the header plain data")]

use std::ops::Range;

use target::Target;

const MAGIC: [u8; 8] = *b"\0goblet\x02";

/// In the order of the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The [`Header`], then the open embedded files and the words of the settings, each ended by a zero byte.
    Header,
    ReadOnlyMetadata,
    WritableMetadata,
    /// Empty in an ELF file, which has a segment for it.
    Code,
    /// What follows the writable metadata in the range, [compressed](crate::packed).
    PackedMetadata,
    /// The same for the code.
    PackedCode,
    Heap,
    /// For the collector: see `heap::ObjectStartsBuilder`.
    ObjectStarts,
    Archive,
    /// For people: see [`crate::inventory`].
    Inventory,
}

impl Part {
    pub const ALL: [Self; 10] = {
        use Part::*;
        [
            Header,
            ReadOnlyMetadata,
            WritableMetadata,
            Code,
            PackedMetadata,
            PackedCode,
            Heap,
            ObjectStarts,
            Archive,
            Inventory,
        ]
    };

    pub fn section_name(self) -> &'static str {
        match self {
            Self::Header => ".goblet.header",
            Self::ReadOnlyMetadata => ".goblet.rometa",
            Self::WritableMetadata => ".goblet.meta",
            Self::Code => ".goblet.text",
            Self::PackedMetadata => ".goblet.zmeta",
            Self::PackedCode => ".goblet.ztext",
            Self::Heap => ".goblet.heap",
            Self::ObjectStarts => ".goblet.starts",
            Self::Archive => ".goblet.archive",
            Self::Inventory => ".goblet.inventory",
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Header {
    magic: [u8; 8],
    /// In bytes, by [`Part`].
    sizes: [u64; Part::ALL.len()],
    pub links: Links,
}

/// Offsets in the range. An image of the JDK alone has zero for the program's.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Links {
    pub world: u32,
    pub main_class: u32,
    pub main_method: u32,
    /// The numbers of pieces in [`Part::PackedMetadata`] and [`Part::PackedCode`].
    pub metadata_pieces: u32,
    pub code_pieces: u32,
    /// By [`Target::to_bits`].
    pub target: u16,
    /// That of a piece, in KB. It is a multiple of the page size.
    pub piece_size: u16,
}

impl Links {
    pub fn target(&self) -> Target {
        Target::from_bits(self.target).expect("a header is checked when it is read")
    }

    pub fn page_size(&self) -> usize {
        self.target().page_size() as usize
    }
}

// SAFETY: it has no padding, and any bits are valid.
unsafe impl object::Pod for Header {}

impl Header {
    /// The header at the start of `image`, if that is an image and all there.
    pub fn of(image: &[u8]) -> Option<&Self> {
        let (header, _) = object::from_bytes::<Self>(image).ok().filter(|(header, _)| header.magic == MAGIC)?;
        Target::from_bits(header.links.target)?;
        let sane = header.sizes.iter().all(|&size| size <= image.len() as u64);
        (sane && header.range(Part::Inventory).end <= image.len()).then_some(header)
    }

    /// Where a part is, from the start of the image.
    pub fn range(&self, part: Part) -> Range<usize> {
        let page = self.links.page_size();
        let start = self.sizes[..part as usize].iter().map(|&size| (size as usize).next_multiple_of(page)).sum();
        start..start + self.sizes[part as usize] as usize
    }

    pub fn words<'a>(&self, image: &'a [u8]) -> impl Iterator<Item = &'a str> + use<'a> {
        let text = &image[size_of::<Self>()..self.range(Part::Header).end];
        str::from_utf8(text).unwrap_or_default().split_terminator('\0')
    }
}

/// The state of a VM, ready to be written.
pub struct Snapshot {
    pub links: Links,
    pub read_only_metadata: Vec<u8>,
    pub writable_metadata: Vec<u8>,
    pub code: Vec<u8>,
    pub packed_metadata: Vec<u8>,
    pub packed_code: Vec<u8>,
    pub heap: Vec<u8>,
    pub object_starts: Vec<u8>,
}

/// The bytes of each [`Part`].
pub struct Image<'a> {
    header: Vec<u8>,
    snapshot: &'a Snapshot,
    archive: &'a [u8],
    inventory: &'a [u8],
}

impl<'a> Image<'a> {
    pub fn new(snapshot: &'a Snapshot, words: &[String], archive: &'a [u8], inventory: &'a [u8]) -> Self {
        let mut image = Self { header: vec![0; size_of::<Header>()], snapshot, archive, inventory };
        image.header.extend(words.iter().flat_map(|word| word.bytes().chain([0])));
        let sizes = Part::ALL.map(|part| image.part(part).len() as u64);
        let header = Header { magic: MAGIC, sizes, links: snapshot.links };
        image.header[..size_of::<Header>()].copy_from_slice(object::bytes_of(&header));
        image
    }

    pub fn part(&self, part: Part) -> &[u8] {
        match part {
            Part::Header => &self.header,
            Part::ReadOnlyMetadata => &self.snapshot.read_only_metadata,
            Part::WritableMetadata => &self.snapshot.writable_metadata,
            Part::Code => &self.snapshot.code,
            Part::PackedMetadata => &self.snapshot.packed_metadata,
            Part::PackedCode => &self.snapshot.packed_code,
            Part::Heap => &self.snapshot.heap,
            Part::ObjectStarts => &self.snapshot.object_starts,
            Part::Archive => self.archive,
            Part::Inventory => self.inventory,
        }
    }

    pub fn page_size(&self) -> usize {
        self.snapshot.links.page_size()
    }

    /// Writes each part, padded to whole pages.
    pub fn write_to(&self, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        Part::ALL.into_iter().map(|part| self.part(part)).try_for_each(|bytes| {
            out.write_all(bytes)?;
            out.write_all(&vec![0; bytes.len().next_multiple_of(self.page_size()) - bytes.len()])
        })
    }
}
