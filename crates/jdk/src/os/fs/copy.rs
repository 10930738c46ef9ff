//! The two ways in which `Files.copy` moves bytes. Another thread cancels either by setting a flag.

use vm::{Env, Natives, Result, natives};

use super::linux_native_dispatcher;
use crate::os::errors::{status, unix_call};
use crate::sys::{Errno, Fd, Pointer, SysResult, call};

pub(in crate::os) const BUFFERED: Natives =
    natives!("sun/nio/fs/UnixFileSystem", [("bufferedCopy0", "(IIJIJ)V", buffered)]);
pub(in crate::os) const DIRECT: Natives = natives!(linux_native_dispatcher::CLASS, [("directCopy0", "(IIJ)I", direct)]);

/// Repeats `step` until it moves nothing, and says whether it ever moved anything.
fn repeat(cancelled: Pointer, mut step: impl FnMut() -> SysResult<usize>) -> SysResult<bool> {
    let mut moved = false;
    while step()? > 0 {
        if cancelled.is_flag_set() {
            return Err(Errno(libc::ECANCELED));
        }
        moved = true;
    }
    Ok(moved)
}

fn buffered(env: &mut Env, to: Fd, from: Fd, mut buffer: Pointer, size: i32, cancelled: Pointer) -> Result<()> {
    let buffer = buffer.slice_mut(size as usize);
    let mut step = || from.read(buffer, None).and_then(|count| to.write_all(&buffer[..count]).map(|()| count));
    unix_call(env, || repeat(cancelled, &mut step).map(drop))
}

/// Copies inside the kernel. Where that cannot be done, Java goes on from the same positions with a buffer.
fn direct(env: &mut Env, to: Fd, from: Fd, cancelled: Pointer) -> Result<i32> {
    let size = if cancelled.is_null() { 1 << 30 } else { 1 << 20 };
    unix_call(env, || match repeat(cancelled, || Ok(call::copy_file_range(from, None, to, None, size, 0)? as usize)) {
        Ok(true) => Ok(0),
        // Files in `/proc` look empty to the call.
        Ok(false) => Ok(status::UNSUPPORTED_CASE),
        Err(errno) if errno.rules_out_direct_copy() => Ok(status::UNSUPPORTED_CASE),
        Err(errno) => Err(errno),
    })
}
