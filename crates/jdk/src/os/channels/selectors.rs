//! `sun.nio.ch.EPoll`, `EventFD` and `PollSelectorImpl`.

use std::mem::offset_of;

use libc::epoll_event as Event;
use vm::{Env, Natives, Result, natives};

use crate::os::errors::{channel_call, io_call, throw_io};
use crate::sys::{Fd, Pointer, call};

pub(in crate::os) const EPOLL: Natives = natives!(
    "sun/nio/ch/EPoll",
    [
        ("create", "()I", new_epoll),
        ("ctl", "(IIII)I", control),
        ("dataOffset", "()I", |_: &mut Env| offset_of!(Event, u64) as i32),
        ("eventSize", "()I", |_: &mut Env| size_of::<Event>() as i32),
        ("eventsOffset", "()I", |_: &mut Env| offset_of!(Event, events) as i32),
        ("wait", "(IJII)I", wait),
    ]
);

pub(in crate::os) const EVENT_FD: Natives =
    natives!("sun/nio/ch/EventFD", [("eventfd0", "()I", new_event), ("set0", "(I)I", raise_event),]);

pub(in crate::os) const POLL: Natives = natives!("sun/nio/ch/PollSelectorImpl", [("poll", "(JII)I", poll)]);

fn new_epoll(env: &mut Env) -> Result<i32> {
    io_call(env, || Ok(Fd::held(call::epoll_create1(libc::EPOLL_CLOEXEC)?).0))
}

fn new_event(env: &mut Env) -> Result<i32> {
    io_call(env, || Ok(Fd::held(call::eventfd(0, libc::EFD_CLOEXEC)?).0))
}

/// Returns the `errno`, or 0.
fn control(_: &mut Env, epoll: Fd, operation: i32, fd: Fd, events: i32) -> i32 {
    let mut event = Event { events: events as u32, u64: fd.0 as u64 };
    call::epoll_ctl(epoll, operation, fd, &mut event).unwrap_or_else(|errno| errno.0)
}

fn wait(env: &mut Env, epoll: Fd, events: Pointer, count: i32, millis: i32) -> Result<i32> {
    channel_call(env, throw_io, || call::epoll_wait(epoll, events, count, millis))
}

fn raise_event(env: &mut Env, fd: Fd) -> Result<i32> {
    channel_call(env, throw_io, || Ok(call::write(fd, &1u64.to_ne_bytes(), None)? as i32))
}

fn poll(env: &mut Env, mut fds: Pointer, count: i32, millis: i32) -> Result<i32> {
    channel_call(env, throw_io, || call::poll(fds.slice_mut(count as usize), millis))
}
