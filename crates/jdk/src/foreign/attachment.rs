//! Threads that C has started, as threads of an isolate, and tearing down a guest isolate on their request.
//!
//! An attached thread [rests](Env::rest) between its calls, so that it can be attached to several isolates. JNI's
//! functions take no isolate, so a thread that attaches through JNI *settles* in one instead.

#![expect(unsafe_code, reason = "C holds threads and isolates by their addresses")]

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::Ordering::Acquire;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use abi::ThreadLocal;
use target::host::c_abi::with_default_float_modes;
use vm::bindings::{self, thread_holder};
use vm::thread::{self, Status, Thread};
use vm::{Env, Global, Handle, Isolate, Result, monitor};

use super::crossing::{begin_attachment, call_in, end_attachment};
use crate::process::adopt_into;

/// How a thread has come to be attached. Each kind holds up a tear-down more than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stay {
    /// By a call that needed it.
    Implicit,
    Asked,
    Settled,
}

/// Why a thread cannot detach, or tear its isolate down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the thread is not the calling one, or did not attach itself")]
    NotAttached,
    #[error("the thread is in a call of that isolate")]
    InCall,
    #[error("the first isolate of an executable ends with its process")]
    OwnsProcess,
    #[error("a thread of the isolate does not return from C, so its memory stays in place")]
    Stuck,
}

pub type Verdict<T = ()> = std::result::Result<T, Refusal>;

struct Attachment {
    thread: &'static Thread,
    stay: Stay,
    /// Its innermost excursion while it has no Java frames.
    excursion: u64,
}

impl Attachment {
    fn is_idle(&self) -> bool {
        self.thread.word(ThreadLocal::Excursion).load(Acquire) == self.excursion
    }

    fn is_in(&self, isolate: &Isolate) -> bool {
        ptr::eq(self.thread.isolate, isolate)
    }

    /// Makes the thread current, and takes it onto the heap. The result is what JNI holds pending.
    fn end(self) -> (Env<'static>, Result<()>) {
        // SAFETY: each caller has checked that it is idle and, if it has settled, current.
        unsafe {
            let current = Env::of_current_thread().filter(|_| self.stay == Stay::Settled);
            let env = current.unwrap_or_else(|| self.thread.end_rest());
            let outcome = end_attachment(&env);
            (env, outcome)
        }
    }
}

/// Those of all isolates. Whoever takes one out detaches its thread.
static ALL: Mutex<Vec<Attachment>> = Mutex::new(Vec::new());

fn take_first(is_wanted: impl FnMut(&mut Attachment) -> bool) -> Option<Attachment> {
    ALL.lock().unwrap().extract_if(.., is_wanted).next()
}

/// Hands the thread that has just started a guest isolate to C.
pub fn release(env: Env<'static>, stay: Stay) -> &'static Thread {
    let (excursion, thread) = (begin_attachment(&env), env.rest());
    ALL.lock().unwrap().push(Attachment { thread, stay: stay.min(Stay::Asked), excursion });
    detach_at_exit(SPARED_ROUNDS);
    strengthen(thread, stay);
    thread
}

/// Whether the calling thread is in no isolate, and so can settle in one.
pub fn can_settle() -> bool {
    Isolate::current().is_none()
}

fn strengthen(thread: &'static Thread, stay: Stay) {
    let mut all = ALL.lock().unwrap();
    if let Some(own) = all.iter_mut().rfind(|it| ptr::eq(it.thread, thread) && it.stay < stay) {
        own.stay = stay;
        if stay == Stay::Settled {
            // SAFETY: it has not settled before, and the calling thread is in no isolate.
            unsafe { thread.end_rest() };
        }
    }
}

/// The calling thread's VM thread in `isolate`, which is made if there is none.
pub fn attach(isolate: &'static Isolate, stay: Stay) -> Option<&'static Thread> {
    attach_as(isolate, stay, true, None, |_| None)
}

pub(crate) fn attach_as(
    isolate: &'static Isolate,
    stay: Stay,
    daemon: bool,
    name: Option<&str>,
    group: impl for<'s> FnOnce(&Env<'s>) -> Option<Handle<'s>>,
) -> Option<&'static Thread> {
    if stay == Stay::Settled && !can_settle() {
        return None;
    }
    if let Some(thread) = isolate.own_thread() {
        if stay != Stay::Implicit {
            strengthen(thread, stay);
        }
        return Some(thread);
    }
    let mut env = thread::attach_foreign(isolate, daemon);
    let adopt =
        |env: &mut Env| adopt_into(env, group(env).or_else(|| Global::MainThreadGroup.get(env)), name).map(drop);
    if with_default_float_modes(|| env.scope(adopt)).is_err() {
        thread::detach(env);
        return None;
    }
    Some(release(env, stay))
}

/// As a thread ends, the C library calls the destructors of its keys in up to four rounds. A library may call Java in
/// its own, so the thread stays attached for the first ones.
const SPARED_ROUNDS: usize = 2;

fn detach_at_exit(spared_rounds: usize) {
    extern "C" fn destructor(value: *mut c_void) {
        match value.addr() - 1 {
            0 => std::iter::from_fn(|| take_first(|it| it.thread.is_own() && it.is_idle())).for_each(leave),
            spared_rounds => detach_at_exit(spared_rounds - 1),
        }
    }
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    // SAFETY: the key is writable, and its value is only a number.
    unsafe {
        let mut key = 0;
        let key = KEY.get_or_init(|| (libc::pthread_key_create(&mut key, Some(destructor)) == 0).then_some(key));
        key.inspect(|&key| _ = libc::pthread_setspecific(key, ptr::without_provenance(spared_rounds + 1)));
    }
}

/// `thread` may be any address.
fn take_own(thread: *const Thread, check: fn(&Thread) -> Option<Refusal>) -> Verdict<Attachment> {
    let mut all = ALL.lock().unwrap();
    let index = all.iter().rposition(|it| ptr::eq(it.thread, thread) && it.thread.is_own());
    let (index, own) = index.map(|index| (index, &all[index])).ok_or(Refusal::NotAttached)?;
    let is_covered = own.stay == Stay::Settled && !Isolate::current().is_some_and(|isolate| own.is_in(isolate));
    match check(own.thread).or((is_covered || !own.is_idle()).then_some(Refusal::InCall)) {
        Some(refusal) => Err(refusal),
        None => Ok(all.swap_remove(index)),
    }
}

/// Ends the calling thread's stay in an isolate, and releases the monitors that JNI has entered.
pub fn detach(thread: *const Thread) -> Verdict {
    take_own(thread, |_| None).map(leave)
}

fn leave(attachment: Attachment) {
    let (mut env, outcome) = attachment.end();
    monitor::exit_all(&mut env);
    with_default_float_modes(|| thread::finish(&mut env, outcome));
    thread::detach(env);
}

/// How long a thread that has been interrupted may take to end, and a daemon.
const GRACE: [Duration; 2] = [Duration::from_secs(1), Duration::from_millis(100)];
/// How long the threads may then stay in C.
const PATIENCE: Duration = Duration::from_secs(5);
const RECHECK_INTERVAL: Duration = Duration::from_micros(200);

/// Ends the guest isolate of `thread`, once the other threads with at least the `awaited` stay have detached. The rest
/// are detached for them. `last` is the last that the isolate runs before its own threads are interrupted.
pub fn tear_down(thread: *const Thread, awaited: Option<Stay>, last: impl FnOnce(&mut Env)) -> Verdict {
    let own = take_own(thread, |thread| (!thread.isolate.config.is_guest).then_some(Refusal::OwnsProcess))?;
    let isolate = own.thread.isolate;
    while awaited.is_some_and(|stay| ALL.lock().unwrap().iter().any(|it| it.is_in(isolate) && it.stay >= stay)) {
        std::thread::sleep(RECHECK_INTERVAL);
    }
    let prepare = |env: &mut Env| {
        last(env);
        interrupt_threads(env);
    };
    // SAFETY: `take_own` has checked that.
    unsafe { call_in(own.thread, prepare) };
    let (env, outcome) = own.end();
    outcome.unwrap_or_else(|throw| _ = env.catch(throw));
    let (mut terminating, start) = (vm::tear_down(env), Instant::now());
    while start.elapsed() < PATIENCE {
        while let Some(other) = take_first(|it| it.is_in(isolate) && it.stay != Stay::Settled && it.is_idle()) {
            thread::detach(other.end().0);
        }
        // SAFETY: C has promised not to use the isolate again, and only one thread gets its last attachment.
        match unsafe { terminating.finish(PATIENCE / 100) } {
            Ok(()) => return Ok(()),
            Err(unfinished) => terminating = unfinished,
        }
    }
    Err(Refusal::Stuck)
}

/// Lets the program's threads run their `finally` blocks. One that goes back to waiting, as in a pool, has done so.
fn interrupt_threads(env: &mut Env) {
    let is_busy = |env: &Env, thread: &Thread| {
        let Some(object) = thread.live_object(env) else { return false };
        let holder = bindings::thread::HOLDER.get(env, object).expect("a platform thread");
        let is_asleep = thread_holder::THREAD_STATUS.get(env, holder) == Status::Sleeping as i32;
        thread_holder::GROUP.get(env, holder) != Global::SystemThreadGroup.get(env)
            && (is_asleep || !thread.is_waiting() || bindings::thread::INTERRUPTED.get(env, object))
    };
    let mut threads: Vec<Arc<Thread>> = thread::all_threads().into_iter().filter(|it| it.is_started_by_java).collect();
    for object in threads.iter().filter_map(|thread| thread.live_object(env)).collect::<Vec<_>>() {
        _ = bindings::thread::INTERRUPT.call(env, object, &[]).map_err(|throw| env.catch(throw));
    }
    let start = Instant::now();
    while !threads.is_empty() {
        env.blocking(|| std::thread::sleep(RECHECK_INTERVAL));
        threads.retain(|it| start.elapsed() < GRACE[usize::from(it.daemon)] && env.scope(|env| is_busy(env, it)));
    }
}
