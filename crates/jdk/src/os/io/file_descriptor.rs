//! `java.io.FileDescriptor`, and the cleaner that closes a forgotten one.

use vm::bindings::file_descriptor;
use vm::{Env, Handle, Natives, Result, natives, nothing};

use crate::os::convert::Descriptor;
use crate::os::errors::io_call;
use crate::sys::{Fd, retry};

pub(in crate::os) const NATIVES: Natives = natives!(
    "java/io/FileDescriptor",
    [
        ("close0", "()V", close),
        ("getAppend", "(I)Z", |_: &mut Env, fd: Fd| fd.flags().is_ok_and(|flags| flags & libc::O_APPEND != 0)),
        // Only Windows has handles.
        ("getHandle", "(I)J", |_: &mut Env| -1i64),
        ("initIDs", "()V", nothing),
        ("sync0", "()V", sync),
    ]
);

pub(in crate::os) const CLEANABLE: Natives =
    natives!("java/io/FileCleanable", [("cleanupClose0", "(IJ)V", close_number)]);

fn close(env: &mut Env, this: Handle) -> Result<()> {
    let fd = Fd(file_descriptor::FD.get(env, this));
    // Cleared first, so that no other thread uses the number once it can name another file.
    file_descriptor::FD.set(this, Fd::CLOSED.0);
    match fd.0 {
        0..3 if env.isolate().config.is_guest => Ok(()),
        0..3 => io_call(env, || fd.redirect_to_null()),
        _ => close_number(env, fd),
    }
}

pub(in crate::os) fn close_number(env: &mut Env, fd: Fd) -> Result<()> {
    if fd == Fd::CLOSED { Ok(()) } else { io_call(env, || fd.close()) }
}

fn sync(env: &mut Env, Descriptor(fd): Descriptor) -> Result<()> {
    env.blocking(|| retry(|| fd.sync(true))).map_err(|_| env.throw("java/io/SyncFailedException", "sync failed"))
}
