//! The signals of system calls: one that wakes a thread which waits in a call, and that of a broken pipe.

#![expect(unsafe_code, reason = "installs a signal handler")]

use std::ptr;
use std::sync::LazyLock;

use super::call::{self, Plain};
use super::{Errno, SysResult};

/// The kernel's id of a thread. Unlike a `pthread_t` it is harmless to use after the thread has ended.
#[derive(Clone, Copy)]
pub(crate) struct ThreadId(pub(crate) i32);

impl ThreadId {
    pub(crate) fn current() -> Self {
        thread_local! {
            // Channels ask before each blocking operation, so the answer is kept.
            static CURRENT: ThreadId = ThreadId(call::gettid().expect("it cannot fail"));
        }
        CURRENT.with(|id| *id)
    }

    /// Makes the system call that the thread is in fail with `EINTR`.
    pub(crate) fn interrupt(self) -> SysResult<()> {
        static SIGNAL: LazyLock<i32> = LazyLock::new(take_signal);
        // SAFETY: takes only integers, and the signal has a handler.
        match unsafe { libc::syscall(libc::SYS_tgkill, std::process::id(), self.0, *SIGNAL) } {
            0 => Ok(()),
            _ => Some(Errno::last()).filter(|errno| errno.0 != libc::ESRCH).map_or(Ok(()), Err),
        }
    }
}

/// One that has no handler yet. A host that handles them all, as Go does, drops those that it has no use for.
fn take_signal() -> i32 {
    extern "C" fn ignore(_: i32) {}
    // SAFETY: the first call only writes its last argument, and the handler does nothing.
    unsafe {
        let action_of = |signal| call::output(|action| call::checked(libc::sigaction(signal, ptr::null(), action)));
        let is_free = |&signal: &i32| action_of(signal).is_ok_and(|it| it.sa_sigaction <= libc::SIG_IGN);
        let action = libc::sigaction { sa_sigaction: ignore as extern "C" fn(i32) as usize, ..Plain::zeroed() };
        // An emulator takes a handler for the highest ones, and yet cannot send them.
        let takes = |&signal: &i32| libc::sigaction(signal, &action, ptr::null_mut()) == 0 && libc::raise(signal) == 0;
        let taken = vm::waking_signals().filter(is_free).find(takes);
        taken.or_else(|| vm::waking_signals().next()).expect("there are several")
    }
}

/// Runs a call that writes. Java wants an error if nobody reads, where a guest's host may want to die of the signal.
pub(crate) fn without_broken_pipe<T>(write: impl FnOnce() -> SysResult<T>) -> SysResult<T> {
    if !vm::Isolate::current().is_some_and(|isolate| isolate.config.is_guest) {
        return write();
    }
    let (mut pipe, mut before) = (libc::sigset_t::zeroed(), libc::sigset_t::zeroed());
    // SAFETY: the calls use only these sets, and leave the mask as it was.
    unsafe {
        libc::sigaddset(&mut pipe, libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, &pipe, &mut before);
        let result = write();
        // A write that is cut short by the reader's end raises the signal too, and succeeds.
        libc::sigtimedwait(&pipe, ptr::null_mut(), &libc::timespec { tv_sec: 0, tv_nsec: 0 });
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        result
    }
}
