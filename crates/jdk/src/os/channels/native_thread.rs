//! `sun.nio.ch.NativeThread` and `UnixDispatcher`: closing a channel under a thread that waits on it.

use std::sync::OnceLock;

use vm::{Env, Natives, Result, natives, nothing};

use crate::os::convert::Descriptor;
use crate::os::errors::io_call;
use crate::os::io::file_descriptor::close_number;
use crate::sys::signal::ThreadId;
use crate::sys::{Fd, SysResult, call};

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

/// Puts a socket without a peer in the descriptor's place: no call on it blocks, and its number stays taken.
fn pre_close(env: &mut Env, Descriptor(fd): Descriptor) -> Result<()> {
    static DEAD_END: OnceLock<Fd> = OnceLock::new();
    fn dead_end() -> SysResult<Fd> {
        if DEAD_END.get().is_none() {
            let mut ends = [0; 2];
            call::socketpair(libc::AF_UNIX, libc::SOCK_STREAM | libc::SOCK_CLOEXEC, 0, &mut ends)?;
            Fd(ends[1]).close()?;
            DEAD_END.set(Fd(ends[0])).or_else(Fd::close)?;
        }
        Ok(*DEAD_END.wait())
    }
    io_call(env, || call::dup2(dead_end()?, fd).map(drop))
}
