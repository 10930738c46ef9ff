//! Prints the stack of every thread, as `java` does on `SIGQUIT`. It runs no Java, so it works in a stuck program.

use std::fmt::Write as _;
use std::io::Write as _;
use std::sync::Arc;

use abi::ThreadLocal::CarrierThread;
use abi::object::LOCK_REENTERED;
use vm::meta::MethodFlags;
use vm::thread::{Status, Thread, stop_the_world};
use vm::{Env, Handle, JavaField};

static TID: JavaField<i64> = JavaField::new("java/lang/Thread", "tid");
static HOLDER: JavaField<Option<Handle>> = JavaField::new("java/lang/Thread", "holder");
static PARK_BLOCKER: JavaField<Option<Handle>> = JavaField::new("java/lang/Thread", "parkBlocker");
const SYNCHRONIZER: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
static OWNER: JavaField<Option<Handle>> = JavaField::new(SYNCHRONIZER, "exclusiveOwnerThread");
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
    let threads = stop_the_world(env, |env, threads| {
        let stacks: String = threads.iter().filter_map(|thread| describe(env, thread)).collect();
        stacks + &describe_deadlocks(env, threads)
    });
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

/// The lock that `thread` cannot get, and the position of the thread that has it.
fn obstacle(env: &Env, thread: &Thread, threads: &[Arc<Thread>]) -> Option<(Handle, usize)> {
    let object = env.nullable(thread.reference(CarrierThread))?;
    let status = STATUS.get(env, HOLDER.get(env, object)?);
    if status == Status::Blocked as i32 {
        let monitor = thread.blocked_on(env)?;
        let holds = |other: &Arc<Thread>| {
            let is_released = other.blocked_on(env) == Some(monitor);
            !is_released && other.locks().iter().any(|&entry| entry as u32 == monitor.get().bits())
        };
        return Some((monitor, threads.iter().position(holds)?));
    }
    let is_synchronizer = |lock: &Handle| lock.class().ancestry().any(|class| class.name == SYNCHRONIZER);
    let lock = PARK_BLOCKER.get(env, object).filter(|lock| status == Status::Parked as i32 && is_synchronizer(lock))?;
    let owner = OWNER.get(env, lock)?.get().bits();
    Some((lock, threads.iter().position(|other| other.reference(CarrierThread) == owner)?))
}

fn describe_deadlocks(env: &Env, threads: &[Arc<Thread>]) -> String {
    let obstacles: Vec<_> = threads.iter().map(|thread| obstacle(env, thread, threads)).collect();
    let name = |index: usize| env.nullable(threads[index].reference(CarrierThread)).map(|it| env.thread_name(it));
    let mut text = String::new();
    for first in 0..threads.len() {
        let chain = std::iter::successors(obstacles[first], |&(_, owner)| obstacles[owner]).take(threads.len());
        // A cycle is told once, from the first of its threads.
        let chain: Vec<_> = chain.take_while(|&(_, owner)| owner >= first).collect();
        let Some(last) = chain.iter().position(|&(_, owner)| owner == first) else { continue };
        text += "Found one Java-level deadlock:\n=============================\n";
        let mut waiter = first;
        for &(lock, owner) in &chain[..=last] {
            let [mine, theirs] = [waiter, owner].map(|index| name(index).unwrap_or_default());
            let (address, class) = (lock.get().offset(), lock.class());
            text += &format!(
                "\"{mine}\":\n  waiting to lock <{address:#018x}> (a {class}),\n  which is held by \"{theirs}\"\n\n"
            );
            waiter = owner;
        }
    }
    text
}
