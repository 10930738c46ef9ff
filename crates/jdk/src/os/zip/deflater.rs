//! `java.util.zip.Deflater`.

use libz_rs_sys::{Z_BUF_ERROR, Z_OK, Z_STREAM_END};
use vm::{Env, Handle, Natives, Result, natives};

use super::{Bytes, SHORT_DEFLATION, check, pack, run, throw};
use crate::sys::zlib::Stream;

pub(in crate::os) const NATIVES: Natives = natives!(
    "java/util/zip/Deflater",
    [
        (
            "deflateBufferBuffer",
            "(JJIJIII)J",
            |env: &mut Env, _: Handle, stream, from, size, to, room, flush, tuning| {
                deflate(env, stream, Bytes::at(from, size), Bytes::at(to, room), flush, tuning)
            }
        ),
        (
            "deflateBufferBytes",
            "(JJI[BIIII)J",
            |env: &mut Env, _: Handle, stream, from, size, to, start, room, flush, tuning| {
                let to = Bytes::in_array(env, to, start, room);
                deflate(env, stream, Bytes::at(from, size), to, flush, tuning)
            }
        ),
        (
            "deflateBytesBuffer",
            "(J[BIIJIII)J",
            |env: &mut Env, _: Handle, stream, from, at, size, to, room, flush, tuning| {
                let from = Bytes::in_array(env, from, at, size);
                deflate(env, stream, from, Bytes::at(to, room), flush, tuning)
            }
        ),
        (
            "deflateBytesBytes",
            "(J[BII[BIIII)J",
            |env: &mut Env, _: Handle, stream, from, at, size, to, start, room, flush, tuning| {
                let (from, to) = (Bytes::in_array(env, from, at, size), Bytes::in_array(env, to, start, room));
                deflate(env, stream, from, to, flush, tuning)
            },
        ),
        ("end", "(J)V", |_: &mut Env, stream: Stream| stream.end_deflating()),
        ("getAdler", "(J)I", |_: &mut Env, mut stream: Stream| stream.checksum() as i32),
        ("init", "(IIZ)J", init),
        ("reset", "(J)V", |_: &mut Env, mut stream: Stream| stream.reset_deflating()),
        ("setDictionary", "(J[BII)V", |env: &mut Env, stream, array, offset, size| {
            let dictionary = Bytes::in_array(env, array, offset, size);
            set_dictionary(env, stream, dictionary)
        }),
        ("setDictionaryBuffer", "(JJI)V", |env: &mut Env, stream, at, size| set_dictionary(
            env,
            stream,
            Bytes::at(at, size)
        )),
    ]
);

fn init(env: &mut Env, level: i32, strategy: i32, raw: bool) -> Result<i64> {
    Stream::deflating(level, strategy, raw).map(Stream::handle).map_err(|code| throw(env, code))
}

fn set_dictionary(env: &mut Env, mut stream: Stream, dictionary: Bytes) -> Result<()> {
    let code = dictionary.read(env, |bytes| stream.set_deflate_dictionary(bytes));
    check(env, code)
}

/// Bit 0 of `tuning` asks for a change, to the strategy in the next two bits and the level in the rest.
fn deflate(env: &mut Env, mut stream: Stream, input: Bytes, output: Bytes, flush: i32, tuning: i32) -> Result<i64> {
    let retunes = tuning & 1 != 0;
    // SAFETY: no safepoint has passed since the slices were taken, and `run` keeps them valid.
    let progress = run(env, input.0.len() > SHORT_DEFLATION, &[input, output], || unsafe {
        if retunes {
            stream.retune(input.0, output.0, tuning >> 3, tuning >> 1 & 3)
        } else {
            stream.deflate(input.0, output.0, flush)
        }
    });
    match progress.code {
        // A change waits until there is room to flush what was compressed the old way.
        code @ (Z_OK | Z_BUF_ERROR | Z_STREAM_END) => {
            Ok(pack(&progress, code == Z_STREAM_END, retunes && code == Z_BUF_ERROR))
        }
        code => Err(throw(env, code)),
    }
}
