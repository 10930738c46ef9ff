//! The natives with which Java code reaches into another VM, or lets tools into this one.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

use vm::{Env, Handle, Natives, Result, natives};

use super::convert::encode;
use super::errors::{IO_EXCEPTION, count_or_end, io_call, throw_io};
use super::io::stream::range;
use crate::sys::process::effective_identity;
use crate::sys::socket::{self, Address};
use crate::sys::{Errno, Fd, call};

/// The client of the attach protocol.
pub(super) const VIRTUAL_MACHINE: Natives = natives!(
    "sun/tools/attach/VirtualMachineImpl",
    [
        ("checkPermissions", "(Ljava/lang/String;)V", check_permissions),
        ("close", "(I)V", |_: &mut Env, socket: Fd| _ = socket.close()),
        ("connect", "(ILjava/lang/String;)V", connect),
        ("read", "(I[BII)I", read),
        ("sendQuitTo", "(I)V", |env: &mut Env, id| io_call(env, || call::kill(id, libc::SIGQUIT)).map(drop)),
        ("socket", "()I", |env: &mut Env| {
            io_call(env, || socket::open(libc::AF_UNIX, libc::SOCK_STREAM, 0)).map(|socket| socket.release())
        }),
        ("write", "(I[BII)V", write),
    ]
);

/// Remote JMX refuses a password file that others can read.
pub(super) const AGENT_FILES: Natives = natives!(
    "jdk/internal/agent/FileSystemImpl",
    [("isAccessUserOnly0", "(Ljava/lang/String;)Z", |env: &mut Env, path| status(env, path).map(|it| is_private(&it)))]
);

fn status(env: &mut Env, path: Handle) -> Result<std::fs::Metadata> {
    let path = encode(env, path)?;
    io_call(env, || std::fs::metadata(OsStr::from_bytes(path.as_bytes())).map_err(Errno::from))
}

fn is_private(status: &std::fs::Metadata) -> bool {
    status.mode() & 0o066 == 0
}

/// Anybody can put a socket into `/tmp`.
fn check_permissions(env: &mut Env, path: Handle) -> Result<()> {
    let (status, (user, group)) = (status(env, path)?, effective_identity());
    let reason = if user != 0 && status.uid() != user {
        format!("it belongs to the user {}, not {user}", status.uid())
    } else if user != 0 && status.gid() != group {
        format!("it belongs to the group {}, not {group}", status.gid())
    } else if !is_private(&status) {
        format!("its mode {:04o} lets others use it", status.mode() & 0o777)
    } else {
        return Ok(());
    };
    Err(env.throw(IO_EXCEPTION, format!("well-known file {} is not secure: {reason}", env.string(path))))
}

fn connect(env: &mut Env, socket: Fd, path: Handle) -> Result<()> {
    let name = encode(env, path)?;
    let address = Address::unix(name.as_bytes()).ok_or_else(|| throw_io(env, Errno(libc::ENAMETOOLONG)))?;
    env.blocking(|| crate::sys::retry(|| socket::connect(socket, &address))).map_err(|errno| match errno.0 {
        libc::ENOENT => env.throw("java/io/FileNotFoundException", env.string(path)),
        _ => throw_io(env, errno),
    })
}

fn read(env: &mut Env, socket: Fd, array: Handle, offset: i32, length: i32) -> Result<i32> {
    let range = range(env, array, offset, length)?;
    let mut buffer = vec![0; range.len()];
    let count = io_call(env, || socket.read(&mut buffer, None))?;
    env.elements_mut(array)[range][..count].copy_from_slice(&buffer[..count]);
    Ok(count_or_end(count))
}

fn write(env: &mut Env, socket: Fd, array: Handle, offset: i32, length: i32) -> Result<()> {
    let range = range(env, array, offset, length)?;
    let bytes = env.elements::<u8>(array)[range].to_vec();
    io_call(env, || socket.write_all(&bytes))
}
