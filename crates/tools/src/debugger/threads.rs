//! Suspends and resumes threads, platform and virtual alike.
//!
//! A suspended thread is *held*: it waits inside the runtime, at an event, a poll or the end of a native method. One
//! that is blocked, or is not mounted, counts as suspended at once and is held when it next runs. A carrier's own
//! suspension does not stop the virtual thread on it.

use std::time::Duration;

use abi::ThreadLocal::CurrentThread;
use rustc_hash::FxHashMap;
use vm::bindings::{thread, thread_holder, virtual_thread};
use vm::{Env, Handle, Persistent};

use super::diversion::Diversion;
use super::invocation::Invocation;
use super::{State, await_change, ids, is_server, state};

/// How long a thread that waits for others to be held leaves them the processor.
const SETTLING_TIME: Duration = Duration::from_micros(50);

/// What `Thread.threadId` returns.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ThreadId(i64);

impl ThreadId {
    pub(super) fn of(env: &Env, thread: Handle) -> Self {
        Self(thread::TID.get(env, thread))
    }
}

/// Where a thread is held.
#[derive(Clone, Copy)]
pub(super) struct Hold {
    /// Whether it has reported an event that suspends. Only then may it run a call for the debugger.
    pub(super) is_for_event: bool,
    /// Whether its newest frame does nothing more before an instruction is shown.
    pub(super) is_between_instructions: bool,
}

#[derive(Default)]
pub(super) struct ThreadState {
    suspensions: u32,
    pub(super) hold: Option<Hold>,
    /// A call that it is to run once it is resumed.
    pub(super) invocation: Option<Invocation>,
    pub(super) is_invoking: bool,
    pub(super) diversion: Option<Diversion>,
    /// Whether its next instruction is the first of a call.
    pub(super) has_entered: bool,
    /// Whether it has reported that it waits for a monitor or in one, and not yet the end of that.
    pub(super) awaits_monitor: bool,
    /// Whether its last wait in a monitor ran out.
    pub(super) has_timed_out: bool,
    /// The exception that it reported last, weakly.
    pub(super) last_thrown: Option<Persistent>,
}

#[derive(Default)]
pub(super) struct Threads {
    /// How often the whole VM is suspended, and so each thread that has no entry.
    suspensions: u32,
    by_id: FxHashMap<ThreadId, ThreadState>,
}

impl Threads {
    pub(super) fn get(&self, id: ThreadId) -> Option<&ThreadState> {
        self.by_id.get(&id)
    }

    pub(super) fn existing(&mut self, id: ThreadId) -> Option<&mut ThreadState> {
        self.by_id.get_mut(&id)
    }

    pub(super) fn entry(&mut self, id: ThreadId) -> &mut ThreadState {
        let suspensions = self.suspensions;
        self.by_id.entry(id).or_insert_with(|| ThreadState { suspensions, ..ThreadState::default() })
    }

    pub(super) fn remove(&mut self, id: ThreadId) {
        self.by_id.remove(&id);
    }

    pub(super) fn suspensions(&self, id: ThreadId) -> u32 {
        self.get(id).map_or(self.suspensions, |thread| thread.suspensions)
    }

    pub(super) fn diversion(&self, id: ThreadId) -> Option<&Diversion> {
        self.get(id)?.diversion.as_ref()
    }

    pub(super) fn any_is_diverted(&self) -> bool {
        self.by_id.values().any(|thread| thread.diversion.is_some())
    }

    pub(super) fn any_is_affected(&self) -> bool {
        self.suspensions > 0 || self.by_id.values().any(|thread| thread.suspensions > 0) || self.any_is_diverted()
    }

    /// Forgets all that a session has asked of them.
    pub(super) fn release(&mut self) {
        *self = Self::default();
    }
}

impl State {
    /// Suspends a thread once more or once less, or else all of them. [`settle`] then waits for the effect.
    pub(super) fn change_suspension(&mut self, env: &mut Env, only: Option<ThreadId>, change: i32) {
        let apply = |count: &mut u32| *count = count.saturating_add_signed(change);
        if let Some(id) = only {
            apply(&mut self.threads.entry(id).suspensions);
        } else {
            apply(&mut self.threads.suspensions);
            self.threads.by_id.values_mut().for_each(|thread| apply(&mut thread.suspensions));
            ids::pin_all(env, self.threads.suspensions > 0);
        }
        self.publish();
    }
}

/// Returns once no other thread that is suspended runs.
pub(super) fn settle(env: &mut Env) {
    for other in vm::thread::all_threads() {
        let must_stop = |env: &mut Env| {
            let current = env.nullable(other.reference(CurrentThread));
            current.is_some_and(|current| state().threads.suspensions(ThreadId::of(env, current)) > 0)
        };
        while !std::ptr::eq(&*other, env.thread()) && !is_server(&other) && env.scope(must_stop) {
            // One that is blocked now may wake inside the runtime, and call Java from there.
            other.request_poll();
            if !other.is_running() {
                break;
            }
            env.blocking(|| std::thread::sleep(SETTLING_TIME));
        }
    }
}

/// Waits while the current thread is suspended, and runs the debugger's calls. It does not wait if it is to pop frames.
pub(super) fn hold(env: &mut Env, id: ThreadId, place: Hold) {
    loop {
        let mut state = state();
        let is_suspended = state.threads.suspensions(id) > 0;
        if is_suspended && !state.threads.diversion(id).is_some_and(Diversion::is_immediate) {
            state.threads.entry(id).hold = Some(place);
            if !await_change(env, state) {
                return;
            }
            continue;
        }
        let Some(thread) = state.threads.existing(id) else { return };
        thread.hold = None;
        let Some(invocation) = thread.invocation.take_if(|_| !is_suspended) else { return };
        drop(state);
        env.scope(|env| invocation.run(env, id, place));
    }
}

/// The thread whose code runs here, unless it is the debugger's own or has no `java.lang.Thread`.
pub(super) fn current<'s>(env: &Env<'s>) -> Option<Handle<'s>> {
    let (current, carrier) = env.current_thread().zip(env.carrier_thread()).filter(|_| !is_server(env.thread()))?;
    Some(if current == carrier || env.thread().runs_virtual_thread() { current } else { carrier })
}

pub(super) fn current_id(env: &Env) -> Option<ThreadId> {
    current(env).map(|thread| ThreadId::of(env, thread))
}

pub(super) fn is_virtual(thread: Handle) -> bool {
    virtual_thread::CLASS.is(thread.class())
}

/// The platform threads that are alive, without the debugger's.
pub(super) fn platform_threads<'s>(env: &Env<'s>) -> Vec<Handle<'s>> {
    let all = vm::thread::all_threads();
    all.iter().filter(|thread| !is_server(thread)).filter_map(|thread| thread.live_object(env)).collect()
}

/// JDWP's `ThreadStatus`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    NotStarted = -1,
    Zombie = 0,
    Running = 1,
    Sleeping = 2,
    Monitor = 3,
    Wait = 4,
}

pub(super) fn status(env: &Env, thread: Handle) -> Status {
    use vm::thread::Status::{Blocked, New, Runnable, Sleeping, Terminated};
    if is_virtual(thread) {
        // These are the library's values of `state`.
        return match virtual_thread::STATE.get(env, thread) {
            0 => Status::NotStarted,
            2 => virtual_thread::CARRIER_THREAD.get(env, thread).map_or(Status::Running, |it| status(env, it)),
            4 | 5 | 7 | 8 | 16 | 18 => Status::Wait,
            12 | 13 => Status::Monitor,
            99 => Status::Zombie,
            _ => Status::Running,
        };
    }
    let bits = thread::HOLDER.get(env, thread).map_or(0, |holder| thread_holder::THREAD_STATUS.get(env, holder));
    let known = [
        (New, Status::NotStarted),
        (Terminated, Status::Zombie),
        (Runnable, Status::Running),
        (Sleeping, Status::Sleeping),
        (Blocked, Status::Monitor),
    ];
    known.into_iter().find(|&(own, _)| own as i32 == bits).map_or(Status::Wait, |(_, status)| status)
}

pub(super) fn is_alive(env: &Env, thread: Handle) -> bool {
    !matches!(status(env, thread), Status::NotStarted | Status::Zombie)
}
