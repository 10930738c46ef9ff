//! `sun.nio.ch.Net`: Internet sockets.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use libc::{IPPROTO_IP, IPPROTO_IPV6, SOL_SOCKET};
use vm::bindings::{file_descriptor, inet_socket_address};
use vm::{Env, Handle, Natives, Result, natives, nothing};

use crate::os::convert::Descriptor;
use crate::os::errors::{channel_call, io_call, socket_call, status, throw_io, throw_socket};
use crate::os::net::inet_address;
use crate::sys::socket::{self, Address};
use crate::sys::{Errno, Fd, SysResult, call};

pub(super) const CLASS: &str = "sun/nio/ch/Net";

pub(in crate::os) const NATIVES: Natives = natives!(
    CLASS,
    [
        ("accept", "(Ljava/io/FileDescriptor;Ljava/io/FileDescriptor;[Ljava/net/InetSocketAddress;)I", accept),
        ("available", "(Ljava/io/FileDescriptor;)I", |env: &mut Env, Descriptor(fd)| socket_call(env, || {
            call::bytes_ready(fd)
        })),
        ("bind0", "(Ljava/io/FileDescriptor;ZZLjava/net/InetAddress;I)V", bind),
        ("canUseIPv6OptionsWithIPv4LocalAddress0", "()Z", |_: &mut Env| true),
        ("connect0", "(ZLjava/io/FileDescriptor;Ljava/net/InetAddress;I)I", connect),
        ("discardOOB", "(Ljava/io/FileDescriptor;)Z", discard_urgent),
        ("getIntOption0", "(Ljava/io/FileDescriptor;ZII)I", get_option),
        ("initIDs", "()V", nothing),
        // Only Windows tells exclusive binding from the usual kind.
        ("isExclusiveBindAvailable", "()I", |_: &mut Env| -1),
        ("isIPv6Available0", "()Z", inet_address::uses_ipv6),
        ("isReusePortAvailable0", "()Z", |_: &mut Env| socket::has_option(SOL_SOCKET, libc::SO_REUSEPORT)),
        ("listen", "(Ljava/io/FileDescriptor;I)V", listen),
        ("localInetAddress", "(Ljava/io/FileDescriptor;)Ljava/net/InetAddress;", local_host),
        ("localPort", "(Ljava/io/FileDescriptor;)I", |env: &mut Env, Descriptor(fd)| port(
            env,
            fd,
            socket::local_address
        )),
        ("poll", "(Ljava/io/FileDescriptor;IJ)I", poll),
        ("pollConnect", "(Ljava/io/FileDescriptor;J)Z", poll_connect),
        ("pollconnValue", "()S", |_: &mut Env| libc::POLLOUT),
        ("pollerrValue", "()S", |_: &mut Env| libc::POLLERR),
        ("pollhupValue", "()S", |_: &mut Env| libc::POLLHUP),
        ("pollinValue", "()S", |_: &mut Env| libc::POLLIN),
        ("pollnvalValue", "()S", |_: &mut Env| libc::POLLNVAL),
        ("polloutValue", "()S", |_: &mut Env| libc::POLLOUT),
        ("remoteInetAddress", "(Ljava/io/FileDescriptor;)Ljava/net/InetAddress;", remote_host),
        ("remotePort", "(Ljava/io/FileDescriptor;)I", |env: &mut Env, Descriptor(fd)| port(
            env,
            fd,
            socket::peer_address
        )),
        ("sendOOB", "(Ljava/io/FileDescriptor;B)I", send_urgent),
        ("setIntOption0", "(Ljava/io/FileDescriptor;ZIIIZ)V", set_option),
        ("shouldSetBothIPv4AndIPv6Options0", "()Z", |_: &mut Env| true),
        ("shouldShutdownWriteBeforeClose0", "()Z", |_: &mut Env| false),
        ("shutdown", "(Ljava/io/FileDescriptor;I)V", shutdown),
        ("socket0", "(ZZZZ)I", open),
    ]
);

/// What `accept` and `connect0` return on success.
pub(super) const DONE: i32 = 1;

fn open(env: &mut Env, ipv6: bool, stream: bool, reuse: bool) -> Result<Fd> {
    socket_call(env, || {
        let (family, kind) = (
            if ipv6 { libc::AF_INET6 } else { libc::AF_INET },
            if stream { libc::SOCK_STREAM } else { libc::SOCK_DGRAM },
        );
        let socket = socket::open(family, kind, 0)?;
        let set = |level, name, value: i32| match socket::set_option(socket.0, level, name, value) {
            Err(Errno(libc::ENOPROTOOPT)) => Ok(()),
            result => result,
        };
        if ipv6 {
            set(IPPROTO_IPV6, libc::IPV6_V6ONLY, 0)?;
        }
        if reuse {
            set(SOL_SOCKET, libc::SO_REUSEADDR, 1)?;
        }
        // By default Linux also delivers the groups that other sockets have joined.
        if !stream {
            set(IPPROTO_IP, libc::IP_MULTICAST_ALL, 0)?;
        }
        if !stream && ipv6 {
            set(IPPROTO_IPV6, libc::IPV6_MULTICAST_ALL, 0)?;
            set(IPPROTO_IPV6, libc::IPV6_MULTICAST_HOPS, 1)?;
        }
        Ok(socket.release())
    })
}

/// An IPv6 socket takes IPv4 addresses in their mapped form, and the IPv4 wildcard as its own.
fn address_for(env: &mut Env, ipv6_socket: bool, host: Handle, port: i32) -> Result<Address> {
    let mut address = inet_address::read(env, host)?;
    if let (true, IpAddr::V4(host)) = (ipv6_socket, address.ip()) {
        address.set_ip(if host.is_unspecified() { Ipv6Addr::UNSPECIFIED } else { host.to_ipv6_mapped() }.into());
    }
    address.set_port(port as u16);
    Ok(address.into())
}

fn bind(
    env: &mut Env,
    Descriptor(fd): Descriptor,
    ipv6: bool,
    _exclusive: bool,
    host: Handle,
    port: i32,
) -> Result<()> {
    let address = address_for(env, ipv6, host, port)?;
    socket_call(env, || socket::bind(fd, &address))
}

fn listen(env: &mut Env, Descriptor(fd): Descriptor, backlog: i32) -> Result<()> {
    socket_call(env, || call::listen(fd, backlog).map(drop))
}

fn connect(env: &mut Env, ipv6: bool, Descriptor(fd): Descriptor, host: Handle, port: i32) -> Result<i32> {
    let address = address_for(env, ipv6, host, port)?;
    connect_to(env, fd, &address)
}

pub(super) fn connect_to(env: &mut Env, fd: Fd, address: &Address) -> Result<i32> {
    match env.blocking(|| socket::connect(fd, address)) {
        Ok(()) => Ok(DONE),
        Err(Errno(libc::EINPROGRESS)) => Ok(status::UNAVAILABLE),
        Err(Errno(libc::EINTR)) => Ok(status::INTERRUPTED),
        Err(errno) => Err(throw_socket(env, errno)),
    }
}

/// Puts the new socket in `accepted`, and what `describe` makes of its peer in `result[0]`.
pub(super) fn accept_with(
    env: &mut Env,
    listener: Fd,
    accepted: Handle,
    result: Handle,
    describe: for<'i> fn(&mut Env<'i>, Address) -> Result<Handle<'i>>,
) -> Result<i32> {
    let mut connection = None;
    let status =
        channel_call(env, throw_io, || socket::accept(listener).map(|made| connection = Some(made)).map(|()| DONE))?;
    if let Some((fd, peer)) = connection {
        file_descriptor::FD.set(accepted, fd.0);
        let peer = describe(env, peer)?;
        env.set_element(result, 0, peer);
    }
    Ok(status)
}

fn accept(env: &mut Env, Descriptor(listener): Descriptor, accepted: Handle, result: Handle) -> Result<i32> {
    accept_with(env, listener, accepted, result, |env, peer| {
        let peer = peer.internet().expect("an Internet socket has such peers");
        let arguments = [inet_address::make(env, None, peer)?.into(), i32::from(peer.port()).into()];
        inet_socket_address::NEW.construct(env, &arguments)
    })
}

/// One of [`socket::local_address`] and [`socket::peer_address`].
type End = fn(Fd) -> SysResult<Address>;

fn address(env: &mut Env, fd: Fd, end: End) -> Result<SocketAddr> {
    socket_call(env, || end(fd)?.internet().ok_or(Errno(libc::EAFNOSUPPORT)))
}

fn port(env: &mut Env, fd: Fd, end: End) -> Result<i32> {
    Ok(address(env, fd, end)?.port().into())
}

fn local_host<'s>(env: &mut Env<'s>, Descriptor(fd): Descriptor) -> Result<Handle<'s>> {
    address(env, fd, socket::local_address).and_then(|address| inet_address::make(env, None, address))
}

fn remote_host<'s>(env: &mut Env<'s>, Descriptor(fd): Descriptor) -> Result<Handle<'s>> {
    address(env, fd, socket::peer_address).and_then(|address| inet_address::make(env, None, address))
}

/// Java's constants for the direction are those of C.
fn shutdown(env: &mut Env, Descriptor(fd): Descriptor, direction: i32) -> Result<()> {
    socket_call(env, || match call::shutdown(fd, direction) {
        Ok(_) | Err(Errno(libc::ENOTCONN)) => Ok(()),
        Err(errno) => Err(errno),
    })
}

fn get_option(env: &mut Env, Descriptor(fd): Descriptor, converted: bool, level: i32, name: i32) -> Result<i32> {
    socket_call(env, || match (level, name) {
        (SOL_SOCKET, libc::SO_LINGER) => socket::option(fd, level, name)
            .map(|linger: libc::linger| if linger.l_onoff == 0 { -1 } else { linger.l_linger }),
        // Linux doubles the size that was set, for its own bookkeeping.
        (SOL_SOCKET, libc::SO_SNDBUF | libc::SO_RCVBUF) if converted => {
            socket::option(fd, level, name).map(|size: i32| size / 2)
        }
        _ => socket::option(fd, level, name),
    })
}

fn set_option(
    env: &mut Env,
    Descriptor(fd): Descriptor,
    converted: bool,
    level: i32,
    name: i32,
    value: i32,
) -> Result<()> {
    socket_call(env, || match (level, name) {
        (SOL_SOCKET, libc::SO_LINGER) => {
            socket::set_option(fd, level, name, libc::linger { l_onoff: (value >= 0).into(), l_linger: value.max(0) })
        }
        // The lowest bit of the type of service must be zero (RFC 1349).
        (IPPROTO_IP, libc::IP_TOS) if converted => socket::set_option(fd, level, name, value & 0xfe),
        _ => socket::set_option(fd, level, name, value),
    })
}

/// An interrupted wait looks like one that timed out, and Java checks the clock.
fn wait(fd: Fd, events: i16, millis: i64) -> SysResult<i16> {
    match fd.poll(events, millis.clamp(-1, i32::MAX.into()) as i32) {
        Err(Errno(libc::EINTR)) => Ok(0),
        events => events,
    }
}

fn poll(env: &mut Env, Descriptor(fd): Descriptor, events: i32, millis: i64) -> Result<i32> {
    socket_call(env, || wait(fd, events as i16, millis).map(i32::from))
}

fn poll_connect(env: &mut Env, Descriptor(fd): Descriptor, millis: i64) -> Result<bool> {
    socket_call(env, || match wait(fd, libc::POLLOUT, millis)? {
        0 => Ok(false),
        events => {
            socket::take_error(fd).and(if events & libc::POLLHUP == 0 { Ok(true) } else { Err(Errno(libc::ENOTCONN)) })
        }
    })
}

fn send_urgent(env: &mut Env, Descriptor(fd): Descriptor, byte: i8) -> Result<i32> {
    channel_call(env, throw_io, || Ok(socket::send(fd, &[byte as u8], libc::MSG_OOB, None)? as i32))
}

fn discard_urgent(env: &mut Env, Descriptor(fd): Descriptor) -> Result<bool> {
    io_call(env, || match socket::receive(fd, &mut [0], libc::MSG_OOB) {
        Err(Errno(libc::EAGAIN | libc::EINVAL)) => Ok(false),
        received => Ok(received?.0 > 0),
    })
}
