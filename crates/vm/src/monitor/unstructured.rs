//! JNI's `MonitorEnter` and `MonitorExit`, which need not nest with anything.
//!
//! Compiled code exits a monitor by popping the newest entry of the lock stack. So these entries go below those of all
//! frames, though not below the carrier's, since a virtual thread takes them along.

use abi::object::LOCK_REENTERED;

use super::{enter, exit_newest, not_owner};
use crate::sync::lock::release;
use crate::{Env, Handle, Result, continuation};

/// Marks such an entry.
pub(crate) const LOCK_UNSTRUCTURED: u64 = LOCK_REENTERED << 1;

pub fn enter_unstructured(env: &mut Env, object: Handle) -> Result<()> {
    enter(env, object)?;
    let mut locks = env.thread().locks().to_vec();
    let entry = locks.pop().expect("just entered");
    locks.insert(continuation::outer_locks(env), entry | LOCK_UNSTRUCTURED);
    store(env, locks, object);
    Ok(())
}

/// Refuses a monitor that only bytecode has entered, as the specification allows.
pub fn exit_unstructured(env: &mut Env, object: Handle) -> Result<()> {
    let (mut locks, outer) = (env.thread().locks().to_vec(), continuation::outer_locks(env));
    let is_wanted = |entry: &u64| entry & !LOCK_REENTERED == u64::from(object.get().bits()) | LOCK_UNSTRUCTURED;
    let position = locks[outer..].iter().position(is_wanted).ok_or_else(|| not_owner(env))?;
    locks.remove(outer + position);
    if !store(env, locks, object) {
        release(env, object);
    }
    Ok(())
}

/// Exits all the monitors of a thread that has no frames left.
pub fn exit_all(env: &mut Env) {
    exit_newest(env, env.thread().locks().len());
}

/// Makes `locks` the lock stack, with all entries for `object` but the oldest as re-entries. Returns whether it has
/// any.
fn store(env: &Env, mut locks: Vec<u64>, object: Handle) -> bool {
    let mut is_held = false;
    for entry in locks.iter_mut().filter(|entry| **entry as u32 == object.get().bits()) {
        *entry = if is_held { *entry | LOCK_REENTERED } else { *entry & !LOCK_REENTERED };
        is_held = true;
    }
    env.thread().drop_locks(env.thread().locks().len());
    locks.into_iter().for_each(|entry| env.thread().push_lock(entry));
    is_held
}
