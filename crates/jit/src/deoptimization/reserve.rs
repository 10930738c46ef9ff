//! Memory that lets a thread leave specialized code when the heap is full.
//!
//! That code's small allocations have no handlers, and deoptimizing it allocates too. So where either fails, it gets a
//! part of the reserve, and all such code is invalidated. The interpreter then throws the `OutOfMemoryError`, where
//! handlers see it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use vm::{Component, Env, Persistent, Result, isolate};

use super::{Deoptimizable, marking};

/// One part for an allocation, and one for the frames that its error then unwinds.
const PARTS: usize = 2;
const PART_SIZE: usize = 256 << 10;

#[derive(Default)]
struct Reserve {
    parts: Mutex<Vec<Persistent>>,
    was_used: AtomicBool,
}

impl Component for Reserve {}

/// Comes before each installation of code whose [`Owner::needs_reserve`](super::Owner::needs_reserve).
pub fn fill_reserve(env: &mut Env) -> Result<()> {
    let parts = &isolate().state::<Reserve>().parts;
    while parts.lock().unwrap().len() < PARTS {
        let bytes = env.array_class(vm::world().primitive(vm::Kind::Byte))?;
        let part = Persistent::new(env.new_array(bytes, PART_SIZE)?);
        parts.lock().unwrap().push(part);
    }
    Ok(())
}

/// Lets go of a part, if more than `kept` are left.
pub(super) fn release(env: &Env, kept: usize) -> bool {
    let Some(reserve) = isolate().existing_state::<Reserve>() else { return false };
    let mut parts = reserve.parts.lock().unwrap();
    let releases = parts.len() > kept;
    if releases {
        parts.pop();
        reserve.was_used.store(true, Relaxed);
        env.thread().request_poll();
    }
    releases
}

/// Returns whether an allocation that has failed is worth another try.
pub(super) fn make_room(env: &Env, bytes: usize) -> bool {
    let code = env.thread().frames().next().and_then(Deoptimizable::of);
    bytes < PART_SIZE / 4 && code.is_some_and(|code| code.owner.needs_reserve()) && release(env, 1)
}

pub(super) fn polled(env: &mut Env) {
    if isolate().existing_state::<Reserve>().is_some_and(|reserve| reserve.was_used.swap(false, Relaxed)) {
        marking::invalidate(env, &marking::choose(|code| code.owner.needs_reserve()).into_keys().collect::<Vec<_>>());
    }
}
