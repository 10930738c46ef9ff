//! The natives that reach the operating system. They turn Java's values into those of [`crate::sys`] and back.
//!
//! A call that can block runs in native state, on memory that is not Java's. Nothing here is needed by a snapshot, so
//! the `initIDs` methods do nothing.

pub(crate) mod awt;
mod channels;
mod convert;
mod errors;
mod fs;
pub(crate) mod heap_dump;
mod io;
mod loader;
pub(crate) mod native_image;
mod net;
mod preferences;
mod process;
mod system_props;
mod time_zone;
mod tools;
mod unix_system;
mod zip;

use vm::Natives;

pub(crate) const NATIVES: &[Natives] = &[
    channels::datagrams::NATIVES,
    channels::datagrams::TRANSFERS,
    channels::datagrams::DISPATCHER,
    channels::file_dispatcher::TRANSFERS,
    channels::file_dispatcher::NATIVES,
    channels::file_dispatcher::LINUX,
    channels::file_dispatcher::FILE_KEY,
    channels::inherited_channel::NATIVES,
    channels::io_util::NATIVES,
    channels::mapped_memory::NATIVES,
    channels::multicast::NATIVES,
    channels::native_socket_address::NATIVES,
    channels::native_thread::NATIVES,
    channels::native_thread::DISPATCHER,
    channels::net::NATIVES,
    channels::selectors::EPOLL,
    channels::selectors::EVENT_FD,
    channels::selectors::POLL,
    channels::socket_dispatcher::NATIVES,
    channels::socket_dispatcher::ASYNCHRONOUS,
    channels::unix_domain_sockets::NATIVES,
    fs::attributes::NATIVES,
    fs::copy::BUFFERED,
    fs::copy::DIRECT,
    fs::linux_native_dispatcher::NATIVES,
    fs::linux_native_dispatcher::INHERITED,
    fs::linux_watch_service::NATIVES,
    fs::principals::NATIVES,
    fs::unix_native_dispatcher::NATIVES,
    heap_dump::NATIVES,
    io::console::NATIVES,
    io::console::IMPLEMENTATION,
    io::file_descriptor::NATIVES,
    io::file_descriptor::CLEANABLE,
    io::file_input_stream::NATIVES,
    io::file_output_stream::NATIVES,
    io::random_access_file::NATIVES,
    io::unix_file_system::NATIVES,
    loader::jimage::BUFFER,
    loader::jimage::READER,
    loader::url_class_path::DOMAIN,
    loader::url_class_path::FILE_LOADER,
    loader::url_class_path::LOADER,
    loader::native_libraries::NATIVES,
    loader::native_libraries::LIBRARY,
    loader::native_libraries::RAW,
    net::configuration::PORTS,
    net::configuration::RESOLVER,
    net::configuration::PROXIES,
    net::inet_address::NATIVES,
    net::inet_address::IPV4,
    net::inet_address::IPV6,
    net::inet_address::IPV4_RESOLVER,
    net::inet_address::IPV6_RESOLVER,
    net::linux_socket_options::NATIVES,
    net::network_interface::NATIVES,
    preferences::NATIVES,
    process::process_environment::NATIVES,
    process::process_handle::NATIVES,
    process::process_handle::INFO,
    process::process_impl::NATIVES,
    system_props::NATIVES,
    time_zone::NATIVES,
    tools::AGENT_FILES,
    tools::VIRTUAL_MACHINE,
    unix_system::NATIVES,
    zip::checksums::CRC32,
    zip::checksums::ADLER32,
    zip::deflater::NATIVES,
    zip::inflater::NATIVES,
];
