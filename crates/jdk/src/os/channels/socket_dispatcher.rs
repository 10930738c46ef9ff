//! `sun.nio.ch.SocketDispatcher` and `UnixAsynchronousSocketChannelImpl`.

use vm::{Env, Natives, Throw, natives};

use super::transfer::transfers;
use crate::os::errors::{socket_call, throw_io};
use crate::sys::{Errno, Fd, socket};

pub(in crate::os) const NATIVES: Natives = transfers!("sun/nio/ch/SocketDispatcher", throw_on_read, throw_io);

pub(in crate::os) const ASYNCHRONOUS: Natives = natives!(
    "sun/nio/ch/UnixAsynchronousSocketChannelImpl",
    [("checkConnect", "(I)V", |env: &mut Env, fd: Fd| socket_call(env, || socket::take_error(fd))),]
);

fn throw_on_read(env: &mut Env, errno: Errno) -> Throw {
    match errno.0 {
        libc::ECONNRESET => env.throw("sun/net/ConnectionResetException", "Connection reset"),
        _ => throw_io(env, errno),
    }
}
