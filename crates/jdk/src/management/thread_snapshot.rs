//! `jdk.internal.vm.ThreadSnapshot`, behind `HotSpotDiagnosticMXBean.dumpThreads`. It covers virtual threads too.
//!
//! The dump lists a monitor under the frame that entered it, which goblet does not record. So it has none.

use vm::thread::{self, Status};
use vm::{Env, Handle, JavaField, Natives, Result, natives};

type Object = Option<Handle>;

const CLASS: &str = "jdk/internal/vm/ThreadSnapshot";
const VIRTUAL_THREAD: &str = "java/lang/VirtualThread";

pub(super) const NATIVES: Natives =
    natives!(CLASS, [("create", "(Ljava/lang/Thread;)Ljdk/internal/vm/ThreadSnapshot;", create),]);

static NAME: JavaField<Object> = JavaField::new(CLASS, "name");
static STATUS: JavaField<i32> = JavaField::new(CLASS, "threadStatus");
static CARRIER: JavaField<Object> = JavaField::new(CLASS, "carrierThread");
static STACK_TRACE: JavaField<Object> = JavaField::new(CLASS, "stackTrace");
static BLOCKER_TYPE: JavaField<i32> = JavaField::new(CLASS, "blockerTypeOrdinal");
static BLOCKER: JavaField<Object> = JavaField::new(CLASS, "blockerObject");
static PARK_BLOCKER: JavaField<Object> = JavaField::new("java/lang/Thread", "parkBlocker");
static MOUNTED_ON: JavaField<Object> = JavaField::new(VIRTUAL_THREAD, "carrierThread");
static ORDINAL: JavaField<i32> = JavaField::new("java/lang/Enum", "ordinal");

/// By the ordinal of `Thread.State`. A thread that is not alive has no snapshot.
const STATUSES: [Option<Status>; 6] =
    [None, Some(Status::Runnable), Some(Status::Blocked), Some(Status::Waiting), Some(Status::TimedWaiting), None];

/// The library's `BlockerLockType`.
enum Blocker {
    Parked,
    Entering,
    Waiting,
}

fn create(env: &mut Env, thread: Handle) -> Result<Object> {
    let mut ask = |method, result| Ok(env.call_method(thread, method, &format!("(){result}"), &[])?.object());
    let name = ask("getName", "Ljava/lang/String;")?;
    let trace = ask("getStackTrace", "[Ljava/lang/StackTraceElement;")?;
    let state = ask("threadState", "Ljava/lang/Thread$State;")?.expect("every thread has one");
    let Some(status) = STATUSES[ORDINAL.get(env, state) as usize] else { return Ok(None) };

    let snapshot = env.construct(CLASS, "()V", &[])?;
    NAME.set(snapshot, name);
    STATUS.set(snapshot, status as i32);
    STACK_TRACE.set(snapshot, trace);
    if thread.class().name == VIRTUAL_THREAD {
        CARRIER.set(snapshot, MOUNTED_ON.get(env, thread));
    }
    let (kind, blocker) = match thread::find(env, thread).and_then(|thread| thread.blocked_on(env)) {
        None => (Blocker::Parked, PARK_BLOCKER.get(env, thread)),
        monitor if matches!(status, Status::Blocked) => (Blocker::Entering, monitor),
        monitor => (Blocker::Waiting, monitor),
    };
    BLOCKER_TYPE.set(snapshot, kind as i32);
    BLOCKER.set(snapshot, blocker);
    Ok(Some(snapshot))
}
