//! Starting child processes and waiting for them.

#![expect(unsafe_code, reason = "waits for children")]

use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;

use super::exec::Exec;
use super::{Errno, Fd, SysResult, call, path, retry, second_vm};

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
    /// As on `java`, a file that is no program is given to the shell.
    pub(crate) fn spawn(&self) -> SysResult<i32> {
        if let Some(second_vm::Replacement { file, arguments }) = second_vm::in_place_of(self.program, &self.arguments)
        {
            return self.execute(&file, arguments.iter().map(CString::as_c_str).collect(), true);
        }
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

    fn spawn_file<'a>(&'a self, file: &'a CStr) -> SysResult<i32> {
        let line = |leading: &[&'a CStr]| [leading, &self.arguments].concat();
        match self.execute(file, line(&[self.program]), false) {
            Err(Errno(libc::ENOEXEC)) => self.execute(SHELL, line(&[SHELL, file]), false),
            result => result,
        }
    }

    fn execute(&self, file: &CStr, arguments: Vec<&CStr>, is_java: bool) -> SysResult<i32> {
        let inherited: Vec<CString>;
        let environment = match &self.environment {
            Some(environment) => environment,
            None => {
                let join = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
                    [name.as_bytes(), b"=", value.as_bytes()].concat()
                };
                inherited = std::env::vars_os().map(join).map(path::c_string).collect();
                &inherited.iter().map(CString::as_c_str).collect()
            }
        };
        let mut words = [&arguments[..], environment].concat();
        let respelled: Vec<_> = words.iter().map(|word| second_vm::respell(word).filter(|_| !is_java)).collect();
        for (word, new) in words.iter_mut().zip(&respelled) {
            *word = new.as_deref().unwrap_or(word);
        }
        let permit = path::c_string(format!("{}=1", second_vm::VARIABLE));
        words.extend(
            (is_java && second_vm::is_available() || respelled.iter().any(Option::is_some)).then_some(&*permit),
        );
        let (arguments, environment) = words.split_at(arguments.len());
        Exec { file, arguments, environment, directory: self.directory, streams: self.streams }.start()
    }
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
    if !super::process::is_library() {
        // SAFETY: installs no handler.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    }
}
