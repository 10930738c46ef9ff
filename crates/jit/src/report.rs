//! Numbers the compilations of a running VM, and prints what the options ask about them.
#![expect(unsafe_code, reason = "registers a function to run at exit")]

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, Once};
use std::thread::ThreadId;
use std::time::Instant;

use vm::listener::Compilation;
use vm::meta::CompiledMethod;
use vm::{Env, Link, Method};

use crate::{Compiler, Failure, Statistics, settings};

type Outcome = Result<Link<CompiledMethod>, Failure>;

/// How many compilations have begun.
#[derive(Default)]
struct Count(AtomicU32);

impl vm::Component for Count {}

/// Runs `compile`, unless the compilation's number is outside the range that is being bisected.
pub(crate) fn compilation(
    env: &Env,
    compiler: &mut Compiler,
    method: Link<Method>,
    kind: &str,
    compile: impl FnOnce(&mut Compiler) -> Outcome,
) -> Outcome {
    let number = vm::isolate().state::<Count>().0.fetch_add(1, Ordering::Relaxed);
    if settings().range.as_ref().is_some_and(|range| !range.contains(&number)) {
        return Err(Failure::Excluded);
    }
    let start = Instant::now();
    let outcome = compile(compiler);
    vm::isolate().compilation_nanos.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
    env.isolate().listeners.each(|listener| {
        let (is_profiling, is_from_loop) = (compiler.options.instrument, compiler.options.entry.is_some());
        let outcome = outcome.as_ref().copied().map_err(Failure::to_string);
        listener
            .compiled(env, &Compilation { number, method, is_profiling, is_from_loop, time: start.elapsed(), outcome });
    });
    match &outcome {
        _ if !settings().print_compilation => {}
        Ok(code) => eprintln!("{number:6} {method}{kind}: {} bytes in {:.1?}", code.size, start.elapsed()),
        Err(Failure::Excluded) => {}
        Err(failure) => eprintln!("{number:6} {method}{kind} is not compiled: {failure}"),
    }
    report_statistics(compiler);
    outcome
}

pub fn report_statistics(compiler: &Compiler) {
    if settings().print_statistics {
        print_at_exit(compiler.statistics());
    }
}

/// Takes the totals of this thread's compiler.
fn print_at_exit(statistics: Statistics) {
    static LATEST: Mutex<Vec<(ThreadId, Statistics)>> = Mutex::new(Vec::new());
    static REGISTERED: Once = Once::new();
    extern "C" fn print() {
        let mut totals = Statistics::default();
        LATEST.lock().unwrap().iter().for_each(|(_, statistics)| totals += statistics);
        eprint!("{totals}");
    }
    let (mut latest, thread) = (LATEST.lock().unwrap(), std::thread::current().id());
    latest.retain(|it| it.0 != thread);
    latest.push((thread, statistics));
    REGISTERED.call_once(|| at_exit(print));
}

pub(crate) fn at_exit(function: extern "C" fn()) {
    // SAFETY: the function takes nothing, and lives as long as the process.
    unsafe { libc::atexit(function) };
}
