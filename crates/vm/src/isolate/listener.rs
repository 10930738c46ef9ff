//! Tells tools what the VM does. Each report is on a slow path, and with no listener it costs one load and test.

use std::sync::OnceLock;
use std::time::Duration;

use heap::{Collector, Report};

use super::thread::Thread;
use crate::meta::CompiledMethod;
use crate::{Class, Env, Handle, Link, Method};

/// Each method runs on the thread that it tells of, with no exception pending. One that gets `&Env` must reach no
/// safepoint. Times are ages of the heap ([`Collector::age`]).
pub trait Listener: Sync {
    /// The current thread is about to start `child`, which may still fail.
    fn thread_starting(&self, _: &Env, _child: &Thread) {}

    /// A platform thread that Java has started is about to run.
    fn thread_started(&self, _: &mut Env) {}

    /// A platform thread has run its last Java code, and is still alive.
    fn thread_ending(&self, _: &mut Env) {}

    /// The same two for a virtual thread.
    fn virtual_thread_started(&self, _: &mut Env) {}

    fn virtual_thread_ending(&self, _: &mut Env) {}

    /// The process is about to exit, and no shutdown hook is left to run.
    fn vm_ending(&self, _: &mut Env) {}

    /// Its loader lists the class now, unless it is hidden.
    fn class_defined(&self, _: &mut Env, _: Link<Class>) {}

    /// It is verified, and none of its code has run on this thread.
    fn class_linked(&self, _: &mut Env, _: Link<Class>) {}

    fn class_redefined(&self, _: &mut Env, _: Link<Class>) {}

    /// The supertypes are initialized, and `<clinit>` is next.
    fn class_initializing(&self, _: &mut Env, _: Link<Class>) {}

    /// A wait is over. A virtual thread that has left its carrier to wait is not reported.
    fn waited(&self, _: &mut Env, _: Wait, _since: Duration) {}

    /// The current thread notifies `waiter`, or else has released the monitor that it waits for.
    fn waking(&self, _: &Env, _waiter: &Thread, _notifies: bool) {}

    /// A poll has fired.
    fn polled(&self, _: &mut Env) {}

    /// The runtime has allocated an object, as it does whenever a thread's buffer is full. It has no header yet.
    fn allocated(&self, _: &Env, _: Link<Class>, _bytes: usize) {}

    /// A pause or a concurrent phase of the collector has ended. The world may still be stopped.
    fn collected(&self, _: &Env, _: &Report) {}

    fn compiled(&self, _: &Env, _: &Compilation) {}
}

#[derive(Clone, Copy)]
pub enum Wait<'a> {
    /// With the arguments of `Unsafe.park`.
    Park { is_absolute: bool, time: i64 },
    /// For a monitor, which the thread has now.
    Enter(Handle<'a>),
    /// `Object.wait`.
    InMonitor { object: Handle<'a>, timeout: Option<Duration>, timed_out: bool },
}

/// A finished job of the JIT.
pub struct Compilation {
    pub number: u32,
    pub method: Link<Method>,
    pub is_profiling: bool,
    /// Whether the code is entered at a loop.
    pub is_from_loop: bool,
    pub time: Duration,
    /// The code, or why there is none.
    pub outcome: Result<Link<CompiledMethod>, String>,
}

/// The listeners of an isolate. There is room for one from each tool.
#[derive(Default)]
pub struct Listeners([OnceLock<&'static dyn Listener>; 4]);

impl Listeners {
    /// It stays as long as the isolate.
    pub fn add(&self, listener: &'static dyn Listener) {
        assert!(self.0.iter().any(|slot| slot.set(listener).is_ok()), "too many listeners");
    }

    #[inline]
    pub fn each(&self, report: impl FnMut(&'static dyn Listener)) {
        self.0.iter().map_while(|slot| slot.get().copied()).for_each(report);
    }
}

impl Env<'_> {
    /// The time for [`Env::report_wait`], if anything listens.
    #[inline]
    pub fn begin_wait(&self) -> Option<Duration> {
        self.isolate().listeners.0[0].get().map(|_| self.isolate().heap.age())
    }

    #[inline]
    pub fn report_wait(&mut self, wait: Wait, since: Option<Duration>) {
        if let Some(since) = since {
            self.isolate().listeners.each(|listener| listener.waited(self, wait, since));
        }
    }
}
