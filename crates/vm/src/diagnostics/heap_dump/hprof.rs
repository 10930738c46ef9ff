//! The framing of HPROF 1.0.2: big-endian records, among them the segments that hold the heap's own records.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::time::SystemTime;

use rustc_hash::FxHashMap;

const SIGNATURE: &[u8] = b"JAVA PROFILE 1.0.2\0";
const BUFFER_SIZE: usize = 1 << 18;
/// A segment's length has 32 bits. One that has reached this takes no further record.
const FULL_SEGMENT: u64 = 1 << 26;
/// The most bytes of elements that fit in a segment which is not full.
pub(super) const LARGEST_ARRAY: usize = u32::MAX as usize - 2 * FULL_SEGMENT as usize;

#[derive(Clone, Copy)]
pub(super) enum Tag {
    Text = 0x01,
    LoadClass = 0x02,
    Frame = 0x04,
    Trace = 0x05,
    HeapSegment = 0x1c,
    HeapEnd = 0x2c,
}

#[derive(Clone, Copy)]
pub(super) enum HeapTag {
    GlobalRoot = 0x01,
    LocalRoot = 0x02,
    FrameRoot = 0x03,
    ClassRoot = 0x05,
    ThreadRoot = 0x08,
    Class = 0x20,
    Instance = 0x21,
    ObjectArray = 0x22,
    PrimitiveArray = 0x23,
    OtherRoot = 0xff,
}

/// Names an object, a text or a frame. Zero is null.
#[derive(Clone, Copy, Default)]
pub(super) struct Id(pub(super) u64);

impl Id {
    pub(super) const SIZE: usize = size_of::<Self>();
}

/// Once a write has failed it writes no more, and [`Writer::finish`] returns that error.
pub(super) struct Writer {
    file: BufWriter<File>,
    status: io::Result<()>,
    position: u64,
    /// Where the body of the open segment starts.
    segment: Option<u64>,
    texts: FxHashMap<Box<[u8]>, Id>,
}

impl Writer {
    pub(super) fn new(file: File) -> Self {
        let file = BufWriter::with_capacity(BUFFER_SIZE, file);
        let mut writer = Self { file, status: Ok(()), position: 0, segment: None, texts: FxHashMap::default() };
        let millis = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        writer.bytes(SIGNATURE).u4(Id::SIZE as u32).bytes(&millis.to_be_bytes());
        writer
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        if self.status.is_ok() {
            self.status = self.file.write_all(bytes);
        }
        self.position += bytes.len() as u64;
        self
    }

    pub(super) fn u1(&mut self, value: u8) -> &mut Self {
        self.bytes(&[value])
    }

    pub(super) fn u2(&mut self, value: u16) -> &mut Self {
        self.bytes(&value.to_be_bytes())
    }

    pub(super) fn u4(&mut self, value: u32) -> &mut Self {
        self.bytes(&value.to_be_bytes())
    }

    pub(super) fn id(&mut self, id: Id) -> &mut Self {
        self.bytes(&id.0.to_be_bytes())
    }

    /// Starts a record whose body has this many identifiers and other bytes.
    pub(super) fn record(&mut self, tag: Tag, ids: usize, bytes: usize) -> &mut Self {
        self.close_segment();
        let microseconds = 0;
        self.u1(tag as u8).u4(microseconds).u4((ids * Id::SIZE + bytes) as u32)
    }

    pub(super) fn heap_record(&mut self, tag: HeapTag) -> &mut Self {
        if self.segment.is_none_or(|start| self.position - start >= FULL_SEGMENT) {
            self.record(Tag::HeapSegment, 0, 0);
            self.segment = Some(self.position);
        }
        self.u1(tag as u8)
    }

    fn close_segment(&mut self) {
        if let (Some(start), Ok(())) = (self.segment.take(), &self.status) {
            let length = ((self.position - start) as u32).to_be_bytes();
            let field = start - length.len() as u64;
            self.status = self.file.flush().and_then(|()| self.file.get_ref().write_all_at(&length, field));
        }
    }

    /// Writes a record for a text that is new. So it must not be called inside another record.
    pub(super) fn text(&mut self, text: &[u8]) -> Id {
        self.texts.get(text).copied().unwrap_or_else(|| {
            let id = Id(self.texts.len() as u64 + 1);
            self.record(Tag::Text, 1, text.len()).id(id).bytes(text);
            self.texts.insert(text.into(), id);
            id
        })
    }

    /// Returns the size of the file.
    pub(super) fn finish(mut self) -> io::Result<u64> {
        self.record(Tag::HeapEnd, 0, 0);
        self.status.and_then(|()| self.file.flush()).map(|()| self.position)
    }
}
