//! Turns what the VM reports into events.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use abi::ThreadLocal::{AllocationEnd, AllocationTop};
use abi::object::REF_SHIFT;
use heap::{Cause, Collector, Phase, Pools, Report};
use vm::bindings::{jfr_hidden_wait, thread};
use vm::listener::{Compilation, Listener, Wait};
use vm::thread::Thread;
use vm::{Class, Component, Env, Handle, Link, isolate};

use super::state::{Recorder, Span, current_identity, local};
use super::store::ticks;
use super::value::{Identity, Value, fields};
use super::{event_classes, method_tracing, sampler, writer};

/// What a time or a size is when there is none.
pub(super) const NOT_AVAILABLE: i64 = i64::MIN;

/// Tools know a collection's kind by these names of G1's.
pub(super) const YOUNG_COLLECTOR: &str = "G1New";
pub(super) const OLD_COLLECTOR: &str = "G1Old";
const FULL_COLLECTOR: &str = "G1Full";

/// What a thread's next events need from its past.
#[derive(Default)]
pub(super) struct History {
    /// Its parent, and the key of that one's stack trace with the epoch for which the key is good.
    origin: Mutex<Option<(Arc<Identity>, u64, u64)>>,
    /// The threads that last released a monitor to it, and notified it.
    wakers: Mutex<[Option<Arc<Identity>>; 2]>,
    /// All the memory that it had taken from the heap at its last report, and where its buffer ended then.
    claimed_bytes: AtomicU64,
    buffer_end: AtomicU32,
    /// The bytes that its allocation samples account for, and the session in which they do.
    sampled_bytes: AtomicU64,
    session: AtomicU64,
}

/// The compilations since the library made the recorder.
#[derive(Clone, Default)]
pub(super) struct Compilations {
    pub(super) failed: u32,
    /// How many, and their bytecodes: of whole methods, and from loops.
    pub(super) whole: (u32, u64),
    pub(super) from_loops: (u32, u64),
    pub(super) code_bytes: u64,
    pub(super) longest: Duration,
}

#[derive(Default)]
pub(super) struct Totals {
    pub(super) compilations: Mutex<Compilations>,
    /// The sum and the longest of the present cycle's pauses.
    remarks: Mutex<(i64, i64)>,
}

impl Component for Totals {}

/// Frees the handles that `report` makes, where the caller has no `&mut Env`.
#[expect(unsafe_code, reason = "opens a scope of handles")]
fn scoped(env: &Env, report: impl FnOnce(&Env)) {
    // SAFETY: `report` cannot reach a safepoint through a shared `Env`, so whatever borrows from `env` stays good.
    unsafe { env.alias() }.scope(|env| report(env));
}

impl Listener for Recorder {
    fn thread_starting(&self, env: &Env, child: &Thread) {
        let Some(event) = self.enabled("jdk.ThreadStart") else { return };
        let trace = event.has_stack_trace.load(Relaxed).then(|| self.trace_of(env.thread()));
        let parent = current_identity(env);
        let stage = &mut *self.store.stage();
        let trace = self.encoder(env, stage).key_as("jdk.types.StackTrace", trace.as_ref().into());
        *local(child).history.origin.lock().unwrap() = Some((parent, trace, self.store.epoch()));
    }

    fn thread_started(&self, env: &mut Env) {
        let Some((parent, trace, epoch)) = local(env.thread()).history.origin.lock().unwrap().take() else { return };
        env.scope(|env| {
            let (this, trace) = (current_identity(env), (epoch == self.store.epoch()).then_some(trace));
            let values = fields! { thread: &*this, parentThread: &*parent, stackTrace: trace };
            self.offer(env, "jdk.ThreadStart", Span::at(ticks()), values);
        });
    }

    fn thread_ending(&self, env: &mut Env) {
        let span = Span::at(ticks());
        if let Some(event) = self.wanted(env, "jdk.ThreadEnd", span) {
            self.emit(env, event, span, fields! { thread: &*current_identity(env) });
        }
        self.set_excluded(Identity::current_key(env), false);
        writer::release(env);
        self.store.catch_up(env);
    }

    fn class_defined(&self, env: &mut Env, class: Link<Class>) {
        if self.store.is_recording() {
            env.scope(|env| {
                let (span, loader) = (Span::at(ticks()), class.loader);
                self.offer(env, "jdk.ClassDefine", span, fields! { definedClass: class, definingClassLoader: loader });
                let values = fields! { loadedClass: class, definingClassLoader: loader, initiatingClassLoader: loader };
                self.offer(env, "jdk.ClassLoad", span, values);
            });
        }
    }

    fn class_initializing(&self, env: &mut Env, class: Link<Class>) {
        env.scope(|env| {
            method_tracing::class_initializing(env, class);
            event_classes::class_initializing(env, class);
        });
    }

    fn waited(&self, env: &mut Env, wait: Wait, since: Duration) {
        if self.store.is_recording() {
            env.scope(|env| self.report_wait(env, wait, Span::between(since, isolate().heap.age())));
            self.store.catch_up(env);
        }
    }

    fn waking(&self, env: &Env, waiter: &Thread, notifies: bool) {
        if self.enabled(if notifies { "jdk.JavaMonitorWait" } else { "jdk.JavaMonitorEnter" }).is_some() {
            scoped(env, |env| {
                local(waiter).history.wakers.lock().unwrap()[usize::from(notifies)] = Some(current_identity(env));
            });
        }
    }

    fn polled(&self, env: &mut Env) {
        sampler::polled(self, env);
    }

    fn allocated(&self, env: &Env, class: Link<Class>, bytes: usize) {
        if self.store.is_recording() {
            self.report_allocation(env, class, bytes as u64);
        }
    }

    fn collected(&self, env: &Env, report: &Report) {
        self.report_collection(env, report);
    }

    fn compiled(&self, env: &Env, compilation: &Compilation) {
        scoped(env, |env| self.report_compilation(env, compilation));
    }
}

/// Has the VM report to the recorder from now on.
pub(super) fn listen(recorder: &'static Recorder) {
    isolate().listeners.add(recorder);
}

/// Objects move, so the identity hash stands in for the address by which tools tell monitors apart.
fn address(env: &Env, object: Handle) -> i32 {
    env.identity_hash(object)
}

impl Recorder {
    fn report_wait(&self, env: &Env, wait: Wait, span: Span) {
        let take_wakers = || std::mem::take(&mut *local(env.thread()).history.wakers.lock().unwrap());
        let operation = match wait {
            Wait::Enter(object) | Wait::InMonitor { object, .. } if jfr_hidden_wait::CLASS.is(object.class()) => {
                take_wakers();
                return;
            }
            Wait::Park { is_absolute, time } => {
                if let Some(event) = self.wanted(env, "jdk.ThreadPark", span) {
                    let blocker = env.current_thread().and_then(|it| thread::PARK_BLOCKER.get(env, it));
                    let values = fields! {
                        parkedClass: blocker.map(Handle::class),
                        timeout: if is_absolute || time == 0 { NOT_AVAILABLE } else { time },
                        until: if is_absolute { time } else { NOT_AVAILABLE },
                        address: blocker.map(|blocker| address(env, blocker)),
                    };
                    self.emit(env, event, span, values);
                }
                "LockSupport.park"
            }
            Wait::Enter(object) => {
                let [owner, _] = take_wakers();
                let values = fields! { monitorClass: object.class(), previousOwner: owner.as_deref(), address: address(env, object) };
                self.offer(env, "jdk.JavaMonitorEnter", span, values);
                "Contended monitor enter"
            }
            Wait::InMonitor { object, timeout, timed_out } => {
                let [_, notifier] = take_wakers();
                let values = fields! {
                    monitorClass: object.class(),
                    notifier: notifier.as_deref(),
                    timeout: timeout.map(|timeout| timeout.as_millis() as i64),
                    timedOut: timed_out,
                    address: address(env, object),
                };
                self.offer(env, "jdk.JavaMonitorWait", span, values);
                "Object.wait"
            }
        };
        if let Some(carrier) = env.carrier_thread().filter(|&carrier| Some(carrier) != env.current_thread())
            && let Some(event) = self.wanted(env, "jdk.VirtualThreadPinned", span)
        {
            let carrier = Identity::of(env, carrier, Some(env.thread()));
            let reason = "Native or VM frame on stack, or in a critical section";
            self.emit(
                env,
                event,
                span,
                fields! { blockingOperation: operation, pinnedReason: reason, carrierThread: &carrier },
            );
        }
    }

    /// Only an object for which the thread took memory from the heap makes an event. It stands for all that the thread
    /// has allocated since its last sample.
    fn report_allocation(&self, env: &Env, class: Link<Class>, bytes: u64) {
        let (thread, history) = (env.thread(), &local(env.thread()).history);
        let [top, end] = [AllocationTop, AllocationEnd].map(|local| thread.int(local).load(Relaxed));
        let (allocated, room) = (thread.allocated_bytes(), u64::from(end - top) << REF_SHIFT);
        if history.claimed_bytes.load(Relaxed) == allocated + room {
            return;
        }
        history.claimed_bytes.store(allocated + room, Relaxed);
        let is_outside = history.buffer_end.swap(end, Relaxed) == end || end == 0;
        let (session, span) = (self.sessions.load(Relaxed), Span::at(ticks()));
        if history.session.swap(session, Relaxed) != session {
            history.sampled_bytes.store(allocated.saturating_sub(bytes), Relaxed);
        }
        scoped(env, |env| {
            let name = if is_outside { "jdk.ObjectAllocationOutsideTLAB" } else { "jdk.ObjectAllocationInNewTLAB" };
            self.offer(env, name, span, fields! { objectClass: class, allocationSize: bytes, tlabSize: bytes + room });
            let sample = self.wanted(env, "jdk.ObjectAllocationSample", span);
            if let Some(event) = sample.filter(|event| event.is_due(span.start)) {
                let weight = allocated - history.sampled_bytes.swap(allocated, Relaxed);
                self.emit(env, event, span, fields! { objectClass: class, weight: weight });
            }
        });
    }

    fn report_collection(&self, env: &Env, last: &Report) {
        let (id, span, heap) = (last.number, Span::between(last.start, last.end), isolate().heap.statistics());
        let remarks = &isolate().state::<Totals>().remarks;
        if last.phase != Phase::Cycle {
            let event = if last.phase.is_pause() { "jdk.GCPhasePause" } else { "jdk.GCPhaseConcurrent" };
            self.offer(env, event, span, fields! { gcId: id, name: last.phase.name() });
        }
        let (name, event, (sum, longest)) = match last.phase {
            Phase::Mark | Phase::Sweep => return,
            Phase::Remark => {
                let (sum, longest) = &mut *remarks.lock().unwrap();
                return (*sum, *longest) = (*sum + span.duration, span.duration.max(*longest));
            }
            Phase::Cycle => (OLD_COLLECTOR, "jdk.OldGarbageCollection", std::mem::take(&mut *remarks.lock().unwrap())),
            Phase::Full => (FULL_COLLECTOR, "jdk.OldGarbageCollection", (span.duration, span.duration)),
            _ => (YOUNG_COLLECTOR, "jdk.YoungGarbageCollection", (span.duration, span.duration)),
        };
        let summary = |when: &str, at: i64, pools: Pools| {
            let (used, committed) =
                pools.iter().fold((0, 0), |(used, committed), pool| (used + pool.used, committed + pool.committed));
            let space = fields! {
                committedEnd: committed,
                committedSize: committed,
                reservedEnd: heap.max,
                reservedSize: heap.max,
            };
            let values = fields! { gcId: id, when: when, heapSpace: Value::Struct(space), heapUsed: used };
            self.offer(env, "jdk.GCHeapSummary", Span::at(at), values);
        };
        summary("Before GC", span.start, last.before);
        let values = fields! { gcId: id, name: name, cause: last.cause, sumOfPauses: sum, longestPause: longest };
        self.offer(env, "jdk.GarbageCollection", span, values);
        self.offer(env, event, span, fields! { gcId: id });
        summary("After GC", span.start + span.duration, last.after);
        if last.cause == Cause::Explicit.name() {
            self.offer(env, "jdk.SystemGC", span, &[]);
        }
    }

    fn report_compilation(&self, env: &Env, compilation: &Compilation) {
        let Compilation { number, method, is_profiling, is_from_loop, time, ref outcome } = *compilation;
        let code = outcome.as_ref().ok();
        {
            let totals = &mut *isolate().state::<Totals>().compilations.lock().unwrap();
            let (count, bytecodes) = if is_from_loop { &mut totals.from_loops } else { &mut totals.whole };
            (*count, *bytecodes) = (*count + 1, *bytecodes + method.code.len() as u64);
            totals.failed += u32::from(code.is_none());
            totals.code_bytes += code.map_or(0, |code| u64::from(code.size));
            totals.longest = totals.longest.max(time);
        }
        let end = isolate().heap.age();
        let span = Span::between(end.saturating_sub(time), end);
        if let Some(event) = self.wanted(env, "jdk.Compilation", span) {
            let inlined =
                code.map(|code| code.scopes.iter().skip(1).map(|scope| scope.method.code.len()).sum::<usize>());
            let values = fields! {
                compileId: number,
                compiler: "goblet",
                method: method,
                // As HotSpot numbers code that profiles, and code that is fully optimized.
                compileLevel: if is_profiling { 3 } else { 4 },
                succeded: code.is_some(),
                isOsr: is_from_loop,
                codeSize: code.map(|code| code.size),
                inlinedBytes: inlined,
            };
            self.emit(env, event, span, values);
        }
        if let Err(reason) = outcome {
            self.offer(
                env,
                "jdk.CompilationFailure",
                Span::at(ticks()),
                fields! { failureMessage: reason, compileId: number },
            );
        }
    }
}
