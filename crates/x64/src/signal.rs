//! The registers of a thread that a signal interrupted.
//!
//! Each function takes the context that the kernel passed to an `SA_SIGINFO` handler.
#![expect(unsafe_code, reason = "reads and changes the kernel's signal context")]

use std::ffi::{c_int, c_void};

unsafe fn register(context: *mut c_void, number: c_int) -> *mut usize {
    // SAFETY: the callers' contract makes `context` a live `ucontext_t`.
    unsafe { (&raw mut (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs[number as usize]).cast() }
}

/// # Safety
/// `context` is that of the running signal handler.
pub unsafe fn program_counter(context: *mut c_void) -> usize {
    // SAFETY: by this function's contract.
    unsafe { *register(context, libc::REG_RIP) }
}

/// # Safety
/// `context` is that of the running signal handler.
pub unsafe fn stack_pointer(context: *mut c_void) -> usize {
    // SAFETY: by this function's contract.
    unsafe { *register(context, libc::REG_RSP) }
}

/// The current VM thread, if generated code was interrupted.
///
/// # Safety
/// `context` is that of the running signal handler.
pub unsafe fn thread_register(context: *mut c_void) -> usize {
    // SAFETY: by this function's contract.
    unsafe { *register(context, libc::REG_R15) }
}

/// Makes the thread resume as if it had called `target` from just before `return_address`.
///
/// # Safety
/// `context` is that of the running signal handler, and the word below its stack pointer is free and writable.
pub unsafe fn simulate_call(context: *mut c_void, return_address: usize, target: usize) {
    // SAFETY: by this function's contract.
    unsafe {
        let stack_pointer = register(context, libc::REG_RSP);
        *stack_pointer -= size_of::<usize>();
        (*stack_pointer as *mut usize).write(return_address);
        *register(context, libc::REG_RIP) = target;
    }
}
