//! Starting child processes and waiting for them.

#![expect(unsafe_code, reason = "calls `posix_spawn`")]

use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::ptr;

use super::call::{self, Plain};
use super::{Errno, Fd, SysResult, path, retry};

const SHELL: &CStr = c"/bin/sh";
const DEFAULT_PATH: &str = ":/bin:/usr/bin";

pub(crate) struct Command<'a> {
    pub(crate) program: &'a CStr,
    pub(crate) arguments: Vec<&'a CStr>,
    /// `NAME=value` strings. Without them the child inherits the environment.
    pub(crate) environment: Option<Vec<&'a CStr>>,
    pub(crate) directory: Option<&'a CStr>,
    /// The child's descriptors 0, 1 and 2. It gets no others.
    pub(crate) streams: [Fd; 3],
}

impl Command<'_> {
    /// Returns the child's process id.
    ///
    /// Not `posix_spawnp`, which refuses scripts without a `#!` line; Java runs those.
    pub(crate) fn spawn(&self) -> SysResult<i32> {
        let program = self.program.to_bytes();
        if program.is_empty() || program.contains(&b'/') {
            return self.spawn_file(self.program);
        }
        let search = std::env::var_os("PATH").unwrap_or_else(|| DEFAULT_PATH.into());
        let mut failure = Errno(libc::ENOENT);
        for directory in search.as_bytes().split(|&byte| byte == b':') {
            let file = path::c_string([if directory.is_empty() { b"." } else { directory }, b"/", program].concat());
            // A relative name is resolved in the child's directory, so only the child can try it.
            let present = if directory.starts_with(b"/") { call::access(&file, libc::F_OK) } else { Ok(0) };
            match present.and_then(|_| self.spawn_file(&file)) {
                Err(denied @ Errno(libc::EACCES)) => failure = denied,
                Err(Errno(
                    libc::ENOENT | libc::ENOTDIR | libc::ELOOP | libc::ESTALE | libc::ENODEV | libc::ETIMEDOUT,
                )) => {}
                result => return result,
            }
        }
        Err(failure)
    }

    fn spawn_file(&self, file: &CStr) -> SysResult<i32> {
        match self.execute(file, &[self.program]) {
            Err(Errno(libc::ENOEXEC)) => self.execute(SHELL, &[SHELL, file]),
            result => result,
        }
    }

    fn execute(&self, file: &CStr, leading_arguments: &[&CStr]) -> SysResult<i32> {
        let inherited: Vec<CString>;
        let environment = match &self.environment {
            Some(environment) => pointers(environment.iter().copied()),
            None => {
                let join = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
                    [name.as_bytes(), b"=", value.as_bytes()].concat()
                };
                inherited = std::env::vars_os().map(join).map(path::c_string).collect();
                pointers(inherited.iter().map(CString::as_c_str))
            }
        };
        let arguments = pointers(leading_arguments.iter().chain(&self.arguments).copied());
        let (mut actions, mut attributes) = (MaybeUninit::uninit(), MaybeUninit::uninit());
        let (actions, attributes) = (actions.as_mut_ptr(), attributes.as_mut_ptr());
        let (mut signals, mut child) = (libc::sigset_t::zeroed(), 0);
        let step = |errno| if errno == 0 { Ok(()) } else { Err(Errno(errno)) };
        // SAFETY: the actions and attributes are initialized first and destroyed last. The arrays end in null, and
        // their strings outlive the call.
        unsafe {
            step(libc::posix_spawn_file_actions_init(actions))?;
            step(libc::posix_spawnattr_init(attributes))?;
            let mut spawn = || {
                for (number, stream) in (0..).zip(self.streams).filter(|&(number, stream)| stream.0 != number) {
                    step(libc::posix_spawn_file_actions_adddup2(actions, stream.0, number))?;
                }
                step(libc::posix_spawn_file_actions_addclosefrom_np(actions, 3))?;
                if let Some(directory) = self.directory {
                    step(libc::posix_spawn_file_actions_addchdir_np(actions, directory.as_ptr()))?;
                }
                // The child starts with no signal blocked, and does not share the VM's disregard of broken pipes.
                step(libc::posix_spawnattr_setsigmask(attributes, &signals))?;
                libc::sigaddset(&mut signals, libc::SIGPIPE);
                step(libc::posix_spawnattr_setsigdefault(attributes, &signals))?;
                let flags = libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETSIGDEF;
                step(libc::posix_spawnattr_setflags(attributes, flags as i16))?;
                step(libc::posix_spawn(
                    &mut child,
                    file.as_ptr(),
                    actions,
                    attributes,
                    arguments.as_ptr(),
                    environment.as_ptr(),
                ))
            };
            let result = spawn();
            libc::posix_spawnattr_destroy(attributes);
            libc::posix_spawn_file_actions_destroy(actions);
            result.map(|()| child)
        }
    }
}

fn pointers<'a>(strings: impl Iterator<Item = &'a CStr>) -> Vec<*mut c_char> {
    strings.map(|string| string.as_ptr().cast_mut()).chain([ptr::null_mut()]).collect()
}

/// Waits for a child to end, and returns its status as a shell would report it.
pub(crate) fn wait(child: i32, reap: bool) -> SysResult<i32> {
    let options = libc::WEXITED | if reap { 0 } else { libc::WNOWAIT };
    let info = retry(|| call::output(|info| call::waitid(libc::P_PID, child as u32, info, options)))?;
    // SAFETY: `waitid` fills in the status.
    let status = unsafe { info.si_status() };
    Ok(if info.si_code == libc::CLD_EXITED { status } else { 128 + status })
}

/// Undoes an inherited disregard of `SIGCHLD`, under which the kernel discards exit statuses.
pub(crate) fn keep_exit_statuses() {
    // SAFETY: installs no handler.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
}
