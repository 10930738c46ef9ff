//! The layout of an archive. Every number is a little-endian 64-bit word, and nothing needs alignment.
//!
//! ```text
//! header   magic, number of nodes, number of blocks, size of the names
//! nodes    the root first, then breadth first, so that a directory's children are adjacent and sorted by name
//! blocks   each file's blocks are adjacent and in order
//! names    UTF-8
//! data     each block as it is, or as `compressed.rs` has it
//! ```

pub(super) const MAGIC: u64 = u64::from_le_bytes(*b"gobletA1");

/// A fixed number of words.
pub(super) trait Record: Sized {
    const SIZE: usize;

    /// The record at `index` in `table`.
    fn read(table: &[u8], index: u64) -> Option<Self>;

    fn write(&self, out: &mut Vec<u8>);
}

macro_rules! record {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub(super) struct $name {
            $($(#[$field_doc])* pub(super) $field: u64,)+
        }

        impl Record for $name {
            const SIZE: usize = size_of::<Self>();

            fn read(table: &[u8], index: u64) -> Option<Self> {
                let mut words = table.chunks_exact(Self::SIZE).nth(index as usize)?.as_chunks().0.iter();
                Some($name { $($field: u64::from_le_bytes(*words.next()?),)+ })
            }

            fn write(&self, out: &mut Vec<u8>) {
                $(out.extend(self.$field.to_le_bytes());)+
            }
        }
    };
}

record!(Header { magic, nodes, blocks, names_size });

record! {
    /// A file or a directory.
    NodeRecord {
        name_start,
        name_length,
        /// The file's size, or [`DIRECTORY`].
        size,
        /// The first block or child.
        first,
        count,
    }
}

pub(super) const DIRECTORY: u64 = u64::MAX;

record! {
    /// A run of a file's bytes. It is compressed if it is stored in fewer bytes than it holds.
    BlockRecord {
        /// The position in the file.
        start,
        length,
        /// The position in the archive's data.
        data_start,
        data_length,
    }
}

/// How much a compressed block usually holds. Larger blocks compress better, but reading one class unpacks a whole one.
pub(crate) const BLOCK_SIZE: usize = 192 << 10;
/// The most that a compressed block holds.
pub(crate) const LARGE_BLOCK_SIZE: usize = 3 << 20;
