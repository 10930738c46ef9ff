//! `sun.nio.fs.LinuxWatchService`, on inotify.

use std::mem::offset_of;

use libc::inotify_event as Event;
use vm::{Env, Handle, Natives, Result, natives};

use crate::os::errors::unix_call;
use crate::sys::{Fd, Pointer, call};

pub(in crate::os) const NATIVES: Natives = natives!(
    "sun/nio/fs/LinuxWatchService",
    [
        ("configureBlocking", "(IZ)V", configure_blocking),
        ("eventOffsets", "()[I", event_offsets),
        ("eventSize", "()I", |_: &mut Env| size_of::<Event>() as i32),
        ("inotifyAddWatch", "(IJI)I", add_watch),
        ("inotifyInit", "()I", |env: &mut Env| unix_call(env, || Ok(
            Fd::held(call::inotify_init1(libc::IN_CLOEXEC)?).0
        ))),
        ("inotifyRmWatch", "(II)V", remove_watch),
        ("poll", "(II)I", poll),
        ("socketpair", "([I)V", socket_pair),
    ]
);

fn configure_blocking(env: &mut Env, fd: Fd, blocking: bool) -> Result<()> {
    unix_call(env, || fd.set_flag(libc::O_NONBLOCK, !blocking))
}

/// The last is that of the name, which follows the fixed fields.
fn event_offsets<'s>(env: &mut Env<'s>) -> Result<Handle<'s>> {
    let offsets = [
        offset_of!(Event, wd),
        offset_of!(Event, mask),
        offset_of!(Event, cookie),
        offset_of!(Event, len),
        size_of::<Event>(),
    ];
    env.new_primitive_array(&offsets.map(|offset| offset as i32))
}

fn add_watch(env: &mut Env, inotify: Fd, path: Pointer, events: i32) -> Result<i32> {
    unix_call(env, || crate::sys::path::watch(inotify, path.c_str(), events as u32))
}

fn remove_watch(env: &mut Env, inotify: Fd, watch: i32) -> Result<()> {
    unix_call(env, || call::inotify_rm_watch(inotify, watch).map(drop))
}

fn poll(env: &mut Env, first: Fd, second: Fd) -> Result<i32> {
    let mut fds = [first, second].map(|fd| libc::pollfd { fd: fd.0, events: libc::POLLIN, revents: 0 });
    unix_call(env, || call::poll(&mut fds, -1))
}

fn socket_pair(env: &mut Env, result: Handle) -> Result<()> {
    let mut ends = [0; 2];
    unix_call(env, || call::socketpair(libc::AF_UNIX, libc::SOCK_STREAM | libc::SOCK_CLOEXEC, 0, &mut ends))?;
    let ends = ends.map(|end| Fd::held(end).0);
    env.elements_mut(result).copy_from_slice(&ends);
    Ok(())
}
