//! `sun.nio.fs.LinuxNativeDispatcher`, and the two natives of its superclass that go over a mount table.

use vm::bindings::unix_mount_entry;
use vm::{Env, Handle, Natives, Result, natives, nothing};

use super::unix_native_dispatcher;
use crate::os::errors::unix_call;
use crate::sys::mounts::{self, Mount};
use crate::sys::{Fd, Pointer, call};

pub(super) const CLASS: &str = "sun/nio/fs/LinuxNativeDispatcher";

pub(in crate::os) const NATIVES: Natives = natives!(
    CLASS,
    [
        ("endmntent", "(J)V", |_: &mut Env, table: Pointer| drop(table.take::<Table>())),
        ("getmntent0", "(JLsun/nio/fs/UnixMountEntry;JI)I", next_entry),
        ("init", "()V", nothing),
        ("posix_fadvise", "(IJJI)I", advise),
        ("setmntent0", "(JJ)J", open_table),
    ]
);

pub(in crate::os) const INHERITED: Natives = natives!(
    unix_native_dispatcher::CLASS,
    [
        ("getlinelen", "(J)I", next_line_length),
        ("rewind", "(J)V", |_: &mut Env, mut table: Pointer| table.lent::<Table>().position = 0),
    ]
);

const END: i32 = -1;

struct Table {
    mounts: Vec<Mount>,
    position: usize,
}

impl Table {
    fn next(&mut self) -> Option<&Mount> {
        self.position += 1;
        self.mounts.get(self.position - 1)
    }
}

fn open_table(env: &mut Env, path: Pointer) -> Result<i64> {
    unix_call(env, || Ok(Pointer::lend(Table { mounts: mounts::read(path.c_str())?, position: 0 })))
}

fn next_line_length(_: &mut Env, mut table: Pointer) -> i32 {
    table.lent::<Table>().next().map_or(END, |mount| mount.iter().map(|field| field.len() as i32 + 1).sum())
}

fn next_entry(env: &mut Env, mut table: Pointer, entry: Handle) -> Result<i32> {
    let Some(mount) = table.lent::<Table>().next() else { return Ok(END) };
    for (field, bytes) in
        [unix_mount_entry::NAME, unix_mount_entry::DIR, unix_mount_entry::FSTYPE, unix_mount_entry::OPTS]
            .into_iter()
            .zip(mount)
    {
        field.set(entry, env.new_primitive_array(bytes)?);
    }
    Ok(0)
}

/// Returns the `errno`, or 0.
fn advise(env: &mut Env, fd: Fd, offset: i64, size: i64, advice: i32) -> Result<i32> {
    unix_call(env, || call::posix_fadvise(fd, offset, size, advice))
}
