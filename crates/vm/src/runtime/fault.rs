//! Turns a fault in the null guard into a `NullPointerException`, and reports any other as a crash.
#![expect(unsafe_code, reason = "a signal handler")]

use std::ffi::{c_int, c_void};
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
    let in_range = |address: usize, start: u32, end: u32| {
        (start as usize..end as usize).contains(&address.wrapping_sub(range::base()))
    };
    if in_range(pc, world().stubs.end(), CODE_END) && in_range(address, 0, NULL_GUARD_END) {
        let stub = range::address(world().stubs.runtime_call(RuntimeCall::ThrowNullPointer));
        // SAFETY: compiled code keeps nothing below its stack pointer.
        return unsafe { signal::simulate_call(context, pc + 1, stub.addr()) };
    }
    let is_mapped_file = number == libc::SIGBUS && address.wrapping_sub(range::base()) >= range::span();
    // SAFETY: the context is the kernel's.
    if is_mapped_file && unsafe { super::raw_access::recover(context, in_range(pc, world().stubs.end(), CODE_END)) } {
        return;
    }
    // SAFETY: these are the handler's own.
    unsafe { crash::crash_by_signal(number, info, context) }
}
