//! `sun.nio.ch.UnixDomainSockets`. Addresses are the bytes of paths.

use vm::{Env, Handle, Natives, Result, natives};

use super::net::{accept_with, connect_to};
use crate::os::convert::Descriptor;
use crate::os::errors::{SOCKET_EXCEPTION, socket_call};
use crate::sys::Fd;
use crate::sys::socket::{self, Address};

pub(in crate::os) const NATIVES: Natives = natives!(
    "sun/nio/ch/UnixDomainSockets",
    [
        ("accept0", "(Ljava/io/FileDescriptor;Ljava/io/FileDescriptor;[Ljava/lang/Object;)I", accept),
        ("bind0", "(Ljava/io/FileDescriptor;[B)V", bind),
        ("connect0", "(Ljava/io/FileDescriptor;[B)I", connect),
        // Says whether the platform has such sockets.
        ("init", "()Z", |_: &mut Env| true),
        ("localAddress0", "(Ljava/io/FileDescriptor;)[B", local_address),
        ("socket0", "()I", open),
    ]
);

fn address(env: &mut Env, path: Handle) -> Result<Address> {
    Address::unix(env.elements(path)).ok_or_else(|| env.throw(SOCKET_EXCEPTION, "Unix domain path too long"))
}

fn accept(env: &mut Env, Descriptor(listener): Descriptor, accepted: Handle, result: Handle) -> Result<i32> {
    accept_with(env, listener, accepted, result, |env, peer| env.new_primitive_array(&peer.path()))
}

fn bind(env: &mut Env, Descriptor(fd): Descriptor, path: Handle) -> Result<()> {
    let address = address(env, path)?;
    socket_call(env, || socket::bind(fd, &address))
}

fn connect(env: &mut Env, Descriptor(fd): Descriptor, path: Handle) -> Result<i32> {
    let address = address(env, path)?;
    connect_to(env, fd, &address)
}

fn local_address<'s>(env: &mut Env<'s>, Descriptor(fd): Descriptor) -> Result<Handle<'s>> {
    let address = socket_call(env, || socket::local_address(fd))?;
    env.new_primitive_array(&address.path())
}

fn open(env: &mut Env) -> Result<Fd> {
    socket_call(env, || Ok(socket::open(libc::AF_UNIX, libc::SOCK_STREAM, 0)?.release()))
}
