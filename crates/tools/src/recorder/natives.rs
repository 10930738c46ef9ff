//! `jdk.jfr.internal.JVM`.

use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use vm::bindings::{class, input_stream, jfr_jvm, thread};
use vm::{Class, Component, Env, Handle, Link, Natives, Result, isolate, natives, nothing};

use super::chunk::TICKS_PER_SECOND;
use super::constants::class_id;
use super::schema::{Schema, Type};
use super::state::{Recorder, Span, recorder};
use super::store::{now, ticks};
use super::value::fields;
use super::{event_classes, events, log, method_tracing, periodic, sampler, writer};

pub(crate) const NATIVES: &[Natives] = &[natives!(
    "jdk/jfr/internal/JVM",
    [
        ("registerNatives", "()V", load_schema),
        ("createJFR", "(Z)Z", |_: &mut Env, simulates_failure: bool| !simulates_failure),
        ("destroyJFR", "()Z", |_: &mut Env| true),
        ("isAvailable", "()Z", |_: &mut Env| true),
        ("isProduct", "()Z", |_: &mut Env| true),
        ("abort", "(Ljava/lang/String;)V", abort),
        ("uncaughtException", "(Ljava/lang/Thread;Ljava/lang/Throwable;)V", uncaught_exception),
        // The process.
        ("getPid", "()Ljava/lang/String;", |_: &mut Env| std::process::id().to_string()),
        ("isContainerized", "()Z", jdk::is_containerized),
        ("hostTotalMemory", "()J", |_: &mut Env| periodic::memory("MemTotal:")),
        ("hostTotalSwapMemory", "()J", |_: &mut Env| periodic::memory("SwapTotal:")),
        ("counterTime", "()J", |_: &mut Env| ticks()),
        ("nanosNow", "()J", |_: &mut Env| now().nanos),
        ("getTicksFrequency", "()J", |_: &mut Env| TICKS_PER_SECOND),
        ("getTimeConversionFactor", "()D", |_: &mut Env| 1.0),
        // The log.
        ("subscribeLogLevel", "(Ljdk/jfr/internal/LogTag;I)V", log::subscribe),
        ("log", "(IILjava/lang/String;)V", log::message),
        ("logEvent", "(I[Ljava/lang/String;Z)V", log::event),
        // Chunks.
        ("beginRecording", "()V", begin),
        ("endRecording", "()V", |env: &mut Env| recorder().store.end(env)),
        ("isRecording", "()Z", |_: &mut Env| recorder().store.is_recording()),
        ("setOutput", "(Ljava/lang/String;)V", set_output),
        ("flush", "()V", |env: &mut Env| recorder().store.flush(env)),
        ("markChunkFinal", "()V", |_: &mut Env| recorder().store.stage().is_final = true),
        ("shouldRotateDisk", "()Z", |_: &mut Env| recorder().store.stage().should_rotate()),
        ("getChunkStartNanos", "()J", |_: &mut Env| recorder().store.stage().chunk_start),
        ("storeMetadataDescriptor", "([B)V", |env: &mut Env, bytes: Handle| {
            recorder().store.stage().set_metadata(env.elements(bytes).to_vec());
        }),
        // Options. All threads share one stage, so only the total of the buffers matters.
        ("setFileNotification", "(J)V", |_: &mut Env, size: i64| recorder().store.stage().max_chunk_size =
            size as usize),
        ("setMemorySize", "(J)V", set_memory_size),
        ("setGlobalBufferCount", "(J)V", nothing),
        ("setGlobalBufferSize", "(J)V", nothing),
        ("setThreadBufferSize", "(J)V", nothing),
        ("setStackDepth", "(I)V", |_: &mut Env, depth: i32| {
            recorder().stack_depth.store(depth.clamp(1, MAX_STACK_DEPTH) as usize, Relaxed);
        }),
        ("setRepositoryLocation", "(Ljava/lang/String;)V", nothing),
        ("setDumpPath", "(Ljava/lang/String;)V", |env: &mut Env, path: Option<Handle>| {
            *isolate().state::<DumpPath>().0.lock().unwrap() = path.map(|path| env.string(path)).unwrap_or_default();
        }),
        ("getDumpPath", "()Ljava/lang/String;", |_: &mut Env| isolate().state::<DumpPath>().0.lock().unwrap().clone()),
        // The settings of the VM's events.
        ("setEnabled", "(JZ)V", |_: &mut Env, id, on| {
            change(id, |it| it.is_enabled.store(on, Relaxed));
        }),
        ("setStackTraceEnabled", "(JZ)V", |_: &mut Env, id, on| {
            change(id, |it| it.has_stack_trace.store(on, Relaxed));
        }),
        ("setThreshold", "(JJ)Z", |_: &mut Env, id, ticks| change(id, |it| it.threshold.store(ticks, Relaxed))),
        ("setThrottle", "(JJJ)Z", set_throttle),
        ("setMethodSamplingPeriod", "(JJ)V", |_: &mut Env, id, millis: i64| {
            change(id, |it| sampler::set_period(it, Duration::from_millis(millis.max(0) as u64)));
        }),
        ("setCPUPeriod", "(J)V", |_: &mut Env, nanos: i64| set_cpu_period(Duration::from_nanos(nanos.max(0) as u64))),
        ("setCPURate", "(D)V", |_: &mut Env, rate: f64| {
            set_cpu_period(Duration::try_from_secs_f64(heap::available_processors() as f64 / rate).unwrap_or_default());
        }),
        // These are for events that goblet does not have.
        ("setCutoff", "(JJ)Z", |_: &mut Env| false),
        ("setMiscellaneous", "(JJ)V", nothing),
        ("emitOldObjectSamples", "(JZZ)V", nothing),
        // Events that the library asks for.
        ("emitEvent", "(JJJ)Z", periodic::emit),
        ("emitDataLoss", "(J)V", |env: &mut Env, bytes: i64| {
            recorder().offer(env, "jdk.DataLoss", Span::at(ticks()), fields! { amount: bytes, total: bytes });
        }),
        // Threads that make no events.
        ("exclude", "(Ljava/lang/Thread;)V", |env: &mut Env, it| recorder()
            .set_excluded(thread::TID.get(env, it), true)),
        ("include", "(Ljava/lang/Thread;)V", |env: &mut Env, it| recorder()
            .set_excluded(thread::TID.get(env, it), false)),
        ("isExcluded", "(Ljava/lang/Thread;)Z", |env: &mut Env, it| recorder().is_excluded(thread::TID.get(env, it))),
        // Types and event classes.
        ("getTypeId", "(Ljava/lang/String;)J", |env: &mut Env, name| {
            recorder().schema.named(&env.string(name)).map_or(-1, |it| it.id as i64)
        }),
        ("getTypeId", "(Ljava/lang/Class;)J", |_: &mut Env, class: Link<Class>| class_id(class) as i64),
        ("getAllEventClasses", "()Ljava/util/List;", event_classes::all),
        ("getUnloadedEventClassCount", "()J", event_classes::unloaded_count),
        ("getConfiguration", "(Ljava/lang/Class;)Ljava/lang/Object;", event_classes::configuration),
        (
            "setConfiguration",
            "(Ljava/lang/Class;Ljdk/jfr/internal/event/EventConfiguration;)Z",
            event_classes::set_configuration
        ),
        ("isExcluded", "(Ljava/lang/Class;)Z", event_classes::is_excluded),
        ("isInstrumented", "(Ljava/lang/Class;)Z", event_classes::is_instrumented),
        ("retransformClasses", "([Ljava/lang/Class;)V", event_classes::retransform),
        // A class is always instrumented by redefinition, when its event is enabled.
        ("getAllowedToDoEventRetransforms", "()Z", |_: &mut Env| true),
        ("setForceInstrumentation", "(Z)V", nothing),
        (
            "setMethodTraceFilters",
            "([Ljava/lang/String;[Ljava/lang/String;[Ljava/lang/String;[I)[J",
            method_tracing::set_filters
        ),
        ("drainStaleMethodTracerIds", "()[J", method_tracing::take_stale),
        // Events that Java writes.
        ("getEventWriter", "()Ljdk/jfr/internal/event/EventWriter;", writer::get),
        ("newEventWriter", "()Ljdk/jfr/internal/event/EventWriter;", writer::create),
        ("flush", "(Ljdk/jfr/internal/event/EventWriter;II)V", writer::flush),
        ("commit", "(J)J", writer::commit),
        ("getClassId", "(Ljava/lang/Class;)J", writer::class_key),
        ("getThreadId", "(Ljava/lang/Thread;)J", writer::thread_key),
        ("getStackTraceId", "(IJ)J", writer::trace_key),
        ("addStringConstant", "(JLjava/lang/String;)Z", writer::add_string),
        ("registerStackFilter", "([Ljava/lang/String;[Ljava/lang/String;)J", writer::add_stack_filter),
        ("unregisterStackFilter", "(J)V", writer::remove_stack_filter),
    ]
)];

/// HotSpot's limits.
pub(super) const MAX_STACK_DEPTH: i32 = 2048;
const MIN_MEMORY_SIZE: i64 = 1 << 20;

/// Only `JFR.configure` shows it.
#[derive(Default)]
struct DumpPath(Mutex<String>);

impl Component for DumpPath {}

fn load_schema(env: &mut Env) -> Result<()> {
    const RESOURCE: &str = "/jdk/jfr/internal/types/metadata.bin";
    if isolate().config.building {
        return Err(env.throw("java/lang/UnsupportedOperationException", "Flight Recorder cannot start during a build"));
    }
    let (anchor, name) = (jfr_jvm::CLASS.load(env)?, env.new_string(RESOURCE)?);
    let stream = class::GET_RESOURCE_AS_STREAM.call(env, env.mirror(anchor), &[name.into()])?.object();
    let bytes = stream.map(|stream| input_stream::READ_ALL_BYTES.call(env, stream, &[])).transpose()?;
    let schema = bytes.and_then(|bytes| Schema::parse(env.elements(bytes.object()?)).ok());
    let schema = schema.ok_or_else(|| env.throw("java/lang/InternalError", format!("cannot read {RESOURCE}")))?;
    events::listen(env.isolate().add_state(Recorder::new(schema)));
    event_classes::add_earlier(env);
    Ok(())
}

fn abort(env: &mut Env, message: Option<Handle>) {
    vm::fatal(&format!("Flight Recorder cannot go on: {}", message.map(|it| env.string(it)).unwrap_or_default()))
}

fn uncaught_exception(env: &mut Env, thread: Handle, exception: Handle) {
    log::error(&format!("Exception in thread \"{}\": {}", env.thread_name(thread), env.describe(exception)));
}

fn begin(env: &mut Env) {
    let recorder = recorder();
    if !recorder.store.is_recording() {
        recorder.sessions.fetch_add(1, Relaxed);
        recorder.store.begin(env);
    }
}

fn set_output(env: &mut Env, path: Option<Handle>) {
    let path = path.map(|path| PathBuf::from(env.string(path)));
    recorder().store.set_output(env, path);
}

fn set_memory_size(_: &mut Env, size: i64) {
    recorder().store.stage().memory_size = size.max(MIN_MEMORY_SIZE) as usize;
}

/// Returns whether there is such a type.
fn change(id: i64, change: impl FnOnce(&Type)) -> bool {
    recorder().schema.with_id(id).map(|(_, event)| change(event)).is_some()
}

/// A negative count lets all events through.
fn set_throttle(_: &mut Env, id: i64, count: i64, millis: i64) -> bool {
    let spacing = if count < 0 { Some(0) } else { millis.saturating_mul(1_000_000).checked_div(count) };
    change(id, |event| event.spacing.store(spacing.unwrap_or(i64::MAX), Relaxed))
}

fn set_cpu_period(period: Duration) {
    recorder().schema.named(sampler::CPU_TIME).inspect(|event| sampler::set_period(event, period));
}
