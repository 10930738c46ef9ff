//! `com.sun.security.auth.module.UnixSystem`.

use vm::{Env, Handle, JavaField, Natives, Result, natives};

use super::convert::decode;
use crate::sys::users::{Group, User};

const CLASS: &str = "com/sun/security/auth/module/UnixSystem";

pub(super) const NATIVES: Natives = natives!(CLASS, [("getUnixInfo", "()V", get_unix_info)]);

static USER_NAME: JavaField<Option<Handle>> = JavaField::new(CLASS, "username");
static USER: JavaField<i64> = JavaField::new(CLASS, "uid");
static GROUP: JavaField<i64> = JavaField::new(CLASS, "gid");
static GROUPS: JavaField<Option<Handle>> = JavaField::new(CLASS, "groups");

fn get_unix_info(env: &mut Env, this: Handle) -> Result<()> {
    let groups: Vec<i64> = Group::current_ids().into_iter().map(i64::from).collect();
    GROUPS.set(this, env.new_primitive_array(&groups)?);
    USER.set(this, User::current_id());
    if let Some(user) = env.blocking(User::current) {
        GROUP.set(this, user.group);
        USER_NAME.set(this, decode(env, &user.name)?);
    }
    Ok(())
}
