//! `sun.nio.ch.InheritedChannel`: the socket that `inetd` or systemd passes as standard input.

use std::net::SocketAddr;

use vm::{Env, Handle, Natives, Result, natives, nothing};

use crate::os::convert::{encode, nullable_bytes};
use crate::os::errors::io_call;
use crate::os::io::file_descriptor::close_number;
use crate::os::net::inet_address;
use crate::sys::{Fd, call, path, socket};

pub(in crate::os) const NATIVES: Natives = natives!(
    "sun/nio/ch/InheritedChannel",
    [
        ("addressFamily", "(I)I", family),
        ("close0", "(I)V", close_number),
        ("dup", "(I)I", |env: &mut Env, fd: Fd| io_call(env, || fd.duplicate())),
        ("dup2", "(II)V", |env: &mut Env, from: Fd, to: Fd| io_call(env, || call::dup2(from, to).map(drop))),
        ("inetPeerAddress0", "(I)Ljava/net/InetAddress;", peer_host),
        ("initIDs", "()V", nothing),
        ("isConnected", "(I)Z", |_: &mut Env, fd: Fd| socket::peer_address(fd).is_ok()),
        ("open0", "(Ljava/lang/String;I)I", open),
        ("peerPort0", "(I)I", |_: &mut Env, fd: Fd| peer(fd).map_or(UNKNOWN, |peer| peer.port().into())),
        ("soType0", "(I)I", kind),
        ("unixPeerAddress0", "(I)[B", peer_path),
    ]
);

const UNKNOWN: i32 = -1;

/// Java numbers the possibilities from 1.
fn number_among(possibilities: &[i32], value: Option<i32>) -> i32 {
    (1..).zip(possibilities).find(|&(_, &possible)| Some(possible) == value).map_or(UNKNOWN, |(number, _)| number)
}

fn family(_: &mut Env, fd: Fd) -> i32 {
    number_among(
        &[libc::AF_INET, libc::AF_INET6, libc::AF_UNIX],
        socket::local_address(fd).ok().map(|address| address.family()),
    )
}

fn kind(_: &mut Env, fd: Fd) -> i32 {
    number_among(&[libc::SOCK_STREAM, libc::SOCK_DGRAM], socket::option(fd, libc::SOL_SOCKET, libc::SO_TYPE).ok())
}

fn peer(fd: Fd) -> Option<SocketAddr> {
    socket::peer_address(fd).ok()?.internet()
}

fn peer_host<'s>(env: &mut Env<'s>, fd: Fd) -> Result<Option<Handle<'s>>> {
    peer(fd).map(|peer| inet_address::make(env, None, peer)).transpose()
}

fn peer_path<'s>(env: &mut Env<'s>, fd: Fd) -> Result<Option<Handle<'s>>> {
    nullable_bytes(
        env,
        socket::peer_address(fd).ok().filter(|peer| peer.family() == libc::AF_UNIX).map(|peer| peer.path()),
    )
}

/// Java's constants for the access mode are those of C.
fn open(env: &mut Env, name: Handle, flags: i32) -> Result<Fd> {
    let name = encode(env, name)?;
    io_call(env, || path::open(&name, flags, 0))
}
