//! `java.lang.ProcessHandleImpl` and its `Info`. Start times are milliseconds since 1970.

use vm::bindings::process_info;
use vm::{Env, Handle, Natives, Result, natives, nothing};

use crate::os::convert::{decode, decode_all};
use crate::sys::procfs::{self, Process};
use crate::sys::users::User;
use crate::sys::{Errno, call, spawn};

const INFO_CLASS: &str = "java/lang/ProcessHandleImpl$Info";

pub(in crate::os) const NATIVES: Natives = natives!(
    "java/lang/ProcessHandleImpl",
    [
        ("destroy0", "(JJZ)Z", destroy),
        ("getCurrentPid0", "()J", |_: &mut Env| i64::from(std::process::id())),
        ("getProcessPids0", "(J[J[J[J)I", list),
        ("initNative", "()V", nothing),
        ("isAlive0", "(J)J", |env: &mut Env, id: i64| find(env, id, ANY_START).as_ref().map_or(ABSENT, start)),
        ("parent0", "(JJ)J", |env: &mut Env, id: i64, start: i64| find(env, id, start)
            .map_or(ABSENT, |found| found.parent)),
        ("waitForProcessExit0", "(JZ)I", wait_for_exit),
    ]
);

pub(in crate::os) const INFO: Natives = natives!(INFO_CLASS, [("info0", "(J)V", info), ("initIDs", "()V", nothing)]);

const ABSENT: i64 = -1;
const ANY_START: i64 = 0;

fn start(process: &Process) -> i64 {
    process.start.as_millis() as i64
}

/// The process, unless its id has gone to another since.
fn find(env: &mut Env, id: i64, expected_start: i64) -> Option<Process> {
    env.blocking(|| Process::find(id)).filter(|process| [ANY_START, start(process)].contains(&expected_start))
}

fn destroy(env: &mut Env, id: i64, start: i64, force: bool) -> bool {
    find(env, id, start).is_some() && call::kill(id as i32, if force { libc::SIGKILL } else { libc::SIGTERM }).is_ok()
}

/// Lists the children of `parent`, or with 0 all processes. Returns how many there are, though fewer may fit.
fn list(env: &mut Env, parent: i64, ids: Handle, parents: Option<Handle>, starts: Option<Handle>) -> Result<i32> {
    let found = env.blocking(|| {
        let all = procfs::process_ids()?.into_iter().filter_map(|id| Some((id, Process::find(id)?)));
        let wanted = all.filter(|(_, process)| parent == 0 || process.parent == parent);
        std::io::Result::Ok(wanted.map(|(id, process)| [id, process.parent, start(&process)]).collect::<Vec<_>>())
    });
    let found =
        found.map_err(|error| env.throw("java/lang/RuntimeException", format!("Unable to open /proc: {error}")))?;
    for (column, array) in [Some(ids), parents, starts].into_iter().enumerate() {
        if let Some(array) = array {
            env.elements_mut(array).iter_mut().zip(&found).for_each(|(slot, row)| *slot = row[column]);
        }
    }
    Ok(found.len() as i32)
}

fn wait_for_exit(env: &mut Env, id: i64, reap: bool) -> i32 {
    const NOT_A_CHILD: i32 = -2;
    match env.blocking(|| spawn::wait(id as i32, reap)) {
        Ok(status) => status,
        Err(Errno(libc::ECHILD)) => NOT_A_CHILD,
        Err(_) => -1,
    }
}

/// Leaves alone the fields that it cannot find out.
fn info(env: &mut Env, this: Handle, id: i64) -> Result<()> {
    let Some(process) = find(env, id, ANY_START) else { return Ok(()) };
    process_info::START_TIME.set(this, start(&process));
    process_info::TOTAL_TIME.set(this, process.cpu_time.as_nanos() as i64);
    if let Some(user) = env.blocking(|| User::by_id(procfs::owner(id)?).ok()?) {
        process_info::USER.set(this, decode(env, &user.name)?);
    }
    let (executable, mut line) = env.blocking(|| (procfs::executable(id), procfs::command_line(id)));
    if let Some(executable) = &executable {
        process_info::COMMAND.set(this, decode(env, executable)?);
    }
    // Like `java`, this reads one page of the line, and takes an empty argument for its end.
    let page = target::host::page_size();
    line.truncate(page);
    let is_cut = line.len() == page && !line.ends_with(&[0]);
    let words: Vec<_> = line.split(|&byte| byte == 0).take_while(|word| !word.is_empty()).map(Vec::from).collect();
    if !is_cut && !words.is_empty() {
        process_info::ARGUMENTS.set(this, decode_all(env, &words[1..])?);
    }
    if !line.is_empty() && (is_cut || executable.is_none()) {
        let spaced: Vec<u8> = line.iter().map(|&byte| if byte == 0 { b' ' } else { byte }).collect();
        process_info::COMMAND_LINE.set(this, decode(env, &spaced)?);
    }
    Ok(())
}
