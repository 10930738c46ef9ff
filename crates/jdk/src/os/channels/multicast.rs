//! `sun.nio.ch.Net`: multicast groups. IPv4 addresses come as `int`s, where 0 stands for any source.

use std::net::{Ipv6Addr, SocketAddr};

use libc::{IPPROTO_IP, IPPROTO_IPV6, in_addr};
use vm::{Env, Handle, Natives, Result, natives};

use super::net::CLASS;
use crate::os::convert::Descriptor;
use crate::os::errors::socket_call;
use crate::sys::Fd;
use crate::sys::call::Plain;
use crate::sys::socket::{self, Address};

pub(in crate::os) const NATIVES: Natives = natives!(
    CLASS,
    [
        ("blockOrUnblock4", "(ZLjava/io/FileDescriptor;III)I", block4),
        ("blockOrUnblock6", "(ZLjava/io/FileDescriptor;[BI[B)I", block6),
        ("canIPv6SocketJoinIPv4Group0", "()Z", |_: &mut Env| true),
        ("canJoin6WithIPv4Group0", "()Z", |_: &mut Env| false),
        ("getInterface4", "(Ljava/io/FileDescriptor;)I", interface4),
        ("getInterface6", "(Ljava/io/FileDescriptor;)I", interface6),
        ("joinOrDrop4", "(ZLjava/io/FileDescriptor;III)I", join4),
        ("joinOrDrop6", "(ZLjava/io/FileDescriptor;[BI[B)I", join6),
        ("setInterface4", "(Ljava/io/FileDescriptor;I)V", set_interface4),
        ("setInterface6", "(Ljava/io/FileDescriptor;I)V", set_interface6),
    ]
);

fn set(env: &mut Env, fd: Fd, level: i32, name: i32, value: impl Plain) -> Result<i32> {
    socket_call(env, || socket::set_option(fd, level, name, value).map(|()| 0))
}

fn ipv4(address: i32) -> in_addr {
    in_addr { s_addr: (address as u32).to_be() }
}

fn ipv6(env: &Env, address: Handle) -> [u8; 16] {
    env.elements(address).try_into().expect("Java passes sixteen bytes")
}

fn source_request4(group: i32, interface: i32, source: i32) -> libc::ip_mreq_source {
    libc::ip_mreq_source { imr_multiaddr: ipv4(group), imr_interface: ipv4(interface), imr_sourceaddr: ipv4(source) }
}

fn source_request6(env: &Env, group: Handle, interface: i32, source: Handle) -> libc::group_source_req {
    let storage = |address| Address::from(SocketAddr::from((Ipv6Addr::from(ipv6(env, address)), 0))).storage;
    libc::group_source_req { gsr_interface: interface as u32, gsr_group: storage(group), gsr_source: storage(source) }
}

fn join4(
    env: &mut Env,
    join: bool,
    Descriptor(fd): Descriptor,
    group: i32,
    interface: i32,
    source: i32,
) -> Result<i32> {
    if source == 0 {
        let request = libc::ip_mreqn { imr_multiaddr: ipv4(group), imr_address: ipv4(interface), imr_ifindex: 0 };
        return set(
            env,
            fd,
            IPPROTO_IP,
            if join { libc::IP_ADD_MEMBERSHIP } else { libc::IP_DROP_MEMBERSHIP },
            request,
        );
    }
    let name = if join { libc::IP_ADD_SOURCE_MEMBERSHIP } else { libc::IP_DROP_SOURCE_MEMBERSHIP };
    set(env, fd, IPPROTO_IP, name, source_request4(group, interface, source))
}

fn join6(
    env: &mut Env,
    join: bool,
    Descriptor(fd): Descriptor,
    group: Handle,
    interface: i32,
    source: Option<Handle>,
) -> Result<i32> {
    let Some(source) = source else {
        let request = libc::ipv6_mreq {
            ipv6mr_multiaddr: libc::in6_addr { s6_addr: ipv6(env, group) },
            ipv6mr_interface: interface as u32,
        };
        return set(
            env,
            fd,
            IPPROTO_IPV6,
            if join { libc::IPV6_ADD_MEMBERSHIP } else { libc::IPV6_DROP_MEMBERSHIP },
            request,
        );
    };
    let name = if join { libc::MCAST_JOIN_SOURCE_GROUP } else { libc::MCAST_LEAVE_SOURCE_GROUP };
    set(env, fd, IPPROTO_IPV6, name, source_request6(env, group, interface, source))
}

fn block4(
    env: &mut Env,
    block: bool,
    Descriptor(fd): Descriptor,
    group: i32,
    interface: i32,
    source: i32,
) -> Result<i32> {
    let name = if block { libc::IP_BLOCK_SOURCE } else { libc::IP_UNBLOCK_SOURCE };
    set(env, fd, IPPROTO_IP, name, source_request4(group, interface, source))
}

fn block6(
    env: &mut Env,
    block: bool,
    Descriptor(fd): Descriptor,
    group: Handle,
    interface: i32,
    source: Handle,
) -> Result<i32> {
    let name = if block { libc::MCAST_BLOCK_SOURCE } else { libc::MCAST_UNBLOCK_SOURCE };
    set(env, fd, IPPROTO_IPV6, name, source_request6(env, group, interface, source))
}

fn interface4(env: &mut Env, Descriptor(fd): Descriptor) -> Result<i32> {
    socket_call(env, || socket::option(fd, IPPROTO_IP, libc::IP_MULTICAST_IF).map(i32::from_be))
}

fn interface6(env: &mut Env, Descriptor(fd): Descriptor) -> Result<i32> {
    socket_call(env, || socket::option(fd, IPPROTO_IPV6, libc::IPV6_MULTICAST_IF))
}

fn set_interface4(env: &mut Env, Descriptor(fd): Descriptor, address: i32) -> Result<()> {
    set(env, fd, IPPROTO_IP, libc::IP_MULTICAST_IF, ipv4(address)).map(drop)
}

fn set_interface6(env: &mut Env, Descriptor(fd): Descriptor, index: i32) -> Result<()> {
    set(env, fd, IPPROTO_IPV6, libc::IPV6_MULTICAST_IF, index).map(drop)
}
