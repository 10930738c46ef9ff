//! How the JDK's own reader gets at `lib/modules`.
//!
//! It wants the whole file mapped. In an executable only the index is stored plain, so the reader gets that for a
//! mapping, and its one method that reads beyond the index is replaced.

use vm::bindings::{basic_image_reader, buffer, byte_buffer, direct_byte_buffer};
use vm::{Env, Handle, Natives, Result, natives};

use crate::os::convert::encode;
use crate::os::errors::io_call;
use crate::sys::fd::Owned;
use crate::sys::{Errno, Fd, SysResult, embedded, path};

const READER_CLASS: &str = "jdk/internal/jimage/BasicImageReader";

pub(in crate::os) const BUFFER: Natives = natives!(
    "jdk/internal/jimage/NativeImageBuffer",
    [("getNativeMap", "(Ljava/lang/String;)Ljava/nio/ByteBuffer;", native_map),]
);
pub(in crate::os) const READER: Natives =
    natives!(READER_CLASS, [("readBuffer", "(JJ)Ljava/nio/ByteBuffer;", read_buffer)]);

/// Null leaves the reader to open the file itself, and to report why it cannot.
fn native_map<'s>(env: &mut Env<'s>, name: Handle) -> Result<Option<Handle<'s>>> {
    let name = encode(env, name)?;
    let mapped: SysResult<(usize, i64)> = env.blocking(|| {
        if let embedded::Place::Embedded(node) = embedded::find(Fd::WORKING_DIRECTORY, &name) {
            let index = node?.file()?.stored_prefix();
            return Ok((index.as_ptr().expose_provenance(), index.len() as i64));
        }
        let file = Owned(path::open(&name, libc::O_RDONLY, 0)?);
        let size = file.0.size()?;
        Ok((file.0.map(0, size as usize, libc::PROT_READ, libc::MAP_SHARED)?.expose_provenance(), size))
    });
    let Ok((address, size)) = mapped else { return Ok(None) };
    direct_byte_buffer::NEW.construct(env, &[(address as i64).into(), size.into()]).map(Some)
}

fn read_buffer<'s>(env: &mut Env<'s>, this: Handle, offset: i64, size: i64) -> Result<Option<Handle<'s>>> {
    let (Ok(start @ 0..), Ok(length @ 0..)) = (i32::try_from(offset), i32::try_from(size)) else {
        return Err(env.throw("java/lang/IndexOutOfBoundsException", format!("Bad range: {size} bytes at {offset}")));
    };
    let map = basic_image_reader::MEMORY_MAP.get(env, this).expect("the constructor maps the index");
    if offset + size <= buffer::CAPACITY.get(env, map).into() {
        let arguments = [map.into(), start.into(), length.into()];
        return Ok(basic_image_reader::SLICE.call(env, &arguments)?.object());
    }
    let name = encode(env, basic_image_reader::NAME.get(env, this).expect("the constructor sets the name"))?;
    let mut bytes = vec![0; length as usize];
    io_call(env, || {
        let count = Owned(path::open(&name, libc::O_RDONLY, 0)?).0.read(&mut bytes, Some(offset))?;
        if count == bytes.len() { Ok(()) } else { Err(Errno(libc::EIO)) }
    })?;
    let array = env.new_primitive_array(&bytes)?;
    Ok(byte_buffer::WRAP.call(env, &[array.into()])?.object())
}
