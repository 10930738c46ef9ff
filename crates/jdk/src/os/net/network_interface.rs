//! `java.net.NetworkInterface`. Interfaces and their addresses are listed newest first, as `java` lists them.

use std::ffi::CStr;
use std::net::SocketAddr;

use libc::{IFF_LOOPBACK, IFF_MULTICAST, IFF_POINTOPOINT, IFF_RUNNING, IFF_UP};
use vm::bindings::{inet6_address, inet6_address_holder, interface_address, network_interface};
use vm::{Env, Handle, Natives, Result, natives, nothing};

use super::inet_address;
use crate::os::convert::{array_of, decode, encode, nullable_bytes};
use crate::os::errors::socket_call;
use crate::sys::SysResult;
use crate::sys::interfaces::{self, Binding, Interface};

const CLASS: &str = "java/net/NetworkInterface";
const BINDING_CLASS: &str = "java/net/InterfaceAddress";

pub(in crate::os) const NATIVES: Natives = natives!(
    CLASS,
    [
        ("boundInetAddress0", "(Ljava/net/InetAddress;)Z", is_bound),
        ("getAll", "()[Ljava/net/NetworkInterface;", all),
        ("getByIndex0", "(I)Ljava/net/NetworkInterface;", by_index),
        ("getByInetAddress0", "(Ljava/net/InetAddress;)Ljava/net/NetworkInterface;", by_address),
        ("getByName0", "(Ljava/lang/String;)Ljava/net/NetworkInterface;", by_name),
        ("getMTU0", "(Ljava/lang/String;I)I", |env: &mut Env, name| ask(env, name, interfaces::mtu)),
        ("getMacAddr0", "([BLjava/lang/String;I)[B", hardware_address),
        ("init", "()V", nothing),
        ("isLoopback0", "(Ljava/lang/String;I)Z", |env: &mut Env, name| has_flags(env, name, IFF_LOOPBACK)),
        ("isP2P0", "(Ljava/lang/String;I)Z", |env: &mut Env, name| has_flags(env, name, IFF_POINTOPOINT)),
        ("isUp0", "(Ljava/lang/String;I)Z", |env: &mut Env, name| has_flags(env, name, IFF_UP | IFF_RUNNING)),
        ("supportsMulticast0", "(Ljava/lang/String;I)Z", |env: &mut Env, name| has_flags(env, name, IFF_MULTICAST)),
    ]
);

fn ask<T>(env: &mut Env, name: Handle, question: fn(&CStr) -> SysResult<T>) -> Result<T> {
    let name = encode(env, name)?;
    socket_call(env, || question(&name))
}

fn has_flags(env: &mut Env, name: Handle, wanted: i32) -> Result<bool> {
    Ok(ask(env, name, interfaces::flags)? & wanted == wanted)
}

fn hardware_address<'s>(env: &mut Env<'s>, _: Option<Handle>, name: Handle) -> Result<Option<Handle<'s>>> {
    let address = ask(env, name, interfaces::hardware_address)?;
    nullable_bytes(env, address.map(Vec::from))
}

fn list(env: &mut Env) -> Result<Vec<Interface>> {
    let (ipv6, mut list) = (inet_address::uses_ipv6(env)?, socket_call(env, interfaces::list)?);
    list.iter_mut().for_each(|interface| interface.bindings.retain(|binding| ipv6 || binding.address.is_ipv4()));
    Ok(list.into_iter().rev().filter(|interface| !interface.bindings.is_empty()).collect())
}

fn is_alias_of(alias: &Interface, parent: &Interface) -> bool {
    alias.name.as_bytes().strip_prefix(parent.name.as_bytes()).is_some_and(|rest| rest.starts_with(b":"))
}

fn has_address(interface: &Interface, address: SocketAddr) -> bool {
    interface.bindings.iter().any(|binding| binding.address.ip() == address.ip())
}

fn all<'s>(env: &mut Env<'s>) -> Result<Handle<'s>> {
    let list = list(env)?;
    let parents: Vec<_> =
        list.iter().filter(|interface| !list.iter().any(|other| is_alias_of(interface, other))).collect();
    array_of(env, CLASS, &parents, |env, interface| make(env, &list, interface))
}

fn find<'s>(env: &mut Env<'s>, wanted: impl Fn(&Interface) -> bool) -> Result<Option<Handle<'s>>> {
    let list = list(env)?;
    // Backwards, since an alias has the index of its parent and comes before it.
    list.iter().rfind(|interface| wanted(interface)).map(|interface| make(env, &list, interface)).transpose()
}

fn by_index<'s>(env: &mut Env<'s>, index: i32) -> Result<Option<Handle<'s>>> {
    find(env, |interface| interface.index == index as u32)
}

fn by_name<'s>(env: &mut Env<'s>, name: Handle) -> Result<Option<Handle<'s>>> {
    let name = encode(env, name)?;
    find(env, |interface| interface.name == name)
}

fn by_address<'s>(env: &mut Env<'s>, address: Handle) -> Result<Option<Handle<'s>>> {
    let address = inet_address::read(env, address)?;
    find(env, |interface| has_address(interface, address))
}

fn is_bound(env: &mut Env, address: Handle) -> Result<bool> {
    let address = inet_address::read(env, address)?;
    Ok(list(env)?.iter().any(|interface| has_address(interface, address)))
}

/// An interface has its aliases for children, and their addresses as well as its own.
fn make<'s>(env: &mut Env<'s>, list: &[Interface], interface: &Interface) -> Result<Handle<'s>> {
    let name = decode(env, interface.name.as_bytes())?;
    let arguments = [name.into(), (interface.index as i32).into(), vm::Value::NULL];
    let object = network_interface::NEW.construct(env, &arguments)?;
    network_interface::DISPLAY_NAME.set(object, name);
    network_interface::VIRTUAL.set(object, interface.name.as_bytes().contains(&b':'));

    let aliases: Vec<_> = list.iter().filter(|other| is_alias_of(other, interface)).collect();
    let children = array_of(env, CLASS, &aliases, |env, alias| {
        make(env, list, alias).inspect(|&child| network_interface::PARENT.set(child, object))
    })?;
    network_interface::CHILDS.set(object, children);

    let bindings = aliases.iter().chain([&interface]).flat_map(|interface| interface.bindings.iter().rev());
    let bindings = bindings.map(|binding| make_binding(env, object, binding)).collect::<Result<Vec<_>>>()?;
    network_interface::BINDINGS
        .set(object, array_of(env, BINDING_CLASS, &bindings, |env, (binding, _)| Ok(env.handle(binding.get())))?);
    network_interface::ADDRS
        .set(object, array_of(env, inet_address::CLASS, &bindings, |env, (_, address)| Ok(env.handle(address.get())))?);
    Ok(object)
}

/// An `InterfaceAddress`, and the `InetAddress` in it.
fn make_binding<'s>(env: &mut Env<'s>, interface: Handle, binding: &Binding) -> Result<(Handle<'s>, Handle<'s>)> {
    let mut scoped = binding.address;
    if let SocketAddr::V6(scoped) = &mut scoped {
        scoped.set_scope_id(network_interface::INDEX.get(env, interface) as u32);
    }
    let address = inet_address::make(env, None, scoped)?;
    if scoped.ip().to_canonical().is_ipv6() {
        inet6_address_holder::SCOPE_IFNAME
            .set(inet6_address::HOLDER6.get(env, address).expect("the constructor sets it"), interface);
    }
    let object = interface_address::NEW.construct(env, &[])?;
    interface_address::ADDRESS.set(object, address);
    interface_address::MASK_LENGTH.set(object, binding.prefix_length as i16);
    if let Some(broadcast) = binding.broadcast.filter(SocketAddr::is_ipv4) {
        interface_address::BROADCAST.set(object, inet_address::make(env, None, broadcast)?);
    }
    Ok((object, address))
}
