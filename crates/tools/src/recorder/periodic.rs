//! The VM's periodic events, which the library asks for by their ids.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use heap::Collector;
use jdk::sys::{clock, procfs};
use rustc_hash::{FxHashMap, FxHashSet};
use vm::bindings::system;
use vm::thread::{self, Counts};
use vm::{Component, Env, Result, isolate, world};

use super::events::{NOT_AVAILABLE, OLD_COLLECTOR, Totals, YOUNG_COLLECTOR};
use super::schema::Type;
use super::state::{Span, recorder};
use super::store;
use super::value::{Fields, Identity, fields};

/// One request for the events of a type.
#[derive(Clone, Copy)]
struct Request {
    event: &'static Type,
    time: i64,
}

impl Request {
    fn emit(self, env: &Env, values: Fields) {
        recorder().emit(env, self.event, Span::at(self.time), values);
    }
}

/// `JVM.emitEvent`. Returns whether goblet has that event.
pub(super) fn emit(env: &mut Env, id: i64, time: i64) -> Result<bool> {
    let Some((name, event)) = recorder().schema.with_id(id) else { return Ok(false) };
    let request = Request { event, time };
    let emit = |env: &Env, values: Fields| request.emit(env, values);
    match name.trim_start_matches("jdk.") {
        "JVMInformation" => vm_information(env, request)?,
        "InitialSystemProperty" => properties(env, request)?,
        "InitialEnvironmentVariable" => std::env::vars_os().for_each(|(name, value)| {
            emit(env, fields! { key: &*name.to_string_lossy(), value: &*value.to_string_lossy() });
        }),
        "OSInformation" => emit(env, fields! { osVersion: &system_version() }),
        "CPUInformation" => processors(env, request),
        "NativeLibrary" => libraries(env, request),
        "CPULoad" => load(env, request),
        "ThreadCPULoad" => thread_loads(env, request),
        "ThreadContextSwitchRate" => {
            let switches = procfs::numbers("/proc/stat", "ctxt ").first().map_or(0.0, |&count| count as f64);
            if let Some([switches, seconds, ..]) = change(Subject::Switches, [switches, seconds(time), 0.0, 0.0]) {
                emit(env, fields! { switchRate: switches / seconds });
            }
        }
        "PhysicalMemory" => {
            let total = memory("MemTotal:");
            emit(env, fields! { totalSize: total, usedSize: total - memory("MemAvailable:") });
        }
        "SwapSpace" => emit(env, fields! { totalSize: memory("SwapTotal:"), freeSize: memory("SwapFree:") }),
        "ResidentSetSize" => {
            let [size, peak] = ["VmRSS:", "VmHWM:"].map(|label| kilobytes("/proc/self/status", label));
            emit(env, fields! { size: size, peak: peak });
        }
        "JavaThreadStatistics" => {
            let Counts { live, daemons, started, peak } = thread::counts();
            emit(env, fields! { activeCount: live, daemonCount: daemons, accumulatedCount: started, peakCount: peak });
        }
        "ThreadAllocationStatistics" => thread::stop_the_world(env, |env, threads| {
            for (thread, object) in threads.iter().filter_map(|thread| Some((thread, thread.live_object(env)?))) {
                let identity = Identity::of(env, object, Some(thread));
                emit(env, fields! { allocated: thread.allocated_bytes(), thread: &identity });
            }
        }),
        "ThreadDump" => {
            let dump = jdk::ThreadDump { with_synchronizers: false, is_extended: false }.take(env);
            emit(env, fields! { result: &dump });
        }
        "ClassLoadingStatistics" => {
            let counts = &world().meta;
            let [loaded, unloaded] = [&counts.loaded_classes, &counts.unloaded_classes].map(|it| it.load(Relaxed));
            emit(env, fields! { loadedClassCount: loaded, unloadedClassCount: unloaded });
        }
        "CompilerConfiguration" => {
            emit(env, fields! { threadCount: jit::max_compiler_threads() as i32, tieredCompilation: true })
        }
        "CompilerStatistics" => compilations(env, request),
        name => return Ok(heap_event(env, name, request)),
    }
    recorder().store.catch_up(env);
    Ok(true)
}

fn heap_event(env: &Env, name: &str, request: Request) -> bool {
    let (heap, config) = (isolate().heap.statistics(), &isolate().config.heap);
    match name {
        "GCConfiguration" => {
            let values = fields! {
                youngCollector: YOUNG_COLLECTOR,
                oldCollector: OLD_COLLECTOR,
                parallelGCThreads: config.threads(),
                concurrentGCThreads: config.concurrent_threads(),
                usesDynamicGCThreads: true,
                isExplicitGCDisabled: !jdk::options().explicit_gc,
                isExplicitGCConcurrent: jdk::options().switch("ExplicitGCInvokesConcurrent") == Some(true),
                pauseTarget: config.pause_goal().as_millis() as i64,
            };
            request.emit(env, values);
        }
        "GCHeapConfiguration" => {
            let values = fields! {
                minSize: config.min_bytes.map_or(NOT_AVAILABLE, |bytes| bytes as i64),
                maxSize: heap.max,
                initialSize: config.initial_bytes.map_or(NOT_AVAILABLE, |bytes| bytes as i64),
                usesCompressedOops: true,
                compressedOopsMode: "Non-zero based",
                objectAlignment: abi::object::ALIGNMENT,
                heapAddressBits: u32::BITS,
            };
            request.emit(env, values);
        }
        "GCHeapMemoryUsage" => request.emit(env, fields! { used: heap.used, committed: heap.committed, max: heap.max }),
        "GCHeapMemoryPoolUsage" => {
            for (name, pool) in jdk::POOL_NAMES.into_iter().zip(heap.pools) {
                request.emit(env, fields! { name: name, used: pool.used, committed: pool.committed, max: -1 });
            }
        }
        _ => return false,
    }
    true
}

fn kilobytes(file: &str, label: &str) -> i64 {
    procfs::numbers(file, label).first().map_or(0, |&count| (count << 10) as i64)
}

/// A figure of the machine's memory, in bytes.
pub(super) fn memory(label: &str) -> i64 {
    kilobytes("/proc/meminfo", label)
}

fn property(env: &mut Env, name: &str) -> Result<Option<String>> {
    let name = env.new_string(name)?;
    Ok(system::GET_PROPERTY.call(env, &[name.into()])?.object().map(|value| env.string(value)))
}

fn vm_information(env: &mut Env, request: Request) -> Result<()> {
    let mut text = |name| property(env, name).map(Option::unwrap_or_default);
    let (name, command) = (text("java.vm.name")?, text("sun.java.command")?);
    let version = format!("{name} ({}) for JRE ({})", text("java.vm.version")?, text("java.runtime.version")?);
    let (arguments, now) = (jdk::options().vm_arguments.join(" "), store::now());
    let values = fields! {
        jvmName: &name,
        jvmVersion: &version,
        jvmArguments: Some(&arguments).filter(|arguments| !arguments.is_empty()),
        javaArguments: &command,
        jvmStartTime: (now.nanos - now.ticks) / 1_000_000,
        pid: std::process::id(),
    };
    request.emit(env, values);
    Ok(())
}

/// Those that the VM and its options set, as on HotSpot.
fn properties(env: &mut Env, request: Request) -> Result<()> {
    const OF_THE_VM: &str = "java.class.path java.home java.library.path java.vm.info java.vm.name java.vm.vendor \
        java.vm.version java.vm.specification.name java.vm.specification.vendor java.vm.specification.version";
    let mut seen = FxHashSet::default();
    for (name, value) in jdk::options().properties.iter().rev().filter(|(name, _)| seen.insert(name.as_str())) {
        request.emit(env, fields! { key: name, value: value });
    }
    for name in OF_THE_VM.split_whitespace().filter(|name| !seen.contains(name)) {
        property(env, name)?.inspect(|value| request.emit(env, fields! { key: name, value: value }));
    }
    Ok(())
}

fn read(path: &str) -> String {
    std::fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).unwrap_or_default()
}

fn system_version() -> String {
    let kernel = ["ostype", "osrelease", "version"].map(|name| read(&format!("/proc/sys/kernel/{name}")));
    let release = read("/etc/os-release");
    let name = release.lines().find_map(|line| line.strip_prefix("PRETTY_NAME=")).unwrap_or_default();
    format!(
        "{}\nuname: {} {}\n",
        name.trim_matches('"'),
        kernel.each_ref().map(|it| it.trim()).join(" "),
        std::env::consts::ARCH
    )
}

fn processors(env: &Env, request: Request) {
    let text = read("/proc/cpuinfo");
    let value = |block: &str, label: &str| {
        let mut pairs = block.lines().filter_map(|line| line.split_once(':'));
        pairs.find(|(name, _)| name.trim() == label).map(|(_, value)| value.trim().to_owned())
    };
    let blocks: Vec<_> = text.split("\n\n").filter(|block| value(block, "processor").is_some()).collect();
    let distinct = |labels: &[&str]| {
        let keys = blocks.iter().map(|block| labels.iter().map(|label| value(block, label)).collect::<Vec<_>>());
        keys.collect::<FxHashSet<_>>().len()
    };
    let (model, features) = (value(&text, "model name"), value(&text, "flags"));
    let values = fields! {
        cpu: model.as_deref().unwrap_or(std::env::consts::ARCH),
        description: features.as_ref(),
        sockets: distinct(&["physical id"]),
        cores: distinct(&["physical id", "core id"]),
        hwThreads: blocks.len(),
    };
    request.emit(env, values);
}

fn libraries(env: &Env, request: Request) {
    let maps = read("/proc/self/maps");
    // By path: the lowest and highest address, and whether a part is executable.
    let mut files = std::collections::BTreeMap::<&str, (u64, u64, bool)>::new();
    let mapping = |line| {
        let ((range, rest), path) = (str::split_once(line, ' ')?, &line[str::find(line, '/')?..]);
        let (start, end) = range.split_once('-')?;
        Some((path, u64::from_str_radix(start, 16).ok()?, u64::from_str_radix(end, 16).ok()?, rest.get(2..3)? == "x"))
    };
    for (path, start, end, has_code) in maps.lines().filter_map(mapping) {
        let file = files.entry(path).or_insert((start, end, false));
        (file.1, file.2) = (end, file.2 || has_code);
    }
    for (path, (start, end, _)) in files.into_iter().filter(|(_, file)| file.2) {
        request.emit(env, fields! { name: path, baseAddress: start, topAddress: end });
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Processors,
    Switches,
    Thread(i64),
}

/// The last readings of the counters whose rates are reported.
#[derive(Default)]
struct Readings(Mutex<FxHashMap<Subject, [f64; 4]>>);

impl Component for Readings {}

/// How much the counters have grown, unless this is their first reading.
fn change(subject: Subject, now: [f64; 4]) -> Option<[f64; 4]> {
    let before = isolate().state::<Readings>().0.lock().unwrap().insert(subject, now)?;
    Some(std::array::from_fn(|index| now[index] - before[index]))
}

fn seconds(nanos: i64) -> f64 {
    Duration::from_nanos(nanos as u64).as_secs_f64()
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole).clamp(0.0, 1.0) } else { 0.0 }
}

fn load(env: &Env, request: Request) {
    let (Some((busy, total)), Some(own)) = (procfs::processor_times("cpu "), procfs::Process::own()) else { return };
    let times = [own.user_time, own.cpu_time - own.user_time, busy, total].map(|time| time.as_secs_f64());
    if let Some([user, system, busy, total]) = change(Subject::Processors, times) {
        let (user, system) = (share(user, total), share(system, total));
        let machine = share(busy, total).max(user + system).min(1.0);
        request.emit(env, fields! { jvmUser: user, jvmSystem: system, machineTotal: machine });
    }
}

fn thread_loads(env: &Env, request: Request) {
    let (processors, mut alive) = (heap::available_processors() as f64, FxHashSet::default());
    for thread in thread::all_threads() {
        let time = |with_system| clock::task_nanos(thread.os_id.load(Relaxed), with_system).map(seconds);
        let (Some(object), Some(user), Some(both)) = (thread.live_object(env), time(false), time(true)) else {
            continue;
        };
        let identity = Identity::of(env, object, Some(&thread));
        alive.insert(Subject::Thread(identity.key));
        // A thread's first figures are for all the time since the VM started.
        let now = [user, both, seconds(request.time), 0.0];
        let [user, both, elapsed, _] = change(Subject::Thread(identity.key), now).unwrap_or(now);
        if both > 0.0 {
            let (user, system) =
                (share(user.min(both), elapsed * processors), share(both - user, elapsed * processors));
            request.emit(env, fields! { eventThread: &identity, user: user, system: system });
        }
    }
    let is_current = |subject: &Subject| !matches!(subject, Subject::Thread(_)) || alive.contains(subject);
    isolate().state::<Readings>().0.lock().unwrap().retain(|subject, _| is_current(subject));
}

fn compilations(env: &Env, request: Request) {
    let totals = isolate().state::<Totals>().compilations.lock().unwrap().clone();
    let values = fields! {
        compileCount: totals.whole.0 + totals.from_loops.0,
        bailoutCount: totals.failed,
        osrCompileCount: totals.from_loops.0,
        standardCompileCount: totals.whole.0,
        osrBytesCompiled: totals.from_loops.1,
        standardBytesCompiled: totals.whole.1,
        nmethodsSize: totals.code_bytes,
        nmethodCodeSize: totals.code_bytes,
        peakTimeSpent: totals.longest.as_millis() as u64,
        totalTimeSpent: isolate().compilation_nanos.load(Relaxed) / 1_000_000,
    };
    request.emit(env, values);
}
