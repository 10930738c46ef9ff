//! `jdk.net.LinuxSocketOptions`.

use libc::{
    IPPROTO_TCP as TCP, SO_INCOMING_NAPI_ID, SOL_SOCKET, TCP_KEEPCNT, TCP_KEEPIDLE, TCP_KEEPINTVL, TCP_QUICKACK,
};
use vm::{Env, Natives, Result, natives};

use crate::os::errors::socket_call;
use crate::sys::Fd;
use crate::sys::socket::{self, has_option};

pub(in crate::os) const NATIVES: Natives = natives!(
    "jdk/net/LinuxSocketOptions",
    [
        ("getIncomingNapiId0", "(I)I", |env: &mut Env, fd| get(env, fd, SOL_SOCKET, SO_INCOMING_NAPI_ID)),
        ("getIpDontFragment0", "(IZ)Z", dont_fragment),
        ("getQuickAck0", "(I)Z", |env: &mut Env, fd| get(env, fd, TCP, TCP_QUICKACK).map(|on| on != 0)),
        ("getSoPeerCred0", "(I)J", peer_credentials),
        ("getTcpKeepAliveIntvl0", "(I)I", |env: &mut Env, fd| get(env, fd, TCP, TCP_KEEPINTVL)),
        ("getTcpKeepAliveProbes0", "(I)I", |env: &mut Env, fd| get(env, fd, TCP, TCP_KEEPCNT)),
        ("getTcpKeepAliveTime0", "(I)I", |env: &mut Env, fd| get(env, fd, TCP, TCP_KEEPIDLE)),
        ("incomingNapiIdSupported0", "()Z", |_: &mut Env| has_option(SOL_SOCKET, SO_INCOMING_NAPI_ID)),
        ("keepAliveOptionsSupported0", "()Z", |_: &mut Env| has_option(TCP, TCP_KEEPIDLE)),
        ("quickAckSupported0", "()Z", |_: &mut Env| has_option(TCP, TCP_QUICKACK)),
        ("setIpDontFragment0", "(IZZ)V", set_dont_fragment),
        ("setQuickAck0", "(IZ)V", |env: &mut Env, fd, on: bool| set(env, fd, TCP, TCP_QUICKACK, on.into())),
        ("setTcpKeepAliveIntvl0", "(II)V", |env: &mut Env, fd, seconds| set(env, fd, TCP, TCP_KEEPINTVL, seconds)),
        ("setTcpKeepAliveProbes0", "(II)V", |env: &mut Env, fd, count| set(env, fd, TCP, TCP_KEEPCNT, count)),
        ("setTcpKeepAliveTime0", "(II)V", |env: &mut Env, fd, seconds| set(env, fd, TCP, TCP_KEEPIDLE, seconds)),
    ]
);

fn get(env: &mut Env, fd: Fd, level: i32, name: i32) -> Result<i32> {
    socket_call(env, || socket::option(fd, level, name))
}

fn set(env: &mut Env, fd: Fd, level: i32, name: i32, value: i32) -> Result<()> {
    socket_call(env, || socket::set_option(fd, level, name, value))
}

fn dont_fragment(env: &mut Env, fd: Fd, ipv6: bool) -> Result<bool> {
    let (level, name) =
        if ipv6 { (libc::IPPROTO_IPV6, libc::IPV6_MTU_DISCOVER) } else { (libc::IPPROTO_IP, libc::IP_MTU_DISCOVER) };
    Ok(get(env, fd, level, name)? == libc::IP_PMTUDISC_DO)
}

/// An IPv6 socket may send IPv4 packets too, so it gets both settings.
fn set_dont_fragment(env: &mut Env, fd: Fd, on: bool, ipv6: bool) -> Result<()> {
    let discovery = if on { libc::IP_PMTUDISC_DO } else { libc::IP_PMTUDISC_DONT };
    if ipv6 {
        set(env, fd, libc::IPPROTO_IPV6, libc::IPV6_MTU_DISCOVER, discovery)?;
    }
    set(env, fd, libc::IPPROTO_IP, libc::IP_MTU_DISCOVER, discovery)
}

/// The user is in the upper half, and the group in the lower.
fn peer_credentials(env: &mut Env, fd: Fd) -> Result<i64> {
    socket_call(env, || match socket::option(fd, SOL_SOCKET, libc::SO_PEERCRED)? {
        libc::ucred { uid: u32::MAX, .. } => Err(crate::sys::Errno(libc::ENOTCONN)),
        peer => Ok(i64::from(peer.uid) << 32 | i64::from(peer.gid)),
    })
}
