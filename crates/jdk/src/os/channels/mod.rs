//! `sun.nio.ch`, which implements channels, selectors and sockets.

pub(super) mod datagrams;
pub(super) mod file_dispatcher;
pub(super) mod inherited_channel;
pub(super) mod io_util;
pub(super) mod mapped_memory;
pub(super) mod multicast;
pub(super) mod native_socket_address;
pub(super) mod native_thread;
pub(super) mod net;
pub(super) mod selectors;
pub(super) mod socket_dispatcher;
mod transfer;
pub(super) mod unix_domain_sockets;
