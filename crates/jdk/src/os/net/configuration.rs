//! The classes of `sun.net` that ask how the machine is set up.

use vm::{Env, Natives, natives};

use crate::sys::{procfs, resolver};

pub(in crate::os) const PORTS: Natives = natives!(
    "sun/net/PortConfig",
    [
        ("getLower0", "()I", |_: &mut Env| ephemeral_port_bound(0)),
        ("getUpper0", "()I", |_: &mut Env| ephemeral_port_bound(1)),
    ]
);

pub(in crate::os) const RESOLVER: Natives =
    natives!("sun/net/dns/ResolverConfigurationImpl", [("fallbackDomain0", "()Ljava/lang/String;", own_domain),]);

/// `init` says whether a desktop's proxy settings can be read. goblet reads none, so Java uses its properties alone.
pub(in crate::os) const PROXIES: Natives =
    natives!("sun/net/spi/DefaultProxySelector", [("init", "()Z", |_: &mut Env| false)]);

/// With -1 Java assumes the usual range.
fn ephemeral_port_bound(index: usize) -> i32 {
    procfs::numbers("/proc/sys/net/ipv4/ip_local_port_range", "").get(index).map_or(-1, |&port| port as i32)
}

fn own_domain(_: &mut Env) -> Option<String> {
    Some(String::from_utf8(resolver::host_name()?).ok()?.split_once('.')?.1.to_owned())
}
