//! `com.sun.management.internal.OperatingSystemImpl`, and `CgroupMetrics`, which it asks first.

use vm::{Env, Natives, natives, nothing};

use super::state::{Subject, beans};
use crate::sys::clock;
use crate::sys::procfs::{self, Process};
use crate::sys::{call, fd};

pub(super) const NATIVES: Natives = natives!(
    "com/sun/management/internal/OperatingSystemImpl",
    [
        ("getCommittedVirtualMemorySize0", "()J", |_: &mut Env| figure(Process::own().map(|own| own.virtual_size))),
        ("getCpuLoad0", "()D", |_: &mut Env| load(Subject::Machine)),
        ("getFreeMemorySize0", "()J", |_: &mut Env| memory(|sizes| sizes.freeram)),
        ("getFreeSwapSpaceSize0", "()J", |_: &mut Env| memory(|sizes| sizes.freeswap)),
        ("getHostConfiguredCpuCount0", "()I", |_: &mut Env| processors(libc::_SC_NPROCESSORS_CONF)),
        ("getHostOnlineCpuCount0", "()I", |_: &mut Env| processors(libc::_SC_NPROCESSORS_ONLN)),
        ("getMaxFileDescriptorCount0", "()J", |_: &mut Env| figure(fd::limit().ok())),
        ("getOpenFileDescriptorCount0", "()J", |_: &mut Env| figure(procfs::open_descriptors())),
        ("getProcessCpuLoad0", "()D", |_: &mut Env| load(Subject::Process)),
        ("getProcessCpuTime0", "()J", |_: &mut Env| clock::read(libc::CLOCK_PROCESS_CPUTIME_ID) as i64),
        ("getSingleCpuLoad0", "(I)D", |_: &mut Env, _: vm::Handle, number| load(Subject::Processor(number))),
        ("getTotalMemorySize0", "()J", total_memory),
        ("getTotalSwapSpaceSize0", "()J", total_swap),
        ("initialize0", "()V", nothing),
    ]
);

pub(super) const CGROUP_METRICS: Natives = natives!(
    "jdk/internal/platform/CgroupMetrics",
    [
        ("getTotalMemorySize0", "()J", total_memory),
        ("getTotalSwapSize0", "()J", total_swap),
        ("isContainerized0", "()Z", is_containerized),
        ("isUseContainerSupport", "()Z", |_: &mut Env| true),
    ]
);

/// The beans say -1 where the system does not tell.
fn figure(value: Option<u64>) -> i64 {
    value.map_or(-1, |value| value as i64)
}

fn processors(which: i32) -> i32 {
    call::sysconf(which).map_or(-1, |count| count as i32)
}

fn memory(units: fn(&libc::sysinfo) -> u64) -> i64 {
    figure(call::output(call::sysinfo).ok().map(|sizes| units(&sizes) * u64::from(sizes.mem_unit)))
}

fn total_memory(_: &mut Env) -> i64 {
    memory(|sizes| sizes.totalram)
}

fn total_swap(_: &mut Env) -> i64 {
    memory(|sizes| sizes.totalswap)
}

/// Whether the process may use less than all of the machine.
pub fn is_containerized(env: &mut Env) -> bool {
    (heap::physical_memory().bytes as i64) < total_memory(env) || heap::available_processors() < heap::affinity()
}

/// The share of all processor time that the subject used since the last question about it, or else since boot.
fn load(subject: Subject) -> f64 {
    let label = if let Subject::Processor(number) = subject { format!("cpu{number} ") } else { "cpu ".to_owned() };
    let Some((busy, total)) = procfs::processor_times(&label) else { return -1.0 };
    let total = total.as_secs_f64();
    let used = if subject == Subject::Process { Process::own().map(|own| own.cpu_time) } else { Some(busy) };
    let Some(used) = used.map(|used| used.as_secs_f64()) else { return -1.0 };
    let (used_before, total_before) =
        beans().last_loads.lock().unwrap().insert(subject, (used, total)).unwrap_or_default();
    if total > total_before { ((used - used_before) / (total - total_before)).clamp(0.0, 1.0) } else { 0.0 }
}
