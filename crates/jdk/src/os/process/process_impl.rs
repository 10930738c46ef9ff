//! `java.lang.ProcessImpl`. Children start by `posix_spawn` whatever mechanism Java names, so no helper is needed.

use std::ffi::CStr;

use vm::{Env, Handle, Natives, Result, natives};

use crate::os::errors::IO_EXCEPTION;
use crate::sys::fd::Owned;
use crate::sys::spawn::{self, Command};
use crate::sys::{Fd, SysResult, embedded, path};

pub(in crate::os) const NATIVES: Natives = natives!(
    "java/lang/ProcessImpl",
    [("forkAndExec", "(I[B[B[BI[BI[B[IZ)I", fork_and_exec), ("init", "()V", |_: &mut Env| spawn::keep_exit_statuses()),]
);

/// In `streams` Java passes a descriptor for each standard stream, or -1 for a pipe, and gets its ends of the pipes.
#[expect(clippy::too_many_arguments, reason = "Java's signature")]
fn fork_and_exec(
    env: &mut Env,
    _: Handle,
    _mechanism: i32,
    _helper: Option<Handle>,
    program: Handle,
    arguments: Handle,
    _argument_count: i32,
    environment: Option<Handle>,
    _variable_count: i32,
    directory: Option<Handle>,
    streams: Handle,
    merge_errors: bool,
) -> Result<i32> {
    let copy = |block| env.elements::<u8>(block).to_vec();
    let (program, arguments, environment, directory) =
        (copy(program), copy(arguments), environment.map(copy), directory.map(copy));
    let requested: [Fd; 3] = std::array::from_fn(|index| Fd(env.elements(streams)[index]));
    let started = env.blocking(|| {
        let connections = [connect(requested[0], true)?, connect(requested[1], false)?, connect(requested[2], false)?];
        let childs_end = |index: usize| connections[index].child.as_ref().map_or(requested[index], |end| end.0);
        let directory = directory.as_deref().map(|directory| path::writable(strings(directory)[0])).transpose()?;
        let command = Command {
            program: strings(&program)[0],
            arguments: strings(&arguments),
            environment: environment.as_deref().map(strings),
            directory: directory.as_deref(),
            streams: [0, 1, if merge_errors { 1 } else { 2 }].map(childs_end),
        };
        let child = command.spawn()?;
        SysResult::Ok((child, connections.map(|connection| connection.parent.map_or(Fd::CLOSED, Owned::release).0)))
    });
    let (child, ends) =
        started.map_err(|errno| env.throw(IO_EXCEPTION, format!("Exec failed, error: {} ({errno}) ", errno.0)))?;
    env.elements_mut(streams).copy_from_slice(&ends);
    Ok(child)
}

/// The strings of a block, each of which ends in a NUL.
fn strings(block: &[u8]) -> Vec<&CStr> {
    block.split_inclusive(|&byte| byte == 0).filter_map(|string| CStr::from_bytes_with_nul(string).ok()).collect()
}

/// The descriptors that were opened for one of the child's streams.
struct Connection {
    parent: Option<Owned>,
    child: Option<Owned>,
}

fn connect(requested: Fd, is_input: bool) -> SysResult<Connection> {
    if requested != Fd::CLOSED {
        let child = embedded::opened(requested).map(|file| file.node.copy_out(0, u64::MAX)).transpose()?;
        return Ok(Connection { parent: None, child });
    }
    let [reader, writer] = Fd::pipe(0)?.map(|end| Some(Owned(end)));
    Ok(if is_input {
        Connection { parent: writer, child: reader }
    } else {
        Connection { parent: reader, child: writer }
    })
}
