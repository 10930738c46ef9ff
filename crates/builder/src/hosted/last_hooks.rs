//! Runs `afterImageWrite` and `cleanup`.
//!
//! By the time the executable exists, the VM has forgotten the features. So a copy of the process is made while it
//! still knows them, and that waits to hear how the build ended.
#![expect(unsafe_code, reason = "forks")]

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;

use classpath::{Error, Result};
use vm::Env;

use super::glue::Glue;

/// Stands between the parts of an error. A reply of one part is success.
const SEPARATOR: &str = "\0";
const SUCCESS: &str = "done";

/// If it is dropped, the build has failed, and only `cleanup` runs.
pub(super) struct LastHooks {
    process: libc::pid_t,
    channel: UnixStream,
}

fn failure(cause: impl ToString, hint: &str) -> Error {
    Error::new("cannot run the features' last hooks", cause.to_string(), hint)
}

impl LastHooks {
    pub(super) fn fork(env: &mut Env, glue: Glue) -> Result<Self> {
        let at_a_limit = |error: io::Error| failure(error, "allow the build more processes and open files");
        let (channel, far_end) = UnixStream::pair().map_err(at_a_limit)?;
        // SAFETY: a build's VM has only this thread, and the process's others are idle workers, which hold no lock.
        match unsafe { libc::fork() } {
            -1 => Err(at_a_limit(io::Error::last_os_error())),
            0 => {
                drop(channel);
                serve(env, glue, far_end);
                // SAFETY: this ends the copy without running the original's exit handlers and destructors.
                unsafe { libc::_exit(0) }
            }
            process => Ok(Self { process, channel }),
        }
    }

    pub(super) fn run(mut self) -> Result<()> {
        let mut reply = String::new();
        let asked = self.channel.write_all(&[1]).and_then(|()| self.channel.read_to_string(&mut reply));
        match (asked, &reply.splitn(3, SEPARATOR).collect::<Vec<_>>()[..]) {
            (Ok(_), &[SUCCESS]) => Ok(()),
            (Ok(_), &[failure, cause, hint]) => Err(Error::new(failure, cause, hint)),
            _ => Err(failure("their process ended early", "check that no hook calls `System.exit`")),
        }
    }
}

fn serve(env: &mut Env, glue: Glue, mut channel: UnixStream) {
    let is_written = channel.read_exact(&mut [0]).is_ok();
    let reply = match glue.finish(env, is_written) {
        Ok(()) => SUCCESS.to_owned(),
        Err(error) => [error.failure, error.cause, error.hint].join(SEPARATOR),
    };
    // A build that has failed already does not listen.
    if is_written {
        let _ = channel.write_all(reply.as_bytes());
    }
}

impl Drop for LastHooks {
    fn drop(&mut self) {
        let _ = self.channel.shutdown(Shutdown::Write);
        // SAFETY: the process is a child that nothing else waits for.
        unsafe { libc::waitpid(self.process, std::ptr::null_mut(), 0) };
    }
}
