//! Reports a crash: a fault, an abort or a panic.
//!
//! The process is in an unknown state, so the report goes out line by line, the most useful first. Whatever goes wrong
//! meanwhile, the process ends by the signal of the first crash.
#![expect(unsafe_code, reason = "handles signals")]

mod java_stack;
mod native_stack;

use std::backtrace::{Backtrace, BacktraceStatus};
use std::ffi::{c_int, c_void};
use std::fmt;
use std::fs::File;
use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::SeqCst};

use heap::range;
use target::host::signal;

use self::native_stack::Place;
use crate::thread::{Thread, all_threads};

/// The report may wait for a lock that the crash left held.
const PATIENCE_SECONDS: u32 = 10;
const SIGNAL_STACK: usize = 256 << 10;

static VERSION: OnceLock<&str> = OnceLock::new();
/// The `pthread_t` of the first thread that crashed, and its signal.
static REPORTER: AtomicU64 = AtomicU64::new(0);
static SIGNAL: AtomicI32 = AtomicI32::new(0);
/// Set once a program runs, to the name that was asked for. The file is opened by the crash.
static FILE_NAME: OnceLock<Option<String>> = OnceLock::new();
static FILE: OnceLock<File> = OnceLock::new();

const BUG: &str = "unless a native library or `Unsafe` is at fault, this is a bug in goblet. Please report it with all of \
                   this text, and say whether it also happens with `-Xint`";

/// Has a report written to a file too: `name`, or else `hs_err_pidPID.log` as on `java`.
#[inline]
pub fn keep_report(name: Option<String>) {
    FILE_NAME.get_or_init(|| name);
}

/// Ends the process as a crash does, since an option asks for that.
pub fn on_request(cause: &str, hint: &str) -> ! {
    begin(libc::SIGABRT);
    describe(format_args!("{cause}"), hint, None);
    die()
}

/// Makes a panic end the process with a report: nothing can unwind through Java frames, and a thread that died would
/// keep the others waiting. `version` is for all reports.
pub fn report_panics(version: &'static str) {
    VERSION.get_or_init(|| version);
    std::panic::set_hook(Box::new(|panic| {
        begin(libc::SIGABRT);
        let place = panic.location().map_or(String::new(), |place| format!(" at {place}"));
        report(format_args!("a panic{place}: {}", panic.payload_as_str().unwrap_or_default()), None);
        // With `RUST_BACKTRACE`, and with names if the file has its symbols.
        let backtrace = Backtrace::capture();
        if backtrace.status() == BacktraceStatus::Captured {
            line(format_args!("\n{backtrace}"));
        }
        die()
    }));
}

/// Handles the signals that never mean anything but a crash.
pub(crate) fn report_signals() {
    unsafe extern "C" fn on_signal(number: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
        // SAFETY: these are the handler's own.
        unsafe { crash_by_signal(number, info, context) }
    }
    // SAFETY: an all-zero `sigaction` is valid, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = ((on_signal as *const ()).addr(), libc::SA_SIGINFO);
        for number in [libc::SIGABRT, libc::SIGFPE, libc::SIGILL] {
            libc::sigaction(number, &action, std::ptr::null_mut());
        }
    }
}

/// Reports the signal. The process ends by it once the handler returns, so a core dump shows the place of the fault.
///
/// # Safety
/// The arguments are those of the running signal handler.
pub(crate) unsafe fn crash_by_signal(number: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    begin(number);
    // SAFETY: by the contract.
    let (is_fault, address, pc, sp) = unsafe {
        let (pc, sp) = (signal::program_counter(context), signal::stack_pointer(context));
        ((*info).si_code > 0, (*info).si_addr().addr(), pc, sp)
    };
    let event = match number {
        libc::SIGABRT => "an abort (SIGABRT)".to_owned(),
        _ if !is_fault => format!("signal {number}, which was sent to it"),
        libc::SIGFPE => "an arithmetic fault (SIGFPE)".to_owned(),
        libc::SIGILL => "an illegal instruction (SIGILL)".to_owned(),
        libc::SIGBUS => format!("an access past the end of a mapped file, or to a full disk, at {address:#x} (SIGBUS)"),
        _ if address.abs_diff(sp) <= target::host::page_size() => "a stack overflow (SIGSEGV)".to_owned(),
        _ => format!("a bad access to {address:#x} (SIGSEGV)"),
    };
    report(format_args!("{event} in {}", Place(pc)), Some(Registers { pc, sp }));
    raise_unhandled(number);
}

/// Where a signal stopped the thread.
#[derive(Clone, Copy)]
struct Registers {
    pc: usize,
    sp: usize,
}

/// Lets only the first crash be reported.
fn begin(number: c_int) {
    extern "C" fn give_up(_: c_int) {
        die()
    }
    // SAFETY: these calls take no pointer, and the handler only ends the process.
    unsafe {
        match REPORTER.compare_exchange(0, libc::pthread_self(), SeqCst, SeqCst) {
            Ok(_) => SIGNAL.store(number, SeqCst),
            Err(reporter) if reporter == libc::pthread_self() => {
                line(format_args!("\t(the rest cannot be read)"));
                die()
            }
            Err(_) => loop {
                libc::pause();
            },
        }
        libc::signal(libc::SIGALRM, give_up as extern "C" fn(c_int) as usize);
        libc::alarm(PATIENCE_SECONDS);
    }
}

fn raise_unhandled(number: c_int) {
    // SAFETY: installs no handler.
    unsafe {
        libc::signal(number, libc::SIG_DFL);
        libc::raise(number);
    }
}

fn die() -> ! {
    raise_unhandled(SIGNAL.load(SeqCst));
    // SAFETY: an all-zero set is empty, and the call only reads it.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &std::mem::zeroed(), std::ptr::null_mut()) };
    std::process::abort()
}

/// Unlike `eprintln`, it does not panic if nobody reads.
fn line(text: fmt::Arguments<'_>) {
    _ = writeln!(std::io::stderr(), "{text}");
    FILE.get().inspect(|&(mut file)| _ = writeln!(file, "{text}"));
}

/// Returns its name. Only a file that was asked for is replaced.
fn open_file() -> Option<String> {
    let wanted = FILE_NAME.get().filter(|name| name.as_deref() != Some("/dev/stderr"))?;
    let usual = ["", "/tmp/"].map(|folder| format!("{folder}hs_err_pid{}.log", std::process::id()));
    let named = wanted.as_ref().and_then(|name| Some((File::create(name).ok()?, name.clone())));
    let (file, name) =
        named.or_else(|| usual.into_iter().find_map(|name| Some((File::create_new(&name).ok()?, name))))?;
    FILE.set(file).ok().map(|()| name)
}

/// All but the native stack.
fn describe(cause: fmt::Arguments<'_>, hint: &str, registers: Option<Registers>) {
    let file = open_file();
    line(format_args!("error: {} crashed\n  cause: {cause}\n  hint: {hint}", VERSION.get().unwrap_or(&"goblet")));
    file.inspect(|name| line(format_args!("  note: this report is also in `{name}`")));
    let threads = crate::Isolate::current().map_or_else(Vec::new, |_| all_threads());
    let thread = threads.into_iter().find(|thread| thread.os_thread.load(SeqCst) == REPORTER.load(SeqCst));
    let thread: Option<&Thread> = thread.as_deref();
    if let Some(thread) = thread {
        java_stack::print(thread, registers);
    }
}

fn report(cause: fmt::Arguments<'_>, registers: Option<Registers>) {
    describe(cause, BUG, registers);
    if registers.is_none_or(|registers| code_offset(registers.pc).is_none()) {
        native_stack::print(registers.map(|registers| registers.pc));
    }
}

/// The offset in the range of an address of generated code.
fn code_offset(address: usize) -> Option<u32> {
    let offset = u32::try_from(address.wrapping_sub(range::base())).ok().filter(|_| range::base() != 0)?;
    (abi::range::CODE_START..abi::range::CODE_END).contains(&offset).then_some(offset)
}

/// Gives this thread a stack for signal handlers, so that C code which overflows the real one is reported too. Java
/// frames never do, so a thread needs it only once it calls a native library.
pub(crate) fn prepare_for_native_code() {
    thread_local!(static STACK: SignalStack = SignalStack::install());
    _ = STACK.try_with(|_| ());
}

/// Empty if a library had already given the thread one.
struct SignalStack(Vec<u8>);

impl SignalStack {
    const NONE: libc::stack_t = libc::stack_t { ss_sp: std::ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };

    fn current() -> libc::stack_t {
        let mut current = Self::NONE;
        // SAFETY: `current` is writable.
        unsafe { libc::sigaltstack(std::ptr::null(), &mut current) };
        current
    }

    fn install() -> Self {
        if Self::current().ss_flags != libc::SS_DISABLE {
            return Self(Vec::new());
        }
        let mut memory = Vec::<u8>::with_capacity(SIGNAL_STACK);
        let stack = libc::stack_t { ss_sp: memory.as_mut_ptr().cast(), ss_flags: 0, ss_size: SIGNAL_STACK };
        // SAFETY: the memory lives until `drop` has taken it back.
        unsafe { libc::sigaltstack(&stack, std::ptr::null_mut()) };
        Self(memory)
    }
}

impl Drop for SignalStack {
    fn drop(&mut self) {
        if Self::current().ss_sp == self.0.as_mut_ptr().cast() {
            // SAFETY: no handler is running on it.
            unsafe { libc::sigaltstack(&Self::NONE, std::ptr::null_mut()) };
        }
    }
}
