//! `jdk.internal.misc.Signal`, and the thread that turns signals into calls of Java.
//!
//! Signals belong to the process. The first isolate to boot handles them until it is torn down. Any other, and each
//! guest, behaves as under `java -Xrs`.
//!
//! That thread also shows the VM to tools (`perf_data.rs`). So whatever can make a program last starts it: another
//! thread, a wait, a socket, input that has yet to come, and a poll or a collection after [`SHORT_LIFE`].
#![expect(unsafe_code, reason = "installs signal handlers")]

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, RwLock};
use std::time::Instant;

use heap::Collector;
use libc::{SIG_DFL, SIG_IGN, c_int, sighandler_t};
use vm::bindings::signal;
use vm::thread::{self, Event, Thread};
use vm::{Component, Env, Global, Handle, Natives, Result, isolate, natives};

use super::perf_data::{self, SHORT_LIFE};
use super::thread_dump;
use crate::sys::Fd;

pub(crate) const NATIVES: Natives = natives!(
    "jdk/internal/misc/Signal",
    [("findSignal0", "(Ljava/lang/String;)I", find), ("handle0", "(IJ)J", handle), ("raise0", "(I)V", raise),]
);

macro_rules! names {
    ($($signal:ident)*) => { &[$((stringify!($signal), libc::$signal)),*] };
}

const NAMES: &[(&str, c_int)] = names! {
    SIGABRT SIGALRM SIGBUS SIGCHLD SIGCONT SIGFPE SIGHUP SIGILL SIGINT SIGIO SIGIOT SIGKILL SIGPIPE SIGPOLL SIGPROF
    SIGPWR SIGQUIT SIGSEGV SIGSTKFLT SIGSTOP SIGSYS SIGTERM SIGTRAP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGUSR1 SIGUSR2
    SIGVTALRM SIGWINCH SIGXCPU SIGXFSZ
};

/// The signals that run the shutdown hooks.
const TERMINATION: [c_int; 3] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];
const USED_BY_VM: [c_int; 5] = [libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGQUIT, libc::SIGSEGV];

/// What the library passes and expects in place of a handler's address.
const JAVA_HANDLER: i64 = 2;
const REFUSED: i64 = -1;

/// Room for `Signal.dispatch`, which only starts a thread, and for the runtime below it.
const DISPATCHER_STACK: usize = 128 << 10;

/// A bit for each signal that came and was not dispatched yet.
static PENDING: AtomicU64 = AtomicU64::new(0);
static ARRIVAL: Event = Event::new();
static DISPATCHING: AtomicBool = AtomicBool::new(false);

extern "C" fn note(signal: c_int) {
    if TERMINATION.contains(&signal) && !DISPATCHING.load(Ordering::SeqCst) {
        // SAFETY: `_exit` may be called in a handler. This is all that the library's handler would do.
        unsafe { libc::_exit(128 + signal) }
    }
    PENDING.fetch_or(1 << (signal - 1), Ordering::SeqCst);
    ARRIVAL.signal();
}

/// The main thread of the isolate that handles signals. No other thread of it runs Java until there is a dispatcher.
static MAIN_THREAD: RwLock<Option<Arc<Thread>>> = RwLock::new(None);

/// Marks the isolate that handles signals.
struct HandlesSignals;

impl Component for HandlesSignals {
    fn wake(&self) {
        ARRIVAL.signal();
    }
}

impl Drop for HandlesSignals {
    fn drop(&mut self) {
        DISPATCHING.store(false, Ordering::SeqCst);
        ARRIVAL.take();
        *MAIN_THREAD.write().unwrap() = None;
    }
}

fn handles_signals() -> bool {
    isolate().existing_state::<HandlesSignals>().is_some()
}

/// A dump needs the dispatcher. A handler may start that only if its thread was not inside the allocator, as one that
/// was waiting is not. A thread that was running does it at its next poll.
unsafe extern "C" fn note_quit(signal: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    note(signal);
    // The lock keeps the isolate from being freed.
    let Ok(main) = MAIN_THREAD.try_read() else { return };
    let Some(main) = main.as_ref().filter(|_| !DISPATCHING.load(Ordering::SeqCst)) else { return };
    // SAFETY: the context is the kernel's.
    if unsafe { target::host::signal::was_waiting(context) } {
        let _entered = main.isolate.enter();
        start_dispatcher();
    } else {
        main.request_poll();
    }
}

/// Sees each `SIGQUIT` first, and returns whether it was a tool's request. Any other asks for a thread dump.
pub struct QuitHandler(pub fn() -> bool);

impl Component for QuitHandler {}

/// Starts the dispatcher if a signal waits for it, or the program is no longer a short one.
pub(crate) fn start_dispatcher_if_due() {
    if !DISPATCHING.load(Ordering::SeqCst) && (PENDING.load(Ordering::SeqCst) != 0 || isolate().heap.age() > SHORT_LIFE)
    {
        start_dispatcher();
    }
}

/// Starts it if a read of the standard input is about to wait.
pub(crate) fn start_dispatcher_before_read(fd: Fd) {
    if fd.0 == libc::STDIN_FILENO && !DISPATCHING.load(Ordering::SeqCst) && fd.poll(libc::POLLIN, 0) == Ok(0) {
        start_dispatcher();
    }
}

extern "C" fn ignore(_: c_int) {}

fn address(handler: extern "C" fn(c_int)) -> sighandler_t {
    handler as sighandler_t
}

/// Sets the handler of `signal`, if one is given, and returns the old one.
fn swap_handler(signal: c_int, new: Option<sighandler_t>) -> Option<sighandler_t> {
    // SAFETY: zeros are a valid action. The handler is a constant, a function here, or one that this function returned.
    unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        let sa_flags = libc::SA_RESTART | if signal == libc::SIGQUIT { libc::SA_SIGINFO } else { 0 };
        let new = new.map(|handler| libc::sigaction { sa_sigaction: handler, sa_flags, ..old });
        let new = new.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
        (libc::sigaction(signal, new, &mut old) == 0).then_some(old.sa_sigaction)
    }
}

/// Handles the signals that the boot handles: in a new VM before it does, and in an executable instead.
pub(crate) fn start(env: &Env) {
    if env.isolate().config.is_guest {
        return;
    }
    match &mut *MAIN_THREAD.write().unwrap() {
        Some(_) => return,
        main => *main = Some(env.thread().shared()),
    }
    env.isolate().add_state(HandlesSignals);
    TERMINATION.into_iter().for_each(|signal| _ = install(signal, address(note)));
    swap_handler(libc::SIGQUIT, Some((note_quit as *const ()).addr()));
    // The write that caused these fails, and Java throws. Unlike `SIG_IGN`, a handler is not inherited.
    swap_handler(libc::SIGPIPE, Some(address(ignore)));
    swap_handler(libc::SIGXFSZ, Some(address(ignore)));
}

/// Starts the dispatcher, once Java has something to do about a signal: a handler, a shutdown hook or more threads.
/// Short programs have none of these, and are spared a tenth of a millisecond.
pub fn start_dispatcher() {
    if !DISPATCHING.load(Ordering::SeqCst)
        && handles_signals()
        && !isolate().is_terminating()
        && !DISPATCHING.swap(true, Ordering::SeqCst)
        && isolate().spawn(thread::os_thread(DISPATCHER_STACK), dispatch_all).is_err()
    {
        DISPATCHING.store(false, Ordering::SeqCst);
    }
}

fn install(signal: c_int, handler: sighandler_t) -> Option<sighandler_t> {
    // Whoever started the process under `nohup` or in the background wants these to stay ignored.
    if TERMINATION.contains(&signal) && swap_handler(signal, None) == Some(SIG_IGN) {
        return Some(SIG_IGN);
    }
    swap_handler(signal, Some(handler))
}

fn find(env: &mut Env, name: Handle) -> i32 {
    let name = env.string(name);
    NAMES.iter().find(|(known, _)| known.strip_prefix("SIG") == Some(&name)).map_or(-1, |&(_, signal)| signal)
}

fn handle(_: &mut Env, signal: i32, handler: i64) -> i64 {
    if USED_BY_VM.contains(&signal) {
        return REFUSED;
    }
    // The handlers belong to the executable, not to the process that builds it.
    if isolate().config.building {
        return SIG_DFL as i64;
    }
    if !handles_signals() {
        return REFUSED;
    }
    start_dispatcher();
    match install(signal, if handler == JAVA_HANDLER { address(note) } else { handler as sighandler_t }) {
        Some(old) if old == address(note) => JAVA_HANDLER,
        Some(old) => old as i64,
        None => REFUSED,
    }
}

fn raise(_: &mut Env, signal: i32) {
    // SAFETY: takes only a number.
    unsafe { libc::raise(signal) };
}

/// Joins the VM only when the first signal comes, so most processes never pay for that.
fn dispatch_all() {
    let has_arrived = ARRIVAL.wait(Some(Instant::now() + SHORT_LIFE.saturating_sub(isolate().heap.age())));
    perf_data::publish();
    if !has_arrived {
        ARRIVAL.wait(None);
    }
    if isolate().is_terminating() {
        return;
    }
    let mut env = thread::attach(DISPATCHER_STACK, true);
    let adopted = crate::process::adopt(&mut env, Global::SystemThreadGroup, "Signal Dispatcher");
    report(&env, adopted);
    loop {
        let pending = PENDING.swap(0, Ordering::SeqCst);
        for signal in (1..=64).filter(|signal| pending >> (signal - 1) & 1 != 0) {
            env.scope(|env| {
                if signal == libc::SIGQUIT {
                    if !isolate().existing_state().is_some_and(|QuitHandler(answer)| answer()) {
                        thread_dump::print_threads(env);
                    }
                    return;
                }
                let dispatched = signal::DISPATCH.call(env, &[signal.into()]);
                report(env, dispatched);
            });
        }
        if env.wait_for(&ARRIVAL, None).is_err() {
            return thread::detach(env);
        }
    }
}

fn report<T>(env: &Env, outcome: Result<T>) {
    if let Err(throw) = outcome
        && !env.isolate().is_terminating()
    {
        eprintln!("warning: cannot handle a signal: {}", env.describe(env.catch(throw)));
    }
}
