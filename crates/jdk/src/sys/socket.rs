//! Sockets, their addresses and their options.

#![expect(unsafe_code, reason = "calls the C library's socket functions")]

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};
use std::{ptr, slice};

use libc::{sockaddr, sockaddr_in, sockaddr_in6, sockaddr_storage, sockaddr_un, socklen_t};

use super::call::{self, Plain, checked};
use super::fd::Owned;
use super::{Errno, Fd, SysResult};

/// A socket address of any family, as the kernel wants it.
#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub(crate) storage: sockaddr_storage,
    size: socklen_t,
}

impl Address {
    /// Connecting a datagram socket to this address disconnects it.
    pub(crate) fn unspecified() -> Self {
        Self { storage: Plain::zeroed(), size: size_of::<sockaddr_storage>() as socklen_t }
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Self {
        let mut address = Self::unspecified();
        address.size = address.size.min(bytes.len() as socklen_t);
        // SAFETY: copies no more than either side holds.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), (&raw mut address.storage).cast(), address.size as usize) };
        address
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        // SAFETY: the storage is zeroed at first, and the slice lies within it.
        unsafe { slice::from_raw_parts(self.raw().cast(), (self.size as usize).min(size_of::<sockaddr_storage>())) }
    }

    fn new<T: Plain>(address: T) -> Self {
        // SAFETY: the `sockaddr` types have no padding.
        Self::from_bytes(unsafe { slice::from_raw_parts((&raw const address).cast(), size_of::<T>()) })
    }

    fn view<T: Plain>(&self) -> T {
        // SAFETY: the storage is large and aligned enough for every `sockaddr` type.
        unsafe { self.raw().cast::<T>().read() }
    }

    /// Copies an Internet address.
    ///
    /// # Safety
    ///
    /// `address` is null, or points to a whole address of the family that it names.
    pub(super) unsafe fn read_internet(address: *const sockaddr) -> Option<SocketAddr> {
        // SAFETY: the caller's promise.
        unsafe {
            match i32::from(address.as_ref()?.sa_family) {
                libc::AF_INET => Self::new(address.cast::<sockaddr_in>().read_unaligned()).internet(),
                libc::AF_INET6 => Self::new(address.cast::<sockaddr_in6>().read_unaligned()).internet(),
                _ => None,
            }
        }
    }

    /// `None` if the path is too long.
    pub(crate) fn unix(path: &[u8]) -> Option<Self> {
        let mut address = sockaddr_un { sun_family: libc::AF_UNIX as u16, ..Plain::zeroed() };
        (path.len() + 1 < address.sun_path.len()).then(|| {
            address.sun_path.iter_mut().zip(path).for_each(|(slot, &byte)| *slot = byte as _);
            Self::new(address)
        })
    }

    pub(super) fn raw(&self) -> *const sockaddr {
        (&raw const self.storage).cast()
    }

    pub(crate) fn family(&self) -> i32 {
        self.storage.ss_family.into()
    }

    /// The path of a Unix-domain address. Empty if the socket is not bound.
    pub(crate) fn path(&self) -> Vec<u8> {
        call::text(&self.view::<sockaddr_un>().sun_path)
    }

    pub(crate) fn internet(&self) -> Option<SocketAddr> {
        match self.family() {
            libc::AF_INET => {
                let address: sockaddr_in = self.view();
                Some((Ipv4Addr::from(u32::from_be(address.sin_addr.s_addr)), u16::from_be(address.sin_port)).into())
            }
            libc::AF_INET6 => {
                let address: sockaddr_in6 = self.view();
                let host = Ipv6Addr::from(address.sin6_addr.s6_addr);
                Some(SocketAddrV6::new(host, u16::from_be(address.sin6_port), 0, address.sin6_scope_id).into())
            }
            _ => None,
        }
    }

    /// Calls a function that writes an address.
    fn receive<T>(call: impl FnOnce(*mut sockaddr, *mut socklen_t) -> SysResult<T>) -> SysResult<(T, Self)> {
        let mut address = Self::unspecified();
        call((&raw mut address.storage).cast(), &mut address.size).map(|result| (result, address))
    }
}

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        match address {
            SocketAddr::V4(address) => Self::new(sockaddr_in {
                sin_family: libc::AF_INET as u16,
                sin_port: address.port().to_be(),
                sin_addr: libc::in_addr { s_addr: address.ip().to_bits().to_be() },
                sin_zero: [0; 8],
            }),
            SocketAddr::V6(address) => Self::new(sockaddr_in6 {
                sin6_family: libc::AF_INET6 as u16,
                sin6_port: address.port().to_be(),
                sin6_flowinfo: 0,
                sin6_addr: libc::in6_addr { s6_addr: address.ip().octets() },
                sin6_scope_id: address.scope_id(),
            }),
        }
    }
}

pub(crate) fn open(family: i32, kind: i32, protocol: i32) -> SysResult<Owned> {
    call::socket(family, kind | libc::SOCK_CLOEXEC, protocol).map(|socket| Owned(Fd::held(socket)))
}

pub(crate) fn bind(socket: Fd, address: &Address) -> SysResult<()> {
    // SAFETY: the pointer and the size are those of one address.
    checked(unsafe { libc::bind(socket.0, address.raw(), address.size) }).map(drop)
}

pub(crate) fn connect(socket: Fd, address: &Address) -> SysResult<()> {
    // SAFETY: the pointer and the size are those of one address.
    checked(unsafe { libc::connect(socket.0, address.raw(), address.size) }).map(drop)
}

/// Passes over connections that were reset while they waited.
pub(crate) fn accept(listener: Fd) -> SysResult<(Fd, Address)> {
    // SAFETY: `receive` provides room for the address.
    let accept =
        |address, size| checked(unsafe { libc::accept4(listener.0, address, size, libc::SOCK_CLOEXEC) }).map(Fd::held);
    loop {
        match Address::receive(accept) {
            Err(Errno(libc::ECONNABORTED)) => {}
            result => return result,
        }
    }
}

pub(crate) fn local_address(socket: Fd) -> SysResult<Address> {
    // SAFETY: `receive` provides room for the address.
    Ok(Address::receive(|address, size| checked(unsafe { libc::getsockname(socket.0, address, size) }))?.1)
}

pub(crate) fn peer_address(socket: Fd) -> SysResult<Address> {
    // SAFETY: `receive` provides room for the address.
    Ok(Address::receive(|address, size| checked(unsafe { libc::getpeername(socket.0, address, size) }))?.1)
}

pub(crate) fn receive(socket: Fd, buffer: &mut [u8], flags: i32) -> SysResult<(usize, Address)> {
    Address::receive(|address, size| {
        // SAFETY: the buffer is one slice, and `receive` provides room for the address.
        let count = unsafe { libc::recvfrom(socket.0, buffer.as_mut_ptr().cast(), buffer.len(), flags, address, size) };
        checked(count).map(|count| count as usize)
    })
}

pub(crate) fn send(socket: Fd, bytes: &[u8], flags: i32, to: Option<&Address>) -> SysResult<usize> {
    let (address, size) = to.map_or((ptr::null(), 0), |to| (to.raw(), to.size));
    // SAFETY: each pointer goes with its size.
    let count = unsafe {
        libc::sendto(socket.0, bytes.as_ptr().cast(), bytes.len(), flags | libc::MSG_NOSIGNAL, address, size)
    };
    checked(count).map(|count| count as usize)
}

pub(crate) fn option<T: Plain>(socket: Fd, level: i32, name: i32) -> SysResult<T> {
    let mut size = size_of::<T>() as socklen_t;
    call::output(|value: &mut T| {
        // SAFETY: the kernel writes at most `size` bytes.
        checked(unsafe { libc::getsockopt(socket.0, level, name, ptr::from_mut(value).cast(), &mut size) })
    })
}

pub(crate) fn set_option<T: Plain>(socket: Fd, level: i32, name: i32, value: T) -> SysResult<()> {
    // SAFETY: the pointer and the size are those of one value.
    checked(unsafe { libc::setsockopt(socket.0, level, name, (&raw const value).cast(), size_of::<T>() as socklen_t) })
        .map(drop)
}

/// Takes the outcome of a connection attempt that did not block.
pub(crate) fn take_error(socket: Fd) -> SysResult<()> {
    match option(socket, libc::SOL_SOCKET, libc::SO_ERROR)? {
        0 => Ok(()),
        errno => Err(Errno(errno)),
    }
}

/// Whether the kernel knows an option of stream sockets.
pub(crate) fn has_option(level: i32, name: i32) -> bool {
    let socket = open(libc::AF_INET6, libc::SOCK_STREAM, 0).or_else(|_| open(libc::AF_INET, libc::SOCK_STREAM, 0));
    socket.and_then(|socket| option::<i32>(socket.0, level, name)).is_ok()
}

pub(crate) fn has_ipv4() -> bool {
    open(libc::AF_INET, libc::SOCK_STREAM, 0).is_ok()
}

/// Whether IPv6 sockets work and some interface has an address for them.
pub(crate) fn has_ipv6() -> bool {
    // A server that `inetd` started on an IPv4 socket must go on speaking IPv4.
    let inherits_ipv4 = local_address(Fd(0)).is_ok_and(|address| address.family() == libc::AF_INET);
    let addresses = || {
        drop(open(libc::AF_INET6, libc::SOCK_STREAM, 0)?);
        std::fs::read("/proc/net/if_inet6")
    };
    !inherits_ipv4 && heap::with_spare_descriptor(addresses).is_ok_and(|addresses| !addresses.is_empty())
}
