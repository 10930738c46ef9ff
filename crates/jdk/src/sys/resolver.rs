//! Host names, and whether hosts answer.

#![expect(unsafe_code, reason = "calls the C library's resolver")]

use std::ffi::CStr;
use std::net::SocketAddr;
use std::ptr;
use std::time::{Duration, Instant};

use super::call::{self, Plain};
use super::socket::{self, Address};
use super::{Errno, Fd, SysResult, static_libc};

pub(crate) fn host_name() -> Option<Vec<u8>> {
    Some(call::text(&call::output(call::uname).ok()?.nodename))
}

/// The distinct addresses of a host, in the system's order. The error is the resolver's message.
pub(crate) fn addresses(host: &CStr, family: i32) -> Result<Vec<SocketAddr>, String> {
    static_libc::confine_name_service();
    let hints = libc::addrinfo { ai_family: family, ai_socktype: libc::SOCK_STREAM, ..Plain::zeroed() };
    let (mut list, mut found) = (ptr::null_mut(), Vec::new());
    // SAFETY: the list is read only after a success and before it is freed. `gai_strerror` returns a static C string.
    unsafe {
        match libc::getaddrinfo(host.as_ptr(), ptr::null(), &hints, &mut list) {
            0 => {}
            libc::EAI_SYSTEM => return Err(Errno::last().to_string()),
            error => return Err(CStr::from_ptr(libc::gai_strerror(error)).to_string_lossy().into_owned()),
        }
        for entry in std::iter::successors(list.as_ref(), |entry| entry.ai_next.as_ref()) {
            found.extend(Address::read_internet(entry.ai_addr).filter(|address| !found.contains(address)));
        }
        libc::freeaddrinfo(list);
    }
    Ok(found)
}

/// Those of any family, without ports.
pub fn addresses_of(host: &str) -> Result<Vec<SocketAddr>, String> {
    addresses(&std::ffi::CString::new(host).map_err(|error| error.to_string())?, libc::AF_UNSPEC)
}

pub(crate) fn name_of(address: SocketAddr) -> Option<Vec<u8>> {
    static_libc::confine_name_service();
    let (address, mut name) = (Address::from(address), [0; libc::NI_MAXHOST as usize]);
    let size = address.bytes().len() as libc::socklen_t;
    // SAFETY: each pointer goes with its size.
    let error = unsafe {
        libc::getnameinfo(
            address.raw(),
            size,
            name.as_mut_ptr(),
            libc::NI_MAXHOST,
            ptr::null_mut(),
            0,
            libc::NI_NAMEREQD,
        )
    };
    (error == 0).then(|| call::text(&name))
}

/// A test of whether a host answers: an ICMP echo where the user may send one, else a connection to the echo port.
pub(crate) struct Probe {
    pub(crate) host: SocketAddr,
    pub(crate) from: Option<SocketAddr>,
    /// 0 for the system's default.
    pub(crate) hops: i32,
    pub(crate) timeout: Duration,
}

impl Probe {
    pub(crate) fn run(&self) -> SysResult<bool> {
        let (family, icmp) = if self.host.is_ipv4() {
            (libc::AF_INET, libc::IPPROTO_ICMP)
        } else {
            (libc::AF_INET6, libc::IPPROTO_ICMPV6)
        };
        let answered = match socket::open(family, libc::SOCK_RAW | libc::SOCK_NONBLOCK, icmp) {
            Ok(socket) => self.echo(socket.0),
            Err(_) => self.knock(socket::open(family, libc::SOCK_STREAM | libc::SOCK_NONBLOCK, 0)?.0),
        };
        match answered {
            // Only a host that is up refuses.
            Err(Errno(libc::ECONNREFUSED)) => Ok(true),
            Err(Errno(
                libc::ENETUNREACH | libc::EHOSTUNREACH | libc::EAFNOSUPPORT | libc::EADDRNOTAVAIL | libc::EINVAL,
            )) => Ok(false),
            answered => answered,
        }
    }

    fn connect(&self, socket: Fd, port: u16) -> SysResult<()> {
        if self.hops > 0 {
            let (level, name) = if self.host.is_ipv4() {
                (libc::IPPROTO_IP, libc::IP_TTL)
            } else {
                (libc::IPPROTO_IPV6, libc::IPV6_UNICAST_HOPS)
            };
            socket::set_option(socket, level, name, self.hops)?;
        }
        if let Some(from) = self.from {
            socket::bind(socket, &from.into())?;
        }
        let mut host = self.host;
        host.set_port(port);
        socket::connect(socket, &host.into())
    }

    fn knock(&self, socket: Fd) -> SysResult<bool> {
        const ECHO_PORT: u16 = 7;
        match self.connect(socket, ECHO_PORT) {
            Err(Errno(libc::EINPROGRESS)) if !wait(socket, libc::POLLOUT, Instant::now() + self.timeout)? => Ok(false),
            Err(Errno(libc::EINPROGRESS)) => socket::take_error(socket).map(|()| true),
            result => result.map(|()| true),
        }
    }

    fn echo(&self, socket: Fd) -> SysResult<bool> {
        const INTERVAL: Duration = Duration::from_secs(1);
        self.connect(socket, 0)?;
        let (request, reply) = if self.host.is_ipv4() { (8, 0) } else { (128, 129) };
        // Fifteen bits, so that the checksum has no carry to fold. For IPv6 the kernel computes it.
        let id = std::process::id() as u16 & 0x7fff;
        let checksum = if self.host.is_ipv4() { !(u16::from_be_bytes([request, 0]) + id) } else { 0 };
        let packet = [[request, 0], checksum.to_be_bytes(), id.to_be_bytes(), [0, 0]];
        let deadline = Instant::now() + self.timeout;
        loop {
            socket::send(socket, packet.as_flattened(), 0, None)?;
            let next_request = deadline.min(Instant::now() + INTERVAL);
            while wait(socket, libc::POLLIN, next_request)? {
                let mut answer = [0; 128];
                socket::receive(socket, &mut answer, 0)?;
                // A raw IPv4 socket delivers the IP header too.
                let answer = &answer[if self.host.is_ipv4() { usize::from(answer[0] & 0xf) * 4 } else { 0 }..];
                if answer[0] == reply && answer[4..6] == id.to_be_bytes() {
                    return Ok(true);
                }
            }
            if Instant::now() >= deadline {
                return Ok(false);
            }
        }
    }
}

fn wait(socket: Fd, event: i16, deadline: Instant) -> SysResult<bool> {
    let remaining = || deadline.saturating_duration_since(Instant::now()).as_micros().div_ceil(1000) as i32;
    super::retry(|| socket.poll(event, remaining())).map(|events| events != 0)
}
