//! `sun.nio.fs.UnixNativeDispatcher`: users and groups.

use vm::{Env, Handle, Natives, Result, natives};

use super::unix_native_dispatcher::CLASS;
use crate::os::errors::unix_call;
use crate::sys::users::{Group, User};
use crate::sys::{Errno, Pointer};

pub(in crate::os) const NATIVES: Natives = natives!(
    CLASS,
    [
        ("getgrgid", "(I)[B", group_name),
        ("getgrnam0", "(J)I", group_id),
        ("getpwnam0", "(J)I", user_id),
        ("getpwuid", "(I)[B", user_name),
    ]
);

const NO_ID: i32 = -1;

fn group_name<'s>(env: &mut Env<'s>, id: i32) -> Result<Handle<'s>> {
    let group = unix_call(env, || Group::by_id(id as u32)?.ok_or(Errno(libc::ENOENT)))?;
    env.new_primitive_array(&group.name)
}

fn group_id(env: &mut Env, name: Pointer) -> Result<i32> {
    Ok(unix_call(env, || Group::by_name(name.c_str()))?.map_or(NO_ID, |group| group.id as i32))
}

fn user_name<'s>(env: &mut Env<'s>, id: i32) -> Result<Handle<'s>> {
    let user = unix_call(env, || User::by_id(id as u32)?.ok_or(Errno(libc::ENOENT)))?;
    env.new_primitive_array(&user.name)
}

fn user_id(env: &mut Env, name: Pointer) -> Result<i32> {
    Ok(unix_call(env, || User::by_name(name.c_str()))?.map_or(NO_ID, |user| user.id as i32))
}
