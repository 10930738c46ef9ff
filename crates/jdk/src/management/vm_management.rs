//! `sun.management.VMManagementImpl` and `ClassLoadingImpl`.

use std::sync::atomic::Ordering::Relaxed;

use heap::Collector;
use logging::Tags;
use vm::bindings::{misc_vm, vm_management_impl};
use vm::{Env, Handle, Natives, Result, isolate, natives, thread, world};

use super::state::beans;
use crate::sys::clock;

const CLASS: &str = "sun/management/VMManagementImpl";

pub(super) const NATIVES: Natives = natives!(
    CLASS,
    [
        // Only later updates of JDK 25 have this one. No cache of HotSpot's is ever being recorded.
        ("endAOTRecording", "()Z", |_: &mut Env| false),
        ("getAvailableProcessors", "()I", crate::lang::system::available_processors),
        ("getDaemonThreadCount", "()I", |env: &mut Env| thread_counts(env).daemons as i32),
        ("getLiveThreadCount", "()I", |env: &mut Env| thread_counts(env).live as i32),
        ("getPeakThreadCount", "()I", |env: &mut Env| thread_counts(env).peak as i32),
        ("getProcessId", "()I", |_: &mut Env| std::process::id() as i32),
        ("getStartupTime", "()J", |_: &mut Env| start_millis()),
        ("getTotalClassCount", "()J", |_: &mut Env| i64::from(world().meta.loaded_classes.load(Relaxed))),
        ("getTotalCompileTime", "()J", |_: &mut Env| (isolate().compilation_nanos.load(Relaxed) / 1_000_000) as i64),
        ("getTotalThreadCount", "()J", |env: &mut Env| thread_counts(env).started as i64),
        ("getUnloadedClassCount", "()J", |_: &mut Env| i64::from(world().meta.unloaded_classes.load(Relaxed))),
        ("getUptime0", "()J", |_: &mut Env| isolate().heap.age().as_millis() as i64),
        ("getVerboseClass", "()Z", |_: &mut Env| isolate().config.log.is_verbose(Tags::ClassLoad)),
        ("getVerboseGC", "()Z", |_: &mut Env| isolate().config.log.is_verbose(Tags::Gc)),
        // That of the interface between the library and the VM, in JDK 25.
        ("getVersion0", "()Ljava/lang/String;", |_: &mut Env| "4.0".to_owned()),
        ("getVmArguments0", "()[Ljava/lang/String;", arguments),
        ("initOptionalSupportFields", "()V", declare_support),
        ("isThreadAllocatedMemoryEnabled", "()Z", |_: &mut Env| true),
        ("isThreadContentionMonitoringEnabled", "()Z", |_: &mut Env| beans().monitors_contention.load(Relaxed)),
        ("isThreadCpuTimeEnabled", "()Z", |_: &mut Env| true),
    ]
);

pub(super) const CLASS_LOADING: Natives = natives!(
    "sun/management/ClassLoadingImpl",
    [("setVerboseClass", "(Z)V", |_: &mut Env, on| isolate().config.log.set_verbose(Tags::ClassLoad, on)),]
);

/// When the VM started, since 1970.
pub(super) fn start_millis() -> i64 {
    (clock::wall_nanos() / 1_000_000) as i64 - isolate().heap.age().as_millis() as i64
}

fn thread_counts(env: &mut Env) -> thread::Counts {
    thread::start_deferred(env);
    thread::counts()
}

fn arguments<'s>(env: &mut Env<'s>) -> Result<Option<Handle<'s>>> {
    Ok(misc_vm::GET_RUNTIME_ARGUMENTS.call(env, &[])?.object())
}

fn declare_support(env: &mut Env) {
    for feature in [
        vm_management_impl::COMP_TIME_MONITORING_SUPPORT,
        vm_management_impl::CURRENT_THREAD_CPU_TIME_SUPPORT,
        vm_management_impl::OBJECT_MONITOR_USAGE_SUPPORT,
        vm_management_impl::OTHER_THREAD_CPU_TIME_SUPPORT,
        vm_management_impl::REMOTE_DIAGNOSTIC_COMMANDS_SUPPORT,
        vm_management_impl::SYNCHRONIZER_USAGE_SUPPORT,
        vm_management_impl::THREAD_ALLOCATED_MEMORY_SUPPORT,
        vm_management_impl::THREAD_CONTENTION_MONITORING_SUPPORT,
    ] {
        feature.set(env, true);
    }
}
