//! zlib's streams. `java.util.zip` exposes their exact behaviour, so this uses the C interface.
//!
//! zlib-rs inflates and sums, since it is the faster. Deflating is left to zlib itself: only that gives the bytes that
//! `java` gives, and programs print their sizes and digests. The two lay out a stream alike.

#![expect(unsafe_code, reason = "calls zlib's C interface")]

use std::ffi::{CStr, c_int};

use libz_rs_sys::{self as z, z_stream};

use super::{Pointer, holdings};

/// One of zlib's `Z_` results.
pub(crate) type Code = c_int;

pub(crate) struct Progress {
    pub(crate) code: Code,
    pub(crate) read: usize,
    pub(crate) written: usize,
}

/// A stream that a Java `Inflater` or `Deflater` owns. Each calls only the functions for its direction.
pub(crate) struct Stream(*mut z_stream);

const STREAM_SIZE: c_int = size_of::<z_stream>() as c_int;

/// A negative size stands for a stream without zlib's header and checksum.
fn window_bits(raw: bool) -> c_int {
    if raw { -15 } else { 15 }
}

impl Stream {
    pub(crate) fn inflating(raw: bool) -> Result<Self, Code> {
        // SAFETY: the stream is new.
        Self::new(|stream| unsafe { z::inflateInit2_(stream, window_bits(raw), z::zlibVersion(), STREAM_SIZE) })
            .inspect(|it| holdings::hold(it.0.expose_provenance(), 0, |address, _| Self(address as _).end_inflating()))
    }

    pub(crate) fn deflating(level: i32, strategy: i32, raw: bool) -> Result<Self, Code> {
        const MEMORY_LEVEL: c_int = 8;
        let bits = window_bits(raw);
        // SAFETY: the stream is new.
        Self::new(|stream| unsafe {
            // Without an allocator, zlib takes its own.
            (stream.zalloc, stream.zfree) = (None, None);
            let (stream, version) = (std::ptr::from_mut(stream).cast(), libz_sys::zlibVersion());
            libz_sys::deflateInit2_(stream, level, z::Z_DEFLATED, bits, MEMORY_LEVEL, strategy, version, STREAM_SIZE)
        })
        .inspect(|it| holdings::hold(it.0.expose_provenance(), 0, |address, _| Self(address as _).end_deflating()))
    }

    fn new(initialize: impl FnOnce(&mut z_stream) -> Code) -> Result<Self, Code> {
        let mut stream = Box::<z_stream>::default();
        match initialize(&mut stream) {
            z::Z_OK => Ok(Self(Box::into_raw(stream))),
            code => Err(code),
        }
    }

    /// The stream whose [`handle`](Self::handle) Java code kept. That code holds a lock while it uses the stream.
    pub(crate) fn from_handle(handle: Pointer) -> Self {
        Self(handle.raw())
    }

    pub(crate) fn handle(self) -> i64 {
        self.0.expose_provenance() as i64
    }

    fn state(&mut self) -> &mut z_stream {
        // SAFETY: the stream is live and only this thread uses it.
        unsafe { &mut *self.0 }
    }

    pub(crate) fn checksum(&mut self) -> u32 {
        self.state().adler as u32
    }

    pub(crate) fn message(&mut self) -> Option<String> {
        let message = self.state().msg;
        // SAFETY: zlib's messages are static C strings.
        (!message.is_null()).then(|| unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned())
    }

    /// Raw slices, since Java may pass parts of one array for both.
    fn run(&mut self, input: *const [u8], output: *mut [u8], step: impl FnOnce(*mut z_stream) -> Code) -> Progress {
        let state = self.state();
        (state.next_in, state.avail_in) = (input.cast(), input.len() as u32);
        (state.next_out, state.avail_out) = (output.cast(), output.len() as u32);
        let code = step(state);
        Progress { code, read: input.len() - state.avail_in as usize, written: output.len() - state.avail_out as usize }
    }

    /// # Safety
    ///
    /// Both slices are valid.
    pub(crate) unsafe fn inflate(&mut self, input: *const [u8], output: *mut [u8]) -> Progress {
        // SAFETY: the caller's promise.
        self.run(input, output, |stream| unsafe { z::inflate(stream, z::Z_SYNC_FLUSH) })
    }

    /// # Safety
    ///
    /// Both slices are valid.
    pub(crate) unsafe fn deflate(&mut self, input: *const [u8], output: *mut [u8], flush: i32) -> Progress {
        // SAFETY: the caller's promise.
        self.run(input, output, |stream| unsafe { libz_sys::deflate(stream.cast(), flush) })
    }

    /// # Safety
    ///
    /// Both slices are valid.
    pub(crate) unsafe fn retune(
        &mut self,
        input: *const [u8],
        output: *mut [u8],
        level: i32,
        strategy: i32,
    ) -> Progress {
        // SAFETY: the caller's promise.
        self.run(input, output, |stream| unsafe { libz_sys::deflateParams(stream.cast(), level, strategy) })
    }

    pub(crate) fn set_inflate_dictionary(&mut self, bytes: &[u8]) -> Code {
        // SAFETY: the pointer and the size are those of one slice.
        unsafe { z::inflateSetDictionary(self.state(), bytes.as_ptr(), bytes.len() as u32) }
    }

    pub(crate) fn set_deflate_dictionary(&mut self, bytes: &[u8]) -> Code {
        // SAFETY: the pointer and the size are those of one slice.
        unsafe { libz_sys::deflateSetDictionary(self.0.cast(), bytes.as_ptr(), bytes.len() as u32) }
    }

    pub(crate) fn reset_inflating(&mut self) {
        // SAFETY: the stream is live.
        unsafe { z::inflateReset(self.state()) };
    }

    pub(crate) fn reset_deflating(&mut self) {
        // SAFETY: the stream is live.
        unsafe { libz_sys::deflateReset(self.0.cast()) };
    }

    pub(crate) fn end_inflating(self) {
        holdings::forget(self.0.addr());
        // SAFETY: `new` made the box, and Java forgets the handle.
        unsafe { z::inflateEnd(&mut *Box::from_raw(self.0)) };
    }

    pub(crate) fn end_deflating(self) {
        holdings::forget(self.0.addr());
        // SAFETY: `new` made the box, and Java forgets the handle.
        unsafe {
            libz_sys::deflateEnd(self.0.cast());
            drop(Box::from_raw(self.0));
        }
    }
}

pub(crate) fn crc32(checksum: i32, bytes: &[u8]) -> i32 {
    // SAFETY: the pointer and the size are those of one slice.
    unsafe { z::crc32_z((checksum as u32).into(), bytes.as_ptr(), bytes.len()) as i32 }
}

pub(crate) fn adler32(checksum: i32, bytes: &[u8]) -> i32 {
    // SAFETY: the pointer and the size are those of one slice.
    unsafe { z::adler32_z((checksum as u32).into(), bytes.as_ptr(), bytes.len()) as i32 }
}
