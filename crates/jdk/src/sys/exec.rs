//! Runs a file in a new process that borrows this one's memory until then, as `vfork` does.
//!
//! `posix_spawn` does the same, but only from glibc 2.34 on can it close the other descriptors, and before 2.24 it does
//! not even report a failure.

#![expect(unsafe_code, reason = "a child process runs on this one's memory")]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;

use super::call::{self, Plain, checked};
use super::fd::Owned;
use super::{Errno, Fd, SysResult, procfs};

const CHILD_STACK: usize = 64 << 10;
/// Where the child keeps its pipe, after the standard streams.
const REPORT: i32 = 3;

pub(super) struct Exec<'a> {
    pub(super) file: &'a CStr,
    pub(super) arguments: &'a [&'a CStr],
    pub(super) environment: &'a [&'a CStr],
    pub(super) directory: Option<&'a CStr>,
    pub(super) streams: [Fd; 3],
}

/// All that the child needs, since it may neither allocate nor lock.
struct Child<'a> {
    exec: &'a Exec<'a>,
    arguments: Vec<*const c_char>,
    environment: Vec<*const c_char>,
    /// The highest descriptor to close, on a kernel that cannot close them all at once.
    last_descriptor: Option<i32>,
    /// The pipe for its failure, which a successful start closes. Emulators do not let it share memory.
    report: Fd,
}

impl Exec<'_> {
    /// Returns the child's process id.
    pub(super) fn start(&self) -> SysResult<i32> {
        let pointers = |strings: &[&CStr]| strings.iter().map(|string| string.as_ptr()).chain([ptr::null()]).collect();
        let (arguments, environment) = (pointers(self.arguments), pointers(self.environment));
        let last_descriptor = close_from(i32::MAX).is_err().then(last_descriptor).transpose()?;
        let [failures, report] = Fd::pipe(0)?.map(Owned);
        let mut child = Child { exec: self, arguments, environment, last_descriptor, report: report.0 };
        let mut stack = Vec::<u128>::with_capacity(CHILD_STACK / size_of::<u128>());
        let (mut all, mut before) = (libc::sigset_t::zeroed(), libc::sigset_t::zeroed());
        // SAFETY: this thread waits until the child has left its memory, so the child has the stack and `child` to
        // itself. No handler runs in the child, since it blocks signals until it has reset them.
        let id = unsafe {
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
            let top = stack.spare_capacity_mut().as_mut_ptr_range().end.cast();
            let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
            let id = checked(libc::clone(run_child, top, flags, (&raw mut child).cast()));
            libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
            id?
        };
        drop(report);
        let mut bytes = [0; 4];
        let failure = (failures.0.read(&mut bytes, None) == Ok(bytes.len())).then(|| Errno(i32::from_ne_bytes(bytes)));
        failure.map_or(Ok(id), |failure| {
            _ = super::spawn::wait(id, true);
            Err(failure)
        })
    }
}

extern "C" fn run_child(child: *mut c_void) -> c_int {
    // SAFETY: the parent lends it until this process runs its file or ends.
    let child = unsafe { &mut *child.cast::<Child>() };
    let bytes = child.run().err().map_or(0, |failure| failure.0).to_ne_bytes();
    // SAFETY: the bytes are readable.
    unsafe { libc::write(child.report.0, bytes.as_ptr().cast(), bytes.len()) };
    127
}

impl Child<'_> {
    /// Returns only if it fails.
    fn run(&mut self) -> SysResult<i32> {
        // SAFETY: the call takes no address.
        let copy = |from: Fd, least: i32| checked(unsafe { libc::fcntl(from.0, libc::F_DUPFD_CLOEXEC, least) }).map(Fd);
        if self.report.0 < REPORT {
            self.report = copy(self.report, REPORT)?;
        }
        for (number, stream) in (0..).map(Fd).zip(self.exec.streams).filter(|(number, stream)| stream != number) {
            call::dup2(stream, number)?;
        }
        if self.report.0 != REPORT {
            // SAFETY: the call takes no address.
            self.report = checked(unsafe { libc::dup3(self.report.0, REPORT, libc::O_CLOEXEC) }).map(Fd)?;
        }
        match self.last_descriptor {
            Some(last) => (REPORT + 1..=last).for_each(|fd| _ = call::close(Fd(fd))),
            None => close_from(REPORT + 1)?,
        }
        self.exec.directory.map(call::chdir).transpose()?;
        reset_signals();
        // SAFETY: the arrays end in null, and their strings outlive the call.
        checked(unsafe { libc::execve(self.exec.file.as_ptr(), self.arguments.as_ptr(), self.environment.as_ptr()) })
    }
}

/// The child starts with no signal blocked, and does not share the VM's disregard of broken pipes.
fn reset_signals() {
    // SAFETY: these calls install no handler, and write only to their last argument.
    unsafe {
        for signal in 1..=libc::SIGRTMAX() {
            let action = call::output(|action| checked(libc::sigaction(signal, ptr::null(), action)));
            let is_handled = |action: libc::sigaction| ![libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction);
            if signal == libc::SIGPIPE || action.is_ok_and(is_handled) {
                libc::signal(signal, libc::SIG_DFL);
            }
        }
        libc::sigprocmask(libc::SIG_SETMASK, &libc::sigset_t::zeroed(), ptr::null_mut());
    }
}

/// Needs Linux 5.9.
fn close_from(first: i32) -> SysResult<()> {
    // SAFETY: takes no pointer. Only a child passes a descriptor that can be open.
    checked(unsafe { libc::syscall(libc::SYS_close_range, first, u32::MAX, 0) }).map(drop)
}

fn last_descriptor() -> SysResult<i32> {
    let limit = || call::sysconf(libc::_SC_OPEN_MAX).map(|limit| limit as i32 - 1);
    procfs::highest_descriptor().map_or_else(limit, Ok)
}
