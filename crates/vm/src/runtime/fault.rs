//! Turns a fault in the null guard into a `NullPointerException`, and reports any other as a crash.
//!
//! A library needs no fault, and leaves the handlers to its host. Only once it maps a file does it [watch for those
//! in there](watch_mapped_files), and it passes on all others.
#![expect(unsafe_code, reason = "a signal handler")]

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use abi::RuntimeCall;
use abi::range::{CODE_END, NULL_GUARD_END};
use heap::range;
use target::host::signal;

use crate::{crash, world};

/// Installs the process's handler, for the current isolate and any before it.
pub(crate) fn install_fault_handler() {
    static ANY_HAS_PAGER: AtomicBool = AtomicBool::new(false);
    if crate::isolate().pager.is_some() {
        ANY_HAS_PAGER.store(true, Relaxed);
    }
    // SAFETY: an all-zero `sigaction` is valid, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = (on_fault as *const ()).addr();
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        if ANY_HAS_PAGER.load(Relaxed) {
            // The report of a crash may touch a page that is not filled yet.
            action.sa_flags |= libc::SA_NODEFER;
        }
        libc::sigaction(libc::SIGSEGV, &action, std::ptr::null_mut());
        libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut());
    }
}

unsafe extern "C" fn on_fault(number: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passed both pointers.
    let (address, pc) = unsafe { ((*info).si_addr().addr(), signal::program_counter(context)) };
    let Some(isolate) = crate::Isolate::current() else {
        // SAFETY: these are the handler's own.
        return unsafe { crash::crash_by_signal(number, info, context) };
    };
    if isolate.pager.as_ref().is_some_and(|pager| pager.fill(address)) {
        return;
    }
    if is_compiled(pc) && address.wrapping_sub(range::base()) < NULL_GUARD_END as usize {
        let stub = range::address(world().stubs.runtime_call(RuntimeCall::ThrowNullPointer));
        let has_frame = || crate::code::find((pc + 1 - range::base()) as u32).is_none_or(|code| code.frame_size > 0);
        // SAFETY: compiled code keeps nothing below its stack pointer.
        return unsafe { signal::simulate_call(context, pc + 1, stub.addr(), has_frame) };
    }
    // SAFETY: these are the handler's own.
    unsafe {
        if number != libc::SIGBUS || !recover_in_file(info, context) {
            crash::crash_by_signal(number, info, context)
        }
    }
}

fn is_compiled(pc: usize) -> bool {
    (world().stubs.end() as usize..CODE_END as usize).contains(&pc.wrapping_sub(range::base()))
}

/// Handles a `SIGBUS` if Java has caused it in a mapped file.
///
/// # Safety
/// The arguments are those of the running handler.
unsafe fn recover_in_file(info: *mut libc::siginfo_t, context: *mut c_void) -> bool {
    // SAFETY: by the contract.
    unsafe {
        crate::Isolate::current().is_some()
            && (*info).si_code > 0
            && (*info).si_addr().addr().wrapping_sub(range::base()) >= range::span()
            && super::raw_access::recover(context, is_compiled(signal::program_counter(context)))
    }
}

/// Must precede each mapping of a file that Java can read.
pub fn watch_mapped_files() {
    static HOSTS: OnceLock<libc::sigaction> = OnceLock::new();
    unsafe extern "C" fn on_bus_error(number: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
        // SAFETY: these are the handler's own, and the host has installed its action for this signal.
        unsafe {
            if !recover_in_file(info, context) {
                pass_on(HOSTS.wait(), number, info, context);
            }
        }
    }
    // SAFETY: an all-zero `sigaction` is valid, and the handler has the signature that `SA_SIGINFO` asks for.
    HOSTS.get_or_init(|| unsafe {
        let mut hosts: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGBUS, std::ptr::null(), &mut hosts);
        if hosts.sa_sigaction != (on_fault as *const ()).addr() {
            let sa_flags = hosts.sa_flags & !libc::SA_RESETHAND | libc::SA_SIGINFO | libc::SA_ONSTACK;
            let own = libc::sigaction { sa_sigaction: (on_bus_error as *const ()).addr(), sa_flags, ..hosts };
            libc::sigaction(libc::SIGBUS, &own, std::ptr::null_mut());
        }
        hosts
    });
}

/// Does what the kernel would have done with `action`, whose mask is in force.
///
/// # Safety
/// The other arguments are those of the running handler.
unsafe fn pass_on(action: &libc::sigaction, number: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: by the contract. The flags say which signature a handler has.
    unsafe {
        if action.sa_flags & libc::SA_RESETHAND != 0 {
            libc::signal(number, libc::SIG_DFL);
        }
        match action.sa_sigaction {
            // A fault cannot be ignored.
            libc::SIG_IGN if (*info).si_code <= 0 => {}
            libc::SIG_DFL | libc::SIG_IGN => {
                libc::signal(number, libc::SIG_DFL);
                libc::raise(number);
            }
            handler if action.sa_flags & libc::SA_SIGINFO != 0 => {
                let handler: extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void) = std::mem::transmute(handler);
                handler(number, info, context);
            }
            handler => std::mem::transmute::<usize, extern "C" fn(c_int)>(handler)(number),
        }
    }
}
