//! `java.net`, `sun.net` and `jdk.net`.

pub(super) mod configuration;
pub(super) mod inet_address;
pub(super) mod linux_socket_options;
pub(super) mod network_interface;
