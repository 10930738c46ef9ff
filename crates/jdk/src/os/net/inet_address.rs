//! `java.net.InetAddress`, its subclasses and its resolvers.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use vm::bindings::{boolean_box, inet_address, inet4_address, inet6_address};
use vm::{Env, Handle, Natives, Result, natives, nothing};

use crate::os::convert::{array_of, decode, encode};
use crate::os::errors::socket_call;
use crate::sys::resolver::{self, Probe};
use crate::sys::socket;

pub(in crate::os) const NATIVES: Natives = natives!(
    CLASS,
    [
        ("init", "()V", nothing),
        ("isIPv4Available", "()Z", |_: &mut Env| socket::has_ipv4()),
        ("isIPv6Supported", "()Z", uses_ipv6),
    ]
);
pub(in crate::os) const IPV4: Natives = natives!("java/net/Inet4Address", [("init", "()V", nothing)]);
pub(in crate::os) const IPV6: Natives = natives!("java/net/Inet6Address", [("init", "()V", nothing)]);

pub(in crate::os) const IPV4_RESOLVER: Natives = natives!(
    "java/net/Inet4AddressImpl",
    [
        ("getHostByAddr", "([B)Ljava/lang/String;", host_by_address),
        ("getLocalHostName", "()Ljava/lang/String;", local_host_name),
        ("isReachable0", "([BI[BI)Z", |env: &mut Env, this, host, millis, from, hops| {
            is_reachable(env, this, host, 0, millis, from, hops, 0)
        }),
        ("lookupAllHostAddr", "(Ljava/lang/String;)[Ljava/net/InetAddress;", |env: &mut Env<'s>, this, host| {
            look_up(env, this, host, WANTS_IPV4)
        }),
    ]
);

pub(in crate::os) const IPV6_RESOLVER: Natives = natives!(
    "java/net/Inet6AddressImpl",
    [
        ("getHostByAddr", "([B)Ljava/lang/String;", host_by_address),
        ("getLocalHostName", "()Ljava/lang/String;", local_host_name),
        ("isReachable0", "([BII[BII)Z", is_reachable),
        ("lookupAllHostAddr", "(Ljava/lang/String;I)[Ljava/net/InetAddress;", look_up),
    ]
);

pub(super) const CLASS: &str = "java/net/InetAddress";
const UNKNOWN_HOST: &str = "java/net/UnknownHostException";

/// The bits of a `LookupPolicy`.
const WANTS_IPV4: i32 = 1;
const WANTS_IPV6: i32 = 2;
const IPV4_FIRST: i32 = 4;
const IPV6_FIRST: i32 = 8;

struct UsesIpv6(bool);

impl vm::Component for UsesIpv6 {}

/// Decided once, since sockets and addresses must agree.
pub(in crate::os) fn uses_ipv6(env: &mut Env) -> Result<bool> {
    if let Some(&UsesIpv6(answer)) = env.isolate().existing_state() {
        return Ok(answer);
    }
    let property = env.new_string("java.net.preferIPv4Stack")?;
    let declined = boolean_box::GET_BOOLEAN.call(env, &[property.into()])?.int() != 0;
    Ok(env.isolate().add_state(UsesIpv6(!declined && socket::has_ipv6())).0)
}

/// An address with port 0, from four or sixteen bytes. A scope that is not positive is none.
fn from_bytes(env: &Env, bytes: Handle, scope: i32) -> SocketAddr {
    match *env.elements::<u8>(bytes) {
        [a, b, c, d] => ([a, b, c, d], 0).into(),
        ref bytes => {
            let host = <[u8; 16]>::try_from(bytes).expect("an address has four or sixteen bytes");
            std::net::SocketAddrV6::new(host.into(), 0, 0, scope.max(0) as u32).into()
        }
    }
}

/// The address of an `InetAddress`, with port 0.
pub(in crate::os) fn read(env: &mut Env, address: Handle) -> Result<SocketAddr> {
    let bytes = inet_address::GET_ADDRESS.call(env, address, &[])?.object().expect("an address has bytes");
    let scope = if bytes.length() == 4 { 0 } else { inet6_address::GET_SCOPE_ID.call(env, address, &[])?.int() };
    Ok(from_bytes(env, bytes, scope))
}

/// An `InetAddress`. An IPv4 address in its mapped form becomes an `Inet4Address`.
pub(in crate::os) fn make<'s>(env: &mut Env<'s>, name: Option<Handle>, address: SocketAddr) -> Result<Handle<'s>> {
    match address.ip().to_canonical() {
        IpAddr::V4(host) => inet4_address::NEW.construct(env, &[name.into(), (host.to_bits() as i32).into()]),
        IpAddr::V6(host) => {
            const NO_SCOPE: i32 = -1;
            let scope = match address {
                SocketAddr::V6(address) if address.scope_id() != 0 => address.scope_id() as i32,
                _ => NO_SCOPE,
            };
            let arguments = [name.into(), env.new_primitive_array(&host.octets())?.into(), scope.into()];
            inet6_address::NEW.construct(env, &arguments)
        }
    }
}

fn host_by_address<'s>(env: &mut Env<'s>, _: Handle, address: Handle) -> Result<Handle<'s>> {
    let address = from_bytes(env, address, 0);
    let name = env.blocking(|| resolver::name_of(address)).ok_or_else(|| env.throw_bare(UNKNOWN_HOST))?;
    decode(env, &name)
}

fn local_host_name<'s>(env: &mut Env<'s>) -> Result<Handle<'s>> {
    decode(env, resolver::host_name().as_deref().unwrap_or(b"localhost"))
}

fn look_up<'s>(env: &mut Env<'s>, _: Handle, host: Handle, policy: i32) -> Result<Handle<'s>> {
    let family = match policy & (WANTS_IPV4 | WANTS_IPV6) {
        WANTS_IPV4 => libc::AF_INET,
        WANTS_IPV6 => libc::AF_INET6,
        _ => libc::AF_UNSPEC,
    };
    let name = encode(env, host)?;
    let found = env.blocking(|| resolver::addresses(&name, family));
    let mut found = found.map_err(|message| env.throw(UNKNOWN_HOST, format!("{}: {message}", env.string(host))))?;
    if policy & (IPV4_FIRST | IPV6_FIRST) != 0 {
        found.sort_by_key(|address| address.is_ipv4() != (policy & IPV4_FIRST != 0));
    }
    array_of(env, CLASS, &found, |env, &address| make(env, Some(host), address))
}

#[expect(clippy::too_many_arguments, reason = "Java's signature")]
fn is_reachable(
    env: &mut Env,
    _: Handle,
    host: Handle,
    scope: i32,
    millis: i32,
    from: Option<Handle>,
    hops: i32,
    from_scope: i32,
) -> Result<bool> {
    let (host, from) = (from_bytes(env, host, scope), from.map(|from| from_bytes(env, from, from_scope)));
    let probe = Probe { host, from, hops, timeout: Duration::from_millis(millis as u64) };
    socket_call(env, || probe.run())
}
