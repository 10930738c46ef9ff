//! The stack of every thread, in the format of `jstack`, which analyzers parse. It runs no Java, so it works in a stuck
//! program.

use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;

use logging::CalendarTime;
use vm::bindings::{thread, thread_holder};
use vm::frame::Activation;
use vm::stack_dump::StackDump;
use vm::thread::{Status, stop_the_world};
use vm::{Class, Env, Handle, Known, Link};

use super::waiting::{Waiting, deadlocks, owned_synchronizers};
use crate::options::vm_property;
use crate::sys::{clock, procfs};

/// Each with what the first line of a thread says, and the second.
const STATES: [(Status, &str, &str); 8] = [
    (Status::Runnable, "runnable", "RUNNABLE"),
    (Status::Sleeping, "waiting on condition", "TIMED_WAITING (sleeping)"),
    (Status::Waiting, "in Object.wait()", "WAITING (on object monitor)"),
    (Status::TimedWaiting, "in Object.wait()", "TIMED_WAITING (on object monitor)"),
    (Status::Parked, "waiting on condition", "WAITING (parking)"),
    (Status::TimedParked, "waiting on condition", "TIMED_WAITING (parking)"),
    (Status::Blocked, "waiting for monitor entry", "BLOCKED (on object monitor)"),
    (Status::Terminated, "runnable", "TERMINATED"),
];

/// What a dump shows beyond the stacks.
#[derive(Clone, Copy, Default)]
pub struct ThreadDump {
    /// The locks of `java.util.concurrent` that each thread holds. Finding them reads the whole heap.
    pub with_synchronizers: bool,
    /// What each thread has allocated.
    pub is_extended: bool,
}

/// As `java` does on `SIGQUIT`.
pub fn print_threads(env: &mut Env) {
    let dump = ThreadDump::default().take(env);
    // There is nobody to tell that the output is closed.
    _ = env.blocking(|| std::io::stdout().write_all(dump.as_bytes()));
}

impl ThreadDump {
    pub fn take(self, env: &mut Env) -> String {
        let [name, version, mode] = ["java.vm.name", "java.vm.version", "java.vm.info"].map(vm_property);
        let time = CalendarTime::local().to_seconds(' ', ':');
        let mut text = format!("{time}\nFull thread dump {name} ({version} {mode}):\n\n");
        stop_the_world(env, |env, threads| {
            let all = Waiting::of_all(env, threads);
            let owned = self.with_synchronizers.then(|| owned_synchronizers(env));
            for waiting in &all {
                text += &self.heading(env, waiting);
                text += &stack(env, waiting);
                if let Some(owned) = &owned {
                    let locks = owned.get(&waiting.mounted(env).unwrap_or(waiting.object).get().bits());
                    let lines =
                        |locks: &Vec<Handle>| locks.iter().map(|&it| format!("\t- {}\n", identify(it))).collect();
                    text += "\n   Locked ownable synchronizers:\n";
                    text += &locks.map_or("\t- None\n".to_owned(), lines);
                }
                text += "\n";
            }
            let stuck = deadlocks(&all, true);
            text.extend(stuck.iter().map(|chain| describe_deadlock(env, &all, chain)));
            match stuck.len() {
                0 => {}
                1 => text += "Found 1 deadlock.\n\n",
                count => text += &format!("Found {count} deadlocks.\n\n"),
            }
        });
        text
    }

    fn heading(self, env: &Env, waiting: &Waiting) -> String {
        let Waiting { thread, object, status, .. } = *waiting;
        let (name, id) = (env.thread_name(object), thread::TID.get(env, object));
        let priority = thread::HOLDER.get(env, object).map_or(0, |holder| thread_holder::PRIORITY.get(env, holder));
        let daemon = if thread.daemon { " daemon" } else { "" };
        let millis = clock::thread_nanos(thread.os_thread.load(Relaxed), true) as f64 / 1e6;
        let kernel_id = thread.os_id.load(Relaxed);
        let age = procfs::Process::find(kernel_id.into()).map_or(0.0, |it| it.age().as_secs_f64());
        let extra =
            if self.is_extended { format!(" allocated={}K", thread.allocated_bytes() >> 10) } else { String::new() };
        let first = format!(
            "\"{name}\" #{id} [{kernel_id}]{daemon} prio={priority} os_prio=0 cpu={millis:.2}ms elapsed={age:.2}s{extra} \
             tid={:#018x} nid={kernel_id}",
            std::ptr::from_ref(thread).addr()
        );
        let top = thread.frames().next().map_or(0, |frame| frame.sp);
        if let Some(mounted) = waiting.mounted(env) {
            return format!("{first}  [{top:#018x}]\n   Carrying virtual thread #{}\n", thread::TID.get(env, mounted));
        }
        let known = STATES.into_iter().find(|&(known, ..)| known as i32 == status);
        let (_, activity, state) = known.unwrap_or((Status::New, "runnable", "NEW"));
        format!("{first} {activity}  [{top:#018x}]\n   java.lang.Thread.State: {state}\n")
    }
}

/// A carrier's own frames come before those of its virtual thread.
fn stack(env: &Env, waiting: &Waiting) -> String {
    let newest = frames(StackDump::of_mounted(env, waiting.thread), Some(waiting));
    let Some(mounted) = waiting.mounted(env) else { return newest };
    let own = frames(StackDump::of_carrier(env, waiting.thread, usize::MAX), None);
    format!("{own}   Mounted virtual thread #{}\n{newest}", thread::TID.get(env, mounted))
}

fn frames(dump: StackDump, waiting: Option<&Waiting>) -> String {
    let StackDump { frames, monitors, released } = dump;
    let is_in_wait = frames.first().is_some_and(|top| top.method.name == "wait0");
    let relation = match waiting {
        Some(waiting) if waiting.is_parked() => "parking to wait for ",
        Some(waiting) if waiting.is_blocked() && is_in_wait => "waiting to re-lock in wait()",
        Some(waiting) if waiting.is_blocked() => "waiting to lock",
        _ => "waiting on",
    };
    // As on `java`, the frame that entered a monitor shows it even while `Object.wait` has released it.
    let mut monitors = [released, monitors].concat();
    monitors.sort_by_key(|held| held.depth.unwrap_or(usize::MAX));
    let (mut monitors, mut text) = (monitors.into_iter().peekable(), String::new());
    for (depth, &frame) in frames.iter().enumerate() {
        text += &describe_frame(frame);
        let awaited = waiting.filter(|_| depth == 0).and_then(|waiting| waiting.lock);
        text.extend(awaited.map(|lock| format!("\t- {relation} {}\n", identify(lock))));
        while let Some(held) = monitors.next_if(|held| held.depth == Some(depth) || depth + 1 == frames.len()) {
            text += &format!("\t- locked {}\n", identify(held.object));
        }
    }
    text
}

fn describe_frame(frame: Activation) -> String {
    let place = module_of(frame.method.holder).map_or("(".to_owned(), |module| format!("({module}/"));
    format!("\tat {}\n", frame.to_string().replacen('(', &place, 1))
}

/// Such as `java.base@25.0.1`. `None` for an unnamed module.
pub fn module_of(class: Link<Class>) -> Option<String> {
    let module = class.module();
    let version = module.version.get().map(|version| format!("@{}", String::from_utf8_lossy(version.as_slice())));
    Some(format!("{}{}", module.name?, version.unwrap_or_default()))
}

fn address(object: Handle) -> String {
    format!("{:#018x}", object.get().offset())
}

fn identify(object: Handle) -> String {
    let subject = (object.class() == Known::Class.class()).then(|| format!(" for {}", object.as_class()));
    format!("<{}> (a {}{})", address(object), object.class(), subject.unwrap_or_default())
}

fn describe_deadlock(env: &Env, all: &[Waiting], chain: &[usize]) -> String {
    let mut text = "\nFound one Java-level deadlock:\n=============================\n".to_owned();
    let threads = chain.iter().map(|&index| (&all[index], env.thread_name(all[index].object)));
    for (waiting, name) in threads.clone() {
        let Some((lock, owner)) = waiting.lock.zip(waiting.lock_owner) else { continue };
        let (place, class) = (address(lock), lock.class());
        let wish = match waiting.is_parked() {
            true => format!("waiting for ownable synchronizer {place}, (a {class})"),
            false => format!("waiting to lock monitor {place} (object {place}, a {class})"),
        };
        text += &format!("\"{name}\":\n  {wish},\n  which is held by \"{}\"\n\n", env.thread_name(owner));
    }
    text +=
        "Java stack information for the threads listed above:\n===================================================\n";
    text.extend(threads.map(|(waiting, name)| format!("\"{name}\":\n{}", stack(env, waiting))));
    text + "\n"
}
