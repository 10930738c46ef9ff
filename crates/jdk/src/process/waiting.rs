//! What each thread waits for and who has that, and the deadlocks that follow. The world is stopped.

use std::sync::Arc;

use abi::ThreadLocal::{CarrierThread, CurrentThread};
use heap::Collector;
use rustc_hash::FxHashMap;
use vm::bindings::{abstract_ownable_synchronizer, thread, thread_holder};
use vm::thread::{Status, Thread};
use vm::{Class, Env, Handle};

/// A platform thread that is alive.
pub(crate) struct Waiting<'s, 'a> {
    pub(crate) thread: &'a Thread,
    pub(crate) object: Handle<'s>,
    pub(crate) status: i32,
    /// The monitor or the blocker that it waits for.
    pub(crate) lock: Option<Handle<'s>>,
    pub(crate) lock_owner: Option<Handle<'s>>,
}

impl<'s, 'a> Waiting<'s, 'a> {
    pub(crate) fn of_all(env: &Env<'s>, threads: &'a [Arc<Thread>]) -> Vec<Self> {
        let mut owners = FxHashMap::default();
        for thread in threads {
            // A thread in `Object.wait` has let go of the monitor, but keeps its entries.
            let awaited = Handle::bits(thread.blocked_on(env));
            let held = thread.locks().iter().map(|&entry| entry as u32).filter(|&monitor| monitor != awaited);
            owners.extend(held.map(|monitor| (monitor, thread.reference(CarrierThread))));
        }
        let describe = |thread: &'a Arc<Thread>| {
            let object = thread.live_object(env)?;
            let status = thread_holder::THREAD_STATUS.get(env, thread::HOLDER.get(env, object)?);
            let mut waiting = Self { thread, object, status, lock: thread.blocked_on(env), lock_owner: None };
            if waiting.is_parked() {
                let is_synchronizer =
                    |lock: &Handle| abstract_ownable_synchronizer::CLASS.is_supertype_of(lock.class());
                waiting.lock = thread::PARK_BLOCKER.get(env, object);
                waiting.lock_owner = waiting
                    .lock
                    .filter(is_synchronizer)
                    .and_then(|lock| abstract_ownable_synchronizer::EXCLUSIVE_OWNER_THREAD.get(env, lock));
            } else {
                waiting.lock_owner = waiting.lock.and_then(|lock| env.nullable(*owners.get(&lock.get().bits())?));
            }
            Some(waiting)
        };
        threads.iter().filter_map(describe).collect()
    }

    pub(crate) fn is_blocked(&self) -> bool {
        self.status == Status::Blocked as i32
    }

    pub(crate) fn is_parked(&self) -> bool {
        self.status == Status::Parked as i32 || self.status == Status::TimedParked as i32
    }

    pub(crate) fn mounted(&self, env: &Env<'s>) -> Option<Handle<'s>> {
        env.nullable(self.thread.reference(CurrentThread)).filter(|&current| current != self.object)
    }
}

/// The locks of `java.util.concurrent` by the bits of the thread that holds them. A lock knows its owner, but not the
/// other way round, so this reads the whole heap.
pub(crate) fn owned_synchronizers<'s>(env: &Env<'s>) -> FxHashMap<u32, Vec<Handle<'s>>> {
    let mut owned = FxHashMap::<_, Vec<_>>::default();
    env.isolate().heap.for_each_object(|object| {
        if abstract_ownable_synchronizer::CLASS.is_supertype_of(Class::of(object))
            && let owner @ 1.. = abstract_ownable_synchronizer::EXCLUSIVE_OWNER_THREAD.bits(object)
        {
            owned.entry(owner).or_default().push(env.handle(object));
        }
    });
    owned
}

/// Each chain of positions in `all` in which a thread waits for the next, and the last for an earlier one. So, as on
/// `java`, a cycle comes with the first thread that waits for it, if that is older than those in it.
pub(crate) fn deadlocks(all: &[Waiting], with_synchronizers: bool) -> Vec<Vec<usize>> {
    let positions: FxHashMap<_, _> = all.iter().zip(0..).map(|(it, index)| (it.object.get().bits(), index)).collect();
    let awaited = |index: usize| {
        let waiting = Some(&all[index]).filter(|it| it.is_blocked() || with_synchronizers && it.is_parked())?;
        positions.get(&waiting.lock_owner?.get().bits()).copied().filter(|&owner| owner != index)
    };
    let mut is_seen = vec![false; all.len()];
    let chain_from = |first| {
        let onward = std::iter::successors(Some(first), |&index| awaited(index));
        let chain: Vec<_> = onward.take_while(|&index| !std::mem::replace(&mut is_seen[index], true)).collect();
        chain.contains(&awaited(*chain.last()?)?).then_some(chain)
    };
    (0..all.len()).filter_map(chain_from).collect()
}
