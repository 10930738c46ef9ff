//! What `FileInputStream`, `FileOutputStream` and `RandomAccessFile` have in common.

use std::ops::Range;

use vm::bindings::{
    file_descriptor, file_input_stream, file_not_found_exception, file_output_stream, random_access_file,
};
use vm::{Argument, Env, Handle, Kind, Result};

use crate::os::convert::encode;
use crate::os::errors::{IO_EXCEPTION, count_or_end, io_call};
use crate::sys::fd::Owned;
use crate::sys::{Errno, Fd, SysResult, path};

/// Arrays move while a call blocks, so bytes go through a buffer. This bounds its size.
const CHUNK: usize = 256 << 10;

/// The `FileDescriptor` of the receiver.
#[derive(Clone, Copy)]
pub(super) struct Stream<'s>(Handle<'s>);

impl<'s> Argument<'s> for Stream<'s> {
    const KIND: Kind = Kind::Reference;

    fn from_bits(env: &Env<'s>, bits: u64) -> Option<Self> {
        let this = env.nullable(bits as u32)?;
        let field = match this.class().display[1] {
            Some(root) if root.name == "java/io/InputStream" => file_input_stream::FD,
            Some(root) if root.name == "java/io/OutputStream" => file_output_stream::FD,
            _ => random_access_file::FD,
        };
        field.get(env, this).map(Self)
    }
}

impl Stream<'_> {
    pub(super) fn open(self, env: &mut Env, name: Handle, flags: i32) -> Result<()> {
        let path = encode(env, name)?;
        let opened = env.blocking(|| {
            let file = Owned(path::open(&path, flags, 0o666)?);
            // Only opening for writing makes the kernel refuse a directory.
            if flags == libc::O_RDONLY && file.0.status()?.is_directory() {
                Err(Errno(libc::EISDIR))
            } else {
                Ok(file.release())
            }
        });
        match opened {
            Ok(fd) => {
                file_descriptor::FD.set(self.0, fd.0);
                file_descriptor::APPEND.set(self.0, flags & libc::O_APPEND != 0);
                Ok(())
            }
            Err(errno) => {
                let arguments = [name.into(), env.new_string(&errno.to_string())?.into()];
                Err(file_not_found_exception::NEW.throw(env, &arguments))
            }
        }
    }

    /// Makes a call on the file, which must be open.
    pub(super) fn call<T>(self, env: &mut Env, mut call: impl FnMut(Fd) -> SysResult<T>) -> Result<T> {
        match Fd(file_descriptor::FD.get(env, self.0)) {
            Fd::CLOSED => Err(env.throw(IO_EXCEPTION, "Stream Closed")),
            fd => io_call(env, || call(fd)),
        }
    }
}

fn read(fd: Fd, buffer: &mut [u8]) -> SysResult<usize> {
    crate::process::signal::start_dispatcher_before_read(fd);
    fd.read(buffer, None)
}

pub(in crate::os) fn range(env: &mut Env, array: Handle, offset: i32, length: i32) -> Result<Range<usize>> {
    if offset < 0 || length < 0 || offset as usize + length as usize > array.length() {
        return Err(env.throw_bare("java/lang/IndexOutOfBoundsException"));
    }
    Ok(offset as usize..offset as usize + length as usize)
}

pub(super) fn read_byte(env: &mut Env, stream: Stream) -> Result<i32> {
    let mut byte = [0];
    Ok(if stream.call(env, |fd| read(fd, &mut byte))? == 0 { -1 } else { byte[0].into() })
}

pub(super) fn read_bytes(env: &mut Env, stream: Stream, array: Handle, offset: i32, length: i32) -> Result<i32> {
    let range = range(env, array, offset, length)?;
    if range.is_empty() {
        return Ok(0);
    }
    let (mut buffer, mut at) = (vec![0; range.len().min(CHUNK)], range.start);
    while at < range.end {
        let chunk = &mut buffer[..CHUNK.min(range.end - at)];
        let count = stream.call(env, |fd| read(fd, chunk))?;
        env.elements_mut(array)[at..at + count].copy_from_slice(&chunk[..count]);
        at += count;
        if count < chunk.len() {
            break;
        }
    }
    Ok(count_or_end(at - range.start))
}

pub(super) fn write_byte(env: &mut Env, stream: Stream, byte: i32) -> Result<()> {
    stream.call(env, |fd| fd.write_all(&[byte as u8]))
}

pub(super) fn write_bytes(env: &mut Env, stream: Stream, array: Handle, offset: i32, length: i32) -> Result<()> {
    let range = range(env, array, offset, length)?;
    range.clone().step_by(CHUNK).try_for_each(|at| {
        let chunk = env.elements::<u8>(array)[at..range.end.min(at + CHUNK)].to_vec();
        stream.call(env, |fd| fd.write_all(&chunk))
    })
}

pub(super) fn length(env: &mut Env, stream: Stream) -> Result<i64> {
    stream.call(env, Fd::size)
}

pub(super) fn position(env: &mut Env, stream: Stream) -> Result<i64> {
    stream.call(env, Fd::position)
}
