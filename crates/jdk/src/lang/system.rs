//! `java.lang.System`, `Runtime` and `Shutdown`.

use heap::Collector;
use vm::bindings::system;
use vm::{Env, Handle, Natives, gc, isolate, natives, nothing};

use super::array_copy::array_copy;
use crate::sys::clock;

pub(crate) const SYSTEM: Natives = natives!(
    "java/lang/System",
    [
        ("arraycopy", "(Ljava/lang/Object;ILjava/lang/Object;II)V", array_copy),
        ("currentTimeMillis", "()J", |_: &mut Env| clock::wall_millis()),
        ("identityHashCode", "(Ljava/lang/Object;)I", identity_hash_code),
        ("mapLibraryName", "(Ljava/lang/String;)Ljava/lang/String;", map_library_name),
        ("nanoTime", "()J", |_: &mut Env| clock::monotonic_nanos()),
        ("registerNatives", "()V", nothing),
        ("setErr0", "(Ljava/io/PrintStream;)V", |env: &mut Env, stream: Option<Handle>| system::ERR.set(env, stream)),
        ("setIn0", "(Ljava/io/InputStream;)V", |env: &mut Env, stream: Option<Handle>| system::IN.set(env, stream)),
        ("setOut0", "(Ljava/io/PrintStream;)V", |env: &mut Env, stream: Option<Handle>| system::OUT.set(env, stream)),
    ]
);

pub(crate) const RUNTIME: Natives = natives!(
    "java/lang/Runtime",
    [
        ("availableProcessors", "()I", available_processors),
        ("freeMemory", "()J", free_memory),
        ("gc", "()V", collect),
        ("maxMemory", "()J", |_: &mut Env| isolate().heap.statistics().max.cast_signed()),
        ("totalMemory", "()J", |_: &mut Env| isolate().heap.statistics().committed.cast_signed()),
    ]
);

pub(crate) const SHUTDOWN: Natives =
    natives!("java/lang/Shutdown", [("beforeHalt", "()V", nothing), ("halt0", "(I)V", halt),]);

fn identity_hash_code(env: &mut Env, object: Option<Handle>) -> i32 {
    object.map_or(0, |object| env.identity_hash(object))
}

fn map_library_name(env: &mut Env, name: Handle) -> String {
    format!("{}{}{}", std::env::consts::DLL_PREFIX, env.string(name), std::env::consts::DLL_SUFFIX)
}

/// An image must not depend on the machine that built it, so a build sees the one processor that it runs Java on.
pub(crate) fn available_processors(_: &mut Env) -> i32 {
    let options = crate::options();
    if options.building && crate::process::surroundings().is_none() {
        1
    } else {
        options.processors.unwrap_or_else(|| heap::available_processors() as i32)
    }
}

fn collect(env: &mut Env) {
    if crate::options().explicit_gc {
        match crate::options().switch("ExplicitGCInvokesConcurrent") {
            Some(true) => gc::collect_concurrently(env),
            _ => gc::collect(env),
        }
    }
}

fn free_memory(_: &mut Env) -> i64 {
    let statistics = isolate().heap.statistics();
    statistics.committed.saturating_sub(statistics.used).cast_signed()
}

fn halt(env: &mut Env, status: i32) {
    exit(env, status)
}

/// Ends the process without running shutdown hooks.
pub fn exit(env: &mut Env, status: i32) -> ! {
    env.isolate().listeners.each(|listener| listener.vm_ending(env));
    logging::log!(isolate().config.log, Info, GcExit, "{}", isolate().heap.statistics());
    // The exit handlers of native libraries may wait for threads that need a collection.
    env.blocking(|| std::process::exit(status))
}
