//! Network interfaces.

#![expect(unsafe_code, reason = "calls `getifaddrs` and the interface `ioctl`s")]

use std::ffi::{CStr, CString};
use std::net::{IpAddr, SocketAddr};

use super::call::{Plain, checked};
use super::socket::{self, Address};
use super::{Errno, SysResult};

pub(crate) struct Binding {
    pub(crate) address: SocketAddr,
    pub(crate) prefix_length: u32,
    pub(crate) broadcast: Option<SocketAddr>,
}

pub(crate) struct Interface {
    /// An alias is named after its parent: `eth0:1`.
    pub(crate) name: CString,
    pub(crate) index: u32,
    pub(crate) bindings: Vec<Binding>,
}

/// The interfaces that have an Internet address, in the kernel's order.
pub(crate) fn list() -> SysResult<Vec<Interface>> {
    let (mut list, mut interfaces) = (std::ptr::null_mut(), Vec::<Interface>::new());
    // SAFETY: the list is read only after a success and before it is freed. Its addresses are null or whole.
    unsafe {
        checked(libc::getifaddrs(&mut list))?;
        for entry in std::iter::successors(list.as_ref(), |entry| entry.ifa_next.as_ref()) {
            let Some(address) = Address::read_internet(entry.ifa_addr) else { continue };
            let prefix_length = Address::read_internet(entry.ifa_netmask).map_or(0, |mask| match mask.ip() {
                IpAddr::V4(mask) => mask.to_bits().count_ones(),
                IpAddr::V6(mask) => mask.to_bits().count_ones(),
            });
            let broadcast =
                Address::read_internet(entry.ifa_ifu).filter(|_| entry.ifa_flags as i32 & libc::IFF_BROADCAST != 0);
            let binding = Binding { address, prefix_length, broadcast };
            let name = CStr::from_ptr(entry.ifa_name);
            match interfaces.iter_mut().find(|interface| *interface.name == *name) {
                Some(interface) => interface.bindings.push(binding),
                None => interfaces.push(Interface {
                    name: name.into(),
                    index: libc::if_nametoindex(name.as_ptr()),
                    bindings: vec![binding],
                }),
            }
        }
        libc::freeifaddrs(list);
    }
    Ok(interfaces)
}

fn ask(name: &CStr, request: libc::Ioctl) -> SysResult<libc::__c_anonymous_ifr_ifru> {
    let mut question = libc::ifreq::zeroed();
    if name.count_bytes() >= question.ifr_name.len() {
        return Err(Errno(libc::ENODEV));
    }
    question.ifr_name.iter_mut().zip(name.to_bytes()).for_each(|(slot, &byte)| *slot = byte as _);
    let socket = socket::open(libc::AF_INET, libc::SOCK_DGRAM, 0)
        .or_else(|_| socket::open(libc::AF_INET6, libc::SOCK_DGRAM, 0))?;
    // SAFETY: the requests below write within the `ifreq`.
    checked(unsafe { libc::ioctl(socket.0.0, request, &mut question) }).map(|_| question.ifr_ifru)
}

/// The `IFF_` flags.
pub(crate) fn flags(name: &CStr) -> SysResult<i32> {
    // SAFETY: the request fills in this member.
    ask(name, libc::SIOCGIFFLAGS).map(|answer| (unsafe { answer.ifru_flags } as u16).into())
}

pub(crate) fn mtu(name: &CStr) -> SysResult<i32> {
    // SAFETY: the request fills in this member.
    ask(name, libc::SIOCGIFMTU).map(|answer| unsafe { answer.ifru_mtu })
}

pub(crate) fn hardware_address(name: &CStr) -> SysResult<Option<[u8; 6]>> {
    // SAFETY: the request fills in this member.
    let bytes = ask(name, libc::SIOCGIFHWADDR).map(|answer| unsafe { answer.ifru_hwaddr.sa_data })?;
    Some(std::array::from_fn(|index| bytes[index] as u8)).filter(|address| *address != [0; 6]).map(Ok).transpose()
}
