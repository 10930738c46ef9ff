//! Views of the tables in a class file. They decode a row when it is asked for, so an unread table costs nothing.

use std::fmt;
use std::marker::PhantomData;

use crate::reader::Reader;
use crate::{Bci, ExceptionHandler, InnerClass, LineNumber, LocalVariable, MethodParameter, Requires, Result};

/// A row of a [`Table`]: a fixed number of big-endian 16-bit words.
pub trait Row {
    /// The size in bytes.
    const SIZE: usize;

    /// Builds the row from its words, which `word` gives by position.
    fn from_words(word: impl Fn(usize) -> u16) -> Self;
}

macro_rules! rows {
    ($($row:ty, $words:literal, |$word:ident| $value:expr;)+) => {$(
        impl Row for $row {
            const SIZE: usize = 2 * $words;

            fn from_words($word: impl Fn(usize) -> u16) -> Self {
                $value
            }
        }
    )+};
}

rows! {
    u16, 1, |w| w(0);
    ExceptionHandler, 4, |w| Self { start: Bci(w(0)), end: Bci(w(1)), handler: Bci(w(2)), catch_type: w(3) };
    LineNumber, 2, |w| Self { start: Bci(w(0)), line: w(1) };
    LocalVariable, 5, |w| Self { start: Bci(w(0)), length: w(1), name: w(2), descriptor: w(3), slot: w(4) };
    InnerClass, 4, |w| Self { inner_class: w(0), outer_class: w(1), name: w(2), access: w(3) };
    MethodParameter, 2, |w| Self { name: w(0), access: w(1) };
    Requires, 3, |w| Self { module: w(0), flags: w(1), version: w(2) };
}

/// Rows of one size, in place.
#[derive(Clone, Copy)]
pub struct Table<'a, T> {
    bytes: &'a [u8],
    row: PhantomData<T>,
}

impl<'a, T: Row> Table<'a, T> {
    /// Views `bytes`, which hold the rows without their count.
    pub fn new(bytes: &'a [u8]) -> Self {
        Table { bytes, row: PhantomData }
    }

    pub fn as_bytes(&self) -> &'a [u8] {
        self.bytes
    }

    pub fn len(&self) -> usize {
        self.bytes.len() / T::SIZE
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, index: usize) -> Option<T> {
        self.bytes.chunks_exact(T::SIZE).nth(index).map(Self::decode)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = T> + DoubleEndedIterator + Clone + use<'a, T> {
        self.bytes.chunks_exact(T::SIZE).map(Self::decode)
    }

    fn decode(row: &[u8]) -> T {
        T::from_words(|at| u16::from_be_bytes([row[2 * at], row[2 * at + 1]]))
    }
}

impl<T: Row> Default for Table<'_, T> {
    fn default() -> Self {
        Table::new(&[])
    }
}

impl<T: Row + fmt::Debug> fmt::Debug for Table<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// An attribute as it stands in the file.
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    /// The index of a `Utf8` constant.
    pub name_index: u16,
    /// What follows the name and the length.
    pub data: &'a [u8],
}

impl<'a> Attribute<'a> {
    #[inline]
    pub(crate) fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let name_index = reader.u16()?;
        let length = reader.u32()?;
        Ok(Attribute { name_index, data: reader.bytes(length as usize)? })
    }
}

/// All the attributes of a class, member or code, known or not.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes<'a>(pub(crate) &'a [u8]);

impl<'a> Attributes<'a> {
    pub fn iter(&self) -> impl Iterator<Item = Attribute<'a>> + use<'a> {
        let mut reader = Reader::new(self.0);
        std::iter::from_fn(move || if reader.rest().is_empty() { None } else { Attribute::read(&mut reader).ok() })
    }
}
