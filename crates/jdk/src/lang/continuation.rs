//! `jdk.internal.vm.Continuation`, and `java.lang.VirtualThread` on top of it.

use vm::continuation::{self, Pinned};
use vm::{Env, Natives, monitor, natives, nothing};

pub(crate) const SUPPORT: Natives =
    natives!("jdk/internal/vm/ContinuationSupport", [("isSupported0", "()Z", |_: &mut Env| true),]);

pub(crate) const CONTINUATION: Natives = natives!(
    "jdk/internal/vm/Continuation",
    [
        ("doYield", "()I", |env: &mut Env| continuation::suspend(env).map(number)),
        ("enterSpecial", "(Ljdk/internal/vm/Continuation;ZZ)V", continuation::enter),
        ("isPinned0", "(Ljdk/internal/vm/ContinuationScope;)I", |env: &mut Env| number(continuation::pinned(env))),
        ("pin", "()V", |env: &mut Env| continuation::pin(env, 1)),
        ("registerNatives", "()V", nothing),
        ("unpin", "()V", |env: &mut Env| continuation::pin(env, -1)),
    ]
);

pub(crate) const VIRTUAL_THREAD: Natives = natives!(
    "java/lang/VirtualThread",
    [
        // These six only tell agents and the flight recorder.
        ("notifyJvmtiDisableSuspend", "(Z)V", nothing),
        ("notifyJvmtiEnd", "()V", report_end),
        ("notifyJvmtiMount", "(Z)V", nothing),
        ("notifyJvmtiStart", "()V", report_start),
        ("notifyJvmtiUnmount", "(Z)V", nothing),
        ("postPinnedEvent", "(Ljava/lang/String;)V", nothing),
        ("registerNatives", "()V", nothing),
        ("takeVirtualThreadListToUnblock", "()Ljava/lang/VirtualThread;", monitor::take_woken),
    ]
);

fn report_start(env: &mut Env) {
    env.isolate().listeners.each(|listener| listener.virtual_thread_started(env));
}

fn report_end(env: &mut Env) {
    env.isolate().listeners.each(|listener| listener.virtual_thread_ending(env));
}

fn number(pinned: Option<Pinned>) -> i32 {
    pinned.map_or(0, |reason| reason as i32)
}
