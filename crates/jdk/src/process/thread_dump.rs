//! Prints the stack of every thread, as `java` does on `SIGQUIT`. It runs no Java, so it works in a stuck program.

use std::io::Write;

use vm::bindings::{thread, thread_holder};
use vm::stack_dump::StackDump;
use vm::thread::{Status, stop_the_world};
use vm::{Env, Handle};

use super::waiting::{Waiting, deadlocks};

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
        let all = Waiting::of_all(env, threads);
        let stuck = deadlocks(&all, true).into_iter().map(|chain| describe_deadlock(env, &all, &chain));
        all.iter().map(|thread| describe(env, thread)).chain(stuck).collect::<String>()
    });
    let dump = format!("Full thread dump goblet ({}):\n\n{threads}", env!("CARGO_PKG_VERSION"));
    // There is nobody to tell that the output is closed.
    _ = env.blocking(|| std::io::stdout().write_all(dump.as_bytes()));
}

fn identify(object: Handle) -> String {
    format!("<{:#018x}> (a {})", object.get().offset(), object.class())
}

fn describe(env: &Env, waiting: &Waiting) -> String {
    let Waiting { thread, object, status, lock, .. } = *waiting;
    let state = STATES.iter().find(|(known, _)| *known as i32 == status).map_or("NEW", |(_, name)| name);
    let (name, id) = (env.thread_name(object), thread::TID.get(env, object));
    let priority = thread::HOLDER.get(env, object).map_or(0, |holder| thread_holder::PRIORITY.get(env, holder));
    let daemon = if thread.daemon { " daemon" } else { "" };
    let mut text = format!("\"{name}\" #{id}{daemon} prio={priority}\n   java.lang.Thread.State: {state}\n");
    let relation = match waiting {
        _ if waiting.is_parked() => "parking to wait for",
        _ if waiting.is_blocked() => "waiting to lock",
        _ => "waiting on",
    };
    let StackDump { frames, mut monitors } = StackDump::of_mounted(env, thread);
    monitors.sort_by_key(|held| held.depth.unwrap_or(usize::MAX));
    let mut monitors = monitors.into_iter().peekable();
    for (depth, frame) in frames.iter().enumerate() {
        text += &format!("\tat {frame}\n");
        text.extend(lock.filter(|_| depth == 0).map(|lock| format!("\t- {relation} {}\n", identify(lock))));
        while let Some(held) = monitors.next_if(|held| held.depth == Some(depth) || depth + 1 == frames.len()) {
            text += &format!("\t- locked {}\n", identify(held.object));
        }
    }
    text + "\n"
}

fn describe_deadlock(env: &Env, all: &[Waiting], chain: &[usize]) -> String {
    let links = chain.iter().filter_map(|&index| {
        let Waiting { object, lock, lock_owner, .. } = all[index];
        let (mine, lock, theirs) = (env.thread_name(object), identify(lock?), env.thread_name(lock_owner?));
        Some(format!("\"{mine}\":\n  waiting to lock {lock},\n  which is held by \"{theirs}\"\n\n"))
    });
    format!("Found one Java-level deadlock:\n=============================\n{}", links.collect::<String>())
}
