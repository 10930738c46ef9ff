//! Tells which initializer made an object, from its address. Nothing moves while a transaction is open.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use abi::ThreadLocal::{AllocationEnd, AllocationTop};
use heap::{Collector, ObjRef, Watermark};
use vm::{Class, Env, Link, isolate};

/// The memory that was free at some moment.
struct Moment {
    heap: Watermark,
    buffer: Range<u32>,
}

impl Moment {
    fn precedes(&self, object: ObjRef) -> bool {
        self.buffer.contains(&object.bits()) || self.heap.is_newer(object)
    }
}

/// The moments at which the owner of new objects changed, oldest first. Each suspends collection.
#[derive(Default)]
pub(super) struct Owners(Vec<(Moment, Option<Link<Class>>)>);

impl Owners {
    /// Gives the objects made from now on to `owner`, and returns who had them so far.
    pub(super) fn switch(&mut self, env: &Env, owner: Option<Link<Class>>) -> Option<Link<Class>> {
        let previous = self.0.last().and_then(|&(_, owner)| owner);
        let local = |local| env.thread().int(local).load(Relaxed);
        let moment =
            Moment { heap: isolate().heap.suspend_collection(), buffer: local(AllocationTop)..local(AllocationEnd) };
        self.0.push((moment, owner));
        previous
    }

    pub(super) fn of(&self, object: ObjRef) -> Option<Link<Class>> {
        let earlier = self.0.partition_point(|(moment, _)| moment.precedes(object));
        self.0[..earlier].last()?.1
    }

    /// Lets collection go on.
    pub(super) fn forget(&mut self) {
        self.0.drain(..).for_each(|_| isolate().heap.resume());
    }
}
