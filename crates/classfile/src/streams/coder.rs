//! Moves values between a class file and the streams, in either direction.

use std::ops::Range;

use super::models::Model;
use super::{COUNT, Stream};

/// Each method moves the next part of the class file, and gives `None` if either side does not have it.
pub(super) trait Coder {
    /// The class file up to the next part.
    fn done(&self) -> &[u8];

    /// A big-endian number of `SIZE` bytes.
    fn number<const SIZE: usize>(&mut self, stream: Stream, model: impl Model) -> Option<u32>;

    fn byte(&mut self, stream: Stream) -> Option<u8>;

    fn bytes(&mut self, stream: Stream, count: usize) -> Option<()>;

    /// Bytes that every class file has here.
    fn fixed(&mut self, bytes: &[u8]) -> Option<()>;

    /// The length and the bytes of a `Utf8` constant. Returns where the bytes are.
    fn text(&mut self) -> Option<Range<usize>>;

    /// A 32-bit length, which is that of all the parts up to [`Coder::close_length`]. Returns where those start.
    fn open_length(&mut self) -> Option<usize>;

    fn close_length(&mut self, start: usize) -> Option<()>;
}

/// Appends `number` in seven bits a byte, the lowest first.
#[inline]
pub fn put_number(out: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Undoes [`put_number`].
#[inline]
pub fn take_number(bytes: &mut &[u8]) -> Option<u32> {
    let mut number = 0;
    for shift in (0..u32::BITS).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

pub(super) struct Splitter<'a> {
    pub(super) file: &'a [u8],
    pub(super) position: usize,
    pub(super) streams: &'a mut [Vec<u8>; COUNT],
}

impl<'a> Splitter<'a> {
    #[inline]
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        let bytes = self.file.get(self.position..self.position + count)?;
        self.position += count;
        Some(bytes)
    }

    #[inline]
    fn read<const SIZE: usize>(&mut self) -> Option<u32> {
        Some(self.take(SIZE)?.iter().fold(0, |number, &byte| number << 8 | u32::from(byte)))
    }
}

impl Coder for Splitter<'_> {
    fn done(&self) -> &[u8] {
        &self.file[..self.position]
    }

    #[inline]
    fn number<const SIZE: usize>(&mut self, stream: Stream, model: impl Model) -> Option<u32> {
        let value = self.read::<SIZE>()?;
        put_number(&mut self.streams[stream as usize], model.encode(value));
        Some(value)
    }

    #[inline]
    fn byte(&mut self, stream: Stream) -> Option<u8> {
        let byte = self.take(1)?[0];
        self.streams[stream as usize].push(byte);
        Some(byte)
    }

    fn bytes(&mut self, stream: Stream, count: usize) -> Option<()> {
        self.take(count).map(|bytes| self.streams[stream as usize].extend_from_slice(bytes))
    }

    fn fixed(&mut self, bytes: &[u8]) -> Option<()> {
        (self.take(bytes.len())? == bytes).then_some(())
    }

    /// Modified UTF-8 has no zero byte, so one ends the text.
    fn text(&mut self) -> Option<Range<usize>> {
        let length = self.read::<2>()? as usize;
        let text = self.take(length).filter(|text| !text.contains(&0))?;
        self.streams[Stream::Text as usize].extend_from_slice(text);
        self.streams[Stream::Text as usize].push(0);
        Some(self.position - length..self.position)
    }

    fn open_length(&mut self) -> Option<usize> {
        self.take(4).map(|_| self.position)
    }

    fn close_length(&mut self, start: usize) -> Option<()> {
        (self.file[start - 4..start] == u32::try_from(self.position - start).ok()?.to_be_bytes()).then_some(())
    }
}

pub(super) struct Joiner<'a> {
    pub(super) streams: [&'a [u8]; COUNT],
    pub(super) file: &'a mut Vec<u8>,
}

impl Coder for Joiner<'_> {
    fn done(&self) -> &[u8] {
        self.file
    }

    #[inline]
    fn number<const SIZE: usize>(&mut self, stream: Stream, model: impl Model) -> Option<u32> {
        let value = model.decode(take_number(&mut self.streams[stream as usize])?)?;
        self.file.extend_from_slice(&value.to_be_bytes()[4 - SIZE..]);
        (u64::from(value) >> (8 * SIZE) == 0).then_some(value)
    }

    #[inline]
    fn byte(&mut self, stream: Stream) -> Option<u8> {
        self.streams[stream as usize].split_off_first().copied().inspect(|&byte| self.file.push(byte))
    }

    fn bytes(&mut self, stream: Stream, count: usize) -> Option<()> {
        self.streams[stream as usize].split_off(..count).map(|bytes| self.file.extend_from_slice(bytes))
    }

    fn fixed(&mut self, bytes: &[u8]) -> Option<()> {
        self.file.extend_from_slice(bytes);
        Some(())
    }

    fn text(&mut self) -> Option<Range<usize>> {
        let stream = &mut self.streams[Stream::Text as usize];
        let text = std::ffi::CStr::from_bytes_until_nul(stream).ok()?.to_bytes();
        *stream = &stream[text.len() + 1..];
        self.file.extend_from_slice(&u16::try_from(text.len()).ok()?.to_be_bytes());
        self.file.extend_from_slice(text);
        Some(self.file.len() - text.len()..self.file.len())
    }

    fn open_length(&mut self) -> Option<usize> {
        self.fixed(&[0; 4]).map(|()| self.file.len())
    }

    fn close_length(&mut self, start: usize) -> Option<()> {
        let length = u32::try_from(self.file.len() - start).ok()?;
        self.file[start - 4..start].copy_from_slice(&length.to_be_bytes());
        Some(())
    }
}
