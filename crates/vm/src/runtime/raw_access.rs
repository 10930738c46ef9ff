//! Turns a fault in a mapped file, which was cut short or whose disk is full, into an `InternalError`.
//!
//! The handler passes over the instruction, and the error follows as soon as it can: when a native returns or, after
//! compiled code, at the next call of a method. `java` delays it in the same way.
#![expect(unsafe_code, reason = "runs in a signal handler")]

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

use target::host::signal;

use crate::thread::Thread;
use crate::{Env, Result, Throw};

thread_local! {
    /// Whether a native is accessing memory for Java.
    static IS_ACCESSING: Cell<bool> = const { Cell::new(false) };
    /// Whether an error is due.
    static HAS_FAULTED: Cell<bool> = const { Cell::new(false) };
}

/// Handles a `SIGBUS` outside the VM's own memory. Returns whether Java caused it.
///
/// # Safety
/// `context` is that of the running signal handler, and `in_compiled_code` is true of its program counter.
pub(super) unsafe fn recover(context: *mut c_void, in_compiled_code: bool) -> bool {
    if !in_compiled_code && !IS_ACCESSING.get() {
        return false;
    }
    HAS_FAULTED.set(true);
    // SAFETY: by the contract. Compiled code has its thread in a register, and allocates nothing from the C heap.
    unsafe {
        if in_compiled_code {
            (*std::ptr::with_exposed_provenance::<Thread>(signal::thread_register(context))).request_poll();
        }
        signal::skip_access(context);
    }
    true
}

pub(super) fn has_faulted() -> bool {
    HAS_FAULTED.get()
}

#[cold]
pub(super) fn throw(env: &mut Env) -> Throw {
    HAS_FAULTED.set(false);
    env.throw("java/lang/InternalError", "a fault occurred in an unsafe memory access operation")
}

impl Env<'_> {
    /// Runs `access`, which only moves bytes at addresses that Java has given. They may lie in a mapped file.
    #[inline]
    pub fn access_raw<T>(&mut self, access: impl FnOnce(&Self) -> T) -> Result<T> {
        IS_ACCESSING.set(true);
        compiler_fence(SeqCst);
        let result = std::hint::black_box(access(self));
        compiler_fence(SeqCst);
        IS_ACCESSING.set(false);
        if has_faulted() { Err(throw(self)) } else { Ok(result) }
    }
}
