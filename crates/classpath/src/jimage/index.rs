//! The index at the start of a jimage: a perfect hash table from names to locations.
//!
//! ```text
//! header     7 words: magic, version, flags, resource count, table length, size of locations, size of strings
//! redirects  a word per bucket: 0 if empty, -1 - slot, or a seed with which to hash the name again
//! offsets    a word per slot: where its location is
//! locations  for each resource, tagged numbers: the parts of its name, and where its content is
//! strings    modified UTF-8, each ended by a zero
//! ```
//!
//! Words have the byte order of the machine that the JDK is for.

use std::ffi::CStr;

pub(super) const MAGIC: u32 = 0xcafe_dada;
/// Major 1, minor 0.
pub(super) const VERSION: u32 = 1 << 16;
pub(super) const HEADER_SIZE: usize = 7 * 4;
/// The 32-bit FNV prime, which is also the first seed.
pub(super) const HASH_MULTIPLIER: u32 = 0x0100_0193;

/// Hashes the concatenation of `parts`.
pub(super) fn hash(seed: u32, parts: &[&[u8]]) -> usize {
    let mix = |hash: u32, &byte: &u8| hash.wrapping_mul(HASH_MULTIPLIER) ^ u32::from(byte);
    (parts.iter().fold(seed, |hash, part| part.iter().fold(hash, mix)) & 0x7fff_ffff) as usize
}

/// The word at `index`.
pub(super) fn word(bytes: &[u8], index: usize) -> Option<u32> {
    bytes.as_chunks().0.get(index).copied().map(u32::from_ne_bytes)
}

/// One resource, named `/module/parent/base.extension`. The four parts are offsets of strings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Location {
    pub(super) module: u64,
    pub(super) parent: u64,
    pub(super) base: u64,
    pub(super) extension: u64,
    /// Counted from the end of the index.
    pub(super) offset: u64,
    /// 0 if the content is not compressed.
    pub(super) compressed_size: u64,
    pub(super) size: u64,
}

impl Location {
    /// In the order of their tags, which start at 1.
    fn fields(&mut self) -> [&mut u64; 7] {
        let Location { module, parent, base, extension, offset, compressed_size, size } = self;
        [module, parent, base, extension, offset, compressed_size, size]
    }

    /// A byte holds a tag and a length, and that many big-endian bytes follow. Tag 0 ends the location.
    fn decode(mut bytes: &[u8]) -> Option<Location> {
        let mut location = Location::default();
        loop {
            let head = usize::from(*bytes.split_off_first()?);
            let Some(field) = (head >> 3).checked_sub(1) else { return Some(location) };
            let value = bytes.split_off(..=head & 7)?.iter().fold(0, |value, &byte| value << 8 | u64::from(byte));
            **location.fields().get_mut(field)? = value;
        }
    }

    pub(super) fn encode(mut self, out: &mut Vec<u8>) {
        for (tag, &mut value) in (1..).zip(self.fields()).filter(|(_, value)| **value != 0) {
            let bytes = &value.to_be_bytes()[value.leading_zeros() as usize / 8..];
            out.push(tag << 3 | (bytes.len() as u8 - 1));
            out.extend_from_slice(bytes);
        }
        out.push(0);
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Index<'a> {
    redirects: &'a [u8],
    offsets: &'a [u8],
    locations: &'a [u8],
    strings: &'a [u8],
}

impl<'a> Index<'a> {
    /// `None` if `image` ends inside its index.
    pub(super) fn new(image: &'a [u8]) -> Option<Self> {
        let mut rest = image.get(HEADER_SIZE..)?;
        let mut section = |header_word, unit| rest.split_off(..word(image, header_word)? as usize * unit);
        Some(Index {
            redirects: section(4, 4)?,
            offsets: section(4, 4)?,
            locations: section(5, 1)?,
            strings: section(6, 1)?,
        })
    }

    pub(super) fn size(&self) -> usize {
        HEADER_SIZE + self.redirects.len() + self.offsets.len() + self.locations.len() + self.strings.len()
    }

    pub(super) fn string(&self, offset: u64) -> &'a [u8] {
        let rest = self.strings.get(offset as usize..).unwrap_or_default();
        CStr::from_bytes_until_nul(rest).map_or(&[], CStr::to_bytes)
    }

    pub(super) fn location(&self, offset: u32) -> Option<Location> {
        Location::decode(self.locations.get(offset as usize..)?)
    }

    /// Every location, in no useful order.
    pub(super) fn locations(self) -> impl Iterator<Item = Location> {
        let offsets = self.offsets.as_chunks().0.iter().copied().map(u32::from_ne_bytes);
        offsets.filter(|&offset| offset != 0).filter_map(move |offset| self.location(offset))
    }

    /// The pieces whose concatenation is the path of a resource inside its module.
    pub(super) fn path(&self, location: &Location) -> [&'a [u8]; 5] {
        let separator = |part: u64, separator: &'static [u8]| if part == 0 { &[] } else { separator };
        let Location { parent, base, extension, .. } = *location;
        [
            self.string(parent),
            separator(parent, b"/"),
            self.string(base),
            separator(extension, b"."),
            self.string(extension),
        ]
    }

    /// Looks up `/module/` followed by `path` and `suffix`.
    pub(super) fn find(&self, module: &[u8], path: &[u8], suffix: &[u8]) -> Option<Location> {
        let name: [&[u8]; 5] = [b"/", module, b"/", path, suffix];
        let length = self.redirects.len() / 4;
        let slot = match word(self.redirects, hash(HASH_MULTIPLIER, &name).checked_rem(length)?)?.cast_signed() {
            0 => return None,
            direct @ ..0 => !direct as usize,
            seed => hash(seed.cast_unsigned(), &name) % length,
        };
        let location = self.location(word(self.offsets, slot)?)?;
        let same_path = || self.path(&location).into_iter().flatten().eq(path.iter().chain(suffix));
        (self.string(location.module) == module && same_path()).then_some(location)
    }
}
