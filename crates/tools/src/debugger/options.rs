//! The options of `-agentlib:jdwp`.

use std::net::IpAddr;
use std::time::Duration;

use classpath::Error;

use super::refusal;

const USAGE: &str = "write `-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=5005`; \
                     the other options are `timeout`, `allow`, `quiet` and `includevirtualthreads`";

#[derive(Debug, PartialEq)]
pub(super) struct Options {
    pub(super) is_server: bool,
    pub(super) suspends: bool,
    pub(super) host: Host,
    pub(super) port: u16,
    /// For a connection to come about.
    pub(super) timeout: Option<Duration>,
    pub(super) is_quiet: bool,
    /// Who may attach. With none, anyone who reaches the port.
    allowed: Vec<Subnet>,
    pub(super) lists_virtual_threads: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Host {
    Loopback,
    /// `*`.
    Any,
    Named(String),
}

/// An IPv6 prefix. An IPv4 address counts as its mapped form.
#[derive(Debug, PartialEq)]
struct Subnet {
    address: u128,
    /// How many of the low bits may differ.
    free_bits: u32,
}

fn bits_of(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped().to_bits(),
        IpAddr::V6(address) => address.to_bits(),
    }
}

impl Subnet {
    fn parse(text: &str) -> Option<Self> {
        let (address, length) = text.split_once('/').map_or((text, None), |(address, length)| (address, Some(length)));
        let address: IpAddr = address.parse().ok()?;
        let width: u32 = if address.is_ipv4() { 32 } else { 128 };
        let length = length.map_or(Some(width), |length| length.parse().ok().filter(|it| (1..=width).contains(it)))?;
        Some(Self { address: bits_of(address), free_bits: width - length })
    }
}

impl Options {
    /// `None` if no argument names the debugger.
    pub(super) fn among(arguments: &[String]) -> Result<Option<Self>, Error> {
        let mut lists =
            arguments.iter().filter_map(|it| it.strip_prefix("-agentlib:jdwp=").or(it.strip_prefix("-Xrunjdwp:")));
        match (lists.next(), lists.next()) {
            (Some(_), Some(_)) => {
                Err(refusal("it is named twice", "look in `JAVA_TOOL_OPTIONS` and `GOBLET_OPTS`, and keep one"))
            }
            (list, _) => list.map(|list| Self::parse(list).map_err(|cause| refusal(cause, USAGE))).transpose(),
        }
    }

    fn parse(list: &str) -> Result<Self, String> {
        let mut options = Self {
            is_server: false,
            suspends: true,
            host: Host::Loopback,
            port: 0,
            timeout: None,
            is_quiet: false,
            allowed: Vec::new(),
            lists_virtual_threads: false,
        };
        let mut has_transport = false;
        for option in list.split_terminator(',') {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            let malformed = |expected: &str| format!("`{option}` needs {expected}");
            let switch = || matches!(value, "y" | "n").then(|| value == "y").ok_or_else(|| malformed("`y` or `n`"));
            match name {
                "transport" if value == "dt_socket" => has_transport = true,
                "transport" => return Err(format!("the only transport is `dt_socket`, not `{value}`")),
                "server" => options.is_server = switch()?,
                "suspend" => options.suspends = switch()?,
                "quiet" => options.is_quiet = switch()?,
                "includevirtualthreads" => options.lists_virtual_threads = switch()?,
                "address" => {
                    (options.host, options.port) = address(value).ok_or_else(|| malformed("a port, or `HOST:PORT`"))?;
                }
                "timeout" => {
                    let millis = value.parse::<u32>().map_err(|_| malformed("milliseconds"))?;
                    options.timeout = (millis > 0).then(|| Duration::from_millis(millis.into()));
                }
                "allow" if value == "*" => options.allowed.clear(),
                "allow" => {
                    let subnets: Option<_> = value.split('+').map(Subnet::parse).collect();
                    options.allowed = subnets.ok_or_else(|| malformed("addresses or subnets, joined by `+`"))?;
                }
                "onuncaught" | "strict" | "mutf8" if value == "n" => {}
                "launch" | "onthrow" | "onuncaught" | "strict" | "mutf8" => {
                    return Err(format!("goblet does not have the option `{name}`"));
                }
                _ => return Err(format!("`{name}` is not one of its options")),
            }
        }
        if !has_transport {
            Err("no transport is named".to_owned())
        } else if !options.is_server && (options.port == 0 || options.host == Host::Any) {
            Err("without `server=y`, it needs the `address` of a debugger that listens".to_owned())
        } else if !options.is_server && !options.allowed.is_empty() {
            Err("`allow` needs `server=y`".to_owned())
        } else {
            Ok(options)
        }
    }

    pub(super) fn allows(&self, peer: IpAddr) -> bool {
        let has = |subnet: &Subnet| (subnet.address ^ bits_of(peer)) >> subnet.free_bits == 0;
        self.allowed.is_empty() || self.allowed.iter().any(has)
    }
}

fn address(text: &str) -> Option<(Host, u16)> {
    let (host, port) = text.rsplit_once(':').unwrap_or(("", text));
    let host = match host {
        "" | "localhost" => Host::Loopback,
        "*" => Host::Any,
        _ => Host::Named(host.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(host).to_owned()),
    };
    Some((host, port.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn server(rest: &str) -> Result<Options, String> {
        Options::parse(&format!("transport=dt_socket,server=y,{rest}"))
    }

    #[test]
    fn only_a_star_or_a_host_leaves_loopback() {
        let place = |rest| server(rest).map(|options| (options.host, options.port));
        assert_eq!(place(""), Ok((Host::Loopback, 0)));
        assert_eq!(place("address=5005"), Ok((Host::Loopback, 5005)));
        assert_eq!(place("address=:5005"), Ok((Host::Loopback, 5005)));
        assert_eq!(place("address=*:5005"), Ok((Host::Any, 5005)));
        assert_eq!(place("address=[::1]:5005"), Ok((Host::Named("::1".into()), 5005)));
        assert!(place("address=65536").is_err() && place("address=host").is_err());
    }

    #[test]
    fn subnets_hold_their_addresses_in_both_forms() {
        let options = server("allow=192.0.2.0/24+::1").unwrap();
        let allows = |peer: &str| options.allows(peer.parse().unwrap());
        assert!(allows("192.0.2.77") && allows("::ffff:192.0.2.77") && allows("::1"));
        assert!(!allows("192.0.3.1") && !allows("127.0.0.1") && !allows("::2"));
        for wrong in ["allow=", "allow=192.0.2.0/33", "allow=::/0", "allow=*+::1", "allow=host"] {
            assert!(server(wrong).is_err(), "{wrong}");
        }
    }
}
