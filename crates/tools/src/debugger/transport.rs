//! `dt_socket`: listens or connects, shakes hands, and moves packets. All of it blocks, so it runs in native state.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use classpath::Error;

use super::options::{Host, Options};
use super::refusal;
use super::wire::{HEADER_SIZE, Output, REPLY};

const HANDSHAKE: &[u8; 14] = b"JDWP-Handshake";
/// A peer that says nothing keeps the next one waiting for so long.
const HANDSHAKE_TIME: Duration = Duration::from_secs(2);
/// How often a wait with a timeout looks for a connection.
const ACCEPT_INTERVAL: Duration = Duration::from_millis(10);

pub(super) struct Connection {
    stream: TcpStream,
    /// Keeps the packets of two threads apart.
    sending: Mutex<()>,
}

pub(super) struct Command {
    pub(super) id: i32,
    /// Its set, and its number in that.
    pub(super) name: (u8, u8),
    pub(super) data: Vec<u8>,
}

impl Connection {
    fn shake_hands(mut stream: TcpStream, patience: Option<Duration>) -> io::Result<Self> {
        let mut greeting = [0; HANDSHAKE.len()];
        stream.set_read_timeout(patience)?;
        if stream.read_exact(&mut greeting).is_err() || greeting != *HANDSHAKE {
            return Err(io::Error::other("the peer did not send JDWP's handshake"));
        }
        stream.set_read_timeout(None)?;
        stream.set_nodelay(true)?;
        stream.write_all(HANDSHAKE)?;
        Ok(Self { stream, sending: Mutex::default() })
    }

    /// The next command. `None` once the peer has left, or has sent what is no packet.
    pub(super) fn receive(&self) -> Option<Command> {
        loop {
            let mut header = [0; HEADER_SIZE];
            (&self.stream).read_exact(&mut header).ok()?;
            let [length, id] = [0, 1].map(|word| i32::from_be_bytes(header.as_chunks().0[word]));
            let length = usize::try_from(length).ok()?.checked_sub(HEADER_SIZE)?;
            // The buffer grows with what arrives, and not with what the header claims.
            let mut data = Vec::new();
            (&self.stream).take(length as u64).read_to_end(&mut data).ok().filter(|&read| read == length)?;
            if header[8] & REPLY == 0 {
                return Some(Command { id, name: (header[9], header[10]), data });
            }
        }
    }

    /// A failure ends the session.
    pub(super) fn send(&self, packet: Output) {
        let _alone = self.sending.lock().unwrap();
        if (&self.stream).write_all(&packet.finish()).is_err() {
            self.close();
        }
    }

    pub(super) fn close(&self) {
        _ = self.stream.shutdown(Shutdown::Both);
    }
}

/// The addresses to try, in order.
fn addresses(options: &Options) -> Result<Vec<SocketAddr>, Error> {
    let port = options.port;
    Ok(match &options.host {
        Host::Loopback => vec![(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()],
        Host::Any => vec![(Ipv6Addr::UNSPECIFIED, port).into(), (Ipv4Addr::UNSPECIFIED, port).into()],
        Host::Named(name) => {
            let unknown = |cause| refusal(format!("cannot resolve `{name}`: {cause}"), "check its `address`");
            let mut found = jdk::sys::resolver::addresses_of(name).map_err(unknown)?;
            found.iter_mut().for_each(|address| address.set_port(port));
            found.sort_by_key(SocketAddr::is_ipv6);
            found
        }
    })
}

/// `server=n`.
pub(super) fn connect(options: &Options) -> Result<Connection, Error> {
    let mut failure = None;
    for address in addresses(options)? {
        let stream =
            options.timeout.map_or_else(|| TcpStream::connect(address), |it| TcpStream::connect_timeout(&address, it));
        match stream.and_then(|stream| Connection::shake_hands(stream, options.timeout)) {
            Ok(connection) => return Ok(connection),
            Err(error) => _ = failure.get_or_insert(format!("cannot connect to {address}: {error}")),
        }
    }
    Err(refusal(failure.unwrap_or_default(), "have the debugger listen first, or add `server=y` to wait for it"))
}

/// `server=y`. It is closed during a session, so that a second debugger is refused and does not hang.
pub(super) struct Port {
    address: SocketAddr,
    listener: Option<TcpListener>,
}

fn cannot_listen(address: SocketAddr, error: &io::Error) -> Error {
    refusal(format!("cannot listen at {address}: {error}"), "choose another `address`")
}

impl Port {
    pub(super) fn open(options: &Options) -> Result<Self, Error> {
        let mut failure = None;
        for address in addresses(options)? {
            match Self::listen(address, options) {
                Ok((address, listener)) => return Ok(Self { address, listener: Some(listener) }),
                // Listening at the other family's address would leave debuggers with whoever has this one.
                Err(error) if error.kind() == io::ErrorKind::AddrInUse => return Err(cannot_listen(address, &error)),
                Err(error) => _ = failure.get_or_insert(cannot_listen(address, &error)),
            }
        }
        Err(failure.unwrap_or_else(|| refusal("its host has no address", "choose another `address`")))
    }

    fn listen(address: SocketAddr, options: &Options) -> io::Result<(SocketAddr, TcpListener)> {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(options.timeout.is_some())?;
        let address = listener.local_addr()?;
        if !options.is_quiet {
            // IDEs and build tools wait for these words.
            _ = writeln!(io::stdout(), "Listening for transport dt_socket at address: {}", address.port());
        }
        Ok((address, listener))
    }

    /// Waits for a peer that is allowed and speaks JDWP.
    pub(super) fn accept(&mut self, options: &Options) -> Result<Connection, Error> {
        let again = || Self::listen(self.address, options).map(|(_, listener)| listener);
        let listener = self.listener.take().map_or_else(again, Ok).map_err(|it| cannot_listen(self.address, &it))?;
        let deadline = options.timeout.map(|timeout| Instant::now() + timeout);
        while deadline.is_none_or(|deadline| Instant::now() < deadline) {
            let attached = match listener.accept() {
                Ok((_, peer)) if !options.allows(peer.ip()) => {
                    Err(io::Error::other(format!("`allow` does not list {}", peer.ip().to_canonical())))
                }
                Ok((stream, _)) => Connection::shake_hands(stream, Some(HANDSHAKE_TIME)),
                // Nobody is there yet, or the process lacks a descriptor for now.
                Err(_) => {
                    std::thread::sleep(ACCEPT_INTERVAL);
                    continue;
                }
            };
            match attached {
                Ok(connection) => return Ok(connection),
                Err(error) => _ = writeln!(io::stderr(), "Debugger failed to attach: {error}"),
            }
        }
        Err(refusal("no debugger has attached within its `timeout`", "attach sooner, or leave that option out"))
    }
}
