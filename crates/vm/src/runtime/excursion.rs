//! What the runtime does around a call of C. `generated/c_calls.rs` has the stubs that make most such calls.

use std::sync::atomic::Ordering::Relaxed;

use abi::RuntimeCall;
use abi::ThreadLocal::{ErrnoAddress, JniEnv};

use crate::thread::Thread;
use crate::{Env, crash};

/// C code is entered only with this much left for Java frames. An upcall can throw nothing, so the stack must overflow
/// in the downcall before it, where the program can catch that.
pub const CALLBACK_STACK: usize = 16 << 10;

/// The value of `ThreadLocal::Excursion` while the thread is not in C.
pub const NONE: u64 = 0;
/// Its value in a stub's call that has not used JNI yet. Each other value is the class library's.
pub const UNUSED: u64 = 1;

/// Must precede the current thread's first call of C.
#[inline]
pub fn prepare(thread: &Thread) {
    if thread.word(ErrnoAddress).load(Relaxed) == 0 {
        if !thread.isolate.config.is_guest {
            crash::prepare_for_native_code();
        }
        thread.word(JniEnv).store(thread.isolate.config.library.jni_env() as u64, Relaxed);
        // SAFETY: it has no requirements.
        thread.word(ErrnoAddress).store(unsafe { libc::__errno_location() }.expose_provenance() as u64, Relaxed);
    }
}

pub(super) fn leaf(call: RuntimeCall) -> Option<*const ()> {
    extern "C" fn prepare_for_c(thread: &Thread) {
        prepare(thread);
    }
    extern "C" fn entered_native(thread: &Thread) {
        if thread.is_awaited() {
            thread.wake_stopper();
        }
    }
    extern "C" fn leave_native(thread: &Thread) {
        thread.enter_native();
        thread.leave_native();
    }
    extern "C" fn end_excursion(thread: &'static Thread, excursion: u64, result: u64) -> u64 {
        thread.isolate.config.library.end_excursion(&mut Env::new(thread), excursion, result).map_or(0, u64::from)
    }
    Some(match call {
        RuntimeCall::PrepareForC => prepare_for_c as _,
        RuntimeCall::EnteredNative => entered_native as _,
        RuntimeCall::LeaveNative => leave_native as _,
        RuntimeCall::EndExcursion => end_excursion as _,
        _ => return None,
    })
}
