//! How a failed system call reaches Java: as one of three families of exceptions, or as a status.

use vm::bindings::unix_exception;
use vm::{Env, Result, Throw};

use crate::sys::{Errno, SysResult, retry};

pub(super) const IO_EXCEPTION: &str = "java/io/IOException";
pub(super) const SOCKET_EXCEPTION: &str = "java/net/SocketException";

/// The results of `sun.nio.ch.IOStatus`.
pub(super) mod status {
    pub(in crate::os) const END_OF_FILE: i32 = -1;
    pub(in crate::os) const UNAVAILABLE: i32 = -2;
    pub(in crate::os) const INTERRUPTED: i32 = -3;
    pub(in crate::os) const UNSUPPORTED_CASE: i32 = -6;
}

pub(super) fn throw_io(env: &mut Env, errno: Errno) -> Throw {
    env.throw(IO_EXCEPTION, errno)
}

pub(super) fn throw_socket(env: &mut Env, errno: Errno) -> Throw {
    let class = match errno.0 {
        libc::EPROTO => "java/net/ProtocolException",
        libc::ECONNREFUSED | libc::ETIMEDOUT | libc::ENOTCONN => "java/net/ConnectException",
        libc::EHOSTUNREACH => "java/net/NoRouteToHostException",
        libc::EADDRINUSE | libc::EADDRNOTAVAIL | libc::EACCES => "java/net/BindException",
        _ => SOCKET_EXCEPTION,
    };
    env.throw(class, errno)
}

pub(super) fn throw_unix(env: &mut Env, errno: Errno) -> Throw {
    unix_exception::NEW.throw(env, &[errno.0.into()])
}

/// Makes a call in native state, again if a signal interrupts it, and throws an `IOException` if it fails.
pub(super) fn io_call<T>(env: &mut Env, call: impl FnMut() -> SysResult<T>) -> Result<T> {
    env.blocking(|| retry(call)).map_err(|errno| throw_io(env, errno))
}

/// Like [`io_call`], with the `SocketException` that suits the failure.
pub(super) fn socket_call<T>(env: &mut Env, call: impl FnMut() -> SysResult<T>) -> Result<T> {
    crate::process::signal::start_dispatcher();
    env.blocking(|| retry(call)).map_err(|errno| throw_socket(env, errno))
}

/// Like [`io_call`], with the `UnixException` that `sun.nio.fs` translates further.
pub(super) fn unix_call<T>(env: &mut Env, call: impl FnMut() -> SysResult<T>) -> Result<T> {
    env.blocking(|| retry(call)).map_err(|errno| throw_unix(env, errno))
}

/// Makes a channel's call in native state. Having to wait or being interrupted gives a [`status`]; Java then checks
/// whether the channel was closed, and calls again.
pub(super) fn channel_call<T: From<i32>>(
    env: &mut Env,
    throw: fn(&mut Env, Errno) -> Throw,
    call: impl FnOnce() -> SysResult<T>,
) -> Result<T> {
    env.blocking(call).or_else(|errno| match errno.0 {
        libc::EAGAIN => Ok(status::UNAVAILABLE.into()),
        libc::EINTR => Ok(status::INTERRUPTED.into()),
        _ => Err(throw(env, errno)),
    })
}

/// The result of a read, where nothing means the end.
pub(super) fn count_or_end(count: usize) -> i32 {
    if count == 0 { status::END_OF_FILE } else { count as i32 }
}
