//! `java.util.zip.Inflater`.

use libz_rs_sys::{Z_BUF_ERROR, Z_DATA_ERROR, Z_NEED_DICT, Z_OK, Z_STREAM_END};
use vm::bindings::inflater;
use vm::{Env, Handle, Natives, Result, natives, nothing};

use super::{Bytes, SHORT_INFLATION, check, pack, run, throw};
use crate::sys::Pointer;
use crate::sys::zlib::Stream;

const CLASS: &str = "java/util/zip/Inflater";

pub(in crate::os) const NATIVES: Natives = natives!(
    CLASS,
    [
        ("end", "(J)V", |_: &mut Env, stream: Stream| stream.end_inflating()),
        ("getAdler", "(J)I", |_: &mut Env, mut stream: Stream| stream.checksum() as i32),
        ("inflateBufferBuffer", "(JJIJI)J", |env: &mut Env, this, stream, from: Pointer, size, to: Pointer, room| {
            inflate(env, this, stream, Bytes::at(from, size), Bytes::at(to, room))
        }),
        ("inflateBufferBytes", "(JJI[BII)J", |env: &mut Env, this, stream, from: Pointer, size, to, start, room| {
            let to = Bytes::in_array(env, to, start, room);
            inflate(env, this, stream, Bytes::at(from, size), to)
        }),
        ("inflateBytesBuffer", "(J[BIIJI)J", |env: &mut Env, this, stream, from, offset, size, to: Pointer, room| {
            let from = Bytes::in_array(env, from, offset, size);
            inflate(env, this, stream, from, Bytes::at(to, room))
        }),
        ("inflateBytesBytes", "(J[BII[BII)J", |env: &mut Env, this, stream, from, offset, size, to, start, room| {
            let (from, to) = (Bytes::in_array(env, from, offset, size), Bytes::in_array(env, to, start, room));
            inflate(env, this, stream, from, to)
        }),
        ("init", "(Z)J", init),
        ("initIDs", "()V", nothing),
        ("reset", "(J)V", |_: &mut Env, mut stream: Stream| stream.reset_inflating()),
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

fn init(env: &mut Env, raw: bool) -> Result<i64> {
    Stream::inflating(raw).map(Stream::handle).map_err(|code| throw(env, code))
}

fn set_dictionary(env: &mut Env, mut stream: Stream, dictionary: Bytes) -> Result<()> {
    let code = dictionary.read(env, |bytes| stream.set_inflate_dictionary(bytes));
    check(env, code)
}

fn inflate(env: &mut Env, this: Handle, mut stream: Stream, input: Bytes, output: Bytes) -> Result<i64> {
    let is_long = input.0.len().max(output.0.len()) > SHORT_INFLATION;
    // SAFETY: no safepoint has passed since the slices were taken, and `run` keeps them valid.
    let progress = run(env, is_long, &[input, output], || unsafe { stream.inflate(input.0, output.0) });
    match progress.code {
        Z_OK | Z_BUF_ERROR | Z_STREAM_END | Z_NEED_DICT => {
            Ok(pack(&progress, progress.code == Z_STREAM_END, progress.code == Z_NEED_DICT))
        }
        Z_DATA_ERROR => {
            inflater::INPUT_CONSUMED.set(this, progress.read as i32);
            inflater::OUTPUT_CONSUMED.set(this, progress.written as i32);
            Err(env.throw("java/util/zip/DataFormatException", stream.message().unwrap_or_default()))
        }
        code => Err(throw(env, code)),
    }
}
