//! Metadata that is stored compressed, at a third of its size, in pieces that can be unpacked one by one.

use classpath::ArchiveWriter;

use crate::{Links, Snapshot};

/// The only file of the archive that holds the pieces.
pub const FILE: &str = "metadata";

/// Whole pages. Smaller pieces compress worse, and larger ones make a short run unpack more.
pub fn piece_size(links: &Links) -> usize {
    links.page_size().max(32 << 10)
}

/// Replaces both parts of the metadata with one archive, in the place of the first.
pub fn pack(snapshot: &mut Snapshot) {
    let piece = piece_size(&snapshot.links);
    let mut metadata = std::mem::take(&mut snapshot.read_only_metadata);
    metadata.append(&mut snapshot.writable_metadata);
    metadata.resize(metadata.len().next_multiple_of(piece), 0);
    let mut writer = ArchiveWriter::new();
    writer.add_in_blocks(FILE, &metadata, piece).expect("the archive is empty");
    snapshot.read_only_metadata = writer.to_bytes();
    snapshot.links.is_packed = 1;
}
