//! `sun.nio.ch.DatagramChannelImpl` and `DatagramDispatcher`.

use vm::{Env, Natives, Result, Throw, natives};

use super::transfer::transfers;
use crate::os::convert::Descriptor;
use crate::os::errors::{channel_call, io_call, socket_call, throw_socket};
use crate::sys::socket::{self, Address};
use crate::sys::{Errno, Pointer, call};

const DISPATCHER_CLASS: &str = "sun/nio/ch/DatagramDispatcher";

pub(in crate::os) const NATIVES: Natives = natives!(
    "sun/nio/ch/DatagramChannelImpl",
    [
        ("disconnect0", "(Ljava/io/FileDescriptor;Z)V", disconnect),
        ("receive0", "(Ljava/io/FileDescriptor;JIJZ)I", receive),
        ("send0", "(Ljava/io/FileDescriptor;JIJI)I", send),
    ]
);

pub(in crate::os) const TRANSFERS: Natives = transfers!(DISPATCHER_CLASS, throw, throw);

pub(in crate::os) const DISPATCHER: Natives =
    natives!(DISPATCHER_CLASS, [("dup0", "(Ljava/io/FileDescriptor;Ljava/io/FileDescriptor;)V", replace),]);

fn throw(env: &mut Env, errno: Errno) -> Throw {
    if errno.0 == libc::ECONNREFUSED {
        env.throw_bare("java/net/PortUnreachableException")
    } else {
        throw_socket(env, errno)
    }
}

fn disconnect(env: &mut Env, Descriptor(fd): Descriptor) -> Result<()> {
    socket_call(env, || socket::connect(fd, &Address::unspecified()))
}

fn receive(
    env: &mut Env,
    Descriptor(fd): Descriptor,
    mut buffer: Pointer,
    size: i32,
    mut sender: Pointer,
    connected: bool,
) -> Result<i32> {
    channel_call(env, throw, || {
        let (count, address) = loop {
            match socket::receive(fd, buffer.slice_mut(size as usize), 0) {
                // News of an earlier datagram, which concerns only a connected socket.
                Err(Errno(libc::ECONNREFUSED)) if !connected => {}
                received => break received?,
            }
        };
        sender.slice_mut(address.bytes().len()).copy_from_slice(address.bytes());
        Ok(count as i32)
    })
}

fn send(
    env: &mut Env,
    Descriptor(fd): Descriptor,
    bytes: Pointer,
    size: i32,
    target: Pointer,
    target_size: i32,
) -> Result<i32> {
    let target = Address::from_bytes(target.slice(target_size as usize));
    channel_call(env, throw, || Ok(socket::send(fd, bytes.slice(size as usize), 0, Some(&target))? as i32))
}

fn replace(env: &mut Env, Descriptor(from): Descriptor, Descriptor(to): Descriptor) -> Result<()> {
    io_call(env, || call::dup2(from, to).map(drop))
}
