//! Turns a fault in a mapped file, which was cut short or whose disk is full, into an `InternalError`.
//!
//! The handler passes over the instruction, and the error follows as soon as it can: when a native returns or, after
//! compiled code, at the next call of a method. `java` delays it in the same way.
#![expect(unsafe_code, reason = "runs in a signal handler")]

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

use abi::RuntimeCall;
use heap::ObjRef;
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

/// Runs `access`, which only moves bytes at addresses that Java has given. They may lie in a mapped file.
#[inline]
fn guarded<T>(access: impl FnOnce() -> T) -> T {
    IS_ACCESSING.set(true);
    compiler_fence(SeqCst);
    let result = std::hint::black_box(access());
    compiler_fence(SeqCst);
    IS_ACCESSING.set(false);
    result
}

/// The leaves that work on what `Unsafe` calls a base and an offset.
pub(super) fn leaf(call: RuntimeCall) -> Option<*const ()> {
    fn address(base: u32, offset: usize) -> *mut u8 {
        heap::raw_address(ObjRef::from_bits(base), offset)
    }
    fn in_leaf<T>(access: impl FnOnce() -> T) -> T {
        let result = guarded(access);
        if has_faulted() {
            // A leaf does not know its thread, and a poll does the others no harm.
            crate::thread::all_threads().iter().for_each(|thread| thread.request_poll());
        }
        result
    }
    unsafe extern "C" fn copy(from: u32, start: usize, to: u32, at: usize, bytes: usize) {
        // SAFETY: Java vouches for both ranges.
        in_leaf(|| unsafe { address(to, at).copy_from(address(from, start), bytes) });
    }
    unsafe extern "C" fn mismatch(left: u32, start: usize, right: u32, at: usize, bytes: usize) -> usize {
        // SAFETY: Java vouches for both ranges.
        let view = |base, offset| unsafe { std::slice::from_raw_parts(address(base, offset), bytes) };
        in_leaf(|| super::bulk::mismatch(view(left, start), view(right, at))).unwrap_or(usize::MAX)
    }
    unsafe extern "C" fn set(base: u32, offset: usize, bytes: usize, value: u32) {
        // SAFETY: Java vouches for the range.
        in_leaf(|| unsafe { address(base, offset).write_bytes(value as u8, bytes) });
    }
    Some(match call {
        RuntimeCall::CopyMemory => copy as _,
        RuntimeCall::MismatchMemory => mismatch as _,
        RuntimeCall::SetMemory => set as _,
        _ => return None,
    })
}

impl Env<'_> {
    /// Runs `access` as [`guarded`] does, and throws if it has faulted.
    #[inline]
    pub fn access_raw<T>(&mut self, access: impl FnOnce(&Self) -> T) -> Result<T> {
        let result = guarded(|| access(self));
        if has_faulted() { Err(throw(self)) } else { Ok(result) }
    }
}
