//! `com.sun.security.auth.module.UnixSystem`.

use vm::bindings::unix_system;
use vm::{Env, Handle, Natives, Result, natives};

use super::convert::decode;
use crate::sys::users::{Group, User};

const CLASS: &str = "com/sun/security/auth/module/UnixSystem";

pub(super) const NATIVES: Natives = natives!(CLASS, [("getUnixInfo", "()V", get_unix_info)]);

fn get_unix_info(env: &mut Env, this: Handle) -> Result<()> {
    let groups: Vec<i64> = Group::current_ids().into_iter().map(i64::from).collect();
    unix_system::GROUPS.set(this, env.new_primitive_array(&groups)?);
    unix_system::UID.set(this, User::current_id());
    if let Some(user) = env.blocking(User::current) {
        unix_system::GID.set(this, user.group);
        unix_system::USERNAME.set(this, decode(env, &user.name)?);
    }
    Ok(())
}
