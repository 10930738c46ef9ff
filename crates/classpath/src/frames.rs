//! Compression, as zstd frames with checksums.

use zstd::zstd_safe::zstd_sys::ZSTD_EndDirective::{ZSTD_e_end, ZSTD_e_flush};
use zstd::zstd_safe::{CCtx, CParameter, DCtx, InBuffer, OutBuffer, compress_bound, get_frame_content_size};

pub struct Compressor(CCtx<'static>);

impl Compressor {
    pub fn new(level: i32) -> Self {
        let mut context = CCtx::create();
        for parameter in [CParameter::CompressionLevel(level), CParameter::ChecksumFlag(true)] {
            context.set_parameter(parameter).expect("zstd has had these parameters since 1.4");
        }
        Self(context)
    }

    /// One frame of all the parts. Each ends a block of the frame, and so gets entropy tables of its own.
    pub fn compress(&mut self, parts: &[Vec<u8>]) -> Vec<u8> {
        let mut frame = Vec::with_capacity(parts.iter().map(|part| compress_bound(part.len())).sum());
        let mut out = OutBuffer::around(&mut frame);
        let size = parts.iter().map(|part| part.len() as u64).sum();
        self.0.set_pledged_src_size(Some(size)).expect("the last frame has ended");
        for (position, part) in (1..).zip(parts) {
            let end = if position == parts.len() { ZSTD_e_end } else { ZSTD_e_flush };
            let unwritten = self.0.compress_stream2(&mut out, &mut InBuffer::around(part), end);
            assert_eq!(unwritten, Ok(0), "the frame has room for its worst case");
        }
        frame.as_slice().to_vec()
    }
}

#[derive(Default)]
pub struct Decompressor(DCtx<'static>);

impl Decompressor {
    /// Replaces `contents` with those of `frame`. `None` if it is damaged, or claims more bytes than `limit`.
    pub fn decompress(&mut self, frame: &[u8], limit: usize, contents: &mut Vec<u8>) -> Option<()> {
        let size = usize::try_from(get_frame_content_size(frame).ok()??).ok().filter(|&size| size <= limit)?;
        contents.clear();
        contents.reserve_exact(size);
        self.0.decompress(contents, frame).ok().map(drop)
    }
}
