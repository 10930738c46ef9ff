//! `sun.nio.ch.NativeThread` and `UnixDispatcher`: closing a channel under a thread that waits on it.

use std::sync::OnceLock;

use vm::{Env, Natives, Result, natives, nothing};

use crate::os::convert::Descriptor;
use crate::os::errors::io_call;
use crate::os::io::file_descriptor::close_number;
use crate::sys::signal::ThreadId;
use crate::sys::{Fd, call};

pub(in crate::os) const NATIVES: Natives = natives!(
    "sun/nio/ch/NativeThread",
    [
        ("current0", "()J", |_: &mut Env| i64::from(ThreadId::current().0)),
        ("init", "()V", nothing),
        ("signal0", "(J)V", |env: &mut Env, thread: i64| io_call(env, || ThreadId(thread as i32).interrupt())),
        // A signal that arrives before the call does not interrupt it.
        ("supportPendingSignals0", "()Z", |_: &mut Env| false),
    ]
);

pub(in crate::os) const DISPATCHER: Natives = natives!(
    "sun/nio/ch/UnixDispatcher",
    [
        ("close0", "(Ljava/io/FileDescriptor;)V", |env: &mut Env, Descriptor(fd)| close_number(env, fd)),
        ("init", "()V", nothing),
        ("preClose0", "(Ljava/io/FileDescriptor;)V", pre_close),
    ]
);

#[derive(Default)]
struct DeadEnd(OnceLock<Fd>);

impl vm::Component for DeadEnd {}

/// Puts a socket without a peer in the descriptor's place: no call on it blocks, and its number stays taken.
fn pre_close(env: &mut Env, Descriptor(fd): Descriptor) -> Result<()> {
    let DeadEnd(dead_end) = env.isolate().state();
    io_call(env, || {
        if dead_end.get().is_none() {
            let mut ends = [0; 2];
            call::socketpair(libc::AF_UNIX, libc::SOCK_STREAM | libc::SOCK_CLOEXEC, 0, &mut ends)?;
            Fd(ends[1]).close()?;
            dead_end.set(Fd::held(ends[0])).or_else(Fd::close)?;
        }
        call::dup2(*dead_end.wait(), fd).map(|number| _ = Fd::held(number))
    })
}
