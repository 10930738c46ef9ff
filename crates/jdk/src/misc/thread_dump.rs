//! Prints the stack of every thread, as `java` does on `SIGQUIT`. It runs no Java, so it works in a stuck program.

use std::fmt::Write as _;
use std::io::Write as _;

use abi::ThreadLocal::CarrierThread;
use abi::object::LOCK_REENTERED;
use vm::meta::MethodFlags;
use vm::thread::{Status, Thread, stop_the_world};
use vm::{Env, Handle, JavaField};

static TID: JavaField<i64> = JavaField::new("java/lang/Thread", "tid");
static HOLDER: JavaField<Option<Handle>> = JavaField::new("java/lang/Thread", "holder");
static PARK_BLOCKER: JavaField<Option<Handle>> = JavaField::new("java/lang/Thread", "parkBlocker");
static PRIORITY: JavaField<i32> = JavaField::new("java/lang/Thread$FieldHolder", "priority");
static STATUS: JavaField<i32> = JavaField::new("java/lang/Thread$FieldHolder", "threadStatus");

const STATES: [(Status, &str); 8] = [
    (Status::Runnable, "RUNNABLE"),
    (Status::Sleeping, "TIMED_WAITING (sleeping)"),
    (Status::Waiting, "WAITING (on object monitor)"),
    (Status::TimedWaiting, "TIMED_WAITING (on object monitor)"),
    (Status::Parked, "WAITING (parking)"),
    (Status::TimedParked, "TIMED_WAITING (parking)"),
    (Status::Blocked, "BLOCKED (on object monitor)"),
    (Status::Terminated, "TERMINATED"),
];

pub(super) fn print(env: &mut Env) {
    let threads: String =
        stop_the_world(env, |env, threads| threads.iter().filter_map(|thread| describe(env, thread)).collect());
    let dump = format!("Full thread dump goblet ({}):\n\n{threads}", env!("CARGO_PKG_VERSION"));
    // There is nobody to tell that the output is closed.
    _ = env.blocking(|| std::io::stdout().write_all(dump.as_bytes()));
}

fn describe(env: &Env, thread: &Thread) -> Option<String> {
    let object = env.nullable(thread.reference(CarrierThread))?;
    let holder = HOLDER.get(env, object)?;
    let status = STATUS.get(env, holder);
    let state = STATES.iter().find(|(known, _)| *known as i32 == status).map_or("NEW", |(_, name)| name);
    let (name, id, priority) = (env.thread_name(object), TID.get(env, object), PRIORITY.get(env, holder));
    let daemon = if thread.daemon { " daemon" } else { "" };
    let mut text = format!("\"{name}\" #{id}{daemon} prio={priority}\n   java.lang.Thread.State: {state}\n");
    for frame in thread.activations().filter(|frame| !frame.method.flags.has(MethodFlags::HIDDEN)) {
        writeln!(text, "\tat {frame}").ok()?;
    }
    let waiting = if status == Status::Blocked as i32 { "waiting to lock" } else { "waiting on" };
    let waits = [("parking to wait for", PARK_BLOCKER.get(env, object)), (waiting, thread.blocked_on(env))];
    let locks = thread.locks().iter().rev().filter(|&entry| entry & LOCK_REENTERED == 0);
    for (relation, object) in waits.into_iter().chain(locks.map(|&entry| ("locked", env.nullable(entry as u32)))) {
        if let Some(object) = object {
            writeln!(text, "\t- {relation} <{:#018x}> (a {})", object.get().offset(), object.class()).ok()?;
        }
    }
    Some(text + "\n")
}
