//! The VM's side of the attach protocol, which `jcmd`, `jstack`, `jmap`, `jinfo` and `VirtualMachine.attach` speak.
//!
//! A tool makes the file `.attach_pidPID` and sends `SIGQUIT`. Only then does the VM listen on `/tmp/.java_pidPID`.
//!
//! - The file must be that of the process's user or of root, or the signal only prints a thread dump.
//! - Nobody else can open the socket, and the kernel is asked who each client is before a byte of it is read.
//! - One thread serves one request at a time. A client that sends nothing loses its turn.

mod operations;
mod request;

use std::fs;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use jdk::sys::leftovers::{Leftover, SHARED_FOLDER, attach_socket};
use jdk::sys::process::{effective_identity, peer_identity};
use vm::{Env, Global, isolate, thread};

use self::operations::Reply;
use self::request::Request;

/// How long a client may pause in its request.
const PATIENCE: Duration = Duration::from_secs(5);
/// The wait after a failed `accept`, which is most likely out of descriptors.
const PAUSE: Duration = Duration::from_millis(100);

#[derive(Default)]
struct Listening(Mutex<Option<Socket>>);

struct Socket {
    _name: Leftover,
    /// A second descriptor of the listening socket, as the type that can shut it down.
    handle: UnixStream,
}

impl Drop for Socket {
    /// Ends the thread's `accept`, and so the thread.
    fn drop(&mut self) {
        _ = self.handle.shutdown(std::net::Shutdown::Both);
    }
}

impl vm::Component for Listening {
    fn wake(&self) {
        *self.0.lock().unwrap() = None;
    }
}

#[inline]
pub(crate) fn start(env: &mut Env) {
    env.isolate().add_state(jdk::QuitHandler(answer_quit));
    if jdk::options().switch("StartAttachListener") == Some(true) && jdk::options().allows_attach() {
        jdk::start_signal_dispatcher();
        listen();
    }
}

/// Returns whether the signal was a tool's request to listen.
fn answer_quit() -> bool {
    let name = format!(".attach_pid{}", std::process::id());
    let is_request = |folder| {
        let status = Path::new(folder).join(&name).symlink_metadata();
        status.is_ok_and(|status| [0, effective_identity().0].contains(&status.uid()))
    };
    jdk::options().allows_attach() && [".", SHARED_FOLDER].into_iter().any(is_request) && listen()
}

/// Returns whether the VM listens.
#[cold]
fn listen() -> bool {
    let mut socket = isolate().state::<Listening>().0.lock().unwrap();
    // Programs that clean `/tmp` remove the sockets of VMs that have run for days.
    if socket.is_none() || !attach_socket().exists() {
        *socket = None;
        *socket =
            open().inspect_err(|error| eprintln!("warning: cannot listen for tools in {SHARED_FOLDER}: {error}")).ok();
    }
    socket.is_some()
}

fn open() -> io::Result<Socket> {
    // A client connects as soon as it sees the name, so the socket gets that last.
    let (name, listener) = Leftover::create(attach_socket(), |path| {
        let draft = path.with_added_extension("tmp");
        _ = fs::remove_file(&draft);
        let listener = UnixListener::bind(&draft)?;
        let finished = fs::set_permissions(&draft, fs::Permissions::from_mode(0o600)).and_then(|()| {
            // A folder can pass on its own group, which clients refuse.
            std::os::unix::fs::lchown(&draft, None, Some(effective_identity().1))?;
            fs::rename(&draft, path)
        });
        finished.map(|()| listener).inspect_err(|_| _ = fs::remove_file(&draft))
    })?;
    let socket = Socket { _name: name, handle: OwnedFd::from(listener.try_clone()?).into() };
    isolate().spawn(thread::os_thread(isolate().config.stack_size), move || serve_all(&listener))?;
    Ok(socket)
}

fn serve_all(listener: &UnixListener) {
    let mut env = thread::attach(isolate().config.stack_size, true);
    // A full heap has no room for a `Thread`, and is when a dump is needed most. That runs no Java.
    env.scope(|env| {
        jdk::adopt(env, Global::SystemThreadGroup, "Attach Listener").map_or_else(|it| _ = env.catch(it), drop)
    });
    while !isolate().is_terminating() {
        match env.blocking(|| listener.accept()) {
            Ok((client, _)) if is_trusted(peer_identity(&client), effective_identity()) => serve(&mut env, client),
            Ok(_) => {}
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => break,
            Err(_) => env.blocking(|| std::thread::sleep(PAUSE)),
        }
    }
    thread::detach(env);
}

/// Root, or the same user in the same group.
fn is_trusted(peer: Option<(u32, u32)>, own: (u32, u32)) -> bool {
    peer.is_some_and(|peer| peer.0 == 0 || peer == own)
}

fn serve(env: &mut Env, mut client: UnixStream) {
    _ = client.set_read_timeout(Some(PATIENCE));
    let Reply { status, text } = match env.blocking(|| Request::read(&client)) {
        Ok(request) => env.scope(|env| operations::perform(env, &request)),
        Err(error) => Reply { status: error.status(), text: format!("{error}\n") },
    };
    // A client that has gone needs no answer.
    _ = env.blocking(|| client.write_all(format!("{status}\n{text}").as_bytes()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_own_user_and_root_are_served() {
        let peers = [Some((7, 8)), Some((0, 9)), Some((7, 9)), Some((6, 8)), Some((6, 0)), None];
        assert_eq!(peers.map(|peer| is_trusted(peer, (7, 8))), [true, true, false, false, false, false]);
        assert!(!is_trusted(Some((7, 0)), (0, 0)));
        assert_eq!(peer_identity(&UnixStream::pair().unwrap().0), Some(effective_identity()));
    }
}
