//! The runtime as a shared object. `goblet` carries it, and puts it around the image of a library, or of an executable
//! that is to be position-independent.
//!
//! This crate is internal to goblet: its API changes without notice.
//!
//! It only gives names to `launcher`'s functions. A build takes those that start with `goblet_` out of the exports, and
//! adds the program's entry points. It cannot be a binary like the other runtimes, since Rust compiles the thread-locals
//! of a binary in a way that works only in an executable.

#![expect(unsafe_code, reason = "exports functions to C")]

use std::ffi::{c_char, c_int};

use launcher::c_api::{self, JavaVmInitArgs, Parameters};
use target::Target;
use vm::Isolate;
use vm::thread::Thread;

macro_rules! export {
    ($(fn $name:ident = $function:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(improper_ctypes_definitions, unused_unsafe, reason = "C has only the address of an isolate or a thread")]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            // SAFETY: C passes what the header declares.
            unsafe { c_api::$function($($argument),*) }
        }
    )*};
}

export! {
    fn graal_create_isolate = create_isolate(given: *const Parameters, isolate: *mut usize, thread: *mut usize) -> c_int;
    fn graal_attach_thread = attach_thread(isolate: Option<&'static Isolate>, thread: Option<&mut usize>) -> c_int;
    fn graal_get_current_thread = get_current_thread(isolate: Option<&'static Isolate>) -> usize;
    fn graal_get_isolate = get_isolate(thread: Option<&'static Thread>) -> usize;
    fn graal_detach_thread = detach_thread(thread: *const Thread) -> c_int;
    fn graal_tear_down_isolate = tear_down_isolate(thread: *const Thread) -> c_int;
    fn graal_detach_all_threads_and_tear_down_isolate =
        detach_all_threads_and_tear_down_isolate(thread: *const Thread) -> c_int;
    fn run_main = run_main(count: c_int, words: *const *const c_char) -> c_int;
    fn JNI_CreateJavaVM = create_java_vm(vm: &mut usize, jni: &mut usize, given: Option<&JavaVmInitArgs>) -> c_int;
    fn JNI_GetCreatedJavaVMs = get_created_java_vms(buffer: *mut usize, room: c_int, count: Option<&mut c_int>) -> c_int;
    fn JNI_GetDefaultJavaVMInitArgs = get_default_java_vm_init_args(version: Option<&c_int>) -> c_int;
}

/// Where the thunk of each entry point leads.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn goblet_enter() {
    target::receive_with!(launcher::enter)
}

/// Where an executable starts.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn goblet_start() {
    unsafe extern "C" fn main(count: c_int, words: *const *const c_char) -> c_int {
        // SAFETY: these are the process's arguments.
        launcher::start(|| unsafe { c_api::words(count, words) });
        1
    }
    target::start_with!(main)
}

/// This makes the linker write the program headers that an executable needs.
#[used]
#[unsafe(link_section = ".interp")]
static INTERPRETER: [u8; 32] = {
    let (mut padded, path) = ([0; _], Target::HOST.architecture.interpreter().as_bytes());
    padded.split_at_mut(path.len()).0.copy_from_slice(path);
    padded
};
