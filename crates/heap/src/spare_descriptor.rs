//! Reads a file although the process has used up its descriptors.
//!
//! The runtime reads what it needs of the machine as late as it can, so that a short program reads nothing. `java` does
//! that at its start, and so a program that later opens all the files that it may must not change the answers.
#![expect(unsafe_code, reason = "starts a thread with `clone`")]

use std::ffi::{c_int, c_void};
use std::io;

const STACK_BYTES: usize = 256 << 10;

/// Runs `work`, and if that finds no free descriptor, runs it again with one. It may open one file at a time, and must
/// close each.
pub fn with_spare_descriptor<T>(work: impl Fn() -> io::Result<T>) -> io::Result<T> {
    let mut result = work();
    if result.as_ref().is_err_and(|error| error.raw_os_error() == Some(libc::EMFILE)) {
        with_own_table(&mut || result = work());
    }
    result
}

/// Runs `body` in a thread that has a copy of the descriptor table, less standard input. If no thread can start, it
/// does nothing. `unshare` would do that for an ordinary thread, but containers forbid it.
fn with_own_table(mut body: &mut dyn FnMut()) {
    extern "C" fn run(body: *mut c_void) -> c_int {
        // SAFETY: this closes only the thread's own copy, and `body` is what `clone` was given below.
        unsafe {
            libc::close(libc::STDIN_FILENO);
            (*body.cast::<&mut dyn FnMut()>())();
        }
        0
    }
    let mut stack = Vec::<u128>::with_capacity(STACK_BYTES / size_of::<u128>());
    let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
    let flags = libc::CLONE_VM | libc::CLONE_FS | libc::CLONE_SIGHAND | libc::CLONE_THREAD | libc::CLONE_VFORK;
    // SAFETY: `CLONE_VFORK` suspends this thread until the new one has ended. So the stack and `body` outlive that, and
    // it has the thread-local storage, which the two share, to itself.
    unsafe { libc::clone(run, top.cast(), flags, (&raw mut body).cast()) };
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};
    use std::os::fd::AsRawFd;

    use super::*;

    #[test]
    fn the_second_try_has_a_descriptor_that_the_process_keeps() {
        let input = fs::read_link("/proc/self/fd/0").unwrap();
        let only_the_first_is_free = || match File::open("/proc/self/cgroup")?.as_raw_fd() {
            0 => Ok(()),
            _ => Err(io::Error::from_raw_os_error(libc::EMFILE)),
        };
        with_spare_descriptor(only_the_first_is_free).unwrap();
        assert_eq!(fs::read_link("/proc/self/fd/0").unwrap(), input);
    }
}
