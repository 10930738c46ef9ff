//! Writes a chunk's file, which readers follow while it grows.
//!
//! ```text
//! header | constants | events | ... | metadata | header's copy | constants | events | ... | header's copy
//! ```
//!
//! Constants and the header's copies are *checkpoints*, each of which links to the one before. The header names the
//! last checkpoint and the last metadata, and a reader stops at its size. A remote stream cannot read the header again,
//! so it takes the copies.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::bytes::{Put, WIDE_NUMBER_SIZE};

const HEADER_SIZE: usize = 68;
const MAGIC_AND_VERSION: &[u8; 8] = b"FLR\0\0\x02\0\x01";
/// Where the header has a byte that changes with each update. Readers try again if it changed while they read.
const STATE_POSITION: usize = 64;
const UPDATING: u8 = 255;
const FINISHED: u8 = 0;
/// The header's flags.
const COMPRESSED_INTEGERS: u8 = 1;
const FINAL_CHUNK: u8 = 2;

/// The ids of the two events that the format itself defines.
const METADATA: u64 = 0;
const CHECKPOINT: u64 = 1;
/// A checkpoint's flags.
const ENDS_FLUSH: u8 = 1;
const HAS_HEADER: u8 = 2;

pub(super) const TICKS_PER_SECOND: i64 = 1_000_000_000;

/// One instant on both clocks.
#[derive(Clone, Copy, Default)]
pub(super) struct Moment {
    pub(super) ticks: i64,
    /// Since 1970.
    pub(super) nanos: i64,
}

/// Events, and the constants that they are the first to name.
#[derive(Default)]
pub(super) struct Segment {
    pub(super) events: Vec<u8>,
    /// The number of pools and each pool, or nothing.
    pub(super) pools: Vec<u8>,
}

impl Segment {
    pub(super) fn size(&self) -> usize {
        self.events.len() + self.pools.len()
    }
}

/// The description of all types, which Java makes. A reader parses it again only if the version is another.
#[derive(Default)]
pub(super) struct Metadata {
    pub(super) version: u64,
    pub(super) bytes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Open,
    Finished,
    /// No chunk will follow in its folder, so streams end here.
    Final,
}

pub(super) struct Chunk {
    file: File,
    /// The id of the type that a header's copy has.
    header_type: u64,
    start: Moment,
    size: u64,
    /// Positions, or zero.
    checkpoint: u64,
    metadata: u64,
    metadata_version: Option<u64>,
    state: u8,
}

impl Chunk {
    pub(super) fn create(path: &Path, header_type: u64, start: Moment) -> io::Result<Self> {
        let (file, size) = (File::create(path)?, HEADER_SIZE as u64);
        let chunk =
            Self { file, header_type, start, size, checkpoint: 0, metadata: 0, metadata_version: None, state: 1 };
        chunk.file.write_all_at(&chunk.header(size, start, Progress::Open), 0)?;
        Ok(chunk)
    }

    fn header(&self, size: u64, now: Moment, progress: Progress) -> Vec<u8> {
        let Moment { ticks, nanos } = self.start;
        let positions = [size, self.checkpoint, self.metadata].map(u64::to_be_bytes);
        let times = [nanos, (now.nanos - nanos).max(0), ticks, TICKS_PER_SECOND].map(i64::to_be_bytes);
        let flags = COMPRESSED_INTEGERS | if progress == Progress::Final { FINAL_CHUNK } else { 0 };
        [MAGIC_AND_VERSION, positions.as_flattened(), times.as_flattened(), &[self.state, 0, 0, flags]].concat()
    }

    /// What a failed write leaves is beyond the size, and the next write replaces it.
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all_at(bytes, self.size)?;
        self.size += bytes.len() as u64;
        Ok(())
    }

    /// The start of a checkpoint at the chunk's end, whose pools take `pools` bytes.
    fn begin_checkpoint(&self, ticks: i64, flags: u8, pools: usize) -> Vec<u8> {
        let back = if self.checkpoint == 0 { 0 } else { self.checkpoint.wrapping_sub(self.size) };
        let mut fields = Vec::new();
        [CHECKPOINT, ticks as u64, 0, back].into_iter().for_each(|number| fields.number(number));
        fields.push(flags);
        let mut bytes = Vec::new();
        bytes.wide_number((WIDE_NUMBER_SIZE + fields.len() + pools) as u64);
        bytes.extend(fields);
        bytes
    }

    pub(super) fn write(&mut self, segment: &Segment, ticks: i64) -> io::Result<()> {
        if !segment.pools.is_empty() {
            let position = self.size;
            self.append(&[&self.begin_checkpoint(ticks, 0, segment.pools.len()), &segment.pools[..]].concat())?;
            self.checkpoint = position;
        }
        self.append(&segment.events)
    }

    /// Shows readers what has been written.
    pub(super) fn publish(&mut self, metadata: &Metadata, now: Moment, progress: Progress) -> io::Result<()> {
        self.state = if progress == Progress::Open { self.state % (UPDATING - 1) + 1 } else { FINISHED };
        let appended = self.append_metadata(metadata, now).and_then(|()| self.append_header(now, progress));
        // After a failure too, since readers wait for a chunk to be finished.
        let mut header = self.header(self.size, now, progress);
        header[STATE_POSITION] = UPDATING;
        self.file.write_all_at(&[UPDATING], STATE_POSITION as u64)?;
        self.file.write_all_at(&header, 0)?;
        self.file.write_all_at(&[self.state], STATE_POSITION as u64)?;
        if progress != Progress::Open && self.file.metadata()?.len() > self.size {
            self.file.set_len(self.size)?;
        }
        appended
    }

    fn append_metadata(&mut self, metadata: &Metadata, now: Moment) -> io::Result<()> {
        if self.metadata_version != Some(metadata.version) {
            let (mut body, mut event, position) = (Vec::new(), Vec::new(), self.size);
            [METADATA, now.ticks as u64, 0, metadata.version].into_iter().for_each(|number| body.number(number));
            body.extend(&metadata.bytes);
            event.event(&body);
            self.append(&event)?;
            (self.metadata, self.metadata_version) = (position, Some(metadata.version));
        }
        Ok(())
    }

    fn append_header(&mut self, now: Moment, progress: Progress) -> io::Result<()> {
        // One pool, with one constant, whose one field is an array.
        let mut pool = Vec::new();
        [1, self.header_type, 1, 1, HEADER_SIZE as u64].into_iter().for_each(|number| pool.number(number));
        let mut event = self.begin_checkpoint(now.ticks, ENDS_FLUSH | HAS_HEADER, pool.len() + HEADER_SIZE);
        event.extend(pool);
        let before = std::mem::replace(&mut self.checkpoint, self.size);
        event.extend(self.header(self.size + (event.len() + HEADER_SIZE) as u64, now, progress));
        self.append(&event).inspect_err(|_| self.checkpoint = before)
    }
}
